//! A query, checked and turned into the columns to scan.

use super::request::{Extra, Histogram, StatsQuery};
use crate::error::{Error, Result};
use crate::reflect::{DataType, Datum, Number, Path, Scalar};
use crate::state::State;
use crate::store::{ComponentId, ComponentSet, WordAddress};
use std::collections::BTreeMap;
use std::ops::Range;

pub const GROUPS_MAX: usize = 256;
/// Bins of all fields together. Each group has its own, so a grouped query gets fewer.
const BINS_MAX: usize = 100_000;
const GROUPED_BINS_MAX: usize = 4_096;

pub struct Plan {
    pub components: ComponentSet,
    pub fields: BTreeMap<String, Field>,
    pub numbers: Vec<NumberSource>,
    pub categories: Vec<Source>,
    pub group_by: Option<Source>,
    pub wants_sum: bool,
    pub wants_stddev: bool,
    pub resources: BTreeMap<String, Datum>,
}

/// Where among the plan's `numbers` or `categories` a field is.
pub enum Field {
    Number(usize),
    Vector(Range<usize>),
    Category(usize),
}

/// Where one scalar is stored.
#[derive(Clone)]
pub struct Source {
    pub address: WordAddress,
    pub scalar: Scalar,
}

pub struct NumberSource {
    pub source: Source,
    /// The histogram's edges; none without one.
    pub edges: Vec<f64>,
}

impl Plan {
    pub fn new(state: &State, query: &StatsQuery) -> Result<Self> {
        let group_by = query.group_by.as_ref().map(|text| group_source(state, text));
        let mut plan = Self {
            components: ComponentSet::default(),
            fields: BTreeMap::new(),
            numbers: Vec::new(),
            categories: Vec::new(),
            group_by: group_by.transpose().map_err(|error| error.at("group_by"))?,
            wants_sum: query.also.contains(&Extra::Sum),
            wants_stddev: query.also.contains(&Extra::Stddev),
            resources: BTreeMap::new(),
        };
        for path in &query.resources {
            if !plan.resources.contains_key(path) {
                let value = state.resource(path).map_err(|error| error.at("resources"))?;
                plan.resources.insert(path.clone(), value);
            }
        }
        for text in &query.fields {
            let found = state.registry.path(text).map_err(|error| {
                match state.registry.resource_path(text) {
                    Ok((_, path)) => Error::invalid(format!(
                        "{} is a resource's; name it in `resources`",
                        path.name
                    )),
                    Err(_) => error,
                }
            });
            let (component, path) = found.map_err(|error| error.at("fields"))?;
            plan.components = plan.components.with(component);
            path.expanded().into_iter().for_each(|path| plan.add(state, component, path));
        }
        query.histogram.map(|histogram| plan.add_bins(histogram)).transpose()?;
        Ok(plan)
    }

    /// How many scalars of each row it adds up.
    pub fn reads(&self) -> usize {
        self.numbers.len() + self.categories.len()
    }

    /// About the most that its totals and its answer can take, in a world of so many entities.
    pub fn result_bytes_max(&self, entities: usize) -> usize {
        const SCALAR_BYTES: usize = 512;
        const COUNTED_VALUE_BYTES: usize = 48;
        let values_max = |source: &Source| match &source.scalar {
            Scalar::Bool => 2,
            Scalar::Enum(names) => names.len(),
            _ => entities,
        };
        let partials = 1 + self.group_by.as_ref().map_or(0, |it| values_max(it).min(GROUPS_MAX));
        let bins = self.numbers.iter().map(|it| it.edges.len()).sum::<usize>();
        // An entity is counted in the whole, and in one group.
        let counted =
            self.categories.iter().map(|it| (values_max(it) * partials).min(2 * entities));
        partials * (self.reads() * SCALAR_BYTES + bins * size_of::<u64>())
            + counted.sum::<usize>() * COUNTED_VALUE_BYTES
    }

    fn add(&mut self, state: &State, component: ComponentId, path: Path) {
        if self.fields.contains_key(&path.name) {
            return;
        }
        let sources =
            path.leaves().into_iter().map(|it| Source::new(state, component, it.word, it.scalar));
        let first = self.numbers.len();
        let field = match &path.data_type {
            DataType::Scalar(scalar) if !scalar.is_numeric() => {
                self.categories.extend(sources);
                Field::Category(self.categories.len() - 1)
            }
            data_type => {
                self.numbers
                    .extend(sources.map(|source| NumberSource { source, edges: Vec::new() }));
                if let DataType::Scalar(_) = data_type {
                    Field::Number(first)
                } else {
                    Field::Vector(first..self.numbers.len())
                }
            }
        };
        self.fields.insert(path.name, field);
    }

    fn add_bins(&mut self, Histogram { min, max, bins }: Histogram) -> Result<()> {
        if bins == 0 || min >= max || !(max - min).is_finite() {
            return Err(Error::invalid("histogram: expected at least one bin, and min below max"));
        }
        let scalars = self
            .fields
            .values()
            .filter_map(|it| if let Field::Number(index) = it { Some(*index) } else { None });
        let bins_max = if self.group_by.is_some() { GROUPED_BINS_MAX } else { BINS_MAX };
        if bins.saturating_mul(scalars.clone().count().max(1)) > bins_max {
            return Err(Error::limit(format!(
                "histogram.bins: all fields together may have {bins_max} at most"
            )));
        }
        for index in scalars {
            let NumberSource { source, edges } = &mut self.numbers[index];
            let exact =
                (0..bins).map(|bin| min + (max - min) * bin as f64 / bins as f64).chain([max]);
            // Rounded as the values were, so that a stored 0.7 falls in the bin that starts at 0.7.
            *edges = exact
                .map(|edge| if source.is_f32() { f64::from(edge as f32) } else { edge })
                .collect();
        }
        Ok(())
    }
}

impl Source {
    fn new(state: &State, component: ComponentId, word: usize, scalar: Scalar) -> Self {
        Self { address: state.store.layout().locate(component, word), scalar }
    }

    pub fn is_f32(&self) -> bool {
        matches!(self.scalar, Scalar::Number(Number::F32, _) | Scalar::Angle(_))
    }
}

fn group_source(state: &State, text: &str) -> Result<Source> {
    let (component, path) = state.registry.path(text)?;
    match path.data_type {
        DataType::Scalar(Scalar::Number(Number::F32 | Number::F64, _) | Scalar::Angle(_)) => None,
        DataType::Scalar(scalar) => Some(Source::new(state, component, path.word, scalar)),
        _ => None,
    }
    .ok_or_else(|| {
        Error::invalid(format!("{} is not an enum, a boolean, a string or an integer", path.name))
    })
}
