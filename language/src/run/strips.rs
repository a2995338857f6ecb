//! The interpreter for parallel systems, which runs each instruction for a strip of entities.
//!
//! Ops are worked out for every lane, and only variables and requests heed which lanes are active.
//! Lanes that jump wait at their label. When no lane is active, the strip goes on from the next
//! label at which some are waiting.

use super::budget::Budget;
use super::found::{Arguments, Found};
use super::lanes::{Mask, lanes_that, lanes_where, set_lanes, widen};
use super::operands::Operands;
use super::scalar::blamed;
use super::sources::{Index, Source};
use super::trouble::Trouble;
use crate::ir::{Action, Instr, Op, Outcome, Reg, Request, Routine, STRIP_LANES, Site, Strip};
use crate::limits::ENTITY_STEPS_MAX;
use bytemuck::cast_slice_mut;
use std::cell::Cell;
use throng_engine::internal::State;
use throng_engine::{EntityId, Error, Result};
use wide::u32x8;

/// An op costs as much for this many lanes, one by one, as for a strip.
const FEW_LANES_MAX: u32 = 3;

pub struct Lane<'a> {
    request: &'a Request,
    registers: &'a mut [Strip],
    pub lane: usize,
}

impl<'a> Lane<'a> {
    pub fn action(&self) -> &'a Action {
        &self.request.action
    }
}

impl Operands for Lane<'_> {
    #[inline(always)]
    fn request(&self) -> &Request {
        self.request
    }

    #[inline(always)]
    fn get(&self, index: usize) -> u32 {
        self.registers[self.request.from[index].index()].0[self.lane]
    }

    #[inline(always)]
    fn set(&mut self, index: usize, word: u32) {
        self.registers[self.request.to[index].index()].0[self.lane] = word;
    }
}

/// Does what a routine asks for.
pub trait StripHost {
    /// Returns the steps that it took beyond the usual.
    fn serve(&mut self, operands: &mut Lane) -> Result<u32>;

    /// Of the entity in a lane.
    fn id(&self, lane: usize) -> EntityId;

    /// The number of the first lane's entity, if the lanes are cells of the grid.
    fn first_cell(&self) -> Option<usize>;

    /// For the search with this number.
    fn source(&self, number: usize) -> (&Source, &State);

    /// Refuses once the system's searches have tested too many pairs.
    fn count_tests(&self, tests: usize) -> Result<()>;
}

pub struct Strips {
    pub registers: Vec<Strip>,
    /// In the last run, those that all its lanes took, and if `has_own_steps` each lane's besides.
    shared_steps: u32,
    has_own_steps: bool,
    steps: Strip,
    lanes: Mask,
    /// For the results that an op does not have, and for the second that it may have.
    spare: [Strip; 2],
    waiting: Vec<Mask>,
    active: Mask,
    /// The lanes that were last active for a write, also as a word for each.
    written: (Mask, Strip),
    /// No lane has taken more steps than this.
    steps_max: u32,
    /// By the number of the search.
    found: Vec<Found>,
    /// By lane, until it is known which has the lowest slot.
    failures: Vec<(usize, Trouble)>,
    /// Meanwhile, those that were active.
    halted: Mask,
}

impl Strips {
    pub fn new(routine: &Routine, uniforms: &[u32], searches: usize) -> Self {
        let mut registers = Vec::from_iter(uniforms.iter().map(|word| Strip([*word; STRIP_LANES])));
        registers.resize(routine.registers, Strip::ZEROS);
        let waiting = vec![0; routine.labels.len()];
        Self {
            registers,
            shared_steps: 0,
            has_own_steps: false,
            steps: Strip::ZEROS,
            lanes: 0,
            spare: [Strip::ZEROS; 2],
            waiting,
            active: 0,
            written: (0, Strip::ZEROS),
            steps_max: 0,
            found: std::iter::repeat_with(Found::default).take(searches).collect(),
            failures: Vec::new(),
            halted: 0,
        }
    }

