//! The one or two points on which a capsule rests.
//!
//! A capsule that lies on something touches it along a line. Its nearest point then jumps from one
//! end of that line to the other at the least tilt, so it would rock on that point for ever. It is
//! given both ends instead, each with the gap that it really has.

use super::separation::{ManifoldLanes, SeparationLanes};
use crate::lanes::{Lanes, Vec3Lanes, splat};

/// The cosine of 25°. An end that faces further from the contact's normal is no part of it.
const FACING_MIN: f32 = 0.9;
/// An end that is farther than the nearest point by less than this share of the radius stands in
/// for it. It is well above rounding, and too little to see.
const LEVEL_SHARE: f32 = 0.005;
/// Points that are closer together than this share of the radius hold no more than one would.
const SPACING_SHARE_MIN: f32 = 0.05;

/// The stretch of a capsule's segment that lies beside another shape. Places on the segment are in
/// metres from its middle.
pub struct LineContact {
    pub ends: [Lanes; 2],
    /// The place that is nearest to the other shape.
    pub nearest: Lanes,
    /// Of the thinner capsule.
    pub radius: Lanes,
}

#[derive(Clone, Copy)]
struct Point {
    place: Lanes,
    gap: Lanes,
}

impl LineContact {
    /// `separation_at` measures the ball of the capsule at one place, with its normal the same way
    /// round as `separation` has it. `arm_at` gives the arm for a place and its gap.
    #[inline(always)]
    pub fn manifold(
        &self,
        separation: SeparationLanes,
        gap_max: Lanes,
        separation_at: impl Fn(Lanes) -> SeparationLanes,
        arm_at: impl Fn(Lanes, Lanes) -> Vec3Lanes,
    ) -> ManifoldLanes {
        let measure = |place| {
            let SeparationLanes { gap, normal } = separation_at(place);
            let faces = normal.dot(separation.normal).simd_ge(splat(FACING_MIN));
            (Point { place, gap }, faces & gap.simd_le(gap_max))
        };
        let [low, high] = self.ends;
        let is_low_nearer = (self.nearest - low).simd_lt(high - self.nearest);
        let (nearest, _) = measure(self.nearest);
        let (near_end, near_end_touches) = measure(is_low_nearer.select(low, high));
        let (far_end, far_end_touches) = measure(is_low_nearer.select(high, low));

        let is_level = near_end.gap.simd_le(nearest.gap + self.radius * splat(LEVEL_SHARE));
        let near = Point::select(near_end_touches & is_level, near_end, nearest);
        let spacing = (far_end.place - near.place).abs();
        let has_two = far_end_touches & spacing.simd_gt(self.radius * splat(SPACING_SHARE_MIN));
        // In their order along the segment, which holds from tick to tick.
        let first = Point::select(has_two, Point::select(is_low_nearer, near, far_end), nearest);
        let second = Point::select(is_low_nearer, far_end, near);

        let mut manifold = ManifoldLanes::single(separation, arm_at(first.place, first.gap));
        manifold.count = has_two.select(splat(2.0), splat(1.0));
        manifold.arms[1] = arm_at(second.place, second.gap);
        (manifold.gaps[0], manifold.gaps[1]) = (first.gap, second.gap);
        manifold
    }
}

impl Point {
    #[inline(always)]
    fn select(condition: Lanes, then: Self, otherwise: Self) -> Self {
        Self {
            place: condition.select(then.place, otherwise.place),
            gap: condition.select(then.gap, otherwise.gap),
        }
    }
}
