//! A program's edits, which come as words.
//!
//! Each value is checked at once. The rules that tie an entity's parts together wait for
//! [`State::settle`], so those may be changed in any order. Nothing is cleaned up meanwhile, since
//! the program holds strings that no record does.

use super::State;
use super::program::Origin;
use super::rules;
use super::unsettled::{Edited, Unsettled};
use crate::components::{BodyKind, Builtin, RigidBody, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Fault, Result};
use crate::store::{ComponentId, ComponentSet, Location};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The room for undo is checked each time that this much has been edited.
const UNCHECKED_WORDS_MAX: usize = 1 << 16;
const UNSENT_EVENTS_MAX: usize = 4_000_000;

impl State {
    /// The records are in the order of the set. Geometry gets what comes with it at once.
    pub fn spawn_records(
        &mut self,
        given: ComponentSet,
        mut given_records: &[u32],
        origin: Origin,
    ) -> Result<EntityId> {
        let (components, mut records) = (rules::completed(given), SmallVec::<[u32; 128]>::new());
        for component in components.iter() {
            let description = self.registry.description(component);
            let record =
                given.has(component).then(|| given_records.split_off(..description.words()));
            let record = record.flatten().unwrap_or(&description.default);
            if *record != *description.default {
                description.check_words(0, record)?;
            }
            records.extend_from_slice(record);
        }
        rules::check_spawn(given)?;
        self.check_room(components, 1)?;
        self.count_edit(0)?;
        let entity = self.store.insert(None, components, &records);
        self.note_components(Edited { entity, origin, is_new: true }, components)?;
        Ok(entity)
    }

    /// Removes an entity.
    pub fn despawn_if_alive(&mut self, entity: EntityId) -> Result<()> {
        let Some(location) = self.store.locate(entity) else { return Ok(()) };
        rules::check_not_cell(self.store.table(location.table).components())?;
        self.count_edit(self.store.table(location.table).width())?;
        self.store.remove(location);
        Ok(())
    }

    /// Gives an entity a component, or replaces the one that it has, even a dynamic body's pose.
    pub fn add_record(
        &mut self,
        entity: EntityId,
        component: ComponentId,
        record: &[u32],
        origin: Origin,
    ) -> Result<()> {
        if self.has(entity, component) {
            return self.write_words((entity, self.locate(entity)?), component, 0, record, origin);
        }
        self.registry.description(component).check_words(0, record)?;
        self.reshape(entity, |it| it.with(component), record, origin)
    }

    /// Takes a component from an entity, if it has it.
    pub fn remove_record(
        &mut self,
        entity: EntityId,
        component: ComponentId,
        origin: Origin,
    ) -> Result<()> {
        self.reshape(entity, |it| it.without(component), &[], origin)
    }

    /// Overwrites a component's words from `first` on.
    pub fn write_record(
        &mut self,
        entity: EntityId,
        component: ComponentId,
        first: usize,
        words: &[u32],
        origin: Origin,
    ) -> Result<()> {
        let location = self.locate_with(entity, component)?;
        let bodies = self.store.table(location.table).column(RigidBody::COLUMN);
        if component == Transform::ID
            && bodies.is_some_and(|it| RigidBody::kind_at(it, location.row()) == BodyKind::Dynamic)
        {
            let (before, pose) = (self.record(entity, component)?, first..Transform::POSE_WORDS);
            if pose
                .zip(words)
                .any(|(at, word)| f32::from_bits(before.word(at)) != f32::from_bits(*word))
            {
                return Err(Error::invalid(rules::TELEPORTED));
            }
        }
        self.write_words((entity, location), component, first, words, origin)
    }

    /// Puts an entity at a position, even if it is a dynamic body or has no `Transform` yet.
    pub fn teleport(&mut self, entity: EntityId, position: &[u32], origin: Origin) -> Result<()> {
        if !self.has(entity, Transform::ID) {
            let default = self.registry.description(Transform::ID).default.clone();
            self.add_record(entity, Transform::ID, &default, origin)?;
        }
        self.write_words((entity, self.locate(entity)?), Transform::ID, 0, position, origin)
    }

    /// Sets a whole resource, which the world may have lacked.
    pub fn set_resource_record(
        &mut self,
        index: usize,
        record: &[u32],
        origin: Origin,
    ) -> Result<()> {
        self.registry.resources()[index].description.check_words(0, record)?;
        self.resources[index] = Some(record.into());
        self.note_resource(index, origin);
        Ok(())
    }

    /// Overwrites a resource's words from `first` on.
    pub fn write_resource(
        &mut self,
        index: usize,
        first: usize,
        words: &[u32],
        origin: Origin,
    ) -> Result<()> {
        let description = &self.registry.resources()[index].description;
        description.check_words(first, words)?;
        let missing = || {
            Error::invalid(format!("the world has no {} yet; `set` gives it one", description.name))
        };
        self.resources[index].as_mut().ok_or_else(missing)?[first..][..words.len()]
            .copy_from_slice(words);
        self.note_resource(index, origin);
        Ok(())
    }

    /// Sends an event of the kind that has this place in the registry.
    pub fn send_record(&mut self, kind: usize, record: &[u32]) -> Result<()> {
        if self.feeds.unsent.len() >= UNSENT_EVENTS_MAX {
            return Err(Error::limit(format!(
                "one transaction may send {UNSENT_EVENTS_MAX} events at most"
            )));
        }
        self.queue_event(kind, record)
    }

