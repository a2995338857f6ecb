//! Values on their way out.

use super::color::Color;
use super::data_type::{DataType, Number, Scalar};
use super::euler;
use super::texts::Texts;
use super::words::{floats, join_words};
use crate::entity::EntityId;
use crate::names::{Name, axis};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::sync::Arc;

/// A JSON value that remembers which numbers are `f32`, so that `0.1` prints as `0.1`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Datum {
    Null,
    Bool(bool),
    Integer(i64),
    F32(f32),
    F64(f64),
    Name(Name),
    Text(Arc<str>),
    Color(Color),
    List(Box<[Datum]>),
    Object(Box<[(Name, Datum)]>),
}

impl Datum {
    /// As the wire would show it: an `f32` becomes the `f64` with the same shortest digits.
    pub fn to_json(&self) -> serde_json::Value {
        let text = serde_json::to_string(self).expect("a datum's keys are strings");
        serde_json::from_str(&text).expect("serde_json reads what it wrote")
    }

    /// If it is a number, or true or false.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Integer(value) => Some(value as f64),
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
            _ => None,
        }
    }

    /// As the name of a member, or the text of a cell.
    pub fn label(&self) -> Arc<str> {
        match self {
            Self::Text(text) => text.clone(),
            Self::Name(name) => name.as_str().into(),
            Self::Color(color) => color.to_string().into(),
            Self::Integer(number) => number.to_string().into(),
            other => other.to_json().to_string().into(),
        }
    }

    /// The part that `segments` lead to, or null.
    pub fn at<'a>(&self, mut segments: impl Iterator<Item = &'a str>) -> &Self {
        let part = match (self, segments.next()) {
            (_, None) => return self,
            (Self::Object(fields), Some(name)) => {
                fields.iter().find(|it| it.0 == name).map(|it| &it.1)
            }
            (Self::List(items), Some(index)) => {
                axis(index).or(index.parse().ok()).and_then(|it| items.get(it))
            }
            _ => None,
        };
        part.map_or(&Self::Null, |it| it.at(segments))
    }

    /// The length of all the strings in it.
    #[doc(hidden)]
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::text_bytes).sum(),
            Self::Object(fields) => fields.iter().map(|(_, field)| field.text_bytes()).sum(),
            _ => 0,
        }
    }
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::F32(value) => value.serialize(serializer),
            Self::F64(value) => value.serialize(serializer),
            Self::Name(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::Color(value) => serializer.collect_str(value),
            Self::List(items) => items.serialize(serializer),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|it| (&it.0, &it.1))),
        }
    }
}

impl schemars::JsonSchema for Datum {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["object", "array", "string", "number", "boolean", "null"]})
    }
}

impl DataType {
    /// The whole value that starts at `words[0]`.
    pub(crate) fn datum(&self, words: &[u32], texts: &Texts) -> Datum {
        match self {
            Self::Scalar(scalar) => scalar.datum(words, texts),
            Self::Array(item, len) => {
                let width = item.words();
                Datum::List(
                    (0..*len).map(|index| item.datum(&words[index * width..], texts)).collect(),
                )
            }
            Self::Struct(fields) => {
                let shown = fields.iter().filter(|field| !field.is_alias);
                // At its exact size, so that boxing it does not move it.
                let mut members = Vec::with_capacity(shown.clone().count());
                members.extend(
                    shown.map(|it| {
                        (it.name.clone(), it.data_type.datum(&words[it.offset..], texts))
                    }),
                );
                Datum::Object(members.into())
            }
            Self::Rotation => Datum::List(euler::from_words(words).map(Datum::F32).into()),
            Self::Quaternion => Datum::List(floats::<4>(words).map(Datum::F32).into()),
        }
    }

    /// Like [`Self::datum`], but a rotation that Euler angles would alter goes under its alias.
    pub(crate) fn exact_datum(&self, words: &[u32], texts: &Texts) -> Datum {
        let Self::Struct(fields) = self else { return self.datum(words, texts) };
        let shown = fields.iter().filter(|field| !field.is_alias).map(|field| {
            let words = &words[field.offset..];
            let alias = fields.iter().find(|it| it.is_alias && it.offset == field.offset);
            let is_altered = || {
                let again = euler::to_quaternion(euler::from_words(words));
                again.to_array().map(f32::to_bits) != words[..4]
            };
            let field = alias.filter(|_| is_altered()).unwrap_or(field);
            (field.name.clone(), field.data_type.exact_datum(words, texts))
        });
        Datum::Object(shown.collect())
    }
}

impl Scalar {
    pub(crate) fn datum(&self, words: &[u32], texts: &Texts) -> Datum {
        match self {
            Self::Number(..) | Self::Angle(_) => self.number_datum(self.number(words)),
            Self::Bool => Datum::Bool(words[0] != 0),
            Self::Enum(names) => Datum::Name(names[words[0] as usize].clone()),
            Self::Text => Datum::Text(texts.get(words[0])),
            Self::Color => Datum::Color(Color::from_hex(words[0])),
            Self::Entity { .. } => EntityId::from_bits(join_words(words))
                .map_or(Datum::Null, |entity| Datum::Integer(entity.to_bits().cast_signed())),
        }
    }

    /// `number` in this scalar's own type.
    pub(crate) fn number_datum(&self, number: f64) -> Datum {
        match self {
            Self::Number(Number::F32, _) | Self::Angle(_) => Datum::F32(number as f32),
            Self::Number(Number::F64, _) => Datum::F64(number),
            _ => Datum::Integer(number as i64),
        }
    }
}
