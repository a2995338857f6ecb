//! The searches of sequential code, which see all that it has done so far.

use super::arguments::{Ball, cell_of, cells_round, needed, step_offset};
use super::operands::Operands;
use crate::ir::{FoundWord, Search, SearchKind, Word};
use crate::lists::{List, Lists};
use throng_engine::internal::{Filing, Grid, LiveIndex, Nearby, State};
use throng_engine::{EntityId, Result, Vec3, memory};

#[derive(Default)]
pub struct LiveSearches {
    indexes: Vec<LiveIndex>,
    found: Vec<Nearby>,
}

impl LiveSearches {
    /// After an entity has been spawned, changed or despawned. Returns the steps that it took.
    #[inline]
    pub fn follow(&mut self, state: &State, entity: EntityId) -> Result<u32> {
        self.indexes.iter_mut().try_for_each(|it| it.update(state, entity))?;
        Ok(32 * self.indexes.len() as u32)
    }

    /// After the bounds or the grid have changed.
    pub fn forget(&mut self) {
        self.indexes.clear();
    }

    /// Gives a list of the words of each that it finds, the last first. Returns its steps.
    pub fn search(
        &mut self,
        search: &Search,
        (state, grid): (&State, &Result<Option<Grid>>),
        lists: &mut Lists,
        operands: &mut impl Operands,
    ) -> Result<u32> {
        self.found.clear();
        let tests = self.find(search, state, grid, operands)?;
        let (wanted, len) = (search.words(), self.found.len());
        lists.claim(len * wanted.len().max(1))?;
        let mut words = Vec::with_capacity(len * wanted.len());
        for Nearby { id, offset } in self.found.iter().rev() {
            for word in wanted {
                words.push(match *word {
                    FoundWord::Id(half) => id.to_bits().words()[half],
                    FoundWord::Offset(axis) | FoundWord::Contact(axis) => offset[axis].to_bits(),
                    FoundWord::Field(component, word) => state.record(*id, component)?.word(word),
                });
            }
        }
        let steps = tests + 8 * (len + words.len());
        operands.set(0, lists.add(List { len, words })?);
        Ok(steps.try_into().unwrap_or(u32::MAX))
    }

    fn find(
        &mut self,
        search: &Search,
        state: &State,
        grid: &Result<Option<Grid>>,
        operands: &impl Operands,
    ) -> Result<usize> {
        let (found, mut tests) = (&mut self.found, 0);
        let filing = match search.kind {
            SearchKind::Near | SearchKind::Nearest => Filing::Space,
            SearchKind::Inside => Filing::Cell,
            SearchKind::Referring(component, word) => Filing::Id(component, word),
            SearchKind::Adjacent(steps) => {
                let grid = needed(grid)?;
                let cell = cell_of(grid, state, operands)?
                    .filter(|_| grid.components(state).has_all(search.components));
                found.extend(cell.into_iter().flat_map(|it| cells_round(grid, it, steps)).map(
                    |(cell, step)| {
                        let offset =
                            [0, 1, 2].map(|axis| f32::from_bits(step_offset(steps[step], axis)));
                        Nearby { id: grid.id(state, cell), offset: offset.into() }
                    },
                ));
                return Ok(0);
            }
            SearchKind::Contacts => unreachable!("sequential code has no asker"),
        };
        self.indexes.retain(|it| !it.is_worn());
        if !self.indexes.iter().any(|it| it.is_for(search.components, filing)) {
            self.indexes.push(LiveIndex::new(state, search.components, filing)?);
            tests += 32 * state.count_having(search.components);
        }
        let index = self
            .indexes
            .iter()
            .find(|it| it.is_for(search.components, filing))
            .expect("it was just made");
        let mut add =
            |id| memory::reserve(found, 1).map(|()| found.push(Nearby { id, offset: Vec3::ZERO }));
        match filing {
            Filing::Space => {
                let Ball { center, radius, wanted } = Ball::of(search.kind, operands)?;
                tests += 4 * index.near(state, center, (wanted, radius), found)?;
                if search.kind == SearchKind::Nearest {
                    found.sort_unstable_by_key(|it| (it.offset.length().to_bits(), it.id.slot()));
                    found.truncate(wanted);
                    return Ok(tests);
                }
            }
            Filing::Cell => {
                let cell = cell_of(needed(grid)?, state, operands)?;
                cell.into_iter().flat_map(|it| index.bucket(state, it)).try_for_each(add)?;
            }
            Filing::Id(component, word) => {
                let target = [operands.get(0), operands.get(1)];
                for id in index.bucket(state, LiveIndex::bucket_of_slot(target[0])) {
                    let record = state.record(id, component)?;
                    tests += 16;
                    if [record.word(word), record.word(word + 1)] == target {
                        add(id)?;
                    }
                }
            }
        }
        found.sort_unstable_by_key(|it| it.id.slot());
        Ok(tests)
    }
}
