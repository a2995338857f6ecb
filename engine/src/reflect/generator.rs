//! `$uniform`, `$normal`, `$choice` and `$grid`: values that differ from entity to entity.

use super::patch::{Compiler, Step};
use super::{Number, Scalar, Shape, Trail};
use crate::random::{Random, hash_text};
use crate::{Error, Result};
use serde_json::Value as Json;

pub(super) const NAMES: [&str; 4] = ["$uniform", "$normal", "$choice", "$grid"];
pub(super) const GRID_KEYS: [&str; 3] = ["origin", "step", "counts"];

/// Whether a request may use generators.
#[derive(Clone, Copy, Debug)]
pub enum Generators {
    Refused,
    /// For this many entities.
    Allowed(usize),
}

impl Generators {
    pub(super) fn is_one(json: &Json) -> bool {
        json.as_object().is_some_and(|object| object.keys().any(|key| key.starts_with('$')))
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
    pub(super) fn random(self, stream: u64) -> Random {
        Random::keyed(&[self.seed ^ stream, self.place as u64])
    }
}

#[derive(Clone, Debug)]
pub(super) enum Distribution {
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
struct Target<'a> {
    number: Number,
    word: usize,
    words_each: usize,
    len: Option<usize>,
    trail: &'a Trail<'a>,
}

impl Target<'_> {
    /// One parameter for each number. A single one serves a whole vector.
    fn parameters(&self, json: &Json, number: Number, trail: &Trail) -> Result<Vec<f64>> {
        match self.len {
            Some(len) if json.is_array() => (trail.items(json, len)?.iter().enumerate())
                .map(|(index, item)| Trail::Item(trail, index).number(item, number))
                .collect(),
            len => Ok(vec![trail.number(json, number)?; len.unwrap_or(1)]),
        }
    }

    fn pairs(&self, json: &Json, number: Number, trail: &Trail) -> Result<Vec<(f64, f64)>> {
        let items = trail.items(json, 2)?;
        let first = self.parameters(&items[0], number, &Trail::Item(trail, 0))?;
        let second = self.parameters(&items[1], number, &Trail::Item(trail, 1))?;
        Ok(first.into_iter().zip(second).collect())
    }

    fn uniform(&self, json: &Json, trail: &Trail) -> Result<Vec<Distribution>> {
        let ranges = self.pairs(json, self.number, trail)?.into_iter();
        let each = ranges.map(|(low, high)| match low <= high {
            true => Ok(Distribution::Uniform { low, high }),
            false => Err(Error::invalid("the low end is above the high end").at(trail)),
        });
        each.collect()
    }

    fn normal(&self, json: &Json, trail: &Trail) -> Result<Vec<Distribution>> {
        let moments = self.pairs(json, Number::F64, trail)?.into_iter();
        let each = moments.map(|(mean, deviation)| match deviation >= 0.0 {
            true => Ok(Distribution::Normal { mean, deviation }),
            false => Err(Error::invalid("the deviation is negative").at(trail)),
        });
        each.collect()
    }

    fn grid(&self, json: &Json, entities: usize, trail: &Trail) -> Result<Vec<Distribution>> {
        if self.len.is_none() {
            return Err(Error::invalid("a grid fills a vector, not one number").at(trail));
        }
        let object = json.as_object().ok_or_else(|| trail.expected("an object", json))?;
        if let Some(key) = object.keys().find(|key| !GRID_KEYS.contains(&key.as_str())) {
            return Err(Error::unknown("field", key, GRID_KEYS).at(trail));
        }
        let read = |key, number| match object.get(key) {
            Some(json) => self.parameters(json, number, &Trail::Field(trail, key)),
            None => Err(Error::invalid(format!("{key} is required")).at(trail)),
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
            return Err(Error::invalid(message).at(trail));
        }
        Ok(axes)
    }
}

impl Compiler<'_> {
    pub fn generator(
        &mut self,
        shape: &Shape,
        word: usize,
        json: &Json,
        trail: &Trail,
    ) -> Result<()> {
        let Generators::Allowed(entities) = self.generators else {
            let message = "generators work only in entities.spawn, entities.set and scenes";
            return Err(Error::invalid(message).at(trail));
        };
        let only_entry =
            json.as_object().filter(|it| it.len() == 1).and_then(|it| it.iter().next());
        let Some((name, argument)) = only_entry else {
            return Err(Error::invalid("a generator must be its object's only key").at(trail));
        };
        let inner = Trail::Field(trail, name);
        let target = || {
            numbers_of(shape, word, trail).ok_or_else(|| {
                Error::invalid("this generator fills a number or a vector; try $choice").at(inner)
            })
        };
        let distributions = match name.as_str() {
            "$choice" => return self.choice(shape, word, argument, &inner),
            "$uniform" => target()?.uniform(argument, &inner)?,
            "$normal" => target()?.normal(argument, &inner)?,
            "$grid" => target()?.grid(argument, entities, &inner)?,
            _ => return Err(Error::unknown("generator", name, NAMES).at(trail)),
        };
        let Target { number, word, words_each, len, trail } = target()?;
        self.steps.extend(distributions.into_iter().enumerate().map(|(index, distribution)| {
            let path = if len.is_some() { Trail::Item(trail, index) } else { *trail };
            let stream = hash_text(&path.to_string());
            Step::Draw { word: word + index * words_each, number, distribution, stream }
        }));
        Ok(())
    }

    fn choice(&mut self, shape: &Shape, word: usize, json: &Json, trail: &Trail) -> Result<()> {
        let options = (json.as_array().filter(|options| !options.is_empty()))
            .ok_or_else(|| trail.expected("an array of at least one value", json))?;
        let options = (options.iter().enumerate())
            .map(|(index, option)| self.nested(shape, word, option, &Trail::Item(trail, index)))
            .collect::<Result<Vec<_>>>()?;
        let words = word..word + shape.words();
        let common = words.filter(|word| options.iter().all(|it| it.sets(*word))).collect();
        self.steps.push(Step::Choose { options, common, stream: hash_text(&trail.to_string()) });
        Ok(())
    }
}

fn numbers_of<'a>(shape: &Shape, word: usize, trail: &'a Trail<'a>) -> Option<Target<'a>> {
    let (item, len) = match shape {
        Shape::Array(item, len) => (&**item, Some(*len)),
        _ => (shape, None),
    };
    let Shape::Scalar(Scalar::Number(number, _)) = item else { return None };
    Some(Target { number: *number, word, words_each: item.words(), len, trail })
}
