//! Answers about the world.

use super::arguments::needed;
use super::operands::{Operands, refuse_provisional};
use crate::ir::{Question, Word};
use crate::lists::{ListView, Lists};
use crate::running::Running;
use crate::shown::{Shown, join};
use crate::types::{LeafKind, NO_ENTITY, Type};
use rustc_hash::FxHashMap;
use throng_engine::internal::{
    ComponentId, Grid, Raycast, Record, ResourceRecords, State, Texts, euler, excerpt,
};
use throng_engine::{BoundsMode, Color, EntityId, Error, Result, Vec3};

/// Stands for the seed, the tick, the system and its round.
pub type RandomKey = [u32; 2];

/// The angles from which sequential code has made each quaternion, so that it reads back the very
/// ones that it wrote.
pub type WrittenAngles = FxHashMap<[u32; 4], [f32; 3]>;

#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Absent while a system that reads no other entity changes its own in place.
    pub state: Option<&'a State>,
    pub grid: &'a Result<Option<Grid>>,
    pub resources: &'a ResourceRecords,
    pub texts: &'a Texts,
    pub running: &'a Running,
    pub lists: Option<&'a Lists>,
    pub angles: Option<&'a WrittenAngles>,
    pub tick: u64,
    pub key: RandomKey,
}

impl<'a> View<'a> {
    #[inline]
    pub fn of(
        state: &'a State,
        grid: &'a Result<Option<Grid>>,
        running: &'a Running,
        key: RandomKey,
    ) -> Self {
        let (resources, texts, tick) = (state.resource_records(), state.texts(), state.tick());
        Self {
            state: Some(state),
            grid,
            resources,
            texts,
            running,
            lists: None,
            angles: None,
            tick,
            key,
        }
    }

    /// Returns the steps that it took beyond the usual.
    #[inline(always)]
    pub fn answer(&self, question: &Question, operands: &mut impl Operands) -> Result<u32> {
        let offset = |index| operands.get(index) as usize;
        match question {
            Question::Read(component) => {
                let (first, record) = (offset(2), self.record(operands.entity()?, *component)?);
                for nth in 0..operands.request().to.len() {
                    operands.set(nth, record.word(first + nth));
                }
            }
            Question::Has(component) => {
                let has =
                    operands.maybe_entity().is_some_and(|it| self.state().has(it, *component));
                operands.set(0, has.into());
            }
            Question::Alive => {
                let is_alive = operands.maybe_entity().is_some_and(|it| self.state().is_alive(it));
                operands.set(0, is_alive.into());
            }
            Question::Resource { index, .. } => operands.give(&self.resource(*index)?[offset(0)..]),
            Question::Global { index, .. } => {
                operands.give(&self.running.global(*index)?[offset(0)..])
            }
            Question::Length => operands.set(0, self.list_view().get(operands.get(0)).len as u32),
            Question::Item { width } => {
                let list = self.list_view().get(operands.get(0));
                operands
                    .give(&list.words[list.check_index(operands.get(1))? * width + offset(2)..]);
            }
            Question::Cell => {
                let [x, y] = [0, 1].map(|it| operands.get(it).cast_signed().into());
                self.give_cell(operands, |grid| grid.number(x, y))?;
            }
            Question::CellAt => {
                let point = operands.floats(0).into();
                self.give_cell(operands, |grid| grid.number_at(point))?;
            }
            Question::Won => {
                let (state, asker) = (self.state(), operands.entity()?);
                operands.give(&id_words(
                    state.wins.get(&asker).copied().filter(|it| state.is_alive(*it)),
                ));
            }
            _ => return self.answer_rare(question, operands),
        }
        Ok(0)
    }

