//! `$uniform`, `$normal`, `$choice` and `$grid`: values that differ from entity to entity.

use super::data_type::{DataType, Number, Scalar};
use super::json::JsonPath;
use super::packed::JsonRef;
use crate::error::{Error, Result};
use crate::random::Random;

pub const GENERATOR_NAMES: [&str; 4] = ["$uniform", "$normal", "$choice", "$grid"];
pub const GRID_KEYS: [&str; 3] = ["origin", "step", "counts"];

/// Whether a request may use generators.
#[derive(Clone, Copy, Debug)]
pub enum Generators {
    Refused,
    /// For this many entities.
    Allowed(usize),
}

impl Generators {
    #[inline]
    pub fn is_one(json: JsonRef) -> bool {
        json.members().is_some_and(|mut members| members.any(|(key, _)| key.starts_with('$')))
    }
}

/// All that a generated value depends on, besides its path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Draw {
    pub seed: u64,
    /// The entity's place in the request.
    pub place: usize,
}

impl Draw {
    pub fn random(self, stream: u64) -> Random {
        Random::keyed(&[self.seed ^ stream, self.place as u64])
    }
}

#[derive(Clone, Debug)]
pub enum Distribution {
    Uniform {
        low: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
    },
    /// One axis of a grid, which moves on after every `stride` entities.
    Grid {
        origin: f64,
        step: f64,
        stride: usize,
        count: usize,
    },
}

impl Distribution {
    pub fn sample(&self, number: Number, draw: Draw, stream: u64) -> f64 {
        match *self {
            Self::Uniform { low, high } => match number {
                Number::F32 => draw.random(stream).uniform(low as f32..high as f32).into(),
                Number::F64 => low + draw.random(stream).unit() * (high - low),
                // Whole numbers include the upper end.
                _ => low + draw.random(stream).below((high - low) as u64 + 1) as f64,
            },
            Self::Normal { mean, deviation } => mean + deviation * draw.random(stream).normal(),
            Self::Grid { origin, step, stride, count } => {
                origin + step * (draw.place / stride % count) as f64
            }
        }
    }
}

/// The numbers that a generator fills: one, or each of a vector's.
pub struct Target<'a> {
    pub number: Number,
    pub word: usize,
    pub words_each: usize,
    pub len: Option<usize>,
    pub json_path: &'a JsonPath<'a>,
}

impl Target<'_> {
    /// One parameter for each number. A single one serves a whole vector.
    fn parameters(&self, json: JsonRef, number: Number, json_path: &JsonPath) -> Result<Vec<f64>> {
        match self.len {
            Some(len) if json.items().is_some() => (json_path.items(json, len)?.enumerate())
                .map(|(index, item)| JsonPath::Item(json_path, index).number(item, number))
                .collect(),
            len => Ok(vec![json_path.number(json, number)?; len.unwrap_or(1)]),
        }
    }

    fn pairs(
        &self,
        json: JsonRef,
        number: Number,
        json_path: &JsonPath,
    ) -> Result<Vec<(f64, f64)>> {
        let items = Vec::from_iter(json_path.items(json, 2)?);
        let first = self.parameters(items[0], number, &JsonPath::Item(json_path, 0))?;
        let second = self.parameters(items[1], number, &JsonPath::Item(json_path, 1))?;
        Ok(first.into_iter().zip(second).collect())
    }

    pub fn uniform(&self, json: JsonRef, json_path: &JsonPath) -> Result<Vec<Distribution>> {
        let ranges = self.pairs(json, self.number, json_path)?.into_iter();
        let each = ranges.map(|(low, high)| match low <= high {
            true => Ok(Distribution::Uniform { low, high }),
            false => Err(Error::invalid("the low end is above the high end").at(json_path)),
        });
        each.collect()
    }

    pub fn normal(&self, json: JsonRef, json_path: &JsonPath) -> Result<Vec<Distribution>> {
        let moments = self.pairs(json, Number::F64, json_path)?.into_iter();
        let each = moments.map(|(mean, deviation)| match deviation >= 0.0 {
            true => Ok(Distribution::Normal { mean, deviation }),
            false => Err(Error::invalid("the deviation is negative").at(json_path)),
        });
        each.collect()
    }

    pub fn grid(
        &self,
        json: JsonRef,
        entities: usize,
        json_path: &JsonPath,
    ) -> Result<Vec<Distribution>> {
        if self.len.is_none() {
            return Err(Error::invalid("a grid fills a vector, not one number").at(json_path));
        }
        let mut members = json.members().ok_or_else(|| json_path.expected("an object", json))?;
        if let Some((key, _)) = members.find(|(key, _)| !GRID_KEYS.contains(key)) {
            return Err(Error::unknown("field", key, GRID_KEYS).at(json_path));
        }
        let read = |key, number| match json.get(key) {
            Some(json) => self.parameters(json, number, &JsonPath::Field(json_path, key)),
            None => Err(Error::invalid(format!("{key} is required")).at(json_path)),
        };
        let (origins, steps) = (read("origin", Number::F64)?, read("step", Number::F64)?);

        let mut points = 1usize;
        let mut axes = Vec::new();
        for ((origin, step), count) in
            origins.into_iter().zip(steps).zip(read("counts", Number::U32)?)
        {
            axes.push(Distribution::Grid { origin, step, stride: points, count: count as usize });
            points = points.saturating_mul(count as usize);
        }
        if points < entities.max(1) {
            let message = format!("the grid has {points} points, too few for {entities} entities");
            return Err(Error::invalid(message).at(json_path));
        }
        Ok(axes)
    }
}

pub fn numbers_of<'a>(
    data_type: &DataType,
    word: usize,
    json_path: &'a JsonPath<'a>,
) -> Option<Target<'a>> {
    let (item, len) = match data_type {
        DataType::Array(item, len) => (&**item, Some(*len)),
        _ => (data_type, None),
    };
    let DataType::Scalar(Scalar::Number(number, _)) = item else { return None };
    Some(Target { number: *number, word, words_each: item.words(), len, json_path })
}
