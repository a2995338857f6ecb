//! A capsule with a box.
//!
//! While its segment is outside the box, the capsule is measured as its ball at the nearest place
//! of that segment. Once the segment is inside, the separating axis test gives the way out.

use super::box_lanes::BoxLanes;
use super::capsule_lanes::{CROSSING_MIN, CapsuleLanes};
use super::line_contact::LineContact;
use super::separation::{ManifoldLanes, SeparationLanes, ShapePairs};
use super::spheres::length_and_direction;
use crate::geometry::rounding::ROUNDING;
use crate::geometry::shape::{Shape, ShapeKind};
use crate::lanes::{Lanes, MinMax, Vec3Lanes, clamp, gather, inverse_or_zero, sign, splat};
use glam::Vec3;

/// Stands in for zero as the slope of a segment against a face.
const SLOPE_MIN: f32 = 1e-20;
/// A line of contact may overhang a face by this many times what the nearest place does. It is
/// above 1 so that a capsule which lies along an edge, a little askew, still has a line.
const OVERHANG_MAX: f32 = 1.5;

/// In either order.
pub struct CapsuleBoxPairs {
    /// With its axis in the box's frame.
    capsules: CapsuleLanes,
    boxes: BoxLanes,
    /// 1 where the box is the first, and -1 where it is the second.
    order: Lanes,
}

impl CapsuleBoxPairs {
    #[inline(never)]
    pub fn gather(pairs: &ShapePairs) -> Self {
        let capsule_side = |pair: &[&Shape; 2]| usize::from(pair[1].kind() == ShapeKind::Capsule);
        let capsules = CapsuleLanes::gather(gather::each(pairs, |pair| pair[capsule_side(pair)]));
        let boxes = BoxLanes::gather(gather::each(pairs, |pair| pair[1 - capsule_side(pair)]));
        Self {
            capsules: CapsuleLanes { axis: boxes.axes.to_local(capsules.axis), ..capsules },
            boxes,
            order: gather::numbers(pairs, |pair| capsule_side(pair) as f32 * 2.0 - 1.0),
        }
    }

    #[inline(never)]
    pub fn separation(&self, offset: Vec3Lanes) -> SeparationLanes {
        let segment = self.segment(offset);
        let slab = segment.widest_slab();
        let nearest = segment.separation_at(segment.nearest_place(), slab.normal);
        self.in_world(SeparationLanes::select(segment.is_clear(slab), nearest, slab))
    }

    #[inline(never)]
    pub fn manifold(
        &self,
        offset: Vec3Lanes,
        separation: SeparationLanes,
        gap_max: Lanes,
    ) -> ManifoldLanes {
        let (segment, radius) = (self.segment(offset), self.capsules.radius);
        let outward = self.boxes.axes.to_local(separation.normal * self.order);
        let (nearest, is_clear) =
            (segment.nearest_place(), segment.is_clear(segment.widest_slab()));
        let separation_at = |place| {
            let outside = segment.separation_at(place, outward);
            let inside =
                SeparationLanes { gap: segment.height_at(place, outward), normal: outward };
            self.in_world(SeparationLanes::select(is_clear, outside, inside))
        };
        let axis = self.boxes.axes.to_world(segment.axis);
        let arm_at = |place, gap| {
            let on_capsule = axis * place + separation.normal * radius;
            let on_box = offset + axis * place - separation.normal * (radius + gap);
            Vec3Lanes::select(self.order.simd_gt(Lanes::ZERO), on_box, on_capsule)
        };
        let line = LineContact { ends: segment.over_face(outward, nearest), nearest, radius };
        line.manifold(separation, gap_max, separation_at, arm_at)
    }

    #[inline(always)]
    fn segment(&self, offset: Vec3Lanes) -> Segment {
        let CapsuleLanes { axis, half_length, .. } = self.capsules;
        let center = self.boxes.axes.to_local(offset * self.order);
        Segment { center, axis, half_length, box_half: self.boxes.half }
    }

    /// From the separation of the box and a segment, to that of the pair.
    #[inline(always)]
    fn in_world(&self, SeparationLanes { gap, normal }: SeparationLanes) -> SeparationLanes {
        let normal = self.boxes.axes.to_world(normal) * self.order;
        SeparationLanes { gap: gap - self.capsules.radius, normal }
    }
}

/// A capsule's segment in the frame of a box. Its normals point out of the box, and its places are
/// in metres from its centre.
struct Segment {
    center: Vec3Lanes,
    axis: Vec3Lanes,
    half_length: Lanes,
    box_half: Vec3Lanes,
}

