//! The bodies that take one number of substeps, with their contacts and joints.

use super::bodies::SolverBodies;
use super::chunk::Chunk;
use super::colouring::Colouring;
use super::joints::JointChunk;
use super::partition::Partition;
use super::prepare::Pace;
use super::schedule::Schedule;
use super::softness::Softness;
use crate::lanes::Lanes;
use crate::physics::bodies::body::Body;
use crate::physics::bodies::detect::ManifoldPage;
use crate::physics::bodies::immovables::KinematicObject;
use crate::physics::bodies::joints::{JointIndex, Links};
use crate::physics::bodies::stiffness::Spring;
use crate::time::DT;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Beyond one for each substep, a tick may take this many rounds of impacts. A blow passes at least
/// one body on in each.
const ROUNDS_MAX: usize = 16;
/// The same if some contact has restitution, whose energy an impact that is left over would lose.
const ELASTIC_ROUNDS_MAX: usize = 256;
/// A small group may take more, until it has looked at this many batches. A light body takes a few
/// rounds for each time that the one it stops is heavier.
const BATCH_ROUNDS_MAX: usize = 1 << 14;

#[derive(Default)]
pub struct Group {
    pub bodies: SolverBodies,
    pub contacts: Schedule<Chunk>,
    pub joints: Schedule<JointChunk>,
    substeps: u32,
    doublings: u8,
    colouring: Colouring,
}

/// What a group is made from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub bodies: &'a [Body],
    pub immovables: &'a [KinematicObject],
    pub joints: &'a JointIndex,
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
            || colouring.assign(&mut edges, doublings, source.bodies.len()),
            || bodies.fill(source.bodies, members, source.immovables, substep),
        );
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
        colouring.assign(&mut [&mut links.edges], doublings, source.bodies.len());
        for end in colouring.order.iter().flat_map(|it| links.links[it.index as usize].ends) {
            bodies.follow(
                bodies.index_of(end, source.partition),
                end.place().map(|it| &source.bodies[it]),
            );
        }

        let index_of = |it| bodies.index_of(it, source.partition);
        joints.rebuild(&colouring.colours, len, |place, chunk, indices| {
            let _span = crate::spans::work("batches");
            let addresses = &colouring.order[colouring.chunks[place].clone()];
            chunk.prepare(indices, addresses, (source.joints, links), bodies, index_of, substep);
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
        let Self { bodies, contacts, joints, .. } = self;
        let flying = bodies.find_flying(|velocities| warm_start(contacts, joints, velocities));
        bodies.add_gains(flying, lag);
        self.take_substeps();
        self.bodies.add_gains(self.bodies.flying(), -lag);
    }

    fn take_substeps(&mut self) {
        let substep = self.substep();

        let joint_softness = Softness::new(Spring::JOINT, substep);
        let mut rounds_left = self.impact_rounds();
        for index in 0..self.substeps {
            if let Some(rounds_left) = &mut rounds_left {
                self.resolve_impacts(rounds_left);
            }
            let Self { bodies, contacts, joints, .. } = self;
            bodies.accelerate();
            let velocities = &mut bodies.velocities;
            if index == 0 {
                warm_start(contacts, joints, velocities);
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

    /// `None` if it has no impacts to resolve.
    fn impact_rounds(&self) -> Option<usize> {
        let bounces = || self.contacts.chunks().flat_map(|chunk| &chunk.bounces);
        let is_elastic = bounces().any(|it| it.restitution.simd_gt(Lanes::ZERO).any());
        let for_any_size = if is_elastic { ELASTIC_ROUNDS_MAX } else { ROUNDS_MAX };
        Some(BATCH_ROUNDS_MAX.checked_div(bounces().count())?.max(for_any_size))
    }

    fn resolve_impacts(&mut self, rounds_left: &mut usize) {
        let substep = self.substep();
        self.bodies.change_once(|[velocities, shifts]| {
            loop {
                let has_struck = AtomicBool::new(false);
                self.contacts.run([velocities, shifts], |chunk, rows| {
                    if chunk.bounce(rows, substep) {
                        has_struck.store(true, Relaxed);
                    }
                });
                match rounds_left.checked_sub(1).filter(|_| has_struck.into_inner()) {
                    Some(fewer) => *rounds_left = fewer,
                    None => break,
                }
            }
        });
    }
}

/// Applies the impulses that the last tick ended with.
fn warm_start(
    contacts: &mut Schedule<Chunk>,
    joints: &mut Schedule<JointChunk>,
    velocities: &mut [Lanes],
) {
    joints.run([velocities], |chunk, [rows]| chunk.warm_start(rows));
    contacts.run([velocities], |chunk, [rows]| chunk.warm_start(rows));
}
