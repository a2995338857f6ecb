//! What one search has found for each lane of a strip. A round of its loop takes everybody's next.

use super::arguments::{cell_of, step_offset};
use super::lanes::{Mask, lanes_that, lanes_where, set_lanes};
use super::sources::{Index, STEPS_A_CELL, Source};
use crate::ir::{FoundWord, Reg, STRIP_LANES, SearchKind, Strip, Word};
use bytemuck::{cast, cast_slice_mut};
use std::cell::Cell;
use throng_engine::internal::{Grid, LANES, Places, State, WordPack};
use throng_engine::{EntityId, Lanes, Vec3};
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
    /// The lanes that have no places. Their `firsts` are a place itself, after which the others
    /// follow, or a cell at no edge, whose neighbours are a fixed way off.
    listless: Mask,
    /// If the lanes are cells in a row, the first one's number, in place of `firsts`.
    row: Option<usize>,
}

/// What a strip gives to a search.
pub struct Arguments<'a> {
    pub regs: &'a [Reg],
    pub registers: &'a [Strip],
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
            listless: 0,
            row: None,
        }
    }
}

impl Found {
    /// Forgets the last search. Returns the lanes that need no list for this one.
    /// `first_cell` is the number of the first lane's entity, if the lanes are cells.
    #[inline(always)]
    pub fn begin(
        &mut self,
        (source, state): (&Source, &State),
        active: Mask,
        Arguments { regs, registers }: Arguments,
        first_cell: Option<usize>,
        asker: impl Fn(usize) -> EntityId,
    ) -> Mask {
        (self.places.len, self.round, self.may_wrap, self.listless, self.row) =
            (0, 0, false, 0, None);
        let argument = |nth: usize| &registers[regs[nth].index()];
        let subject = |lane: usize| match source.search.is_about_asker {
            true => Some(asker(lane)),
            false => EntityId::from_bits(u64::read(&[argument(0).0[lane], argument(1).0[lane]])),
        };
        // A lane with no cell is left to the list, which knows why.
        let cell = |grid: &Grid, lane: usize| cell_of(grid, state, subject(lane)).ok().flatten();
        match (&source.index, source.search.kind) {
            (Index::Space(..), _) => (0..3).for_each(|axis| self.centers[axis] = *argument(axis)),
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                self.lens.0.fill(steps.len() as u32);
                let row = first_cell.filter(|_| source.search.is_about_asker);
                if let Some(inner) = row.and_then(|first| inner_cells(grid, first)) {
                    (self.row, self.listless) = (row, inner);
                    return inner;
                }
                self.listless = lanes_that(active, |lane| {
                    let inner = cell(grid, lane).filter(|it| grid.is_inner(*it));
                    inner.inspect(|it| self.firsts.0[lane] = *it as u32).is_some()
                });
            }
            (Index::Keyed(buckets, Some(grid)), _) => {
                self.listless = lanes_that(active, |lane| {
                    let Some(cell) = cell(grid, lane) else { return false };
                    let places = buckets.places(cell..cell + 1);
                    (self.firsts.0[lane], self.lens.0[lane]) =
                        (places.start as u32, places.len() as u32);
                    true
                });
            }
            _ => {}
        }
        self.listless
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
        let going = match source.search.kind {
            SearchKind::Adjacent(steps) if active & !self.listless == 0 => {
                if (self.round as usize) < steps.len() { active } else { 0 }
            }
            _ => active & lanes_where(&self.lens, |it| it.simd_gt(u32x8::splat(self.round))),
        };
        let places = &self.places.all()[..self.places.len];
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
            // Those that have a list here have an empty one.
            _ if self.listless != 0 => self.read_records(
                (source, source.packs),
                (source.records.len() / source.packs, |at| at),
                going,
                to,
                registers,
            ),
            // A constant spares each lane a multiplication.
            _ if source.packs == 1 => self.read_records(
                (source, 1),
                (places.len(), |at| places[at] as usize),
                going,
                to,
                registers,
            ),
            _ => self.read_records(
                (source, source.packs),
                (places.len(), |at| places[at] as usize),
                going,
                to,
                registers,
            ),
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
        let step @ [dx, dy] = steps[self.round as usize];
        let (shift, scattered) = (
            dy * grid.width as i32 + dx,
            if self.row.is_some() { 0 } else { going & self.listless },
        );
        let stepped = |cell: u32| cell.wrapping_add_signed(shift) as usize;
        let listed = set_lanes(going & !self.listless).map(|lane| {
            let place = self.places.all()[(self.firsts.0[lane] + self.round) as usize] as usize;
            (lane, place / STEPS_A_CELL, place % STEPS_A_CELL)
        });
        match word {
            FoundWord::Field(component, word) => {
                let column = grid.column(state, (component, word));
                self.row.inspect(|first| column.copy(stepped(*first as u32), &mut to.0));
                for lane in set_lanes(scattered) {
                    to.0[lane] = column.get(stepped(self.firsts.0[lane]));
                }
                for (lane, cell, _) in listed {
                    to.0[lane] = column.get(cell);
                }
            }
            FoundWord::Id(half) => {
                let id = |cell| grid.id(cell).to_bits().words()[half];
                for (lane, (to, own)) in to.0.iter_mut().zip(&self.firsts.0).enumerate() {
                    *to = id(stepped(self.row.map_or(*own, |first| (first + lane) as u32)));
                }
                for (lane, cell, _) in listed {
                    to.0[lane] = id(cell);
                }
            }
            FoundWord::Offset(axis) | FoundWord::Contact(axis) => {
                to.0.fill(step_offset(step, axis));
                for (lane, _, step) in listed {
                    to.0[lane] = step_offset(steps[step], axis);
                }
            }
        }
    }

    /// `place` is given the sum of a lane's first and the round, and takes any number below `end`.
    #[inline(always)]
    fn read_records(
        &self,
        (source, packs): (&Source, usize),
        (end, place): (usize, impl Fn(usize) -> usize),
        going: Mask,
        to: &[Reg],
        registers: &mut [Strip],
    ) {
        let (records, last_place) = (&source.records[..], end - 1);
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
            let space = source.space().filter(|_| pack == 0 && source.has_position);
            for (group, bits) in going.to_le_bytes().into_iter().enumerate() {
                if bits == 0 {
                    continue;
                }
                // A lane that has ended reads some other lane's place, which does no harm.
                let own = (u32x8::from(self.firsts.group(group)) + round).min(last_place);
                let mut rows = [Lanes::ZERO; LANES];
                for (row, at) in rows.iter_mut().zip(own.to_array()) {
                    *row = cast(records[place(at as usize) * packs + pack]);
                }
                let mut words = Lanes::transpose(rows);
                if let Some(index) = space {
                    let center = |axis: usize| cast(self.centers[axis].group(group));
                    let (from, [x, y, z, ..]): ([Lanes; 3], _) =
                        ([center(0), center(1), center(2)], words);
                    [words[0], words[1], words[2]] = index.offsets(from, [x, y, z], self.may_wrap);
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
