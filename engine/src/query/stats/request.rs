//! What a summary is asked for.

use crate::names::excerpt;
use crate::query::selection::Selector;
use schemars::JsonSchema;
use serde::Deserialize;
use std::fmt;

/// What to summarise.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StatsQuery {
    /// Paths or expressions. Only entities that have all of their components are counted.
    pub fields: Vec<String>,
    /// Which entities.
    pub selector: Selector,
    /// Paths or expressions that each give an enum, a boolean, a string or an integer.
    pub group_by: Vec<String>,
    /// Bins for each field of numbers.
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
#[serde(try_from = "String")]
#[schemars(with = "String")]
#[non_exhaustive]
pub enum Extra {
    /// The total.
    Sum,
    /// The population's standard deviation.
    Stddev,
    /// Such as `p99.9`.
    Percentile(Percentile),
}

impl TryFrom<String> for Extra {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match &*name {
            "sum" => Ok(Self::Sum),
            "stddev" => Ok(Self::Stddev),
            _ => Percentile::parse(&name).map(Self::Percentile).ok_or_else(|| {
                let name = excerpt(&name);
                format!(
                    r#"expected "sum", "stddev" or a percentile from "p0" to "p100", got {name:?}"#
                )
            }),
        }
    }
}

/// The least value that some share of all the values are at or below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percentile {
    /// A whole number, so that 99.9% of 1,000 is exactly 999.
    billionths: u64,
}

impl Percentile {
    const WHOLE: u64 = 1_000_000_000;

    /// Reads a name such as `p99.9`.
    pub fn parse(name: &str) -> Option<Self> {
        let digits =
            name.strip_prefix('p').filter(|it| it.starts_with(|it: char| it.is_ascii_digit()));
        let percent = digits?.parse().ok().filter(|it: &f64| *it <= 100.0)?;
        Some(Self { billionths: (percent * (Self::WHOLE / 100) as f64).round() as u64 })
    }

    /// From 0 to 1.
    pub fn share(self) -> f64 {
        self.billionths as f64 / Self::WHOLE as f64
    }

    /// Its place among so many sorted values, counted from 0.
    pub(super) fn rank(self, count: u64) -> u64 {
        (self.billionths * count).div_ceil(Self::WHOLE).saturating_sub(1)
    }
}

impl fmt::Display for Percentile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p{}", self.billionths as f64 / (Self::WHOLE / 100) as f64)
    }
}
