//! What a sweep reads from each run: a resource's field, or a summary such as `mean(Wolf.energy)`.

use serde_json::Value;
use throng_engine::World;
use throng_engine::internal::{
    CellKind, Columns, Datum, Extra, Selector, Stats, StatsQuery, TypeKind, excerpt,
};

use super::rows::Heading;
use crate::refusal::{Refusal, Result};

pub struct Collected {
    pub heading: Heading,
    source: Source,
}

enum Source {
    Resource(String),
    Summary(Figure, Box<StatsQuery>),
}

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Count,
    Mean,
    Min,
    Max,
    Extra(Extra),
}

impl Collected {
    /// A resource that has several numbers gives one for each.
    pub fn parse(text: &str, model: &World) -> Result<Vec<Self>> {
        let blame = |refusal: Refusal| refusal.at(format_args!("collect {:?}", excerpt(text)));
        match text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some((figure, of)) => {
                Ok(vec![Self::summary(text, figure.trim(), of.trim(), model).map_err(blame)?])
            }
            None => Self::resource(text, model).map_err(blame),
        }
    }

    fn resource(path: &str, model: &World) -> Result<Vec<Self>> {
        let registry = model.state().registry();
        let scalars = registry.columns(TypeKind::Resource, path).map_err(|error| match registry
            .columns(TypeKind::Component, path)
        {
            Ok(_) => Refusal::invalid(format!("entities need a summary, such as mean({path})")),
            Err(_) => error.into(),
        })?;
        let one = |(path, kind): (String, _)| Self {
            heading: Heading::new(&path, kind),
            source: Source::Resource(path),
        };
        Ok(scalars.into_iter().map(one).collect())
    }

    fn summary(name: &str, figure: &str, of: &str, model: &World) -> Result<Self> {
        let (figure, mut query) = (Figure::parse(figure)?, StatsQuery::default());
        query.selector.compiler = throng_language::FORMULAS;
        if figure != Figure::Count {
            query.fields.push(number(of, &query.selector, model)?);
        } else if !of.chars().all(|it| it.is_alphanumeric() || it == '_') {
            query.selector.conditions.push(vec![of.into()]);
        } else if !of.is_empty() {
            query.selector.with.push(of.into());
        }
        query.also.extend(if let Figure::Extra(extra) = figure { Some(extra) } else { None });
        Stats::of(model.state(), &query)?;
        let kind = if figure == Figure::Count { CellKind::Whole } else { CellKind::F64 };
        Ok(Self {
            heading: Heading::new(name, kind),
            source: Source::Summary(figure, query.into()),
        })
    }

    /// A figure of no entities is null, but for a count or a sum.
    pub fn read(&self, world: &World) -> Result<Value> {
        let (figure, query) = match &self.source {
            Source::Resource(path) => return Ok(world.state().resource(path)?.to_json()),
            Source::Summary(figure, query) => (figure, query),
        };
        let stats = Stats::of(world.state(), query)?;
        let Some(stat) = stats.fields.into_values().next() else {
            return Ok(stats.entities.into());
        };
        let datum = match figure {
            Figure::Min => stat.min,
            Figure::Max => stat.max,
            Figure::Extra(Extra::Sum) => stat.sum,
            Figure::Extra(Extra::Stddev) => stat.stddev,
            Figure::Extra(_) => stat.percentiles.into_values().next(),
            Figure::Mean | Figure::Count => stat.mean,
        };
        Ok(datum.as_ref().map_or(Value::Null, Datum::to_json))
    }
}

impl Figure {
    fn parse(name: &str) -> Result<Self> {
        let extra = |name: &str| Extra::try_from(name.to_owned()).map(Self::Extra).ok();
        let figure = match name {
            "count" => Some(Self::Count),
            "mean" => Some(Self::Mean),
            "min" => Some(Self::Min),
            "max" => Some(Self::Max),
            "median" => extra("p50"),
            _ => extra(name),
        };
        let expected =
            "expected count, mean, sum, min, max, stddev, median or a percentile such as p90";
        figure.ok_or_else(|| Refusal::invalid(expected))
    }
}

/// The field to ask for, in which true and false are 1 and 0.
fn number(field: &str, selector: &Selector, model: &World) -> Result<String> {
    let mut none = selector.clone();
    none.entities = Some(Vec::new());
    match &Columns::of(model.state(), &[field.into()], none)?.series[..] {
        [(_, one)] if one.shape.is_empty() && one.kind() == CellKind::Bool => {
            Ok(format!("if {field} {{ 1 }} else {{ 0 }}"))
        }
        [(name, one)] if one.shape.is_empty() && one.labels.is_none() => Ok(name.clone()),
        _ => Err(Refusal::invalid(
            "it needs one number for each entity; name a field or an axis, or count a condition",
        )),
    }
}
