//! Paths such as `Transform.position.0`.

use super::data_type::{DataType, Leaf, Scalar, find_field};
use super::description::Description;
use super::generator::Generators;
use super::normalize::find_name;
use super::packed::JsonRef;
use super::patch::Patch;
use super::texts::Texts;
use crate::error::{Error, Result};
use crate::names::{axis, excerpt};

/// A part of a component or a resource.
#[derive(Clone, Debug)]
pub struct Path {
    pub name: String,
    /// Where the part starts in the record.
    pub word: usize,
    pub data_type: DataType,
}

impl Path {
    /// The name before the first dot.
    pub fn root(text: &str) -> &str {
        text.split_once('.').map_or(text, |(root, _)| root)
    }

    /// Whether `text` has only such characters as a path has.
    pub fn is_spelt_as_one(text: &str) -> bool {
        text.chars().all(Self::may_hold)
    }

    pub fn may_hold(character: char) -> bool {
        character.is_alphanumeric() || "_.:".contains(character)
    }

    /// Follows what comes after the [root](Self::root) of `text` into the described value.
    pub fn parse(description: &Description, text: &str) -> Result<Self> {
        let whole = Self {
            name: description.name.to_string(),
            word: 0,
            data_type: description.data_type.clone(),
        };
        let mut segments = text.split('.').skip(1);
        segments.try_fold(whole, |path, it| path.child(it)).map_err(|error| error.at(excerpt(text)))
    }

    /// The same for a path as a person may have typed it, in another letter case or with spaces.
    pub fn find<'a>(
        descriptions: impl Iterator<Item = &'a Description> + Clone,
        typed: &str,
    ) -> Option<Self> {
        let mut segments = typed.split('.').map(str::trim);
        let root = find_name(segments.next()?, descriptions.clone().map(|it| it.name.as_str()))?;
        let whole = Self::parse(descriptions.clone().find(|it| it.name == root)?, root).ok()?;
        segments.try_fold(whole, |path, segment| match &path.data_type {
            DataType::Struct(fields) => {
                path.child(find_name(segment, fields.iter().map(|it| it.name.as_str()))?).ok()
            }
            _ => path
                .child(
                    &axis(&segment.to_lowercase())
                        .map_or(segment.to_lowercase(), |it| it.to_string()),
                )
                .ok(),
        })
    }

    fn child(&self, segment: &str) -> Result<Self> {
        let (offset, data_type) = match (&self.data_type, self.data_type.item_count()) {
            (DataType::Struct(fields), _) => {
                find_field(fields, segment).map(|field| (field.offset, field.data_type.clone()))?
            }
            // The language's name for what the wire shows bare.
            (DataType::Scalar(Scalar::Text), _)
                if segment == "text" && !self.name.contains('.') =>
            {
                (0, self.data_type.clone())
            }
            (_, Some(3..)) if let Some(axis) = axis(segment) => self.data_type.item(axis),
            (_, Some(len)) => match segment.parse::<usize>() {
                // With so few spellings for each path, a request cannot name one over and over.
                Ok(index) if index < len && index.to_string() == segment => {
                    self.data_type.item(index)
                }
                _ => {
                    let message = format!("{} takes an index from 0 to {}", self.name, len - 1);
                    return Err(Error::invalid(message));
                }
            },
            _ => return Err(Error::invalid(format!("{} has no parts", self.name))),
        };
        Ok(Self { name: format!("{}.{segment}", self.name), word: self.word + offset, data_type })
    }

    /// This path if it is a scalar or a vector of numbers, and else those below it that are.
    pub fn expanded(self) -> Vec<Self> {
        let segments: Vec<String> = match &self.data_type {
            DataType::Struct(fields) => {
                fields.iter().filter(|it| !it.is_alias).map(|it| it.name.to_string()).collect()
            }
            DataType::Array(item, len) if !matches!(&**item, DataType::Scalar(it) if it.is_numeric()) => {
                (0..*len).map(|index| index.to_string()).collect()
            }
            _ => return vec![self],
        };
        segments.iter().flat_map(|segment| self.child(segment)).flat_map(Self::expanded).collect()
    }

    /// The edit that merges `json` into this part.
    pub fn patch(&self, json: JsonRef, texts: &Texts) -> Result<Patch> {
        Patch::compile((&self.name, &self.data_type, self.word), json, texts, Generators::Refused)
    }

    /// The scalars below the path, with their words counted from the start of the record.
    pub fn leaves(&self) -> Vec<Leaf> {
        let leaves = self.data_type.leaves().into_iter();
        leaves.map(|leaf| Leaf { word: self.word + leaf.word, ..leaf }).collect()
    }
}
