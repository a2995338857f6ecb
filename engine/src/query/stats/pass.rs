//! One pass over the world, which answers several queries while each span is in the cache.

use super::filter::Filter;
use super::moments::Moments;
use super::partial::Totals;
use super::plan::{Plan, Task};
use super::report::{self, Stats};
use super::request::StatsQuery;
use super::scan::{Scan, SharedFilter, WorldBlocks};
use super::span::SPAN_BLOCKS;
use crate::error::Result;
use crate::state::State;
use std::ops::Range;
use std::sync::Arc;

/// Each new query is compared with all the others.
const QUERIES_MAX: usize = 256;
/// A pass is full once its results may take this much. Each thread holds a few partial copies.
const RESULT_BYTES_MAX: usize = 16 << 20;
/// Enough work to hide the cost of a partial result.
const RUN_BLOCKS_MAX: usize = 16;

pub struct Pass<'a> {
    state: &'a State,
    /// No two are equal.
    queries: Vec<&'a StatsQuery>,
    plans: Vec<Plan>,
    filters: Vec<SharedFilter<'a>>,
    result_bytes: usize,
}

impl<'a> Pass<'a> {
    pub fn new(state: &'a State) -> Self {
        Self { state, queries: Vec::new(), plans: Vec::new(), filters: Vec::new(), result_bytes: 0 }
    }

    /// Gives the place of the query's answer, or `None` if the pass is full.
    pub fn add(&mut self, query: &'a StatsQuery) -> Option<Result<usize>> {
        let is_full = self.queries.len() == QUERIES_MAX || self.result_bytes > RESULT_BYTES_MAX;
        let equal = self.queries.iter().position(|it| *it == query);
        equal.map(Ok).or_else(|| (!is_full).then(|| self.add_new(query)))
    }

    fn add_new(&mut self, query: &'a StatsQuery) -> Result<usize> {
        let (plan, place) = (Plan::new(self.state, query)?, self.plans.len());
        let filter = Filter::new(self.state, &query.selector, &plan);
        match self.filters.iter_mut().find(|shared| shared.serves(&filter)) {
            Some(shared) => shared.add(place, filter),
            None => self.filters.push(SharedFilter::new(self.state, place, filter)?),
        }
        self.result_bytes += plan.result_bytes_max(self.state.store.len());
        self.queries.push(query);
        self.plans.push(plan);
        Ok(place)
    }

    pub fn run(self) -> Vec<Result<Arc<Stats>>> {
        let Self { state, mut plans, filters, .. } = self;
        let blocks = &WorldBlocks::of(state);
        let scans = &Vec::from_iter(filters.into_iter().map(|it| it.into_scan(blocks, &plans)));
        let mut answers = vec![None; plans.len()];
        while let Some(task) = plans.iter().map(|it| it.task).min().filter(|it| *it != Task::Done) {
            let totals = Walk { blocks, plans: &plans, scans, task }.totals(0..blocks.len());
            let each = plans.iter_mut().zip(totals).zip(&mut answers);
            for ((plan, totals), answer) in each.filter(|((plan, _), _)| plan.task == task) {
                *answer = totals.and_then(|it| advance(state, plan, it)).transpose();
                if answer.is_some() {
                    plan.task = Task::Done;
                }
            }
        }
        answers.into_iter().flatten().collect()
    }
}

/// Gives the answer, or else readies the plan for another walk.
fn advance(state: &State, plan: &mut Plan, mut totals: Totals) -> Result<Option<Arc<Stats>>> {
    if totals.has_too_many_groups() {
        plan.windows.clear();
        plan.task = Task::CountGroups;
        return Ok(None);
    }
    if let (Task::CountGroups, Some(grouping)) = (plan.task, &mut plan.grouping) {
        grouping.keep_largest(state, totals.sizes);
        plan.task = plan.first_task(state);
        return Ok(None);
    }
    let mut is_complete = plan.task == Task::AddUp;
    for (group, partial) in totals.partials().filter(|(_, it)| it.entities > 0) {
        let (count, percentiles) = (partial.entities, &plan.percentiles);
        for (nth, Moments { ranks, percentiles: found, .. }) in
            partial.numbers.iter_mut().enumerate()
        {
            if plan.task == Task::Sample {
                plan.windows.insert((group, nth), ranks.windows_for(percentiles, count));
                continue;
            }
            found.extend(percentiles.iter().filter_map(|it| ranks.value_at(it.rank(count))));
            if found.len() < percentiles.len() {
                plan.windows.remove(&(group, nth)).expect("only a window can miss");
                is_complete = false;
            }
        }
    }
    plan.task = Task::AddUp;
    is_complete.then(|| report::write(state, plan, totals).map(Arc::new)).transpose()
}

struct Walk<'a> {
    blocks: &'a WorldBlocks<'a>,
    plans: &'a [Plan],
    scans: &'a [Scan<'a>],
    /// Plans that have another are passed over.
    task: Task,
}

impl Walk<'_> {
    /// One for each plan.
    fn totals(&self, blocks: Range<usize>) -> Vec<Result<Totals>> {
        if blocks.len() <= RUN_BLOCKS_MAX {
            let mut totals = Vec::from_iter(self.plans.iter().map(|plan| Ok(Totals::new(plan))));
            for span in self.blocks.runs_of_one_table(blocks, SPAN_BLOCKS) {
                self.scans.iter().for_each(|scan| {
                    scan.add_span(span.clone(), self.task, self.plans, &mut totals)
                });
            }
            return totals;
        }
        let middle = blocks.start + blocks.len() / 2;
        let (left, right) = (blocks.start..middle, middle..blocks.end);
        let is_read = |blocks: &Range<usize>| self.scans.iter().any(|it| it.reads(blocks.clone()));
        match (is_read(&left), is_read(&right)) {
            (false, _) => self.totals(right),
            (true, false) => self.totals(left),
            (true, true) => {
                let (left, right) = rayon::join(|| self.totals(left), || self.totals(right));
                let pairs = left.into_iter().zip(right).zip(self.plans);
                pairs.map(|((left, right), plan)| left?.merged(plan, right?)).collect()
            }
        }
    }
}
