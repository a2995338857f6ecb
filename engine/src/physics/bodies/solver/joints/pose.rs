//! How the two ends of eight joints lie to each other, and the rows that follow from that.

use super::block::{Row, Wrench};
use crate::lanes::{
    Axes, LANES, Lanes, MinMax, QuatLanes, Vec3Lanes, inverse_or_zero, sign, splat,
};
use crate::physics::bodies::joints::Lock;
use crate::physics::bodies::solver::frames::Frames;
use crate::physics::bodies::solver::velocities::VelocityPairs;
use std::f32::consts::TAU;

/// The twist of a ball joint has no meaning when it is folded right back. This is 1 + cos 160°.
const FOLD_MIN: f32 = 0.06;
/// Radians in a substep. The drift of a faster turn is taken as that of this one.
const DRIFT_ANGLE_MAX: f32 = 1.0;

/// Eight joints at one moment, in the world's frame.
pub struct Pose<'a> {
    lock: Lock,
    frames: &'a Frames,
    /// What the rows run along. Its x is the axis, or the line between the anchors.
    pub basis: Axes,
    /// From the centres to where the impulses act.
    arms: [Vec3Lanes; 2],
    /// From the first anchor to the second.
    apart: Vec3Lanes,
    /// The joint's frames on the two bodies.
    attitudes: [QuatLanes; 2],
    /// What turning adds to the mean velocity of `apart` in a substep, as the basis sees it.
    drift: Vec3Lanes,
}

/// Of the basis.
pub enum Axis {
    Along(usize),
    About(usize),
}

/// What the row at `place` forbids, of the `locked` that a lock has. The linear ones come first.
#[inline(always)]
pub fn locked_axis(lock: Lock, locked: usize, place: usize) -> Axis {
    match (locked, lock, place) {
        (5, Lock::Slider, ..2) => Axis::Along(place + 1),
        (5, Lock::Slider, _) | (5, _, 3..) => Axis::About(place - 2),
        (_, _, ..3) => Axis::Along(place),
        _ => Axis::About(place - 3),
    }
}

impl<'a> Pose<'a> {
    /// `offset` is between the centres, and `arms` lead from them to the anchors.
    #[inline(always)]
    pub fn new(
        lock: Lock,
        frames: &'a Frames,
        offset: Vec3Lanes,
        arms: [Vec3Lanes; 2],
        attitudes: [QuatLanes; 2],
    ) -> Self {
        let apart = offset + (arms[1] - arms[0]);
        let mut basis = Axes::of_rotation(attitudes[0].xyz, attitudes[0].w);
        if matches!(lock, Lock::Rod | Lock::Tether) {
            let scale = inverse_or_zero(apart.length_squared().sqrt());
            basis.0[0] = Vec3Lanes::select(scale.simd_gt(Lanes::ZERO), apart * scale, basis.0[0]);
        }
        // A slider bears on the first body where the second's anchor has got to.
        let arms = if lock == Lock::Slider { [arms[0] + apart, arms[1]] } else { arms };
        Self { lock, frames, basis, arms, apart, attitudes, drift: Vec3Lanes::default() }
    }

    #[inline(always)]
    #[must_use]
    pub fn moving(self, pair: &VelocityPairs, substep: f32) -> Self {
        let [first, second] = self.frames.angular_velocities(pair);
        let speeds = [first.cross(self.arms[0]), second.cross(self.arms[1])];
        let velocity = pair.linear() + (speeds[1] - speeds[0]);
        let inward = |angular: Vec3Lanes, speed| {
            let excess = angular.length_squared()
                * splat((substep / DRIFT_ANGLE_MAX) * (substep / DRIFT_ANGLE_MAX));
            angular.cross(speed) * (Lanes::ONE / excess.greater(Lanes::ONE))
        };
        let of_basis = match self.lock {
            Lock::Slider => velocity.cross(first) * splat(2.0),
            Lock::Rod | Lock::Tether => {
                let (along, length) = (self.basis.0[0], self.apart.dot(self.basis.0[0]));
                let across = velocity.cross(along).length_squared();
                along
                    * (across
                        * inverse_or_zero(
                            length.greater(across.sqrt() * splat(substep / DRIFT_ANGLE_MAX)),
                        ))
            }
            Lock::Ball | Lock::Hinge | Lock::Weld => Vec3Lanes::default(),
        };
        let acceleration = inward(second, speeds[1]) - inward(first, speeds[0]) + of_basis;
        Self { drift: acceleration * splat(0.5 * substep), ..self }
    }

    #[inline(always)]
    pub fn along(&self, axis: usize) -> Row {
        let linear = self.basis.0[axis];
        let motion = Wrench { linear, angular: self.frames.jacobian(self.arms, linear) };
        Row {
            motion,
            position: self.apart.dot(linear),
            drift: self.drift.dot(linear),
            ..Row::default()
        }
    }

    /// Its position is good for small angles only.
    #[inline(always)]
    pub fn about(&self, axis: usize) -> Row {
        let QuatLanes { xyz, w } = self.relative();
        let error = match self.lock {
            // What is left of the turn without its twist.
            Lock::Hinge => Vec3Lanes {
                x: Lanes::ZERO,
                y: w * xyz.y - xyz.x * xyz.z,
                z: w * xyz.z + xyz.x * xyz.y,
            },
            _ => xyz,
        };
        self.turning(self.basis.0[axis], error.axes()[axis] * splat(2.0))
    }

    /// The row that limits, a spring and a motor act along. An angle is the one nearest to `last`.
    pub fn coordinate(&self, last: Lanes) -> Row {
        if !self.lock.turns() {
            return self.along(0);
        }
        let (QuatLanes { xyz, w }, [first, second]) = (self.relative(), self.axes());
        let rate = Lanes::ONE / (Lanes::ONE + first.dot(second)).greater(splat(FOLD_MIN));
        let twist = angle(xyz.x, w) * splat(2.0);
        let turns = ((last - twist) * splat(1.0 / TAU)).round_ties_even();
        self.turning((first + second) * rate, twist + turns * splat(TAU))
    }

    /// The angle between the axes of the two ends.
    pub fn swing(&self) -> Row {
        let [first, second] = self.axes();
        let sine = first.cross(second).length_squared().sqrt();
        self.turning(first.cross(second) * inverse_or_zero(sine), angle(sine, first.dot(second)))
    }

    #[inline(always)]
    fn turning(&self, axis: Vec3Lanes, position: Lanes) -> Row {
        let motion =
            Wrench { linear: Vec3Lanes::default(), angular: self.frames.twist_jacobian(axis) };
        Row { motion, position, ..Row::default() }
    }

    #[inline(always)]
    fn axes(&self) -> [Vec3Lanes; 2] {
        [self.basis.0[0], self.attitudes[1].rotate(Vec3Lanes::splat(glam::Vec3::X))]
    }

    /// The second's attitude in the basis, the short way round.
    #[inline(always)]
    fn relative(&self) -> QuatLanes {
        let QuatLanes { xyz, w } = self.attitudes[0].inverse() * self.attitudes[1];
        QuatLanes { xyz: xyz * sign(w), w: w.abs() }
    }
}

/// One lane at a time, because only `libm` gives the same bits on every CPU.
fn angle(sine: Lanes, cosine: Lanes) -> Lanes {
    let each = |lane: usize| libm::atan2f(sine.as_array()[lane], cosine.as_array()[lane]);
    Lanes::from_array(std::array::from_fn::<_, LANES, _>(each))
}
