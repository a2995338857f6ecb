//! Finds the near pairs of one pencil, inside the cache.
//!
//! The movers are counting-sorted by where they begin along the pencil. Eight neighbours in that
//! order are then tested against the eight one place on, two places on, and so on, until all
//! eight have run out of reach.

use super::bins::Entry;
use super::plan::{Fold, Plan};
use crate::lanes::{self, LANES, LaneBits, Lanes, Vec3Lanes, splat};
use crate::space::ROUNDING;
use bytemuck::{Zeroable, cast};

/// With more movers than this beside one another, a pencil is a crowd, and a tree does better.
const ABREAST_MAX: u32 = 512;
/// So it is if its movers average more near pairs than this.
const PAIRS_A_MOVER_MAX: usize = 48;
/// Places tried between two looks at whether to go on, which the CPU cannot predict.
const SHIFTS: usize = 4;

/// Too many movers in one place.
pub struct Crowded;

/// One worker's buffers.
#[derive(Default)]
#[repr(align(128))]
pub struct Sweep {
    /// The slice of the pencil that each mover begins in, in the order that they were given.
    slices: Vec<lanes::Cell>,
    /// Where each slice starts in the sorted order.
    starts: Vec<u32>,
    /// Sorted, and padded to whole groups.
    entries: Vec<Entry>,
    len: usize,
    /// Columns of the sorted movers, in the pencil's own frame: along, across, across, reach and
    /// slice. The first few movers follow the last again, one period on.
    columns: [Vec<f32>; 5],
    hits: Vec<Hit>,
}

/// Eight tests, of which some found a near pair.
#[derive(Clone, Copy, Default)]
struct Hit {
    first: u32,
    shift: u16,
    lanes: LaneBits,
}

impl Sweep {
    /// The movers of the last pencil.
    pub fn entries(&self) -> &[Entry] {
        &self.entries[..self.len]
    }

