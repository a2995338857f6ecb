//! Where a ray enters eight boxes, by the slab test.

use super::aabb::AabbLanes;
use super::ray::Ray;
use super::rounding::ROUNDING;
use crate::lanes::{Lanes, MinMax, Vec3Lanes, splat};

/// Metres. From further away, the offset to a box could overflow.
const ORIGIN_MAX: f32 = 1e30;

/// A ray, made ready for the test. It may pass a box that [`Ray::cast`] would miss, but never the
/// other way round.
pub struct Slabs {
    origin: Vec3Lanes,
    /// The sign bit of the direction on each axis.
    signs: Vec3Lanes,
    /// Metres along the ray for each metre along an axis, rounded down and up.
    rates: [Vec3Lanes; 2],
    /// Metres. It covers the rounding of the exact test, which grows with the origin.
    margin: Lanes,
}

impl Slabs {
    #[inline]
    pub fn new(ray: &Ray) -> Self {
        let (origin, direction) = (ray.origin.as_vec3(), ray.direction.as_vec3());
        let rates = Vec3Lanes::splat(direction.abs().recip());
        let distance = origin.abs().max_element();
        let margin =
            if distance < ORIGIN_MAX { distance * (ROUNDING * ROUNDING) } else { f32::INFINITY };
        Self {
            origin: Vec3Lanes::splat(origin),
            signs: Vec3Lanes::splat(direction).map(|it| it & splat(-0.0)),
            rates: [
                rates.map(|it| it.lesser(splat(f32::MAX)) * splat(1.0 - ROUNDING)),
                rates * splat(1.0 + ROUNDING),
            ],
            margin: splat(margin),
        }
    }

    /// No more than the distance to each box, and whether it may be entered within `reach`.
    #[inline(always)]
    pub fn enter(&self, boxes: &AabbLanes, reach: f32) -> (Lanes, Lanes) {
        let ahead = (boxes.center - self.origin).zip(self.signs, |offset, sign| offset ^ sign);
        let half = boxes.half.map(|it| it + self.margin);
        let (near, far) = ((ahead - half) * self.rates[0], (ahead + half) * self.rates[1]);
        // A ray in the plane of a face gives NaN there, which loses as the first operand.
        let enters = near.x.greater(near.y.greater(near.z.greater(Lanes::ZERO)));
        let leaves = far.x.lesser(far.y.lesser(far.z.lesser(splat(reach))));
        (enters, enters.simd_le(leaves))
    }
}
