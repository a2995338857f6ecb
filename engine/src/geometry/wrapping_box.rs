//! The part of space that wraps.

use super::wrap::Wrap;
use crate::lanes::Vec3Lanes;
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

    /// From one point to each of eight: the short way round where both are inside, and otherwise
    /// straight.
    #[inline(always)]
    pub fn offsets(&self, from: Vec3, to: Vec3Lanes) -> Vec3Lanes {
        let from = Vec3Lanes::splat(from);
        let wraps = from.is_within(self.min, self.max) & to.is_within(self.min, self.max);
        Vec3Lanes::select(wraps, self.wrap.shortest_lanes(to - from), to - from)
    }
}

/// All of space, in which nothing wraps.
impl Default for WrappingBox {
    fn default() -> Self {
        Self::new(Vec3::ZERO, Vec3::ZERO)
    }
}
