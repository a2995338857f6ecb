//! Which entities a request is about.

use super::clause::{Clause, is_expression};
use super::formula::{self, FormulaCompiler};
use super::region::Region;
use super::test::Test;
use super::within;
use crate::components::Bounds;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::lanes::LANES;
use crate::state::State;
use crate::store::{
    BLOCK_ROWS, ComponentSet, Location, Mask, Rows, Table, TableId, first_rows, masked_count,
    set_row,
};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Each one is a scan of the world.
const CONDITIONS_MAX: usize = 256;
/// Enough work to hide the cost of handing it to another thread.
pub const BLOCKS_A_TASK: usize = 8;

/// Picks entities. Every part that is given must hold, so the default picks all.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Selector {
    /// Only these, each of which must exist.
    pub entities: Option<Vec<EntityId>>,
    /// Components that an entity must have.
    pub with: Vec<String>,
    /// Components that it must lack.
    pub without: Vec<String>,
    /// Conditions such as `Unit.hp < 5`. One of each inner list must hold.
    pub conditions: Vec<Vec<String>>,
    /// Where its position must be.
    pub within: Option<Region>,
    /// Reads the expressions among the conditions, and in the rest of the query.
    pub compiler: FormulaCompiler,
}

impl Selector {
    /// The entities for which one condition holds.
    pub fn matching(condition: &str) -> Self {
        Self { conditions: vec![vec![condition.into()]], ..Self::default() }
    }

    /// Whether no part is given.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn condition_count(&self) -> usize {
        self.conditions.iter().map(|any| any.len().max(1)).sum()
    }

    pub(super) fn expression_count(&self, state: &State) -> usize {
        self.conditions.iter().flatten().filter(|it| is_expression(state, it)).count()
    }
}

/// A selector, checked against a world.
pub struct Selection<'a> {
    state: &'a State,
    required: ComponentSet,
    excluded: ComponentSet,
    test: Test,
    /// The selector's own `entities`.
    given: Option<Vec<Location>>,
    /// The only rows that may be selected: those given, those that the index found `within`, or
    /// those for which the expressions hold.
    candidates: Option<BTreeMap<BlockId, Mask>>,
}

/// A table, and one of its blocks.
pub type BlockId = (TableId, usize);

impl<'a> Selection<'a> {
    /// Checks a selector against a world.
    pub fn new(state: &'a State, selector: &Selector) -> Result<Self> {
        let components = |names: &[String], param| {
            let each = names.iter().map(|name| state.registry.component_named(name));
            each.collect::<Result<ComponentSet>>().map_err(|error| error.at(param))
        };
        let (required, excluded) =
            (components(&selector.with, "with")?, components(&selector.without, "without")?);
        let (plain, computed): (Vec<_>, Vec<_>) =
            Self::clauses(state, selector)?.into_iter().partition(|it| it.formulas.is_empty());
        let mut tests = Vec::from_iter(plain.into_iter().map(|it| it.plain));
        selector.within.as_ref().map_or(Ok(()), Region::check)?;
        let given =
            selector.entities.as_ref().map(|ids| ids.iter().map(|id| state.locate(*id)).collect());
        let given: Option<Vec<Location>> = given.transpose()?;
        let mut candidates = given.as_deref().map(masks_of);
        if let Some(region) = selector.within {
            let space = WrappingBox::from(state.get_resource::<Bounds>());
            match if given.is_none() { within::find(state, &region, &space)? } else { None } {
                Some(found) => candidates = Some(masks_of(&found)),
                None => tests.push(Test::Within(region, space)),
            }
        }
        let selection =
            Self { state, required, excluded, test: Test::All(tests), given, candidates };
        if computed.is_empty() { Ok(selection) } else { selection.narrowed(&computed) }
    }

    /// An expression can fail, so all are worked out here, and what follows cannot.
    fn narrowed(self, clauses: &[Clause]) -> Result<Self> {
        let blocks = self.blocks_among(self.candidates.as_ref());
        let masks = blocks.into_par_iter().with_min_len(BLOCKS_A_TASK).map(|id @ (_, block)| {
            let (table, mut mask) = self.mask(id);
            clauses.iter().try_for_each(|it| it.narrow(self.state, table, block, &mut mask))?;
            Ok((id, mask))
        });
        // In order, so that any number of threads blame the same entity.
        let masks: Result<_> = masks.collect::<Vec<_>>().into_iter().collect();
        let candidates = Some(masks.map_err(|error: Error| error.at("where"))?);
        Ok(Self { test: Test::All(Vec::new()), candidates, ..self })
    }

    fn clauses(state: &State, selector: &Selector) -> Result<Vec<Clause>> {
        if selector.condition_count() > CONDITIONS_MAX {
            return Err(Error::limit(format!(
                "where: there may be {CONDITIONS_MAX} conditions at most"
            )));
        }
        formula::check_count(selector.expression_count(state))
            .map_err(|error| error.at("where"))?;
        let clauses =
            selector.conditions.iter().map(|it| Clause::compile(state, selector.compiler, it));
        let clauses: Vec<Clause> = clauses.collect::<Result<_>>()?;
        /// Each costs trigonometry for every entity.
        const ANGLES_MAX: usize = 16;
        if clauses.iter().map(|it| it.plain.angles()).sum::<usize>() > ANGLES_MAX {
            return Err(Error::limit(format!(
                "where: {ANGLES_MAX} conditions at most may be on angles"
            )));
        }
        Ok(clauses)
    }

