//! Finds the movers whose tick would not be finite.

use super::law::{Block, Stride, TAME_MAX};
use crate::components::{Motion, Transform};
use crate::lanes::{self, LANES, LaneBits};
use crate::store::{BLOCK_ROWS, Store, Table, TableId};
use crate::{Bounds, EntityId};
use rayon::prelude::*;

/// In ten seconds of the laws alone, numbers that were tame grow no more than a thousandfold.
const CLEARANCE_TICKS: u32 = 600;

/// A mover whose tick would not be finite, and why.
pub type Overflow = (EntityId, &'static str);

/// Of two overflows, the one that every order of work agrees to report.
pub fn earlier(a: Option<Overflow>, b: Option<Overflow>) -> Option<Overflow> {
    a.into_iter().chain(b).min_by_key(|(entity, _)| entity.slot())
}

#[cold]
pub fn overflow_in(
    stride: &Stride,
    live: LaneBits,
    table: &Table,
    first_row: usize,
) -> Option<Overflow> {
    let lanes = lanes::set_lanes(live & !lanes::to_bits(stride.is_finite()));
    lanes.map(|lane| Some((table.id(first_row + lane), stride.complaint(lane)))).fold(None, earlier)
}

/// Movers that do not collide need no rehearsal but a look for overflows. These are the tables of
/// them that cannot overflow for some ticks yet, unless something else writes to them.
#[derive(Default)]
pub struct Clearances(Vec<Clearance>);

struct Clearance {
    table: TableId,
    stamp: (u64, u64),
    ticks_left: u32,
}

impl Clearances {
    /// Looks through those of `tables` that are not cleared.
    pub fn find_overflow(
        &mut self,
        store: &Store,
        tables: impl Iterator<Item = TableId>,
    ) -> Option<Overflow> {
        let (old, mut overflow) = (std::mem::take(&mut self.0), None);
        let mut old = old.into_iter().peekable();
        for id in tables {
            while old.next_if(|it| it.table < id).is_some() {}
            let (table, stamp) = (store.table(id), stamp(store, id));
            if let Some(clearance) = old.next_if(|it| it.table == id && it.stamp == stamp) {
                self.0.push(clearance);
                continue;
            }
            let wild = table.blocks().into_par_iter().filter_map(|block| look(table, block));
            match wild.reduce_with(earlier) {
                Some(found) => overflow = earlier(overflow, found),
                None => self.0.push(Clearance { table: id, stamp, ticks_left: CLEARANCE_TICKS }),
            }
        }
        overflow
    }

    /// Accepts what the tick has just written.
    pub fn count_tick(&mut self, store: &Store, bounds: Option<Bounds>) {
        let are_tame =
            bounds.is_none_or(|it| it.min.abs().max(it.max.abs()).max_element() <= TAME_MAX);
        self.0.retain_mut(|it| {
            (it.stamp, it.ticks_left) = (stamp(store, it.table), it.ticks_left - 1);
            are_tame && it.ticks_left > 0
        });
    }
}

fn stamp(store: &Store, table: TableId) -> (u64, u64) {
    let columns = [Transform::POSITION, Motion::VELOCITY, Motion::SETTINGS];
    (store.epoch(), columns.iter().map(|key| store.table(table)[*key].revision()).sum())
}

/// `None` if the whole block is tame.
fn look(table: &Table, block: usize) -> Option<Option<Overflow>> {
    let _span = crate::spans::work("rehearse");
    let (movers, rows) = (Block::new(table, block), table.rows_in(block));
    let is_wild = |group: &usize| {
        lanes::live_lanes(rows, *group) & !lanes::to_bits(movers.group(*group).is_tame()) != 0
    };
    let overflows = (0..movers.len()).filter(is_wild).map(|group| {
        let first_row = block * BLOCK_ROWS + group * LANES;
        overflow_in(&movers.group(group).stride(), lanes::live_lanes(rows, group), table, first_row)
    });
    overflows.reduce(earlier)
}
