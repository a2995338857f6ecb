//! Entities and their components, as columns of 32-bit words.
//!
//! The store knows nothing of what the words mean. Which row an entity is in is a cache: no result
//! may depend on it.

mod archetypes;
mod block;
mod column;
mod column_memory;
mod layout;
mod rollback;
mod runs;
mod slots;
mod stamp;
mod table;
mod undo_log;

pub use block::{
    BLOCK_GROUPS, BLOCK_ROWS, Mask, Rows, first_rows, masked_count, masked_rows, set_row,
};
pub use column::{Column, SharedBlock};
pub use layout::{ColumnKey, ComponentId, ComponentSet, Layout, WordAddress};
pub use rollback::Savepoint;
pub use runs::Runs;
pub use slots::{Location, Slots};
pub use stamp::Stamp;
pub use table::{Table, TableId, View};
pub use undo_log::OldBlock;

use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes::{LANES, WordPack};
use crate::memory;
use archetypes::Archetypes;
use rayon::prelude::*;
use undo_log::UndoLog;

pub struct Store {
    layout: Layout,
    archetypes: Archetypes,
    slots: Slots,
    undo: Option<UndoLog>,
    /// How often the tables were rebuilt, which resets their ids and revisions.
    epoch: u64,
}

impl Store {
    pub fn new(layout: Layout, slots: Slots) -> Self {
        Self { layout, archetypes: Archetypes::default(), slots, undo: None, epoch: 0 }
    }

