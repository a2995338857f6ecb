//! The bodies of a group as the solver has them. Each has an index: the dynamic bodies in their
//! order, then one for all that is still, then the moving immovables.
//!
//! A body's velocity is one row of eight numbers: linear velocity, spin, inverse mass and a zero.
//! In terms of [spin](Body::frame) a body answers an impulse on all six axes by its inverse mass
//! alone, so that no contact stores or multiplies an inertia tensor.

use super::partition::Partition;
use crate::lanes::{Lanes, splat};
use crate::physics::bodies::body::Body;
use crate::physics::bodies::immovables::KinematicObject;
use crate::physics::bodies::object::MotionType;
use crate::physics::bodies::turning::{tumbled, turned};
use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;

/// A pass over fewer bodies than this is not worth sharing.
const BODIES_PER_JOB_MIN: usize = 2048;

#[derive(Default)]
pub struct SolverBodies {
    dynamic_len: usize,
    pub velocities: Vec<Lanes>,
    /// The velocities, summed over the substeps so far: how far each has moved and turned.
    pub shifts: Vec<Lanes>,
    /// From spin to angular velocity in the world's frame.
    pub frames: Vec<Mat3>,
    /// Empty unless there are joints, which follow their bodies' turns exactly. An immovable's starts
    /// as no rotation.
    pub rotations: Vec<Quat>,
    /// One for each rotation of a dynamic body.
    turnings: Vec<Turning>,
    drives: Vec<Drive>,
    /// The velocities before some change that is not to be repeated.
    before: Vec<Lanes>,
}

/// What a substep does to a velocity, contacts apart.
#[derive(Clone, Copy)]
struct Drive {
    gain: Lanes,
    kept: Lanes,
    /// The velocity before the contacts of this substep.
    free: Lanes,
}

/// How a body's rotation follows its spin.
#[derive(Clone, Copy)]
enum Turning {
    /// It has no joint, so it is turned once, after the tick.
    Later,
    Steady,
    /// Its frame follows its inertia, and its spin keeps to the axes that it started the tick with.
    Tumbling {
        gyration: Vec3,
        start: Quat,
    },
}

/// What a tick does to a body.
#[derive(Clone, Copy)]
pub struct Solved {
    pub path: Vec3,
    /// An axis times an angle.
    pub turn: Vec3,
    /// Where a body with joints ends.
    pub rotation: Option<Quat>,
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Solved {
    pub fn has_joints(&self) -> bool {
        self.rotation.is_some()
    }
}

impl SolverBodies {
    /// `members` are places among `awake`.
    pub fn fill(
        &mut self,
        awake: &[Body],
        members: &[u32],
        immovables: &[KinematicObject],
        substep: f32,
    ) {
        self.dynamic_len = members.len();
        let bodies = || {
            members.par_iter().with_min_len(BODIES_PER_JOB_MIN / 4).map(|it| &awake[*it as usize])
        };
        bodies().map(Body::frame).collect_into_vec(&mut self.frames);
        let rows = bodies().map(|body| {
            let velocity = row(body.linear, body.spin_of(body.angular), 1.0 / body.mass);
            let kept = |damping: f32| Vec3::splat(1.0 / (1.0 + substep * damping));
            let twist =
                if body.has_force { body.spin_by(body.torque * substep) } else { Vec3::ZERO };
            let gain = row(body.acceleration * substep, twist, 0.0);
            let kept = row(kept(body.linear_damping), kept(body.angular_damping), 1.0);
            (velocity, Drive { gain, kept, free: velocity })
        });
        rows.unzip_into_vecs(&mut self.velocities, &mut self.drives);
        self.velocities.push(Lanes::ZERO);
        self.velocities.extend(immovables.iter().map(|it| row(it.linear, it.angular, 0.0)));
        self.frames.resize(self.velocities.len(), Mat3::IDENTITY);
        self.shifts.clear();
        self.shifts.resize(self.velocities.len(), Lanes::ZERO);
    }

    /// Keeps the rotations of the `members` that have joints up to date from now on.
    pub fn follow(&mut self, awake: &[Body], members: &[u32], is_jointed: &[bool]) {
        let (members, len) =
            if is_jointed.is_empty() { (&[][..], 0) } else { (members, self.velocities.len()) };
        let all = members.par_iter().with_min_len(BODIES_PER_JOB_MIN).map(|&place| {
            let body = &awake[place as usize];
            let turning = match is_jointed[place as usize] {
                false => Turning::Later,
                true if !body.turns || body.is_isotropic() => Turning::Steady,
                true => Turning::Tumbling { gyration: body.gyration, start: body.rotation },
            };
            (body.rotation, turning)
        });
        all.unzip_into_vecs(&mut self.rotations, &mut self.turnings);
        self.rotations.resize(len, Quat::IDENTITY);
    }

    #[inline]
    pub fn index_of(&self, motion_type: MotionType, partition: &Partition) -> u32 {
        match motion_type {
            MotionType::Dynamic(place) => partition.places[place as usize].1,
            MotionType::Static => self.dynamic_len as u32,
            MotionType::Kinematic(place) => self.dynamic_len as u32 + 1 + place,
        }
    }

    /// The velocity that a substep adds.
    pub fn gain(&self, index: u32) -> Lanes {
        self.drives.get(index as usize).map_or(Lanes::ZERO, |drive| drive.gain)
    }

