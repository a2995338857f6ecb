//! What one search has found for each lane of a strip. A round of its loop takes everybody's next.

use super::arguments::step_offset;
use super::lanes::{Mask, lanes_where, set_lanes};
use super::sources::{Index, STEPS_A_CELL, Source};
use crate::ir::{FoundWord, Reg, STRIP_LANES, SearchKind, Strip};
use bytemuck::cast;
use smallvec::SmallVec;
use std::array::from_fn;
use throng_engine::internal::{Grid, LANES, Places, State, WordColumn};
use throng_engine::{EntityId, Lanes, Vec3};
use wide::u32x8;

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
    /// It `is_own` if a whole strip asks about its own entities.
    pub fn begin(
        &mut self,
        source: &Source,
        state: &State,
        (arguments, is_own): (&[Reg], bool),
        registers: &[Strip],
    ) -> Mask {
        (self.places.len, self.round, self.may_wrap, self.inner_cells) = (0, 0, false, None);
        let argument = |nth: usize| &registers[arguments[nth].index()];
        match (&source.index, source.search.kind) {
            (Index::Space(..), _) => self.centers = from_fn(|axis| *argument(axis)),
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                self.inner_cells = inner_cells(grid, state, [argument(0), argument(1)], is_own);
                self.lens = Strip([steps.len() as u32; STRIP_LANES]);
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
        let going = active & lanes_where(&self.lens, |it| it.simd_gt(u32x8::splat(self.round)));
        match (&source.index, source.search.kind) {
            _ if going == 0 || to.is_empty() => {}
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                for (word, reg) in source.search.words().iter().zip(to) {
                    let column = match *word {
                        FoundWord::Id(half) => Ok(grid.ids(state)[half]),
                        FoundWord::Field(component, word) => {
                            Ok(grid.column(state, (component, word)))
                        }
                        FoundWord::Offset(axis) | FoundWord::Contact(axis) => Err(axis),
                    };
                    self.read_cells(grid.width, steps, column, going, &mut registers[reg.index()]);
                }
            }
            // A constant spares each lane a multiplication.
            _ if source.packs == 1 => self.read_records(source, 1, going, to, registers),
            _ => self.read_records(source, source.packs, going, to, registers),
        }
        self.round += 1;
        going
    }

    /// `column` is else an axis of the offset.
    #[inline(always)]
    fn read_cells(
        &self,
        width: usize,
        steps: &[[i32; 2]],
        column: Result<WordColumn, usize>,
        mut going: Mask,
        to: &mut Strip,
    ) {
        if let Some((first, inner)) = self.inner_cells {
            let step @ [dx, dy] = steps[self.round as usize];
            match column {
                Ok(column) => column.copy(
                    first.wrapping_add_signed(dy as isize * width as isize + dx as isize),
                    &mut to.0,
                ),
                Err(axis) => to.0.fill(step_offset(step, axis)),
            }
            going &= !inner;
        }
        for lane in set_lanes(going) {
            let place = self.places.all()[(self.firsts.0[lane] + self.round) as usize] as usize;
            to.0[lane] = match column {
                Ok(column) => column.get(place / STEPS_A_CELL),
                Err(axis) => step_offset(steps[place % STEPS_A_CELL], axis),
            };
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
        let round = self.round as usize;
        let groups = going.to_le_bytes();
        for pack in 0..packs {
            let mut strips: [Option<&mut Strip>; LANES] = Default::default();
            let mut wanted = SmallVec::<[_; LANES]>::from_iter(
                source.spots.iter().zip(to).filter(|(spot, _)| *spot / LANES == pack),
            );
            wanted.sort_unstable_by_key(|(_, reg)| std::cmp::Reverse(**reg));
            let mut rest = &mut *registers;
            for (spot, reg) in wanted {
                let (before, own) = rest.split_at_mut(reg.index());
                (strips[spot % LANES], rest) = (own.first_mut(), before);
            }
            let has_offsets = pack == 0 && source.has_position;
            for group in (0..groups.len()).filter(|it| groups[*it] != 0) {
                // A lane that has ended reads some other lane's place, which does no harm.
                let firsts = &self.firsts.0.as_chunks::<LANES>().0[group];
                let place =
                    |lane: usize| places[(firsts[lane] as usize + round).min(last_place)] as usize;
                let mut words =
                    Lanes::transpose(from_fn(|lane| cast(records[place(lane) * packs + pack])));
                if has_offsets {
                    let (from, to): ([Lanes; 3], _) = (
                        from_fn(|axis| cast(self.centers[axis].group(group))),
                        [words[0], words[1], words[2]],
                    );
                    [words[0], words[1], words[2]] = match &source.index {
                        Index::Space(index, _) if self.may_wrap => index.offsets(from, to),
                        _ => from_fn(|axis| to[axis] - from[axis]),
                    };
                }
                for (strip, word) in strips.iter_mut().zip(words) {
                    strip.iter_mut().for_each(|it| {
                        it.0.as_chunks_mut().0[group] = cast::<_, [u32; LANES]>(word)
                    });
                }
            }
        }
    }
}

/// If these ids are those of cells that follow each other, and not in the first or the last row.
fn inner_cells(
    grid: &Grid,
    state: &State,
    ids: [&Strip; 2],
    is_own: bool,
) -> Option<(usize, Mask)> {
    let id = EntityId::from_bits(u64::from(ids[0].0[0]) | u64::from(ids[1].0[0]) << 32)?;
    let first = grid.number_of(state, id).ok()??;
    let is_in_place = |(column, ids): (WordColumn, &Strip)| {
        let mut stored = Strip::ZEROS;
        column.copy(first, &mut stored.0);
        stored.0.iter().zip(&ids.0).fold(0, |differing, (a, b)| differing | (a ^ b)) == 0
    };
    let is_clear =
        first > grid.width && first + STRIP_LANES + grid.width < grid.width * grid.height;
    // A strip's own entities are rows in a row, so if one is a cell then all are.
    let follow = || {
        is_own && grid.id(state, first) == id
            || grid.ids(state).into_iter().zip(ids).all(is_in_place)
    };
    if !is_clear || !follow() {
        return None;
    }
    // Each of these lanes is the last of a row, and the one after it the first of the next.
    let lasts = (grid.width - 1 - first % grid.width..STRIP_LANES).step_by(grid.width);
    let edges = lasts
        .fold(Mask::from(first.is_multiple_of(grid.width)), |edges, lane| edges | 0b11 << lane);
    Some((first, !edges))
}
