//! Eight joints of one class. Unlike a contact's, their rows are made again after every substep.

use super::block::{Block, Row, Wrench};
use super::controls::{Controls, Pass};
use super::pose::{Axis, Pose, locked_axis};

use crate::lanes::{Axes, LANES, Lanes, MinMax, QuatLanes, Vec3Lanes, clamp, gather, splat};
use crate::physics::bodies::joints::{JointForces, JointInput, JointLoad, Lock};
use crate::physics::bodies::solver::bodies::SolverBodies;
use crate::physics::bodies::solver::frames::Frames;
use crate::physics::bodies::solver::schedule::BodyIndices;
use crate::physics::bodies::solver::softness::{PUSH_SPEED_MAX, Softness};
use crate::physics::bodies::solver::velocities::VelocityPairs;
use glam::{Mat3, Quat};

pub struct JointBatch<const LOCKED: usize> {
    lock: Lock,
    indices: BodyIndices,
    frames: Frames,
    has_tumblers: bool,
    offset: Vec3Lanes,

    length: Lanes,
    /// Before the bodies' rotations.
    anchors: [Vec3Lanes; 2],
    attitudes: [QuatLanes; 2],
    basis: Axes,
    block: Block<LOCKED>,
    /// One for each free row.
    controls: Vec<Controls>,
    /// What its impulses do now, less what they did along the rows that a warm start repeats.
    correction: Wrench,
}

/// The passes of the solver over a batch with any number of locked rows.
pub trait Passes: Send + Sync {
    /// Applies the impulses that the last tick ended with.
    fn warm_start(&self, pair: &mut VelocityPairs);

    /// All but the first substep have had their warm start along the rows of the one before.
    fn push(&mut self, pair: &mut VelocityPairs, is_first: bool, substep: f32, softness: &Softness);

    /// After the centres have `parted` by so much since the tick began, and the bodies have turned
    /// to these rotations and frames.
    fn relax(
        &mut self,
        pair: &mut VelocityPairs,
        parted: Vec3Lanes,
        turned: (&[Quat], &[Mat3]),
        substep: f32,
    );

    /// Passes an impact on from one body to the other. Its impulses are not kept.
    fn transmit(&mut self, pair: &mut VelocityPairs);

    /// What each lane ended the tick with.
    fn loads(&self, pair: &VelocityPairs, substep: f32) -> [JointLoad; LANES];
}

/// The most that a batch takes.
pub const BATCH_BYTES: usize = size_of::<(JointBatch<6>, [JointLoad; LANES])>();

pub fn batch(
    joints: &[JointInput; LANES],
    indices: BodyIndices,
    bodies: &SolverBodies,
    substep: f32,
) -> Box<dyn Passes> {
    let make = match Lock::of(&joints[0].indexed.joint) {
        Lock::Tether => JointBatch::<0>::boxed,
        Lock::Rod => JointBatch::<1>::boxed,
        Lock::Ball => JointBatch::<3>::boxed,
        Lock::Hinge | Lock::Slider => JointBatch::<5>::boxed,
        Lock::Weld => JointBatch::<6>::boxed,
    };
    make(joints, indices, bodies, substep)
}

impl<const LOCKED: usize> Passes for JointBatch<LOCKED> {
    fn warm_start(&self, pair: &mut VelocityPairs) {
        self.correction.apply(pair, Lanes::ONE);
    }

    fn push(
        &mut self,
        pair: &mut VelocityPairs,
        is_first: bool,
        substep: f32,
        softness: &Softness,
    ) {
        if !is_first {
            self.correction.apply(pair, Lanes::ONE);
        }
        let bias =
            |row: &Row| clamp(row.position * softness.push_rate, splat(PUSH_SPEED_MAX)) + row.drift;
        self.block.push(pair, bias, softness.firmness);
        self.solve_controls(pair, substep, Pass::Push(softness));
    }

    fn relax(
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
        self.block.relax(pair);
        self.solve_controls(pair, substep, Pass::Relax);
    }

    fn transmit(&mut self, pair: &mut VelocityPairs) {
        let kept = self.block.locked.each_ref().map(|row| row.impulse);
        self.block.relax(pair);
        self.block.locked.iter_mut().zip(kept).for_each(|(row, impulse)| row.impulse = impulse);
    }

    fn loads(&self, pair: &VelocityPairs, substep: f32) -> [JointLoad; LANES] {
        let [force, torque] = self.locked_impulses();
        let ([linear, angular], none) = (self.strains(pair), Controls::default());
        // A wheel that is later given limits should not have to unwind.
        let coordinate = self.controls.first().filter(|_| self.lock.turns());
        let angles =
            coordinate.map_or(Lanes::ZERO, |it| self.block.free[0].0.position & it.counts_turns());
        std::array::from_fn(|lane| {
            let rate = |it: &Lanes| it.as_array()[lane] / substep;
            let (coordinate, swing) =
                (self.controls.first().unwrap_or(&none), self.controls.get(1).unwrap_or(&none));
            let forces = JointForces {
                force: force.lane(lane) / substep,
                torque: torque.lane(lane) / substep,
                spring: rate(&coordinate.spring),
                motor: rate(&coordinate.motor),
                limits: coordinate.stops.each_ref().map(rate),
                swing: rate(&swing.stops[1]),
            };
            JointLoad {
                forces,
                angle: angles.as_array()[lane],
                linear: rate(&linear),
                angular: rate(&angular),
            }
        })
    }
}

