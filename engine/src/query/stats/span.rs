//! A few blocks of one table, read in place or from a compact copy of some of their rows.
//!
//! In the copy, each row stays in its lane and each lane keeps its order. So a sum that is taken
//! lane by lane has the same bits in both, whichever other rows were copied too.

use super::plan::Source;
use crate::lanes::{self, LANES, LaneBits, WordPack};
use crate::query::test::Accepted;
use crate::reflect::Scalar;
use crate::store::{
    BLOCK_GROUPS, BLOCK_ROWS, Mask, Table, WordAddress, masked_count, masked_rows, set_row,
};
use smallvec::SmallVec;
use std::array::from_fn;
use std::ops::Range;

/// With more, the lanes of a copy are filled more evenly. With fewer, more fields stay in the L2 cache.
pub const SPAN_BLOCKS: usize = 8;

pub struct Span<'a> {
    table: &'a Table,
    /// Counted from the start of the table.
    stored_groups: Range<usize>,
    copy: Option<CompactCopy>,
}

struct CompactCopy {
    /// For each lane of each group, which of the stored groups it comes from.
    origins: Vec<[u16; LANES]>,
    /// Those that have been asked for, by their address and their number of words.
    values: Vec<((WordAddress, usize), Vec<WordPack>)>,
}

impl<'a> Span<'a> {
    pub fn new(table: &'a Table, blocks: Range<usize>) -> Self {
        let end = (blocks.end * BLOCK_GROUPS).min(table.len().div_ceil(LANES));
        Self { table, stored_groups: blocks.start * BLOCK_GROUPS..end, copy: None }
    }

    pub fn groups(&self) -> usize {
        self.copy.as_ref().map_or(self.stored_groups.len(), |copy| copy.origins.len())
    }

    pub fn has(&self, source: &Source) -> bool {
        self.table.has(source.address.column.component)
    }

    /// Only the rows of `mask`, if they are so few that `reads` passes over them pay for a copy.
    pub fn compacted(&self, mask: &SpanMask, reads: usize) -> Option<(Self, SpanMask)> {
        /// What it costs to find a row and to copy a word of it, in reads of a word in place.
        const FIND_COST: usize = 12;
        const COPY_COST: usize = 2;
        let count = mask.count();
        if count * (FIND_COST + COPY_COST * reads) >= mask.groups * LANES * reads {
            return None;
        }
        let (mut origins, mut heights) = (vec![[0; LANES]; mask.groups.min(count)], [0; LANES]);
        mask.for_each_row(|row| {
            let (group, lane) = (row / LANES, row % LANES);
            origins[heights[lane]][lane] =
                self.copy.as_ref().map_or(group as u16, |copy| copy.origins[group][lane]);
            heights[lane] += 1;
        });
        origins.truncate(heights.into_iter().max().unwrap_or(0));
        let mut live = SpanMask::empty(origins.len());
        for (lane, height) in heights.into_iter().enumerate() {
            live.bits_mut()[..height].iter_mut().for_each(|bits| *bits |= 1 << lane);
        }
        let copy = Some(CompactCopy { origins, values: Vec::new() });
        Some((Self { table: self.table, stored_groups: self.stored_groups.clone(), copy }, live))
    }

    pub fn values<'s>(&'s mut self, Source { address, scalar }: &'s Source) -> Values<'s> {
        let (column, words) = (&self.table[address.column], scalar.words());
        let stride = column.width();
        let packs = &column.packs()[self.stored_groups.start * stride + address.word..];
        let Some(CompactCopy { origins, values }) = &mut self.copy else {
            return Values { scalar, packs, stride };
        };
        let place =
            values.iter().position(|(key, _)| *key == (*address, words)).unwrap_or_else(|| {
                let mut copied = vec![[0; LANES]; origins.len() * words];
                for word in 0..words {
                    let (stored, targets) =
                        (&packs[word..], copied[word..].iter_mut().step_by(words));
                    for (target, groups) in targets.zip(origins.iter()) {
                        *target = from_fn(|lane| stored[usize::from(groups[lane]) * stride][lane]);
                    }
                }
                values.push(((*address, words), copied));
                values.len() - 1
            });
        Values { scalar, packs: &values[place].1, stride: words }
    }
}

/// One scalar of each row of a span.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub scalar: &'a Scalar,
    /// From the scalar's first word on.
    pub packs: &'a [WordPack],
    /// The distance from one group to the next.
    pub stride: usize,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn pack(&self, group: usize, word: usize) -> &'a WordPack {
        &self.packs[group * self.stride + word]
    }

    pub fn row_words(&self, row: usize) -> [u32; 4] {
        lanes::row_words(self.packs, self.stride, row, self.scalar.words())
    }
}

/// One bit for each row of a span.
#[derive(Clone)]
pub struct SpanMask {
    groups: usize,
    /// The bits after the last group's are clear.
    blocks: SmallVec<[Mask; 1]>,
}

impl SpanMask {
    pub fn new(groups: usize, blocks: impl Iterator<Item = Mask>) -> Self {
        Self { groups, blocks: blocks.collect() }
    }

    pub fn empty(groups: usize) -> Self {
        Self { groups, blocks: SmallVec::from_elem([0; _], groups.div_ceil(BLOCK_GROUPS)) }
    }

    pub fn bits(&self) -> &[LaneBits] {
        &self.blocks.as_flattened()[..self.groups]
    }

    pub fn bits_mut(&mut self) -> &mut [LaneBits] {
        &mut self.blocks.as_flattened_mut()[..self.groups]
    }

    pub fn count(&self) -> usize {
        self.blocks.iter().map(masked_count).sum()
    }

    #[inline(always)]
    pub fn for_each_row(&self, mut visit: impl FnMut(usize)) {
        for (block, mask) in self.blocks.iter().enumerate() {
            masked_rows(mask).for_each(|row| visit(block * BLOCK_ROWS + row));
        }
    }

    pub fn set(&mut self, row: usize) {
        set_row(&mut self.blocks[row / BLOCK_ROWS], row % BLOCK_ROWS);
    }

    /// Clears the rows whose value is not accepted.
    pub fn narrow(&mut self, Values { scalar, packs, stride }: Values, accepted: &Accepted) {
        for (block, mask) in self.blocks.iter_mut().enumerate() {
            accepted.narrow(scalar, &packs[block * BLOCK_GROUPS * stride..], stride, mask);
        }
    }
}
