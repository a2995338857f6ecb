//! What follows from the separation of one pair. The second shape is at `offset` from the first.

use super::pair::PairLanes;
use super::separation::Separation;
use crate::geometry::shape::Shape;
use crate::lanes::{Vec3Lanes, splat};
use glam::{Mat3, Quat, Vec3};

impl Separation {
    /// Of two shapes that overlap, the shortest way apart that keeps to the axes where `room` is 1.
    pub fn within_room(a: Shape, b: Shape, offset: Vec3, room: Vec3) -> Option<Self> {
        let axes = |shape| match shape {
            Shape::Sphere { .. } => [offset; 3],
            Shape::OrientedBox { rotation, .. } => Vec3::AXES.map(|axis| rotation * axis),
            Shape::Capsule { axis, .. } => [offset, axis, axis.cross(Vec3::ONE - room)],
        };
        let directions = [Vec3::AXES, axes(a), axes(b)].into_iter().flatten();
        let along = directions.filter_map(|it| (it * room).try_normalize()).map(|direction| {
            let normal = direction * direction.dot(offset).signum();
            Self {
                gap: normal.dot(offset) - a.extent_along(normal) - b.extent_along(normal),
                normal,
            }
        });
        along.max_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// Whether the shapes that this was measured between are no more than `distance` apart.
    #[inline(always)]
    pub fn is_within(&self, distance: f32, a: Shape, b: Shape, offset: Vec3) -> bool {
        const GAP_SHARE_MIN: f32 = 0.577;
        if !(GAP_SHARE_MIN * distance..=distance).contains(&self.gap) {
            return self.gap <= distance;
        }
        match (a, b) {
            // These gaps are exact.
            (Shape::Sphere { .. }, Shape::Sphere { .. } | Shape::OrientedBox { .. })
            | (Shape::OrientedBox { .. }, Shape::Sphere { .. })
            | (Shape::Capsule { .. }, _)
            | (_, Shape::Capsule { .. }) => true,
            (
                Shape::OrientedBox { half: a, rotation: turn_a },
                Shape::OrientedBox { half: b, rotation: turn_b },
            ) => {
                distance_to_edges((a, turn_a), (b, turn_b), offset) <= distance
                    || distance_to_edges((b, turn_b), (a, turn_a), -offset) <= distance
            }
        }
    }

    /// A point midway between the two surfaces, as an offset from the centre of `a`.
    #[inline(always)]
    pub fn midpoint(&self, a: Shape, b: Shape, offset: Vec3) -> Vec3 {
        match (a, b) {
            (Shape::Sphere { radius }, _) => self.normal * (radius + 0.5 * self.gap),
            (_, Shape::Sphere { radius }) => offset - self.normal * (radius + 0.5 * self.gap),
            (Shape::OrientedBox { .. }, Shape::OrientedBox { .. }) => {
                let onto_b = |point: Vec3| offset + b.nearest_point(point - offset);
                // Stepping from one convex shape to the other closes in on where they meet.
                let smaller = if a.outer_radius() < b.outer_radius() { Vec3::ZERO } else { offset };
                let on_a = (0..8).fold(smaller, |point: Vec3, _| a.nearest_point(onto_b(point)));
                (on_a + onto_b(on_a)) * 0.5
            }
            (Shape::Capsule { .. }, _) | (_, Shape::Capsule { .. }) => {
                middle_of_manifold(a, b, offset)
            }
        }
    }
}

/// The mean of the points at which two shapes are nearest, each midway between their surfaces.
#[inline(never)]
fn middle_of_manifold(a: Shape, b: Shape, offset: Vec3) -> Vec3 {
    /// Metres. Points whose gaps differ by less than this are equally near.
    const LEVEL: f32 = 1e-4;
    let (pairs, offset) = (PairLanes::splat(&a, &b), Vec3Lanes::splat(offset));
    let separation = pairs.separation(offset);
    let manifold = pairs.manifold(offset, separation, separation.gap + splat(LEVEL));
    let count = manifold.count.as_array()[0];
    let points = manifold.arms.into_iter().zip(manifold.gaps).take(count as usize);
    let middles = points.map(|(arm, gap)| (arm + manifold.normal * (gap * splat(0.5))).lane(0));
    middles.sum::<Vec3>() / count
}

/// From one box to the nearest edge of another. Each is its half edges and its rotation.
fn distance_to_edges(
    (first, frame): (Vec3, Quat),
    (second, rotation): (Vec3, Quat),
    offset: Vec3,
) -> f32 {
    let (axes, offset) = (Mat3::from_quat(frame.inverse() * rotation), frame.inverse() * offset);
    let outside = |point: Vec3| point - point.clamp(-first, first);
    let arm = |axis: usize| axes.col(axis % 3) * second[axis % 3];
    let corners = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)];
    let distances = (0..3).flat_map(|axis| {
        corners.map(|(left, up): (f32, f32)| {
            // The distance is convex along the edge, so halving steps downhill find its least.
            let (mut point, mut step) =
                (offset + arm(axis + 1) * left + arm(axis + 2) * up, arm(axis));
            for _ in 0..f32::MANTISSA_DIGITS {
                step *= 0.5;
                point += if outside(point).dot(step) > 0.0 { -step } else { step };
            }
            outside(point).length()
        })
    });
    distances.fold(f32::INFINITY, f32::min)
}
