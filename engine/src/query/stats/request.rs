//! What a summary is asked for.

use crate::query::selection::Selector;
use schemars::JsonSchema;
use serde::Deserialize;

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
    /// Resources, or paths into them, to report beside the summary.
    pub resources: Vec<String>,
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
