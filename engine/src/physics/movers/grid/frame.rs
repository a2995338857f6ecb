//! Coordinates in which one pencil is straight, and starts at zero.

use super::plan::{Fold, Plan};
use crate::geometry::ROUNDING;
use crate::lanes::{LANES, Lanes, MinMax, Vec3Lanes, splat};
use crate::physics::movers::entry::Entry;
use bytemuck::cast;

/// Finer slices save fewer tests than they cost to count.
const MOVERS_A_SLICE: usize = 2;
/// With fewer slices, two movers could be in each other's slices both ways round.
const SLICES_MIN: usize = 16;
/// Two periods' worth of slices must fit in 16 bits.
const SLICES_MAX: usize = 1 << 14;

pub struct Frame<'a> {
    pub plan: &'a Plan,
    /// How many equal parts the length is cut into, for sorting.
    pub slices: usize,
    /// For each axis, along and then across. They are zero for one that is ignored.
    turns_a_metre: [Lanes; 3],
    /// Where the pencil is across, in turns.
    middle: [Lanes; 2],
    slice_count: Lanes,
    last_slice: Lanes,
    slices_a_radius: Lanes,
    /// What rounding may have moved a mover by.
    slack_slices: Lanes,
}

/// Eight movers in a [`Frame`].
pub struct Placed {
    /// In turns of the torus: where each begins along the pencil, and where its centre is across.
    pub turns: [Lanes; 3],
    pub radius: Lanes,
    pub reach: Lanes,
    /// The one that each begins in. This has a fraction, as the next has.
    pub slice: Lanes,
    /// No mover that begins in a later slice touches it.
    pub last_slice: Lanes,
}

impl<'a> Frame<'a> {
    pub fn new(plan: &'a Plan, pencil: usize, movers: usize) -> Self {
        let ([first, second], slices) =
            (plan.across, (movers / MOVERS_A_SLICE).clamp(SLICES_MIN, SLICES_MAX));
        let turns = |fold: Fold| if fold.cells > 1 { fold.period.recip() } else { 0.0 };
        let middle = |fold: Fold, cell: usize| splat(cell as f32 / fold.cells as f32);
        Self {
            plan,
            slices,
            turns_a_metre: [plan.along.period.recip(), turns(first), turns(second)].map(splat),
            middle: [middle(first, pencil % first.cells), middle(second, pencil / first.cells)],
            slice_count: splat(slices as f32),
            last_slice: splat((slices - 1) as f32),
            slices_a_radius: splat(2.0 * slices as f32 / plan.along.period),
            slack_slices: splat(slices as f32 * ROUNDING),
        }
    }

    #[inline(always)]
    pub fn place(&self, group: &[Entry; LANES]) -> Placed {
        let [x, y, z, radius, ..] = Lanes::transpose(cast(*group));
        let ([along, first, second], reach) = self.plan.place(Vec3Lanes { x, y, z }, radius);
        let begins = (along - radius) * self.turns_a_metre[0];
        let begins = begins - begins.floor();
        let across = |offset: Lanes, axis: usize| {
            let turns = offset * self.turns_a_metre[1 + axis] - self.middle[axis];
            turns - turns.round_ties_even()
        };
        let slice = begins * self.slice_count;
        Placed {
            turns: [begins, across(first, 0), across(second, 1)],
            radius,
            reach,
            slice: slice.lesser(self.last_slice),
            last_slice: slice + self.slices_over(reach),
        }
    }

    /// The most slices in a row that a mover with this reach is tested over.
    pub fn span(&self, reach: f32) -> usize {
        (self.slices_over(splat(reach)).as_array()[0] as usize + 2).min(self.slices)
    }

    #[inline(always)]
    fn slices_over(&self, reach: Lanes) -> Lanes {
        reach * self.slices_a_radius + self.slack_slices
    }
}
