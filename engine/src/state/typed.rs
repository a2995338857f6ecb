//! Entities as Rust values, for scenarios and actions. The checks are those of the wire.

use super::State;
use super::bundle::Bundle;
use super::edit::Change;
use super::precision::Provenance;
use super::spawn::SpawnLayout;
use crate::entity::EntityId;
use crate::error::Result;
use crate::random::Random;
use crate::reflect::{Reflect, load_with, record_of};
use crate::store::Location;
use std::ops::Range;

impl State {
    pub(crate) fn create<B: Bundle>(&mut self, components: B) -> Result<EntityId> {
        let (layout, spans) = self.layout::<B>()?;
        self.insert_one(None, &layout, |records, texts| {
            components.store_all(&spans, records, texts)
        })
    }

    pub(crate) fn create_many<B: Bundle>(
        &mut self,
        count: usize,
        each: impl Fn(usize, &mut Random) -> B + Sync,
    ) -> Result<Vec<EntityId>> {
        let (layout, spans) = self.layout::<B>()?;
        let seed = self.next_seed();
        let created = self.insert_many(&layout, count, |place, records, texts| {
            each(place, &mut Random::keyed(&[seed, place as u64]))
                .store_all(&spans, records, texts);
        })?;
        self.count_draw();
        Ok(created)
    }

    pub(crate) fn component<T: Reflect>(&self, entity: EntityId) -> Result<T> {
        self.value_at(self.locate(entity)?)
            .map_err(|error| error.at(format_args!("entity {entity}")))
    }

    pub(crate) fn update_all<T: Reflect>(&mut self, change: impl Fn(&mut T) + Sync) -> Result<()> {
        let component = self.registry.id_of::<T>()?;
        let slots = self.store.slots().iter();
        let having = slots.filter(|(_, location)| self.store.table(location.table).has(component));
        let entities: Vec<EntityId> = having.map(|(entity, _)| entity).collect();
        self.edit_each(&entities, component, &|state, _, location, staged| {
            let mut value = state.value_at(location)?;
            change(&mut value);
            let record = record_of(&value, &state.texts);
            state.stage(location, component, Change::Whole(record.as_ref()), false, staged)
        })
    }

    pub(crate) fn value_at<T: Reflect>(&self, location: Location) -> Result<T> {
        let component = self.registry.id_of::<T>()?;
        self.require(location, component)?;
        let table = self.store.table(location.table);
        Ok(load_with(&self.texts, |record| table.read_into(component, location.row(), record)))
    }

    pub(crate) fn replace<T: Reflect>(
        &mut self,
        entity: EntityId,
        value: &T,
        teleport: bool,
    ) -> Result<()> {
        let (component, location) = (self.registry.id_of::<T>()?, self.locate(entity)?);
        let given = record_of(value, &self.texts);
        let mut staged = given;
        self.stage(location, component, Change::Whole(given.as_ref()), teleport, staged.as_mut())?;
        self.put_one(location, component, staged.as_ref())
    }

    fn layout<B: Bundle>(&self) -> Result<(SpawnLayout, Vec<Range<usize>>)> {
        let ids = B::ids(&self.registry)?;
        let layout =
            SpawnLayout::new(&self.registry, ids.iter().copied().collect(), Provenance::New)?;
        let spans = ids.into_iter().map(|component| layout.span(component)).collect();
        Ok((layout, spans))
    }
}
