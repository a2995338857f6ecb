//! A world as bytes, and back. `docs/saves.md` describes the format.

mod claimed;
mod envelope;
mod format1;
mod header;
mod list;
mod load;
mod migration;
mod physics;
mod records;

pub use load::OpenedSave;

use crate::lanes::{LANES, WordPack};
use crate::physics::PhysicsPipeline;
use crate::state::State;
use crate::store::{Column, Table};
use header::{Header, SavedResource, SavedTable, SavedType};
use rayon::prelude::*;
use records::PhysicsRecords;
use std::io::{self, Write};

const _: () = assert!(cfg!(target_endian = "little"), "saves hold columns as they lie in memory");

/// A copy of a world's state, which another thread can write out while the world goes on.
pub struct Snapshot {
    header: Header,
    /// Each slot's generation.
    generations: Vec<u32>,
    /// The columns of each of the header's tables in turn.
    columns: Vec<Vec<WordPack>>,
    physics: PhysicsRecords,
}

impl Snapshot {
    pub(crate) fn of(state: &State, physics: &PhysicsPipeline) -> Self {
        let tables: Vec<&Table> = state.store.tables().map(|(_, table)| table).collect();
        let columns: Vec<&Column> = tables.iter().flat_map(|table| table.all_columns()).collect();
        let (columns, (physics, generations)) = rayon::join(
            || columns.into_par_iter().map(copy).collect(),
            || (PhysicsRecords::of(physics), state.store.slots().generations().collect()),
        );
        Self { header: header(state, &tables, &physics), generations, columns, physics }
    }

    /// The most that taking one and writing it allocates.
    pub(crate) fn bytes_for(state: &State, physics: &PhysicsPipeline) -> usize {
        // Contacts are listed, made into records, and encoded.
        let program = state.program().map_or(0, |it| it.saved_bytes_max());
        state.store.bytes() + 3 * physics.state_bytes() + 2 * state.texts.bytes() + program
    }

    /// The bytes that every save starts with.
    pub const MAGIC: [u8; 8] = envelope::MAGIC;

    /// The size of its columns, which are most of a save.
    #[doc(hidden)]
    pub fn column_bytes(&self) -> usize {
        self.columns.iter().map(|packs| size_of_val(&**packs)).sum()
    }

    /// Writes the save.
    pub fn write_to(&self, out: impl Write) -> io::Result<()> {
        let header = postcard::to_stdvec(&self.header).map_err(io::Error::other)?;
        let columns = self.columns.iter().map(|packs| bytemuck::cast_slice(packs));
        let lists = self.physics.lists().map(|list| list.words());
        let sections = [&header[..], bytemuck::cast_slice(&self.generations)].into_iter();
        let sections =
            sections.chain(columns).chain(lists.iter().map(|it| bytemuck::cast_slice(it)));
        envelope::seal(&sections.collect::<Vec<&[u8]>>(), out)
    }
}

/// With the lanes past the last row zeroed, so that nothing of a removed entity is saved.
fn copy(column: &Column) -> Vec<WordPack> {
    let mut packs = column.packs().to_vec();
    let (last_group, live) = (packs.len() - column.width(), (column.len() - 1) % LANES + 1);
    packs[last_group..].iter_mut().for_each(|pack| pack[live..].fill(0));
    packs
}

fn header(state: &State, tables: &[&Table], physics: &PhysicsRecords) -> Header {
    let components = state.registry.components().iter();
    let resources = state.registry.resource_descriptions().zip(&state.resources);
    let texts = state.texts.all().into_iter().zip(state.used_texts());
    Header {
        engine_version: env!("CARGO_PKG_VERSION").into(),
        tick: state.tick,
        seed: state.seed,
        draws: state.draws,
        texts: texts.map(|(text, is_used)| if is_used { text } else { "".into() }).collect(),
        components: components.map(|it| SavedType::new(it, it.column_widths.clone())).collect(),
        resources: resources
            .filter_map(|(it, record)| Some(SavedResource::new(it, record.as_ref()?)))
            .collect(),
        tables: tables.iter().map(|table| SavedTable::new(table)).collect(),
        lists: physics.lists().map(|list| list.saved_type()).into(),
        program: state.program().map(|it| it.saved(&state.texts)),
    }
}
