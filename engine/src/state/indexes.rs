//! The indexes of a world's positions and colliders, which are caches.

use super::lazy_index::{Index, LazyIndex};
use super::shared_indexes::SharedIndexes;
use crate::components::{Bounds, Builtin, COLLIDING, Colliders, Transform, stored_pose};
use crate::error::Result;
use crate::space::{Buckets, Buffers, CellIndex, IndexedSolid, PointIndex, SolidIndex};
use crate::store::{BLOCK_ROWS, ColumnKey, Stamp, Store, Table, TableId};
use glam::Vec3;
use parking_lot::Mutex;
use rayon::prelude::*;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Default)]
pub struct Indexes {
    points: LazyIndex<PointIndex>,
    solids: LazyIndex<SolidIndex>,
    /// By their ranges and the bounds.
    pub(super) by_distance: SharedIndexes<(Option<f32>, Option<Bounds>), CellIndex>,
    /// By whether the grid wraps.
    pub(super) by_cell: SharedIndexes<bool, Buckets>,
    /// Of the cells, when they were last found to make a grid.
    pub(super) checked_grid: Mutex<Stamp>,
    pub(super) buffers: Buffers,
}

impl Index for PointIndex {
    const ITEM_BYTES: usize = Self::ITEM_BYTES;
    const BUILD_SCANS: usize = 64;
}

impl Index for SolidIndex {
    const ITEM_BYTES: usize = Self::ITEM_BYTES;
    const BUILD_SCANS: usize = 64;
}

impl Indexes {
    pub fn count_tick(&mut self) {
        self.points.count_tick();
        self.solids.count_tick();
        (self.by_distance, self.by_cell) = Default::default();
        self.buffers.count_tick();
    }

    /// The position of every entity that has one, unless so few `questions` are better answered by
    /// scans.
    pub fn points(&self, store: &Store, questions: usize) -> Result<Option<Arc<PointIndex>>> {
        let tables = placed_tables(store);
        let stamp = Stamp::new(store, tables.clone().map(|it| it.0), &[Transform::POSITION]);
        let count = || placed_count(store);
        self.points.get(stamp, questions, count, |index| {
            let each_table = tables.clone().map(|(_, table)| points_of(table, 0..table.len()));
            index.rebuild(count(), each_table.flatten());
        })
    }

    /// Likewise, every collider.
    pub fn solids(&self, store: &Store, questions: usize) -> Result<Option<Arc<SolidIndex>>> {
        let (stamp, count) = colliders(store);
        self.solids.get(
            stamp,
            questions,
            || count,
            |index| {
                index.rebuild(|solids| {
                    solids.reserve_exact(count);
                    collider_tables(store).for_each(|(_, table)| add_solids(table, solids));
                });
            },
        )
    }
}

/// The stamp of all that a ray could hit, and how many that is.
pub fn colliders(store: &Store) -> (Stamp, usize) {
    let columns: SmallVec<[ColumnKey; 8]> =
        Colliders::columns().chain([Transform::POSITION, Transform::ROTATION]).collect();
    let stamp = Stamp::new(store, collider_tables(store).map(|it| it.0), &columns);
    (stamp, collider_tables(store).map(|(_, table)| table.len()).sum())
}

fn collider_tables(store: &Store) -> impl Iterator<Item = (TableId, &Table)> {
    placed_tables(store).filter(|it| it.1.components().has_any(COLLIDING))
}

/// How many entities have a position.
pub fn placed_count(store: &Store) -> usize {
    placed_tables(store).map(|(_, table)| table.len()).sum()
}

/// The slot and the position in each of some rows.
pub fn points_of(
    table: &Table,
    rows: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (u32, Vec3)> {
    let positions = &table[Transform::POSITION];
    rows.map(|row| (table.id(row).slot(), positions.vector(row, 0)))
}

fn placed_tables(store: &Store) -> impl Iterator<Item = (TableId, &Table)> + Clone {
    store.tables().filter(|(_, table)| table.has(Transform::ID))
}

fn add_solids(table: &Table, solids: &mut Vec<IndexedSolid>) {
    let Some(colliders) = Colliders::of(table) else { return };
    solids.par_extend((0..table.len()).into_par_iter().with_min_len(BLOCK_ROWS).map(|row| {
        let (center, rotation) = stored_pose(table, row);
        let (solid, layer) = (colliders.solid(row, center, rotation), colliders.filter(row).layer);
        IndexedSolid { slot: table.id(row).slot(), solid, layer }
    }));
}
