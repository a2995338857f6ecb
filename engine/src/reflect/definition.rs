//! Types that are made at run time, from a description alone.
//!
//! One becomes the same [`Description`] that a derived type does, so nothing above tells them
//! apart.

use super::color::Color;
use super::data_type::{DataType, Field, Number, Scalar};
use super::datum::Datum;
use super::description::{Description, RecordCheck};
use super::generator::{Draw, Generators};
use super::packed::PackedJson;
use super::patch::Patch;
use super::texts::Texts;
use super::value::Value;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::names::excerpt;
use glam::Quat;
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A block of 2,048 such records is 8 MiB, which a system copies for undo.
const WORDS_MAX: usize = 1024;
const DEPTH_MAX: usize = 16;
const VARIANTS_MAX: usize = 1024;
const NAME_BYTES_MAX: usize = 128;
/// A save spells out the path of every scalar, and its variants.
const SPELT_BYTES_MAX: usize = 256 << 10;

/// A rule over a whole value.
pub type Rule = Arc<dyn Fn(&Datum) -> Result<(), String> + Send + Sync>;

/// A struct, with all that `#[derive(Reflect)]` and its attributes could say of it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    /// On the wire and in files.
    pub name: String,
    /// For its schema.
    pub about: String,
    /// There may be none.
    pub fields: Vec<FieldDefinition>,
    /// Saved, hashed and rolled back, but out of the wire's reach.
    pub unreflected: bool,
    /// Says what is wrong with a value, if anything is.
    #[serde(skip)]
    pub check: Option<Rule>,
}

/// One field of a struct.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldDefinition {
    /// On the wire and in files.
    pub name: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub field_type: FieldType,
    /// For its schema.
    #[serde(default)]
    pub about: String,
    /// As on the wire. Without one it is zero, empty, null, unturned, or the first variant.
    pub default: Option<Json>,
    /// The least and the greatest that its numbers may be.
    pub range: Option<[f64; 2]>,
    /// Must be given when the value is first made.
    #[serde(default)]
    pub required: bool,
    /// Stores this and the later fields of a component apart from the earlier ones.
    #[serde(default)]
    pub new_column: bool,
}

/// The types that a derived type's fields can have. A vector is an array of `F32`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum FieldType {
    #[default]
    F32,
    F64,
    I32,
    U32,
    Bool,
    String,
    Color,
    Entity,
    OptionalEntity,
    Rotation,
    Enum(Vec<String>),
    Array(Box<FieldType>, usize),
    Struct(Vec<FieldDefinition>),
}

impl Definition {
    /// Only its shape. A type that is no struct is given one field, which for a string is `text`.
    pub(crate) fn of(description: &Description) -> Self {
        let fields = match FieldType::of(&description.data_type) {
            FieldType::Struct(fields) => fields,
            field_type => {
                let name = if matches!(field_type, FieldType::String) { "text" } else { "value" };
                vec![FieldDefinition {
                    name: name.into(),
                    field_type,
                    ..FieldDefinition::default()
                }]
            }
        };
        Self { name: description.name.to_string(), fields, ..Self::default() }
    }

    pub(crate) fn describe(&self, texts: &Texts) -> Result<Description> {
        check_names([&self.name])?;
        let (data_type, default) =
            build_struct(&self.fields, texts, 0).map_err(|error| error.at(&self.name))?;
        let mut description = Description {
            name: self.name.as_str().into(),
            about: self.about.clone(),
            type_id: None,
            reflected: !self.unreflected,
            column_widths: self.column_widths(&data_type),
            stored_leaves: data_type.stored_leaves(),
            data_type: data_type.clone(),
            default: default.into(),
            whole_check: None,
        };
        check_spelt_bytes(&description)?;
        description.check(&description.default, texts).map_err(|error| error.at("a default"))?;
        description.whole_check = self.check.clone().map(|check| -> RecordCheck {
            Arc::new(move |record, texts| check(&data_type.datum(record, texts)))
        });
        Ok(description)
    }

    fn column_widths(&self, data_type: &DataType) -> Vec<usize> {
        let fields = if let DataType::Struct(fields) = data_type { &fields[..] } else { &[] };
        let starts = fields.iter().zip(&self.fields).skip(1).filter(|(_, it)| it.new_column);
        let (ends, mut start) =
            (starts.map(|(field, _)| field.offset).chain([data_type.words()]), 0);
        ends.map(|end| end - std::mem::replace(&mut start, end)).collect()
    }
}

/// A type, and the words of its default.
type Built = (DataType, Vec<u32>);

fn build_struct(definitions: &[FieldDefinition], texts: &Texts, depth: usize) -> Result<Built> {
    check_words(definitions.len())?;
    check_names(definitions.iter().map(|it| &it.name))?;
    let (mut fields, mut default) = (Vec::new(), Vec::new());
    for it in definitions {
        let (data_type, words) = it.build(texts, depth).map_err(|error| error.at(&it.name))?;
        fields.push(Field::new(&it.name, &it.about, default.len(), data_type, it.required));
        default.extend(words);
        check_words(default.len())?;
    }
    // A struct with no fields still takes a word, because columns are what tell tables apart.
    default.resize(default.len().max(1), 0);
    Ok((DataType::Struct(fields.into()), default))
}