    pub fn run(
        &mut self,
        routine: &Routine,
        lanes: Mask,
        host: &mut impl StripHost,
    ) -> Result<(), (usize, Trouble)> {
        self.begin(lanes);
        let (mut next, mut next_label, mut failure) = (0, 0, None);
        while let Some(instr) = routine.body.get(next) {
            next += 1;
            match instr {
                Instr::Apply { op, to, from, site } => self.apply(*op, to, from, *site),
                Instr::Copy { to, from } => {
                    self.registers.copy_within(from.index()..=from.index(), to.index())
                }
                Instr::Assign { to, from } => self.assign(*to, *from),
                Instr::Update { op, to, from, site } => self.update(*op, *to, from, *site),
                Instr::Pick { to, first, offset } => {
                    for lane in set_lanes(self.active) {
                        let from = first.index() + self.registers[offset.index()].0[lane] as usize;
                        self.registers[to.index()].0[lane] = self.registers[from].0[lane];
                    }
                }
                Instr::Put { first, offset, from } => {
                    for lane in set_lanes(self.active) {
                        let to = first.index() + self.registers[offset.index()].0[lane] as usize;
                        self.registers[to].0[lane] = self.registers[from.index()].0[lane];
                    }
                }
                Instr::Label(label) => {
                    self.active |= std::mem::take(&mut self.waiting[label.index()]);
                    next_label = label.index() + 1;
                }
                Instr::Jump(target) => {
                    self.waiting[target.index()] |= std::mem::take(&mut self.active)
                }
                Instr::JumpIf { condition, is, target } => {
                    let zeros = lanes_where(&self.registers[condition.index()], |it| {
                        it.simd_eq(u32x8::splat(0))
                    });
                    let jumping = self.active & if *is { !zeros } else { zeros };
                    self.waiting[target.index()] |= jumping;
                    self.active ^= jumping;
                }
                Instr::Repeat { target, steps, site } => {
                    self.spend(*steps, *site);
                    next = routine.labels[target.index()] as usize;
                }
                Instr::Request(request) => match &request.action {
                    Action::Search(search) => self.search(request, search.number, host),
                    Action::Next(search, _) => {
                        let ((source, state), found) =
                            (host.source(search.number), &mut self.found[search.number]);
                        let going = found.next(
                            source,
                            state,
                            self.active,
                            &request.to[1..],
                            &mut self.registers,
                        );
                        // The next instruction is the jump out of the loop, which is made here.
                        let Instr::JumpIf { target, .. } = routine.body[next] else {
                            unreachable!("a jump follows")
                        };
                        self.waiting[target.index()] |= self.active & !going;
                        (self.active, next) = (going, next + 1);
                    }
                    _ => self.request(request, host),
                },
            }
            if self.active != 0 {
                continue;
            }
            if !self.failures.is_empty() {
                failure = self.blame(host);
            }
            if self.active == 0 {
                let Some(skipped) = self.waiting[next_label..].iter().position(|it| *it != 0)
                else {
                    break;
                };
                next = routine.labels[next_label + skipped] as usize;
            }
        }
        failure.map_or(Ok(()), Err)
    }

    pub fn begin(&mut self, lanes: Mask) {
        (self.lanes, self.active, self.shared_steps, self.steps_max) = (lanes, lanes, 0, 0);
        if std::mem::take(&mut self.has_own_steps) {
            self.steps = Strip::ZEROS;
        }
    }

    /// Charges one lane.
    #[inline(always)]
    pub fn add_steps(&mut self, lane: usize, steps: u32) {
        // Past the budget the count no longer matters, and must not wrap round.
        self.steps.0[lane] = (self.steps.0[lane] + steps).min(2 * ENTITY_STEPS_MAX);
        self.has_own_steps = true;
    }

    /// The steps of the last run: of all its lanes, and of the longest.
    pub fn steps_taken(&self) -> [u64; 2] {
        let (shared, own) = (
            u64::from(self.shared_steps),
            &self.steps.0[..if self.has_own_steps { STRIP_LANES } else { 0 }],
        );
        let (all, most) = (
            own.iter().map(|it| u64::from(*it)).sum::<u64>(),
            own.iter().copied().fold(0, u32::max),
        );
        [all + shared * u64::from(self.lanes.count_ones()), shared + u64::from(most)]
    }

