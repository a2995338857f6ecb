//! Eight joints of one class. Unlike a contact's, their rows are made again after every substep.

use super::block::{Block, Row, Wrench};
use super::controls::Controls;
use super::pose::{Pose, locked_axes};
use crate::components::JointKind;
use crate::lanes::{Axes, LANES, Lanes, MinMax, QuatLanes, Vec3Lanes, clamp, gather, splat};
use crate::physics::bodies::joints::{IndexedJoint, JointForces, JointLoad, Link, Lock};
use crate::physics::bodies::solver::bodies::SolverBodies;
use crate::physics::bodies::solver::frames::Frames;
use crate::physics::bodies::solver::schedule::BodyIndices;
use crate::physics::bodies::solver::softness::{PUSH_SPEED_MAX, Softness};
use crate::physics::bodies::solver::velocities::VelocityPairs;
use glam::{Mat3, Quat, Vec3};

/// All that is known of one joint in this tick.
pub type JointInput<'a> = (&'a Link, &'a IndexedJoint, &'a JointForces);

pub struct JointBatch {
    lock: Lock,
    indices: BodyIndices,
    frames: Frames,
    has_tumblers: bool,
    offset: Vec3Lanes,
    /// What each linear row is right at: a rod's length, and zero for the rest.
    length: Lanes,
    /// Before the bodies' rotations.
    anchors: [Vec3Lanes; 2],
    attitudes: [QuatLanes; 2],
    basis: Axes,
    block: Block,
    /// One for each free row: the coordinate, and then a ball joint's swing.
    controls: Vec<Controls>,
    /// What its impulses do now, less what they did along the rows that a warm start repeats.
    correction: Wrench,
}

impl JointBatch {
    pub fn new(
        joints: &[JointInput; LANES],
        indices: BodyIndices,
        bodies: &SolverBodies,
        substep: f32,
    ) -> Self {
        let (lock, controls) = (Lock::of(&joints[0].1.joint), controls(joints, substep));
        let anchor = |(link, it, _): &JointInput, end: usize| {
            it.ends[end].map_or(Vec3::ZERO, |_| {
                link.turns[end] * [it.joint.anchor_b, it.joint.anchor_a][end]
            })
        };
        let attitude = |(link, it, _): &JointInput, end: usize| link.turns[end] * it.frames[end];
        let mut batch = Self {
            lock,
            indices,
            frames: Frames::gather(&indices, &bodies.frames),
            has_tumblers: indices.as_flattened().iter().any(|it| bodies.tumbles(*it)),
            offset: gather::vectors(joints, |(link, ..)| link.offset),
            length: gather::numbers(joints, |(_, it, _)| it.joint.length),
            anchors: [0, 1].map(|end| gather::vectors(joints, |it| anchor(it, end))),
            attitudes: [0, 1].map(|end| gather::rotations(joints, |it| attitude(it, end))),
            basis: Axes(Default::default()),
            block: Block::new(locked_axes(lock).iter().map(|it| it.len()).sum(), controls.len()),
            controls,
            correction: Wrench::default(),
        };
        let pair = VelocityPairs::gather(&indices, |body| bodies.velocities[body as usize]);
        let force = gather::vectors(joints, |(.., it)| it.force * substep);
        let torque = gather::vectors(joints, |(.., it)| it.torque * substep);
        batch.make_rows(&pair, Vec3Lanes::default(), &bodies.rotations, [force, torque], substep);
        batch.correction = batch.block.sum();
        batch
    }

    /// Brings the impulses that the bodies have had in this substep up to date.
    #[inline(always)]
    pub fn warm_start(&self, pair: &mut VelocityPairs) {
        self.correction.apply(pair, Lanes::ONE);
    }

    #[inline(always)]
    pub fn push(&mut self, pair: &mut VelocityPairs, substep: f32, softness: &Softness) {
        let bias =
            |row: &Row| clamp(row.position * softness.push_rate, splat(PUSH_SPEED_MAX)) + row.drift;
        self.block.solve(pair, bias, softness.firmness);
        self.solve_controls(pair, substep, Some(softness));
    }

    /// After the centres have `parted` by so much since the tick began.
    #[inline(always)]
    pub fn relax(
        &mut self,
        pair: &mut VelocityPairs,
        parted: Vec3Lanes,
        (rotations, frames): (&[Quat], &[Mat3]),
        substep: f32,
    ) {
        if self.has_tumblers {
            self.frames = Frames::gather(&self.indices, frames);
        }
        let before = self.block.sum();
        self.make_rows(pair, parted, rotations, self.locked_impulses(), substep);
        self.correction = self.block.sum().plus(&before, -Lanes::ONE);
        self.block.solve(pair, |_| Lanes::ZERO, Lanes::ONE);
        self.solve_controls(pair, substep, None);
    }

    /// What each lane ended the tick with.
    pub fn loads(&self, pair: &VelocityPairs, substep: f32) -> [JointLoad; LANES] {
        let [force, torque] = self.locked_impulses();
        let [linear, angular] = self.strains(pair);
        std::array::from_fn(|lane| {
            let rate = |it: &Lanes| it.as_array()[lane] / substep;
            let of_row = |row: usize| {
                self.controls.get(row).map_or([0.0; 4], |it| it.impulses.each_ref().map(rate))
            };
            let forces = JointForces {
                force: force.lane(lane) / substep,
                torque: torque.lane(lane) / substep,
                coordinate: of_row(0),
                swing: of_row(1)[3],
            };
            JointLoad { forces, linear: rate(&linear), angular: rate(&angular) }
        })
    }