    /// Leaves out the entities that lack any of `components`.
    #[must_use]
    pub(super) fn requiring(self, components: ComponentSet) -> Self {
        Self { required: self.required.union(components), ..self }
    }

    /// Leaves out the entities that fail any of `tests`, which are made before its own.
    #[must_use]
    pub(super) fn after(self, tests: impl Iterator<Item = Test>) -> Self {
        Self { test: Test::All(tests.chain([self.test]).collect()), ..self }
    }

    /// The blocks that may hold selected entities. The list is the same whether or not the index
    /// was used, because sums would show the difference.
    pub(super) fn blocks(&self) -> Vec<BlockId> {
        self.blocks_among(self.candidates.as_ref().filter(|_| self.given.is_some()))
    }

    fn blocks_among(&self, candidates: Option<&BTreeMap<BlockId, Mask>>) -> Vec<BlockId> {
        let store = &self.state.store;
        let mut blocks: Vec<BlockId> = if let Some(masks) = candidates {
            masks.keys().copied().filter(|(id, _)| self.admits(store.table(*id))).collect()
        } else {
            let tables = store.tables().filter(|(_, table)| self.admits(table));
            tables.flat_map(|(id, table)| table.blocks().map(move |block| (id, block))).collect()
        };
        // A save keeps the order of rows but not that of tables, and sums would show it.
        blocks.sort_by_key(|(id, _)| store.table(*id).components());
        blocks
    }

    fn admits(&self, table: &Table) -> bool {
        table.components().has_all(self.required) && !table.components().has_any(self.excluded)
    }

    /// The selected rows of one of [`Self::blocks`], and its table.
    pub(super) fn mask(&self, (table_id, block): BlockId) -> (&'a Table, Mask) {
        let table = self.state.store.table(table_id);
        let mut mask = match self.candidates.as_ref().map(|it| it.get(&(table_id, block))) {
            None => first_rows(table.rows_in(block)),
            Some(Some(candidates)) => *candidates,
            Some(None) => return (table, [0; _]),
        };
        self.test.narrow(table, block, &mut mask);
        (table, mask)
    }

    /// Whether one row is selected.
    #[inline]
    pub(super) fn holds(&self, location: Location) -> bool {
        let (table, row) = (self.state.store.table(location.table), location.row());
        let is_set = |mask: &Mask| mask[row % BLOCK_ROWS / LANES] >> (row % LANES) & 1 != 0;
        self.candidates.as_ref().is_none_or(|it| it.get(&block_of(location)).is_some_and(is_set))
            && self.admits(table)
            && self.test.holds(table, row)
    }

    /// How many rows may be selected, as far as is known without testing any.
    pub(super) fn rows_to_scan(&self) -> usize {
        match &self.candidates {
            Some(masks) => masks.values().map(masked_count).sum(),
            None => {
                let tables = self.state.store.tables().map(|(_, table)| table);
                tables.filter(|table| self.admits(table)).map(Table::len).sum()
            }
        }
    }

    /// The selected rows of each block that may have any.
    pub fn rows(&self) -> Vec<(&'a Table, Rows)> {
        self.each_block().collect()
    }

    fn each_block(&self) -> impl ParallelIterator<Item = (&'a Table, Rows)> {
        let blocks = self.blocks_among(self.candidates.as_ref());
        blocks.into_par_iter().with_min_len(BLOCKS_A_TASK).map(|(table_id, block)| {
            let (table, mask) = self.mask((table_id, block));
            (table, Rows { first: block * BLOCK_ROWS, mask })
        })
    }

    /// By ascending slot.
    pub(crate) fn ids(&self) -> Vec<EntityId> {
        let each_block = self
            .each_block()
            .map(|(table, rows)| Vec::from_iter(rows.iter().map(|it| table.id(it))));
        let mut ids = each_block.collect::<Vec<_>>().concat();
        ids.sort_by_key(|id| id.slot());
        ids
    }

    /// In the order of the selector's `entities`, repeats included, or else by ascending slot.
    pub(super) fn ids_as_given(&self) -> Vec<EntityId> {
        self.given_ids(false)
    }

    /// Like [`Self::ids_as_given`], without repeats.
    pub(super) fn distinct_ids_as_given(&self) -> Vec<EntityId> {
        self.given_ids(true)
    }

    fn given_ids(&self, is_distinct: bool) -> Vec<EntityId> {
        let Some(given) = &self.given else { return self.ids() };
        let mut masks: BTreeMap<_, _> =
            self.blocks().into_iter().map(|it| (it, self.mask(it).1)).collect();
        let selected = given.iter().filter(|location| {
            masks.get_mut(&block_of(**location)).is_some_and(|mask| {
                let (bits, bit) =
                    (&mut mask[location.row() % BLOCK_ROWS / LANES], 1 << (location.row() % LANES));
                std::mem::replace(bits, if is_distinct { *bits & !bit } else { *bits }) & bit != 0
            })
        });
        selected.map(|location| self.state.store.id(*location)).collect()
    }
}

pub fn masks_of(locations: &[Location]) -> BTreeMap<BlockId, Mask> {
    let mut masks = BTreeMap::new();
    for location in locations {
        set_row(masks.entry(block_of(*location)).or_insert([0; _]), location.row() % BLOCK_ROWS);
    }
    masks
}

pub fn block_of(location: Location) -> BlockId {
    (location.table, location.row() / BLOCK_ROWS)
}
