//! Summaries of fields over the selected entities.
//!
//! Any number of queries are answered in one pass, and a query alone is a pass of one. (Percentiles
//! and too many groups each need a further walk over the world first.) A figure
//! depends neither on the other queries nor on the number of threads, because the order of its
//! additions is fixed by where the rows are stored. The world's blocks are cut into spans, the
//! rows of a span are added up lane by lane, and the spans are merged in a fixed tree.

mod filter;
mod groups;
mod moments;
mod numbers;
mod partial;
mod pass;
mod plan;
mod ranks;
mod report;
mod request;
mod scan;
mod span;
mod tally;

pub use report::{Group, Stat, Stats};
pub use request::{Extra, Histogram, Percentile, StatsQuery};

use crate::error::Result;
use crate::state::State;
use pass::Pass;
use std::sync::Arc;

impl Stats {
    /// Summarises fields over the selected entities.
    pub fn of(state: &State, query: &StatsQuery) -> Result<Stats> {
        Self::of_first(state, &[query]).swap_remove(0).map(Arc::unwrap_or_clone)
    }

    /// Answers as many of the first `queries` as fit in one pass, and at least one if there are any.
    /// Each answer is what [`Self::of`] gives.
    pub fn of_first(state: &State, queries: &[&StatsQuery]) -> Vec<Result<Arc<Stats>>> {
        let mut pass = Pass::new(state);
        let places = queries.iter().map_while(|query| pass.add(query)).collect::<Vec<_>>();
        let answers = pass.run();
        places.into_iter().map(|place| answers[place?].clone()).collect()
    }
}
