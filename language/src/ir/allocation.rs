//! Puts values whose lifetimes do not meet in one register, so that a strip's stay in the cache.
//!
//! An op's results never share a register with its operands.

use super::instr::{Instr, Label, Reg};
use super::lifetimes::lifetimes;
use super::routine::Routine;
use super::steps::steps;
use super::unfinished::{Kind, Unfinished};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

pub fn allocate(mut unfinished: Unfinished) -> Routine {
    let (lifetimes, leaders) = (lifetimes(&mut unfinished), unfinished.leaders());
    let mut lens = vec![0; leaders.len()];
    leaders.iter().for_each(|leader| lens[*leader] += 1);
    // Register 0 fills the unused operands of ops.
    let mut used =
        Vec::from_iter((0..lens.len()).filter(|it| *it == 0 || lifetimes[*it].is_used()));
    let kind = |index: usize| unfinished.registers[index].kind;
    used.sort_by_key(|index| match kind(*index) {
        Kind::Constant(_) => (0, 0),
        Kind::Uniform => (1, 0),
        Kind::Temporary | Kind::Variable => (2, lifetimes[*index].first),
    });

    let (mut routine, mut starts) = (Routine::default(), vec![0; lens.len()]);
    let (mut busy, mut free) = (BinaryHeap::new(), BTreeMap::<usize, Vec<usize>>::new());
    for index in used {
        let (lifetime, len) = (&lifetimes[index], lens[index]);
        while let Some(&Reverse((last, start, len))) = busy.peek()
            && last < lifetime.first
        {
            free.entry(len).or_default().push(start);
            busy.pop();
        }
        starts[index] = free.get_mut(&len).and_then(Vec::pop).unwrap_or_else(|| {
            routine.registers += len;
            routine.registers - len
        });
        match kind(index) {
            Kind::Constant(_) | Kind::Uniform => routine.uniforms = routine.registers,
            _ => busy.push(Reverse((lifetime.last, starts[index], len))),
        }
        routine.constants.extend((index..index + len).filter_map(|it| match kind(it) {
            Kind::Constant(word) => Some(word),
            _ => None,
        }));
    }

    let place = |reg: Reg| {
        let leader = leaders[reg.index()];
        Reg((starts[leader] + reg.index() - leader) as u32)
    };
    let Unfinished { inputs, outputs, mut prologue, mut body, labels, .. } = unfinished;
    prologue.iter_mut().chain(&mut body).for_each(|it| it.visit(|reg, _| *reg = place(*reg)));
    let is_read = |reg: &Reg| lifetimes[leaders[reg.index()]].reads > 0;
    let labels = number_labels(&mut body, labels);
    Routine {
        inputs: inputs.iter().map(|it| is_read(it).then(|| place(*it))).collect(),
        outputs: outputs.into_iter().map(place).collect(),
        call_steps: (body.len() + routine.constants.len() + inputs.len()) as u32,
        prologue: steps(&prologue, 0),
        steps: steps(&body, labels.len()),
        labels,
        body,
        ..routine
    }
}

/// Numbers them in the order of the body, and prices the loops. Returns where each one is.
fn number_labels(body: &mut [Instr], count: usize) -> Vec<u32> {
    let (mut places, mut numbers) = (Vec::new(), vec![Label(0); count]);
    for (instr, place) in body.iter_mut().zip(0..) {
        match instr {
            Instr::Label(label) => {
                numbers[label.index()] = Label(places.len() as u32);
                places.push(place);
            }
            Instr::Repeat { target, steps, .. } => {
                *steps = place - places[numbers[target.index()].index()];
            }
            _ => {}
        }
    }
    body.iter_mut().filter_map(Instr::label).for_each(|label| *label = numbers[label.index()]);
    places
}
