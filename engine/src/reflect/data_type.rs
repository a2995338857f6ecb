//! The structure of a value, and where its parts lie in its record.

use super::euler;
use super::words::{join_words, split_words};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::names::Name;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The structure of a reflected value.
#[derive(Clone, Debug)]
pub enum DataType {
    /// One number, name or string.
    Scalar(Scalar),
    /// A fixed number of items.
    Array(Box<DataType>, usize),
    /// Named fields.
    Struct(Arc<[Field]>),
    /// A quaternion that is shown as three Euler angles.
    Rotation,
    /// A quaternion that is shown as it is stored.
    Quaternion,
}

/// One field of a [`DataType::Struct`].
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) name: Name,
    /// The name in quotes, and a colon.
    pub(crate) printed_key: Box<str>,
    pub(crate) about: String,
    /// In words, from the start of the struct.
    pub(crate) offset: usize,
    pub(crate) data_type: DataType,
    /// Must be given when the value is first made.
    pub(crate) required: bool,
    /// A second view of another field's words, left out of the whole value.
    pub(crate) is_alias: bool,
}

impl Field {
    /// An ordinary field.
    pub fn new(
        name: &str,
        about: &str,
        offset: usize,
        data_type: DataType,
        required: bool,
    ) -> Self {
        Self {
            name: name.into(),
            printed_key: format!("{}:", serde_json::Value::from(name)).into(),
            about: about.into(),
            offset,
            data_type,
            required,
            is_alias: false,
        }
    }

    /// The stored form of the rotation at `offset`.
    pub fn quaternion(name: &str, offset: usize) -> Self {
        let about =
            "The rotation as a quaternion, [x, y, z, w]. Give this or its angles, not both.";
        Self { is_alias: true, ..Self::new(name, about, offset, DataType::Quaternion, false) }
    }
}

/// A value with no parts.
#[derive(Clone, Debug)]
pub enum Scalar {
    /// A number, and the values that it may take.
    Number(Number, RangeInclusive<f64>),
    /// 0 or 1.
    Bool,
    /// An index into these names.
    Enum(Arc<[Name]>),
    /// A handle into the world's [`Texts`](super::Texts).
    Text,
    /// `0xRRGGBB`.
    Color,
    /// Two words. If `optional`, all ones stand for no entity.
    Entity {
        /// Whether null is allowed.
        optional: bool,
    },
    /// One Euler angle of the quaternion in four words.
    Angle(usize),
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Number {
    F32,
    F64,
    I32,
    U32,
}

/// A scalar, and the word of the record at which it starts.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// What follows the value's own path: `.position.0`.
    pub suffix: String,
    pub word: usize,
    pub scalar: Scalar,
}

impl DataType {
    /// An enum with these variants.
    pub fn variants(names: &[&str]) -> Self {
        Self::Scalar(Scalar::Enum(names.iter().map(|&name| name.into()).collect()))
    }

    /// The same type, with every number in it held to `range`.
    #[must_use]
    pub fn limited_to<T: Copy + Into<f64>>(mut self, range: RangeInclusive<T>) -> Self {
        self.limit((*range.start()).into(), (*range.end()).into());
        self
    }

    fn limit(&mut self, min: f64, max: f64) {
        match self {
            Self::Scalar(Scalar::Number(number, range)) => {
                let widest = number.range();
                *range = min.max(*widest.start())..=max.min(*widest.end());
            }
            Self::Array(item, _) => item.limit(min, max),
            _ => panic!("`range` applies to numbers and arrays of numbers"),
        }
    }

    /// Whether it is a number, or an array of numbers.
    pub(crate) fn is_numeric(&self) -> bool {
        match self {
            Self::Array(item, _) => item.is_numeric(),
            _ => matches!(self, Self::Scalar(Scalar::Number(..))),
        }
    }

    /// Whether it is three `f32`s.
    pub(crate) fn is_vector(&self) -> bool {
        matches!(self, Self::Array(item, 3) if matches!(**item, Self::Scalar(Scalar::Number(Number::F32, _))))
    }

    /// Whether it is three `f32`s that may have any finite value.
    pub(crate) fn is_unlimited_vector(&self) -> bool {
        let Self::Array(item, 3) = self else { return false };
        matches!(&**item, Self::Scalar(Scalar::Number(Number::F32, it)) if *it == Number::F32.range())
    }

