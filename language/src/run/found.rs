//! What one search has found for each lane of a strip. A round of its loop takes everybody's next.

use super::arguments::step_offset;
use super::lanes::{Mask, lanes_where, set_lanes};
use super::sources::{Index, STEPS_A_CELL, Source};
use crate::ir::{FoundWord, Reg, STRIP_LANES, SearchKind, Strip, Word};
use bytemuck::{cast, cast_slice_mut};
use std::cell::Cell;
use throng_engine::internal::{Grid, LANES, Places, State, WordPack};
use throng_engine::{Lanes, Vec3};
use wide::u32x8;

const GROUPS: usize = STRIP_LANES / LANES;

pub struct Found {
    pub places: Places,
    /// For each lane: where its places start, and how many they are.
    pub firsts: Strip,
    pub lens: Strip,
    pub round: u32,
    pub centers: [Strip; 3],
    /// Whether any offset may go round the edge of the world.
    pub may_wrap: bool,
    /// If the lanes are cells in a row: the first one's number, and those that are at no edge.
    /// Such a lane has no places, since its neighbours are a fixed way off.
    pub inner_cells: Option<(usize, Mask)>,
}

impl Default for Found {
    fn default() -> Self {
        let (places, zeros) = (Places::default(), Strip::ZEROS);
        Self {
            places,
            firsts: zeros,
            lens: zeros,
            round: 0,
            centers: [zeros; 3],
            may_wrap: false,
            inner_cells: None,
        }
    }
}

impl Found {
    /// Forgets the last search. Returns the lanes that need no list for this one.
    /// `first_cell` is the number of the first lane's entity, if the lanes are cells.
    pub fn begin(
        &mut self,
        source: &Source,
        first_cell: Option<usize>,
        arguments: &[Reg],
        registers: &[Strip],
    ) -> Mask {
        (self.places.len, self.round, self.may_wrap, self.inner_cells) = (0, 0, false, None);
        match (&source.index, source.search.kind, first_cell) {
            (Index::Space(..), ..) => {
                self.centers
                    .iter_mut()
                    .zip(arguments)
                    .for_each(|(to, from)| *to = registers[from.index()]);
            }
            (Index::Grid(grid), SearchKind::Adjacent(steps), Some(first))
                if source.search.is_about_asker =>
            {
                self.inner_cells = inner_cells(grid, first).map(|inner| (first, inner));
                self.lens.0.fill(steps.len() as u32);
            }
            _ => {}
        }
        self.inner_cells.map_or(0, |it| it.1)
    }

    #[inline(always)]
    pub fn center(&self, lane: usize) -> Vec3 {
        self.centers.each_ref().map(|it| f32::from_bits(it.0[lane])).into()
    }

