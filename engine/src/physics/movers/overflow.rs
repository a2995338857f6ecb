//! Finds the movers whose tick would not be finite.

use super::block::Block;
use super::law::{FreeStep, SAFE_MAGNITUDE_MAX};
use crate::components::{Bounds, Motion, Transform};
use crate::entity::EntityId;
use crate::lanes::{self, LANES, LaneBits};
use crate::physics::drive::Drive;
use crate::store::{BLOCK_ROWS, Stamp, Store, Table, TableId};
use rayon::prelude::*;

/// In ten seconds of the laws alone, numbers that were safe grow no more than a thousandfold.
const SAFE_TICKS: u32 = 600;

/// A mover whose tick would not be finite, and why.
pub type Overflow = (EntityId, &'static str);

/// Of two overflows, the one that every order of work agrees to report.
pub fn earlier(a: Option<Overflow>, b: Option<Overflow>) -> Option<Overflow> {
    a.into_iter().chain(b).min_by_key(|(entity, _)| entity.slot())
}

#[cold]
pub fn overflow_in(
    step: &FreeStep,
    live: LaneBits,
    table: &Table,
    first_row: usize,
) -> Option<Overflow> {
    let lanes = lanes::set_lanes(live & !lanes::to_bits(step.is_finite()));
    lanes.map(|lane| Some((table.id(first_row + lane), step.complaint(lane)))).fold(None, earlier)
}

/// Movers that do not collide need no prediction but a look for overflows. These are the tables of
/// them that cannot overflow for some ticks yet, unless something else writes to them.
#[derive(Default)]
pub struct OverflowCheck(Vec<SafeTable>);

struct SafeTable {
    table: TableId,
    drive: Drive,
    stamp: Stamp,
    ticks_left: u32,
}

impl OverflowCheck {
    /// Looks through those of `tables` that are not known to be safe.
    pub fn find_overflow(
        &mut self,
        store: &Store,
        tables: impl Iterator<Item = (TableId, Drive)>,
    ) -> Option<Overflow> {
        let (old, mut overflow) = (std::mem::take(&mut self.0), None);
        let mut old = old.into_iter().peekable();
        for (id, drive) in tables {
            while old.next_if(|it| it.table < id).is_some() {}
            let (table, stamp) = (store.table(id), stamp(store, id, drive));
            if let Some(safe) = old.next_if(|it| it.table == id && it.stamp == stamp) {
                self.0.push(safe);
                continue;
            }
            let risky =
                table.blocks().into_par_iter().filter_map(|block| look(table, drive, block));
            match risky.reduce_with(earlier) {
                Some(found) => overflow = earlier(overflow, found),
                None => self.0.push(SafeTable { table: id, drive, stamp, ticks_left: SAFE_TICKS }),
            }
        }
        overflow
    }

    /// Accepts what the tick has just written.
    pub fn count_tick(&mut self, store: &Store, bounds: Option<Bounds>) {
        let are_safe = bounds
            .is_none_or(|it| it.min.abs().max(it.max.abs()).max_element() <= SAFE_MAGNITUDE_MAX);
        self.0.retain_mut(|it| {
            (it.stamp, it.ticks_left) = (stamp(store, it.table, it.drive), it.ticks_left - 1);
            are_safe && it.ticks_left > 0
        });
    }
}

fn stamp(store: &Store, table: TableId, drive: Drive) -> Stamp {
    let columns = match drive {
        Drive::Motion => &[Transform::POSITION, Motion::VELOCITY, Motion::SETTINGS][..],
        Drive::Velocity(field) => &[Transform::POSITION, field.column],
    };
    Stamp::new(store, [table], columns)
}

/// `None` if the whole block is safe.
fn look(table: &Table, drive: Drive, block: usize) -> Option<Option<Overflow>> {
    let _span = crate::spans::work("predict");
    let (movers, rows) = (Block::new(table, drive, block), table.rows_in(block));
    let may_overflow = |group: &usize| {
        lanes::live_lanes(rows, *group) & !lanes::to_bits(movers.is_safe(*group)) != 0
    };
    let overflows = (0..movers.len()).filter(may_overflow).map(|group| {
        let first_row = block * BLOCK_ROWS + group * LANES;
        overflow_in(&movers.rare_step(group), lanes::live_lanes(rows, group), table, first_row)
    });
    overflows.reduce(earlier)
}
