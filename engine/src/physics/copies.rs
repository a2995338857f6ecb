//! Where a wrapping world repeats an obstacle.

use super::contacts::CONTACT_DISTANCE;
use crate::components::Bounds;
use crate::geometry::{Aabb, Wrap};
use glam::Vec3;
use std::ops::RangeInclusive;

/// The box that a wrapping world repeats.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tiling {
    pub wrap: Wrap,
    min: Vec3,
}

impl Tiling {
    pub fn new(bounds: Option<Bounds>) -> Self {
        Self { wrap: bounds.into(), min: bounds.map_or(Vec3::ZERO, |it| it.min) }
    }

    /// The shifts of those copies of an obstacle that may overlap `region`, which is round
    /// something whose centre stays within `centers`.
    pub fn copies(
        &self,
        obstacle: Aabb,
        region: &Aabb,
        centers: &Aabb,
    ) -> impl Iterator<Item = Vec3> + use<> {
        self.wrap.shifts([0, 1, 2].map(|axis| self.turns(axis, obstacle, region, centers)))
    }

    /// The shifts of those copies of an obstacle that may be in contact with an `other` one.
    pub fn copies_beside(&self, obstacle: Aabb, other: Aabb) -> impl Iterator<Item = Vec3> + use<> {
        let (region, centers) = (other.grown(CONTACT_DISTANCE), Aabb { half: Vec3::ZERO, ..other });
        self.wrap.shifts([0, 1, 2].map(|axis| match self.repeats(axis, other) {
            true => self.turns(axis, obstacle, &region, &centers),
            false => 0..=0,
        }))
    }

    /// What lies outside the bounds, as the floor under a world does, is not repeated.
    fn repeats(&self, axis: usize, obstacle: Aabb) -> bool {
        let (period, half) = (self.wrap.period[axis], obstacle.half[axis]);
        let center = obstacle.center[axis] - self.min[axis];
        let depth_inside = (center + half).min(period - (center - half));
        period > 0.0 && depth_inside >= CONTACT_DISTANCE.min(half)
    }

    fn turns(
        &self,
        axis: usize,
        obstacle: Aabb,
        region: &Aabb,
        centers: &Aabb,
    ) -> RangeInclusive<i32> {
        let (period, half) = (self.wrap.period[axis], obstacle.half[axis]);
        let center = obstacle.center[axis] - self.min[axis];
        if !self.repeats(axis, obstacle) {
            0..=0
        } else if center - half <= 0.0 && center + half >= period {
            // It runs from edge to edge, and its copies would run through each other. So each
            // copy of the world has its own, and sees no other.
            let from_middle = centers.center[axis] - self.min[axis] - 0.5 * period;
            self.wrap.turns(axis, from_middle, centers.half[axis] + 0.5 * period)
        } else {
            let offset = region.center[axis] - obstacle.center[axis];
            self.wrap.turns(axis, offset, region.half[axis] + half)
        }
    }
}