    pub(crate) fn words(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.words(),
            Self::Array(item, len) => item.words() * len,
            Self::Struct(fields) => fields.last().map_or(1, |it| it.offset + it.data_type.words()),
            Self::Rotation | Self::Quaternion => 4,
        }
    }

    /// How many items an index can reach.
    pub(crate) fn item_count(&self) -> Option<usize> {
        match self {
            Self::Array(_, len) => Some(*len),
            Self::Rotation => Some(3),
            Self::Quaternion => Some(4),
            Self::Scalar(_) | Self::Struct(_) => None,
        }
    }

    /// The offset and type of an item below [`Self::item_count`].
    pub(crate) fn item(&self, index: usize) -> (usize, DataType) {
        match self {
            Self::Array(item, _) => (index * item.words(), (**item).clone()),
            Self::Rotation => (0, Self::Scalar(Scalar::Angle(index))),
            _ => (index, Number::F32.data_type()),
        }
    }

    /// The scalars that the whole value shows, in order.
    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        self.leaves_with(Self::Rotation)
    }

    /// The scalars that are stored, in order.
    pub(crate) fn stored_leaves(&self) -> Vec<Leaf> {
        self.leaves_with(Self::Quaternion)
    }

    fn leaves_with(&self, rotation: DataType) -> Vec<Leaf> {
        let parts: Vec<(String, usize, DataType)> = match self {
            Self::Scalar(scalar) => {
                return vec![Leaf { suffix: String::new(), word: 0, scalar: scalar.clone() }];
            }
            Self::Struct(fields) => (fields.iter().filter(|field| !field.is_alias))
                .map(|field| (field.name.to_string(), field.offset, field.data_type.clone()))
                .collect(),
            _ => {
                let whole = if matches!(self, Self::Rotation) { &rotation } else { self };
                let items = (0..whole.item_count().unwrap_or(0)).map(|it| (it, whole.item(it)));
                items
                    .map(|(index, (offset, data_type))| (index.to_string(), offset, data_type))
                    .collect()
            }
        };
        let leaves = parts.into_iter().flat_map(|(name, offset, data_type)| {
            data_type.leaves_with(rotation.clone()).into_iter().map(move |leaf| Leaf {
                suffix: format!(".{name}{}", leaf.suffix),
                word: offset + leaf.word,
                scalar: leaf.scalar,
            })
        });
        leaves.collect()
    }
}

impl Scalar {
    pub(crate) const NO_ENTITY: u64 = u64::MAX;

    pub(crate) fn words(&self) -> usize {
        match self {
            Self::Number(Number::F64, _) | Self::Entity { .. } => 2,
            Self::Angle(_) => 4,
            _ => 1,
        }
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self, Self::Number(..) | Self::Angle(_))
    }

    /// The value as a number. No entity is NaN.
    #[inline]
    pub(crate) fn number(&self, words: &[u32]) -> f64 {
        match self {
            Self::Number(number, _) => number.decode(words),
            Self::Angle(axis) => euler::from_words(words)[*axis].into(),
            Self::Entity { .. } => {
                EntityId::from_bits(join_words(words)).map_or(f64::NAN, |id| id.to_bits() as f64)
            }
            Self::Bool | Self::Enum(_) | Self::Text | Self::Color => words[0].into(),
        }
    }
}

impl Number {
    pub(crate) fn data_type(self) -> DataType {
        DataType::Scalar(Scalar::Number(self, self.range()))
    }

    /// Every finite value of the type.
    pub(crate) fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::F32 => f32::MIN.into()..=f32::MAX.into(),
            Self::F64 => f64::MIN..=f64::MAX,
            Self::I32 => i32::MIN.into()..=i32::MAX.into(),
            Self::U32 => 0.0..=u32::MAX.into(),
        }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::U32)
    }

    #[inline]
    pub(crate) fn decode(self, words: &[u32]) -> f64 {
        match self {
            Self::F32 => f32::from_bits(words[0]).into(),
            Self::F64 => f64::from_bits(join_words(words)),
            Self::I32 => words[0].cast_signed().into(),
            Self::U32 => words[0].into(),
        }
    }

    /// Stores the type's nearest value.
    #[inline]
    pub(crate) fn encode(self, number: f64, words: &mut [u32]) {
        match self {
            Self::F32 => words[0] = (number as f32).to_bits(),
            Self::F64 => split_words(number.to_bits(), words),
            Self::I32 => words[0] = (number.round() as i32).cast_unsigned(),
            Self::U32 => words[0] = number.round() as u32,
        }
    }
}

pub fn find_field<'a>(fields: &'a [Field], name: &str) -> Result<&'a Field> {
    let unknown = || Error::unknown("field", name, fields.iter().map(|field| field.name.as_str()));
    fields.iter().find(|field| field.name == name).ok_or_else(unknown)
}
