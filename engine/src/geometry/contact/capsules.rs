//! A capsule with a capsule or a sphere: the nearest points of two segments.

use super::capsule_lanes::{CROSSING_MIN, CapsuleLanes};
use super::line_contact::LineContact;
use super::separation::{ManifoldLanes, SeparationLanes, ShapePairs};
use super::spheres::{has_direction, length_and_direction};
use crate::geometry::rounding::ROUNDING;
use crate::lanes::{Lanes, MinMax, Vec3Lanes, clamp, gather, inverse_or_zero, sign, splat};

pub struct CapsulePairs {
    first: CapsuleLanes,
    second: CapsuleLanes,
}

impl CapsulePairs {
    #[inline(never)]
    pub fn gather(pairs: &ShapePairs) -> Self {
        let side = |side: usize| CapsuleLanes::gather(gather::each(pairs, |pair| pair[side]));
        Self { first: side(0), second: side(1) }
    }

    #[inline(never)]
    pub fn separation(&self, offset: Vec3Lanes) -> SeparationLanes {
        self.separation_at(self.nearest_place(offset), offset, self.across_both(offset))
    }

    #[inline(never)]
    pub fn manifold(
        &self,
        offset: Vec3Lanes,
        separation: SeparationLanes,
        gap_max: Lanes,
    ) -> ManifoldLanes {
        let Self { first, second } = self;
        let middle = offset.dot(first.axis);
        let reach = second.half_length * second.axis.dot(first.axis).abs();
        let line = LineContact {
            ends: [middle - reach, middle + reach].map(|end| clamp(end, first.half_length)),
            nearest: self.nearest_place(offset),
            radius: first.radius.lesser(second.radius),
        };
        line.manifold(
            separation,
            gap_max,
            |place| self.separation_at(place, offset, separation.normal),
            |place, _| first.axis * place + separation.normal * first.radius,
        )
    }

    /// The place on the first's segment that is nearest to the second's.
    #[inline(always)]
    fn nearest_place(&self, offset: Vec3Lanes) -> Lanes {
        let Self { first, second } = self;
        // By cross products, which keep their digits as the segments near parallel.
        let across = first.axis.cross(second.axis);
        let on_line =
            offset.cross(second.axis).dot(across) * inverse_or_zero(across.length_squared());
        let on_second = self.nearest_on_second(clamp(on_line, first.half_length), offset);
        clamp(on_second.dot(first.axis), first.half_length)
    }

    /// The point of the second's segment that is nearest to a place on the first's.
    #[inline(always)]
    fn nearest_on_second(&self, place: Lanes, offset: Vec3Lanes) -> Vec3Lanes {
        let Self { first, second } = self;
        let along = (first.axis * place - offset).dot(second.axis);
        offset + second.axis * clamp(along, second.half_length)
    }

    /// From the first's ball at `place` to the second. If the segments meet there, the normal is
    /// `way_out`.
    #[inline(always)]
    fn separation_at(
        &self,
        place: Lanes,
        offset: Vec3Lanes,
        way_out: Vec3Lanes,
    ) -> SeparationLanes {
        let Self { first, second } = self;
        let between = self.nearest_on_second(place, offset) - first.axis * place;
        let (distance, direction) = length_and_direction(between, way_out);
        let noise = (first.half_length + second.half_length) * splat(ROUNDING);
        SeparationLanes {
            gap: distance - (first.radius + second.radius),
            normal: Vec3Lanes::select(distance.simd_gt(noise), direction, way_out),
        }
    }

    /// A unit vector at right angles to both segments, which is the shortest way apart for two
    /// that meet.
    #[inline(always)]
    fn across_both(&self, offset: Vec3Lanes) -> Vec3Lanes {
        let Vec3Lanes { x, y, z } = self.first.axis;
        let level = Vec3Lanes { x: y, y: -x, z: Lanes::ZERO };
        let upright = Vec3Lanes { x: Lanes::ZERO, y: z, z: -y };
        let across_first = Vec3Lanes::select(has_direction(level), level, upright);
        let across = self.first.axis.cross(self.second.axis);
        let crosses = across.length_squared().simd_gt(splat(CROSSING_MIN));
        let across = Vec3Lanes::select(crosses, across, across_first);
        across * (sign(across.dot(offset)) / across.length_squared().sqrt())
    }
}
