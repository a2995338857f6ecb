//! The searches of sequential code, which see all that it has done so far.

use super::arguments::{Ball, cell_of, cells_round, needed};
use super::operands::Operands;
use crate::ir::{FoundWord, Search, SearchKind, Word};
use crate::lists::{List, Lists};
use throng_engine::internal::{ComponentId, Filing, Grid, LiveIndex, Nearby, State};
use throng_engine::{EntityId, Result, Vec3, memory};

#[derive(Default)]
pub struct LiveSearches {
    indexes: Vec<LiveIndex>,
    found: Vec<Nearby>,
}

impl LiveSearches {
    /// After an entity has been spawned, changed or despawned. `written` is the one component that
    /// has changed, if it is only that. Returns the steps that it took.
    #[inline]
    pub fn follow(
        &mut self,
        state: &State,
        entity: EntityId,
        written: Option<ComponentId>,
    ) -> Result<u32> {
        let mut touched =
            self.indexes.iter_mut().filter(|index| written.is_none_or(|it| index.files_by(it)));
        touched.try_for_each(|it| it.update(state, entity))?;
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
        if len == 0 {
            operands.set(0, Lists::EMPTY);
            return Ok(tests.try_into().unwrap_or(u32::MAX));
        }
        lists.claim(len * wanted.len().max(1))?;
        let mut words = Vec::with_capacity(len * wanted.len());
        for Nearby { id, offset } in self.found.iter().rev() {
            for word in wanted {
                words.push(match *word {
                    FoundWord::Id(half) => id.to_bits().words()[half],
                    FoundWord::Offset(axis) | FoundWord::Contact(axis) => offset[axis].to_bits(),
                    FoundWord::Field(component, word) => match grid {
                        Ok(Some(grid)) => grid.record(state, *id, component)?.word(word),
                        _ => state.record(*id, component)?.word(word),
                    },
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
                let cell = cell_of(grid, state, operands.maybe_entity())?
                    .filter(|_| grid.components(state).has_all(search.components));
                let Some(cell) = cell else { return Ok(0) };
                for (cell, step) in cells_round(grid, cell, steps) {
                    let [dx, dy] = steps[step];
                    found.push(Nearby {
                        id: grid.id(cell),
                        offset: Vec3::new(dx as f32, 0.0, dy as f32),
                    });
                }
                return Ok(0);
            }
            SearchKind::Contacts => unreachable!("sequential code has no asker"),
        };
        let is_its = |it: &LiveIndex| it.is_for(search.components, filing);
        let index = match self.indexes.iter().position(|it| is_its(it) && !it.is_worn()) {
            Some(place) => &self.indexes[place],
            None => {
                self.indexes.retain(|it| !is_its(it));
                tests += 32 * state.count_having(search.components) + 2 * state.slot_count();
                self.indexes.push_mut(LiveIndex::new(state, search.components, filing)?)
            }
        };
        let mut add =
            |id| memory::reserve(found, 1).map(|()| found.push(Nearby { id, offset: Vec3::ZERO }));
        match filing {
            Filing::Space => {
                let Ball { center, radius, wanted } = Ball::of(search.kind, operands)?;
                tests += 4 * index.near(center, (wanted, radius), found)?;
                if search.kind == SearchKind::Nearest {
                    found.sort_unstable_by_key(|it| (it.offset.length().to_bits(), it.id.slot()));
                    found.truncate(wanted);
                    return Ok(tests);
                }
            }
            Filing::Cell => {
                let cell = cell_of(needed(grid)?, state, operands.maybe_entity())?;
                cell.map_or(Ok(()), |it| index.bucket(it).try_for_each(add))?;
            }
            Filing::Id(component, word) => {
                let target = [operands.get(0), operands.get(1)];
                for id in index.bucket(LiveIndex::bucket_of_slot(target[0])) {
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
