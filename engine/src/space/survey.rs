//! One value for each entity of a neighbourhood.

use super::buckets::Entry;
use crate::entity::EntityId;
use crate::{huge_pages, lanes};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What [`Neighbourhood::survey`](crate::Neighbourhood::survey) worked out.
pub struct Survey<T> {
    values: Vec<(EntityId, T)>,
    /// Where in `values` each slot is.
    places: Vec<u32>,
}

impl<T> Survey<T> {
    pub(super) fn new(
        found: impl IndexedParallelIterator<Item = (EntityId, T)>,
        entries: &[Entry],
    ) -> Self
    where
        T: Send,
    {
        // It is fresh memory on every tick, which comes much cheaper in huge pages.
        let mut values = Vec::with_capacity(entries.len());
        huge_pages::ask_for(values.as_ptr(), values.capacity());
        found.collect_into_vec(&mut values);
        let slots = entries.par_iter().with_min_len(1 << 14).map(|it| it.slot as usize);
        let places = Vec::from_iter(
            (0..slots.clone().max().map_or(0, |last| last + 1)).map(|_| AtomicU32::new(0)),
        );
        slots.enumerate().for_each(|(place, slot)| places[slot].store(place as u32, Relaxed));
        Self { values, places: places.into_iter().map(AtomicU32::into_inner).collect() }
    }

    /// `None` for an entity that is not in the neighbourhood.
    #[inline]
    pub fn get(&self, entity: EntityId) -> Option<&T> {
        // The next to be asked for is most often in a later slot, and anywhere among the values.
        let later = self.places.get(entity.slot() as usize + 16);
        later.into_iter().for_each(|place| lanes::prefetch(&self.values, *place as usize));
        let (id, value) = &self.values[*self.places.get(entity.slot() as usize)? as usize];
        (*id == entity).then_some(value)
    }
}
