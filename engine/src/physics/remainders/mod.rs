//! What rounding takes from positions far from the origin.
//!
//! At 4,600 km a float moves in steps of half a metre, and a tick's walk would round away to
//! nothing. So what is lost is kept, and added to the next tick's path. It is state, as positions
//! are, but only the entities that are far out have any.

mod block;
mod fine;

pub use block::{BlockRemainders, Remainder};
pub use fine::{FineLanes, FinePosition};

use super::drive::Drives;
use crate::entity::EntityId;
use crate::memory::{self, HighWaterMark, recycle};
use crate::store::{BLOCK_ROWS, Stamp, Store, TableId};
use glam::Vec3;
use std::collections::BTreeMap;

/// By table, and by block in it.
pub type MoverRemainders = BTreeMap<(TableId, usize), BlockRemainders>;

/// The remainders that the last tick left. Each is in one of two places.
#[derive(Default)]
pub struct Remainders {
    /// Where kernels read them eight at a time.
    of_movers: MoverRemainders,
    /// Of the rows that those were filed by.
    rows: Stamp,
    /// In no order: those of rigid bodies, and any that have yet to be filed.
    others: Vec<Remainder>,
    /// A cache of where in `others` each slot is. Those of other slots hold anything.
    places: Vec<u32>,
    buffers: HighWaterMark,
}

impl Remainders {
    pub fn restored(others: Vec<Remainder>) -> Self {
        Self { others, ..Self::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = Remainder> {
        self.of_movers.values().flat_map(BlockRemainders::iter).chain(self.others.iter().copied())
    }

    /// Once [prepared](Self::prepare), those of all entities but the movers.
    pub fn others(&self) -> &[Remainder] {
        &self.others
    }

    /// At most.
    pub fn bytes(&self) -> usize {
        self.of_movers.len() * BlockRemainders::BYTES_MAX + size_of_val(&*self.others)
    }

    /// Must come before a tick's calls of [`Self::position`] and [`Self::of_block`].
    pub fn prepare(&mut self, store: &Store, drives: &Drives) {
        if self.bytes() == 0 {
            return;
        }
        // A commit cannot fail, so the room for its lists is claimed here.
        let slots = store.slots().generations().len();
        memory::or_fail_tick(self.buffers.raise_to(2 * self.bytes() + slots * size_of::<u32>()));
        if self.rows != rows(store) {
            self.follow_rows(store, drives);
        }
        for (place, (entity, _)) in (0..).zip(&self.others) {
            self.places.resize(slots, 0);
            if let Some(slot) = self.places.get_mut(entity.slot() as usize) {
                *slot = place;
            }
        }
    }

    /// Files each mover's under the row that it has now. That of an entity which is gone is kept
    /// until the commit, since a tick that fails may bring the entity back.
    fn follow_rows(&mut self, store: &Store, drives: &Drives) {
        let movers = store.tables().filter(|(_, table)| drives.of(table).is_some());
        let movers = BTreeMap::from_iter(movers);
        for ((table, block), remainders) in &mut self.of_movers {
            let (ids, rows) = match movers.get(table).filter(|it| it.blocks().contains(block)) {
                Some(table) => (table.ids().block(*block), table.rows_in(*block)),
                None => (&[][..], 0),
            };
            remainders.take_moved(ids, rows, &mut self.others);
        }
        self.others.retain(|&remainder| {
            let found = store.locate(remainder.0).filter(|it| movers.contains_key(&it.table));
            found
                .inspect(|it| {
                    let block =
                        self.of_movers.entry((it.table, it.row() / BLOCK_ROWS)).or_default();
                    block.insert(it.row(), remainder);
                })
                .is_none()
        });
        self.rows = rows(store);
    }

    pub fn of_block(&self, table: TableId, block: usize) -> &BlockRemainders {
        self.of_movers.get(&(table, block)).unwrap_or(BlockRemainders::NONE)
    }

    /// Where a rigid body is whose `Transform` has the position `stored`. An edit of a coordinate
    /// discards its remainder.
    #[inline]
    pub fn position(&self, entity: EntityId, stored: Vec3) -> FinePosition {
        let place = self.places.get(entity.slot() as usize);
        match place.and_then(|place| self.others.get(*place as usize)) {
            Some((owner, position)) if *owner == entity => position.placed(stored),
            _ => FinePosition::exactly(stored),
        }
    }

    /// Keeps these, and forgets all others.
    pub fn replace(
        &mut self,
        store: &Store,
        of_movers: MoverRemainders,
        of_bodies: Vec<Remainder>,
    ) {
        recycle(&mut self.others);
        self.others.extend(of_bodies.into_iter().filter(|(_, it)| it.remainder != Vec3::ZERO));
        self.of_movers = of_movers;
        if self.bytes() > 0 {
            self.rows = rows(store);
        }
    }
}

fn rows(store: &Store) -> Stamp {
    Stamp::new(store, store.tables().map(|(id, _)| id), &[])
}

/// The copy has no caches.
impl Clone for Remainders {
    fn clone(&self) -> Self {
        Self { of_movers: self.of_movers.clone(), ..Self::restored(self.others.clone()) }
    }
}
