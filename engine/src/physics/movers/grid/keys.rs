//! A pencil's sorted movers in 16-bit numbers, so that sixteen pairs are tested at once.
//!
//! Coordinates wrap round after a few dozen diameters. That and rounding can only make two movers
//! seem nearer than they are, and the narrow phase tells such pairs apart.

use super::frame::{Frame, Placed};
use super::plan::Plan;
use crate::lanes::{self, LANES, splat};
use crate::memory;
use crate::physics::movers::entry::Entry;
use bytemuck::cast;
use wide::{i8x32, i16x8, i16x16};

/// How many movers are tested at once.
pub const KEY_LANES: usize = 16;
/// Places tried between two looks at whether to go on, which the CPU cannot predict.
const SHIFTS: usize = 4;
/// The steps after which a coordinate wraps round.
const STEPS: f32 = 65536.0;
/// Added to each reach. Between them, two movers are then covered for the rounding of all their
/// numbers.
const SLACK_STEPS: f32 = 2.0;

#[derive(Default)]
pub struct Keys {
    /// Three coordinates, the reach, and the first and last slice. The first few movers follow the
    /// last again, one period on, and then comes padding.
    columns: [Vec<i16>; 6],
}

/// [`Keys`], with their lengths known to be equal.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    xs: &'a [i16],
    ys: &'a [i16],
    zs: &'a [i16],
    reaches: &'a [i16],
    slices: &'a [i16],
    last_slices: &'a [i16],
}

/// The tests of sixteen movers against those that are [`SHIFTS`] places further on in a row.
#[derive(Clone, Copy, Default)]
pub struct Hit {
    /// The first of the sixteen, and the first one that that was tested against.
    first: u32,
    other: u32,
    /// Set for a near pair. Each half has two shifts, which take turns within a lane.
    bits: u64,
}

impl Keys {
    /// `sorted` is padded to whole groups after `len`. Its first `repeated` are near enough to the
    /// start to meet those at the end.
    #[inline(never)]
    pub fn lay_out(
        &mut self,
        frame: &Frame,
        sorted: &[Entry],
        [len, repeated]: [usize; 2],
        reach_max: f32,
    ) {
        // Two reaches must add up to less than half of all the steps.
        let steps_a_metre = STEPS / frame.plan.key_period.max(4.1 * reach_max);
        let (groups, padded) = (len.div_ceil(LANES), len + repeated + 2 * KEY_LANES + SHIFTS);
        self.columns.iter_mut().for_each(|column| memory::grow(column, padded, 0));
        let columns = self.columns.each_mut().map(|it| &mut it.as_chunks_mut().0[..groups]);
        let Plan { along, across, .. } = frame.plan;
        let steps_a_turn =
            [along, &across[0], &across[1]].map(|it| splat(it.period * steps_a_metre));
        for (index, group) in sorted.as_chunks().0[..groups].iter().enumerate() {
            let Placed { turns, radius, reach, slice, last_slice } = frame.place(group);
            let numbers = [
                (turns[0] * steps_a_turn[0] + radius * splat(steps_a_metre)).fast_round_int(),
                (turns[1] * steps_a_turn[1]).fast_round_int(),
                (turns[2] * steps_a_turn[2]).fast_round_int(),
                (reach * splat(steps_a_metre) + splat(SLACK_STEPS)).fast_round_int(),
                slice.fast_trunc_int(),
                last_slice.fast_trunc_int(),
            ];
            for column in 0..numbers.len() {
                columns[column][index] = i16x8::from_i32x8_truncate(numbers[column]).to_array();
            }
        }

        let period = (along.period * steps_a_metre).round() as i32 as i16;
        let [x, y, z, reach, slice, last_slice] =
            self.columns.each_mut().map(|it| &mut it[..padded]);
        for (column, step) in
            [(x, period), (y, 0), (z, 0), (reach, 0), (slice, frame.slices as i16)]
        {
            let (movers, rest) = column.split_at_mut(len);
            let again = rest.iter_mut().zip(&movers[..repeated]);
            again.for_each(|(again, first)| *again = first.wrapping_add(step));
            rest[repeated..].fill(i16::MAX);
        }
        last_slice[len..].fill(-1);
    }

    #[inline(always)]
    pub fn columns(&self) -> Columns<'_> {
        let padded = self.columns[0].len();
        let [xs, ys, zs, reaches, slices, last_slices] = &self.columns;
        Columns {
            xs,
            ys: &ys[..padded],
            zs: &zs[..padded],
            reaches: &reaches[..padded],
            slices: &slices[..padded],
            last_slices: &last_slices[..padded],
        }
    }
}

impl Columns<'_> {
    /// Tests the sixteen from `first` on against those one place on, two places on, and so on,
    /// until all have run out of reach. Returns how many of `hits` it wrote.
    #[inline(always)]
    pub fn test(self, first: usize, hits: &mut [Hit]) -> usize {
        let Self { xs, ys, zs, reaches, slices, last_slices } = self;
        let at = |column: &[i16], start: usize| {
            i16x16::from_array(column[start..][..KEY_LANES].try_into().unwrap_or_default())
        };
        let (x, y, z, reach) = (at(xs, first), at(ys, first), at(zs, first), at(reaches, first));
        let (last_slice, mut other, mut count) = (at(last_slices, first), first + 1, 0);
        loop {
            let window = other..other + SHIFTS + KEY_LANES;
            let [xs, ys, zs] = [&xs[window.clone()], &ys[window.clone()], &zs[window.clone()]];
            let (reaches, slices) = (&reaches[window.clone()], &slices[window]);
            let is_far = |shift: usize| {
                let square = |it: i16x16| it.mul_keep_high(it);
                let across = square(y - at(ys, shift)).saturating_add(square(z - at(zs, shift)));
                let apart = across.saturating_add(square(x - at(xs, shift)));
                cast::<_, i8x32>(apart.simd_gt(square(reach + at(reaches, shift))))
            };
            let low_bytes: i8x32 = cast(i16x16::splat(0xff));
            let near = |shift| !low_bytes.select(is_far(shift), is_far(shift + 1)).to_bitmask();
            let bits = u64::from(near(0)) | u64::from(near(2)) << 32;
            // Written whether or not it is kept, which spares a branch.
            hits[count] = Hit { first: first as u32, other: other as u32, bits };
            count += usize::from(bits != 0);
            other += SHIFTS;
            if at(slices, SHIFTS).simd_gt(last_slice).all() {
                return count;
            }
        }
    }

    /// The most hits that one [`Self::test`] can give, with so many places in reach.
    pub const fn hits_max(places: usize) -> usize {
        places / SHIFTS + 2
    }

    /// Whether a [`Hit`]'s pair was tested for the sake of these two. Others came with the rest of
    /// their sixteen, and so by the chance of their order.
    #[inline(always)]
    pub fn is_in_reach(self, [a, b]: [u32; 2]) -> bool {
        self.slices[b as usize] <= self.last_slices[a as usize]
    }
}

impl Hit {
    pub fn len(&self) -> usize {
        self.bits.count_ones() as usize
    }

    #[inline(always)]
    pub fn pairs(self) -> impl Iterator<Item = [u32; 2]> {
        lanes::set_bits(self.bits).map(move |bit| {
            let (lane, shift) = ((bit % 32 / 2) as u32, (bit / 32 * 2 + bit % 2) as u32);
            [self.first + lane, self.other + shift + lane]
        })
    }
}
