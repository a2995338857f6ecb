//! Over which instructions each register holds a value that is still wanted.

use super::instr::{Instr, Use};
use super::unfinished::Unfinished;

/// Inputs are written at time 0, an instruction runs at its index plus 1, and then the outputs are
/// read.
#[derive(Clone, Default)]
pub struct Lifetime {
    pub first: usize,
    pub last: usize,
    pub reads: usize,
    /// In ascending order.
    pub writes: Vec<usize>,
}

impl Lifetime {
    pub fn is_used(&self) -> bool {
        self.reads > 0 || !self.writes.is_empty()
    }

    fn note(&mut self, time: usize, how: Use) {
        self.first = if self.is_used() { self.first } else { time };
        self.last = time;
        match how {
            Use::Read => self.reads += 1,
            Use::Write => self.writes.push(time),
        }
    }
}

/// By register. Those that are joined have one lifetime, which their leader holds.
pub fn lifetimes(routine: &mut Unfinished) -> Vec<Lifetime> {
    let leaders = routine.leaders();
    let mut lifetimes = vec![Lifetime::default(); leaders.len()];
    let mut note = |index: usize, time, how| lifetimes[leaders[index]].note(time, how);
    routine.inputs.iter().for_each(|it| note(it.index(), 0, Use::Write));
    routine.prologue.iter_mut().for_each(|it| it.visit(|reg, how| note(reg.index(), 0, how)));
    for (instr, time) in routine.body.iter_mut().zip(1..) {
        instr.visit(|reg, how| note(reg.index(), time, how));
    }
    routine.outputs.iter().for_each(|it| note(it.index(), routine.body.len() + 1, Use::Read));

    // What crosses the edge of a loop is wanted in every round of it.
    let loops = Loops::of(routine);
    for lifetime in lifetimes.iter_mut().filter(|it| it.is_used()) {
        let (first, last) = (lifetime.first, lifetime.last);
        let entered = loops.round(last).take_while(|it| it.start > first).last();
        let left = loops.round(first).take_while(|it| it.end < last).last();
        lifetime.last = entered.map_or(last, |it| it.end);
        lifetime.first = left.map_or(first, |it| it.start);
    }
    lifetimes
}

struct Loop {
    start: usize,
    end: usize,
    outer: Option<usize>,
}

struct Loops {
    loops: Vec<Loop>,
    /// By time.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    fn of(routine: &Unfinished) -> Self {
        let mut ends = vec![None; routine.labels];
        for (instr, time) in routine.body.iter().zip(1..) {
            if let Instr::Repeat { target, .. } = instr {
                ends[target.index()] = Some(time);
            }
        }
        let (mut loops, mut innermost, mut open) = (Vec::<Loop>::new(), vec![None], None);
        for (instr, start) in routine.body.iter().zip(1..) {
            if let Instr::Label(label) = instr
                && let Some(end) = ends[label.index()]
            {
                loops.push(Loop { start, end, outer: open });
                open = Some(loops.len() - 1);
            }
            innermost.push(open);
            if let Instr::Repeat { .. } = instr {
                open = open.and_then(|it| loops[it].outer);
            }
        }
        innermost.push(None);
        Self { loops, innermost }
    }

    /// The loops round a time, from the inside out.
    fn round(&self, time: usize) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.innermost[time], |it| self.loops[*it].outer)
            .map(|it| &self.loops[it])
    }
}
