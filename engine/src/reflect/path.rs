//! Paths such as `Transform.position.0`.

use super::patch::find_field;
use super::{Description, Generators, Leaf, Patch, Shape, Texts};
use crate::error::excerpt;
use crate::{Error, Result};
use serde_json::Value as Json;

/// A part of a component or a resource.
#[derive(Clone, Debug)]
pub struct Path {
    pub name: String,
    /// Where the part starts in the record.
    pub word: usize,
    pub shape: Shape,
}

impl Path {
    /// The name before the first dot.
    pub fn root(text: &str) -> &str {
        text.split_once('.').map_or(text, |(root, _)| root)
    }

    /// Follows what comes after the [root](Self::root) of `text` into the described value.
    pub fn parse(description: &Description, text: &str) -> Result<Self> {
        let whole =
            Self { name: description.name.into(), word: 0, shape: description.shape.clone() };
        let mut segments = text.split('.').skip(1);
        segments.try_fold(whole, |path, it| path.child(it)).map_err(|error| error.at(excerpt(text)))
    }

    fn child(&self, segment: &str) -> Result<Self> {
        let (offset, shape) = match (&self.shape, self.shape.item_count()) {
            (Shape::Struct(fields), _) => {
                find_field(fields, segment).map(|field| (field.offset, field.shape.clone()))?
            }
            (_, Some(len)) => match segment.parse::<usize>() {
                // With one spelling for each path, a request cannot name one over and over.
                Ok(index) if index < len && index.to_string() == segment => self.shape.item(index),
                _ => {
                    let message = format!("{} takes an index from 0 to {}", self.name, len - 1);
                    return Err(Error::invalid(message));
                }
            },
            _ => return Err(Error::invalid(format!("{} has no parts", self.name))),
        };
        Ok(Self { name: format!("{}.{segment}", self.name), word: self.word + offset, shape })
    }

    /// This path if it is a scalar or a vector of numbers, and else those below it that are.
    pub fn expanded(self) -> Vec<Self> {
        let segments: Vec<String> = match &self.shape {
            Shape::Struct(fields) => {
                fields.iter().filter(|it| !it.is_alias).map(|it| it.name.to_owned()).collect()
            }
            Shape::Array(item, len) if !matches!(&**item, Shape::Scalar(it) if it.is_numeric()) => {
                (0..*len).map(|index| index.to_string()).collect()
            }
            _ => return vec![self],
        };
        segments.iter().flat_map(|segment| self.child(segment)).flat_map(Self::expanded).collect()
    }

    /// The edit that merges `json` into this part.
    pub fn patch(&self, json: &Json, texts: &Texts) -> Result<Patch> {
        Patch::compile((&self.name, &self.shape, self.word), json, texts, Generators::Refused)
    }

    /// The scalars below the path, with their words counted from the start of the record.
    pub fn leaves(&self) -> Vec<Leaf> {
        let leaves = self.shape.leaves().into_iter();
        leaves.map(|leaf| Leaf { word: self.word + leaf.word, ..leaf }).collect()
    }
}
