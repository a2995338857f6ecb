//! legion, and the pointers into it. No other module knows how columns are allocated.
//!
//! legion tells columns apart by their Rust types, and a type made at run time has none. So each
//! column of a layout takes one of a pool of marker types, and is a run of word packs under that
//! name, however wide it is. legion's entities and queries are never used: rows are found through
//! [`Slots`](super::slots::Slots), and so can be moved freely.
#![allow(unsafe_code)]

use super::column_memory::ColumnMemory;
use super::layout::{ColumnType, ComponentSet, Layout};
use super::table::{Table, TableId};
use crate::huge_pages;
use crate::lanes::{LANES, WordPack};
use legion::query::{FilterResult, LayoutFilter};
use legion::storage::{
    ArchetypeIndex, ArchetypeSource, ArchetypeWriter, ComponentSource, ComponentTypeId,
    EntityLayout, IntoComponentSource, PackedStorage,
};
use rustc_hash::FxHashMap;
use std::ptr::NonNull;

/// One for each column that a layout may have.
#[repr(transparent)]
struct Marker<const HIGH: usize, const LOW: usize>(WordPack);

fn marker_of(column: &ColumnType) -> ComponentTypeId {
    macro_rules! pool {
        ($($digit:literal)*) => {{
            const fn row<const HIGH: usize>() -> &'static [fn() -> ComponentTypeId] {
                &[$(ComponentTypeId::of::<Marker<HIGH, $digit>>),*]
            }
            [$(row::<$digit>()),*]
        }};
    }
    let pool = const { pool!(0 1 2 3 4 5 6 7 8 9 10 11) };
    pool[column.place / pool.len()][column.place % pool.len()]()
}

/// A table for each set of components that some entity has had.
#[derive(Default)]
pub struct Archetypes {
    tables: Vec<Table>,
    by_components: FxHashMap<ComponentSet, TableId>,
    legion: legion::World,
}

impl Archetypes {
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub fn tables_mut(&mut self) -> &mut [Table] {
        &mut self.tables
    }

    /// Some of the tables, in the same order and with no room to spare.
    pub fn copied(&self, layout: &Layout, includes: impl Fn(&Table) -> bool) -> Self {
        let mut copy = Self::default();
        for source in self.tables.iter().filter(|table| includes(table)) {
            let id = copy.reserve(layout, source.components(), source.len());
            let table = &mut copy.tables[id.index()];
            table.set_len(source.len());
            for (to, from) in table.all_columns_mut().iter_mut().zip(source.all_columns()) {
                to.packs_mut().copy_from_slice(from.packs());
            }
        }
        copy
    }

    /// How many more rows the table for `components` has room for.
    pub fn spare_rows(&self, components: ComponentSet) -> usize {
        let table = self.by_components.get(&components).map(|id| &self.tables[id.index()]);
        table.map_or(0, |table| table.capacity() - table.len())
    }

    /// The table for `components`, with room for `additional` more rows.
    pub fn reserve(
        &mut self,
        layout: &Layout,
        components: ComponentSet,
        additional: usize,
    ) -> TableId {
        let id = *self.by_components.entry(components).or_insert_with(|| {
            self.tables.push(Table::new(layout, components));
            TableId::new(self.tables.len() - 1)
        });
        let table = &mut self.tables[id.index()];
        let missing = (table.len() + additional).saturating_sub(table.capacity());
        if missing == 0 {
            return id;
        }
        // legion grows a column to the exact size, so the headroom is ours to add.
        let groups = missing.max(table.capacity() / 6).div_ceil(LANES);
        let columns: Vec<ColumnType> = layout.columns(components).collect();
        // The first group shows where each column is, while the rest has yet to be written.
        let first = ZeroedGroups { columns: &columns, room: groups, groups: 1 };
        for (column, packs) in columns.iter().zip(first.append_to(&mut self.legion)) {
            huge_pages::ask_for(
                packs.as_ptr().cast::<WordPack>(),
                packs.len() + (groups - 1) * column.width,
            );
        }
        let rest = ZeroedGroups { columns: &columns, room: groups - 1, groups: groups - 1 };
        table.rebind(rest.append_to(&mut self.legion).map(|packs| {
            // SAFETY: legion has initialised the packs, and touches them only in the calls above,
            // after which every column of the table is renewed here. The table lives no longer
            // than this legion world does.
            unsafe { ColumnMemory::new(packs) }
        }));
        id
    }
}

/// Groups of zeros for the archetype that has exactly these columns.
#[derive(Clone, Copy)]
struct ZeroedGroups<'a> {
    columns: &'a [ColumnType],
    /// How many to make room for, and how many of those to write.
    room: usize,
    groups: usize,
}

impl ZeroedGroups<'_> {
    /// Returns all the packs of each column.
    fn append_to(self, legion: &mut legion::World) -> impl Iterator<Item = NonNull<[WordPack]>> {
        let mut archetype = ArchetypeIndex(0);
        legion.extend(Source { zeros: self, archetype: &mut archetype });
        self.columns.iter().map(move |column| {
            let storage = legion.components().get(marker_of(column));
            // SAFETY: the `&mut` excludes every other borrow of this world's columns.
            let raw = storage.and_then(|storage| unsafe { storage.get_mut_raw(archetype) });
            let (start, packs) = raw.expect("the archetype was just extended with this column");
            let start = NonNull::new(start.cast()).expect("legion allocated the column");
            NonNull::slice_from_raw_parts(start, packs)
        })
    }
}

struct Source<'a> {
    zeros: ZeroedGroups<'a>,
    /// Receives the archetype's index.
    archetype: &'a mut ArchetypeIndex,
}

struct ExactColumns(Vec<ComponentTypeId>);

impl LayoutFilter for ExactColumns {
    fn matches_layout(&self, columns: &[ComponentTypeId]) -> FilterResult {
        FilterResult::Match(columns == self.0)
    }
}

impl ArchetypeSource for Source<'_> {
    type Filter = ExactColumns;

    fn filter(&self) -> ExactColumns {
        ExactColumns(self.zeros.columns.iter().map(marker_of).collect())
    }

    fn layout(&mut self) -> EntityLayout {
        let mut layout = EntityLayout::new();
        for column in self.zeros.columns {
            let storage = || Box::new(PackedStorage::<WordPack>::default()) as _;
            // SAFETY: a marker is transparently a `WordPack`.
            unsafe { layout.register_component_raw(marker_of(column), storage) };
        }
        layout
    }
}

impl ComponentSource for Source<'_> {
    fn push_components(
        &mut self,
        writer: &mut ArchetypeWriter<'_>,
        _: impl Iterator<Item = legion::Entity>,
    ) {
        static ZEROS: [WordPack; 256] = [[0; LANES]; _];
        *self.archetype = writer.archetype().index();
        for column in self.zeros.columns {
            let (mut storage, packs) = (
                writer.claim_components_unknown(marker_of(column)),
                self.zeros.groups * column.width,
            );
            storage.ensure_capacity(self.zeros.room * column.width);
            for done in (0..packs).step_by(ZEROS.len()) {
                // SAFETY: the storage is of `WordPack`s, and no more are copied than `ZEROS` has.
                unsafe {
                    storage.extend_memcopy_raw(ZEROS.as_ptr().cast(), ZEROS.len().min(packs - done))
                };
            }
        }
    }
}

impl IntoComponentSource for Source<'_> {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}
