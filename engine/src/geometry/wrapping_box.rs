//! The part of space that wraps.

use super::aabb::{Aabb, AabbLanes};
use super::rounding::ROUNDING;
use super::wrap::Wrap;
use crate::lanes::{Lanes, MinMax, Vec3Lanes, splat};
use glam::Vec3;

/// A box whose opposite faces are joined. What is outside it, as a body that has fallen out may be,
/// is in ordinary space, and has no short way round to anything.
#[derive(Clone, Copy, Debug)]
pub struct WrappingBox {
    /// Infinite on an axis that does not wrap.
    pub min: Vec3,
    pub max: Vec3,
    pub wrap: Wrap,
}

impl WrappingBox {
    /// An axis on which the corners are equal does not wrap.
    pub fn new(min: Vec3, max: Vec3) -> Self {
        let wrap = Wrap::new(max - min);
        let wraps = wrap.period.cmpgt(Vec3::ZERO);
        let min = Vec3::select(wraps, min, Vec3::NEG_INFINITY);
        Self { min, max: Vec3::select(wraps, max, Vec3::INFINITY), wrap }
    }

    /// Its faces count as inside.
    #[inline(always)]
    pub fn contains(&self, point: Vec3) -> bool {
        (point.cmpge(self.min) & point.cmple(self.max)).all()
    }

    /// [`Self::offsets`] to one point, bit for bit.
    #[inline]
    pub fn offset(&self, from: Vec3, to: Vec3) -> Vec3 {
        if self.contains(from) && self.contains(to) {
            self.wrap.shortest(to - from)
        } else {
            to - from
        }
    }

    /// From one point to each of eight: the short way round where both are inside, and otherwise
    /// straight.
    #[inline(always)]
    pub fn offsets(&self, from: Vec3, to: Vec3Lanes) -> Vec3Lanes {
        self.offsets_between(Vec3Lanes::splat(from), to)
    }

    /// [`Self::offsets`], with a point of its own in each lane.
    #[inline(always)]
    pub fn offsets_between(&self, from: Vec3Lanes, to: Vec3Lanes) -> Vec3Lanes {
        let wraps = from.is_within(self.min, self.max) & to.is_within(self.min, self.max);
        Vec3Lanes::select(wraps, self.wrap.shortest_lanes(to - from), to - from)
    }

    /// For each of eight boxes, no more than the squared length of any offset from a point of
    /// `from` to a point of it. It is never NaN.
    #[inline(always)]
    pub fn gaps_squared(&self, from: &Aabb, to: &AabbLanes) -> Lanes {
        let straight = to.center - Vec3Lanes::splat(from.center);
        let lengths = straight.map(Lanes::abs);
        let reach = to.half + Vec3Lanes::splat(from.half) + lengths * splat(ROUNDING);
        let apart = if self.wrap.if_any().is_some() && self.meets(from) {
            let above = (to.center - to.half).zip(Vec3Lanes::splat(self.max), Lanes::simd_gt);
            let below = (to.center + to.half).zip(Vec3Lanes::splat(self.min), Lanes::simd_lt);
            let is_outside = above.x | above.y | above.z | below.x | below.y | below.z;
            Vec3Lanes::select(is_outside, straight, self.wrap.shortest_lanes(straight))
                .map(Lanes::abs)
        } else {
            lengths
        };
        (apart - reach).map(|gap| gap.greater(Lanes::ZERO)).length_squared()
    }

    #[inline(always)]
    fn meets(&self, Aabb { center, half }: &Aabb) -> bool {
        ((center - half).cmple(self.max) & (center + half).cmpge(self.min)).all()
    }
}

/// All of space, in which nothing wraps.
impl Default for WrappingBox {
    fn default() -> Self {
        Self::new(Vec3::ZERO, Vec3::ZERO)
    }
}