    /// A store for other types, in which only this one's ids are free to be put back.
    pub fn emptied(&self, layout: Layout) -> Self {
        Self {
            epoch: self.epoch + 1,
            ..Self::new(layout, Slots::with_generations(self.slots.generations()))
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    pub fn len(&self) -> usize {
        self.slots.living()
    }

    #[inline]
    pub fn locate(&self, entity: EntityId) -> Option<Location> {
        self.slots.locate(entity)
    }

    /// The tables that have entities.
    pub fn tables(&self) -> impl Iterator<Item = (TableId, &Table)> + Clone {
        let tables = self.archetypes.tables().iter().enumerate();
        tables.filter(|(_, it)| it.len() > 0).map(|(index, it)| (TableId::new(index), it))
    }

    /// Writes made through these tables are not logged for undo.
    pub fn tables_mut(&mut self) -> impl Iterator<Item = (TableId, &mut Table)> {
        let tables = self.archetypes.tables_mut().iter_mut().enumerate();
        tables.filter(|(_, it)| it.len() > 0).map(|(index, it)| (TableId::new(index), it))
    }

    #[inline]
    pub fn table(&self, table: TableId) -> &Table {
        &self.archetypes.tables()[table.index()]
    }

    pub fn table_mut(&mut self, table: TableId) -> &mut Table {
        &mut self.archetypes.tables_mut()[table.index()]
    }

    #[inline]
    pub fn id(&self, location: Location) -> EntityId {
        self.table(location.table).id(location.row())
    }

    pub fn record_width(&self, component: ComponentId) -> usize {
        self.layout.of(component).iter().map(|it| it.width).sum()
    }

    /// What the rows in use take.
    pub fn bytes(&self) -> usize {
        self.tables().map(|(_, table)| table.len() * table.width() * size_of::<u32>()).sum()
    }

    pub fn row_bytes(&self, components: ComponentSet) -> usize {
        self.layout.columns(components).map(|it| it.width * size_of::<u32>()).sum()
    }

    /// Refuses `count` more rows unless they fit in memory, beside the copy that a save makes.
    pub fn claim_rows(&self, components: ComponentSet, count: usize) -> Result<()> {
        if count <= self.archetypes.spare_rows(components) {
            return Ok(());
        }
        let new_bytes = count * (2 * self.row_bytes(components) + Slots::SLOT_BYTES);
        // Columns and the list of slots grow by more than they must, which the quarter allows for.
        memory::claim((new_bytes + self.bytes()) / 4 * 5)
    }

    /// Makes sure that an id which no entity has is never given to one. This is not logged for
    /// undo.
    pub fn retire_unused(&mut self, entity: EntityId) {
        self.slots.retire_unused(entity);
    }

    /// Adds one entity. `records` has each component's, in the set's order. A chosen `id` must be
    /// [unused](Slots::is_unused).
    pub fn insert(
        &mut self,
        id: Option<EntityId>,
        components: ComponentSet,
        records: &[u32],
    ) -> EntityId {
        let entity = id.unwrap_or_else(|| self.slots.next_id());
        let table = self.archetypes.reserve(&self.layout, components, 1);
        let words = [entity.slot(), entity.generation()].into_iter().chain(records.iter().copied());
        let row = self.table_mut(table).push_row(words);
        self.slots.place(entity, Location::new(table, row));
        self.undo.iter_mut().for_each(|log| log.add_insert(entity));
        entity
    }

    /// Adds `count` entities, or none if `fill` fails for any. `fill` runs in parallel, and is
    /// given an entity's place among them and room for its records.
    ///
    /// Returns the first one's location. The others follow it.
    pub fn insert_many<E: Send>(
        &mut self,
        components: ComponentSet,
        count: usize,
        fill: impl Fn(usize, &mut [u32]) -> Result<(), E> + Sync,
    ) -> Result<Location, E> {
        self.insert_many_as(Slots::next_id, components, count, fill)
    }

    /// The same, with the [unused](Slots::is_unused) ids that `next_id` gives.
    pub fn insert_many_as<E: Send>(
        &mut self,
        mut next_id: impl FnMut(&mut Slots) -> EntityId,
        components: ComponentSet,
        count: usize,
        fill: impl Fn(usize, &mut [u32]) -> Result<(), E> + Sync,
    ) -> Result<Location, E> {
        let table_id = self.archetypes.reserve(&self.layout, components, count);
        let table = self.table_mut(table_id);
        let rows = table.len()..table.len() + count;
        table.set_len(rows.end);
        if let Some(error) = fill_rows(table, rows.start, fill) {
            table.set_len(rows.start);
            return Err(error);
        }
        for row in rows.clone() {
            let entity = next_id(&mut self.slots);
            let ids = &mut self.table_mut(table_id).all_columns_mut()[0];
            ids.write(row, [entity.slot(), entity.generation()]);
            self.slots.place(entity, Location::new(table_id, row));
            self.undo.iter_mut().for_each(|log| log.add_insert(entity));
        }
        Ok(Location::new(table_id, rows.start))
    }

    /// Makes the table for `components`, with `len` rows whose columns `fill` then writes, the
    /// ids first. Each id must be the [next of its slot](Slots::is_next); if not, it is returned.
    pub fn insert_table<E>(
        &mut self,
        components: ComponentSet,
        len: usize,
        fill: impl FnOnce(&mut [Column]) -> Result<(), E>,
    ) -> Result<Option<EntityId>, E> {
        let table_id = self.archetypes.reserve(&self.layout, components, len);
        let table = &mut self.archetypes.tables_mut()[table_id.index()];
        assert_eq!(table.len(), 0, "the table is new");
        table.set_len(len);
        fill(table.all_columns_mut())?;
        for (row, entity) in (0..len).map(|row| (row, table.id(row))) {
            if !self.slots.is_next(entity) {
                return Ok(Some(entity));
            }
            self.slots.place(entity, Location::new(table_id, row));
        }
        Ok(None)
    }

    pub fn remove(&mut self, location: Location) {
        self.log(location, |log, table| log.add_row(table, location));
        self.slots.retire(self.id(location));
        self.vacate(location);
    }

    pub fn write(&mut self, location: Location, component: ComponentId, record: &[u32]) {
        self.write_words((self.id(location), location), component, 0, record);
    }

    /// Overwrites a record from the word `first` on.
    pub fn write_words(
        &mut self,
        (entity, location): (EntityId, Location),
        component: ComponentId,
        first: usize,
        words: &[u32],
    ) {
        self.log(location, |log, table| log.add_value(entity, table, location.row(), component));
        self.table_mut(location.table).write(component, location.row(), first, words);
    }

    /// Gives an entity another set of components. `new_record` supplies those that it lacked.
    pub fn reshape<'a>(
        &mut self,
        location: Location,
        components: ComponentSet,
        new_record: impl Fn(ComponentId) -> &'a [u32],
    ) -> Location {
        self.log(location, |log, table| log.add_row(table, location));
        let entity = self.id(location);
        let target_id = self.archetypes.reserve(&self.layout, components, 1);
        let tables = [location.table.index(), target_id.index()];
        let [source, target] = (self.archetypes.tables_mut().get_disjoint_mut(tables))
            .expect("the set of components differs");

        let row = target.push_row(source.ids().read(location.row()));
        for component in components.iter() {
            if !source.has(component) {
                target.write(component, row, 0, new_record(component));
            }
            let columns = target.columns_of_mut(component).iter_mut();
            for (to, from) in columns.zip(source.columns_of(component)) {
                to.write(row, from.read(location.row()));
            }
        }
        self.vacate(location);
        let moved = Location::new(target_id, row);
        self.slots.place(entity, moved);
        moved
    }

    /// Gives memory back once most of it is unused. legion cannot shrink a column or forget an
    /// archetype, so everything is copied into a new legion world.
    pub fn compact_if_sparse(&mut self) {
        /// Unused room that is never worth a copy, in rows. An empty table counts as a block.
        const SPARE_ROWS_MIN: usize = 256 * 1024;
        let room = self.archetypes.tables().iter().map(|table| match table.len() {
            0 => table.capacity().max(BLOCK_ROWS),
            _ => table.capacity(),
        });
        if self.undo.is_some() || room.sum::<usize>() <= 3 * self.len() + SPARE_ROWS_MIN {
            return;
        }
        if memory::claim(self.bytes()).is_err() {
            return;
        }
        self.archetypes = self.archetypes.copied(&self.layout, |table| table.len() > 0);
        for (table, id) in self.archetypes.tables().iter().zip((0..).map(TableId::new)) {
            (0..table.len())
                .for_each(|row| self.slots.place(table.id(row), Location::new(id, row)));
        }
        self.epoch += 1;
    }

    #[inline]
    fn log(&mut self, location: Location, add: impl FnOnce(&mut UndoLog, &Table)) {
        if let Some(log) = &mut self.undo {
            add(log, &self.archetypes.tables()[location.table.index()]);
        }
    }

    /// Takes a row out of its table, and follows the row that fills the gap.
    fn vacate(&mut self, location: Location) {
        if let Some(moved) = self.table_mut(location.table).swap_remove(location.row()) {
            self.slots.place(moved, location);
        }
    }
}

/// The copy has every entity in the same row, and nothing to roll back.
impl Clone for Store {
    fn clone(&self) -> Self {
        let archetypes = self.archetypes.copied(&self.layout, |_| true);
        let (layout, slots) = (self.layout.clone(), self.slots.clone());
        Self { layout, archetypes, slots, undo: None, epoch: self.epoch + 1 }
    }
}

/// Fills the components of the rows from `first_row` on. Returns the earliest failure.
fn fill_rows<E: Send>(
    table: &mut Table,
    first_row: usize,
    fill: impl Fn(usize, &mut [u32]) -> Result<(), E> + Sync,
) -> Option<E> {
    let (len, width) = (table.len(), table.width() - table.ids().width());
    let block_range = first_row / BLOCK_ROWS..table.blocks().end;
    let mut blocks: Vec<Vec<(usize, &mut [WordPack])>> =
        block_range.clone().map(|_| vec![]).collect();
    for column in &mut table.all_columns_mut()[1..] {
        let width = column.width();
        let chunks = column.packs_mut_from(block_range.start).chunks_mut(BLOCK_GROUPS * width);
        blocks.iter_mut().zip(chunks).for_each(|(block, packs)| block.push((width, packs)));
    }
    blocks.into_par_iter().zip(block_range).find_map_first(|(mut columns, block)| {
        let mut records = vec![0; width];
        for row in first_row.max(block * BLOCK_ROWS)..len.min((block + 1) * BLOCK_ROWS) {
            if let Err(error) = fill(row - first_row, &mut records) {
                return Some(error);
            }
            let mut words = records.iter();
            for (width, packs) in &mut columns {
                let group = &mut packs[row % BLOCK_ROWS / LANES * *width..][..*width];
                group.iter_mut().zip(&mut words).for_each(|(pack, word)| pack[row % LANES] = *word);
            }
        }
        None
    })
}