    /// Leaves in `pairs` the places in [`Self::entries`] of the pairs that belong to this pencil.
    /// Neither they nor whether it is crowded depend on the order of the movers.
    pub fn run<'a>(
        &mut self,
        plan: &Plan,
        pencil: usize,
        parts: impl Iterator<Item = &'a [Entry]> + Clone,
        pairs: &mut Vec<[u32; 2]>,
    ) -> Result<(), Crowded> {
        pairs.clear();
        self.len = parts.clone().map(<[Entry]>::len).sum();
        if self.len == 0 {
            return Ok(());
        }
        let frame = Frame::new(plan, pencil, self.len);
        let reach_max = self.sort(&frame, parts);
        let span = (frame.last_slice(Lanes::ZERO, splat(reach_max)).as_array()[0] as usize + 2)
            .min(frame.slices);
        if self.most_abreast(span) > ABREAST_MAX {
            return Err(Crowded);
        }
        self.lay_out(&frame, span);
        let hits = self.find_hits(&frame)?;
        self.list_pairs(hits, pairs)
    }

    /// Returns the longest reach.
    fn sort<'a>(&mut self, frame: &Frame, parts: impl Iterator<Item = &'a [Entry]> + Clone) -> f32 {
        let mut reach_max = Lanes::ZERO;
        self.slices.clear();
        self.starts.clear();
        self.starts.resize(frame.slices + 2, 0);
        for part in parts.clone() {
            let (groups, rest) = part.as_chunks();
            let last = rest.first().map(|_| std::array::from_fn(|lane| rest[lane % rest.len()]));
            let before = self.slices.len();
            self.slices.extend(groups.iter().chain(&last).map(|group| {
                let [.., reach, slice] = frame.columns(group);
                reach_max = reach_max.fast_max(reach);
                cast::<_, lanes::Cell>(slice.fast_trunc_int())
            }));
            let slices = &self.slices[before..].as_flattened()[..part.len()];
            slices.iter().for_each(|slice| self.starts[*slice as usize + 2] += 1);
        }
        // Filling slice `i` then moves `starts[i + 1]` from its start to its end.
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        grow(&mut self.entries, self.len + LANES, Entry::zeroed());
        let (mut slices, starts, entries) =
            (&self.slices[..], &mut self.starts[1..], &mut self.entries[..]);
        for part in parts {
            let here = slices.split_off(..part.len().div_ceil(LANES)).unwrap_or_default();
            for (entry, slice) in part.iter().zip(here.as_flattened()) {
                let next = &mut starts[*slice as usize];
                entries[*next as usize] = *entry;
                *next += 1;
            }
        }
        reach_max.to_array().into_iter().fold(0.0, f32::max)
    }

    /// The most movers that begin in any `span` slices in a row.
    fn most_abreast(&self, span: usize) -> u32 {
        self.starts
            .iter()
            .zip(&self.starts[span..])
            .fold(0, |most, (start, end)| most.max(end - start))
    }

    fn lay_out(&mut self, frame: &Frame, span: usize) {
        let (len, repeated) = (self.len, self.starts[span] as usize);
        let padded = len + repeated + 2 * LANES + SHIFTS;
        self.columns.iter_mut().for_each(|column| grow(column, padded, 0.0));
        let mut columns = self.columns.each_mut().map(|column| column.as_chunks_mut::<LANES>().0);
        for (index, group) in
            self.entries[..len.next_multiple_of(LANES)].as_chunks().0.iter().enumerate()
        {
            columns
                .iter_mut()
                .zip(frame.columns(group))
                .for_each(|(column, lanes)| column[index] = lanes.to_array());
        }
        let one_period_on = [frame.plan.along.period, 0.0, 0.0, 0.0, frame.slices as f32];
        for (column, step) in self.columns.iter_mut().zip(one_period_on) {
            let (movers, rest) = column[..padded].split_at_mut(len);
            rest.iter_mut()
                .zip(&movers[..repeated])
                .for_each(|(again, first)| *again = first + step);
            // Every comparison with these fails.
            rest[repeated..].fill(f32::NAN);
        }
    }

    /// Returns how many of `self.hits` it wrote.
    fn find_hits(&mut self, frame: &Frame) -> Result<usize, Crowded> {
        const WINDOW: usize = LANES + SHIFTS;
        /// A span may be cut in two by the end of the pencil.
        const GROUP_HITS_MAX: usize = 2 * (ABREAST_MAX as usize + WINDOW);
        let window = |start: usize| {
            self.columns.each_ref().map(|it| it[start..].first_chunk::<WINDOW>().expect("padded"))
        };
        let at = |window: [&[f32; WINDOW]; 5], shift: usize| {
            window.map(|it| Lanes::from_array(std::array::from_fn(|lane| it[shift + lane])))
        };
        let mut count = 0;
        for first in (0..self.len).step_by(LANES) {
            grow(&mut self.hits, count + GROUP_HITS_MAX, Hit::default());
            let [x, y, z, reach, _] = at(window(first), 0);
            let (center, last_slice) = (Vec3Lanes { x, y, z }, frame.last_slice(x - reach, reach));
            let live = lanes::live_lanes(self.len, first / LANES);
            for base in (0..).step_by(SHIFTS) {
                let others = window(first + base);
                for shift in 1..=SHIFTS {
                    let [x, y, z, other_reach, _] = at(others, shift);
                    let (apart, reach) = (Vec3Lanes { x, y, z } - center, reach + other_reach);
                    let lanes =
                        lanes::to_bits(apart.length_squared().simd_le(reach * reach)) & live;
                    // Written whether or not it is kept, which spares a branch.
                    self.hits[count] =
                        Hit { first: first as u32, shift: (base + shift) as u16, lanes };
                    count += usize::from(lanes != 0);
                }
                if lanes::to_bits(at(others, SHIFTS)[4].simd_le(last_slice)) & live == 0 {
                    break;
                }
            }
            if count > PAIRS_A_MOVER_MAX * self.len {
                return Err(Crowded);
            }
        }
        Ok(count)
    }

    fn list_pairs(&self, hits: usize, pairs: &mut Vec<[u32; 2]>) -> Result<(), Crowded> {
        let (hits, entries) = (&self.hits[..hits], self.entries());
        let near: usize = hits.iter().map(|hit| hit.lanes.count_ones() as usize).sum();
        if near > PAIRS_A_MOVER_MAX * self.len {
            return Err(Crowded);
        }
        pairs.resize(near + 1, [0; 2]);
        let (mut kept, mut hit, mut done) = (0, 0, 0);
        // One turn for each pair, and no branch on how many a hit has.
        for _ in 0..near {
            let Hit { first, shift, lanes } = hits[hit];
            let left = lanes & !done;
            let a = first as usize + left.trailing_zeros() as usize;
            let b = a + usize::from(shift);
            let b = if b >= entries.len() { b - entries.len() } else { b };
            pairs[kept] = [a as u32, b as u32];
            kept += usize::from(!entries[a].are_both_guests(&entries[b]));
            let is_last = left & left.wrapping_sub(1) == 0;
            done = std::hint::select_unpredictable(is_last, 0, done | left & left.wrapping_neg());
            hit += usize::from(is_last);
        }
        pairs.truncate(kept);
        Ok(())
    }
}

