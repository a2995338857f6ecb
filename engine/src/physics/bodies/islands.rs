//! Which awake bodies fall asleep. Bodies that are linked by contacts or joints form an *island*, and sleep
//! only together.

use super::body::Body;
use super::detect::ManifoldPage;
use super::graph::{ConnectedSets, Edge};
use super::joints::{JointIndex, Links};
use super::object::MotionType;
use super::solver::Solved;
use crate::geometry::length;
use crate::time::DT;

/// Ticks at rest before an island sleeps: half a second.
pub const REST_TICKS: u8 = 30;
/// Metres a second. No point of a body at rest is faster.
const REST_SPEED: f32 = 0.02;
/// A body that is speeding up or slowing down is on its way somewhere, however slowly. But a pile
/// trembles at rest, so this holds only above a speed and an acceleration for each body in its
/// island, in metres a second and metres a second squared.
const STILL_SPEED_A_BODY: f32 = 1e-4;
const STEADY_ACCELERATION_A_BODY: f32 = 1e-4;
/// The same for a small body, in its own radii a second.
const REST_RADII: f32 = 1.0;
/// Metres a second. The same for a body with a `Force`, which may be meant to move it slowly.
const FORCED_REST_SPEED: f32 = 1e-3;
/// Metres a second. An island that lies on nothing drifts on unless it is slower than this.
const ADRIFT_SPEED: f32 = 1e-6;

/// How near to sleep a body is.
#[derive(Clone, Copy)]
pub struct Rest {
    /// How many in a row it has been at rest for.
    pub ticks: u8,
    /// Of its fastest point, in metres a second.
    speed: f32,
    acceleration: f32,
}

impl Rest {
    #[inline]
    pub fn after(ticks: impl FnOnce() -> u8, body: &Body, solved: &Solved) -> Self {
        let radius = body.object.solid.shape.outer_radius();
        let speed = (length(solved.linear) + length(solved.angular) * radius)
            .max((length(solved.path) + length(solved.turn) * radius) / DT);

        let limit = if body.has_force { FORCED_REST_SPEED } else { REST_SPEED };
        let change =
            || length(solved.linear - body.linear) + length(solved.angular - body.angular) * radius;
        let is_resting = speed < limit.min(REST_RADII * radius);
        Self {
            ticks: if is_resting { REST_TICKS.min(ticks().saturating_add(1)) } else { 0 },
            speed,
            acceleration: if is_resting { change() * (1.0 / DT) } else { f32::MAX },
        }
    }
}

/// The places of the bodies of each island that may sleep, by its lowest. A body that is on its way
/// somewhere starts its rest again.
pub fn ready_to_sleep(
    rests: &mut [Rest],
    pages: &[ManifoldPage],
    links: &Links,
    joints: &JointIndex,
) -> Vec<Vec<u32>> {
    if rests.iter().all(|rest| rest.ticks == 0) {
        return Vec::new();
    }
    let sets = ConnectedSets::new(
        rests.len(),
        pages.iter().flat_map(|page| &page.edges).chain(&links.edges),
    );
    let mut flags = vec![IslandFlags::default(); rests.len()];
    for (body, rest) in rests.iter_mut().enumerate() {
        let size = sets.size(body) as f32;
        if rest.speed >= STILL_SPEED_A_BODY * size
            && rest.acceleration >= STEADY_ACCELERATION_A_BODY * size
        {
            rest.ticks = 0;
        }
        let flags = &mut flags[sets.root(body)];
        flags.is_restless |= rest.ticks < REST_TICKS;
        flags.is_drifting |= rest.speed >= ADRIFT_SPEED;
    }
    for (edge, manifold) in pages.iter().flat_map(ManifoldPage::with_edges) {
        flags[sets.root(edge.first as usize)].add(edge, || manifold.is_pushing());
    }
    for (place, edge) in links.edges.iter().enumerate().filter(|(_, edge)| edge.is_solved()) {
        let (flags, joint) =
            (&mut flags[sets.root(edge.first as usize)], &joints.joints[place].joint);
        flags.add(edge, || links.states[place].forces.bear_load());
        flags.is_restless |= joint.motor_speed != 0.0 && joint.motor_max > 0.0;
    }

    let (mut islands, mut island_of) = (Vec::<Vec<u32>>::new(), vec![0; rests.len()]);
    for body in (0..rests.len()).filter(|body| flags[sets.root(*body)].may_sleep()) {
        if sets.root(body) == body {
            island_of[body] = islands.len();
            islands.push(Vec::new());
        }
        islands[island_of[sets.root(body)]].push(body as u32);
    }
    islands
}

/// Each holds for an island if it does for any of its bodies.
#[derive(Clone, Copy, Default)]
struct IslandFlags {
    is_restless: bool,
    is_drifting: bool,
    is_supported: bool,
}

impl IslandFlags {
    #[inline]
    fn add(&mut self, edge: &Edge, bears_load: impl FnOnce() -> bool) {
        match edge.second {
            MotionType::Dynamic(_) => {}
            MotionType::Static => self.is_supported = self.is_supported || bears_load(),
            MotionType::Kinematic(_) => self.is_restless = true,
        }
    }

    fn may_sleep(self) -> bool {
        !self.is_restless && (self.is_supported || !self.is_drifting)
    }
}
