//! The bodies that take one number of substeps, with their contacts and joints.

use super::bodies::SolverBodies;
use super::chunk::Chunk;
use super::colouring::Colouring;
use super::joints::JointChunk;
use super::partition::Partition;
use super::prepare::Pace;
use super::rounds::Rounds;
use super::schedule::Schedule;
use super::softness::Softness;
use crate::physics::bodies::body::Body;
use crate::physics::bodies::detect::ManifoldPage;
use crate::physics::bodies::immovables::KinematicObject;
use crate::physics::bodies::joints::{JointIndex, Links};
use crate::physics::bodies::stiffness::Spring;
use crate::time::DT;

#[derive(Default)]
pub struct Group {
    pub bodies: SolverBodies,
    pub contacts: Schedule<Chunk>,
    pub joints: Schedule<JointChunk>,
    substeps: u32,
    doublings: u8,
    colouring: Colouring,
}

/// What a tick is solved for.
#[derive(Clone, Copy)]
pub struct Participants<'a> {
    pub bodies: &'a [Body],
    /// Those that move.
    pub immovables: &'a [KinematicObject],
    pub joints: &'a JointIndex,
}

/// What a group is made from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub all: Participants<'a>,
    pub partition: &'a Partition,
    pub substeps: u32,
}

impl Group {
    pub fn prepare(
        &mut self,
        source: Source,
        doublings: u8,
        pages: &mut [ManifoldPage],
        links: &mut Links,
    ) {
        (self.substeps, self.doublings) = (source.substeps << doublings, doublings);
        let (substep, members) =
            (self.substep(), &source.partition.members[usize::from(doublings)]);
        let Self { bodies, contacts, colouring, .. } = self;
        let mut edges = Vec::from_iter(pages.iter_mut().map(|page| &mut page.edges[..]));
        rayon::join(
            || colouring.assign(&mut edges, doublings, source.all.bodies.len()),
            || bodies.fill(source.all.bodies, members, source.all.immovables, substep),
        );
        bodies.follow(source.all.bodies, members, &links.is_jointed);
        let index_of = |it| bodies.index_of(it, source.partition);
        contacts.rebuild(&colouring.colours, members.len(), |place, chunk, indices| {
            let _span = crate::spans::work("batches");
            let addresses = &colouring.order[colouring.chunks[place].clone()];
            chunk.prepare(
                indices,
                addresses,
                pages,
                bodies,
                index_of,
                Pace { substep, resolves_all_impacts: doublings > 0 },
            );
        });
        self.prepare_joints(source, doublings, links);
    }

    fn prepare_joints(&mut self, source: Source, doublings: u8, links: &mut Links) {
        let (substep, len) =
            (self.substep(), source.partition.members[usize::from(doublings)].len());
        let Self { bodies, joints, colouring, .. } = self;
        if links.edges.is_empty() {
            *joints = Schedule::default();
            return;
        }
        colouring.assign(&mut [&mut links.edges], doublings, source.all.bodies.len());
        let index_of = |it| bodies.index_of(it, source.partition);
        joints.rebuild(&colouring.colours, len, |place, chunk, indices| {
            let _span = crate::spans::work("batches");
            let addresses = &colouring.order[colouring.chunks[place].clone()];
            chunk.prepare(
                indices,
                addresses,
                (source.all.joints, links),
                bodies,
                index_of,
                substep,
            );
        });
    }

    pub fn solve(&mut self) {
        if self.contacts.is_parallel() || self.joints.is_parallel() {
            // From inside the pool, each of the hundred forks to come costs no sleep and no wake.
            rayon::scope(|_| self.take_tick());
        } else {
            self.take_tick();
        }
    }

    /// In seconds.
    pub fn substep(&self) -> f32 {
        DT / self.substeps as f32
    }

    /// A velocity in flight is that of half a substep ago. Between ticks that is an undoubled
    /// substep, or a ball would lose energy by bouncing in one group and flying in another.
    fn take_tick(&mut self) {
        if self.doublings == 0 {
            return self.take_substeps();
        }
        let lag = 0.5 * ((1 << self.doublings) - 1) as f32;
        let Self { bodies, contacts, .. } = self;
        let flying = bodies.find_flying(|velocities| {
            contacts.run([velocities], |chunk, [rows]| chunk.warm_start(rows))
        });
        bodies.add_gains(flying, lag);
        self.take_substeps();
        self.bodies.add_gains(self.bodies.flying(), -lag);
    }

    fn take_substeps(&mut self) {
        let substep = self.substep();
        let joint_softness = Softness::new(Spring::JOINT, substep);
        let Self { bodies, contacts, joints, .. } = self;
        let mut rounds = Rounds::new(contacts, joints);
        for index in 0..self.substeps {
            if let Some(rounds) = &mut rounds {
                bodies.change_once(|lists| rounds.resolve(contacts, joints, lists, substep));
            }
            bodies.accelerate();
            let velocities = &mut bodies.velocities;
            if index == 0 {
                joints.run([velocities], |chunk, [rows]| chunk.warm_start(rows));
                contacts.run([velocities], |chunk, [rows]| chunk.warm_start(rows));
            }
            joints.run([velocities], |chunk, [rows]| {
                chunk.push(rows, index == 0, substep, &joint_softness)
            });
            contacts.run([velocities], |chunk, [rows]| chunk.push(rows, substep));
            bodies.advance(substep);
            bodies.turn(substep);
            let SolverBodies { velocities, shifts, rotations, frames, .. } = bodies;
            joints.run([velocities, shifts], |chunk, rows| {
                chunk.relax(rows, (rotations, frames), substep)
            });
            contacts.run([velocities, shifts], |chunk, rows| chunk.relax(rows, substep));
        }
        self.joints
            .run([&mut self.bodies.velocities], |chunk, [rows]| chunk.note_loads(rows, substep));
    }
}
