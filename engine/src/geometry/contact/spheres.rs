//! Pairs with a sphere, which touch at one point.

use super::box_lanes::BoxLanes;
use super::separation::{ManifoldLanes, SeparationLanes, ShapePairs};
use crate::geometry::shape::{Shape, ShapeKind};
use crate::lanes::{Lanes, MinMax, Vec3Lanes, clamp, gather, sign, splat};
use glam::Vec3;

/// Metres. The square of less than this has too few bits to give a direction.
const DISTANCE_MIN: f32 = 1e-15;

/// The radii of eight pairs of spheres.
pub struct SpherePairs {
    pub first: Lanes,
    pub second: Lanes,
}

impl SpherePairs {
    #[inline(always)]
    pub fn gather(pairs: &ShapePairs) -> Self {
        let radii = |side: usize| gather::numbers(pairs, |pair| radius(pair[side]));
        Self { first: radii(0), second: radii(1) }
    }

    /// Two with one centre part upwards.
    #[inline(always)]
    pub fn separation(&self, offset: Vec3Lanes) -> SeparationLanes {
        let (distance, normal) = length_and_direction(offset, Vec3Lanes::splat(Vec3::Y));
        SeparationLanes { gap: distance - (self.first + self.second), normal }
    }

    #[inline(always)]
    pub fn manifold(&self, separation: SeparationLanes) -> ManifoldLanes {
        ManifoldLanes::single(separation, separation.normal * self.first)
    }
}

/// In either order.
pub struct SphereBoxPairs {
    radius: Lanes,
    boxes: BoxLanes,
    /// 1 where the box is the first, and -1 where it is the second.
    order: Lanes,
}

impl SphereBoxPairs {
    #[inline(always)]
    pub fn gather(pairs: &ShapePairs) -> Self {
        let sphere_side = |pair: &[&Shape; 2]| usize::from(pair[1].kind() == ShapeKind::Sphere);
        Self {
            radius: gather::numbers(pairs, |pair| radius(pair[sphere_side(pair)])),
            boxes: BoxLanes::gather(gather::each(pairs, |pair| pair[1 - sphere_side(pair)])),
            order: gather::numbers(pairs, |pair| sphere_side(pair) as f32 * 2.0 - 1.0),
        }
    }

    #[inline(always)]
    pub fn splat(radius: f32, boxes: BoxLanes, first: &Shape) -> Self {
        let order = if first.kind() == ShapeKind::Sphere { -1.0 } else { 1.0 };
        Self { radius: splat(radius), boxes, order: splat(order) }
    }

    #[inline(always)]
    pub fn separation(&self, offset: Vec3Lanes) -> SeparationLanes {
        let BoxLanes { axes, half } = self.boxes;
        let center = axes.to_local(offset * self.order);
        let beyond = center.map(Lanes::abs) - half;
        let least_deep = beyond.max_element();
        let is_y = beyond.y.simd_eq(least_deep);
        let is_x = beyond.x.simd_eq(least_deep) & !is_y;
        let nearest_face = Vec3Lanes { x: is_x, y: is_y, z: !(is_x | is_y) };
        let way_out = center.zip(nearest_face, |center, is_nearest| sign(center) & is_nearest);
        let (distance, normal) = length_and_direction(center - center.zip(half, clamp), way_out);
        SeparationLanes {
            gap: distance + least_deep.lesser(Lanes::ZERO) - self.radius,
            normal: axes.to_world(normal) * self.order,
        }
    }

    #[inline(always)]
    pub fn manifold(&self, offset: Vec3Lanes, separation: SeparationLanes) -> ManifoldLanes {
        let on_sphere = separation.normal * self.radius;
        let on_box = offset - separation.normal * (self.radius + separation.gap);
        let arm = Vec3Lanes::select(self.order.simd_gt(Lanes::ZERO), on_box, on_sphere);
        ManifoldLanes::single(separation, arm)
    }
}

/// Whether an offset is long enough to point anywhere.
#[inline(always)]
pub fn has_direction(offset: Vec3Lanes) -> Lanes {
    offset.length_squared().simd_gt(splat(DISTANCE_MIN * DISTANCE_MIN))
}

#[inline(always)]
pub fn length_and_direction(vector: Vec3Lanes, if_zero: Vec3Lanes) -> (Lanes, Vec3Lanes) {
    let length = vector.length_squared().sqrt();
    (length, Vec3Lanes::select(has_direction(vector), vector * (Lanes::ONE / length), if_zero))
}

#[inline(always)]
fn radius(sphere: &Shape) -> f32 {
    let Shape::Sphere { radius } = *sphere else { unreachable!("pairs are gathered by kind") };
    radius
}
