//! What one search has found for each lane of a strip. A round of its loop takes everybody's next.

use super::arguments::step_offset;
use super::lanes::{Mask, lanes_where, set_lanes};
use super::sources::{Index, STEPS_A_CELL, Source};
use crate::ir::{FoundWord, Reg, STRIP_LANES, SearchKind, Strip};
use bytemuck::cast;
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
    pub fn begin(
        &mut self,
        source: &Source,
        state: &State,
        arguments: &[Reg],
        registers: &[Strip],
    ) -> Mask {
        (self.places.len, self.round, self.may_wrap, self.inner_cells) = (0, 0, false, None);
        self.lens = Strip::ZEROS;
        let argument = |nth: usize| &registers[arguments[nth].index()];
        match (&source.index, source.search.kind) {
            (Index::Space(..), _) => self.centers = from_fn(|axis| *argument(axis)),
            (Index::Grid(grid), SearchKind::Adjacent(steps)) => {
                self.inner_cells = inner_cells(grid, state, [argument(0), argument(1)]);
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
            _ => self.read_records(source, going, to, registers),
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
    fn read_records(&self, source: &Source, going: Mask, to: &[Reg], registers: &mut [Strip]) {
        let (places, records) = (&self.places.all()[..self.places.len], &source.records[..]);
        let has_offsets = source.search.words().iter().any(|it| matches!(it, FoundWord::Offset(_)));
        for pack in 0..source.packs {
            let mut regs = [None; LANES];
            let wanted = source.spots.iter().zip(to).filter(|(spot, _)| *spot / LANES == pack);
            wanted.for_each(|(spot, reg)| regs[spot % LANES] = Some(reg.index()));
            for (group, _) in going.to_le_bytes().iter().enumerate().filter(|(_, bits)| **bits != 0)
            {
                // A lane that has ended reads some other lane's place, which does no harm.
                let at = u32x8::from(self.firsts.group(group)) + u32x8::splat(self.round);
                let at = at.min(u32x8::splat(places.len() as u32 - 1)).to_array();
                let rows = from_fn(|lane| {
                    cast(records[places[at[lane] as usize] as usize * source.packs + pack])
                });
                let mut words = Lanes::transpose(rows);
                if pack == 0 && has_offsets {
                    let (from, to): ([Lanes; 3], _) = (
                        from_fn(|axis| cast(self.centers[axis].group(group))),
                        [words[0], words[1], words[2]],
                    );
                    [words[0], words[1], words[2]] = match &source.index {
                        Index::Space(index, _) if self.may_wrap => index.offsets(from, to),
                        _ => from_fn(|axis| to[axis] - from[axis]),
                    };
                }
                for (reg, word) in regs.iter().zip(words) {
                    reg.iter().for_each(|it| {
                        registers[*it].0.as_chunks_mut().0[group] = cast::<_, [u32; LANES]>(word)
                    });
                }
            }
        }
    }
}

/// If these ids are those of cells that follow each other, and not in the first or the last row.
fn inner_cells(grid: &Grid, state: &State, ids: [&Strip; 2]) -> Option<(usize, Mask)> {
    let id = EntityId::from_bits(u64::from(ids[0].0[0]) | u64::from(ids[1].0[0]) << 32)?;
    let first = grid.number_of(state, id).ok()??;
    let is_in_place = |(column, ids): (WordColumn, &Strip)| {
        let mut stored = Strip::ZEROS;
        column.copy(first, &mut stored.0);
        stored.0.iter().zip(&ids.0).fold(0, |differing, (a, b)| differing | (a ^ b)) == 0
    };
    let is_clear =
        first > grid.width && first + STRIP_LANES + grid.width < grid.width * grid.height;
    if !is_clear || !grid.ids(state).into_iter().zip(ids).all(is_in_place) {
        return None;
    }
    // Each of these lanes is the last of a row, and the one after it the first of the next.
    let lasts = (grid.width - 1 - first % grid.width..STRIP_LANES).step_by(grid.width);
    let edges = lasts
        .fold(Mask::from(first.is_multiple_of(grid.width)), |edges, lane| edges | 0b11 << lane);
    Some((first, !edges))
}
