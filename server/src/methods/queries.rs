//! Questions about the selected entities.

use serde_json::{Map, json};
use throng_engine::internal::{
    Columns, Extra, Histogram, Listing, Order, Page, Readout, Selector, Stats, StatsQuery,
};
use throng_engine::spans;

use super::arrays;
use super::params::{List, items, page, with_selector};
use super::streams::{self, with_schedule};
use crate::instance::{Question, Sample};
use crate::protocol::wants_arrays;
use crate::refusal::{Refusal, Result};
use crate::work::Job;

with_selector! {
    pub struct ListParams {
        /// How many at most, up to 10,000.
        #[serde(default = "page")]
        limit: usize,
        /// How many to pass over first.
        #[serde(default)]
        offset: usize,
        /// A path or an expression to sort by. Entities that lack it come last.
        order_by: Option<String>,
        /// Puts the greatest `order_by` first.
        #[serde(default)]
        descending: bool,
    }
}

pub fn list(mut params: ListParams) -> Result<Job<Listing>> {
    let (selector, page) =
        (params.take_selector(), Page { offset: params.offset, limit: params.limit });
    let order = order(params.order_by, params.descending)?;
    Ok(Job::on_world(move |world| {
        let listing = Listing::of(world.state(), &selector, order.as_ref(), page)?;
        spans::count_entities(listing.total);
        Ok(listing)
    }))
}

with_selector! {
    pub struct Read {
        /// Paths such as `Transform.position`, or expressions such as `Motion.velocity.length()`.
        fields: List<String>,
        /// How many entities at most, up to 1,000,000. Required if over 10,000 are selected.
        limit: Option<usize>,
        /// How many to pass over first.
        #[serde(default)]
        offset: usize,
        /// A path or an expression to sort by. Entities that lack it come last.
        order_by: Option<String>,
        /// Puts the greatest `order_by` first.
        #[serde(default)]
        descending: bool,
    }
}

pub fn read(mut params: Read) -> Result<Job<Readout>> {
    let selector = params.take_selector();
    let Read { fields, limit, offset, order_by, descending, .. } = params;
    let order = order(order_by, descending)?;
    if wants_arrays() {
        let page = Page { offset, limit: limit.unwrap_or(usize::MAX) };
        return Ok(read_arrays(fields.0, selector, order, page));
    }
    Ok(Job::on_world(move |world| {
        let readout =
            Readout::of(world.state(), &fields.0, &selector, order.as_ref(), offset, limit)?;
        spans::count_entities(readout.total);
        Ok(readout)
    }))
}

fn read_arrays(
    fields: Vec<String>,
    mut selector: Selector,
    order: Option<Order>,
    page: Page,
) -> Job<Readout> {
    let given = selector.entities.take();
    let is_as_given = given.is_some() && selector.is_empty() && order.is_none() && page.offset == 0;
    selector.entities = given;
    arrays::binary_job(move |world, arrays| {
        let Columns { total, entities, series } =
            Columns::page_of(world.state(), &fields, selector, order.as_ref(), page)?;
        spans::count_entities(total);
        let fields = Map::from_iter(series.into_iter().map(|(name, it)| (name, arrays.add(it))));
        let entities = (!is_as_given).then(|| arrays.add_ids(entities));
        Ok(json!({"tick": world.tick(), "total": total, "entities": entities, "fields": fields}))
    })
}

fn order(by: Option<String>, is_descending: bool) -> Result<Option<Order>> {
    match by {
        None if is_descending => Err(Refusal::invalid("descending: it needs `order_by`")),
        _ => Ok(by.map(|by| Order { by, is_descending })),
    }
}

with_schedule! {
    with_selector! {
        pub struct StatsParams {
            /// Paths or expressions to summarise. Only entities that have all of their components are counted.
            fields: Option<List<String>>,
            /// Up to four paths or expressions, each of which gives an enum, a boolean, a string or an integer.
            group_by: Option<List<String>>,
            /// `{min, max, bins}`: counts each field of numbers in equal, half-open bins.
            histogram: Option<Histogram>,
            /// More figures for each field of numbers: "sum", "stddev", and percentiles such as "p99.9".
            also: Option<List<Extra>>,
            /// Resources, or paths into them such as `Score.alive.Red`, to report with each result.
            resources: Option<List<String>>,
        }
    }
}

impl StatsParams {
    pub fn into_query(mut self) -> StatsQuery {
        let mut query = StatsQuery::new(&[], self.take_selector());
        (query.fields, query.also) = (items(self.fields), items(self.also));
        (query.group_by, query.histogram) = (items(self.group_by), self.histogram);
        query.resources = items(self.resources);
        query
    }
}

pub fn stats(mut params: StatsParams) -> Result<Job<Sample<Stats>>> {
    let (schedule, query) = (params.take_repeats().schedule(None)?, params.into_query());
    Ok(match schedule {
        Some(schedule) => streams::start(Question::Stats(query.into()), schedule),
        None => Job::on_world(move |world| {
            let stats = Stats::of(world.state(), &query)?;
            spans::count_entities(stats.entities as usize);
            Ok(Sample::new(world, stats))
        }),
    })
}