/// Coordinates in which one pencil is straight, and starts at zero.
struct Frame<'a> {
    plan: &'a Plan,
    slices: usize,
    slices_a_metre: f32,
    turns_a_metre: f32,
    across: [Across; 2],
}

#[derive(Clone, Copy)]
struct Across {
    middle: f32,
    period: f32,
    turns_a_metre: f32,
    /// 0 for an axis that is ignored.
    weight: f32,
}

impl<'a> Frame<'a> {
    fn new(plan: &'a Plan, pencil: usize, movers: usize) -> Self {
        let across = |fold: Fold, cell: usize| Across {
            middle: cell as f32 * fold.width(),
            period: fold.period,
            turns_a_metre: fold.period.recip(),
            weight: f32::from(fold.cells > 1),
        };
        let ([first, second], slices) = (plan.across, movers.clamp(LANES, 1 << 20));
        Self {
            plan,
            slices,
            slices_a_metre: slices as f32 / plan.along.period,
            turns_a_metre: plan.along.period.recip(),
            across: [across(first, pencil % first.cells), across(second, pencil / first.cells)],
        }
    }

    /// As in [`Sweep::columns`].
    #[inline(always)]
    fn columns(&self, group: &[Entry; LANES]) -> [Lanes; 5] {
        let [x, y, z, radius, ..] = Lanes::transpose(cast(*group));
        let ([along, first, second], reach) = self.plan.place(Vec3Lanes { x, y, z }, radius);
        let begins = along - reach;
        let begins =
            begins - splat(self.plan.along.period) * (begins * splat(self.turns_a_metre)).floor();
        let slice = (begins * splat(self.slices_a_metre)).floor();
        let slice = slice.fast_max(Lanes::ZERO).fast_min(splat((self.slices - 1) as f32));
        let across = |offset: Lanes, it: Across| {
            let offset = offset - splat(it.middle);
            (offset - splat(it.period) * (offset * splat(it.turns_a_metre)).round_ties_even())
                * splat(it.weight)
        };
        [
            begins + reach,
            across(first, self.across[0]),
            across(second, self.across[1]),
            reach,
            slice,
        ]
    }

    /// No mover that begins in a later slice can pass the test of distance.
    #[inline(always)]
    fn last_slice(&self, begins: Lanes, reach: Lanes) -> Lanes {
        (begins + reach + reach + splat(self.plan.along.period * ROUNDING))
            * splat(self.slices_a_metre)
    }
}

#[inline(always)]
fn grow<T: Clone>(buffer: &mut Vec<T>, len: usize, filler: T) {
    if buffer.len() < len {
        buffer.resize(len, filler);
    }
}
