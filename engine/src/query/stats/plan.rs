//! A query, checked and turned into the columns to scan.

use super::groups::{GROUPS_MAX, GroupKey, Grouping};
use super::ranks::{EVERYTHING, Ends};
use super::request::{Extra, Histogram, Percentile, StatsQuery};
use crate::error::{Error, Result};
use crate::query::attribute::{Attribute, Source};
use crate::query::formula::Formula;
use crate::reflect::{DataType, Datum, Number, Scalar};
use crate::state::State;
use crate::store::ComponentSet;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

const PERCENTILES_MAX: usize = 16;
/// In a smaller world, to keep every value costs less than a sample does.
const SAMPLED_ENTITIES_MIN: usize = 1 << 15;
/// Bins of all fields together. Each group has its own, so a grouped query gets fewer.
const BINS_MAX: usize = 100_000;
const GROUPED_BINS_MAX: usize = 4_096;

pub struct Plan {
    pub components: ComponentSet,
    pub fields: BTreeMap<String, Field>,
    pub numbers: Vec<NumberSource>,
    pub categories: Vec<Source>,
    pub grouping: Option<Grouping>,
    /// Those of the fields and of the keys.
    pub formulas: Vec<Arc<Formula>>,
    /// In ascending order.
    pub percentiles: Vec<Percentile>,
    /// By the group and the place among `numbers`, those that a sample has found.
    pub windows: BTreeMap<(Option<GroupKey>, usize), Vec<Ends>>,
    pub task: Task,
    pub wants_sum: bool,
    pub wants_stddev: bool,
    pub resources: BTreeMap<String, Datum>,
}

/// What the next walk over the world is for. Each leads to a later one, but that a walk which
/// finds too many groups leads back to the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    CountGroups,
    Sample,
    AddUp,
    Done,
}

/// Where among the plan's `numbers` or `categories` a field is.
pub enum Field {
    Number(usize),
    Vector(Range<usize>),
    Category(usize),
}

pub struct NumberSource {
    pub source: Source,
    /// The histogram's edges; none without one.
    pub edges: Vec<f64>,
}

impl Plan {
    pub fn new(state: &State, query: &StatsQuery) -> Result<Self> {
        let (grouping, keys) = Grouping::new(state, query.selector.compiler, &query.group_by)
            .map_err(|error| error.at("group_by"))?;
        let percentiles = query.also.iter().filter_map(|extra| match extra {
            Extra::Percentile(percentile) => Some(*percentile),
            Extra::Sum | Extra::Stddev => None,
        });
        let percentiles = Vec::from_iter(BTreeSet::from_iter(percentiles));
        if percentiles.len() > PERCENTILES_MAX {
            return Err(Error::limit(format!(
                "also: there may be {PERCENTILES_MAX} percentiles at most"
            )));
        }
        let mut plan = Self {
            components: ComponentSet::default(),
            fields: BTreeMap::new(),
            numbers: Vec::new(),
            categories: Vec::new(),
            grouping: (!keys.is_empty()).then_some(grouping),
            formulas: keys.iter().filter_map(Attribute::formula).cloned().collect(),
            percentiles,
            windows: BTreeMap::new(),
            task: Task::AddUp,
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
        for attribute in fields(state, query).map_err(|error| error.at("fields"))? {
            plan.components = plan.components.union(attribute.components());
            plan.formulas.extend(attribute.formula().cloned());
            attribute.expanded().for_each(|part| plan.add(state, part));
        }
        query.histogram.map(|histogram| plan.add_bins(histogram)).transpose()?;
        plan.task = plan.first_task(state);
        Ok(plan)
    }

    /// As long as its groups are not too many.
    pub fn first_task(&self, state: &State) -> Task {
        let is_large = state.store.len() >= SAMPLED_ENTITIES_MIN;
        if is_large && !self.percentiles.is_empty() { Task::Sample } else { Task::AddUp }
    }

    /// Where the percentiles of one of its `numbers` may lie.
    pub fn windows(&self, group: Option<GroupKey>, number: usize) -> &[Ends] {
        match self.windows.get(&(group, number)) {
            Some(windows) => windows,
            None if self.percentiles.is_empty() => &[],
            None => &[EVERYTHING],
        }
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
        let groups = |it: &Grouping| it.keys.iter().map(values_max).fold(1, usize::saturating_mul);
        let partials = 1 + self.grouping.as_ref().map_or(0, |it| groups(it).min(GROUPS_MAX));
        let ranked = if self.percentiles.is_empty() { 0 } else { self.numbers.len() * entities };
        let bins = self.numbers.iter().map(|it| it.edges.len()).sum::<usize>();
        // An entity is counted in the whole, and in one group.
        let counted =
            self.categories.iter().map(|it| (values_max(it) * partials).min(2 * entities));
        partials * (self.reads() * SCALAR_BYTES + bins * size_of::<u64>())
            + counted.sum::<usize>() * COUNTED_VALUE_BYTES
            + ranked * size_of::<f64>()
    }

    fn add(&mut self, state: &State, attribute: Attribute) {
        let (path, sources) = (&attribute.path, attribute.sources(state));
        if self.fields.contains_key(&path.name) {
            return;
        }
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
        self.fields.insert(path.name.clone(), field);
    }

    fn add_bins(&mut self, Histogram { min, max, bins }: Histogram) -> Result<()> {
        if bins == 0 || min >= max || !(max - min).is_finite() {
            return Err(Error::invalid("histogram: expected at least one bin, and min below max"));
        }
        let bins_max = if self.grouping.is_some() { GROUPED_BINS_MAX } else { BINS_MAX };
        if bins.saturating_mul(self.numbers.len().max(1)) > bins_max {
            return Err(Error::limit(format!(
                "histogram.bins: all fields together may have {bins_max} at most"
            )));
        }
        for NumberSource { source, edges } in &mut self.numbers {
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
    pub fn is_f32(&self) -> bool {
        matches!(self.scalar, Scalar::Number(Number::F32, _) | Scalar::Angle(_))
    }
}

fn fields(state: &State, query: &StatsQuery) -> Result<Vec<Attribute>> {
    Attribute::list(state, query.selector.compiler, &query.fields).map_err(|error| {
        let is_misplaced = |text: &&String| {
            state.registry.path(text).is_err() && state.registry.resource_path(text).is_ok()
        };
        query.fields.iter().find(is_misplaced).map_or(error, |path| {
            Error::invalid(format!("{path} is a resource's; name it in `resources`"))
        })
    })
}