    #[inline(always)]
    fn apply(&mut self, op: Op, to: &[Reg; 2], from: &[Reg; 4], site: Site) {
        if self.active.count_ones() <= FEW_LANES_MAX {
            return self.apply_by_lane(op, to, from, site);
        }
        let ([unused, high], outputs) = (&mut self.spare, op.outputs());
        let at = if outputs == 0 { self.registers.len() } else { to[0].index() };
        let (before, rest) = self.registers.split_at_mut(at);
        let (low, after) = rest.split_first_mut().unwrap_or((unused, &mut []));
        let operand = |index: usize| match from[index].index().checked_sub(at + 1) {
            Some(index) => &after[index],
            None => &before[from[index].index()],
        };
        let is_right =
            op.apply_to_strip([operand(0), operand(1), operand(2), operand(3)], [low, high]);
        if outputs == 2 {
            self.registers[to[1].index()] = *high;
        }
        if !is_right {
            self.apply_by_lane(op, to, from, site);
        }
    }

    /// For the active lanes, if they are few or a value is unusual.
    #[inline(never)]
    fn apply_by_lane(&mut self, op: Op, to: &[Reg; 2], from: &[Reg; 4], site: Site) {
        for lane in set_lanes(self.active) {
            let words =
                Cell::from_mut(cast_slice_mut::<_, u32>(&mut self.registers)).as_slice_of_cells();
            let word = |reg: Reg| &words[reg.index() * STRIP_LANES + lane];
            let read = |index: usize| word(from[index]).get();
            if op.apply(read, |index, result| word(to[index]).set(result)) == Outcome::Failed {
                let error = Error::invalid(op.complaint(read));
                self.fail(lane, Trouble { site, error });
            }
        }
    }

    #[inline(always)]
    fn widen_active(&mut self) {
        if self.written.0 != self.active {
            self.written.0 = self.active;
            widen(self.active, &mut self.written.1);
        }
    }

    #[inline(never)]
    fn assign(&mut self, to: Reg, from: Reg) {
        if self.active == self.lanes {
            return self.registers.copy_within(from.index()..=from.index(), to.index());
        }
        if self.active.count_ones() <= FEW_LANES_MAX {
            return set_lanes(self.active).for_each(|it| {
                self.registers[to.index()].0[it] = self.registers[from.index()].0[it]
            });
        }
        self.widen_active();
        let Ok([to, from]) = self.registers.get_disjoint_mut([to.index(), from.index()]) else {
            return;
        };
        for ((to, from), active) in to.0.iter_mut().zip(&from.0).zip(&self.written.1.0) {
            *to = std::hint::select_unpredictable(active.cast_signed() < 0, *from, *to);
        }
    }

    #[inline(always)]
    fn update(&mut self, op: Op, to: Reg, from: &[Reg; 2], site: Site) {
        let by_lane =
            |it: &mut Self| it.apply_by_lane(op, &[to; 2], &[to, from[0], from[1], from[1]], site);
        let is_whole = self.active == self.lanes;
        if self.active.count_ones() <= FEW_LANES_MAX {
            return by_lane(self);
        } else if !is_whole {
            self.widen_active();
        }
        let (before, rest) = self.registers.split_at_mut(to.index());
        let (variable, after) = rest.split_first_mut().expect("the routine has the register");
        let operand = |reg: Reg| {
            reg.index()
                .checked_sub(to.index() + 1)
                .map_or_else(|| &before[reg.index()], |it| &after[it])
        };
        let (active, old) = ((!is_whole).then_some(&self.written.1), &mut self.spare[0]);
        if !op.update_strip(variable, [operand(from[0]), operand(from[1])], active, old) {
            *variable = *old;
            by_lane(self);
        }
    }

    #[inline(always)]
    fn charge(&mut self, steps: u32) {
        self.steps_max = self.steps_max.saturating_add(steps);
        if self.active == self.lanes {
            self.shared_steps += steps;
        } else {
            self.widen_active();
            self.steps
                .0
                .iter_mut()
                .zip(&self.written.1.0)
                .for_each(|(spent, active)| *spent += steps & active);
            self.has_own_steps = true;
        }
    }

