//! A few blocks of one table, read in place or from a compact copy of some of their rows.
//!
//! In the copy, each row stays in its lane and each lane keeps its order. So a sum that is taken
//! lane by lane has the same bits in both, whichever other rows were copied too.

use crate::error::Result;
use crate::lanes::{self, LANES, LaneBits, WordPack};
use crate::query::attribute::{Place, Source};
use crate::query::formula::Formula;
use crate::query::test::Accepted;
use crate::random::Random;
use crate::reflect::Scalar;
use crate::state::State;
use crate::store::{
    BLOCK_GROUPS, BLOCK_ROWS, ComponentSet, Mask, Table, masked_count, masked_rows, set_row,
};
use smallvec::SmallVec;
use std::array::from_fn;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// With more, the lanes of a copy are filled more evenly. With fewer, more fields stay in the L2 cache.
pub const SPAN_BLOCKS: usize = 8;

pub struct Span<'a> {
    table: &'a Table,
    /// Counted from the start of the table.
    stored_groups: Range<usize>,
    /// The values of expressions, laid out as the stored groups are.
    computed: Vec<(Arc<Formula>, Rc<Vec<WordPack>>)>,
    copy: Option<CompactCopy>,
}

struct CompactCopy {
    /// For each lane of each group, which of the stored groups it comes from.
    origins: Vec<[u16; LANES]>,
    /// Those that have been asked for, by their place and their number of words.
    values: Vec<((Place, usize), Vec<WordPack>)>,
}

impl<'a> Span<'a> {
    pub fn new(table: &'a Table, blocks: Range<usize>) -> Self {
        let end = (blocks.end * BLOCK_GROUPS).min(table.len().div_ceil(LANES));
        Self {
            table,
            stored_groups: blocks.start * BLOCK_GROUPS..end,
            computed: Vec::new(),
            copy: None,
        }
    }

    pub fn groups(&self) -> usize {
        self.copy.as_ref().map_or(self.stored_groups.len(), |copy| copy.origins.len())
    }

    pub fn has(&self, components: ComponentSet) -> bool {
        self.table.components().has_all(components)
    }

    /// Works out the rows of `mask`, if they have a value. It comes before any copy is made.
    pub fn compute(
        &mut self,
        state: &State,
        formula: &Arc<Formula>,
        mask: &SpanMask,
    ) -> Result<()> {
        if formula.fits(self.table) {
            let mut values = Vec::with_capacity(self.stored_groups.len() * formula.width());
            for (block, mask) in (self.stored_groups.start / BLOCK_GROUPS..).zip(&mask.blocks) {
                formula.append(state, (self.table, block), mask, &mut values)?;
            }
            self.computed.push((formula.clone(), values.into()));
        }
        Ok(())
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
        let (stored_groups, computed) = (self.stored_groups.clone(), self.computed.clone());
        Some((Self { table: self.table, stored_groups, computed, copy }, live))
    }

    pub fn values<'s>(&'s mut self, Source { place, scalar }: &'s Source) -> Values<'s> {
        let (packs, stride) = match place {
            Place::Stored(address) => {
                let column = &self.table[address.column];
                (
                    &column.packs()[self.stored_groups.start * column.width() + address.word..],
                    column.width(),
                )
            }
            Place::Computed(formula, word) => {
                let found = self.computed.iter().find(|it| Arc::ptr_eq(&it.0, formula));
                (&found.expect("the scan has computed it").1[*word..], formula.width())
            }
        };
        let words = scalar.words();
        let Some(CompactCopy { origins, values }) = &mut self.copy else {
            return Values { scalar, packs, stride };
        };
        let nth = values
            .iter()
            .position(|(key, _)| key.0 == *place && key.1 == words)
            .unwrap_or_else(|| {
                let mut copied = vec![[0; LANES]; origins.len() * words];
                for word in 0..words {
                    let (stored, targets) =
                        (&packs[word..], copied[word..].iter_mut().step_by(words));
                    for (target, groups) in targets.zip(origins.iter()) {
                        *target = from_fn(|lane| stored[usize::from(groups[lane]) * stride][lane]);
                    }
                }
                values.push(((place.clone(), words), copied));
                values.len() - 1
            });
        Values { scalar, packs: &values[nth].1, stride: words }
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

    /// Keeps one group out of every `period`, at random. The draws follow from `seed`.
    pub fn thin(&mut self, period: usize, seed: u64) {
        let mut random = Random::keyed(&[seed]);
        for groups in self.bits_mut().chunks_mut(period) {
            let kept = random.below(period as u64) as usize;
            let bits = groups.get(kept).copied();
            groups.fill(0);
            bits.inspect(|bits| groups[kept] = *bits);
        }
    }

    /// Clears the rows whose value is not accepted.
    pub fn narrow(&mut self, Values { scalar, packs, stride }: Values, accepted: &Accepted) {
        for (block, mask) in self.blocks.iter_mut().enumerate() {
            accepted.narrow(scalar, &packs[block * BLOCK_GROUPS * stride..], stride, mask);
        }
    }
}
