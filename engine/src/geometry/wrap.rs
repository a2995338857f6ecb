//! The short way round a wrapping world.

use crate::lanes::{Vec3Lanes, splat};
use glam::Vec3;
use std::ops::RangeInclusive;

/// On one axis. What reaches round the world more often than this is followed no further.
const TURNS_MAX: i32 = 8;

/// Which axes wrap, and after what distance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrap {
    /// Zero on an axis that does not wrap.
    pub period: Vec3,
    inverse: Vec3,
}

impl Wrap {
    /// `period` is zero on an axis that does not wrap.
    pub fn new(period: Vec3) -> Self {
        let wraps = period.recip().is_finite_mask();
        let only_wrapping = |vector| Vec3::select(wraps, vector, Vec3::ZERO);
        Self { period: only_wrapping(period), inverse: only_wrapping(period.recip()) }
    }

    /// Periods of at least `extent` that the world can be folded by without tearing it. On an axis
    /// that wraps, that is a whole fraction of its own period, or all of it if that is shorter.
    pub fn fold(&self, extent: Vec3) -> Vec3 {
        let folds = (self.period.as_dvec3() / extent.as_dvec3()).floor().max(glam::DVec3::ONE);
        Vec3::select(
            self.period.cmpgt(Vec3::ZERO),
            (self.period.as_dvec3() / folds).as_vec3(),
            extent,
        )
    }

    /// `None` if no axis wraps.
    #[inline]
    pub fn if_any(&self) -> Option<&Self> {
        (self.period != Vec3::ZERO).then_some(self)
    }

    #[inline]
    pub fn period_or_infinity(&self) -> Vec3 {
        Vec3::select(self.period.cmpgt(Vec3::ZERO), self.period, Vec3::INFINITY)
    }

    /// The whole numbers of periods that are within `reach` of `offset`, on one axis.
    #[inline]
    pub fn turns(&self, axis: usize, offset: f32, reach: f32) -> RangeInclusive<i32> {
        if self.period[axis] == 0.0 {
            return 0..=0;
        }
        let [first, last] = [offset - reach, offset + reach].map(|it| it * self.inverse[axis]);
        (first.ceil() as i32).max(-TURNS_MAX)..=(last.floor() as i32).min(TURNS_MAX)
    }

    /// Every shift by whole periods that `turns` allows on each axis.
    #[inline]
    pub fn shifts(&self, turns: [RangeInclusive<i32>; 3]) -> impl Iterator<Item = Vec3> + use<> {
        let (period, first) = (self.period, turns.each_ref().map(|it| *it.start()));
        let counts = turns.map(|it| it.count() as i32);
        (0..counts.iter().product()).map(move |index: i32| {
            let [x, y, _] = counts;
            let steps = [index % x, index / x % y, index / (x * y)];
            period * Vec3::from([0, 1, 2].map(|axis| (first[axis] + steps[axis]) as f32))
        })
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
