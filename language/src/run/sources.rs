//! What the searches of a parallel system look in. Each is made once, before the system runs.

use super::arguments::{Ball, cell_of, cells_round, needed, step_offset};
use super::operands::Operands;
use crate::compiled::OwnWord;
use crate::ir::{FoundWord, Search, SearchKind, Word};
use crate::types::NO_ENTITY;
use rayon::prelude::*;
use std::mem::offset_of;
use std::sync::Arc;
use throng_engine::internal::{
    Buckets, Buffer, CellIndex, ComponentSet, Entry, Grid, LANES, Members, PIECE_ENTRIES, Places,
    Reach, State,
};
use throng_engine::{Contact, EntityId, Result, Vec3, World};

/// A cell's number times this, and a step, make its place.
pub const STEPS_A_CELL: usize = 8;

pub struct Source {
    pub search: Arc<Search>,
    pub index: Index,
    /// By place, each in `packs` packs. A position comes first if the search's offsets are read.
    pub records: Buffer,
    pub packs: usize,
    pub has_position: bool,
    /// For each word of the search, where in a record it is.
    pub spots: Vec<usize>,
}

pub enum Index {
    /// With the reach of a radius that is the same for all.
    Space(Arc<CellIndex>, Option<Reach>),
    /// By the number of a cell, or by a slot.
    Keyed(Arc<Buckets>, Option<Grid>),
    Grid(Grid),
    /// Whoever asks gets this error, or else nothing.
    Empty(Result<()>),
}

impl Source {
    pub fn new(world: &World, search: &Arc<Search>, radius: Option<f32>) -> Result<Self> {
        let state = world.state();
        let members = state.members(search.components, ComponentSet::default());
        let index = Index::new(world, search, &members, radius)?;
        let entries = match &index {
            Index::Space(index, _) => index.entries(),
            Index::Keyed(buckets, _) => buckets.entries(),
            Index::Grid(_) | Index::Empty(_) => &[],
        };
        let words = search.words();
        let has_position = words.iter().any(|it| matches!(it, FoundWord::Offset(_)));
        let mut stored = Vec::from_iter((0..3).map(FoundWord::Offset).filter(|_| has_position));
        let spot = |word: &FoundWord| match word {
            FoundWord::Offset(axis) => *axis,
            _ => {
                stored.push(*word);
                stored.len() - 1
            }
        };
        let spots = words.iter().map(spot).collect();
        let packs = stored.len().div_ceil(LANES);
        let mut records = state.buffers().take(entries.len() * packs)?;
        gather(&members, entries, &stored, records.as_flattened_mut());
        Ok(Self { search: search.clone(), index, records, packs, has_position, spots })
    }

    /// If it is a search by distance.
    #[inline(always)]
    pub fn space(&self) -> Option<&CellIndex> {
        if let Index::Space(index, _) = &self.index { Some(index) } else { None }
    }

    /// Where in its records a field is, if it has that for the very entities of `index`.
    pub fn spot_of(&self, index: &Arc<CellIndex>, (component, word): OwnWord) -> Option<usize> {
        let nth =
            self.search.words().iter().position(|it| *it == FoundWord::Field(component, word))?;
        matches!(&self.index, Index::Space(own, _) if Arc::ptr_eq(own, index))
            .then(|| self.spots[nth])
    }

    /// Adds the places of what one entity finds. Returns how many others it had to test.
    #[inline(always)]
    pub fn list(
        &self,
        state: &State,
        operands: &impl Operands,
        asker: EntityId,
        places: &mut Places,
    ) -> Result<usize> {
        let kind = self.search.kind;
        let subject =
            || if self.search.is_about_asker { Some(asker) } else { operands.maybe_entity() };
        match (&self.index, kind) {
            (Index::Space(index, shared), _) => {
                let Ball { center, radius, wanted } = Ball::of(kind, operands)?;
                let asker = asker.slot();
                return match (kind, shared) {
                    (SearchKind::Nearest, _) => {
                        index.list_nearest(center, (wanted, radius), asker, places)
                    }
                    (_, Some(reach)) => index.list(center, reach, asker, places),
                    (_, None) => index.list(center, &index.reach(radius), asker, places),
                };
            }
            (Index::Keyed(buckets, Some(grid)), _) => {
                let found = cell_of(grid, state, subject())?
                    .map_or(0..0, |cell| buckets.places(cell..cell + 1));
                places.extend(found.map(|it| it as u32))?;
            }
            (Index::Keyed(buckets, None), _) => {
                let (id, entries) =
                    (subject().map_or(NO_ENTITY, |it| it.to_bits().words()), buckets.entries());
                let key = state.slot_count().min(id[0] as usize);
                let is_its = |place: &usize| {
                    kind == SearchKind::Contacts || entries[*place].words[..2] == id
                };
                let found = buckets.places(key..key + 1);
                places.extend(found.clone().filter(is_its).map(|it| it as u32))?;
                return Ok(found.len());
            }
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                if let Some(cell) = cell_of(grid, state, subject())? {
                    places.extend(
                        cells_round(grid, cell, steps)
                            .map(|(cell, step)| (cell * STEPS_A_CELL + step) as u32),
                    )?;
                }
            }
            (Index::Empty(outcome), _) => outcome.clone()?,
            (Index::Grid(_), _) => unreachable!("only `adjacent` looks in the grid"),
        }
        Ok(0)
    }

    /// The `nth` word of the search, of what was found from `center`.
    pub fn word(&self, state: &State, place: usize, nth: usize, center: Vec3) -> u32 {
        let record = || self.records[place * self.packs..][..self.packs].as_flattened();
        let (cell, step) = (place / STEPS_A_CELL, place % STEPS_A_CELL);
        match (&self.index, self.search.words()[nth], self.search.kind) {
            (Index::Grid(grid), FoundWord::Id(half), _) => grid.id(cell).to_bits().words()[half],
            (Index::Grid(grid), FoundWord::Field(component, word), _) => {
                grid.column(state, (component, word)).get(cell)
            }
            (_, FoundWord::Offset(axis), SearchKind::Adjacent(steps)) => {
                step_offset(steps[step], axis)
            }
            (Index::Space(index, _), FoundWord::Offset(axis), _) => {
                let to = [0, 1, 2].map(|axis| f32::from_bits(record()[axis]).into());
                index.offsets(center.to_array().map(Into::into), to, true)[axis].as_array()[0]
                    .to_bits()
            }
            _ => record()[self.spots[nth]],
        }
    }
}