    #[inline(always)]
    fn spend(&mut self, steps: u32, site: Site) {
        self.charge(steps);
        if self.steps_max <= ENTITY_STEPS_MAX {
            return;
        }
        let over = lanes_where(&self.steps, |it| {
            (it + u32x8::splat(self.shared_steps)).simd_gt(u32x8::splat(ENTITY_STEPS_MAX))
        });
        for lane in set_lanes(over & self.active) {
            self.fail(lane, Trouble { site, error: Budget::of_one_entity().exceeded() });
        }
    }

    #[inline(never)]
    fn request(&mut self, request: &Request, host: &mut impl StripHost) {
        self.charge(request.action.steps());
        self.each_lane(self.active, request, |_, operands| host.serve(operands));
    }

    #[inline(never)]
    fn search(&mut self, request: &Request, number: usize, host: &impl StripHost) {
        const UNSHARED_TESTS_MAX: usize = 1 << 16;
        let ((source, state), mut tests) = (host.source(number), 0);
        let (arguments, found) = (
            Arguments { regs: &request.from, registers: &self.registers },
            &mut self.found[number],
        );
        let listless =
            found.begin((source, state), self.active, arguments, host.first_cell(), |lane| {
                host.id(lane)
            });
        self.charge(request.action.steps());
        self.each_lane(self.active & !listless, request, |all, operands| {
            let (found, lane) = (&mut all[number], operands.lane);
            let first = found.places.len;
            tests += source.list(state, operands, host.id(lane), &mut found.places)?;
            let too_many = |_| Error::limit("a search has found too many entities");
            u32::try_from(found.places.len).map_err(too_many)?;
            (found.firsts.0[lane], found.lens.0[lane]) =
                (first as u32, (found.places.len - first) as u32);
            if let Index::Space(index, shared) = &source.index {
                found.may_wrap |=
                    shared.is_none_or(|reach| index.may_wrap(found.center(lane), &reach));
            }
            if tests > UNSHARED_TESTS_MAX {
                host.count_tests(std::mem::take(&mut tests))?;
            }
            Ok(0)
        });
        // The pass looks at the total before each strip, and at its end.
        _ = (tests > 0).then(|| host.count_tests(tests));
    }

    /// `serve` returns its steps beyond the usual.
    #[inline(always)]
    fn each_lane(
        &mut self,
        lanes: Mask,
        request: &Request,
        mut serve: impl FnMut(&mut [Found], &mut Lane) -> Result<u32>,
    ) {
        let mut most = 0;
        for lane in set_lanes(lanes) {
            let operands = &mut Lane { request, registers: &mut self.registers, lane };
            match serve(&mut self.found, operands) {
                Ok(0) => {}
                Ok(steps) => {
                    self.add_steps(lane, steps);
                    most = most.max(steps);
                }
                Err(error) => {
                    let site = blamed(operands);
                    self.fail(lane, Trouble { site, error });
                }
            }
        }
        self.steps_max = self.steps_max.saturating_add(most);
    }

    #[cold]
    fn fail(&mut self, lane: usize, trouble: Trouble) {
        self.halted |= std::mem::take(&mut self.active);
        self.failures.push((lane, trouble));
    }

    /// Of the lanes that have just failed, the one with the lowest slot. Only a lower one could
    /// still take the blame, so the higher ones stop too.
    #[cold]
    fn blame(&mut self, host: &impl StripHost) -> Option<(usize, Trouble)> {
        let failure = self.failures.drain(..).min_by_key(|(lane, _)| host.id(*lane).slot())?;
        let lower = lanes_below(self.lanes, host.id(failure.0).slot(), host);
        self.active = std::mem::take(&mut self.halted) & lower;
        self.waiting.iter_mut().for_each(|it| *it &= lower);
        Some(failure)
    }
}

/// Those of some lanes whose entities have a lower slot.
pub fn lanes_below(lanes: Mask, slot: u32, host: &impl StripHost) -> Mask {
    lanes_that(lanes, |lane| host.id(lane).slot() < slot)
}
