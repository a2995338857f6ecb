//! What a joint carries from tick to tick.

use crate::entity::EntityId;
use crate::physics::bodies::stiffness::DOUBLINGS_MAX;
use glam::Vec3;

/// A joint keeps its substeps for this long after it last needed them. If they came and went with
/// each swing of a pendulum, they would pump it.
const KEPT_TICKS: u8 = 120;

#[derive(Clone, Copy, Debug)]
pub struct JointState {
    pub joint: EntityId,
    pub forces: JointForces,
    /// Radians, with the whole turns that the rotations do not show.
    pub angle: f32,
    /// How often the substeps are doubled for it, and for how many more ticks at least.
    pub doublings: u8,
    pub ticks_left: u8,
}

/// On the second body, in newtons and newton metres, as the last tick ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct JointForces {
    /// In the world's frame, along the axes that it locks.
    pub force: Vec3,
    pub torque: Vec3,
    /// Along its coordinate.
    pub spring: f32,
    pub motor: f32,
    pub limits: [f32; 2],
    /// Of the limit to its swing.
    pub swing: f32,
}

impl JointState {
    pub fn new(joint: EntityId, angle: f32, doublings: u8) -> Self {
        Self { joint, angle, forces: JointForces::default(), doublings, ticks_left: KEPT_TICKS }
    }

    /// Of `joint`, in a list by slot. It is most likely at `place`.
    #[inline]
    pub fn find(list: &[Self], joint: EntityId, place: usize) -> Option<&Self> {
        let search =
            || Some(&list[list.binary_search_by_key(&joint.slot(), |it| it.joint.slot()).ok()?]);
        let is_it = |it: &&Self| it.joint == joint;
        list.get(place).filter(is_it).or_else(search).filter(is_it)
    }

    /// Whether a tick could have left this.
    pub fn is_possible(&self) -> bool {
        self.forces.is_finite() && self.angle.is_finite() && self.doublings <= DOUBLINGS_MAX
    }

    /// After a tick that ended with `forces` at `angle`, which needed so many `doublings`.
    #[inline]
    pub fn update(&mut self, forces: &JointForces, angle: f32, doublings: u8) {
        // What a float cannot hold is forgotten, or no save could hold it either.
        self.forces = if forces.is_finite() { *forces } else { JointForces::default() };
        self.angle = if angle.is_finite() { angle } else { 0.0 };
        (self.doublings, self.ticks_left) = match self.ticks_left {
            _ if doublings >= self.doublings => (doublings, KEPT_TICKS),
            0 => (self.doublings - 1, KEPT_TICKS),
            ticks => (self.doublings, ticks - 1),
        };
    }
}

impl JointForces {
    #[inline]
    pub fn is_finite(&self) -> bool {
        let others = self.limits.iter().chain([&self.spring, &self.motor, &self.swing]);
        self.force.is_finite() && self.torque.is_finite() && others.copied().all(f32::is_finite)
    }

    pub fn bear_load(&self) -> bool {
        self.force != Vec3::ZERO
            || [self.spring, self.motor, self.limits[0], self.limits[1]] != [0.0; 4]
    }
}