impl Segment {
    /// Half the square of the distance to the box has a slope that only rises along the segment,
    /// and is straight between the places where the segment crosses the planes of the faces. So
    /// its zero lies on the line between the two of those that are next to it.
    #[inline(always)]
    fn nearest_place(&self) -> Lanes {
        let slope_at = |place| self.outside_at(place).dot(self.axis);
        let (mut low, mut high) = (-self.half_length, self.half_length);
        let mut low_slope = slope_at(low).lesser(Lanes::ZERO);
        let mut high_slope = slope_at(high).greater(Lanes::ZERO);
        for places in self.crossings(self.box_half) {
            for place in places.axes() {
                let slope = slope_at(place);
                let is_low = slope.simd_le(Lanes::ZERO) & place.simd_gt(low);
                let is_high = slope.simd_gt(Lanes::ZERO) & place.simd_lt(high);
                (low, low_slope) = (is_low.select(place, low), is_low.select(slope, low_slope));
                high = is_high.select(place, high);
                high_slope = is_high.select(slope, high_slope);
            }
        }
        low - (high - low) * (low_slope * inverse_or_zero(high_slope - low_slope))
    }

    /// The widest gap along the normal of a face, or at right angles to the segment and an edge.
    #[inline(always)]
    fn widest_slab(&self) -> SeparationLanes {
        let along = |direction: Vec3Lanes| {
            let normal = direction * sign(direction.dot(self.center));
            let reach = self.half_length * self.axis.dot(normal).abs();
            SeparationLanes { gap: self.height_at(Lanes::ZERO, normal) - reach, normal }
        };
        // A tie goes to the first, and Y is first, as it is for two boxes.
        let edges = [Vec3::Y, Vec3::X, Vec3::Z].map(Vec3Lanes::splat);
        let mut widest = along(edges[0]);
        for slab in [along(edges[1]), along(edges[2])] {
            widest = SeparationLanes::select(slab.gap.simd_gt(widest.gap), slab, widest);
        }
        for edge in edges {
            let across = self.axis.cross(edge);
            let sine_squared = across.length_squared();
            let slab = along(across * (Lanes::ONE / sine_squared.sqrt()));
            let is_wider = sine_squared.simd_gt(splat(CROSSING_MIN)) & slab.gap.simd_gt(widest.gap);
            widest = SeparationLanes::select(is_wider, slab, widest);
        }
        widest
    }

    /// Whether it is far enough outside the box for its nearest place to give a direction.
    #[inline(always)]
    fn is_clear(&self, widest_slab: SeparationLanes) -> Lanes {
        widest_slab.gap.simd_gt(self.half_length * splat(ROUNDING))
    }

    /// The ends of the stretch that lies over the face which looks most nearly `outward`.
    #[inline(always)]
    fn over_face(&self, outward: Vec3Lanes, nearest: Lanes) -> [Lanes; 2] {
        let overhang = self.outside_at(nearest).map(Lanes::abs) * splat(OVERHANG_MAX);
        let is_face = outward.map(|it| it.abs().simd_eq(outward.max_abs()));
        let limits = (self.box_half + overhang)
            .zip(is_face, |limit, is_face| is_face.select(splat(f32::MAX), limit));
        let [enters, leaves] = self.crossings(limits);
        [enters.max_element().lesser(nearest), (-(-leaves).max_element()).greater(nearest)]
    }

    /// On each axis, the places where it comes within `limits` of the box's centre, and where it
    /// leaves them. One that is beyond an end of the segment is given as that end.
    #[inline(always)]
    fn crossings(&self, limits: Vec3Lanes) -> [Vec3Lanes; 2] {
        let rate = self.axis.map(|it| Lanes::ONE / it.abs().greater(splat(SLOPE_MIN)));
        let ahead = -self.center * self.axis.map(sign);
        let place = |distance: Vec3Lanes| (distance * rate).map(|it| clamp(it, self.half_length));
        [place(ahead - limits), place(ahead + limits)]
    }

    /// The normal is `way_out` for a place that is not outside the box.
    #[inline(always)]
    fn separation_at(&self, place: Lanes, way_out: Vec3Lanes) -> SeparationLanes {
        let (gap, normal) = length_and_direction(self.outside_at(place), way_out);
        SeparationLanes { gap, normal }
    }

    /// How far a place is beyond all of the box, along a unit vector.
    #[inline(always)]
    fn height_at(&self, place: Lanes, normal: Vec3Lanes) -> Lanes {
        self.point_at(place).dot(normal) - normal.map(Lanes::abs).dot(self.box_half)
    }

    /// To a place, from the point of the box that is nearest to it.
    #[inline(always)]
    fn outside_at(&self, place: Lanes) -> Vec3Lanes {
        let point = self.point_at(place);
        point - point.zip(self.box_half, clamp)
    }

    #[inline(always)]
    fn point_at(&self, place: Lanes) -> Vec3Lanes {
        self.center + self.axis * place
    }
}
