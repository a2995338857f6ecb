//! Savepoints. Rolling back puts every entity in the very row that it had, so changes to rows and
//! copies of whole blocks may come in any order.

use super::Store;
use super::layout::ComponentId;
use super::slots::Location;
use super::undo_log::{Inverse, OldBlock};
use crate::entity::EntityId;

/// A point that the store can go back to.
pub struct Savepoint {
    entries: usize,
    is_outermost: bool,
}

impl Store {
    /// Logs every change from here to the matching [`Self::keep`] or [`Self::roll_back`].
    pub fn savepoint(&mut self) -> Savepoint {
        let is_outermost = self.undo.is_none();
        let log = self.undo.get_or_insert_default();
        log.has_value.clear();
        Savepoint { entries: log.entries.len(), is_outermost }
    }

    /// Returns the blocks that nothing can be rolled back to any more.
    pub fn keep(&mut self, savepoint: Savepoint) -> Vec<OldBlock> {
        self.undo.take_if(|_| savepoint.is_outermost).map(|log| log.blocks).unwrap_or_default()
    }

    /// Logs what was written through [`Self::table_mut`].
    pub fn log_blocks(&mut self, blocks: impl IntoIterator<Item = OldBlock>) {
        let log = self.undo.as_mut().expect("systems run inside a tick's savepoint");
        blocks.into_iter().for_each(|block| log.add_block(block));
    }

    pub fn roll_back(&mut self, savepoint: Savepoint) {
        let mut log = self.undo.take().unwrap_or_default();
        for inverse in log.entries.drain(savepoint.entries..).rev() {
            self.apply(inverse, &mut log.words, &mut log.blocks);
        }
        log.has_value.clear();
        self.undo = (!savepoint.is_outermost).then_some(log);
    }

    /// The blocks that systems have changed since the outermost savepoint, as they were before.
    pub fn logged_blocks(&self) -> &[OldBlock] {
        self.undo.as_ref().map_or(&[], |log| &log.blocks)
    }

    /// The components that edits have overwritten since the outermost savepoint.
    pub fn logged_values(&self) -> impl Iterator<Item = (EntityId, ComponentId)> {
        self.undo.iter().flat_map(|log| &log.entries).filter_map(|inverse| match *inverse {
            Inverse::RestoreValue(entity, component) => Some((entity, component)),
            _ => None,
        })
    }

    /// What the log holds besides blocks, or `None` if there is no savepoint.
    pub fn undo_bytes(&self) -> Option<usize> {
        let log = self.undo.as_ref()?;
        Some(size_of_val(&*log.entries) + size_of_val(&*log.words))
    }

    fn apply(&mut self, inverse: Inverse, words: &mut Vec<u32>, blocks: &mut Vec<OldBlock>) {
        match inverse {
            Inverse::Remove(entity) => {
                self.vacate(self.location_of(entity));
                self.slots.take_back(entity);
            }
            Inverse::RestoreRow(home) => {
                let row = words.split_off(words.len() - self.table(home.table).width());
                let entity = EntityId::new(row[0], row[1]);
                if let Some(location) = self.locate(entity) {
                    self.vacate(location);
                }
                if let Some((displaced, last)) =
                    self.table_mut(home.table).swap_insert(home.row(), row)
                {
                    self.slots.place(displaced, Location::new(home.table, last));
                }
                self.slots.place(entity, home);
            }
            Inverse::RestoreValue(entity, component) => {
                let start = words.len() - self.record_width(component);
                self.write(self.location_of(entity), component, &words[start..]);
                words.truncate(start);
            }
            Inverse::RestoreBlock => {
                let OldBlock { table, column, block, packs } =
                    blocks.pop().expect("each entry has one");
                let columns = self.table_mut(table).columns_of_mut(column.component);
                columns[usize::from(column.part)].block_packs_mut(block).copy_from_slice(&packs);
            }
        }
    }

    fn location_of(&self, entity: EntityId) -> Location {
        self.locate(entity).expect("later changes were undone first, so the entity is alive")
    }
}
