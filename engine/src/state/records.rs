//! Reading components and resources as words, for code that has no Rust types for them.

use super::State;
use crate::components::{Bounds, Builtin, Transform};
use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes::{self, LANES};
use crate::memory;
use crate::reflect::Texts;
use crate::store::{Column, ComponentId, ComponentSet, Stamp, Table};
use rayon::prelude::*;
use std::any::TypeId;

/// Each resource's record, in the registry's order.
pub type ResourceRecords = [Option<Box<[u32]>>];

/// One component of one entity, where it lies.
pub struct Record<'a> {
    columns: &'a [Column],
    row: usize,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(super) fn new(table: &'a Table, row: usize, component: ComponentId) -> Self {
        Self { columns: table.columns_of(component), row }
    }

    /// Counted from the start of the record.
    #[inline]
    pub fn word(&self, mut word: usize) -> u32 {
        for column in self.columns {
            if word < column.width() {
                return column.word(self.row, word);
            }
            word -= column.width();
        }
        unreachable!("the word lies in the record")
    }
}

impl State {
    /// The component that gives an entity a position, which its first three words are.
    pub const TRANSFORM: ComponentId = Transform::ID;

    /// How many ticks have succeeded, or the one that is being computed.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// What its random numbers come from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// What the handles in its records stand for.
    #[inline]
    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    /// `None` for a resource that it lacks.
    #[inline]
    pub fn resource_records(&self) -> &ResourceRecords {
        &self.resources
    }

    /// If the world has any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.get_resource()
    }

    /// Whether this is their place among the resources.
    pub fn is_bounds(&self, resource: usize) -> bool {
        self.registry.resources()[resource].description.type_id == Some(TypeId::of::<Bounds>())
    }

    /// How many entities there are.
    pub fn entity_count(&self) -> usize {
        self.store.len()
    }

    /// A stamp that changes with the colliders, and how many they are.
    pub fn colliders(&self) -> (Stamp, usize) {
        super::indexes::colliders(&self.store)
    }

    /// Whether the entity exists.
    #[inline]
    pub fn is_alive(&self, entity: EntityId) -> bool {
        self.store.locate(entity).is_some()
    }

    /// Whether the entity exists and has the component.
    #[inline]
    pub fn has(&self, entity: EntityId, component: ComponentId) -> bool {
        self.store.locate(entity).is_some_and(|it| self.store.table(it.table).has(component))
    }

    /// It is an error if the entity lacks it.
    #[inline(always)]
    pub fn record(&self, entity: EntityId, component: ComponentId) -> Result<Record<'_>> {
        let location = self.locate_with(entity, component)?;
        Ok(Record::new(self.store.table(location.table), location.row(), component))
    }

    /// Starts to load where an entity is.
    #[inline]
    pub fn prefetch_location(&self, entity: EntityId) {
        self.store.slots().prefetch(entity);
    }

    /// Starts to load one of its components, or else all that it has.
    #[inline]
    pub fn prefetch_records(&self, entity: EntityId, component: Option<ComponentId>) {
        let Some(location) = self.store.locate(entity) else { return };
        let table = self.store.table(location.table);
        for column in component.map_or(table.all_columns(), |it| table.columns_of(it)) {
            let first = location.row() / LANES * column.width();
            (first..first + column.width())
                .step_by(2)
                .take(4)
                .for_each(|it| lanes::prefetch(column.packs(), it));
        }
    }

    /// How many entities have all of these.
    pub fn count_having(&self, components: ComponentSet) -> usize {
        self.tables_having(components).map(Table::len).sum()
    }

    /// Those entities, by ascending slot.
    pub fn ids_having(&self, components: ComponentSet) -> Result<Vec<EntityId>> {
        let mut ids = Vec::new();
        memory::reserve(&mut ids, self.count_having(components))?;
        self.tables_having(components)
            .for_each(|it| ids.extend((0..it.len()).map(|row| it.id(row))));
        ids.par_sort_unstable_by_key(|it| it.slot());
        Ok(ids)
    }

    fn tables_having(&self, components: ComponentSet) -> impl Iterator<Item = &Table> {
        let tables = self.store.tables().map(|(_, table)| table);
        tables.filter(move |it| it.components().has_all(components))
    }
}
