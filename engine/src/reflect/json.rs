//! Reading JSON scalars, with errors that say where they were.

use super::color::Color;
use super::data_type::{Number, Scalar};
use super::packed::JsonRef;
use super::texts::Texts;
use super::words::split_words;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::memory;
use crate::names::{Name, excerpt};
use serde::Deserialize;
use std::fmt;

/// The path to the value being read. It costs nothing until it is printed.
#[derive(Clone, Copy)]
pub enum JsonPath<'a> {
    Root(&'a str),
    Field(&'a JsonPath<'a>, &'a str),
    Item(&'a JsonPath<'a>, usize),
}

impl fmt::Display for JsonPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) => f.write_str(name),
            Self::Field(parent, name) => write!(f, "{parent}.{}", excerpt(name)),
            Self::Item(parent, index) => write!(f, "{parent}.{index}"),
        }
    }
}

impl JsonPath<'_> {
    #[cold]
    pub fn expected(&self, wanted: impl fmt::Display, given: JsonRef) -> Error {
        let given = match (given.items(), given.as_str()) {
            (Some(items), _) => format!("an array of {}", items.len()),
            (_, Some(text)) => format!("{:?}", excerpt(text)),
            _ => given.to_scalar().map_or("an object".into(), |it| it.to_string()),
        };
        Error::invalid(format!("{self}: expected {wanted}, got {given}"))
    }

    /// The items of an array that must have `len` of them.
    #[inline]
    pub fn items<'j>(
        &self,
        json: JsonRef<'j>,
        len: usize,
    ) -> Result<impl Iterator<Item = JsonRef<'j>> + use<'j>> {
        match json.items() {
            Some(items) if items.len() == len => Ok(items),
            _ => Err(self.expected(format_args!("an array of {len}"), json)),
        }
    }

    /// A number that is finite in its type, rounded to that type.
    #[inline]
    pub fn number(&self, json: JsonRef, number: Number) -> Result<f64> {
        let given = json.as_f64().ok_or_else(|| self.expected("a number", json))?;
        let rounded = if number == Number::F32 { f64::from(given as f32) } else { given };
        let range = number.range();
        if number.is_integer() && (given.fract() != 0.0 || !range.contains(&given)) {
            let (min, max) = range.into_inner();
            return Err(self.expected(format_args!("a whole number from {min} to {max}"), json));
        }
        if !rounded.is_finite() {
            return Err(self.expected("a number that is finite as a 32-bit float", json));
        }
        Ok(rounded)
    }
}

/// The words of a scalar; an angle's are those of an `f32`. `handle` turns a string into a word.
#[inline]
pub fn encode_scalar(
    scalar: &Scalar,
    json: JsonRef,
    json_path: &JsonPath,
    handle: impl FnOnce(&str) -> Result<u32>,
) -> Result<[u32; 2]> {
    let mut words = [0; 2];
    let text = |wanted| json.as_str().ok_or_else(|| json_path.expected(wanted, json));
    match scalar {
        Scalar::Number(number, _) => number.encode(json_path.number(json, *number)?, &mut words),
        Scalar::Angle(_) => Number::F32.encode(json_path.number(json, Number::F32)?, &mut words),
        Scalar::Bool => {
            words[0] =
                json.as_bool().ok_or_else(|| json_path.expected("true or false", json))?.into();
        }
        Scalar::Enum(names) => {
            let name = (json.as_str())
                .ok_or_else(|| json_path.expected(format_args!("one of {names:?}"), json))?;
            let unknown =
                || Error::unknown("variant", name, names.iter().map(Name::as_str)).at(json_path);
            words[0] = names.iter().position(|known| *known == name).ok_or_else(unknown)? as u32;
        }
        Scalar::Text => {
            words[0] = handle(text("a string")?).map_err(|error| error.at(json_path))?
        }
        Scalar::Color => {
            let wanted = "an opaque colour such as \"#ff8800\" or \"red\"";
            let color =
                Color::parse(text(wanted)?).ok_or_else(|| json_path.expected(wanted, json))?;
            words[0] = color.to_hex();
        }
        Scalar::Entity { optional: true } if json.is_null() => {
            split_words(Scalar::NO_ENTITY, &mut words);
        }
        Scalar::Entity { .. } => {
            let id = (json.to_scalar().and_then(|it| EntityId::deserialize(it).ok()))
                .ok_or_else(|| json_path.expected("an entity id", json))?;
            split_words(id.to_bits(), &mut words);
        }
    }
    Ok(words)
}

impl Texts {
    /// [`Self::intern`] for a string from outside, which is held to the limits.
    pub fn admit(&self, text: &str) -> Result<u32> {
        if text.len() > Self::TEXT_BYTES_MAX {
            let message = format!("a string may have {} bytes at most", Self::TEXT_BYTES_MAX);
            return Err(Error::limit(message));
        }
        if self.bytes() > Self::TOTAL_BYTES_MAX && self.find(text).is_none() {
            let mebibytes = Self::TOTAL_BYTES_MAX >> 20;
            return Err(Error::limit(format!(
                "a world's strings may take {mebibytes} MiB at most"
            )));
        }
        memory::claim(text.len())?;
        Ok(self.intern(text))
    }
}
