//! The columns that a pass needs, and one block of them.

use crate::error::{Error, Result};
use crate::lanes::WordPack;
use crate::reflect::{Reflect, Texts};
use crate::state::{State, TypeRegistry};
use crate::store::{ColumnKey, ComponentSet, Table, WordAddress};
use std::sync::Arc;

/// The columns that a pass reads and writes, and the components that rule an entity out.
pub struct AccessSet {
    pub(super) registry: Arc<TypeRegistry>,
    pub(super) read: Vec<ColumnKey>,
    pub(super) written: Vec<ColumnKey>,
    /// Besides those that have the columns.
    pub(super) required: ComponentSet,
    pub(super) excluded: ComponentSet,
    /// If so, no column may change until the kernel has been through all.
    pub(super) reads_others: bool,
    /// Whether the kernel itself keeps the values of types made at run time in range.
    pub(super) checks_own_types: bool,
}

impl AccessSet {
    pub(crate) fn new(registry: &Arc<TypeRegistry>) -> Self {
        Self {
            registry: registry.clone(),
            read: Vec::new(),
            written: Vec::new(),
            required: ComponentSet::default(),
            excluded: ComponentSet::default(),
            reads_others: false,
            checks_own_types: false,
        }
    }

    pub(super) fn columns_of<T: Reflect>(
        &self,
    ) -> Result<impl Iterator<Item = ColumnKey> + use<T>> {
        let component = self.registry.id_of::<T>()?;
        Ok((0..T::COLUMN_WIDTHS.len() as u8).map(move |part| component.column(part)))
    }

    /// Returns the column's place in [`Block::read`].
    pub(super) fn read(&mut self, column: ColumnKey) -> Result<usize> {
        self.refuse_if(self.written.contains(&column), column)?;
        self.read.push(column);
        Ok(self.read.len() - 1)
    }

    /// Returns the column's place in [`Block::written`].
    pub(super) fn write(&mut self, column: ColumnKey) -> Result<usize> {
        self.refuse_if(self.written.contains(&column) || self.read.contains(&column), column)?;
        self.written.push(column);
        Ok(self.written.len() - 1)
    }

    /// Adds a word's column, unless it is there. All that are written must come first.
    pub(super) fn place(
        &mut self,
        WordAddress { column: key, word }: WordAddress,
        is_written: bool,
    ) -> Place {
        let is_written = is_written || self.written.contains(&key);
        let columns = if is_written { &mut self.written } else { &mut self.read };
        let column = columns.iter().position(|it| *it == key).unwrap_or_else(|| {
            columns.push(key);
            columns.len() - 1
        });
        Place { is_written, column, width: self.registry.layout().width(key), word }
    }

    pub(super) fn exclude<T: Reflect>(&mut self) -> Result<()> {
        self.excluded = self.excluded.with(self.registry.id_of::<T>()?);
        Ok(())
    }

    fn refuse_if(&self, is_repeated: bool, column: ColumnKey) -> Result<()> {
        let name = &self.registry.description(column.component).name;
        if is_repeated {
            Err(Error::invalid(format!("{name} is written, and also named a second time")))
        } else {
            Ok(())
        }
    }

    pub(crate) fn count(&self, state: &State) -> usize {
        state
            .store
            .tables()
            .filter(|(_, table)| self.fits(table))
            .map(|(_, table)| table.len())
            .sum()
    }

    pub(crate) fn fits(&self, table: &Table) -> bool {
        let has_all =
            self.read.iter().chain(&self.written).all(|column| table.has(column.component));
        has_all
            && table.components().has_all(self.required)
            && !table.components().has_any(self.excluded)
    }
}

/// One block's share of the declared columns.
pub struct Block<'a> {
    pub(super) rows: usize,
    /// Among all the blocks of the pass.
    pub(super) number: usize,
    pub(super) ids: &'a [[WordPack; 2]],
    pub(super) read: Vec<&'a [WordPack]>,
    pub(super) written: Vec<&'a mut [WordPack]>,
    pub(super) texts: &'a Texts,
    pub(super) state: Option<&'a State>,
}

impl<'a> Block<'a> {
    /// With no columns to write.
    pub(super) fn to_read(
        state: &'a State,
        table: &'a Table,
        index: usize,
        access: &AccessSet,
    ) -> Self {
        Self {
            rows: table.rows_in(index),
            number: index,
            ids: table.ids().block(index),
            read: access.read.iter().map(|key| table[*key].block_packs(index)).collect(),
            written: Vec::new(),
            texts: &state.texts,
            state: Some(state),
        }
    }
}

/// Where in a [`Block`] one word lies.
#[derive(Clone, Copy)]
pub(super) struct Place {
    is_written: bool,
    pub column: usize,
    pub width: usize,
    pub word: usize,
}

impl Place {
    #[inline(always)]
    pub fn packs<'b>(self, block: &'b Block) -> &'b [WordPack] {
        if self.is_written { block.written[self.column] } else { block.read[self.column] }
    }
}