    /// Gives geometry what comes with it, and holds all that was edited to the rules.
    pub fn settle(&mut self) -> Result<(), Fault> {
        self.unsettled.make_distinct();
        let Unsettled { entities, resources, .. } = std::mem::take(&mut self.unsettled);
        let blame = |state: &Self, origin: Origin, entity, error| {
            Fault::new(origin.system, entity, state.explain(origin, error))
        };
        // From the end, where no other row has to move into the gap.
        for Edited { entity, origin, .. } in entities.iter().rev() {
            self.complete(*entity).map_err(|error| blame(self, *origin, Some(*entity), error))?;
        }
        let broken = entities.par_iter().with_min_len(1024).find_map_first(|edited| {
            let error = self.check_edited(edited).err()?;
            Some(blame(self, edited.origin, Some(edited.entity), error))
        });
        broken.map_or(Ok(()), Err)?;
        resources.into_iter().try_for_each(|(index, origin)| {
            let (description, record) =
                (&self.registry.resources()[index].description, &self.resources[index]);
            let checked = record.iter().try_for_each(|it| description.check_whole(it, &self.texts));
            checked.map_err(|error| blame(self, origin, None, error))
        })
    }

    fn complete(&mut self, entity: EntityId) -> Result<()> {
        let Some(location) = self.store.locate(entity) else { return Ok(()) };
        let table = self.store.table(location.table);
        let components = rules::completed(table.components());
        if components != table.components() {
            self.count_edit(table.width())?;
            self.store.claim_rows(components, 1)?;
            self.store.reshape(location, components, |it| &self.registry.description(it).default);
        }
        Ok(())
    }

    fn check_edited(&self, edited: &Edited) -> Result<()> {
        let Some(location) = self.store.locate(edited.entity) else { return Ok(()) };
        let (table, row) = (self.store.table(location.table), location.row());
        let components = table.components();
        rules::check_components(&self.registry, components)?;
        self.check_row(
            table,
            row,
            components.iter().filter(|it| self.has_own_rule(*it)).collect(),
        )?;
        let record = &|component, out: &mut [u32]| table.read_into(component, row, out);
        let view = self.view(components, record);
        view.check(components)?;
        if edited.is_new { view.check_precision() } else { Ok(()) }
    }

    /// `record` is for a component that is added.
    fn reshape(
        &mut self,
        entity: EntityId,
        change: impl FnOnce(ComponentSet) -> ComponentSet,
        record: &[u32],
        origin: Origin,
    ) -> Result<()> {
        let location = self.locate(entity)?;
        let table = self.store.table(location.table);
        let components = change(table.components());
        if components == table.components() {
            return Ok(());
        }
        rules::check_not_cell(table.components())?;
        rules::check_spawn(components)?;
        self.count_edit(table.width())?;
        self.store.claim_rows(components, 1)?;
        self.store.reshape(location, components, |_| record);
        self.note_components(Edited { entity, origin, is_new: false }, components)
    }

    fn write_words(
        &mut self,
        (entity, location): (EntityId, Location),
        component: ComponentId,
        first: usize,
        words: &[u32],
        origin: Origin,
    ) -> Result<()> {
        let description = self.registry.description(component);
        description.check_words(first, words)?;
        rules::check_spawn(ComponentSet::default().with(component))?;
        self.count_edit(description.words())?;
        self.store.write_words((entity, location), component, first, words);
        let components = self.store.table(location.table).components();
        // No rule looks at a pose, but for the one on dynamic bodies.
        let is_pose = component == Transform::ID && first + words.len() <= Transform::POSE_WORDS;
        if !is_pose
            && (self.has_own_rule(component)
                || rules::could_break(components, ComponentSet::default().with(component)))
        {
            self.unsettled.add(Edited { entity, origin, is_new: false })?;
        }
        Ok(())
    }

    fn note_components(&mut self, edited: Edited, components: ComponentSet) -> Result<()> {
        let is_sound = !rules::could_break(components, components)
            && rules::completed(components) == components
            && !components.iter().any(|it| self.has_own_rule(it))
            && rules::check_components(&self.registry, components).is_ok();
        if is_sound { Ok(()) } else { self.unsettled.add(edited) }
    }

    fn note_resource(&mut self, index: usize, origin: Origin) {
        if self.registry.resources()[index].description.whole_check.is_some() {
            self.unsettled.resources.insert(index, origin);
        }
    }

    /// A program's rotations are made from angles, so they keep the rule of a `Transform`.
    fn has_own_rule(&self, component: ComponentId) -> bool {
        component != Transform::ID && self.registry.description(component).whole_check.is_some()
    }

    fn count_edit(&mut self, words: usize) -> Result<()> {
        const ENTRY_WORDS: usize = 4;
        self.unsettled.unchecked_words += ENTRY_WORDS + words;
        if self.unsettled.unchecked_words < UNCHECKED_WORDS_MAX {
            return Ok(());
        }
        self.unsettled.unchecked_words = 0;
        self.check_undo_room(1, UNCHECKED_WORDS_MAX)
    }
}
