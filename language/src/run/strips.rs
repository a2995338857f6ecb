//! The interpreter for parallel systems, which runs each instruction for a strip of entities.
//!
//! Ops are worked out for every lane, and only variables and requests heed which lanes are active.
//! Lanes that jump wait at their label. When no lane is active, the strip goes on from the next
//! label at which some are waiting.

use super::budget::Budget;
use super::operands::Operands;
use super::scalar::blamed;
use super::trouble::Trouble;
use crate::ir::{Instr, Op, Outcome, Reg, Request, Routine, STRIP_LANES, Site, Strip};
use crate::limits::ENTITY_STEPS_MAX;
use bytemuck::cast;
use throng_engine::{Error, Result};
use wide::u32x8;

/// A bit for each lane.
pub type Mask = u128;

const ZEROS: Strip = Strip([0; STRIP_LANES]);

pub struct Lane<'a> {
    request: &'a Request,
    registers: &'a mut [Strip],
    pub lane: usize,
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

pub struct Strips {
    pub registers: Vec<Strip>,
    /// Each lane's slot.
    pub slots: Strip,
    /// Each lane's, in the last run.
    pub steps: Strip,
    /// For the results that an op does not have, and for the second that it may have.
    spare: [Strip; 2],
    waiting: Vec<Mask>,
    active: Mask,
    /// The lane with the lowest slot that has failed.
    failure: Option<(usize, Trouble)>,
}

impl Strips {
    pub fn new(routine: &Routine, uniforms: &[u32]) -> Self {
        let mut registers = Vec::from_iter(uniforms.iter().map(|word| Strip([*word; STRIP_LANES])));
        registers.resize(routine.registers, ZEROS);
        let waiting = vec![0; routine.labels.len()];
        Self {
            registers,
            slots: ZEROS,
            steps: ZEROS,
            spare: [ZEROS; 2],
            waiting,
            active: 0,
            failure: None,
        }
    }

    /// `serve` returns the steps that a request took beyond the usual.
    pub fn run(
        &mut self,
        routine: &Routine,
        lanes: Mask,
        mut serve: impl FnMut(&Request, &mut Lane) -> Result<u32>,
    ) -> Result<(), (usize, Trouble)> {
        (self.active, self.steps) = (lanes, ZEROS);
        let (mut next, mut next_label) = (0, 0);
        while let Some(instr) = routine.body.get(next) {
            next += 1;
            match instr {
                Instr::Apply { op, to, from, site } => self.apply(*op, to, from, *site),
                Instr::Copy { to, from } => {
                    self.registers.copy_within(from.index()..=from.index(), to.index())
                }
                Instr::Assign { to, from } => self.assign(*to, *from),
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
                    if self.active != 0 {
                        next = routine.labels[target.index()] as usize;
                    }
                }
                Instr::Request(request) => self.request(request, &mut serve),
            }
            if self.active == 0 {
                let Some(skipped) = self.waiting[next_label..].iter().position(|it| *it != 0)
                else {
                    break;
                };
                next = routine.labels[next_label + skipped] as usize;
            }
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn apply(&mut self, op: Op, to: &[Reg; 2], from: &[Reg; 4], site: Site) {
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

    /// Often it is only a lane that is not active that has an unusual value.
    #[cold]
    #[inline(never)]
    fn apply_by_lane(&mut self, op: Op, to: &[Reg; 2], from: &[Reg; 4], site: Site) {
        for lane in set_lanes(self.active) {
            let words = from.map(|it| self.registers[it.index()].0[lane]);
            let write = |index: usize, word| self.registers[to[index].index()].0[lane] = word;
            if op.apply(|index| words[index], write) == Outcome::Failed
                && self.active >> lane & 1 == 1
            {
                self.fail(
                    lane,
                    Trouble { site, error: Error::invalid(op.complaint(|index| words[index])) },
                );
            }
        }
    }

    #[inline(never)]
    fn assign(&mut self, to: Reg, from: Reg) {
        let Ok([to, from]) = self.registers.get_disjoint_mut([to.index(), from.index()]) else {
            return;
        };
        let groups = to.0.as_chunks_mut::<8>().0.iter_mut().zip(from.0.as_chunks::<8>().0);
        for ((to, from), bits) in groups.zip(self.active.to_le_bytes()) {
            *to = cast(widened(bits).select(u32x8::from(*from), u32x8::from(*to)));
        }
    }

    fn spend(&mut self, steps: u32, site: Site) {
        for (spent, bits) in
            self.steps.0.as_chunks_mut::<8>().0.iter_mut().zip(self.active.to_le_bytes())
        {
            *spent = cast(cast::<_, u32x8>(*spent) + (widened(bits) & u32x8::splat(steps)));
        }
        let over = lanes_where(&self.steps, |it| it.simd_gt(u32x8::splat(ENTITY_STEPS_MAX)));
        for lane in set_lanes(over) {
            if self.active >> lane & 1 == 1 {
                self.fail(lane, Trouble { site, error: Budget::of_one_entity().exceeded() });
            }
        }
    }

    #[inline(never)]
    fn request(
        &mut self,
        request: &Request,
        serve: &mut impl FnMut(&Request, &mut Lane) -> Result<u32>,
    ) {
        let usual_steps = request.action.steps();
        for lane in set_lanes(self.active) {
            if self.active >> lane & 1 == 0 {
                continue;
            }
            let operands = &mut Lane { request, registers: &mut self.registers, lane };
            match serve(request, operands)
                .map_err(|error| Trouble { site: blamed(operands), error })
            {
                // Past the budget the count no longer matters, and must not wrap round.
                Ok(steps) => {
                    self.steps.0[lane] =
                        (self.steps.0[lane] + usual_steps + steps).min(2 * ENTITY_STEPS_MAX)
                }
                Err(trouble) => self.fail(lane, trouble),
            }
        }
    }

    /// Only a lower slot could still take the blame, so the higher ones stop too.
    #[cold]
    fn fail(&mut self, lane: usize, trouble: Trouble) {
        let lower = self.lanes_below(self.slots.0[lane]);
        self.active &= lower;
        self.waiting.iter_mut().for_each(|it| *it &= lower);
        self.failure = Some((lane, trouble));
    }

    pub fn lanes_below(&self, slot: u32) -> Mask {
        lanes_where(&self.slots, |it| it.simd_lt(u32x8::splat(slot)))
    }
}

#[inline(always)]
fn lanes_where(strip: &Strip, test: impl Fn(u32x8) -> u32x8) -> Mask {
    let groups = strip.0.as_chunks::<8>().0;
    Mask::from_le_bytes(std::array::from_fn(|group| test(cast(groups[group])).to_bitmask() as u8))
}

/// All ones in each lane whose bit is set.
#[inline(always)]
fn widened(bits: u8) -> u32x8 {
    let each = u32x8::from([1, 2, 4, 8, 16, 32, 64, 128]);
    (u32x8::splat(bits.into()) & each).simd_eq(each)
}

#[inline(always)]
pub fn set_lanes(mask: Mask) -> impl Iterator<Item = usize> {
    use throng_engine::internal::set_bits;
    set_bits(mask as u64).chain(set_bits((mask >> 64) as u64).map(|lane| 64 + lane))
}
