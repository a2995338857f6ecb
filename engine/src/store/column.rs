//! One column of a table: a few words an entity, stored in groups of eight entities.
//!
//! A column of positions reads `x×8 y×8 z×8 x×8 y×8 z×8 …`, so a kernel loads each coordinate
//! with one instruction, from one stream of memory.

use super::block::{BLOCK_GROUPS, BLOCK_ROWS};
use super::column_memory::ColumnMemory;
use crate::lanes::{self, LANES, WordPack};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

pub struct Column {
    packs: ColumnMemory,
    width: usize,
    /// Rows in use. Those after them hold anything.
    len: usize,
    revision: u64,
    /// For each block, whether all its rows are equal: found on demand, forgotten on a write.
    is_uniform: Vec<OnceLock<bool>>,
}

impl Column {
    pub(super) fn new(width: usize) -> Self {
        Self { packs: ColumnMemory::default(), width, len: 0, revision: 0, is_uniform: Vec::new() }
    }

    pub(super) fn rebind(&mut self, packs: ColumnMemory) {
        self.packs = packs;
        self.is_uniform.resize_with(self.capacity().div_ceil(BLOCK_ROWS), OnceLock::new);
    }

    pub(super) fn capacity(&self) -> usize {
        self.packs.len() / self.width * LANES
    }

    pub(super) fn set_len(&mut self, len: usize) {
        self.touch(self.len.min(len)..self.len.max(len));
        self.len = len;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Words an entity.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Grows whenever the column may have changed.
    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// The packs of every group that has a row in use.
    #[inline]
    pub fn packs(&self) -> &[WordPack] {
        &self.packs[..self.len.div_ceil(LANES) * self.width]
    }

    pub fn packs_mut(&mut self) -> &mut [WordPack] {
        self.packs_mut_from(0)
    }

    /// Like [`Self::packs_mut`], from the start of `block` on.
    pub fn packs_mut_from(&mut self, block: usize) -> &mut [WordPack] {
        self.touch(block * BLOCK_ROWS..self.len);
        &mut self.packs[block * BLOCK_GROUPS * self.width..self.len.div_ceil(LANES) * self.width]
    }

    pub fn block_packs_mut(&mut self, block: usize) -> &mut [WordPack] {
        let (start, len) = (block * BLOCK_GROUPS * self.width, self.block_packs(block).len());
        self.touch(block * BLOCK_ROWS..block * BLOCK_ROWS + 1);
        &mut self.packs[start..][..len]
    }

    /// The groups of each block, for kernels that write in parallel.
    pub fn blocks_mut<const WIDTH: usize>(
        &mut self,
    ) -> rayon::slice::ChunksMut<'_, [WordPack; WIDTH]> {
        assert_eq!(WIDTH, self.width);
        self.packs_mut().as_chunks_mut().0.par_chunks_mut(BLOCK_GROUPS)
    }

    #[inline]
    pub fn block_packs(&self, block: usize) -> &[WordPack] {
        let rest = &self.packs()[block * BLOCK_GROUPS * self.width..];
        &rest[..rest.len().min(BLOCK_GROUPS * self.width)]
    }

    #[inline]
    pub fn block<const WIDTH: usize>(&self, block: usize) -> &[[WordPack; WIDTH]] {
        assert_eq!(WIDTH, self.width);
        self.block_packs(block).as_chunks().0
    }

    /// A block of a column that seldom changes and is nearly always equal from row to row, such
    /// as the motion limits. When it is, only its first group is ever fetched from memory.
    pub fn shared_block<const WIDTH: usize>(&self, block: usize) -> SharedBlock<'_, WIDTH> {
        SharedBlock {
            groups: self.block(block),
            index_mask: if self.is_uniform(block) { 0 } else { !0 },
        }
    }

    /// Whether all the rows of a block are equal.
    #[inline]
    pub fn is_uniform(&self, block: usize) -> bool {
        *self.is_uniform[block].get_or_init(|| {
            let (packs, rows) = (self.block_packs(block), self.len - block * BLOCK_ROWS);
            packs.chunks_exact(self.width).enumerate().all(|(index, group)| {
                let same = group.iter().zip(packs).fold(!0, |same, (pack, first)| {
                    same & lanes::to_bits(lanes::equals(pack, first[0]))
                });
                lanes::live_lanes(rows, index) & !same == 0
            })
        })
    }

    #[inline]
    pub fn word(&self, row: usize, word: usize) -> u32 {
        self.packs[row / LANES * self.width + word][row % LANES]
    }

    #[inline]
    pub fn number(&self, row: usize, word: usize) -> f32 {
        f32::from_bits(self.word(row, word))
    }

    /// The `N` numbers of a row from `word` on.
    #[inline]
    pub fn numbers<const N: usize>(&self, row: usize, word: usize) -> [f32; N] {
        lanes::lane_words(&self.packs[row / LANES * self.width + word..][..N], row % LANES)
            .map(f32::from_bits)
    }

    #[inline]
    pub fn vector(&self, row: usize, word: usize) -> Vec3 {
        self.numbers(row, word).into()
    }

    /// A row's first `N` words.
    #[inline]
    pub fn words<const N: usize>(&self, row: usize) -> [u32; N] {
        lanes::lane_words(&self.packs[row / LANES * self.width..][..N], row % LANES)
    }

    #[inline]
    pub fn read(&self, row: usize) -> impl Iterator<Item = u32> {
        self.packs[row / LANES * self.width..][..self.width].iter().map(move |it| it[row % LANES])
    }

    /// Takes as many `words` as the column is wide.
    #[inline]
    pub fn write(&mut self, row: usize, words: impl IntoIterator<Item = u32>) {
        self.write_from(row, 0, words);
    }

    /// Leaves the words before `first` alone.
    #[inline]
    pub fn write_from(&mut self, row: usize, first: usize, words: impl IntoIterator<Item = u32>) {
        let mut changed = false;
        let group = &mut self.packs[row / LANES * self.width..][first..self.width];
        for (pack, word) in group.iter_mut().zip(words) {
            changed |= std::mem::replace(&mut pack[row % LANES], word) != word;
        }
        if changed {
            self.touch(row..row + 1);
        }
    }

    pub(super) fn copy_row(&mut self, from: usize, to: usize) {
        let (source, target) = (from / LANES * self.width, to / LANES * self.width);
        let mut changed = false;
        for word in 0..self.width {
            let value = self.packs[source + word][from % LANES];
            changed |=
                std::mem::replace(&mut self.packs[target + word][to % LANES], value) != value;
        }
        if changed {
            self.touch(to..to + 1);
        }
    }

    fn touch(&mut self, rows: Range<usize>) {
        self.revision += 1;
        let blocks = rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS);
        self.is_uniform[blocks].fill_with(OnceLock::new);
    }
}

/// See [`Column::shared_block`].
#[derive(Clone, Copy)]
pub struct SharedBlock<'a, const WIDTH: usize> {
    groups: &'a [[WordPack; WIDTH]],
    index_mask: usize,
}

impl<'a, const WIDTH: usize> SharedBlock<'a, WIDTH> {
    pub fn is_uniform(&self) -> bool {
        self.index_mask == 0
    }

    #[inline(always)]
    pub fn group(&self, index: usize) -> &'a [WordPack; WIDTH] {
        &self.groups[index & self.index_mask]
    }
}