    /// The greatest linear and angular speed that its impulses give along a locked row or a limit.
    fn strains(&self, pair: &VelocityPairs) -> [Lanes; 2] {
        let (sum, [along, _]) = (self.block.sum(), locked_axes(self.lock));
        let (locked, free) = self.block.rows.split_at(self.block.locked);
        let mut strains = [Lanes::ZERO; 2];
        for (place, row) in locked.iter().enumerate() {
            let strain = &mut strains[usize::from(place >= along.len())];
            *strain = strain.greater(row.motion.response(&sum, pair).abs());
        }
        for (row, Controls { impulses: [.., lower, upper], .. }) in free.iter().zip(&self.controls)
        {
            let strain = &mut strains[usize::from(matches!(self.lock, Lock::Ball | Lock::Hinge))];
            *strain = strain.greater((*lower + *upper) * row.response);
        }
        strains
    }

    #[inline(always)]
    fn make_rows(
        &mut self,
        pair: &VelocityPairs,
        parted: Vec3Lanes,
        rotations: &[Quat],
        [linear, angular]: [Vec3Lanes; 2],
        substep: f32,
    ) {
        let [first, second] = [
            gather::rotations(&self.indices[0], |body| rotations[*body as usize]),
            gather::rotations(&self.indices[1], |body| rotations[*body as usize]),
        ];
        let arms = [first.rotate(self.anchors[0]), second.rotate(self.anchors[1])];
        let attitudes = [first * self.attitudes[0], second * self.attitudes[1]];
        let pose = Pose::new(self.lock, &self.frames, self.offset + parted, arms, attitudes)
            .moving(pair, substep);
        let ([along, about], mut rows) = (locked_axes(self.lock), self.block.rows.iter_mut());
        for (axis, row) in along.zip(&mut rows) {
            *row = Row { impulse: linear.dot(pose.basis.0[axis]), ..pose.along(axis) };
            row.position -= self.length;
        }
        for (axis, row) in about.zip(&mut rows) {
            *row = Row { impulse: angular.dot(pose.basis.0[axis]), ..pose.about(axis) };
        }
        for ((controls, make), row) in
            self.controls.iter().zip([Pose::coordinate, Pose::swing]).zip(rows)
        {
            *row = Row { impulse: controls.impulse(), ..make(&pose) };
        }
        self.basis = pose.basis;
        self.block.factorise(pair);
    }

    /// Linear and angular, in the world's frame.
    #[inline(always)]
    fn locked_impulses(&self) -> [Vec3Lanes; 2] {
        let (mut sums, mut rows) = ([Vec3Lanes::default(); 2], self.block.rows.iter());
        for (sum, axes) in sums.iter_mut().zip(locked_axes(self.lock)) {
            axes.zip(&mut rows).for_each(|(axis, row)| *sum += self.basis.0[axis] * row.impulse);
        }
        sums
    }

    #[inline(always)]
    fn solve_controls(
        &mut self,
        pair: &mut VelocityPairs,
        substep: f32,
        softness: Option<&Softness>,
    ) {
        for (place, controls) in (self.block.locked..).zip(&mut self.controls) {
            let row = &self.block.rows[place];
            let change = controls.solve(row, row.motion.speed(pair), substep, softness);
            self.block.push_free(pair, place, change);
        }
    }
}

fn controls(joints: &[JointInput; LANES], substep: f32) -> Vec<Controls> {
    let number =
        |each: &dyn Fn(&IndexedJoint) -> f32| gather::numbers(joints, |(_, it, _)| each(it));
    let limit = |side: usize| {
        let open = [f32::NEG_INFINITY, f32::INFINITY][side];
        number(&|it| if it.joint.has_limits() { it.joint.limits[side] - it.middle } else { open })
    };
    let coordinate = || Controls {
        stiffness: number(&|it| it.joint.stiffness * substep),
        damping: number(&|it| it.joint.damping * substep),
        rest: number(&|it| {
            if it.joint.kind == JointKind::Distance {
                it.joint.length
            } else {
                it.joint.target - it.middle
            }
        }),
        motor_speed: number(&|it| it.joint.motor_speed),
        motor_max: number(&|it| it.joint.motor_max * substep),
        limits: [limit(0), limit(1)],
        impulses: std::array::from_fn(|part| {
            gather::numbers(joints, |(.., it)| it.coordinate[part] * substep)
        }),
    };
    let swing = || Controls {
        limits: [
            splat(f32::NEG_INFINITY),
            number(&|it| if it.joint.swing > 0.0 { it.joint.swing } else { f32::INFINITY }),
        ],
        impulses: [
            Lanes::ZERO,
            Lanes::ZERO,
            Lanes::ZERO,
            gather::numbers(joints, |(.., it)| it.swing * substep),
        ],
        ..Controls::default()
    };
    match (joints.iter().any(|it| it.1.joint.swing > 0.0), joints[0].1.joint.controls_coordinate())
    {
        (true, _) => vec![coordinate(), swing()],
        (false, true) => vec![coordinate()],
        (false, false) => Vec::new(),
    }
}