    /// Gives the search's words to the `active` lanes that have another, and returns those.
    #[inline(never)]
    pub fn next(
        &mut self,
        source: &Source,
        state: &State,
        active: Mask,
        to: &[Reg],
        registers: &mut [Strip],
    ) -> Mask {
        let going = match (self.inner_cells, source.search.kind) {
            (Some((_, Mask::MAX)), SearchKind::Adjacent(steps)) => {
                if (self.round as usize) < steps.len() { active } else { 0 }
            }
            _ => active & lanes_where(&self.lens, |it| it.simd_gt(u32x8::splat(self.round))),
        };
        match (&source.index, source.search.kind) {
            _ if going == 0 || to.is_empty() => {}
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                for (word, reg) in source.search.words().iter().zip(to) {
                    self.read_cells(
                        (state, grid),
                        steps,
                        *word,
                        going,
                        &mut registers[reg.index()],
                    );
                }
            }
            // A constant spares each lane a multiplication.
            _ if source.packs == 1 => self.read_records(source, 1, going, to, registers),
            _ => self.read_records(source, source.packs, going, to, registers),
        }
        self.round += 1;
        going
    }

    #[inline(always)]
    fn read_cells(
        &self,
        (state, grid): (&State, &Grid),
        steps: &[[i32; 2]],
        word: FoundWord,
        going: Mask,
        to: &mut Strip,
    ) {
        let inner = self.inner_cells.map(|(first, _)| {
            let step @ [dx, dy] = steps[self.round as usize];
            (first.wrapping_add_signed(dy as isize * grid.width as isize + dx as isize), step)
        });
        let listed = set_lanes(going & !self.inner_cells.map_or(0, |it| it.1)).map(|lane| {
            let place = self.places.all()[(self.firsts.0[lane] + self.round) as usize] as usize;
            (lane, place / STEPS_A_CELL, place % STEPS_A_CELL)
        });
        match word {
            FoundWord::Field(component, word) => {
                let column = grid.column(state, (component, word));
                inner.inspect(|(first, _)| column.copy(*first, &mut to.0));
                listed.for_each(|(lane, cell, _)| to.0[lane] = column.get(cell));
            }
            FoundWord::Id(half) => {
                let id = |cell| grid.id(cell).to_bits().words()[half];
                inner.inspect(|(first, _)| {
                    to.0.iter_mut().zip(*first..).for_each(|(to, cell)| *to = id(cell))
                });
                listed.for_each(|(lane, cell, _)| to.0[lane] = id(cell));
            }
            FoundWord::Offset(axis) | FoundWord::Contact(axis) => {
                inner.inspect(|(_, step)| to.0.fill(step_offset(*step, axis)));
                listed.for_each(|(lane, _, step)| to.0[lane] = step_offset(steps[step], axis));
            }
        }
    }

    #[inline(always)]
    fn read_records(
        &self,
        source: &Source,
        packs: usize,
        going: Mask,
        to: &[Reg],
        registers: &mut [Strip],
    ) {
        let (places, records) = (&self.places.all()[..self.places.len], &source.records[..]);
        let Some(last_place) = places.len().checked_sub(1) else { return };
        let registers =
            Cell::from_mut(cast_slice_mut::<_, WordPack>(registers)).as_slice_of_cells();
        let registers: &[[Cell<WordPack>; GROUPS]] = registers.as_chunks().0;
        let (round, last_place) = (u32x8::splat(self.round), u32x8::splat(last_place as u32));
        for pack in 0..packs {
            let mut strips = [None; LANES];
            for (spot, reg) in source.spots.iter().zip(to).filter(|(spot, _)| *spot / LANES == pack)
            {
                strips[spot % LANES] = Some(&registers[reg.index()]);
            }
            let has_offsets = pack == 0 && source.has_position;
            for (group, bits) in going.to_le_bytes().into_iter().enumerate() {
                if bits == 0 {
                    continue;
                }
                // A lane that has ended reads some other lane's place, which does no harm.
                let own = (u32x8::from(self.firsts.group(group)) + round).min(last_place);
                let mut rows = [Lanes::ZERO; LANES];
                for (row, at) in rows.iter_mut().zip(own.to_array()) {
                    *row = cast(records[places[at as usize] as usize * packs + pack]);
                }
                let mut words = Lanes::transpose(rows);
                if has_offsets {
                    let center = |axis: usize| cast(self.centers[axis].group(group));
                    let (from, [x, y, z, ..]): ([Lanes; 3], _) =
                        ([center(0), center(1), center(2)], words);
                    [words[0], words[1], words[2]] = match &source.index {
                        Index::Space(index, _) if self.may_wrap => index.offsets(from, [x, y, z]),
                        _ => [x - from[0], y - from[1], z - from[2]],
                    };
                }
                for (strip, word) in strips.iter().zip(words) {
                    strip.inspect(|it| it[group].set(cast(word)));
                }
            }
        }
    }
}

/// Of the cells from the number `first` on, those that are at no edge, unless some are in the first
/// or the last row.
fn inner_cells(grid: &Grid, first: usize) -> Option<Mask> {
    if first <= grid.width || first + STRIP_LANES + grid.width >= grid.width * grid.height {
        return None;
    }
    // Each of these lanes is the last of a row, and the one after it the first of the next.
    let lasts = (grid.width - 1 - first % grid.width..STRIP_LANES).step_by(grid.width);
    Some(
        !lasts
            .fold(Mask::from(first.is_multiple_of(grid.width)), |edges, lane| edges | 0b11 << lane),
    )
}
