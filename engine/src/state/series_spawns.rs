//! Makes an entity, or a record, of each row of some [`Series`].

use super::State;
use super::precision::Provenance;
use super::rules;
use super::spawn::SpawnLayout;
use crate::entity::EntityId;
use crate::error::{Error, Result, catch_panic};
use crate::memory;
use crate::reflect::{
    DataType, Draw, Generators, PackedJson, Part, Patch, RowName, Scalar, Series, SeriesPatch,
    join_words,
};
use crate::store::{ComponentId, ComponentSet};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Each takes a table of the store.
const COMPONENT_SETS_MAX: usize = 1_024;

/// Values for new entities.
pub struct NewRows<'a> {
    /// How many there are.
    pub count: usize,
    /// By path. A row lacks a component if it has no value in any of its columns.
    pub columns: Vec<(String, Series)>,
    /// The ids by which its fields name its rows, if not by the world's own.
    pub ids: Option<Series>,
    /// For messages.
    pub row_name: RowName<'a>,
}

/// What each component gets: first what all rows share, and then each row's own.
type Patches = BTreeMap<ComponentId, (Option<Patch>, SeriesPatch)>;

impl State {
    /// Every entity also gets `shared`, as in [`Self::spawn_many`]. The ids are in the order of the rows.
    pub fn spawn_rows(
        &mut self,
        rows: NewRows,
        shared: impl Into<PackedJson>,
        seed: Option<u64>,
    ) -> Result<Vec<EntityId>> {
        self.clean_up();
        let (count, row_name) = (rows.count, rows.row_name);
        self.check_room(ComponentSet::default(), count)?;
        let shared = self.compile_components(shared.into().root(), Generators::Allowed(count))?;
        let ids = Vec::from_iter(self.store.slots().next_ids().take(count));
        let is_generated = shared.iter().any(|it| it.1.is_generated());
        let patches = self.compile_rows(rows, shared, &ids)?;
        let drawn_seed = seed.unwrap_or_else(|| self.next_seed());
        let transaction = self.begin();
        let inserted = by_components(&patches, count).and_then(|sets| {
            sets.into_iter().try_for_each(|(given, rows)| {
                self.insert_rows(given, &rows, (&patches, drawn_seed), &ids, row_name)
            })
        });
        self.draws += u64::from(seed.is_none() && is_generated);
        match inserted {
            Ok(()) => self.commit(transaction),
            Err(_) => self.roll_back(transaction),
        }
        inserted.map(|()| ids)
    }

    /// The record of one component for each row, one after another. Each column is of that component.
    pub fn records_of(&self, component: ComponentId, rows: NewRows) -> Result<Vec<u32>> {
        let (description, count, row_name) =
            (self.registry.description(component), rows.count, rows.row_name);
        let patches = self.compile_rows(
            NewRows { ids: None, ..rows },
            vec![(component, Patch::default())],
            &[],
        )?;
        memory::claim(count * description.words() * size_of::<u32>())?;
        let mut records = description.default.repeat(count);
        for (row, record) in records.chunks_mut(description.words()).enumerate() {
            patches[&component].1.apply(row, record);
            description.check(record, &self.texts).map_err(|error| error.at(row_name(row)))?;
        }
        Ok(records)
    }

    fn compile_rows(
        &self,
        rows: NewRows,
        shared: Vec<(ComponentId, Patch)>,
        new_ids: &[EntityId],
    ) -> Result<Patches> {
        let NewRows { count, columns, ids, row_name } = rows;
        let mut patches = Patches::from_iter(
            shared.into_iter().map(|(id, it)| (id, (Some(it), SeriesPatch::default()))),
        );
        let mut renumbering = None;
        for (text, series) in columns {
            let (component, path) = self.registry.path(&text)?;
            let mut part = Part::new(&path, series, count, &self.texts, row_name)?;
            if let (Some(old_ids), Some((_, Scalar::Entity { .. }))) =
                (&ids, path.data_type.shape())
            {
                let new =
                    renumbering.take().map_or_else(|| renumber(old_ids, new_ids, row_name), Ok)?;
                point_at_new(&mut part, renumbering.insert(new), &|row| {
                    format!("{}, column {text}", row_name(row))
                })?;
            }
            patches.entry(component).or_default().1.add(&text, part)?;
        }
        for (component, (shared, own)) in &patches {
            let description = self.registry.description(*component);
            let has_required = matches!(&description.data_type, DataType::Struct(fields) if fields.iter().any(|it| it.required));
            let has_it = |row: &usize| shared.is_some() || own.parts.iter().any(|it| it.has(*row));
            for row in (0..count).take_while(|_| has_required).filter(has_it) {
                let mut patch = own.patch(row);
                patch.append(shared.clone().unwrap_or_default());
                description.check_complete(&patch).map_err(|error| error.at(row_name(row)))?;
            }
        }
        Ok(patches)
    }

