//! One contact test for each pair of shapes.
//!
//! Each is written once, for eight pairs at a time. A single pair fills all eight lanes, which
//! costs a vector unit no more than one lane would, and gives the bits that it would in a batch.

mod box_lanes;
mod boxes;
mod capsule_box;
mod capsule_lanes;
mod capsules;
mod clip;
mod line_contact;
mod pair;
mod proximity;
mod separation;
mod spheres;

pub use pair::{PairKind, PairLanes};
pub use separation::{ManifoldLanes, POINTS_MAX, Separation, SeparationLanes};
pub use spheres::{SpherePairs, has_direction};
