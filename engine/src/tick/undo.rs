//! The old contents of the column blocks that systems have changed.

use crate::lanes::Cell;
use crate::store::{ColumnKey, Store, TableId};
use parking_lot::Mutex;

/// The buffers of the last tick's [`Undo`], so that this one touches no fresh memory.
#[derive(Default)]
pub struct Buffers(Mutex<Vec<Vec<Cell>>>);

impl Buffers {
    pub fn copy_of(&self, cells: &[Cell]) -> Vec<Cell> {
        let mut buffer = self.0.lock().pop().unwrap_or_default();
        cells.clone_into(&mut buffer);
        buffer
    }

    /// It is the next to be used, while it is still in the cache.
    pub fn give_back(&self, buffer: Vec<Cell>) {
        self.0.lock().push(buffer);
    }
}

pub struct OldBlock {
    pub table: TableId,
    pub column: ColumnKey,
    pub block: usize,
    pub cells: Vec<Cell>,
}

/// Oldest first.
#[derive(Default)]
pub struct Undo(Vec<OldBlock>);

impl Undo {
    pub fn extend(&mut self, blocks: impl IntoIterator<Item = OldBlock>) {
        self.0.extend(blocks);
    }

    pub fn restore(&self, store: &mut Store) {
        for OldBlock { table, column, block, cells } in self.0.iter().rev() {
            let column = &mut store.table_mut(*table).columns_of_mut(column.component)
                [usize::from(column.part)];
            column.block_cells_mut(*block).copy_from_slice(cells);
        }
    }

    pub fn into_buffers(self) -> Buffers {
        Buffers(Mutex::new(self.0.into_iter().map(|old| old.cells).collect()))
    }
}
