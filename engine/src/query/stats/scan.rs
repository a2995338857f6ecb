//! The work that queries share when their selectors are equal, or differ only in their bounds.
//!
//! The rows within the widest of those bounds are found once, and their values are fetched once.
//! Each query then tests and adds up those rows alone.

use super::filter::{Filter, Interval};
use super::partial::Totals;
use super::plan::{Plan, Task};
use super::span::{Span, SpanMask};
use crate::error::Result;
use crate::query::selection::{BlockId, Selection, Selector};
use crate::state::State;
use crate::store::Table;
use std::ops::Range;

/// With more, the sample takes longer. With fewer, more values lie in the windows that it finds.
const SAMPLED_ROWS: usize = 8_192;

/// The queries that will share a [`Scan`].
pub struct SharedFilter<'a> {
    rest: Selector,
    selection: Selection<'a>,
    widest: Vec<Interval>,
    members: Vec<Member>,
}

struct Member {
    /// Of its plan and its totals.
    place: usize,
    intervals: Vec<Interval>,
}

impl<'a> SharedFilter<'a> {
    pub fn new(state: &'a State, place: usize, Filter { intervals, rest }: Filter) -> Result<Self> {
        let (selection, widest) = (Selection::new(state, &rest)?, intervals.clone());
        Ok(Self { rest, selection, widest, members: vec![Member { place, intervals }] })
    }

    pub fn serves(&self, filter: &Filter) -> bool {
        let address = |it: &Interval| it.address;
        self.widest.iter().map(address).eq(filter.intervals.iter().map(address))
            && self.rest == filter.rest
    }

    pub fn add(&mut self, place: usize, Filter { intervals, .. }: Filter) {
        self.widest.iter_mut().zip(&intervals).for_each(|(widest, it)| widest.widen_to_hold(it));
        self.members.push(Member { place, intervals });
    }

    pub fn into_scan(self, blocks: &'a WorldBlocks, plans: &[Plan]) -> Scan<'a> {
        let Self { selection, widest, mut members, .. } = self;
        for Member { intervals, .. } in &mut members {
            let mut widest = widest.iter();
            intervals.retain(|own| widest.next().is_some_and(|widest| !own.holds(widest)));
        }
        let mut is_read = vec![false; blocks.len()];
        for block @ (table, _) in selection.blocks() {
            let components = blocks.state.store.table(table).components();
            is_read[blocks.place(block)] =
                members.iter().any(|it| components.has_all(plans[it.place].components));
        }
        let reads = members.iter().map(|it| it.intervals.len() + plans[it.place].reads()).sum();
        let selection = selection.after(widest.iter().map(Interval::test));
        Scan { blocks, selection, members, is_read, reads }
    }
}

pub struct Scan<'a> {
    blocks: &'a WorldBlocks<'a>,
    selection: Selection<'a>,
    /// Each has kept only the intervals that are narrower than the selection's.
    members: Vec<Member>,
    /// For each of the world's blocks.
    is_read: Vec<bool>,
    /// How many times the members go over a span's rows.
    reads: usize,
}

impl Scan<'_> {
    pub fn reads(&self, blocks: Range<usize>) -> bool {
        self.is_read[blocks].contains(&true)
    }

    /// For the members that have this task. `blocks` are of one table. A member that fails is left
    /// with its error.
    pub fn add_span(
        &self,
        blocks: Range<usize>,
        task: Task,
        plans: &[Plan],
        totals: &mut [Result<Totals>],
    ) {
        let (state, (table, first_block)) = (self.blocks.state, self.blocks.locate(blocks.start));
        let members = self.members.iter().map(|it| (it, &plans[it.place]));
        let members = members
            .filter(|(_, plan)| plan.task == task && table.components().has_all(plan.components));
        if !self.reads(blocks.clone()) || members.clone().next().is_none() {
            return;
        }
        let mut span = Span::new(table, first_block..first_block + blocks.len());
        let masks = blocks.clone().map(|place| match self.is_read[place] {
            true => self.selection.mask(self.blocks.ids[place]).1,
            false => [0; _],
        });
        let mut shared = SpanMask::new(span.groups(), masks);
        if task == Task::Sample {
            shared.thin(state.store.len().div_ceil(SAMPLED_ROWS), blocks.start as u64);
        }
        if shared.count() == 0 {
            return;
        }
        for (member, plan) in members.clone() {
            let computed = plan.formulas.iter().try_for_each(|it| span.compute(state, it, &shared));
            if let (Ok(_), Err(error)) = (&totals[member.place], computed) {
                totals[member.place] = Err(error);
            }
        }
        let (mut span, shared) = span.compacted(&shared, self.reads).unwrap_or((span, shared));
        for (Member { place, intervals }, plan) in members {
            let outcome = &mut totals[*place];
            if let Ok(totals) = outcome {
                let mut mask = shared.clone();
                for interval in intervals {
                    mask.narrow(span.values(&interval.source()), &interval.accepted());
                }
                if let Err(error) = totals.add(plan, &mut span, &mask) {
                    *outcome = Err(error);
                }
            }
        }
    }
}

/// All the blocks of a world, in an order that a save keeps.
pub struct WorldBlocks<'a> {
    state: &'a State,
    ids: Vec<BlockId>,
    /// The place of each table's first block, by the table's id.
    firsts: Vec<usize>,
}

impl<'a> WorldBlocks<'a> {
    pub fn of(state: &'a State) -> Self {
        let mut tables = Vec::from_iter(state.store.tables());
        let id_count = tables.iter().map(|(id, _)| id.index() + 1).max().unwrap_or(0);
        let (mut ids, mut firsts) = (Vec::new(), vec![0; id_count]);
        tables.sort_unstable_by_key(|(_, table)| table.components());
        for (id, table) in tables {
            firsts[id.index()] = ids.len();
            ids.extend(table.blocks().map(|block| (id, block)));
        }
        Self { state, ids, firsts }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Cuts `places` wherever the table changes, and after `len_max` blocks.
    pub fn runs_of_one_table(
        &self,
        places: Range<usize>,
        len_max: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let runs =
            self.ids[places].chunk_by(|a, b| a.0 == b.0).flat_map(move |it| it.chunks(len_max));
        runs.map(|run| self.place(run[0])..self.place(run[0]) + run.len())
    }

    fn place(&self, (table, block): BlockId) -> usize {
        self.firsts[table.index()] + block
    }

    fn locate(&self, place: usize) -> (&'a Table, usize) {
        let (table, block) = self.ids[place];
        (self.state.store.table(table), block)
    }
}
