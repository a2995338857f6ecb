//! The world's one grid. Its cells fill a table row by row, so a neighbour is at a fixed offset.
//! Their ids follow each other too, so no table is needed to go from a cell to its id, or back.

use super::State;
use super::program::Origin;
use super::records::Record;
use super::rules;
use super::unsettled::Edited;
use super::word_column::WordColumn;
use crate::components::{Bounds, BoundsMode, Builtin, Cell, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::store::{ComponentId, ComponentSet, Stamp, Table, TableId};
use glam::Vec3;
use rayon::prelude::*;

/// Beyond this, a position cannot tell the parts of a cell apart.
const SIDE_MAX: i32 = 1 << 20;

/// It holds until the transaction ends.
#[derive(Clone, Copy)]
pub struct Grid {
    /// In cells.
    pub width: usize,
    /// In cells.
    pub height: usize,
    /// As the `Bounds` do.
    pub wraps: bool,
    pub(crate) table: TableId,
    first_slot: u32,
}

impl State {
    /// The component that makes an entity a cell.
    pub const CELL: ComponentId = Cell::ID;

    /// Spawns the cells, each with these records in the order of the set, and sets the `Bounds`.
    pub fn make_grid(
        &mut self,
        [width, height]: [i32; 2],
        wraps: bool,
        given: ComponentSet,
        records: &[u32],
        origin: Origin,
    ) -> Result<()> {
        if self.grid()?.is_some() {
            return Err(Error::invalid("the world has a grid already"));
        }
        if ![width, height].iter().all(|it| (1..=SIDE_MAX).contains(it)) {
            return Err(Error::invalid(format!(
                "a grid has from 1 to {SIDE_MAX} cells each way, not {width} by {height}"
            )));
        }
        rules::check_spawn(given)?;
        let (components, mut template) = (rules::completed(given.with(Cell::ID)), Vec::new());
        rules::check_components(&self.registry, components)?;
        let (mut rest, mut at) = (records, 0);
        for (component, description) in
            components.iter().map(|it| (it, self.registry.description(it)))
        {
            at = if component == Cell::ID { template.len() } else { at };
            let record = given.has(component).then(|| rest.split_off(..description.words()));
            let record = record.flatten().unwrap_or(&description.default);
            description.check(record, &self.texts)?;
            template.extend_from_slice(record);
        }
        let (columns, count) = (width as usize, width as usize * height as usize);
        self.check_room(components, count)?;
        self.check_undo_room(count, 0)?;
        let mut slots = self.store.slots().first_untouched()..;
        let next_id = |_: &mut _| EntityId::new(slots.next().expect("the range has no end"), 0);
        self.store.insert_many_as(next_id, components, count, |place, records| {
            records.copy_from_slice(&template);
            records[at..at + 2]
                .copy_from_slice(&[place % columns, place / columns].map(|it| it as u32));
            Ok::<_, Error>(())
        })?;
        let grid = self.grid()?.expect("it has just been made");
        // The cells are alike, so the first stands for all.
        self.unsettled.add(Edited { entity: grid.id(0), origin, is_new: true })?;
        let [min, max] = grid.corners();
        let bounds =
            Bounds { min, max, mode: if wraps { BoundsMode::Wrap } else { BoundsMode::Clamp } };
        let record = crate::reflect::record_of(&bounds, &self.texts);
        self.resources[self.registry.resource_of::<Bounds>()?] = Some(record.as_ref().into());
        Ok(())
    }

    /// It is an error if a file has left the cells in another order, or some of them out.
    pub fn grid(&self) -> Result<Option<Grid>> {
        let mut tables = self.store.tables().filter(|(_, it)| it.has(Cell::ID));
        let Some((id, table)) = tables.next() else { return Ok(None) };
        let (cells, stamp) =
            (&table[Cell::ID.column(0)], Stamp::new(&self.store, [id], &[Cell::ID.column(0)]));
        let [width, height] = cells.words(table.len() - 1).map(|it| it as usize + 1);
        let is_known = *self.indexes.checked_grid.lock() == stamp;
        let wraps = self.get_resource::<Bounds>().is_some_and(|it| it.mode == BoundsMode::Wrap);
        let grid = Grid { width, height, wraps, table: id, first_slot: table.id(0).slot() };
        let is_in_place = |row: usize| {
            table.id(row) == grid.id(row)
                && cells.words(row).map(|it| it as usize) == [row % width, row / width]
        };
        let is_whole = tables.next().is_none() && width.checked_mul(height) == Some(table.len());
        if !is_whole
            || !is_known && !(0..table.len()).into_par_iter().with_min_len(1 << 14).all(is_in_place)
        {
            return Err(Error::invalid(
                "the cells make no grid: all must be there, row by row, with ids that follow each other and the same components",
            ));
        }
        *self.indexes.checked_grid.lock() = stamp;
        Ok(Some(grid))
    }

    /// Refuses to despawn a cell, or to change which components it has.
    pub fn check_not_cell(&self, entity: EntityId) -> Result<()> {
        let components =
            self.store.locate(entity).map(|it| self.store.table(it.table).components());
        rules::check_not_cell(components.unwrap_or_default())
    }

    /// That of its `Transform`, or the centre of a cell.
    #[inline]
    pub fn position(&self, entity: EntityId) -> Result<Vec3> {
        let at = self.locate(entity)?;
        let table = self.store.table(at.table);
        match (table.column(Transform::POSITION), table.column(Cell::ID.column(0))) {
            (Some(positions), _) => Ok(positions.vector(at.row(), 0)),
            (_, Some(cells)) => {
                Ok(Vec3::new(cells.word(at.row(), 0) as f32, 0.0, cells.word(at.row(), 1) as f32))
            }
            _ => Err(self.lacking(entity, Transform::ID)),
        }
    }
}

impl Grid {
    /// The lowest and the highest.
    pub fn corners(&self) -> [Vec3; 2] {
        let min = Vec3::new(-0.5, 0.0, -0.5);
        [min, min + Vec3::new(self.width as f32, 0.0, self.height as f32)]
    }

    /// A cell's number counts row by row. Beyond an edge that does not wrap there is none.
    #[inline(always)]
    pub fn number(&self, x: i64, y: i64) -> Option<usize> {
        let held = |at: i64, len: usize| match (at as usize) < len {
            true => Some(at as usize),
            false => self.wraps.then(|| at.rem_euclid(len as i64) as usize),
        };
        Some(held(y, self.height)? * self.width + held(x, self.width)?)
    }

    /// Of the cell that a point is over or under. The far edges belong to the last cells.
    #[inline(always)]
    pub fn number_at(&self, position: Vec3) -> Option<usize> {
        let [x, y] = [position.x, position.z].map(|it| f64::from(it) + 0.5);
        // Signed numbers convert faster.
        let (width, height) = (self.width as i32, self.height as i32);
        if (0.0..width.into()).contains(&x) && (0.0..height.into()).contains(&y) {
            return Some(y as i32 as usize * self.width + x as i32 as usize);
        }
        let whole = |at: f64, len: i32| {
            at.is_finite()
                .then(|| at.floor() as i64 - i64::from(at == f64::from(len) && !self.wraps))
        };
        self.number(whole(x, width)?, whole(y, height)?)
    }

    /// Whether the cell with this number is at no edge.
    #[inline(always)]
    pub fn is_inner(&self, number: usize) -> bool {
        let (number, width) = (number as u32, self.width as u32);
        (1..width - 1).contains(&(number % width))
            && (1..self.height as u32 - 1).contains(&(number / width))
    }

    /// Of an entity that is a cell.
    #[inline(always)]
    pub fn number_of_cell(&self, entity: EntityId) -> Option<usize> {
        let number = entity.to_bits().wrapping_sub(self.first_slot.into());
        (number < (self.width * self.height) as u64).then_some(number as usize)
    }

    /// Of a cell, or of the one that another entity stands in.
    #[inline(always)]
    pub fn number_of(&self, state: &State, entity: EntityId) -> Result<Option<usize>> {
        match self.number_of_cell(entity) {
            Some(number) => Ok(Some(number)),
            None => Ok(self.number_at(state.position(entity)?)),
        }
    }

    /// Of the cell with this number.
    #[inline(always)]
    pub fn id(&self, number: usize) -> EntityId {
        EntityId::new(self.first_slot.wrapping_add(number as u32), 0)
    }

    /// As [`State::record`] gives, which has to look a cell up.
    #[inline(always)]
    pub fn record<'a>(
        &self,
        state: &'a State,
        entity: EntityId,
        component: ComponentId,
    ) -> Result<Record<'a>> {
        match self.number_of_cell(entity) {
            Some(row) if self.cells(state).has(component) => {
                Ok(Record::new(self.cells(state), row, component))
            }
            _ => state.record(entity, component),
        }
    }

    /// Those that every cell has.
    pub fn components(&self, state: &State) -> ComponentSet {
        self.cells(state).components()
    }

    /// One word of each cell's record of a component that they have.
    #[inline]
    pub fn column<'a>(&self, state: &'a State, word: (ComponentId, usize)) -> WordColumn<'a> {
        WordColumn::of(state, self.cells(state), word)
    }

    #[inline]
    fn cells<'a>(&self, state: &'a State) -> &'a Table {
        state.store.table(self.table)
    }
}