    fn insert_rows(
        &mut self,
        given: ComponentSet,
        rows: &[u32],
        (patches, seed): (&Patches, u64),
        ids: &[EntityId],
        row_name: RowName,
    ) -> Result<()> {
        let blame = |place: usize| move |error: Error| error.at(row_name(rows[place] as usize));
        let layout = SpawnLayout::new(&self.registry, given, Provenance::New).map_err(blame(0))?;
        rules::check_spawn(layout.components)?;
        self.check_room(layout.components, rows.len())?;
        self.check_undo_room(rows.len(), 0)?;
        let patches = Vec::from_iter(given.iter().map(|it| (layout.span(it), &patches[&it])));
        let (Self { store, registry, texts, .. }, mut ids) =
            (self, rows.iter().map(|row| ids[*row as usize]));
        let next_id = |_: &mut _| ids.next().expect("there is one for each row");
        let inserted =
            store.insert_many_as(next_id, layout.components, rows.len(), |place, records| {
                let row = rows[place] as usize;
                records.copy_from_slice(&layout.defaults);
                for (span, (shared, own)) in &patches {
                    shared.iter().for_each(|it| {
                        it.apply(&mut records[span.clone()], Draw { seed, place: row })
                    });
                    own.apply(row, &mut records[span.clone()]);
                }
                catch_panic(|| layout.check(records, registry, texts)).map_err(blame(place))
            });
        inserted.map(drop)
    }
}

/// The rows that have each set of components.
fn by_components(patches: &Patches, count: usize) -> Result<BTreeMap<ComponentSet, Vec<u32>>> {
    let is_everywhere = |(shared, own): &(Option<Patch>, SeriesPatch)| {
        shared.is_some() || own.parts.iter().any(|it| it.present.is_none())
    };
    let (common, optional): (Vec<_>, Vec<_>) = patches.iter().partition(|it| is_everywhere(it.1));
    let (common, mut sets) =
        (ComponentSet::from_iter(common.iter().map(|it| *it.0)), BTreeMap::<_, Vec<u32>>::new());
    for row in 0..count {
        let own = optional.iter().filter(|(_, (_, own))| own.parts.iter().any(|it| it.has(row)));
        sets.entry(own.fold(common, |set, it| set.with(*it.0))).or_default().push(row as u32);
        if sets.len() > COMPONENT_SETS_MAX {
            return Err(Error::limit(format!(
                "the rows may have {COMPONENT_SETS_MAX} different sets of components at most"
            )));
        }
    }
    Ok(sets)
}

fn renumber(old: &Series, new: &[EntityId], row_name: RowName) -> Result<FxHashMap<u64, EntityId>> {
    memory::claim(new.len() * 4 * size_of::<u64>())?;
    let mut ids = FxHashMap::default();
    for (row, id) in new.iter().enumerate().filter(|it| old.has(it.0)) {
        let old = old.cells.number(row);
        if ids.insert(old as u64, *id).is_some() || old < 0.0 || old.fract() != 0.0 {
            return Err(Error::invalid(format!(
                "{}, column entity: {old} is no id, or another row has it",
                row_name(row)
            )));
        }
    }
    Ok(ids)
}

fn point_at_new(part: &mut Part, ids: &FxHashMap<u64, EntityId>, cell_name: RowName) -> Result<()> {
    let Part { words, present, width, .. } = part;
    for (place, cell) in words.as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let (row, old) = (place * 2 / *width, join_words(cell));
        if old != Scalar::NO_ENTITY && present.as_ref().is_none_or(|it| it[row]) {
            let stray = || {
                Error::invalid(format!(
                    "{}: no row has {old} in the column entity; -1 stands for none",
                    cell_name(row)
                ))
            };
            let new = ids.get(&old).ok_or_else(stray)?;
            *cell = [new.slot(), new.generation()];
        }
    }
    Ok(())
}
