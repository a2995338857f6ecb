//! Making and removing entities.

use super::State;
use super::precision::Provenance;
use super::registry::TypeRegistry;
use super::rules::{self, EntityView};
use crate::entity::EntityId;
use crate::error::{Error, ErrorCode, Result, catch_panic};
use crate::memory;
use crate::random::Random;
use crate::reflect::{Draw, Generators, JsonPath, JsonRef, PackedJson, Patch, Texts};
use crate::store::{ComponentId, ComponentSet, Slots};
use serde_json::{Map, Value as Json};
use std::ops::Range;

/// The words of one component among an entity's records, and what to write to them.
type PartPatch = (Range<usize>, Patch);

impl State {
    /// Makes an entity from `{Name: value}`.
    pub fn spawn(&mut self, components: impl Into<PackedJson>) -> Result<EntityId> {
        self.spawn_json(None, components.into().root(), Provenance::New)
    }

    /// Like [`Self::spawn`], for an entity out of a file. It may name an `id` that no entity has had.
    pub fn spawn_stored(
        &mut self,
        id: Option<EntityId>,
        components: &Map<String, Json>,
    ) -> Result<EntityId> {
        if let Some(entity) = id {
            self.check_slot(entity)?;
            if !self.store.slots().is_unused(entity) {
                return Err(Error::new(
                    ErrorCode::Conflict,
                    format!("the slot of entity {entity} is taken"),
                ));
            }
        }
        self.spawn_json(id, PackedJson::from(components).root(), Provenance::Stored)
    }

    /// Makes `count` entities from `{Name: value}`, in which any value may be a generator.
    pub fn spawn_many(
        &mut self,
        count: usize,
        components: impl Into<PackedJson>,
        seed: Option<u64>,
        provenance: Provenance,
    ) -> Result<Vec<EntityId>> {
        self.clean_up();
        let (layout, patches) =
            self.compile_entity(components.into().root(), Generators::Allowed(count), provenance)?;
        let drawn_seed = seed.unwrap_or_else(|| self.next_seed());
        let spawned = self.insert_many(&layout, count, |place, records, _| {
            apply(&patches, records, Draw { seed: drawn_seed, place });
        })?;
        self.draws += u64::from(seed.is_none() && patches.iter().any(|(_, it)| it.is_generated()));
        Ok(spawned)
    }

    pub(crate) fn despawn(&mut self, entity: EntityId) -> bool {
        let location = self.store.locate(entity).filter(|_| self.check_not_cell(entity).is_ok());
        location.into_iter().for_each(|location| self.store.remove(location));
        self.clean_up();
        location.is_some()
    }

    /// Each of `entities` exists, and comes once.
    pub(crate) fn despawn_each(&mut self, entities: &[EntityId]) -> Result<()> {
        if self.store.tables().any(|(_, it)| it.has(Self::CELL)) {
            entities.iter().try_for_each(|it| self.check_not_cell(*it))?;
        }
        let widest = self.store.tables().map(|(_, table)| table.width()).max();
        self.check_undo_room(entities.len(), widest.unwrap_or(0))?;
        // From the end, where no other row has to move into the gap.
        for entity in entities.iter().rev() {
            self.store.remove(self.locate(*entity)?);
        }
        self.clean_up();
        Ok(())
    }

    /// What the next request that has generators and no seed draws from.
    pub fn next_seed(&self) -> u64 {
        Random::keyed(&[self.seed, self.draws]).bits()
    }

    /// Notes that [`Self::next_seed`] has been used.
    pub fn count_draw(&mut self) {
        self.draws += 1;
    }

    fn spawn_json(
        &mut self,
        id: Option<EntityId>,
        json: JsonRef,
        provenance: Provenance,
    ) -> Result<EntityId> {
        self.clean_up();
        let (layout, patches) = self.compile_entity(json, Generators::Refused, provenance)?;
        self.insert_one(id, &layout, |records, _| apply(&patches, records, Draw::default()))
    }

    fn compile_entity(
        &self,
        json: JsonRef,
        generators: Generators,
        provenance: Provenance,
    ) -> Result<(SpawnLayout, Vec<PartPatch>)> {
        let patches = self.compile_components(json, generators)?;
        let layout =
            SpawnLayout::new(&self.registry, patches.iter().map(|it| it.0).collect(), provenance)?;
        let patches = patches.into_iter().map(|(component, patch)| {
            self.registry.description(component).check_complete(&patch)?;
            Ok((layout.span(component), patch))
        });
        let patches = patches.collect::<Result<_>>()?;
        Ok((layout, patches))
    }

