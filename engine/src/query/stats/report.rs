//! From totals to the answer.

use super::moments::Moments;
use super::partial::{Partial, Totals};
use super::plan::{Field, Plan};
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::query::attribute::Source;
use crate::reflect::Datum;
use crate::state::State;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

/// A summary of some fields over the selected entities.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stats {
    /// How many entities were counted.
    pub entities: u64,
    /// By path or expression.
    pub fields: BTreeMap<String, Stat>,
    /// The 256 largest, by their values of `group_by`, with commas between several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<BTreeMap<Arc<str>, Group>>,
    /// How many groups are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_groups: Option<NonZeroU64>,
    /// How many entities those have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_other_groups: Option<NonZeroU64>,
    /// How many entities are in no group, because they lack a component of `group_by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_key: Option<NonZeroU64>,
    /// The value at each path of `resources`, at the same tick.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, Datum>,
}

/// The entities that share one value at `group_by`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// The value of each key, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Vec<Datum>>,
    /// How many they are.
    pub entities: u64,
    /// By path or expression.
    pub fields: BTreeMap<String, Stat>,
}

/// One field's summary. For a vector, each figure is an array with one number an axis. Each percentile
/// that was asked for is a further figure, under its own name.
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
    /// Each percentile that was asked for, by its name.
    #[serde(flatten)]
    #[schemars(skip)]
    pub percentiles: BTreeMap<String, Datum>,
    /// The histogram of a field that is one number.
    #[serde(flatten)]
    pub histogram: Option<Bins>,
    /// That of each axis of a vector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub histograms: Option<Vec<Bins>>,
    /// For a field that is not a number: how often each of its 256 commonest values occurs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<BTreeMap<Arc<str>, u64>>,
    /// How many entities have a value that is not among those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_values: Option<u64>,
}

/// How many values fell where.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Bins {
    /// In each bin.
    pub bins: Vec<u64>,
    /// Before the first.
    pub below: u64,
    /// After the last.
    pub above: u64,
}

const VALUES_MAX: usize = 256;
const LABEL_BYTES_MAX: usize = 64 << 20;

pub fn write(state: &State, plan: &Plan, totals: Totals) -> Result<Stats> {
    let report = Report { state, plan };
    let groups = plan.grouping.as_ref().map(|grouping| {
        let groups = totals.groups.iter().map(|(key, partial)| {
            let values = (grouping.keys.len() > 1).then(|| grouping.values(state, key).collect());
            let group =
                Group { key: values, entities: partial.entities, fields: report.fields(partial) };
            (grouping.label(state, key), group)
        });
        groups.collect()
    });
    let other_groups = plan.grouping.as_ref().and_then(|it| NonZeroU64::new(it.others));
    let placed = totals.without_key + totals.groups.values().map(|it| it.entities).sum::<u64>();
    let stats = Stats {
        entities: totals.all.entities,
        fields: report.fields(&totals.all),
        groups,
        other_groups,
        in_other_groups: other_groups.and(NonZeroU64::new(totals.all.entities - placed)),
        without_key: NonZeroU64::new(totals.without_key),
        resources: plan.resources.clone(),
    };

    let grouped = stats.groups.iter().flatten().flat_map(|(_, group)| group.fields.values());
    let labels = stats.fields.values().chain(grouped).flat_map(|stat| stat.values.iter().flatten());
    let labels = labels.map(|it| it.0).chain(stats.groups.iter().flatten().map(|it| it.0));
    if labels.map(|label| label.len()).sum::<usize>() > LABEL_BYTES_MAX {
        return Err(Error::limit(format!(
            "the answer's strings would pass {} MiB",
            LABEL_BYTES_MAX >> 20
        )));
    }
    Ok(stats)
}

struct Report<'a> {
    state: &'a State,
    plan: &'a Plan,
}

impl Report<'_> {
    fn fields(&self, partial: &Partial) -> BTreeMap<String, Stat> {
        let stat = |field: &Field| match field {
            Field::Number(index) => Stat {
                histogram: bins(&partial.numbers[*index]),
                ..self.numbers(partial, *index..index + 1, |mut only| only.swap_remove(0))
            },
            Field::Vector(axes) => Stat {
                histograms: partial.numbers[axes.clone()].iter().map(bins).collect(),
                ..self.numbers(partial, axes.clone(), |axes| Datum::List(axes.into()))
            },
            Field::Category(_) if partial.entities == 0 => Stat::default(),
            Field::Category(index) => {
                self.category(&self.plan.categories[*index], &partial.categories[*index])
            }
        };
        self.plan
            .fields
            .iter()
            .map(|(name, field)| (name.clone(), Stat { count: partial.entities, ..stat(field) }))
            .collect()
    }

    fn numbers(
        &self,
        partial: &Partial,
        axes: Range<usize>,
        join: fn(Vec<Datum>) -> Datum,
    ) -> Stat {
        let figure = |of: &dyn Fn(&Source, &Moments) -> Datum| {
            join(
                axes.clone()
                    .map(|axis| of(&self.plan.numbers[axis].source, &partial.numbers[axis]))
                    .collect(),
            )
        };
        let sum = self.plan.wants_sum.then(|| figure(&|_, it| Datum::F64(it.sum)));
        if partial.entities == 0 {
            return Stat { sum, ..Stat::default() };
        }
        let percentiles = self.plan.percentiles.iter().enumerate().map(|(nth, name)| {
            (
                name.to_string(),
                figure(&|source, it| source.scalar.number_datum(it.percentiles[nth] + 0.0)),
            )
        });
        Stat {
            min: Some(figure(&|source, it| source.scalar.number_datum(it.min))),
            max: Some(figure(&|source, it| source.scalar.number_datum(it.max))),
            mean: Some(figure(&|source, it| float(source, it.sum / it.count))),
            sum,
            stddev: self
                .plan
                .wants_stddev
                .then(|| figure(&|source, it| float(source, (it.spread / it.count).sqrt()))),
            percentiles: percentiles.collect(),
            ..Stat::default()
        }
    }

    fn category(&self, source: &Source, tally: &Tally) -> Stat {
        let mut ranked: Vec<_> = tally
            .counts()
            .map(|(key, count)| (Reverse(count), source.datum(self.state, &key).label()))
            .collect();
        let mut other_values = None;
        if ranked.len() > VALUES_MAX {
            ranked.select_nth_unstable(VALUES_MAX);
            other_values = Some(ranked.drain(VALUES_MAX..).map(|(Reverse(count), _)| count).sum());
        }
        let values = ranked.into_iter().map(|(Reverse(count), label)| (label, count)).collect();
        Stat { values: Some(values), other_values, ..Stat::default() }
    }
}

fn bins(moments: &Moments) -> Option<Bins> {
    let [below, bins @ .., above] = &moments.bins[..] else { return None };
    (moments.count > 0.0).then(|| Bins { bins: bins.into(), below: *below, above: *above })
}

/// Finite `f64` fields can overflow a sum, and JSON has no infinity.
fn float(source: &Source, number: f64) -> Datum {
    match source.is_f32() {
        true => Datum::F32(number as f32),
        false => Datum::F64(number.clamp(f64::MIN, f64::MAX)),
    }
}
