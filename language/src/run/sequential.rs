//! Sequential code, whose every change to the world is made at once.

use super::budget::Budget;
use super::list_edits::ListEditor;
use super::live_searches::LiveSearches;
use super::operands::Operands;
use super::questions::{RandomKey, View, WrittenAngles, quaternion, text_steps};
use super::scalar::{Host, Machine, Registers};
use super::trouble::Trouble;
use crate::ir::{Action, Edit, Question, RoutineId, Word, mix};
use crate::limits::SEQUENTIAL_STEPS_AN_ENTITY;
use crate::lists::{Lists, Owner};
use crate::running::{Compiled, Running};
use std::cell::Cell;
use std::sync::Arc;
use throng_engine::internal::{Grid, Origin, Stamp, State};
use throng_engine::{EntityId, Result, memory};

/// One line of `print`.
const LINE_BYTES_MAX: usize = 1 << 20;
/// Beyond this many, angles are read back as the engine gives them.
const WRITTEN_ANGLES_MAX: usize = 1 << 22;

/// One run of a system, or of an action, a call or the set-up.
pub struct Sequential<'a> {
    compiled: Arc<Compiled>,
    machine: Machine,
    budget: Budget,
    pub world: WorldHost<'a>,
}

pub struct WorldHost<'a> {
    pub state: &'a mut State,
    pub running: Arc<Running>,
    pub lists: Lists,
    pub draws: u32,
    grid: Result<Option<Grid>>,
    searches: LiveSearches,
    /// Of the colliders, at the last ray. Once they change, a ray has to go through them all.
    colliders: Stamp,
    /// The most entities that there have been, and the steps that the newest have brought.
    most_entities: usize,
    spare_steps: u64,
    system: &'static str,
    key: RandomKey,
    angles: WrittenAngles,
    /// An edit's words, side by side.
    words: Vec<u32>,
}

impl<'a> Sequential<'a> {
    pub fn new(
        state: &'a mut State,
        running: Arc<Running>,
        system: &'static str,
        key: RandomKey,
    ) -> Self {
        let entities = state.entity_count().max(running.count.unwrap_or(0) as usize);
        Self {
            compiled: running.compiled.clone(),
            machine: Machine::default(),
            budget: Budget::sequential(entities),
            world: WorldHost {
                grid: state.grid(),
                searches: LiveSearches::default(),
                colliders: Stamp::default(),
                most_entities: entities,
                spare_steps: 0,
                state,
                running,
                lists: Lists::new(Owner::Run),
                draws: 0,
                system,
                key,
                angles: WrittenAngles::default(),
                words: Vec::new(),
            },
        }
    }

    /// Gives its outputs. An error names its line.
    pub fn run(
        &mut self,
        id: RoutineId,
        inputs: impl IntoIterator<Item = u32>,
    ) -> Result<impl Iterator<Item = u32>> {
        let Self { compiled, machine, budget, world } = self;
        let (routine, routines) = (&compiled.code.routines[id.0], &compiled.code.routines[..]);
        match machine.run((routine, routines), &routine.constants, inputs, budget, world) {
            Ok(()) => Ok(machine.outputs(routine)),
            Err(Trouble { site, error }) => Err(compiled.explain(site, error)),
        }
    }
}

impl Host for WorldHost<'_> {
    #[inline(always)]
    fn item(&self, list: u32, index: u32) -> Option<u32> {
        let list = self.lists.get(list).or_else(|| self.running.lists.get(list))?;
        list.words.get(index as usize).copied()
    }

    #[inline(always)]
    fn item_mut(&mut self, list: u32, index: u32) -> Option<&mut u32> {
        self.lists.get_mut(list).ok()?.words.get_mut(index as usize)
    }

    #[inline(always)]
    fn serve(&mut self, operands: &mut Registers) -> Result<u32> {
        match operands.action() {
            Action::Ask(question @ Question::Raycast) => {
                let (stamp, count) = self.state.colliders();
                let scanned = if stamp == self.colliders { 0 } else { count };
                self.colliders = stamp;
                self.view().answer(question, operands).map(|_| scanned as u32)
            }
            Action::Search(search) => {
                self.sweep(operands);
                self.searches.search(search, (self.state, &self.grid), &mut self.lists, operands)
            }
            Action::Next(..) => {
                let cursor = operands.get(0);
                let has_another = self.lists.get(cursor).is_some_and(|it| it.len > 0);
                operands.set(0, has_another.into());
                if has_another {
                    self.lists.pop(cursor, |place, word| operands.set(1 + place, word))?;
                }
                Ok(4)
            }
            Action::Ask(question) => {
                if let Question::Quaternion = question {
                    self.note_angles(operands.floats(0))?;
                }
                self.view().answer(question, operands)
            }
            Action::List(edit) => {
                self.sweep(operands);
                let Self { state, running, lists, draws, key, .. } = self;
                ListEditor { lists, globals: &running.lists, state, rows: running.rows.as_ref() }
                    .edit(edit, operands, || draw(*key, draws))
            }
            Action::Prefetch => {
                let ids = self.view().list_view().get(operands.get(0)).words.as_chunks::<2>().0;
                let later = |by: usize| {
                    EntityId::from_bits(u64::read(ids.get(operands.get(1) as usize + by)?))
                };
                later(4).inspect(|it| self.state.prefetch_location(*it));
                later(2).inspect(|it| self.state.prefetch_records(*it, None));
                Ok(0)
            }
            Action::Draw => {
                operands.set(0, draw(self.key, &mut self.draws));
                Ok(0)
            }
            Action::Edit(edit @ (Edit::Despawn | Edit::Add(_) | Edit::Remove(_))) => {
                Ok(self.edit(edit, operands)? + self.steps_to_move_row())
            }
            Action::Edit(edit) => self.edit(edit, operands),
            Action::Fail => Err(self.view().unhandled(operands.get(1))),
            Action::Call(_) | Action::Defer(_) => {
                unreachable!("no host of sequential code is given these")
            }
        }
    }
}

