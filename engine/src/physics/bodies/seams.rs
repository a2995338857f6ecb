//! Keeps a body from catching on the seams between immovables that make one surface.
//!
//! On a tiled floor, the next tile's edge lies level with the tile that the body is on, and its
//! side lies below that. Each manifold keeps the body out of a half-space. An edge or a face that
//! lies within another's half-space cannot be touched, so its manifold loses its points.

use super::manifold::Manifold;
use super::narrow::Pair;
use super::object::CollisionObject;
use crate::geometry::{ROUNDING, length};
use glam::Vec3;
use smallvec::SmallVec;

/// Of a body's nearest immovables, so many with different normals can hide others.
const SURFACES_MAX: usize = 8;
/// A step lower than this share of the body's inner radius is level,
const LEVEL_SHARE: f32 = 0.01;
/// unless it is higher than this, in metres.
const LEVEL_MAX: f32 = 1e-3;
/// Radians. Normals that differ by less are the same.
const SAME_ANGLE: f32 = 3e-4;
/// The same for a manifold of several points, which may be all that holds up one end of the body.
const SAME_ANGLE_OF_FACES: f32 = 0.1;
/// Radians. A face that is this near to square with a normal is what touches.
const FACE_ANGLE: f32 = 0.01;
/// The square of the sine of 30°. Without its manifold, a body would dig into a steeper rise.
const RISE_MAX: f32 = 0.25;

/// One of a body's manifolds, and the immovable that it is with.
struct Touch<'a> {
    manifold: &'a mut Manifold,
    immovable: &'a CollisionObject,
}

/// `pairs` are those of `manifolds`, body by body.
pub fn hide_covered(pairs: &[Pair], mut manifolds: &mut [Manifold]) {
    let mut touches = Vec::new();
    for pairs in pairs.chunk_by(|[a, _], [b, _]| std::ptr::eq(*a, *b)) {
        let all = pairs.iter().zip(manifolds.split_off_mut(..pairs.len()).unwrap_or_default());
        let solid = all
            .filter(|([_, other], it)| other.motion_type.place().is_none() && it.point_count > 0);
        touches.extend(solid.map(|([_, immovable], manifold)| Touch { manifold, immovable }));
        if touches.len() > 1 {
            hide_from(pairs[0][0], &mut touches);
        }
        touches.clear();
    }
}

fn hide_from(body: &CollisionObject, touches: &mut [Touch]) {
    touches.sort_by(|a, b| a.manifold.gap.total_cmp(&b.manifold.gap));
    let mut surfaces = SmallVec::<[usize; SURFACES_MAX]>::new();
    for (place, touch) in touches.iter().enumerate() {
        let is_new = |other: &usize| !touch.is_parallel(&touches[*other], SAME_ANGLE);
        if surfaces.len() < SURFACES_MAX && surfaces.iter().all(is_new) {
            surfaces.push(place);
        }
    }
    // Of two that hide each other, the nearer stays.
    for place in (0..touches.len()).rev() {
        if surfaces.iter().any(|surface| touches[*surface].hides(&touches[place], body)) {
            touches[place].manifold.point_count = 0;
            surfaces.retain(|surface| *surface != place);
        }
    }
}

impl Touch<'_> {
    fn is_parallel(&self, other: &Self, angle: f32) -> bool {
        self.manifold.normal.distance_squared(other.manifold.normal) <= angle * angle
    }

    fn hides(&self, other: &Self, body: &CollisionObject) -> bool {
        let Manifold { normal, offset, point_count, points: [point, ..], .. } = *other.manifold;
        if self.is_parallel(other, if point_count > 1 { SAME_ANGLE_OF_FACES } else { SAME_ANGLE }) {
            return false;
        }
        let (cover, covered, up) = (self.immovable, other.immovable, -self.manifold.normal);
        let (shape, between) = (covered.solid.shape, cover.offset_to(covered));
        let rising = up.dot(covered.path - cover.path).max(0.0);
        let surface = cover.solid.shape.extent_along(up) - up.dot(between) - rising;
        let height_near = |point: Vec3| up.dot(shape.nearest_point(point)) - surface;

        let radius = body.solid.shape.inner_radius();
        let level = LEVEL_MAX.min(LEVEL_SHARE * radius) + ROUNDING * length(between);
        // From afar, and a little above the normal: the top of the face or the edge that touches.
        let afar = (up * FACE_ANGLE - normal) * (10.0 / FACE_ANGLE * shape.outer_radius());
        let touched = point.arm + normal * point.gap - offset;
        height_near(afar) <= level && height_near(touched + up * radius) <= RISE_MAX * radius
    }
}