impl Index {
    fn new(world: &World, search: &Search, members: &Members, radius: Option<f32>) -> Result<Self> {
        let (state, slots) = (world.state(), world.state().slot_count());
        Ok(match search.kind {
            SearchKind::Near | SearchKind::Nearest => {
                let index = members.cell_index(radius)?;
                let shared = radius.map(|it| index.reach(it));
                Self::Space(index, shared)
            }
            SearchKind::Referring(component, word) => {
                let (id, key) = ([word, word + 1].map(|it| (component, it)), |it: &Entry| {
                    slots.min(it.words[0] as usize)
                });
                Self::Keyed(members.buckets(&id, slots + 1, key)?.into(), None)
            }
            SearchKind::Contacts => Self::Keyed(contacts(state, world.contacts()?)?.into(), None),
            SearchKind::Adjacent(_) | SearchKind::Inside => {
                match (needed(&state.grid()), search.kind) {
                    (Err(error), _) => Self::Empty(Err(error)),
                    (Ok(grid), SearchKind::Inside) => {
                        Self::Keyed(members.by_cell(grid)?, Some(*grid))
                    }
                    (Ok(grid), _) if grid.components(state).has_all(search.components) => {
                        Self::Grid(*grid)
                    }
                    _ => Self::Empty(Ok(())),
                }
            }
        })
    }
}

/// Each contact twice, under the slot of either side, if that side is still alive.
fn contacts(state: &State, contacts: &[Contact]) -> Result<Buckets> {
    let pieces = Vec::from_iter(contacts.chunks(PIECE_ENTRIES / 2));
    let (lens, slots) = (Vec::from_iter(pieces.iter().map(|it| 2 * it.len())), state.slot_count());
    let entry = |own: EntityId, other: EntityId, normal: Vec3, depth| {
        let ([slot, generation], words) =
            (other.to_bits().words(), normal.extend(depth).to_array().map(f32::to_bits));
        Entry {
            key: if state.is_alive(own) { own.slot() } else { slots as u32 },
            slot,
            generation,
            address: 0,
            words,
        }
    };
    Buckets::new(state.buffers(), &lens, slots + 1, &|piece, entries| {
        for (both, &Contact { a, b, normal, depth, .. }) in
            entries.as_chunks_mut().0.iter_mut().zip(pieces[piece])
        {
            *both = [
                entry(a, b, normal.into(), depth),
                entry(b, a, Vec3::ZERO - Vec3::from(normal), depth),
            ];
        }
    })
}

fn gather(members: &Members, entries: &[Entry], words: &[FoundWord], records: &mut [u32]) {
    const TASK_ENTRIES: usize = 4096;
    /// Their rows are anywhere, so the loads of this many are begun ahead.
    const AHEAD: usize = 12;
    let (width, mut fields, mut own) =
        (words.len().next_multiple_of(LANES), Vec::new(), Vec::new());
    for (spot, word) in words.iter().enumerate() {
        match *word {
            FoundWord::Field(id, word) => fields.push((spot, members.word((id, word)))),
            FoundWord::Id(half) => own.push((spot, offset_of!(Entry, slot) / 4 + half)),
            FoundWord::Offset(nth) | FoundWord::Contact(nth) => {
                own.push((spot, offset_of!(Entry, words) / 4 + nth))
            }
        }
    }
    let tasks =
        records.par_chunks_mut(TASK_ENTRIES * width.max(1)).zip(entries.par_chunks(TASK_ENTRIES));
    tasks.for_each(|(records, entries)| {
        for (nth, (record, entry)) in records.chunks_exact_mut(width).zip(entries).enumerate() {
            let (later, words): (_, &[u32; LANES]) =
                (entries.get(nth + AHEAD).unwrap_or(entry), bytemuck::cast_ref(entry));
            own.iter().for_each(|(spot, word)| record[*spot] = words[word % LANES]);
            for (spot, field) in &fields {
                field.prefetch(later.address);
                record[*spot] = field.get(entry.address);
            }
        }
    });
}
