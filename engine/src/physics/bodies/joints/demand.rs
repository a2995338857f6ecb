//! How stiff a joint must be, as the square of a frequency in radians a second.

use super::state::JointForces;
use crate::components::Joint;
use crate::geometry::length;
use crate::physics::bodies::body::Body;
use crate::physics::bodies::stiffness::{Spring, WEIGHTS_EXPECTED};
use crate::time::DT;
use glam::Vec3;

/// What a joint may give by: a share of the span of its bodies, and radians.
const GIVE_SHARE: f32 = 0.01;
/// A body that is pulled taut swings about its centre as a string does. A joint must be this much
/// stiffer than that, or the swing would grow.
const TAUT_FACTOR: f32 = 5.0;
/// Radians in a substep. A spring that is no faster keeps its energy.
pub const SPRING_ANGLE_MAX: f32 = 0.3;
/// More substeps than this would only keep up vibrations that are too fast for a tick to show.
const SPRING_SUBSTEPS_MAX: f32 = 15.0;

pub struct JointDemand {
    /// Before its load is known.
    expected: f32,
    for_spring: f32,
    /// For each newton, and for each metre a second squared of [`JointLoad::linear`].
    for_force: f32,
    for_linear: f32,
}

/// What a joint bore at the end of a tick.
#[derive(Clone, Copy)]
pub struct JointLoad {
    pub forces: JointForces,
    /// Its coordinate, if that is an angle that something acts on.
    pub angle: f32,
    /// How fast those forces alone would part the ends, in metres and radians a second squared. The
    /// joint gives by that over the square of its frequency.
    pub linear: f32,
    pub angular: f32,
}

impl JointDemand {
    /// `bodies` are its ends, where they are dynamic.
    pub fn new(joint: &Joint, bodies: [Option<&Body>; 2]) -> Self {
        let ends = || {
            bodies
                .into_iter()
                .zip([joint.anchor_b, joint.anchor_a])
                .filter_map(|(body, arm)| Some((body?, arm)))
        };
        let sum = |each: &dyn Fn(&Body, Vec3) -> f32| {
            ends().map(|(body, arm)| each(body, arm)).sum::<f32>()
        };
        let span = joint.length
            + sum(&|body, arm| length(arm).max(body.object.solid.shape.outer_radius()));
        let inverse_mass = sum(&|body, _| 1.0 / body.mass);
        let inverse_inertia = sum(&|body, _| {
            f32::from(body.turns) / (body.mass * (body.gyration * body.gyration).min_element())
        });
        let taut = ends().map(|(body, arm)| swing_for_each_newton(body, arm)).fold(0.0, f32::max);
        let weight =
            ends().map(|(body, _)| body.mass * length(body.acceleration)).fold(0.0, f32::max);

        let (for_force, for_linear) = (TAUT_FACTOR * taut, 1.0 / (GIVE_SHARE * span));
        let spring =
            joint.stiffness * if joint.kind.turns() { inverse_inertia } else { inverse_mass };
        let spring_max = SPRING_ANGLE_MAX * SPRING_SUBSTEPS_MAX / DT;
        let to_joint = Spring::JOINT.angle / SPRING_ANGLE_MAX;
        Self {
            expected: WEIGHTS_EXPECTED * weight * for_force.max(inverse_mass * for_linear),
            for_spring: spring.min(spring_max * spring_max) * to_joint * to_joint,
            for_force,
            for_linear,
        }
    }

    pub fn doublings_expected(&self, substeps: u32) -> u8 {
        Spring::JOINT.doublings(substeps, self.expected.max(self.for_spring))
    }

    /// What it cannot do without, however large its island.
    #[inline]
    pub fn doublings_to_stay_calm(&self, forces: &JointForces, substeps: u32) -> u8 {
        Spring::JOINT
            .doublings(substeps, (length(forces.force) * self.for_force).max(self.for_spring))
    }

    #[inline]
    pub fn doublings(&self, load: &JointLoad, substeps: u32) -> u8 {
        let give = (load.linear * self.for_linear).max(load.angular * (1.0 / GIVE_SHARE));
        Spring::JOINT
            .doublings(substeps, give)
            .max(self.doublings_to_stay_calm(&load.forces, substeps))
    }
}

/// The square of the frequency at which a body swings if it is pulled at `arm` by one newton.
fn swing_for_each_newton(body: &Body, arm: Vec3) -> f32 {
    let Some(along) = arm.try_normalize().filter(|_| body.turns) else { return 0.0 };
    // The mean over the axes across the arm.
    let ease = 0.5 * ((1.0 - along * along) / (body.gyration * body.gyration)).element_sum();
    length(arm) * ease / body.mass
}
