//! Reading and changing the components of entities that exist.
//!
//! Every change is *staged* first: its new record is worked out and checked beside the world. Only
//! when all of a request's records are good is any of them put in.

use super::State;
use super::rules::{self, EntityView};
use crate::components::{Builtin, RigidBody, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result, catch_panic};
use crate::memory;
use crate::reflect::{
    Datum, Description, Draw, Generators, JsonPath, JsonRef, PackedJson, Patch, PrintedJson,
};
use crate::store::{ComponentId, ComponentSet, Location};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The choices that come with an edit of many entities.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct EditOptions {
    /// Gives the component to those that lack it, rather than passing over them.
    pub add: bool,
    /// What generators draw from. Without one, each edit draws anew.
    pub seed: Option<u64>,
    /// Allows a dynamic body to be moved.
    pub teleport: bool,
}

impl State {
    /// `{Name: value}` for each of an entity's reflected components.
    pub fn get(&self, entity: EntityId) -> Result<Datum> {
        self.describe(entity, |it, record| it.datum(record, &self.texts))
    }

    /// Like [`Self::get`], in a form that [`Self::spawn`] turns back into the very same bits.
    pub fn get_exact(&self, entity: EntityId) -> Result<Datum> {
        self.describe(entity, |it, record| it.data_type.exact_datum(record, &self.texts))
    }

    /// The text of what [`Self::get`] gives.
    pub fn print(&self, entity: EntityId) -> Result<PrintedJson> {
        let location = self.locate(entity)?;
        PrintedJson::object(&self.texts, |add| {
            self.for_each_reflected(location, |it, record| add(&it.name, &it.data_type, record));
        })
    }

    /// Merges `value` into a component, which is added if it is missing. Returns the result.
    pub fn set(
        &mut self,
        entity: EntityId,
        component: &str,
        value: impl Into<PackedJson>,
        teleport: bool,
    ) -> Result<PrintedJson> {
        self.clean_up();
        let component = self.registry.component_named(component)?;
        let location = self.locate(entity)?;
        let description = self.registry.description(component);
        let patch = description.patch(value.into().root(), &self.texts, Generators::Refused)?;
        let mut record = Record::from_slice(&description.default);
        let change = Change::Patch(&patch, Draw::default());
        self.stage(location, component, change, teleport, &mut record)?;
        let printed = PrintedJson::of(&description.data_type, &record, &self.texts)?;
        self.put_one(location, component, &record)?;
        Ok(printed)
    }

    /// Merges `value`, which may hold generators, into a component of each of `entities`, among
    /// which none comes twice.
    pub(crate) fn set_each(
        &mut self,
        entities: &[EntityId],
        component: ComponentId,
        value: JsonRef,
        options: EditOptions,
    ) -> Result<()> {
        self.clean_up();
        let generators = Generators::Allowed(entities.len());
        let patch = self.registry.description(component).patch(value, &self.texts, generators)?;
        let seed = options.seed.unwrap_or_else(|| self.next_seed());
        self.edit_each(entities, component, &|state, place, location, record| {
            let change = Change::Patch(&patch, Draw { seed, place });
            state.stage(location, component, change, options.teleport, record)
        })?;
        self.draws += u64::from(options.seed.is_none() && patch.is_generated());
        Ok(())
    }

    /// Gives each of `entities` its own value at one path. Each must have the component.
    pub fn write(
        &mut self,
        entities: &[EntityId],
        field: &str,
        values: impl Into<PackedJson>,
        teleport: bool,
    ) -> Result<usize> {
        self.clean_up();
        let (component, path) = self.registry.path(field)?;
        let packed = values.into();
        let list = packed.root();
        let values =
            list.items().ok_or_else(|| JsonPath::Root("values").expected("an array", list))?;
        if values.len() != entities.len() {
            let (wanted, given) = (entities.len(), values.len());
            return Err(Error::invalid(format!(
                "values: expected one for each of {wanted} entities, got {given}"
            )));
        }
        let values = Vec::from_iter(values);
        self.edit_each(entities, component, &|state, place, location, record| {
            state.require(location, component)?;
            let patch = path.patch(values[place], &state.texts);
            let patch = patch.map_err(|error| error.at(format_args!("values.{place}")))?;
            state.stage(
                location,
                component,
                Change::Patch(&patch, Draw::default()),
                teleport,
                record,
            )
        })?;
        Ok(entities.len())
    }

    /// Takes a component from an entity. Says whether it had it.
    pub fn remove(&mut self, entity: EntityId, component: &str) -> Result<bool> {
        self.remove_component(entity, self.registry.component_named(component)?)
    }

    pub(crate) fn remove_component(
        &mut self,
        entity: EntityId,
        component: ComponentId,
    ) -> Result<bool> {
        let location = self.locate(entity)?;
        let table = self.store.table(location.table);
        if !table.has(component) {
            return Ok(false);
        }
        rules::check_not_cell(table.components())?;
        let components = table.components().without(component);
        rules::check_components(&self.registry, components)?;
        let record = &|component, out: &mut [u32]| table.read_into(component, location.row(), out);
        let view = self.view(components, record);
        view.check(ComponentSet::of(&[component]))?;
        view.check_precision_kept(component, &self.view(table.components(), record))?;
        self.store.claim_rows(components, 1)?;
        self.store.reshape(location, components, |_| &[]);
        self.clean_up();
        Ok(true)
    }

