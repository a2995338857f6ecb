//! When two shapes that move in straight lines meet.
//!
//! This is conservative advancement (Mirtich, 1996). Two convex shapes cannot meet before the slab
//! between them is crossed, so they are taken that far, again and again. Each step is one of
//! Newton's, so few are needed, and stopping early stops short.

use super::contact::{PairLanes, Separation, SeparationLanes};
use super::shape::Solid;
use crate::lanes::{Lanes, MinMax, Vec3Lanes, splat};
use glam::Vec3;

/// How near a cast brings two shapes. The gaps are in metres, and may be overlaps.
#[derive(Clone, Copy)]
pub struct Approach<Gap> {
    /// What each step aims at.
    pub gap_aimed: Gap,
    /// Above that. The cast ends here, and does not bring on a pair that would never get here.
    pub gap_enough: Gap,
    pub steps_max: usize,
}

/// Where a cast leaves eight pairs.
pub struct ImpactLanes {
    /// The share of the path that was taken.
    pub time: Lanes,
    pub separation: SeparationLanes,
    pub start_gap: Lanes,
    /// The widest gap that the rest of the path would close enough.
    pub gap_max: Lanes,
}

impl PairLanes {
    /// Seen from the first, the second starts at `start` and moves by `path`.
    #[inline(always)]
    pub fn cast(
        &self,
        start: Vec3Lanes,
        path: Vec3Lanes,
        approach: Approach<Lanes>,
    ) -> ImpactLanes {
        let (mut time, mut start_gap, mut steps) = (Lanes::ZERO, None, 0);
        loop {
            let separation = self.separation(start + path * time);
            let (gap, closing) =
                (separation.gap, (-path.dot(separation.normal)).greater(Lanes::ZERO));
            let (start_gap, gap_max) = (
                *start_gap.get_or_insert(gap),
                approach.gap_enough + closing * (Lanes::ONE - time),
            );
            let advances = gap.simd_gt(approach.gap_enough) & gap.simd_le(gap_max);
            if advances.none() || steps == approach.steps_max {
                return ImpactLanes { time, separation, start_gap, gap_max };
            }
            time = advances
                .select((time + (gap - approach.gap_aimed) / closing).lesser(Lanes::ONE), time);
            steps += 1;
        }
    }
}

impl Solid {
    /// The width of the slab between the two that has this unit `normal`, which points to `other`.
    /// It is negative if they reach past each other that way.
    pub fn gap_along(&self, other: &Self, normal: Vec3) -> f32 {
        let extents = self.shape.extent_along(normal) + other.shape.extent_along(normal);
        normal.dot(other.center - self.center) - extents
    }

    /// Moves along `path` towards an obstacle. Gives the share of the path that was taken, and how
    /// the two then lie. It is for the caller to say whether that is a hit.
    pub fn cast(&self, path: Vec3, obstacle: &Self, approach: Approach<f32>) -> (f32, Separation) {
        let Approach { gap_aimed, gap_enough, steps_max } = approach;
        let impact = PairLanes::splat(&self.shape, &obstacle.shape).cast(
            Vec3Lanes::splat(obstacle.center - self.center),
            Vec3Lanes::splat(-path),
            Approach { gap_aimed: splat(gap_aimed), gap_enough: splat(gap_enough), steps_max },
        );
        (impact.time.as_array()[0], impact.separation.lane(0))
    }
}
