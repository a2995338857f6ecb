//! The inverse of each change that a batch, an action or a tick has made so far.

use super::layout::{ColumnKey, ComponentId};
use super::slots::Location;
use super::table::{Table, TableId};
use crate::entity::EntityId;
use crate::lanes::WordPack;

/// The inverses of the changes made since the log was opened, oldest first.
#[derive(Default)]
pub struct UndoLog {
    pub entries: Vec<Inverse>,
    /// The old values that the entries need, in the same order.
    pub words: Vec<u32>,
    pub blocks: Vec<OldBlock>,
    /// For each component, a bit for each slot whose value has an entry since the last savepoint.
    /// Rolling back needs only the oldest value, so later writes add none.
    pub has_value: Vec<Vec<u64>>,
}

impl UndoLog {
    pub fn add_insert(&mut self, entity: EntityId) {
        self.entries.push(Inverse::Remove(entity));
    }

    pub fn add_row(&mut self, table: &Table, location: Location) {
        self.entries.push(Inverse::RestoreRow(location));
        table.all_columns().iter().for_each(|it| self.words.extend(it.read(location.row())));
    }

    pub fn add_value(
        &mut self,
        entity: EntityId,
        table: &Table,
        row: usize,
        component: ComponentId,
    ) {
        if self.mark_value(entity, component) {
            self.entries.push(Inverse::RestoreValue(entity, component));
            table.columns_of(component).iter().for_each(|it| self.words.extend(it.read(row)));
        }
    }

    pub fn add_block(&mut self, block: OldBlock) {
        self.entries.push(Inverse::RestoreBlock);
        self.blocks.push(block);
    }

    /// Says whether this is the first write of the value since the last savepoint.
    #[inline]
    fn mark_value(&mut self, entity: EntityId, component: ComponentId) -> bool {
        let (word, bit) = (entity.slot() as usize / 64, 1 << (entity.slot() % 64));
        if self.has_value.len() <= component.index() {
            self.has_value.resize(component.index() + 1, Vec::new());
        }
        let bits = &mut self.has_value[component.index()];
        if bits.len() <= word {
            bits.resize(word + 1, 0);
        }
        let is_first = bits[word] & bit == 0;
        bits[word] |= bit;
        is_first
    }
}

pub enum Inverse {
    /// The entity is new.
    Remove(EntityId),
    /// The entity was removed, or had other components. Its whole row is kept.
    RestoreRow(Location),
    /// One component was overwritten. Its record is kept.
    RestoreValue(EntityId, ComponentId),
    /// A system wrote one block of a column. All of it is kept.
    RestoreBlock,
}

/// What one block of a column held before it was written.
pub struct OldBlock {
    pub table: TableId,
    pub column: ColumnKey,
    pub block: usize,
    pub packs: Vec<WordPack>,
}
