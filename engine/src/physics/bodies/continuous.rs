//! Continuous collision: the last guard against passing through a static collider.
//!
//! Contacts look ahead along the path that a body starts the tick on. One that is struck, bounces
//! or is crushed takes another, so a small sphere at its centre is swept along the path that it
//! really took, and slides along whatever that meets.

use super::crowd::stop_if;
use super::immovables::Immovables;
use super::joints::JointIndex;
use super::object::CollisionObject;
use crate::geometry::{Approach, Separation, Shape, Solid};
use crate::physics::remainders::FinePosition;
use glam::Vec3;

/// The core's radius, as a share of the largest sphere that fits in the body. A contact that is
/// holding never lets anything in this far.
const CORE_SHARE: f32 = 0.5;
/// Enough for a corner of a room. What is left of the path after that is not taken.
const SLIDES_MAX: usize = 3;
const CAST_STEPS_MAX: usize = 12;
/// A path that closes on a surface by less than this share of its length runs along it.
const CLOSING_SHARE_MIN: f32 = 1e-5;
/// Bounds the work for a body so fast that its path spans a world of obstacles.
const OBSTACLES_MAX: usize = 4096;

/// Takes the cores of bodies through the obstacles that nothing moves.
#[derive(Clone, Copy)]
pub struct ContinuousCollision<'a> {
    pub immovables: Immovables<'a>,
    pub joints: &'a JointIndex,
}

impl ContinuousCollision<'_> {
    #[inline]
    pub fn end_of_path(self, body: &CollisionObject, mut path: Vec3) -> FinePosition {
        let shape = Shape::Sphere { radius: CORE_SHARE * body.solid.shape.inner_radius() };
        // From where the body starts.
        let mut core = Solid { center: Vec3::ZERO, shape };
        for _ in 0..SLIDES_MAX {
            let Some((time, normal)) = self.first_hit(body, &core, path) else {
                return body.position().moved(core.center + path);
            };
            core.center += path * time;
            path = (path * (1.0 - time)).reject_from_normalized(normal);
        }
        body.position().moved(core.center)
    }

    #[inline]
    fn first_hit(self, body: &CollisionObject, core: &Solid, path: Vec3) -> Option<(f32, Vec3)> {
        let (mut first, mut seen) = (None, 0);
        let region =
            Solid { center: body.solid.center + core.center, ..*core }.bounds().swept(path);
        let _ = self.immovables.search_fixed(&region, body.filter, |other| {
            let stops =
                other.filter.pushes(body.filter) && self.joints.let_collide(body.id, other.id);
            let obstacle = Solid { center: body.offset_to(other), ..other.solid };
            let hit = stops.then(|| hit(core, path, &obstacle)).flatten();
            first = hit.filter(|hit| first.is_none_or(|(time, _)| hit.0 < time)).or(first);
            seen += 1;
            stop_if(seen == OBSTACLES_MAX)
        });
        first
    }
}

/// The share of `path` after which the core meets the obstacle, and their normal there.
fn hit(core: &Solid, path: Vec3, obstacle: &Solid) -> Option<(f32, Vec3)> {
    let radius = core.shape.inner_radius();
    let approach = Approach { gap_aimed: 0.0, gap_enough: 0.1 * radius, steps_max: CAST_STEPS_MAX };
    let (time, Separation { gap, normal }) = core.cast(path, obstacle, approach);
    let (closing, started_inside) = (path.dot(normal), time == 0.0 && gap <= -radius);
    let reaches =
        closing > CLOSING_SHARE_MIN * path.abs().max_element() && gap <= closing * (1.0 - time);
    (reaches && !started_inside).then_some((time, normal))
}