    /// Works out in `record` what a component would be after `change`, and checks it.
    pub(super) fn stage(
        &self,
        location: Location,
        component: ComponentId,
        change: Change,
        teleport: bool,
        record: &mut [u32],
    ) -> Result<()> {
        let (table, description) =
            (self.store.table(location.table), self.registry.description(component));
        let components = rules::completed(table.components().with(component));
        let is_new = !table.has(component);
        let read = |component, out: &mut [u32]| match table.has(component) {
            true => table.read_into(component, location.row(), out),
            false => out.copy_from_slice(&self.registry.description(component).default),
        };
        rules::check_spawn(ComponentSet::default().with(component))?;
        if is_new {
            rules::check_not_cell(table.components())?;
            rules::check_components(&self.registry, components)?;
        }
        match change {
            Change::Whole(words) => record.copy_from_slice(words),
            Change::Patch(patch, draw) => {
                if is_new {
                    description.check_complete(patch)?;
                }
                read(component, record);
                patch.apply(record, draw);
                if component == RigidBody::ID {
                    rules::stop_if_fixed(record, |word| patch.sets(word));
                }
            }
        }
        let before = (component == Transform::ID && !teleport && table.has(RigidBody::ID))
            .then(|| table.read(component, location.row()).collect::<Vec<_>>());
        if let (Some(before), Change::Patch(..)) = (&before, change) {
            Transform::keep_echoed_rotation(record, before);
        }
        description.check(record, &self.texts)?;

        let after = &|wanted, out: &mut [u32]| match wanted == component {
            true => out.copy_from_slice(record),
            false => read(wanted, out),
        };
        let view = self.view(components, after);
        before.map_or(Ok(()), |before| view.check_not_teleported(&before))?;
        view.check(ComponentSet::of(&[component]))?;
        view.check_precision_kept(component, &self.view(table.components(), &read))
    }

    /// Stores a record that [`Self::stage`] passed, if there is room.
    pub(super) fn put_one(
        &mut self,
        location: Location,
        component: ComponentId,
        record: &[u32],
    ) -> Result<()> {
        self.claim_additions(self.components_at(location), component, 1)?;
        self.put(location, component, record);
        Ok(())
    }

    /// Refuses to give `component` to `count` entities that have `components`, if that won't fit.
    fn claim_additions(
        &self,
        components: ComponentSet,
        component: ComponentId,
        count: usize,
    ) -> Result<()> {
        match components.has(component) {
            true => Ok(()),
            false => self.store.claim_rows(rules::completed(components.with(component)), count),
        }
    }

    fn put(&mut self, location: Location, component: ComponentId, record: &[u32]) {
        let components = self.components_at(location);
        if components.has(component) {
            return self.store.write(location, component, record);
        }
        let registry = &self.registry;
        self.store.reshape(location, rules::completed(components.with(component)), |added| {
            if added == component { record } else { &registry.description(added).default }
        });
    }

    /// Stages a record for each entity in parallel, then puts them all in.
    pub(super) fn edit_each(
        &mut self,
        entities: &[EntityId],
        component: ComponentId,
        stage: &Stage,
    ) -> Result<()> {
        let words = self.registry.description(component).words();
        self.check_undo_room(entities.len(), words)?;
        memory::claim(entities.len() * words * size_of::<u32>())?;
        let mut records = vec![0; entities.len() * words];
        let staged = records.par_chunks_mut(words).zip(entities).enumerate().with_min_len(256);
        let refusal =
            staged.find_map_first(|(place, (record, entity))| match self.locate(*entity) {
                Ok(location) => catch_panic(|| stage(self, place, location, record))
                    .map_err(|error| error.at(format_args!("entity {entity}")))
                    .err(),
                Err(error) => Some(error),
            });
        refusal.map_or(Ok(()), Err)?;
        let tables = entities.iter().filter_map(|it| Some(self.store.locate(*it)?.table));
        let lacking = tables.map(|it| self.store.table(it)).filter(|it| !it.has(component));
        // Each is counted as if it had the components of all.
        let (count, all) = lacking.fold((0, ComponentSet::default()), |(count, all), table| {
            (count + 1, all.union(table.components()))
        });
        self.claim_additions(all, component, count)?;
        for (entity, record) in entities.iter().zip(records.chunks(words)) {
            self.put(self.locate(*entity)?, component, record);
        }
        self.clean_up();
        Ok(())
    }

    pub(super) fn require(&self, location: Location, component: ComponentId) -> Result<()> {
        match self.components_at(location).has(component) {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "it has no {}",
                self.registry.description(component).name
            ))),
        }
    }

    pub(crate) fn view<'a>(
        &'a self,
        components: ComponentSet,
        record: &'a dyn Fn(ComponentId, &mut [u32]),
    ) -> EntityView<'a> {
        EntityView { registry: &self.registry, texts: &self.texts, components, record }
    }

    fn components_at(&self, location: Location) -> ComponentSet {
        self.store.table(location.table).components()
    }

    fn describe(
        &self,
        entity: EntityId,
        datum: impl Fn(&Description, &[u32]) -> Datum,
    ) -> Result<Datum> {
        let mut members = Vec::new();
        self.for_each_reflected(self.locate(entity)?, |description, record| {
            members.push((description.name.clone(), datum(description, record)));
        });
        Ok(Datum::Object(members.into()))
    }

    fn for_each_reflected(&self, location: Location, mut visit: impl FnMut(&Description, &[u32])) {
        let (table, mut record) = (self.store.table(location.table), Record::new());
        for component in table.components().iter() {
            let description = self.registry.description(component);
            if description.reflected {
                record.resize(description.words(), 0);
                table.read_into(component, location.row(), &mut record);
                visit(description, &record);
            }
        }
    }
}

/// Any of the built-in components fits without an allocation.
type Record = SmallVec<[u32; 32]>;

/// A new value for a component.
#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Patch(&'a Patch, Draw),
    Whole(&'a [u32]),
}

/// Given an entity's place among those edited and its location, works out its new record.
type Stage<'a> = dyn Fn(&State, usize, Location, &mut [u32]) -> Result<()> + Sync + 'a;
