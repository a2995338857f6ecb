//! Geometry: solids, the distances between them, and structures that find near ones quickly.

mod aabb;
mod neighbourhood;
mod ray;
mod separation;
mod solid;
mod spread;
mod survey;
mod torus;
mod tree;
mod wrap;

pub use aabb::{Aabb, AabbLanes};
pub use neighbourhood::{Near, NearLanes, Neighbourhood, Point};
pub use ray::Ray;
pub use separation::Separation;
pub use solid::{Form, Solid};
pub use spread::{Sampler, Spread};
pub use survey::Survey;
pub use tree::Tree;
pub use wrap::Wrap;

/// Covers the rounding of a few sums and products, as a share of the magnitudes in them. A test
/// that must never miss is widened by this.
pub const ROUNDING: f32 = 1.0 / (1 << 20) as f32;
