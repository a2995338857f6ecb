//! Tells a cache whether what it was made from may have changed.

use super::Store;
use super::column::Column;
use super::layout::ColumnKey;
use super::table::TableId;
use smallvec::SmallVec;

/// Two stamps of the same tables and columns are equal only if no row was added, moved or written
/// in between.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Stamp {
    epoch: u64,
    /// Revisions only grow, so their sum changes whenever one does.
    revisions: SmallVec<[(TableId, u64); 2]>,
}

impl Stamp {
    /// Of the ids, and of those of `columns` that each table has.
    pub fn new(
        store: &Store,
        tables: impl IntoIterator<Item = TableId>,
        columns: &[ColumnKey],
    ) -> Self {
        let revisions = tables.into_iter().map(|id| {
            let table = store.table(id);
            let columns = columns.iter().filter_map(|key| table.column(*key));
            (id, columns.chain([table.ids()]).map(Column::revision).sum())
        });
        Self { epoch: store.epoch, revisions: revisions.collect() }
    }

    /// Whether both are of the same tables.
    pub fn has_tables_of(&self, other: &Self) -> bool {
        self.revisions.iter().map(|it| it.0).eq(other.revisions.iter().map(|it| it.0))
    }
}
