//! A new world from a save. Nothing in the file is trusted: a count sizes an allocation only once
//! the bytes that it speaks of have been seen, and every value is checked as the wire would.

use super::envelope::{self, Sections, damaged};
use super::format1;
use super::header::{Header, SavedResource, SavedTable, SavedType};
use super::migration::{Migration, Source};
use super::records::{COUNT_MAX, PhysicsRecords};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::lanes::{LANES, WordPack};
use crate::memory;
use crate::physics::PhysicsPipeline;
use crate::reflect::{Description, Texts};
use crate::state::{SavedProgram, State, TypeRegistry, rules};
use crate::store::{Column, ComponentId, ComponentSet, Slots, Store};
use rayon::prelude::*;
use std::sync::Arc;

/// How many times its length a header takes besides its lists: for strings, and for a migration.
const HEADER_GROWTH: usize = 3;

/// A save that is whole, and whose header has been read.
pub struct OpenedSave<'a> {
    header: Header,
    physics: PhysicsRecords,
    sections: Sections<'a>,
}

impl<'a> OpenedSave<'a> {
    pub fn new(save: &'a [u8]) -> Result<Self> {
        let (version, mut sections) = envelope::open(save)?;
        let header = sections.take()?;
        memory::claim(HEADER_GROWTH * header.len())?;
        let read = match version {
            1 => format1::migrate(header),
            _ => postcard::from_bytes(header).map(|header| (header, PhysicsRecords::default())),
        };
        let (header, physics): (Header, _) = read.map_err(|error| match error {
            postcard::Error::SerdeDeCustom => {
                Error::limit("out of memory: the process has no room for the save's header")
            }
            _ => damaged("its header is unreadable"),
        })?;
        if header.tick.max(header.draws) > COUNT_MAX {
            return Err(damaged("its tick is out of range"));
        }
        Ok(Self { header, physics, sections })
    }

    pub fn take_program(&mut self) -> Option<SavedProgram> {
        self.header.program.take()
    }

    pub fn restore(
        self,
        registry: Arc<TypeRegistry>,
        max_entities: usize,
    ) -> Result<(State, PhysicsPipeline)> {
        let Self { header, mut physics, mut sections } = self;
        let mut state = State::new(registry, header.seed, max_entities);
        (state.tick, state.draws) = (header.tick, header.draws);
        state.store =
            Store::new(state.registry.layout().clone(), saved_slots(&state, sections.take()?)?);
        let handles = intern_all(&state, &header.texts)?;
        for resource in &header.resources {
            restore_resource(&mut state, resource, &handles)?;
        }
        for table in &header.tables {
            restore_table(&mut state, table, &header.components, &handles, &mut sections)?;
        }
        for (place, saved) in header.lists.iter().enumerate() {
            if header.lists[..place].iter().any(|earlier| earlier.name == saved.name) {
                return Err(damaged("a list is there twice"));
            }
            let unknown = || Error::unknown("list", &saved.name, []).at("the save");
            let list = physics.lists_mut().into_iter().find(|list| list.name() == saved.name);
            list.ok_or_else(unknown)?.read(saved, sections.take()?)?;
        }
        sections.finish()?;
        state.check_every_row()?;
        memory::claim(physics.restored_bytes())?;
        Ok((state, physics.restore().ok_or_else(|| damaged("its contacts are impossible"))?))
    }
}

fn saved_slots(state: &State, section: &[u8]) -> Result<Slots> {
    let generations = section.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes));
    if generations.clone().any(|it| it > EntityId::GENERATION_END) {
        return Err(damaged("a generation is out of range"));
    }
    // A worn-out slot can hold no entity, so it does not count against the limit.
    let usable = generations.clone().filter(|it| *it < EntityId::GENERATION_END).count();
    match state.max_entities {
        max if usable > max => Err(Error::limit(format!(
            "the save has {usable} slots, past the limit of {max} entities"
        ))),
        _ => Ok(Slots::with_generations(generations)),
    }
}

fn intern_all(state: &State, texts: &[Arc<str>]) -> Result<Arc<[u32]>> {
    let intern = |text: &Arc<str>| {
        let fits = state.texts.bytes() <= Texts::TOTAL_BYTES_MAX;
        fits.then(|| state.texts.intern(text))
            .ok_or_else(|| Error::limit("the save holds too much text"))
    };
    texts.iter().map(intern).collect()
}

fn restore_resource(state: &mut State, saved: &SavedResource, handles: &Arc<[u32]>) -> Result<()> {
    let SavedResource { saved_type, record } = saved;
    let (index, description) =
        find("resource", state.registry.resource_descriptions(), saved_type)?;
    if saved_type.widths != [record.len()] {
        return Err(damaged(format_args!("{} has the wrong length", description.name)));
    }
    let record = Migration::new(saved_type, description, handles)?.record(record)?;
    description.check(&record, &state.texts)?;
    state.resources[index] = Some(record);
    Ok(())
}

