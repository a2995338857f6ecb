//! The values that a sweep gives to what it varies. A *setting* is one value for each.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_engine::internal::{CellKind, TypeKind};
use throng_engine::{Random, World};

use super::rows::Heading;
use crate::refusal::{Refusal, Result};

/// What can be varied besides the fields of resources.
pub const COUNT: &str = "count";
/// A step's last digits are rounding, as in 0.6000000000000001.
const DIGITS_KEPT: usize = 14;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variation {
    List(Vec<Value>),
    /// So many values, evenly from the first to the second.
    Steps(f64, f64, u32),
    /// One side of the Latin hypercube.
    Range(f64, f64),
}

/// All the combinations. The last one varied changes fastest, and the hypercube's sample slowest.
pub struct Settings {
    varied: Vec<Varied>,
    pub count: u64,
}

struct Varied {
    heading: Heading,
    variation: Variation,
    /// Of a range: where each sample lies, from 0 to 1.
    shares: Vec<f64>,
}

impl Variation {
    /// By how much it multiplies the settings.
    pub fn factor(&self) -> u64 {
        match self {
            Self::List(values) => values.len() as u64,
            Self::Steps(.., steps) => (*steps).into(),
            Self::Range(..) => 1,
        }
    }
}

impl Settings {
    /// Checks them against `model`, which it changes.
    pub fn new(
        vary: &[(String, Variation)],
        samples: Option<u32>,
        seed: u64,
        model: &mut World,
    ) -> Result<Self> {
        let range = vary.iter().find(|it| matches!(it.1, Variation::Range(..)));
        let samples = match (samples, range) {
            (None, Some((path, _))) => {
                let cause = "a range needs a number of steps, as in 0..1:5, or else --samples";
                return Err(Refusal::invalid(cause).at(path));
            }
            (Some(_), None) => {
                return Err(Refusal::invalid("samples: they need a range to vary, such as 0..1"));
            }
            _ => samples.unwrap_or(1),
        };
        let mut varied = Vec::<Varied>::new();
        for (nth, (path, variation)) in vary.iter().enumerate() {
            let mut random = Random::keyed(&[seed, nth as u64]);
            let is_range = matches!(variation, Variation::Range(..));
            let shares = strata(if is_range { samples } else { 0 }, &mut random)?;
            let heading = heading(model, path)?;
            let is_within = |a: &str, b: &str| format!("{a}.").starts_with(&format!("{b}."));
            let overlaps = |a: &str, b: &str| is_within(a, b) || is_within(b, a);
            if varied.iter().any(|it| overlaps(&it.heading.name, path)) {
                return Err(Refusal::invalid("it is varied twice").at(path));
            }
            varied.push(Varied { heading, variation: variation.clone(), shares });
            varied[nth].check(model)?;
        }
        let count = vary.iter().map(|it| it.1.factor()).product::<u64>() * u64::from(samples);
        Ok(Self { varied, count })
    }

    pub fn headings(&self) -> impl Iterator<Item = &Heading> {
        self.varied.iter().map(|it| &it.heading)
    }

    pub fn values(&self, setting: u64) -> Vec<Value> {
        let (mut sample, mut places) = (setting, Vec::new());
        for factor in self.varied.iter().rev().map(|it| it.variation.factor()) {
            places.push(sample % factor);
            sample /= factor;
        }
        let each = self.varied.iter().zip(places.into_iter().rev());
        each.map(|(it, place)| it.value(if it.shares.is_empty() { place } else { sample }))
            .collect()
    }
}

impl Varied {
    fn value(&self, nth: u64) -> Value {
        let is_whole = self.heading.kind == CellKind::Whole;
        let number = match self.variation {
            Variation::List(ref values) => return values[nth as usize].clone(),
            Variation::Steps(first, last, steps) => {
                let scale = first.abs().max(last.abs());
                let number = first + (last - first) * nth as f64 / f64::from(steps.max(2) - 1);
                if number.abs() < scale * 1e-15 { 0.0 } else { number }
            }
            Variation::Range(low, high) if is_whole => {
                (low + (high - low + 1.0) * self.shares[nth as usize]).floor().min(high)
            }
            Variation::Range(low, high) => low + (high - low) * self.shares[nth as usize],
        };
        match format!("{number:.DIGITS_KEPT$e}").parse().unwrap_or(number) {
            whole if is_whole && whole.fract() == 0.0 => (whole as i64).into(),
            number => number.into(),
        }
    }

    fn check(&self, model: &mut World) -> Result<()> {
        let path = &self.heading.name;
        let values = match self.variation {
            Variation::Range(low, high) if low > high => {
                return Err(Refusal::invalid("the lower end of a range comes first").at(path));
            }
            Variation::Range(low, high) => vec![low.into(), high.into()],
            Variation::List(ref values) => values.clone(),
            // What holds for the first two and the last holds for all.
            Variation::Steps(.., steps) => {
                let steps = u64::from(steps);
                [0, 1.min(steps - 1), steps - 1].map(|it| self.value(it)).into()
            }
        };
        for value in values {
            if path != COUNT {
                model.state_mut().configure_what_is_complete(&[(path.clone(), value)])?;
            } else if !value.as_f64().is_some_and(|it| it >= 0.0 && it.fract() == 0.0) {
                return Err(Refusal::invalid(format!(
                    "count: expected a whole number, got {value}"
                )));
            }
        }
        Ok(())
    }
}

/// A value of several numbers is shown as its JSON.
fn heading(model: &World, path: &str) -> Result<Heading> {
    if path == COUNT {
        return Ok(Heading::new(path, CellKind::Whole));
    }
    let kind = match model.state().registry().columns(TypeKind::Resource, path)?[..] {
        [(ref only, kind)] if only.split('.').count() == path.split('.').count() => kind,
        _ => CellKind::Label,
    };
    Ok(Heading::new(path, kind))
}

/// One number from each of `count` equal parts of 0 to 1, in a random order.
fn strata(count: u32, random: &mut Random) -> Result<Vec<f64>> {
    throng_engine::memory::claim(count as usize * size_of::<f64>())?;
    let mut shares =
        Vec::from_iter((0..count).map(|it| (f64::from(it) + random.unit()) / f64::from(count)));
    for last in (1..shares.len()).rev() {
        shares.swap(last, random.below(last as u64 + 1) as usize);
    }
    Ok(shares)
}
