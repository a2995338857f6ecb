//! Summaries of fields over the selected entities.
//!
//! Each run of blocks gives a partial result, and those are merged in a fixed tree. So the result
//! does not depend on the number of threads.

mod moments;
mod partial;
mod plan;
mod report;

use crate::{Datum, Result, Selector, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What to summarise.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StatsQuery {
    /// Paths. Only entities that have all of their components are counted.
    pub fields: Vec<String>,
    /// Which entities.
    pub selector: Selector,
    /// A path to an enum, a boolean, a string or an integer, with 256 values at most.
    pub group_by: Option<String>,
    /// Bins for each field that is one number.
    pub histogram: Option<Histogram>,
    /// More figures for each field of numbers.
    pub also: Vec<Extra>,
}

impl StatsQuery {
    /// A summary of these paths over the selected entities.
    pub fn new(fields: &[&str], selector: Selector) -> Self {
        Self {
            fields: fields.iter().map(|&path| path.into()).collect(),
            selector,
            ..Self::default()
        }
    }
}

/// Equal bins from `min` to `max`. Each includes its lower edge, and not its upper one.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Histogram {
    /// The lower edge of the first bin.
    pub min: f64,
    /// The upper edge of the last.
    pub max: f64,
    /// How many there are.
    pub bins: usize,
}

/// A figure that is given only when it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Extra {
    /// The total.
    Sum,
    /// The population's standard deviation.
    Stddev,
}

/// The answer to a [`StatsQuery`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stats {
    /// The world's tick.
    pub tick: u64,
    /// How many entities were counted.
    pub entities: u64,
    /// By path.
    pub fields: BTreeMap<String, Stat>,
    /// By the value at `group_by`. An entity that lacks that component is in no group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<BTreeMap<Arc<str>, Group>>,
}

/// The entities that share one value at `group_by`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// How many they are.
    pub entities: u64,
    /// By path.
    pub fields: BTreeMap<String, Stat>,
}

/// One field's summary. For a vector, each figure is an array with one number an axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stat {
    /// How many values there were.
    pub count: u64,
    /// The least.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Datum>,
    /// The greatest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Datum>,
    /// The mean, summed in 64 bits and then rounded to the field's own float type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<Datum>,
    /// The total.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sum: Option<Datum>,
    /// The population's standard deviation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stddev: Option<Datum>,
    /// How many fell in each bin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bins: Option<Vec<u64>>,
    /// How many fell before the first bin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below: Option<u64>,
    /// How many fell after the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub above: Option<u64>,
    /// For a field that is not a number: how often each of its 256 commonest values occurs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<BTreeMap<Arc<str>, u64>>,
    /// How many entities have a value that is not among those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_values: Option<u64>,
}

impl World {
    /// Summarises fields over the selected entities.
    pub fn stats(&self, query: &StatsQuery) -> Result<Stats> {
        let plan = plan::Plan::new(self, query)?;
        let selection = self.select(&query.selector)?.requiring(plan.components);
        let totals = partial::Totals::of(&plan, &selection, &selection.blocks())?;
        report::write(self, &plan, totals)
    }
}