impl FieldDefinition {
    fn of(field: &Field) -> Self {
        let range = match field.data_type.stored_leaves().first().map(|it| &it.scalar) {
            Some(Scalar::Number(number, range))
                if field.data_type.is_numeric() && *range != number.range() =>
            {
                Some([*range.start(), *range.end()])
            }
            _ => None,
        };
        let (name, field_type) = (field.name.to_string(), FieldType::of(&field.data_type));
        Self { name, field_type, range, required: field.required, ..Self::default() }
    }

    fn build(&self, texts: &Texts, depth: usize) -> Result<Built> {
        let (mut data_type, mut words) = self.field_type.build(texts, depth)?;
        if let Some([min, max]) = self.range {
            if !data_type.is_numeric() || !(min..=max).contains(&min) {
                return Err(Error::invalid("a range is for numbers, and runs from low to high"));
            }
            data_type = data_type.limited_to(min..=max);
        }
        if let Some(default) = &self.default {
            let default = PackedJson::from(default);
            let patch = Patch::compile(
                ("default", &data_type, 0),
                default.root(),
                texts,
                Generators::Refused,
            )?;
            patch.apply(&mut words, Draw::default());
        }
        Ok((data_type, words))
    }
}

impl FieldType {
    pub(crate) fn data_type(&self, texts: &Texts) -> Result<DataType> {
        self.build(texts, 0).map(|(data_type, _)| data_type)
    }

    fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Scalar(Scalar::Number(Number::F32, _) | Scalar::Angle(_)) => Self::F32,
            DataType::Scalar(Scalar::Number(Number::F64, _)) => Self::F64,
            DataType::Scalar(Scalar::Number(Number::I32, _)) => Self::I32,
            DataType::Scalar(Scalar::Number(Number::U32, _)) => Self::U32,
            DataType::Scalar(Scalar::Bool) => Self::Bool,
            DataType::Scalar(Scalar::Text) => Self::String,
            DataType::Scalar(Scalar::Color) => Self::Color,
            DataType::Scalar(Scalar::Entity { optional: false }) => Self::Entity,
            DataType::Scalar(Scalar::Entity { optional: true }) => Self::OptionalEntity,
            DataType::Scalar(Scalar::Enum(names)) => {
                Self::Enum(names.iter().map(|it| it.to_string()).collect())
            }
            DataType::Rotation | DataType::Quaternion => Self::Rotation,
            DataType::Array(item, len) => Self::Array(Self::of(item).into(), *len),
            DataType::Struct(fields) => Self::Struct(
                fields.iter().filter(|it| !it.is_alias).map(FieldDefinition::of).collect(),
            ),
        }
    }

    fn build(&self, texts: &Texts, depth: usize) -> Result<Built> {
        fn like<T: Value>(default: T, texts: &Texts) -> Built {
            let mut words = vec![0; T::WORDS];
            default.store(&mut words, texts);
            (T::data_type(), words)
        }
        if depth == DEPTH_MAX {
            return Err(Error::limit(format!("types may nest {DEPTH_MAX} deep at most")));
        }
        Ok(match self {
            Self::F32 => like(0f32, texts),
            Self::F64 => like(0f64, texts),
            Self::I32 => like(0i32, texts),
            Self::U32 => like(0u32, texts),
            Self::Bool => like(false, texts),
            Self::String => like(String::new(), texts),
            Self::Color => like(Color::default(), texts),
            Self::Entity => like(EntityId::default(), texts),
            Self::OptionalEntity => like(None::<EntityId>, texts),
            Self::Rotation => like(Quat::IDENTITY, texts),
            Self::Enum(names) if !(1..=VARIANTS_MAX).contains(&names.len()) => {
                return Err(Error::invalid(format!(
                    "an enum has from 1 to {VARIANTS_MAX} variants"
                )));
            }
            Self::Enum(names) => {
                check_names(names)?;
                (DataType::variants(&Vec::from_iter(names.iter().map(String::as_str))), vec![0])
            }
            Self::Array(_, 0) => return Err(Error::invalid("an array needs at least one item")),
            Self::Array(item, len) => {
                let (item, words) = item.build(texts, depth + 1)?;
                check_words(words.len().saturating_mul(*len))?;
                (DataType::Array(item.into(), *len), words.repeat(*len))
            }
            Self::Struct(fields) => build_struct(fields, texts, depth + 1)?,
        })
    }
}

fn check_words(words: usize) -> Result<()> {
    match words <= WORDS_MAX {
        true => Ok(()),
        false => Err(Error::limit(format!("a type may have {WORDS_MAX} words at most"))),
    }
}

fn check_spelt_bytes(description: &Description) -> Result<()> {
    let bytes = description.stored_leaves.iter().map(|leaf| match &leaf.scalar {
        Scalar::Enum(names) => {
            leaf.suffix.len() + names.iter().map(|it| it.len() + size_of::<String>()).sum::<usize>()
        }
        _ => leaf.suffix.len(),
    });
    match bytes.sum::<usize>() <= SPELT_BYTES_MAX {
        true => Ok(()),
        false => Err(Error::limit(format!(
            "{} has too many paths and variants to be saved",
            description.name
        ))),
    }
}

/// Only such names can stand in a path or a condition.
fn check_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for name in names {
        let is_word = name.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        if !is_word || name.len() > NAME_BYTES_MAX {
            return Err(Error::invalid(format!(
                "{:?} is no name: one is a word of up to {NAME_BYTES_MAX} bytes of letters, digits and _",
                excerpt(name)
            )));
        }
        if !seen.insert(name) {
            return Err(Error::invalid(format!("{name:?} is given twice")));
        }
    }
    Ok(())
}