    #[inline(never)]
    fn answer_rare(&self, question: &Question, operands: &mut impl Operands) -> Result<u32> {
        match question {
            Question::Count(components) => {
                operands.set(0, self.state().count_having(*components) as u32)
            }
            Question::Join(types) => {
                let text = self.text(types, operands, "", Texts::TEXT_BYTES_MAX)?;
                operands.set(0, self.texts.admit(&text)?);
                // The threads of a parallel system take turns at the world's strings.
                return Ok(text_steps(&text) + if self.lists.is_none() { 2048 } else { 0 });
            }
            Question::ParseColor => {
                let text = self.texts.get(operands.get(0));
                let complaint = || Error::invalid(format!("{:?} is no colour", excerpt(&text)));
                operands.set(0, Color::parse(&text).ok_or_else(complaint)?.to_hex());
            }
            Question::Angles => {
                let quaternion = std::array::from_fn(|index| operands.get(index));
                let written = self.angles.and_then(|it| it.get(&quaternion)).copied();
                operands.give(
                    &written.unwrap_or_else(|| euler::from_words(&quaternion)).map(f32::to_bits),
                );
            }
            Question::Quaternion => operands.give(&quaternion(operands.floats(0))),
            Question::Tick => operands.set(0, self.tick.try_into().unwrap_or(u32::MAX)),
            Question::Bounds => {
                let endless = (Vec3::NEG_INFINITY, Vec3::INFINITY, false);
                let (min, max, wraps) = self
                    .state()
                    .bounds()
                    .map_or(endless, |it| (it.min, it.max, it.mode == BoundsMode::Wrap));
                let [[a, b, c], [d, e, f]] = [min, max].map(|it| it.to_array().map(f32::to_bits));
                operands.give(&[a, b, c, d, e, f, wraps.into()]);
            }
            Question::Position => operands
                .give(&self.state().position(operands.entity()?)?.to_array().map(f32::to_bits)),
            Question::Raycast => {
                let ([origin, direction], [length]) =
                    ([2, 5].map(|at| operands.floats(at).into()), operands.floats(8));
                let hit = Raycast { max_distance: length, mask: !0 }.one(
                    self.state(),
                    origin,
                    direction,
                    operands.maybe_entity(),
                )?;
                let [slot, generation] = id_words(hit.map(|it| it.entity));
                let (distance, [x, y, z]) =
                    hit.map_or((length, [0; 3]), |it| (it.distance, it.normal.map(f32::to_bits)));
                operands.give(&[slot, generation, distance.to_bits(), x, y, z]);
            }
            Question::RandomKey => operands.give(&self.key),
            Question::RequestedCount => {
                operands.set(0, self.running.count.map_or(operands.get(0), |it| it.words()[0]));
            }
            _ => unreachable!("`answer` has the common ones"),
        }
        Ok(0)
    }

    /// Of values of these types, which are the operands.
    pub fn text(
        &self,
        types: &[Type],
        operands: &impl Operands,
        separator: &str,
        bytes_max: usize,
    ) -> Result<String> {
        let words = Vec::from_iter(operands.rest(0));
        let mut rest = &words[..];
        for (ty, words) in types.iter().filter_map(|it| Some((it, rest.split_off(..it.words())?))) {
            ty.words_of(LeafKind::Entity)
                .try_for_each(|at| refuse_provisional([words[at], words[at + 1]]))?;
        }
        let all =
            Shown { ty: &Type::Unit, words: &words, texts: self.texts, lists: self.list_view() };
        join(types, all, separator, bytes_max)
    }

    /// What `Err(message)` comes to when nothing handles it.
    pub fn unhandled(&self, message: u32) -> Error {
        Error::invalid(&*self.texts.get(message))
    }

    #[inline]
    pub fn list_view(&self) -> ListView<'a> {
        ListView([self.lists, Some(&self.running.lists)])
    }

    #[inline(always)]
    pub fn grid(&self) -> Option<&'a Grid> {
        self.grid.as_ref().ok()?.as_ref()
    }

    #[inline(always)]
    pub fn record(&self, entity: EntityId, component: ComponentId) -> Result<Record<'a>> {
        match self.grid() {
            Some(grid) => grid.record(self.state(), entity, component),
            None => self.state().record(entity, component),
        }
    }

    #[inline(always)]
    fn give_cell(
        &self,
        operands: &mut impl Operands,
        number: impl FnOnce(&Grid) -> Option<usize>,
    ) -> Result<()> {
        let grid = needed(self.grid)?;
        operands.give(&id_words(number(grid).map(|it| grid.id(it))));
        Ok(())
    }

    #[inline]
    fn resource(&self, index: usize) -> Result<&'a [u32]> {
        self.resources[index].as_deref().ok_or_else(missing_resource)
    }

    #[inline]
    pub fn state(&self) -> &'a State {
        self.state.expect("a system that asks about entities is given them")
    }
}

#[inline]
fn id_words(entity: Option<EntityId>) -> [u32; 2] {
    entity.map_or(NO_ENTITY, |it| it.to_bits().words())
}

pub fn quaternion(angles: [f32; 3]) -> [u32; 4] {
    euler::to_quaternion(angles).to_array().map(f32::to_bits)
}

/// Making a text takes about this long.
pub fn text_steps(text: &str) -> u32 {
    16 * text.len() as u32
}

#[cold]
fn missing_resource() -> Error {
    Error::invalid("the world does not have this resource yet; `set` gives it one")
}