fn restore_table(
    state: &mut State,
    table: &SavedTable,
    types: &[SavedType],
    handles: &Arc<[u32]>,
    sections: &mut Sections,
) -> Result<()> {
    let ids = SavedColumn::take(sections, 2, table.rows)?;
    let mut parts = Vec::new();
    for &index in &table.components {
        let saved = types.get(index).ok_or_else(|| damaged("a table has a nameless component"))?;
        let (index, description) = find("component", state.registry.components().iter(), saved)?;
        let columns =
            saved.widths.iter().map(|width| SavedColumn::take(sections, *width, table.rows));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        parts.push((
            ComponentId(index as u8),
            Migration::new(saved, description, handles)?,
            columns,
        ));
    }
    parts.sort_by_key(|(component, ..)| *component);
    let components: ComponentSet = parts.iter().map(|(component, ..)| *component).collect();
    rules::check_components(&state.registry, components)?;
    let is_repeated = state.store.tables().any(|(_, other)| other.components() == components);
    if is_repeated || components.iter().count() != parts.len() {
        return Err(damaged("a table or a component is there twice"));
    }
    if table.rows > state.store.slots().generations().len() - state.store.len() {
        return Err(damaged("it has more entities than slots"));
    }
    // No room is kept for a copy, since the file is one. So what was saved can be loaded.
    memory::claim(table.rows * state.store.row_bytes(components))?;

    let id_words = [Source::Copy(0), Source::Copy(1)];
    let mut jobs = vec![(&id_words[..], std::slice::from_ref(&ids))];
    for (component, migration, columns) in &parts {
        let mut sources = &migration.0[..];
        for column in state.registry.layout().of(*component) {
            jobs.extend(sources.split_off(..column.width).map(|sources| (sources, &columns[..])));
        }
    }
    let stray = state.store.insert_table(components, table.rows, |columns| {
        let filled = columns
            .par_iter_mut()
            .zip(jobs)
            .map(|(column, (sources, saved))| fill(column, sources, saved));
        filled.collect::<Vec<_>>().into_iter().collect::<Result<()>>()
    })?;
    stray.map_or(Ok(()), |entity| {
        Err(damaged(format_args!("entity {entity} does not own its slot")))
    })
}

/// Today's type with a saved type's name, and its place. Unreflected types count.
fn find<'a>(
    kind: &str,
    types: impl Iterator<Item = &'a Description> + Clone,
    saved: &SavedType,
) -> Result<(usize, &'a Description)> {
    let found = types.clone().enumerate().find(|(_, it)| it.name == &saved.name);
    found.ok_or_else(|| {
        Error::unknown(kind, &saved.name, types.map(|it| it.name.as_str())).at("the save")
    })
}

struct SavedColumn<'a> {
    /// A file's bytes have no alignment.
    packs: &'a [[u8; size_of::<WordPack>()]],
    width: usize,
}

impl<'a> SavedColumn<'a> {
    fn take(sections: &mut Sections<'a>, width: usize, rows: usize) -> Result<Self> {
        match sections.take()?.as_chunks() {
            (packs, [])
                if !packs.is_empty()
                    && Some(packs.len()) == rows.div_ceil(LANES).checked_mul(width) =>
            {
                Ok(Self { packs, width })
            }
            _ => Err(damaged("a column has the wrong length")),
        }
    }

    /// One word of a record whose columns are these, for eight entities.
    #[inline]
    fn pack(columns: &[Self], group: usize, mut word: usize) -> WordPack {
        for column in columns {
            if word < column.width {
                return bytemuck::cast(column.packs[group * column.width + word]);
            }
            word -= column.width;
        }
        unreachable!("a migration takes only words that lie in the saved record")
    }
}

fn fill(column: &mut Column, sources: &[Source], saved: &[SavedColumn]) -> Result<()> {
    for (group, packs) in column.packs_mut().chunks_exact_mut(sources.len()).enumerate() {
        for (pack, source) in packs.iter_mut().zip(sources) {
            match source {
                Source::Default(word) => *pack = [*word; LANES],
                Source::Copy(word) => *pack = SavedColumn::pack(saved, group, *word),
                Source::Lookup(word, _) => {
                    for (word, index) in pack.iter_mut().zip(SavedColumn::pack(saved, group, *word))
                    {
                        *word = source.word(|_| index)?;
                    }
                }
            }
        }
    }
    Ok(())
}