    /// Applies forces and damping, and then again whatever the contacts did in the last substep.
    /// That is a warm start, without a pass over the contacts.
    pub fn accelerate(&mut self) {
        let jobs = self.velocities.par_chunks_mut(BODIES_PER_JOB_MIN);
        jobs.zip(self.drives.par_chunks_mut(BODIES_PER_JOB_MIN)).for_each(
            |(velocities, drives)| {
                for (velocity, drive) in velocities.iter_mut().zip(drives) {
                    let by_contacts = *velocity - drive.free;
                    drive.free = (*velocity + drive.gain) * drive.kept;
                    *velocity = drive.free + by_contacts;
                }
            },
        );
    }

    /// Which bodies `warm_start` leaves alone.
    pub fn find_flying(&mut self, warm_start: impl FnOnce(&mut [Lanes])) -> Vec<bool> {
        self.before.clone_from(&self.velocities);
        warm_start(&mut self.before);
        self.before.iter().zip(&self.velocities).map(|(a, b)| a == b).collect()
    }

    /// Which bodies nothing held in the last substep.
    pub fn flying(&self) -> Vec<bool> {
        self.velocities.iter().zip(&self.drives).map(|(it, drive)| *it == drive.free).collect()
    }

    /// Adds so many substeps' worth of gravity and forces to the velocities of the `chosen` that have
    /// no joints.
    pub fn add_gains(&mut self, chosen: Vec<bool>, substeps: f32) {
        for (index, is_chosen) in chosen.into_iter().enumerate().take(self.dynamic_len) {
            if is_chosen && !self.is_followed(index as u32) {
                self.velocities[index] += self.drives[index].gain * splat(substeps);
                self.drives[index].free = self.velocities[index];
            }
        }
    }

    /// Makes a change to the velocities and the shifts that the next warm start will not repeat.
    pub fn change_once(&mut self, change: impl FnOnce([&mut [Lanes]; 2])) {
        self.before.clone_from(&self.velocities);
        change([&mut self.velocities, &mut self.shifts]);
        for (drive, (after, before)) in
            self.drives.iter_mut().zip(self.velocities.iter().zip(&self.before))
        {
            drive.free += *after - *before;
        }
    }

    pub fn advance(&mut self, substep: f32) {
        let jobs = self.shifts.par_chunks_mut(BODIES_PER_JOB_MIN);
        jobs.zip(self.velocities.par_chunks(BODIES_PER_JOB_MIN)).for_each(
            |(shifts, velocities)| {
                shifts
                    .iter_mut()
                    .zip(velocities)
                    .for_each(|(shift, it)| *shift += *it * splat(substep));
            },
        );
    }

    /// Whether it is a dynamic body with a joint.
    #[inline]
    pub fn is_followed(&self, index: u32) -> bool {
        self.turnings.get(index as usize).is_some_and(|it| !matches!(it, Turning::Later))
    }

    /// Whether the frame of a body changes from substep to substep.
    pub fn tumbles(&self, index: u32) -> bool {
        matches!(self.turnings.get(index as usize), Some(Turning::Tumbling { .. }))
    }

    /// Turns the bodies that are followed.
    pub fn turn(&mut self, substep: f32) {
        let Self { rotations, turnings, velocities, frames, drives, dynamic_len, .. } = self;
        let Some((dynamic, immovable)) = rotations.split_at_mut_checked(*dynamic_len) else {
            return;
        };
        let turn = |velocity: &Lanes, frame: &Mat3| *frame * parts(*velocity)[1] * substep;
        for (index, rotation) in (*dynamic_len..).zip(immovable) {
            *rotation = turned(*rotation, turn(&velocities[index], &frames[index]));
        }
        let bodies = (dynamic, &*turnings, velocities, frames, drives).into_par_iter();
        bodies.with_min_len(BODIES_PER_JOB_MIN / 4).for_each(
            |(rotation, turning, velocity, frame, drive)| match *turning {
                Turning::Later => {}
                Turning::Steady => *rotation = turned(*rotation, turn(velocity, frame)),
                Turning::Tumbling { gyration, start } => {
                    let spin = parts(*velocity)[1];
                    let (end, own) = tumbled(*rotation, *frame * spin, gyration, substep);
                    let since = start.inverse() * end;
                    *rotation = end;
                    *frame = Mat3::from_quat(end)
                        * Mat3::from_diagonal(1.0 / gyration)
                        * Mat3::from_quat(since.inverse());
                    let change = row(Vec3::ZERO, since * (own * gyration) - spin, 0.0);
                    *velocity += change;
                    drive.free += change;
                }
            },
        );
    }

    #[inline]
    pub fn solved(&self, index: usize, body: &Body) -> Solved {
        let ([linear, new_spin], [path, turn]) =
            (parts(self.velocities[index]), parts(self.shifts[index]));
        let frame = self.frames[index];
        let (rotation, angular) = if self.is_followed(index as u32) {
            (Some(self.rotations[index]), frame * new_spin)
        } else {
            // As a difference, so that rounding never alters a spin that nothing acts on.
            (None, body.angular + frame * (new_spin - body.spin_of(body.angular)))
        };
        Solved { path, turn: frame * turn, rotation, linear, angular }
    }
}

#[inline]
fn row(linear: Vec3, spin: Vec3, inverse_mass: f32) -> Lanes {
    Lanes::from_array([linear.x, linear.y, linear.z, spin.x, spin.y, spin.z, inverse_mass, 0.0])
}

#[inline]
fn parts(row: Lanes) -> [Vec3; 2] {
    [Vec3::from_slice(row.as_array()), Vec3::from_slice(&row.as_array()[3..])]
}