    /// From `{Name: value}`.
    pub(super) fn compile_components(
        &self,
        json: JsonRef,
        generators: Generators,
    ) -> Result<Vec<(ComponentId, Patch)>> {
        let members = json
            .members()
            .ok_or_else(|| JsonPath::Root("components").expected("an object", json))?;
        let patches = members.map(|(name, value)| {
            let component = self.registry.component_named(name)?;
            Ok((
                component,
                self.registry.description(component).patch(value, &self.texts, generators)?,
            ))
        });
        patches.collect()
    }

    pub(super) fn insert_one(
        &mut self,
        id: Option<EntityId>,
        layout: &SpawnLayout,
        fill: impl FnOnce(&mut [u32], &Texts),
    ) -> Result<EntityId> {
        // A scene of a world with a grid names each cell's id.
        id.map_or_else(|| rules::check_spawn(layout.components), |_| Ok(()))?;
        self.check_room(layout.components, 1)?;
        let mut records = layout.defaults.clone();
        fill(&mut records, &self.texts);
        layout.check(&records, &self.registry, &self.texts)?;
        Ok(self.store.insert(id, layout.components, &records))
    }

    /// `fill` is given an entity's place among the new ones, and its records at their defaults.
    pub(super) fn insert_many(
        &mut self,
        layout: &SpawnLayout,
        count: usize,
        fill: impl Fn(usize, &mut [u32], &Texts) + Sync,
    ) -> Result<Vec<EntityId>> {
        rules::check_spawn(layout.components)?;
        self.check_room(layout.components, count)?;
        self.check_undo_room(count, 0)?;
        let Self { store, registry, texts, .. } = self;
        let build = |place, records: &mut [u32]| {
            records.copy_from_slice(&layout.defaults);
            catch_panic(|| {
                fill(place, records, texts);
                layout.check(records, registry, texts)
            })
        };
        // Most refusals hold for every entity, and should not wait for room to be made.
        build(0, &mut layout.defaults.clone()).or_else(|error| match count {
            0 => Ok(()),
            _ => Err(error),
        })?;
        let first = store.insert_many(layout.components, count, |place, records| {
            build(place, records)
                .map_err(|error| error.at(format_args!("new entity number {place}")))
        })?;
        let table = store.table(first.table);
        Ok((first.row()..first.row() + count).map(|row| table.id(row)).collect())
    }

    /// Refuses an id whose slot the world could not have.
    pub(super) fn check_slot(&self, entity: EntityId) -> Result<()> {
        let (slot, max) = (entity.slot() as usize, self.max_entities);
        if slot >= max {
            return Err(Error::limit(format!(
                "entity {entity}: slot {slot} is past the limit of {max} entities"
            )));
        }
        let new_slots = (slot + 1).saturating_sub(self.store.slots().generations().len());
        memory::claim(new_slots * Slots::SLOT_BYTES)
    }

    pub(super) fn check_room(&self, components: ComponentSet, count: usize) -> Result<()> {
        let (len, max) = (self.store.len(), self.max_entities);
        match count <= max - len {
            true => self.store.claim_rows(components, count),
            false => Err(Error::limit(format!(
                "the world has {len} entities, and {count} more would pass its limit of {max}"
            ))),
        }
    }
}

fn apply(patches: &[PartPatch], records: &mut [u32], draw: Draw) {
    patches.iter().for_each(|(span, patch)| patch.apply(&mut records[span.clone()], draw));
}

/// The components of some new entities, and where each one's record lies among an entity's.
pub(super) struct SpawnLayout {
    pub components: ComponentSet,
    given: ComponentSet,
    spans: Vec<(ComponentId, Range<usize>)>,
    pub defaults: Vec<u32>,
    provenance: Provenance,
}

impl SpawnLayout {
    pub fn new(
        registry: &TypeRegistry,
        given: ComponentSet,
        provenance: Provenance,
    ) -> Result<Self> {
        let components = rules::completed(given);
        rules::check_components(registry, components)?;
        let (mut spans, mut defaults) = (Vec::new(), Vec::new());
        for component in components.iter() {
            let start = defaults.len();
            defaults.extend(&registry.description(component).default);
            spans.push((component, start..defaults.len()));
        }
        Ok(Self { components, given, spans, defaults, provenance })
    }

    pub fn span(&self, component: ComponentId) -> Range<usize> {
        let found = self.spans.iter().find(|(it, _)| *it == component);
        found.map(|(_, span)| span.clone()).unwrap_or_default()
    }

    pub fn check(&self, records: &[u32], registry: &TypeRegistry, texts: &Texts) -> Result<()> {
        for (component, span) in self.spans.iter().filter(|(it, _)| self.given.has(*it)) {
            registry.description(*component).check(&records[span.clone()], texts)?;
        }
        let record =
            &|component, out: &mut [u32]| out.copy_from_slice(&records[self.span(component)]);
        let view = EntityView { registry, texts, components: self.components, record };
        view.check(self.components)?;
        match self.provenance {
            Provenance::New => view.check_precision(),
            Provenance::Stored => Ok(()),
        }
    }
}
