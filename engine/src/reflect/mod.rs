//! What the store's words mean.
//!
//! A type's one description is its [`Shape`]. JSON in and out, paths, range checks, generators,
//! stats, the hash, saves and schemas are all read off it.

mod color;
mod datum;
mod description;
pub mod euler;
mod generator;
mod json;
mod normalize;
mod patch;
mod path;
mod schema;
mod shape;
mod texts;
mod value;

pub use color::Color;
pub use datum::Datum;
pub use description::Description;
pub use generator::{Draw, Generators};
pub use json::{Trail, encode_scalar};
pub use normalize::{find_name, normalize_keys, normalize_values};
pub use patch::Patch;
pub use path::Path;
pub use shape::{Field, Leaf, Number, Scalar, Shape, join_words};
pub use texts::Texts;
pub use value::{Reflect, Value, floats, load_with, record_of};