impl<const LOCKED: usize> JointBatch<LOCKED> {
    fn boxed(
        joints: &[JointInput; LANES],
        indices: BodyIndices,
        bodies: &SolverBodies,
        substep: f32,
    ) -> Box<dyn Passes> {
        let (links, controls) = (gather::each(joints, |it| it.link), Controls::of(joints, substep));
        let mut batch = Box::new(Self {
            lock: Lock::of(&joints[0].indexed.joint),
            indices,
            frames: Frames::gather(&indices, &bodies.frames),
            has_tumblers: indices.as_flattened().iter().any(|it| bodies.tumbles(*it)),
            offset: gather::vectors(&links, |it| it.offset),
            length: gather::numbers(&links, |it| it.length),
            anchors: [
                gather::vectors(&links, |it| it.anchors[0]),
                gather::vectors(&links, |it| it.anchors[1]),
            ],
            attitudes: [
                gather::rotations(&links, |it| it.frames[0]),
                gather::rotations(&links, |it| it.frames[1]),
            ],
            basis: Axes(Default::default()),
            block: Block::new(controls.len()),
            controls,
            correction: Wrench::default(),
        });
        if let Some((coordinate, _)) = batch.block.free.first_mut() {
            coordinate.position = gather::numbers(joints, |it| it.state.angle);
        }
        let pair = VelocityPairs::gather(&indices, |body| bodies.velocities[body as usize]);
        let force = gather::vectors(joints, |it| it.state.forces.force) * splat(substep);
        let torque = gather::vectors(joints, |it| it.state.forces.torque) * splat(substep);
        batch.make_rows(&pair, Vec3Lanes::default(), &bodies.rotations, [force, torque], substep);
        batch.correction = batch.block.sum();
        batch
    }

    /// The greatest linear and angular speed that its impulses give along a locked row or a limit.
    fn strains(&self, pair: &VelocityPairs) -> [Lanes; 2] {
        let sum = self.block.sum();

        let mut strains = [Lanes::ZERO; 2];
        for (place, row) in self.block.locked.iter().enumerate() {
            let strain = &mut strains
                [usize::from(matches!(locked_axis(self.lock, LOCKED, place), Axis::About(_)))];
            *strain = strain.greater(row.motion.response(&sum, pair).abs());
        }
        for ((row, _), Controls { stops: [lower, upper], .. }) in
            self.block.free.iter().zip(&self.controls)
        {
            let strain = &mut strains[usize::from(self.lock.turns())];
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
        // A ball that is free to turn any way may as well have its rows along the world's axes.
        let attitudes = match LOCKED == 3 && self.controls.is_empty() {
            true => [QuatLanes::splat(Quat::IDENTITY); 2],
            false => [first * self.attitudes[0], second * self.attitudes[1]],
        };
        let pose = Pose::new(self.lock, &self.frames, self.offset + parted, arms, attitudes)
            .moving(pair, substep);
        for (place, row) in self.block.locked.iter_mut().enumerate() {
            *row = match locked_axis(self.lock, LOCKED, place) {
                Axis::Along(axis) => {
                    let row = pose.along(axis);
                    Row {
                        impulse: linear.dot(pose.basis.0[axis]),
                        position: row.position - self.length,
                        ..row
                    }
                }
                Axis::About(axis) => {
                    Row { impulse: angular.dot(pose.basis.0[axis]), ..pose.about(axis) }
                }
            };
        }
        for (place, (controls, (row, _))) in
            self.controls.iter().zip(&mut self.block.free).enumerate()
        {
            let free = if place == 0 { pose.coordinate(row.position) } else { pose.swing() };
            *row = Row { impulse: controls.impulse(), ..free };
        }
        self.basis = pose.basis;
        self.block.factorise(pair);
    }

    /// Linear and angular, in the world's frame.
    #[inline(always)]
    fn locked_impulses(&self) -> [Vec3Lanes; 2] {
        let [mut linear, mut angular] = [Vec3Lanes::default(); 2];
        for (place, row) in self.block.locked.iter().enumerate() {
            match locked_axis(self.lock, LOCKED, place) {
                Axis::Along(axis) => linear += self.basis.0[axis] * row.impulse,
                Axis::About(axis) => angular += self.basis.0[axis] * row.impulse,
            }
        }
        [linear, angular]
    }

    #[inline(always)]
    fn solve_controls(&mut self, pair: &mut VelocityPairs, substep: f32, pass: Pass) {
        for (place, controls) in self.controls.iter_mut().enumerate() {
            let (row, _) = &self.block.free[place];
            let change = controls.solve(row, row.motion.speed(pair), substep, pass);
            self.block.push_free(pair, place, change);
        }
    }
}
