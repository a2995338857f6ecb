//! One mover against the obstacles round it: it stops at them, and slides along them.
//!
//! All positions here are offsets from the mover's own, so they are as fine at map coordinates as
//! at the origin, and run on across a wrapping edge.

use super::boundary::Boundary;
use super::planes::{self, Planes};
use crate::geometry::{Approach, MovingSolid, Separation, Solid};
use crate::physics::surroundings::{Nearby, Surroundings};
use glam::Vec3;

/// Metres. On its way, a mover hits only what it would sink this far into, so that it glides over
/// the seams of a floor made of tiles. It is then put back on the surface.
const SLOP: f32 = 1e-3;
/// In slops. A mover that starts deeper than this is left to escape. Backing out of one wall of a
/// corner may take it this deep into the other.
const EMBEDDED_SLOPS: f32 = 2.0;
/// Three planes make a corner, and a curved surface may take a second plane.
const SLIDES_MAX: usize = 7;
/// A graze takes the most rounds to settle, and even that converges in about ten.
const CAST_STEPS_MAX: usize = 24;
const ESCAPES_MAX: usize = 8;

pub struct SlidingMover<'a> {
    pub surroundings: Surroundings<'a>,
    pub boundary: &'a Boundary,
    pub solid: Solid,
    /// In the world's frame.
    pub velocity: Vec3,
}

/// How far along a path the mover meets something, and how the two then lie.
type Hit = (f32, Separation);

impl SlidingMover<'_> {
    /// Moves to `aim`, or as near as the obstacles that are `wanted` allow. Each straight leg of
    /// the way is given to `on_leg`.
    pub fn slide_to(
        &mut self,
        aim: Vec3,
        wanted: impl Fn(&Nearby) -> bool,
        mut on_leg: impl FnMut(MovingSolid),
    ) {
        if aim == self.solid.center {
            return on_leg(MovingSolid::straight(self.solid, Vec3::ZERO));
        }
        let (start, mut planes, mut target) = (self.solid.center, Planes::default(), aim);
        for round in 0..SLIDES_MAX {
            let path = target - self.solid.center;
            let Some((share, Separation { gap, normal })) = self.first_hit(path, &wanted) else {
                self.solid.center = target;
                on_leg(MovingSolid::straight(self.solid, path));
                if round == 0 {
                    return;
                }
                break;
            };
            self.solid.center += path * share;
            on_leg(MovingSolid::straight(self.solid, path * share));
            let gone = self.solid.center - start;
            let was_embedded = gap < 0.0 && gap + normal.dot(gone) < -EMBEDDED_SLOPS * self.slop();
            planes.add(normal, normal.dot(gone) + if was_embedded { 0.0 } else { gap.min(0.0) });
            let Some(on_surface) = planes.nearest(gone) else { break };
            self.solid.center = start + on_surface;
            let Some(nearest) = self.nearest_target(&mut planes, start, aim) else { break };
            target = nearest;
        }
        self.velocity = planes.along(self.velocity);
    }

    /// Leaves the obstacles that it overlaps, the deepest first.
    pub fn escape(&mut self, wanted: impl Fn(&Nearby) -> bool) {
        for _ in 0..ESCAPES_MAX {
            let solid = self.solid;
            let mut deepest = Separation { gap: -self.depth_ignored(), normal: Vec3::ZERO };
            self.surroundings.look(&MovingSolid::straight(solid, Vec3::ZERO), 0.0, |obstacle| {
                if obstacle.pushes && wanted(obstacle) {
                    let apart = Separation::of(&solid, &obstacle.solid);
                    deepest = if apart.gap < deepest.gap { apart } else { deepest };
                }
            });
            if deepest.normal == Vec3::ZERO {
                return;
            }
            // What pushes it must not push it through something else.
            let (step, depth_max) = (deepest.normal * deepest.gap, EMBEDDED_SLOPS * self.slop());
            let hit = self.first_hit(step, |obstacle| {
                wanted(obstacle) && Separation::of(&solid, &obstacle.solid).gap >= -depth_max
            });
            self.solid.center += step * hit.map_or(1.0, |(share, _)| share);
            self.velocity = planes::along(self.velocity, deepest.normal);
        }
    }

    pub fn slop(&self) -> f32 {
        SLOP.min(0.1 * self.solid.shape.inner_radius())
    }

    /// An overlap this small is rounding.
    pub fn depth_ignored(&self) -> f32 {
        0.01 * self.slop()
    }

    /// The nearest place to `aim` that `planes`, which are measured from `start`, allow. Walls of
    /// the bounds that this would slide past are added to them.
    fn nearest_target(&self, planes: &mut Planes, start: Vec3, aim: Vec3) -> Option<Vec3> {
        let mut path = planes.nearest(aim - start)?;
        for _ in Vec3::AXES {
            let passed = self.boundary.wall_passed(self.surroundings.origin, start + path);
            let Some((normal, beyond)) = passed.filter(|it| it.1 > self.depth_ignored()) else {
                break;
            };
            planes.add(normal, (normal.dot(path) - beyond).max(0.0));
            path = planes.nearest(aim - start)?;
        }
        Some(start + path)
    }

    /// Of two at once, it is the deeper.
    fn first_hit(&mut self, path: Vec3, wanted: impl Fn(&Nearby) -> bool) -> Option<Hit> {
        let (solid, slop, ignored) = (self.solid, self.slop(), self.depth_ignored());
        let mut first: Option<Hit> = None;
        if !self.surroundings.filter.is_sensor {
            let end = Solid { center: solid.center + path, ..solid };
            self.surroundings.look(&MovingSolid::straight(end, path), 0.0, |obstacle| {
                let is_solid = obstacle.pushes && wanted(obstacle);
                let hit = is_solid.then(|| hit(&solid, path, &obstacle.solid, slop, ignored));
                let order = |(share, apart): &Hit| (*share, apart.gap);
                let is_first = |hit: &Hit| first.is_none_or(|first| order(hit) < order(&first));
                first = hit.flatten().filter(is_first).or(first);
            });
        }
        first
    }
}

/// Where the mover is about `slop` deep in the obstacle, or else the end of the path if it has sunk
/// in at all by then.
fn hit(mover: &Solid, path: Vec3, obstacle: &Solid, slop: f32, ignored: f32) -> Option<Hit> {
    let approach =
        Approach { gap_aimed: -slop, gap_enough: -0.75 * slop, steps_max: CAST_STEPS_MAX };
    let (share, apart) = mover.cast(path, obstacle, approach);
    let closing = path.dot(apart.normal) * (1.0 - share);
    // A path that was just turned along this surface closes on it only by rounding.
    if closing > (apart.gap + slop).max(ignored) {
        return closing.is_finite().then_some((share, apart));
    }
    let may_sink =
        apart.gap - closing < -ignored && (share > 0.0 || apart.gap >= -EMBEDDED_SLOPS * slop);
    let at_end = || Separation::of(&Solid { center: mover.center + path, ..*mover }, obstacle);
    may_sink.then(at_end).filter(|apart| apart.gap < -ignored).map(|apart| (1.0, apart))
}
