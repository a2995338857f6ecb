//! Boxes that line up with the axes.

use super::rounding::ROUNDING;
use super::wrap::Wrap;
use crate::lanes::{Lanes, Vec3Lanes, splat};
use glam::Vec3;

/// Kept as a centre and half edges, the form in which overlap is easy to test round a wrapping
/// world. Every way of making one rounds outwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    pub center: Vec3,
    pub half: Vec3,
}

impl Aabb {
    #[inline]
    pub fn new(center: Vec3, half: Vec3) -> Self {
        Self { center, half: half + (center.abs() + half) * ROUNDING }
    }

    #[inline]
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { half: self.half + margin, ..self }
    }

    /// All that the box passes through as it moves by `path`.
    #[inline]
    #[must_use]
    pub fn swept(self, path: Vec3) -> Self {
        Self::new(self.center + path * 0.5, self.half + path.abs() * 0.5)
    }

    /// Round all of `boxes`, of which there is at least one.
    #[inline]
    pub fn enclosing(boxes: impl IntoIterator<Item = Self>) -> Self {
        // Halved first, so that no finite box overflows.
        let halved = boxes.into_iter().map(|it| (it.center * 0.5, it.half.min(Vec3::MAX) * 0.5));
        let (low, high) = halved.fold((Vec3::MAX, Vec3::MIN), |(low, high), (center, half)| {
            (low.min(center - half), high.max(center + half))
        });
        Self::new((low + high).clamp(Vec3::MIN, Vec3::MAX), high - low)
    }
}

/// Eight boxes.
#[derive(Clone, Copy, Default)]
pub struct AabbLanes {
    pub center: Vec3Lanes,
    pub half: Vec3Lanes,
}

impl AabbLanes {
    #[inline(always)]
    pub fn around_spheres(center: Vec3Lanes, radius: Lanes) -> Self {
        let half = radius + (center.max_abs() + radius) * splat(ROUNDING);
        Self { center, half: Vec3Lanes::from_fn(|_| half) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Aabb {
        Aabb { center: self.center.lane(lane), half: self.half.lane(lane) }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, Aabb { center, half }: Aabb) {
        self.center.set_lane(lane, center);
        self.half.set_lane(lane, half);
    }

    /// Those that may overlap `other` when that is a whole period or more from where it stands.
    #[inline(always)]
    pub fn may_overlap_a_copy(&self, other: &Aabb, wrap: &Wrap) -> Lanes {
        let reach = (self.center - Vec3Lanes::splat(other.center)).map(Lanes::abs) + self.half;
        let room = Vec3Lanes::splat(wrap.period_or_infinity() * (1.0 - ROUNDING) - other.half);
        let is_clear = reach.zip(room, Lanes::simd_lt);
        !(is_clear.x & is_clear.y & is_clear.z)
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Aabb, wrap: Option<&Wrap>) -> Lanes {
        let offset = Vec3Lanes::splat(other.center) - self.center;
        let offset = wrap.map_or(offset, |wrap| wrap.shortest_lanes(offset));
        let reach = self.half + Vec3Lanes::splat(other.half);
        let is_apart = offset.map(Lanes::abs).zip(reach, Lanes::simd_gt);
        !(is_apart.x | is_apart.y | is_apart.z)
    }
}
