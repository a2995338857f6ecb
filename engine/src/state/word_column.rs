//! One word of every row of a table.

use super::State;
use crate::lanes::{self, LANES, WordPack};
use crate::store::{ComponentId, Table};

/// One word of a column.
#[derive(Clone, Copy)]
pub struct WordColumn<'a> {
    packs: &'a [WordPack],
    width: usize,
    word: usize,
}

impl<'a> WordColumn<'a> {
    #[inline(always)]
    pub(super) fn of(
        state: &State,
        table: &'a Table,
        (component, word): (ComponentId, usize),
    ) -> Self {
        let address = state.store.layout().locate(component, word);
        let column = &table[address.column];
        Self { packs: column.packs(), width: column.width(), word: address.word }
    }

    /// In one row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> u32 {
        self.packs[row / LANES * self.width + self.word][row % LANES]
    }

    /// Starts to load it.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        lanes::prefetch(self.packs, row / LANES * self.width + self.word);
    }

    /// In the rows from `first` on, which must all be there.
    #[inline]
    pub fn copy<const N: usize>(&self, first: usize, out: &mut [u32; N]) {
        if self.width == 1 {
            return out.copy_from_slice(&self.packs.as_flattened()[first..][..N]);
        }
        const GROUPS_MAX: usize = 17;
        const { assert!(N < GROUPS_MAX * LANES - LANES + 1) };
        let (mut packs, mut at) =
            ([[0; LANES]; GROUPS_MAX], first / LANES * self.width + self.word);
        for to in &mut packs {
            let Some(from) = self.packs.get(at) else { break };
            (*to, at) = (*from, at + self.width);
        }
        out.copy_from_slice(&packs.as_flattened()[first % LANES..][..N]);
    }
}
