//! Questions about the selected entities.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_engine::internal::{Extra, Histogram, Listing, Page, Readout, Stats, StatsQuery};

use super::params::{List, items, page, with_selector};
use crate::instance::{Sample, Schedule};
use crate::protocol::StreamId;
use crate::refusal::{Refusal, Result};
use crate::work::{Job, Progress};

with_selector! {
    pub struct ListParams {
        /// How many at most, up to 10,000.
        #[serde(default = "page")]
        limit: usize,
        /// How many to pass over first.
        #[serde(default)]
        offset: usize,
    }
}

pub fn list(mut params: ListParams) -> Result<Job<Listing>> {
    let (selector, page) =
        (params.take_selector(), Page { offset: params.offset, limit: params.limit });
    Ok(Job::on_world(move |world| Ok(Listing::of(world.state(), &selector, page)?)))
}

with_selector! {
    pub struct Read {
        /// Paths such as `Transform.position`.
        fields: List<String>,
        /// How many entities at most, up to 1,000,000. Required if over 10,000 are selected.
        limit: Option<usize>,
        /// How many to pass over first.
        #[serde(default)]
        offset: usize,
    }
}

pub fn read(mut params: Read) -> Result<Job<Readout>> {
    let selector = params.take_selector();
    Ok(Job::on_world(move |world| {
        Ok(Readout::of(world.state(), &params.fields.0, &selector, params.offset, params.limit)?)
    }))
}

with_selector! {
    pub struct StatsParams {
        /// Paths to summarise. Only entities that have all of their components are counted.
        fields: Option<List<String>>,
        /// A path to an enum, a boolean, a string or an integer, with 256 values at most.
        group_by: Option<String>,
        /// `{min, max, bins}`: counts each field that is one number in equal, half-open bins.
        histogram: Option<Histogram>,
        /// More figures for each field of numbers: "sum", "stddev".
        also: Option<List<Extra>>,
        /// Resources, or paths into them such as `Score.alive.Red`, to report with each result.
        resources: Option<List<String>>,
        /// Makes this a stream, with a further result after every so many ticks.
        pub every: Option<NonZeroU64>,
        /// Ends the stream after this many results in all, of which a slow reader may skip some.
        pub count: Option<NonZeroU64>,
    }
}

impl StatsParams {
    pub fn into_query(mut self) -> StatsQuery {
        let mut query = StatsQuery::new(&[], self.take_selector());
        (query.fields, query.also) = (items(self.fields), items(self.also));
        (query.group_by, query.histogram) = (self.group_by, self.histogram);
        query.resources = items(self.resources);
        query
    }
}

pub fn stats(params: StatsParams) -> Result<Job<Sample>> {
    match (params.every, params.count, params.into_query()) {
        (None, None, query) => {
            Ok(Job::on_world(move |world| Ok(Stats::of(world.state(), &query)?.into())))
        }
        (None, Some(_), _) => Err(Refusal::invalid("count: it ends a stream, so it needs `every`")),
        (Some(every), count, query) => Ok(Job::for_caller(move |instance, caller| {
            let schedule = Schedule { every, count };
            instance.streams.start(&instance.world, caller, query, schedule).map(Progress::Replied)
        })),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// The `stream` of its lines.
    stream: StreamId,
}

pub fn stop_stream(Stop { stream }: Stop) -> Result<Job<bool>> {
    Ok(Job::for_caller(move |instance, caller| {
        instance.streams.stop(stream, caller).map(Progress::done)
    }))
}
