//! Numbers the colliding movers of all tables, so that one word can name any of them.

use super::course::Arrival;

use crate::components::Colliders;
use crate::entity::EntityId;
use crate::lanes::{LANES, QuatLanes};
use crate::memory::{self, recycle};
use crate::physics::drive::{Drive, Drives};
use crate::store::{BLOCK_ROWS, Mask, Store, Table, TableId};
use glam::{Quat, Vec3};

/// A block's place in the [`MoverIndex`], and a row in that block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoverNumber(pub u32);

impl MoverNumber {
    /// The rest of a word is left for flags.
    pub const BITS: u32 = 29;

    #[inline(always)]
    pub fn new(block: usize, row: usize) -> Self {
        Self((block * BLOCK_ROWS + row) as u32)
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / BLOCK_ROWS
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        self.0 as usize % BLOCK_ROWS
    }
}

/// The blocks of colliding movers, table by table.
#[derive(Default)]
pub struct MoverIndex {
    pub blocks: Vec<MoverBlock>,
    pub movers: usize,
}

/// One block of colliding movers, and what its prediction left for later stages.
pub struct MoverBlock {
    pub table: TableId,
    pub drive: Drive,
    /// Which of the table's blocks it is.
    pub in_table: usize,
    /// By ascending row.
    pub stops: Vec<Stop>,
    /// The rows that are swept. Each has a stop.
    pub fast: Mask,
    /// Whether any of them is far enough from the origin to keep a remainder.
    pub is_far: bool,
    /// After this tick. Not kept for spheres.
    pub rotations: Vec<QuatLanes>,
}

/// A mover whose tick the laws alone do not decide: something was in its way, or it is fast.
#[derive(Clone, Copy)]
pub struct Stop {
    pub row: usize,
    pub arrival: Arrival,
    /// The change in its velocity, in the world's frame.
    pub kick: Vec3,
}

/// What is to take the place of a mover's prediction.
pub struct Revision {
    pub mover: MoverNumber,
    pub stop: Stop,
    /// The path on which its contacts with obstacles are found. The straight way to its stop may
    /// meet others.
    pub aim: Vec3,
}

impl MoverBlock {
    /// Forgets the last prediction.
    pub fn clear(&mut self) {
        recycle(&mut self.stops);
        self.fast.fill(0);
        self.is_far = false;
        self.rotations.clear();
    }

    pub fn stop(&self, row: usize) -> Option<&Stop> {
        self.stops.binary_search_by_key(&row, |stop| stop.row).ok().map(|place| &self.stops[place])
    }
}

impl MoverIndex {
    /// Says whether every mover could be given a number.
    pub fn refresh(&mut self, store: &Store, drives: &Drives) -> bool {
        let mut count = 0;
        self.movers = 0;
        for (id, table) in store.tables().filter(|(_, it)| Colliders::of(it).is_some()) {
            let Some(drive) = drives.of(table) else { continue };
            self.movers += table.len();
            for in_table in table.blocks() {
                match self.blocks.get_mut(count) {
                    Some(block) => {
                        (block.table, block.drive, block.in_table) = (id, drive, in_table)
                    }
                    None => self.blocks.push(MoverBlock {
                        table: id,
                        drive,
                        in_table,
                        stops: Vec::new(),
                        fast: [0; _],
                        is_far: false,
                        rotations: Vec::new(),
                    }),
                }
                count += 1;
            }
        }
        self.blocks.truncate(count);
        count * BLOCK_ROWS <= 1 << MoverNumber::BITS
    }

    /// A mover's table, and its row there.
    #[inline(always)]
    pub fn locate<'a>(&self, store: &'a Store, mover: MoverNumber) -> (&'a Table, usize) {
        let block = &self.blocks[mover.block()];
        (store.table(block.table), block.in_table * BLOCK_ROWS + mover.row())
    }

    pub fn id(&self, store: &Store, mover: MoverNumber) -> EntityId {
        let (table, row) = self.locate(store, mover);
        table.id(row)
    }

    /// Every number is below this.
    pub fn numbers(&self) -> usize {
        self.blocks.len() * BLOCK_ROWS
    }

    #[inline]
    pub fn is_fast(&self, mover: MoverNumber) -> bool {
        self.blocks[mover.block()].fast[mover.row() / LANES] >> (mover.row() % LANES) & 1 == 1
    }

    /// The path that a fast mover was predicted to take.
    pub fn fast_path(&self, mover: MoverNumber) -> Vec3 {
        self.blocks[mover.block()].stop(mover.row()).map_or(Vec3::ZERO, |stop| stop.arrival.path)
    }

    /// Gives these movers these stops, in place of any that they have. They are swept no more.
    pub fn revise(&mut self, mut revisions: Vec<Revision>) {
        revisions.sort_unstable_by_key(|it| it.mover);
        for revised in revisions.chunk_by(|a, b| a.mover.block() == b.mover.block()) {
            let block = &mut self.blocks[revised[0].mover.block()];
            memory::or_fail_tick(memory::reserve(&mut block.stops, revised.len()));
            // The sort is stable, so of two for one row it is the new one that stays.
            block.stops.splice(..0, revised.iter().map(|it| it.stop));
            block.stops.sort_by_key(|stop| stop.row);
            block.stops.dedup_by_key(|stop| stop.row);
            for row in revised.iter().map(|it| it.stop.row) {
                block.fast[row / LANES] &= !(1 << (row % LANES));
            }
        }
    }

    pub fn rotation(&self, mover: MoverNumber) -> Quat {
        let group = self.blocks[mover.block()].rotations.get(mover.row() / LANES);
        group.map_or(Quat::IDENTITY, |it| it.lane(mover.row() % LANES))
    }
}