impl WorldHost<'_> {
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let view = View::of(self.state, &self.grid, &self.running, self.key);
        View { lists: Some(&self.lists), angles: Some(&self.angles), ..view }
    }

    #[inline(always)]
    fn sweep(&mut self, operands: &Registers) {
        if self.lists.wants_sweep() {
            self.lists.sweep(operands.stack.iter().map(Cell::get));
        }
    }

    /// It is slow, so it costs much, which the entities made by this very code pay for.
    fn steps_to_move_row(&mut self) -> u32 {
        const STEPS: u64 = 512;
        let new = self.state.entity_count().saturating_sub(self.most_entities);
        self.most_entities += new;
        self.spare_steps += SEQUENTIAL_STEPS_AN_ENTITY * new as u64;
        let paid = self.spare_steps.min(STEPS);
        self.spare_steps -= paid;
        (STEPS - paid) as u32
    }

    #[inline(never)]
    fn edit(&mut self, edit: &Edit, operands: &mut Registers) -> Result<u32> {
        let origin = Origin { system: self.system, site: operands.request().site.0 };
        self.words.clear();
        self.words.extend(operands.rest(0));
        let (state, words) = (&mut *self.state, &self.words[..]);
        match edit {
            Edit::Spawn(components) => {
                let entity = state.spawn_records(*components, words, origin)?;
                operands.give(&entity.to_bits().words());
                return self.searches.follow(state, entity, None);
            }
            Edit::Grid(components) => {
                state.make_grid(
                    [0, 1].map(|it| words[it].cast_signed()),
                    words[2] != 0,
                    *components,
                    &words[3..],
                    origin,
                )?;
                self.grid = state.grid();
                self.searches.forget();
            }
            Edit::Claim => unreachable!("claims are not replayed"),
            Edit::Despawn => {
                operands.maybe_entity().map_or(Ok(()), |it| state.despawn_if_alive(it))?
            }
            Edit::Add(component) => {
                state.add_record(operands.entity()?, *component, &words[2..], origin)?
            }
            Edit::Remove(component) => {
                state.remove_record(operands.entity()?, *component, origin)?
            }
            Edit::Write(component) => {
                state.write_record(
                    operands.entity()?,
                    *component,
                    words[2] as usize,
                    &words[3..],
                    origin,
                )?;
            }
            Edit::Teleport => state.teleport(operands.entity()?, &words[2..], origin)?,
            Edit::SetResource(index) => state.set_resource_record(*index, words, origin)?,
            Edit::WriteResource(index) => {
                state.write_resource(*index, words[0] as usize, &words[1..], origin)?
            }
            Edit::Send(kind) => state.send_record(*kind, words)?,
            Edit::SetGlobal(index, ty) => {
                let (running, mut words) = (Arc::make_mut(&mut self.running), words.to_vec());
                if let Some((word, item)) = ty.list_word() {
                    words[word] = running.lists.copy(&self.lists, words[word], item)?;
                }
                running.set_global(*index, words, state.texts())?;
            }
            Edit::Print(types) => {
                let line = self.view().text(types, operands, " ", LINE_BYTES_MAX)?;
                self.state.print_line(&line)?;
                return Ok(text_steps(&line));
            }
            Edit::Stop => state.ask_to_stop(),
        }
        match edit {
            Edit::Despawn | Edit::Add(_) | Edit::Remove(_) | Edit::Write(_) | Edit::Teleport => {
                let written =
                    if let Edit::Write(component) = edit { Some(*component) } else { None };
                operands.maybe_entity().map_or(Ok(0), |it| self.searches.follow(state, it, written))
            }
            Edit::SetResource(index) | Edit::WriteResource(index) if state.is_bounds(*index) => {
                self.grid = state.grid();
                self.searches.forget();
                Ok(0)
            }
            _ => Ok(0),
        }
    }

    #[inline(never)]
    fn note_angles(&mut self, angles: [f32; 3]) -> Result<()> {
        if self.angles.len() == WRITTEN_ANGLES_MAX {
            self.angles.clear();
        }
        if self.angles.len() == self.angles.capacity() {
            memory::claim(4 * self.angles.len() * size_of::<([u32; 4], [f32; 3])>())?;
        }
        self.angles.insert(quaternion(angles), angles);
        Ok(())
    }
}

fn draw([own, shared]: RandomKey, draws: &mut u32) -> u32 {
    *draws = draws.wrapping_add(1);
    mix(own, mix(*draws, shared))
}
