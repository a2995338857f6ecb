//! The entities that have some components, for a program to sort and search.

use super::State;
use super::grid::Grid;
use super::word_column::WordColumn;
use crate::components::{Bounds, Builtin, Transform};
use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes::{self, LANES};
use crate::space::{Buckets, Buffers, CellIndex, Entry, PIECE_ENTRIES, Sampler};
use crate::store::{BLOCK_ROWS, ComponentId, ComponentSet, Stamp, Table, TableId};
use glam::Vec3;
use rayon::prelude::*;
use std::sync::Arc;

const _: () = assert!(BLOCK_ROWS == PIECE_ENTRIES);

/// Its blocks are numbered as a pass over the same entities numbers them, and are the pieces that
/// an [`Entry`]'s address counts.
pub struct Members<'a> {
    state: &'a State,
    tables: Vec<(TableId, &'a Table)>,
    /// Which of those tables, and the first row.
    blocks: Vec<(u32, u32)>,
}

/// One word of each member.
pub struct MemberWord<'a> {
    /// For each table.
    columns: Vec<WordColumn<'a>>,
    blocks: &'a [(u32, u32)],
}

impl State {
    /// Those with all of `with`, and none of `without`.
    pub fn members(&self, with: ComponentSet, without: ComponentSet) -> Members<'_> {
        let fits = |table: &Table| {
            table.components().has_all(with) && !table.components().has_any(without)
        };
        let tables = Vec::from_iter(self.store.tables().filter(|it| fits(it.1)));
        let blocks = tables.iter().zip(0..).flat_map(|((_, table), nth)| {
            table.blocks().map(move |block| (nth, (block * BLOCK_ROWS) as u32))
        });
        Members { state: self, blocks: blocks.collect(), tables }
    }

    /// For what is made anew on every tick.
    pub fn buffers(&self) -> &Buffers {
        &self.indexes.buffers
    }

    /// No entity has a slot this high.
    pub fn slot_count(&self) -> usize {
        self.store.slots().generations().len()
    }
}

impl Members<'_> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.tables.iter().map(|(_, it)| it.len()).sum()
    }

    /// No member's address is this high.
    pub fn address_end(&self) -> usize {
        self.blocks.len() * PIECE_ENTRIES
    }

    /// Whether each has a `Transform`.
    pub fn have_positions(&self) -> bool {
        self.tables.iter().all(|(_, it)| it.has(Transform::ID))
    }

    /// They must [have positions](Self::have_positions). It is shared until one of those changes.
    pub fn cell_index(&self, range: Option<f32>) -> Result<Arc<CellIndex>> {
        let (indexes, bounds) = (&self.state.indexes, self.state.get_resource::<Bounds>());
        indexes.by_distance.get(self.stamp(), (range, bounds), || {
            let source = (&self.lens()[..], &self.sample()[..]);
            CellIndex::new(&indexes.buffers, source, range, bounds.into(), &|block, entries| {
                let (table, first) = self.block(block);
                let (ids, positions) = (table.ids(), &table[Transform::POSITION]);
                for (entry, row) in entries.iter_mut().zip(first..) {
                    *entry = Entry::at(ids.id(row), positions.vector(row, 0));
                }
            })
        })
    }

    /// Likewise, by the numbers of the cells that they stand in. Those in none come last.
    pub fn by_cell(&self, grid: &Grid) -> Result<Arc<Buckets>> {
        self.state.indexes.by_cell.get(self.stamp(), grid.wraps, || {
            let (cells, position) =
                (grid.width * grid.height, [0, 1, 2].map(|axis| (Transform::ID, axis)));
            self.buckets(&position, cells + 1, |it| grid.number_at(it.position()).unwrap_or(cells))
        })
    }

    /// Sorts them by what `key` makes of up to four of their words, which each entry keeps.
    pub fn buckets(
        &self,
        words: &[(ComponentId, usize)],
        keys: usize,
        key: impl Fn(&Entry) -> usize + Sync,
    ) -> Result<Buckets> {
        let words = Vec::from_iter(words.iter().map(|it| self.word(*it)));
        Buckets::new(self.state.buffers(), &self.lens(), keys, &|block, entries| {
            let (table, first) = self.block(block);
            for (row, entry) in entries.iter_mut().enumerate() {
                *entry = Entry::at(table.id(first + row), Vec3::ZERO);
                let address = (block * PIECE_ENTRIES + row) as u32;
                for (to, word) in entry.words.iter_mut().zip(&words) {
                    *to = word.get(address);
                }
                entry.key = key(entry) as u32;
            }
        })
    }

    /// Of a component that they all have.
    pub fn word(&self, word: (ComponentId, usize)) -> MemberWord<'_> {
        let columns = self.tables.iter().map(|(_, table)| WordColumn::of(self.state, table, word));
        MemberWord { columns: columns.collect(), blocks: &self.blocks }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.tables.iter().flat_map(|(_, table)| (0..table.len()).map(|row| table.id(row)))
    }

    pub(super) fn sample(&self) -> Vec<Vec3> {
        let sampler = Sampler::among(self.count());
        let picked =
            (0..self.blocks.len()).into_par_iter().with_min_len(16).flat_map_iter(|block| {
                let (table, first) = self.block(block);
                let groups = table.ids().block::<2>(first / BLOCK_ROWS).iter().zip(first / LANES..);
                groups.flat_map(move |([slots, _], group)| {
                    let lanes = lanes::set_lanes(
                        sampler.picks(slots) & lanes::live_lanes(table.len(), group),
                    );
                    lanes
                        .map(move |lane| table[Transform::POSITION].vector(group * LANES + lane, 0))
                })
            });
        picked.collect()
    }

    fn stamp(&self) -> Stamp {
        Stamp::new(&self.state.store, self.tables.iter().map(|it| it.0), &[Transform::POSITION])
    }

    fn lens(&self) -> Vec<usize> {
        let blocks = (0..self.blocks.len()).map(|it| self.block(it));
        blocks.map(|(table, first)| table.rows_in(first / BLOCK_ROWS)).collect()
    }

    fn block(&self, number: usize) -> (&Table, usize) {
        let (table, first) = self.blocks[number];
        (self.tables[table as usize].1, first as usize)
    }
}

impl MemberWord<'_> {
    /// Of the member with this address.
    #[inline(always)]
    pub fn get(&self, address: u32) -> u32 {
        let (column, row) = self.locate(address);
        column.get(row)
    }

    /// Starts to load it.
    #[inline(always)]
    pub fn prefetch(&self, address: u32) {
        let (column, row) = self.locate(address);
        column.prefetch(row);
    }

    #[inline(always)]
    fn locate(&self, address: u32) -> (&WordColumn<'_>, usize) {
        let address = address as usize;
        match &self.columns[..] {
            [only] => (only, address),
            columns => {
                let (table, first) = self.blocks[address / PIECE_ENTRIES];
                (&columns[table as usize], first as usize + address % PIECE_ENTRIES)
            }
        }
    }
}
