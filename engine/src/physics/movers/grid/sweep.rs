//! Finds the near pairs of one pencil, inside the cache.
//!
//! The movers are counting-sorted by where they begin along the pencil, and each is then tested
//! against the next few in that order.

use super::frame::{Frame, Placed};
use super::keys::{Columns, Hit, KEY_LANES, Keys};
use super::plan::Plan;
use crate::lanes::{self, LANES, Lanes, MinMax, gather};
use crate::memory::{self, grow};
use crate::physics::movers::entry::Entry;
use bytemuck::{Zeroable, cast};

/// With more movers than this beside one another, a pencil is a crowd, and a tree does better.
const ABREAST_MAX: u32 = 1024;
/// So it is if its movers average more near pairs than this.
const PAIRS_A_MOVER_MAX: usize = 48;
/// Hits become pairs this many at a time.
const HITS_A_BATCH: usize = 128;

/// Too many movers in one place.
pub struct Crowded;

/// One worker's buffers.
#[derive(Default)]
#[repr(align(128))]
pub struct Sweep {
    /// The slice of the pencil that each mover begins in, in the order that they were given.
    slices: Vec<lanes::WordPack>,
    /// Where each slice starts in the sorted order.
    starts: Vec<u32>,
    /// Sorted, and padded to whole groups.
    entries: Vec<Entry>,
    len: usize,
    keys: Keys,
    hits: Vec<Hit>,
}

impl Sweep {
    /// The movers of the last pencil.
    pub fn entries(&self) -> &[Entry] {
        &self.entries[..self.len]
    }

    /// Leaves in `pairs` the places in [`Self::entries`] of the pairs that belong to this pencil.
    /// Neither they nor whether it is crowded depend on the order of the movers. The parts of the
    /// `next` pencil are brought into the cache meanwhile.
    pub fn run<'a, Parts: Iterator<Item = &'a [Entry]> + Clone>(
        &mut self,
        plan: &Plan,
        pencil: usize,
        [parts, next]: [Parts; 2],
        pairs: &mut Vec<[u32; 2]>,
    ) -> Result<(), Crowded> {
        pairs.clear();
        self.len = parts.clone().map(<[Entry]>::len).sum();
        if self.len == 0 {
            return Ok(());
        }
        let frame = Frame::new(plan, pencil, self.len);
        let reach_max = self.sort(&frame, parts);
        let span = frame.span(reach_max);
        if self.most_abreast(span) > ABREAST_MAX {
            return Err(Crowded);
        }
        let repeated = self.starts[span] as usize;
        self.keys.lay_out(&frame, &self.entries, [self.len, repeated], reach_max);
        self.find_pairs(next, pairs)
    }

    /// Returns the longest reach.
    fn sort<'a>(&mut self, frame: &Frame, parts: impl Iterator<Item = &'a [Entry]> + Clone) -> f32 {
        let groups = parts.clone().map(|part| part.len().div_ceil(LANES)).sum();
        grow(&mut self.slices, groups, [0; LANES]);
        grow(&mut self.entries, self.len + LANES, Entry::zeroed());
        self.starts.clear();
        self.starts.resize(frame.slices + 2, 0);

        let (mut reach_max, mut slices) = (0.0, &mut self.slices[..]);
        for part in parts.clone() {
            let slices = slices.split_off_mut(..part.len().div_ceil(LANES)).unwrap_or_default();
            reach_max = count(frame, part, slices, &mut self.starts[2..]).max(reach_max);
        }
        // Filling slice `i` then moves `starts[i + 1]` from its start to its end.
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        let mut slices = &self.slices[..];
        for part in parts {
            let slices = slices.split_off(..part.len().div_ceil(LANES)).unwrap_or_default();
            scatter(part, slices.as_flattened(), &mut self.starts[1..], &mut self.entries);
        }
        reach_max
    }

    /// The most movers that begin in any `span` slices in a row.
    fn most_abreast(&self, span: usize) -> u32 {
        self.starts
            .iter()
            .zip(&self.starts[span..])
            .fold(0, |most, (start, end)| most.max(end - start))
    }

    #[inline(never)]
    fn find_pairs<'a>(
        &mut self,
        next: impl Iterator<Item = &'a [Entry]>,
        pairs: &mut Vec<[u32; 2]>,
    ) -> Result<(), Crowded> {
        // A span may be cut in two by the end of the pencil.
        let room = HITS_A_BATCH + Columns::hits_max(2 * ABREAST_MAX as usize);
        grow(&mut self.hits, room, Hit::default());
        let (mut upcoming, mut count) = (next.flat_map(|it| it.as_chunks::<KEY_LANES>().0), 0);
        let (keys, entries, hits) =
            (self.keys.columns(), &self.entries[..self.len], &mut self.hits[..]);
        for first in (0..self.len).step_by(KEY_LANES) {
            upcoming.next().inspect(|it| lanes::prefetch(std::slice::from_ref(*it), 0));
            count += keys.test(first, &mut hits[count..]);
            if count >= HITS_A_BATCH {
                list_pairs(&hits[..std::mem::take(&mut count)], keys, entries, pairs)?;
            }
        }
        list_pairs(&hits[..count], keys, entries, pairs)
    }
}

#[inline(never)]
fn list_pairs(
    hits: &[Hit],
    keys: Columns,
    entries: &[Entry],
    pairs: &mut Vec<[u32; 2]>,
) -> Result<(), Crowded> {
    let mut kept = pairs.len();
    let near = hits.iter().map(Hit::len).sum();
    memory::or_fail_tick(memory::reserve(pairs, near));
    pairs.resize(kept + near, [0; 2]);
    let listed = &mut pairs[..];
    for hit in hits {
        for [a, b] in hit.pairs().filter(|pair| keys.is_in_reach(*pair)) {
            let b = b.checked_sub(entries.len() as u32).unwrap_or(b);
            listed[kept] = [a, b];
            kept += usize::from(!entries[a as usize].are_both_ghosts(&entries[b as usize]));
        }
    }
    pairs.truncate(kept);
    if kept > PAIRS_A_MOVER_MAX * entries.len() { Err(Crowded) } else { Ok(()) }
}

/// Notes the slice that each mover begins in, and counts them. Returns the longest reach.
#[inline(never)]
fn count(
    frame: &Frame,
    movers: &[Entry],
    slices: &mut [lanes::WordPack],
    counts: &mut [u32],
) -> f32 {
    let (groups, last) = gather::groups(movers);
    let mut reach_max = Lanes::ZERO;
    for (index, slices) in slices.iter_mut().enumerate() {
        let Some(group) = groups.get(index).or(last.as_ref()) else { break };
        let Placed { reach, slice, .. } = frame.place(group);
        reach_max = reach_max.greater(reach);
        *slices = cast(slice.fast_trunc_int());
    }
    slices.as_flattened()[..movers.len()].iter().for_each(|slice| counts[*slice as usize] += 1);
    reach_max.to_array().into_iter().fold(0.0, f32::max)
}

#[inline(never)]
fn scatter(movers: &[Entry], slices: &[u32], next_places: &mut [u32], sorted: &mut [Entry]) {
    for (mover, slice) in movers.iter().zip(slices) {
        let place = &mut next_places[*slice as usize];
        sorted[*place as usize] = *mover;
        *place += 1;
    }
}
