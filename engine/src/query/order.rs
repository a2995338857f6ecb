//! The first of the selected entities, by some value of theirs.
//!
//! Once enough have been seen, the worst of those bounds the rest, and a vector scan passes over
//! nearly all of them.

use super::attribute::{Attribute, Place, Source};
use super::selection::{BlockId, Selection, Selector};
use super::test::{self, Accepted};
use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes;
use crate::memory;
use crate::reflect::{Datum, Scalar};
use crate::state::State;
use crate::store::{BLOCK_ROWS, ComponentSet, masked_count, masked_rows};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Enough that a task's own best are nearly as good a bound as the world's.
const BLOCKS_A_TASK: usize = 32;
/// The key of an entity that lacks the value, which comes after all others.
const NO_VALUE: u64 = u64::MAX;

/// How to sort entities. Equal ones go by ascending slot, and those without the value come last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    /// A path or an expression that gives one value.
    pub by: String,
    /// Whether the greatest comes first.
    pub is_descending: bool,
}

/// Its fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    key: u64,
    slot: u32,
    entity: EntityId,
}

struct Search<'a> {
    state: &'a State,
    selection: Selection<'a>,
    components: ComponentSet,
    source: Source,
    is_descending: bool,
    wanted: usize,
    /// At least `wanted` entities have a key that is no greater.
    bound: AtomicU64,
}

impl Order {
    /// How many are selected, and the first `wanted` of them.
    pub(super) fn first(
        &self,
        state: &State,
        selector: &Selector,
        wanted: usize,
    ) -> Result<(usize, Vec<EntityId>)> {
        let attribute = Attribute::new(state, selector.compiler, &self.by)
            .and_then(|it| Ok((it.components(), it.only_source(state)?)));
        let (components, source) = attribute.map_err(|error| error.at("order_by"))?;
        let (selection, is_descending) = (Selection::new(state, selector)?, self.is_descending);
        let bound = NO_VALUE.into();
        Search { state, selection, components, source, is_descending, wanted, bound }
            .run()
            .map_err(|error| error.at("order_by"))
    }
}

impl Search<'_> {
    fn run(&self) -> Result<(usize, Vec<EntityId>)> {
        let blocks = self.selection.blocks();
        let parts: Vec<_> = blocks.par_chunks(BLOCKS_A_TASK).map(|it| self.scan(it)).collect();
        let (mut total, mut best) = (0, Vec::new());
        for part in parts {
            let (selected, candidates) = part?;
            memory::reserve(&mut best, candidates.len())?;
            total += selected;
            best.extend(candidates);
        }
        if self.is_text() {
            self.rank_texts(&mut best);
        }
        self.keep_best(&mut best);
        best.par_sort_unstable();
        Ok((total, best.iter().map(|it| it.entity).collect()))
    }

    /// How many rows of the blocks are selected, and those that may be among the first.
    fn scan(&self, blocks: &[BlockId]) -> Result<(usize, Vec<Candidate>)> {
        let (mut selected, mut best, mut computed) = (0, Vec::new(), Vec::new());
        for &id @ (_, block) in blocks {
            let (table, mut mask) = self.selection.mask(id);
            let (bound, scalar) = (self.bound.load(Relaxed), &self.source.scalar);
            selected += masked_count(&mask);
            let values = match &self.source.place {
                _ if !table.components().has_all(self.components) => None,
                Place::Stored(address) => {
                    let column = &table[address.column];
                    Some((&column.block_packs(block)[address.word..], column.width()))
                }
                Place::Computed(formula, word) => {
                    computed.clear();
                    formula.append(self.state, (table, block), &mask, &mut computed)?;
                    Some((&computed[*word..], formula.width()))
                }
            };
            match (values, self.within(bound)) {
                (Some((packs, stride)), Some(it)) => it.narrow(scalar, packs, stride, &mut mask),
                (None, _) if bound != NO_VALUE => continue,
                _ => {}
            }
            memory::reserve(&mut best, masked_count(&mask))?;
            best.extend(masked_rows(&mask).map(|row| {
                let words =
                    values.map(|(it, stride)| lanes::row_words(it, stride, row, scalar.words()));
                let entity = table.id(block * BLOCK_ROWS + row);
                let key = words.map_or(NO_VALUE, |words| self.key(test::key(scalar, &words)));
                Candidate { key, slot: entity.slot(), entity }
            }));
            if best.len() / 2 > self.wanted && !self.is_text() {
                self.keep_best(&mut best);
                let worst = best.iter().map(|it| it.key).max();
                self.bound.fetch_min(worst.unwrap_or(NO_VALUE), Relaxed);
            }
        }
        Ok((selected, best))
    }

    fn keep_best(&self, candidates: &mut Vec<Candidate>) {
        if candidates.len() > self.wanted {
            candidates.select_nth_unstable(self.wanted);
            candidates.truncate(self.wanted);
        }
    }

    /// Until all are found, their keys are made from the strings' handles, which have no order.
    fn is_text(&self) -> bool {
        matches!(self.source.scalar, Scalar::Text)
    }

    fn rank_texts(&self, candidates: &mut [Candidate]) {
        let keys =
            BTreeSet::from_iter(candidates.iter().map(|it| it.key).filter(|it| *it != NO_VALUE));
        let mut keys = Vec::from_iter(keys);
        keys.sort_by_cached_key(|key| {
            match self.source.datum(self.state, &[self.number(*key) as u32]) {
                Datum::Text(text) => Some(text),
                _ => None,
            }
        });
        let ranks: HashMap<_, _> =
            keys.into_iter().zip((0..).map(|it: u32| self.key(it.into()))).collect();
        candidates
            .iter_mut()
            .for_each(|it| it.key = ranks.get(&it.key).copied().unwrap_or(NO_VALUE));
    }

    /// The values whose keys are no greater than `bound`, unless that is all of them.
    fn within(&self, bound: u64) -> Option<Accepted> {
        let number = self.number(bound);
        let (min, max) = match &self.source.scalar {
            Scalar::Number(number, _) => number.range().into_inner(),
            scalar if scalar.words() == 1 => (0.0, u32::MAX.into()),
            _ => (f64::MIN, f64::MAX),
        };
        let (low, high) = if self.is_descending { (number, max) } else { (min, number) };
        (bound != NO_VALUE).then_some(Accepted::Interval { low, high, is_negated: false })
    }

    /// Lower for what comes earlier.
    fn key(&self, number: f64) -> u64 {
        let bits = if self.is_descending { -number } else { number }.to_bits();
        if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
    }

    /// Undoes [`Self::key`].
    fn number(&self, key: u64) -> f64 {
        let number = f64::from_bits(if key >> 63 == 0 { !key } else { key & !(1 << 63) });
        if self.is_descending { -number } else { number }
    }
}
