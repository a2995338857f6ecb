//! Shapes, and all that is worked out from shapes alone: bounds, contacts, casts and rays.
//!
//! Movers, rigid bodies, queries and pictures share these. Code that depends on the shape matches
//! on [`Shape`], [`ShapeKind`] or [`PairKind`] with no catch-all, so the compiler finds every place
//! that a new shape needs.

mod aabb;
#[cfg(test)]
mod capsule_tests;
mod cast;
mod contact;
mod filter;
mod moving;
mod ray;
mod ray_leg;
mod rounding;
mod shape;
mod slabs;
mod wrap;
mod wrapping_box;

pub use aabb::{Aabb, AabbLanes};
pub use cast::{Approach, ImpactLanes};
pub use contact::{
    ManifoldLanes, POINTS_MAX, PairKind, PairLanes, Separation, SeparationLanes, SpherePairs,
    has_direction,
};
pub use filter::Filter;
pub use moving::MovingSolid;
pub use ray::{Crossing, Line, Ray};
pub use ray_leg::{RayHit, RayLeg};
pub use rounding::ROUNDING;
pub use shape::{Shape, ShapeKind, Solid, length};
pub use slabs::Slabs;
pub use wrap::Wrap;
pub use wrapping_box::WrappingBox;
