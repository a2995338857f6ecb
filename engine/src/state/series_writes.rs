//! Gives one field of many entities the values of a [`Series`].

use super::State;
use super::edit::Change;
use super::rules;
use crate::components::{Builtin, COLLIDING, Cell, GEOMETRY, Model, RigidBody, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::reflect::{Draw, Part, Series, SeriesPatch};
use crate::store::{BLOCK_ROWS, ComponentId, ComponentSet, Runs, Table};
use rayon::prelude::*;

/// What the size of a collider follows from, besides its scale.
const SIZES: ComponentSet = GEOMETRY.with(Model::ID);

impl State {
    /// Like [`Self::write`]. An entity whose row has no value keeps its own.
    pub fn write_series(
        &mut self,
        entities: &[EntityId],
        field: &str,
        series: Series,
        teleport: bool,
    ) -> Result<usize> {
        self.clean_up();
        let (component, path) = self.registry.path(field)?;
        let part =
            Part::new(&path, series, entities.len(), &self.texts, &|row| format!("row {row}"))?;
        let runs = Runs::of(&self.store, entities).map_err(Error::no_entity)?;
        let [first, last] =
            [0, part.width - 1].map(|it| self.store.layout().locate(component, part.word + it));
        let is_free =
            |table| self.takes_any_value(self.store.table(table), component, &part, teleport);
        if part.is_plain()
            && first.column == last.column
            && !self.is_in_transaction()
            && runs.tables().into_iter().all(is_free)
        {
            runs.scatter(&mut self.store, first, part.width, &part.words);
            return Ok(entities.len());
        }
        let mut patch = SeriesPatch::default();
        patch.add(field, part)?;
        self.edit_each(entities, component, &|state, place, location, record| {
            state.require(location, component)?;
            state.stage(
                location,
                component,
                Change::Patch(&patch.patch(place), Draw::default()),
                teleport,
                record,
            )
        })?;
        Ok(entities.len())
    }

    /// Whether no rule could refuse any of the values to any row, so that none need be staged.
    fn takes_any_value(
        &self,
        table: &Table,
        component: ComponentId,
        part: &Part,
        teleport: bool,
    ) -> bool {
        let is_position = component == Transform::ID && part.word + part.width <= 3;
        let ruled = SIZES.union(COLLIDING).with(Transform::ID).with(Cell::ID);
        match component {
            _ if !table.has(component) => false,
            _ if is_position => {
                (teleport || !table.has(RigidBody::ID)) && self.is_precise(table, part)
            }
            _ => {
                !ruled.has(component)
                    && self.registry.description(component).whole_check.is_none()
                    && !rules::could_break(table.components(), ComponentSet::of(&[component]))
            }
        }
    }

    /// Whether every collider is large enough to stand at the farthest of the coordinates.
    fn is_precise(&self, table: &Table, part: &Part) -> bool {
        /// To stage an entity costs as much as to look at this many.
        const LOOKS_A_STAGING: usize = 8;
        if !table.components().has_any(COLLIDING) {
            return true;
        } else if part.words.len() / part.width * LOOKS_A_STAGING < table.len() {
            return false;
        }
        // Without their signs, floats are in the order of their bits.
        let farthest = part
            .words
            .par_chunks(BLOCK_ROWS * 8)
            .filter_map(|it| it.iter().map(|bits| bits << 1).max())
            .max();
        table.blocks().into_par_iter().all(|block| {
            let mut columns =
                SIZES.iter().flat_map(|it| table.columns_of(it)).chain([&table[Transform::SCALE]]);
            let rows =
                if columns.all(|it| it.is_uniform(block)) { 1 } else { table.rows_in(block) };
            (block * BLOCK_ROWS..).take(rows).all(|row| {
                let record = &|component, out: &mut [u32]| {
                    table.read_into(component, row, out);
                    if component == Transform::ID {
                        out[..3].fill(farthest.unwrap_or(0) >> 1);
                    }
                };
                self.view(table.components(), record).check_precision().is_ok()
            })
        })
    }
}
