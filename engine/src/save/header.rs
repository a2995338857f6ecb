//! The first section of a save. These types are the format: postcard writes their fields in order
//! and without names, so any change to them needs a new format version. Format 1 shares all but
//! [`Header`] itself.

use super::claimed::claimed;
use crate::names::Name;
use crate::reflect::{Description, Number, Scalar};
use crate::state::SavedProgram;
use crate::store::Table;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub engine_version: String,
    pub tick: u64,
    pub seed: u64,
    pub draws: u64,
    /// What the handles in text fields stand for.
    #[serde(deserialize_with = "claimed")]
    pub texts: Vec<Arc<str>>,
    #[serde(deserialize_with = "claimed")]
    pub components: Vec<SavedType>,
    #[serde(deserialize_with = "claimed")]
    pub resources: Vec<SavedResource>,
    #[serde(deserialize_with = "claimed")]
    pub tables: Vec<SavedTable>,
    /// The types of the lists of records, whose sections come last.
    #[serde(deserialize_with = "claimed")]
    pub lists: Vec<SavedType>,
    pub program: Option<SavedProgram>,
}

/// A component or a resource, described well enough to be matched with a later version of itself.
#[derive(Serialize, Deserialize)]
pub struct SavedType {
    pub name: String,
    /// Words an entity in each column.
    #[serde(deserialize_with = "claimed")]
    pub widths: Vec<usize>,
    #[serde(deserialize_with = "claimed")]
    pub fields: Vec<SavedField>,
}

/// One stored scalar.
#[derive(Serialize, Deserialize)]
pub struct SavedField {
    /// What follows the type's name in its path: `.position.0`.
    pub suffix: String,
    pub word: usize,
    pub kind: Kind,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    F32,
    F64,
    I32,
    U32,
    Bool,
    Enum(#[serde(deserialize_with = "claimed")] Vec<String>),
    Text,
    Color,
    Entity,
}

#[derive(Serialize, Deserialize)]
pub struct SavedResource {
    pub saved_type: SavedType,
    #[serde(deserialize_with = "claimed")]
    pub record: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedTable {
    /// Places in [`Header::components`], in the order that their columns follow the ids.
    #[serde(deserialize_with = "claimed")]
    pub components: Vec<usize>,
    pub rows: usize,
}

impl SavedType {
    pub fn new(description: &Description, widths: Vec<usize>) -> Self {
        let fields = description.stored_leaves.iter().map(|leaf| SavedField {
            suffix: leaf.suffix.clone(),
            word: leaf.word,
            kind: Kind::of(&leaf.scalar),
        });
        Self { name: description.name.to_string(), widths, fields: fields.collect() }
    }
}

impl Kind {
    pub fn of(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Number(Number::F32, _) | Scalar::Angle(_) => Self::F32,
            Scalar::Number(Number::F64, _) => Self::F64,
            Scalar::Number(Number::I32, _) => Self::I32,
            Scalar::Number(Number::U32, _) => Self::U32,
            Scalar::Bool => Self::Bool,
            Scalar::Enum(names) => Self::Enum(names.iter().map(Name::to_string).collect()),
            Scalar::Text => Self::Text,
            Scalar::Color => Self::Color,
            Scalar::Entity { .. } => Self::Entity,
        }
    }
}

impl SavedResource {
    pub fn new(description: &Description, record: &[u32]) -> Self {
        Self { saved_type: SavedType::new(description, vec![record.len()]), record: record.into() }
    }
}

impl SavedTable {
    pub fn new(table: &Table) -> Self {
        Self {
            components: table.components().iter().map(|it| it.index()).collect(),
            rows: table.len(),
        }
    }
}
