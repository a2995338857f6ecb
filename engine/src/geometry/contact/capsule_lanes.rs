//! Capsules, eight at a time.

use crate::geometry::shape::Shape;
use crate::lanes::{LANES, Lanes, Vec3Lanes, gather};
use glam::Vec3;

/// A segment closer to parallel with a line than this (a sine, squared) crosses it in no useful
/// direction.
pub const CROSSING_MIN: f32 = 1e-8;

/// Eight capsules. Each is all that lies within `radius` of its *segment*, which runs for
/// `half_length` each way along `axis`.
#[derive(Clone, Copy)]
pub struct CapsuleLanes {
    pub axis: Vec3Lanes,
    pub half_length: Lanes,
    pub radius: Lanes,
}

impl CapsuleLanes {
    /// A sphere is a capsule of no length.
    #[inline(always)]
    pub fn gather(shapes: [&Shape; LANES]) -> Self {
        let rows = gather::each(&shapes, |shape| {
            let (axis, half_length, radius) = match **shape {
                Shape::Capsule { radius, half_length, axis } => (axis, half_length, radius),
                Shape::Sphere { radius } => (Vec3::Y, 0.0, radius),
                Shape::OrientedBox { .. } => unreachable!("pairs are gathered by kind"),
            };
            Lanes::from_array([axis.x, axis.y, axis.z, half_length, radius, 0.0, 0.0, 0.0])
        });
        let [x, y, z, half_length, radius, ..] = Lanes::transpose(rows);
        Self { axis: Vec3Lanes { x, y, z }, half_length, radius }
    }
}
