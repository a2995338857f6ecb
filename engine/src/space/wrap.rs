//! The short way round a wrapping world.

use crate::lanes::{Vec3Lanes, splat};
use crate::{Bounds, BoundsMode};
use glam::Vec3;

/// Which axes wrap, and after what distance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrap {
    /// Zero on an axis that does not wrap.
    pub period: Vec3,
    inverse: Vec3,
}

impl Wrap {
    pub fn new(bounds: Option<Bounds>) -> Self {
        let wrapping = bounds.filter(|bounds| bounds.mode == BoundsMode::Wrap);
        let period = wrapping.map_or(Vec3::ZERO, |bounds| bounds.max - bounds.min);
        let wraps = period.recip().is_finite_mask();
        let only_wrapping = |vector| Vec3::select(wraps, vector, Vec3::ZERO);
        Self { period: only_wrapping(period), inverse: only_wrapping(period.recip()) }
    }

    /// The shortest offset that leads to the same place.
    #[inline(always)]
    pub fn shortest(&self, offset: Vec3) -> Vec3 {
        offset - self.period * (offset * self.inverse).map(f32::round_ties_even)
    }

    /// [`Self::shortest`], bit for bit.
    #[inline(always)]
    pub fn shortest_lanes(&self, offset: Vec3Lanes) -> Vec3Lanes {
        let axes = offset.axes();
        Vec3Lanes::from_fn(|axis| {
            let turns = (axes[axis] * splat(self.inverse[axis])).round_ties_even();
            axes[axis] - splat(self.period[axis]) * turns
        })
    }
}
