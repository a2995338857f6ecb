//! From totals to the answer.

use super::moments::Moments;
use super::partial::{Partial, Totals};
use super::plan::{Field, Plan, Source};
use super::tally::{Key, Tally};
use crate::error::{Error, Result};
use crate::reflect::Datum;
use crate::state::State;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A summary of some fields over the selected entities.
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
    /// The value at each path of `resources`, at the same tick.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, Datum>,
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

const VALUES_MAX: usize = 256;
const LABEL_BYTES_MAX: usize = 64 << 20;

pub fn write(state: &State, plan: &Plan, totals: Totals) -> Result<Stats> {
    let report = Report { state, plan };
    let groups = plan.group_by.as_ref().map(|source| {
        let group = |partial: &Partial| Group {
            entities: partial.entities,
            fields: report.fields(partial),
        };
        totals
            .groups
            .iter()
            .map(|(key, partial)| (report.label(source, key), group(partial)))
            .collect()
    });
    let stats = Stats {
        tick: state.tick,
        entities: totals.all.entities,
        fields: report.fields(&totals.all),
        groups,
        resources: plan.resources.clone(),
    };

    let grouped = stats.groups.iter().flatten().flat_map(|(_, group)| group.fields.values());
    let labels = stats.fields.values().chain(grouped).flat_map(|stat| stat.values.iter().flatten());
    if labels.map(|(label, _)| label.len()).sum::<usize>() > LABEL_BYTES_MAX {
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
            _ if partial.entities == 0 => Stat::default(),
            Field::Number(index) => {
                let stat = self.numbers(partial, *index..index + 1, |mut only| only.swap_remove(0));
                match &partial.numbers[*index].bins[..] {
                    [below, bins @ .., above] => Stat {
                        bins: Some(bins.into()),
                        below: Some(*below),
                        above: Some(*above),
                        ..stat
                    },
                    _ => stat,
                }
            }
            Field::Vector(axes) => {
                self.numbers(partial, axes.clone(), |axes| Datum::List(axes.into()))
            }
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
        let figure = |of: fn(&Source, &Moments) -> Datum| {
            join(
                axes.clone()
                    .map(|axis| of(&self.plan.numbers[axis].source, &partial.numbers[axis]))
                    .collect(),
            )
        };
        Stat {
            min: Some(figure(|source, it| source.scalar.number_datum(it.min))),
            max: Some(figure(|source, it| source.scalar.number_datum(it.max))),
            mean: Some(figure(|source, it| float(source, it.sum / it.count))),
            sum: self.plan.wants_sum.then(|| figure(|_, it| Datum::F64(it.sum))),
            stddev: self
                .plan
                .wants_stddev
                .then(|| figure(|source, it| float(source, (it.spread / it.count).sqrt()))),
            ..Stat::default()
        }
    }

    fn category(&self, source: &Source, tally: &Tally) -> Stat {
        let mut ranked: Vec<_> =
            tally.counts().map(|(key, count)| (Reverse(count), self.label(source, &key))).collect();
        let mut other_values = None;
        if ranked.len() > VALUES_MAX {
            ranked.select_nth_unstable(VALUES_MAX);
            other_values = Some(ranked.drain(VALUES_MAX..).map(|(Reverse(count), _)| count).sum());
        }
        let values = ranked.into_iter().map(|(Reverse(count), label)| (label, count)).collect();
        Stat { values: Some(values), other_values, ..Stat::default() }
    }

    fn label(&self, source: &Source, key: &Key) -> Arc<str> {
        match source.scalar.datum(key, &self.state.texts) {
            Datum::Text(text) => text,
            Datum::Name(name) => name.as_str().into(),
            Datum::Color(color) => color.to_string().into(),
            other => other.to_json().to_string().into(),
        }
    }
}

/// Finite `f64` fields can overflow a sum, and JSON has no infinity.
fn float(source: &Source, number: f64) -> Datum {
    match source.is_f32() {
        true => Datum::F32(number as f32),
        false => Datum::F64(number.clamp(f64::MIN, f64::MAX)),
    }
}
