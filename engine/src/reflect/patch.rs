//! An edit, compiled once from JSON and then applied to any number of records.

use super::generator::{Distribution, Draw, Generators};
use super::value::{floats, store_floats};
use super::{Field, Number, Scalar, Shape, Texts, Trail, encode_scalar, euler};
use crate::{Error, Result};
use glam::Quat;
use serde_json::Value as Json;

/// Changes the words that its JSON named, and no others.
#[derive(Clone, Debug, Default)]
pub struct Patch(Vec<Step>);

#[derive(Clone, Debug)]
pub(super) enum Step {
    Set {
        word: usize,
        value: u32,
    },
    Draw {
        word: usize,
        number: Number,
        distribution: Distribution,
        stream: u64,
    },
    Choose {
        options: Vec<Patch>,
        /// The words that every option sets.
        common: Vec<usize>,
        stream: u64,
    },
    /// Turns a quaternion into three angles, so that one of them can be set.
    Unfold {
        word: usize,
    },
    /// Turns three angles into a quaternion.
    Fold {
        word: usize,
    },
    Normalize {
        word: usize,
    },
}

impl Patch {
    /// For the value of `shape` that starts at `word` of a record. `name` is its path.
    pub fn compile(
        (name, shape, word): (&str, &Shape, usize),
        json: &Json,
        texts: &Texts,
        generators: Generators,
    ) -> Result<Self> {
        let mut compiler = Compiler { steps: Vec::with_capacity(8), texts, generators };
        compiler.value(shape, word, json, &Trail::Root(name))?;
        Ok(Self(compiler.steps))
    }

    pub fn apply(&self, record: &mut [u32], draw: Draw) {
        for step in &self.0 {
            match *step {
                Step::Set { word, value } => record[word] = value,
                Step::Draw { word, number, ref distribution, stream } => {
                    number.encode(distribution.sample(number, draw, stream), &mut record[word..]);
                }
                Step::Choose { ref options, stream, .. } => {
                    let chosen = draw.random(stream).below(options.len() as u64);
                    options[chosen as usize].apply(record, draw);
                }
                Step::Unfold { word } => {
                    store_floats(euler::from_words(&record[word..]), &mut record[word..]);
                }
                Step::Fold { word } => {
                    let quaternion = euler::to_quaternion(floats(&record[word..]));
                    store_floats(quaternion.to_array(), &mut record[word..]);
                }
                Step::Normalize { word } => {
                    let quaternion = normalized(Quat::from_array(floats(&record[word..])));
                    store_floats(quaternion.to_array(), &mut record[word..]);
                }
            }
        }
    }

    /// Makes this patch go on to do what `later` does.
    pub fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Whether the result depends on the [`Draw`].
    pub fn is_generated(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Draw { .. } | Step::Choose { .. }))
    }

    /// Whether the patch gives `word` a value.
    pub fn sets(&self, wanted: usize) -> bool {
        self.0.iter().any(|step| match step {
            Step::Set { word, .. } | Step::Draw { word, .. } => *word == wanted,
            Step::Choose { common, .. } => common.contains(&wanted),
            _ => false,
        })
    }
}

/// Leaves one that is unit to within rounding as it is, so that what was read can be written back.
fn normalized(quaternion: Quat) -> Quat {
    if (quaternion.length_squared() - 1.0).abs() < 2e-6 {
        return quaternion;
    }
    let parts = quaternion.to_array().map(f64::from);
    let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    Quat::from_array(parts.map(|part| (part / length) as f32))
}

pub(super) struct Compiler<'a> {
    pub steps: Vec<Step>,
    texts: &'a Texts,
    pub generators: Generators,
}

impl Compiler<'_> {
    pub fn value(&mut self, shape: &Shape, word: usize, json: &Json, trail: &Trail) -> Result<()> {
        let floats = |len| Shape::Array(Box::new(Number::F32.shape()), len);
        match shape {
            Shape::Rotation => {
                self.value(&floats(3), word, json, trail)?;
                self.steps.push(Step::Fold { word });
            }
            Shape::Quaternion => {
                if json
                    .as_array()
                    .is_some_and(|it| it.iter().all(|part| part.as_f64() == Some(0.0)))
                {
                    return Err(trail.expected("four numbers that are not all zero", json));
                }
                self.value(&floats(4), word, json, trail)?;
                self.steps.push(Step::Normalize { word });
            }
            Shape::Scalar(Scalar::Angle(axis)) => {
                self.steps.push(Step::Unfold { word });
                self.value(&Number::F32.shape(), word + axis, json, trail)?;
                self.steps.push(Step::Fold { word });
            }
            _ if Generators::is_one(json) => self.generator(shape, word, json, trail)?,
            Shape::Scalar(scalar) => {
                let words = encode_scalar(scalar, json, trail, |text| self.texts.admit(text))?;
                let steps =
                    words.into_iter().zip(word..).map(|(value, word)| Step::Set { word, value });
                self.steps.extend(steps.take(scalar.words()));
            }
            Shape::Array(item, len) => {
                for (index, json) in trail.items(json, *len)?.iter().enumerate() {
                    self.value(
                        item,
                        word + index * item.words(),
                        json,
                        &Trail::Item(trail, index),
                    )?;
                }
            }
            Shape::Struct(fields) => self.fields(fields, word, json, trail)?,
        }
        Ok(())
    }

    /// The patch that `json` alone would be.
    pub fn nested(&self, shape: &Shape, word: usize, json: &Json, trail: &Trail) -> Result<Patch> {
        let mut compiler = Compiler { steps: Vec::new(), ..*self };
        compiler.value(shape, word, json, trail)?;
        compiler.steps.shrink_to_fit();
        Ok(Patch(compiler.steps))
    }

    fn fields(&mut self, fields: &[Field], word: usize, json: &Json, trail: &Trail) -> Result<()> {
        let object = json.as_object().ok_or_else(|| trail.expected("an object", json))?;
        for (name, json) in object {
            let trail = Trail::Field(trail, name);
            let field = find_field(fields, name).map_err(|error| error.at(trail))?;
            if field.is_alias
                && let Some(twin) = fields.iter().find(|it| it.offset == field.offset)
                && object.contains_key(twin.name)
            {
                return Err(
                    Error::invalid(format!("give {} or {name}, not both", twin.name)).at(trail)
                );
            }
            self.value(&field.shape, word + field.offset, json, &trail)?;
        }
        Ok(())
    }
}

pub(super) fn find_field<'a>(fields: &'a [Field], name: &str) -> Result<&'a Field> {
    let unknown = || Error::unknown("field", name, fields.iter().map(|field| field.name));
    fields.iter().find(|field| field.name == name).ok_or_else(unknown)
}
