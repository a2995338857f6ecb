//! The entities that have one set of components.

use super::block::BLOCK_ROWS;
use super::column::Column;
use super::column_memory::ColumnMemory;
use super::layout::{ColumnKey, ComponentId, ComponentSet, Layout};
use crate::entity::EntityId;
use std::ops::{Index, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(u32);

impl TableId {
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Table {
    components: ComponentSet,
    /// The ids, then each component's columns.
    columns: Vec<Column>,
    /// Where in `columns` each component is, by its id. Empty for those that the table lacks.
    spans: Vec<Range<usize>>,
}

impl Table {
    pub(super) fn new(layout: &Layout, components: ComponentSet) -> Self {
        let mut spans = Vec::new();
        let mut start = 1;
        for component in components.iter() {
            let end = start + layout.of(component).len();
            spans.resize(component.index(), 0..0);
            spans.push(start..end);
            start = end;
        }
        let columns = layout.columns(components).map(|it| Column::new(it.width)).collect();
        Self { components, columns, spans }
    }

    pub(super) fn rebind(&mut self, packs: impl Iterator<Item = ColumnMemory>) {
        self.columns.iter_mut().zip(packs).for_each(|(column, packs)| column.rebind(packs));
    }

    pub(super) fn capacity(&self) -> usize {
        self.ids().capacity()
    }

    pub(super) fn set_len(&mut self, len: usize) {
        self.columns.iter_mut().for_each(|column| column.set_len(len));
    }

    pub fn components(&self) -> ComponentSet {
        self.components
    }

    pub fn has(&self, component: ComponentId) -> bool {
        self.components.has(component)
    }

    pub fn len(&self) -> usize {
        self.ids().len()
    }

    pub fn blocks(&self) -> Range<usize> {
        0..self.len().div_ceil(BLOCK_ROWS)
    }

    pub fn rows_in(&self, block: usize) -> usize {
        BLOCK_ROWS.min(self.len() - block * BLOCK_ROWS)
    }

    /// Words an entity, its id included.
    pub fn width(&self) -> usize {
        self.columns.iter().map(Column::width).sum()
    }

    /// Each row's slot and generation.
    #[inline]
    pub fn ids(&self) -> &Column {
        &self.columns[0]
    }

    #[inline]
    pub fn id(&self, row: usize) -> EntityId {
        self.ids().id(row)
    }

    /// A component's columns; none if the table lacks it.
    #[inline]
    pub fn columns_of(&self, component: ComponentId) -> &[Column] {
        &self.columns[self.span(component)]
    }

    pub fn columns_of_mut(&mut self, component: ComponentId) -> &mut [Column] {
        let span = self.span(component);
        &mut self.columns[span]
    }

    pub fn all_columns(&self) -> &[Column] {
        &self.columns
    }

    pub(super) fn all_columns_mut(&mut self) -> &mut [Column] {
        &mut self.columns
    }

    #[inline]
    pub fn column(&self, key: ColumnKey) -> Option<&Column> {
        self.columns_of(key.component).get(usize::from(key.part))
    }

    /// Some columns to write, which the table must have, and the others to read.
    pub fn split(&mut self, written: &[ColumnKey]) -> (Vec<&mut Column>, View<'_>) {
        let mut columns: Vec<_> = self.columns.iter_mut().map(Some).collect();
        let written = written.iter().map(|key| {
            let mut span = self.spans[key.component.index()].clone();
            let index = span.nth(key.part.into()).expect("the table has the column");
            columns[index].take().expect("each column is named once")
        });
        let written = written.collect();
        let columns = columns.into_iter().map(|column| column.map(|it| &*it)).collect();
        (written, View { columns, spans: &self.spans })
    }

    /// The words of one component's record; none if the table lacks it.
    #[inline]
    pub fn read(&self, component: ComponentId, row: usize) -> impl Iterator<Item = u32> {
        self.columns_of(component).iter().flat_map(move |column| column.read(row))
    }

    /// Copies one component's record out.
    #[inline]
    pub fn read_into(&self, component: ComponentId, row: usize, record: &mut [u32]) {
        let mut words = record.iter_mut();
        for column in self.columns_of(component) {
            column.read(row).zip(&mut words).for_each(|(stored, word)| *word = stored);
        }
    }

    /// Overwrites a record from the word `first` on.
    pub fn write(&mut self, component: ComponentId, row: usize, mut first: usize, words: &[u32]) {
        let mut words = words.iter().copied();
        for column in self.columns_of_mut(component) {
            let skipped = first.min(column.width());
            column.write_from(row, skipped, &mut words);
            first -= skipped;
        }
    }

    /// Takes the words of every column, the id's first. There must be room.
    pub(super) fn push_row(&mut self, words: impl IntoIterator<Item = u32>) -> usize {
        let (row, mut words) = (self.len(), words.into_iter());
        self.set_len(row + 1);
        self.columns.iter_mut().for_each(|column| column.write(row, &mut words));
        row
    }

    /// Fills `row` with the last one, and says whose that is.
    pub(super) fn swap_remove(&mut self, row: usize) -> Option<EntityId> {
        let last = self.len() - 1;
        if row != last {
            self.columns.iter_mut().for_each(|column| column.copy_row(last, row));
        }
        self.set_len(last);
        (row != last).then(|| self.id(row))
    }

    /// Undoes [`Self::swap_remove`]. Says who moved back to the end, and to which row.
    pub(super) fn swap_insert(&mut self, row: usize, words: Vec<u32>) -> Option<(EntityId, usize)> {
        let (last, mut words) = (self.len(), words.into_iter());
        self.set_len(last + 1);
        for column in &mut self.columns {
            column.copy_row(row, last);
            column.write(row, &mut words);
        }
        (row != last).then(|| (self.id(last), last))
    }

    #[inline]
    fn span(&self, component: ComponentId) -> Range<usize> {
        self.spans.get(component.index()).cloned().unwrap_or_default()
    }
}

/// For a column that the table is known to have.
impl Index<ColumnKey> for Table {
    type Output = Column;

    #[inline]
    fn index(&self, key: ColumnKey) -> &Column {
        &self.columns_of(key.component)[usize::from(key.part)]
    }
}

/// The columns of a table that are not being written.
pub struct View<'a> {
    columns: Vec<Option<&'a Column>>,
    spans: &'a [Range<usize>],
}

impl<'a> View<'a> {
    pub fn ids(&self) -> &'a Column {
        self.columns[0].expect("ids are never split off")
    }

    pub fn column(&self, key: ColumnKey) -> Option<&'a Column> {
        let index = self.spans.get(key.component.index())?.clone().nth(key.part.into())?;
        self.columns[index]
    }
}

impl Index<ColumnKey> for View<'_> {
    type Output = Column;

    fn index(&self, key: ColumnKey) -> &Column {
        self.column(key).expect("the table has the column, and it is not being written")
    }
}

impl Column {
    /// The id in a row of [`Table::ids`].
    #[inline]
    pub fn id(&self, row: usize) -> EntityId {
        let [slot, generation] = self.words(row);
        EntityId::new(slot, generation)
    }
}
