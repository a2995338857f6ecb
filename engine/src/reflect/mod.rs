//! What the store's words mean.
//!
//! Each type has one [`Description`], whether it was derived or defined at run time. JSON in and
//! out, paths, range checks, generators, stats, the hash, saves and schemas are all read off it.

mod color;
mod compile;
mod data_type;
mod datum;
mod definition;
mod description;
pub mod euler;
mod generator;
mod json;
mod normalize;
mod packed;
mod patch;
mod path;
mod printed;
mod schema;
mod series;
mod series_patch;
mod texts;
mod value;
mod words;

pub use color::Color;
pub use data_type::{DataType, Field, Leaf, Number, Scalar};
pub use datum::Datum;
pub use definition::{Definition, FieldDefinition, FieldType, Rule};
pub use description::Description;
pub use generator::{Draw, Generators};
pub use json::{JsonPath, encode_scalar};
pub use normalize::{find_name, normalize_keys, normalize_values};
pub use packed::{JsonRef, PackedJson};
pub use patch::Patch;
pub use path::Path;
pub use printed::PrintedJson;
pub use series::{CellKind, Cells, Series};
pub use series_patch::{Part, RowName, SeriesPatch};
pub use texts::Texts;
pub use value::{Reflect, Value, load_with, record_of};
pub use words::{floats, join_words};
