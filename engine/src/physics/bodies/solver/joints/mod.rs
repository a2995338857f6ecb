//! The joint solver's kernels, over a run of joints of one colour.

mod batch;
mod block;
mod controls;
mod pose;

use super::bodies::SolverBodies;
use super::schedule::{BodyIndices, ChunkRows};
use super::softness::Softness;
use super::velocities::VelocityPairs;
use crate::lanes::{LANES, gather};
use crate::physics::bodies::graph::Address;
use crate::physics::bodies::joints::{JointIndex, JointLoad, Links};
use crate::physics::bodies::object::MotionType;
use batch::JointBatch;
use glam::{Mat3, Quat};

#[derive(Default)]
pub struct JointChunk {
    batches: Vec<JointBatch>,
    /// For each of its joints, the batch times eight, plus the lane.
    lanes: Vec<usize>,
    /// For each batch, once the tick is solved.
    loads: Vec<[JointLoad; LANES]>,
}

impl JointChunk {
    /// Leaves the bodies of each batch in `indices`.
    pub fn prepare(
        &mut self,
        indices: &mut Vec<BodyIndices>,
        addresses: &[Address],
        (index, links): (&JointIndex, &Links),
        bodies: &SolverBodies,
        index_of: impl Fn(MotionType) -> u32,
        substep: f32,
    ) {
        indices.clear();
        self.batches.clear();
        self.lanes.clear();
        let class = |it: &Address| links.edges[it.index as usize].class;
        for addresses in
            addresses.chunk_by(|a, b| class(a) == class(b)).flat_map(|it| it.chunks(LANES))
        {
            // A spare lane repeats the last joint, between bodies that nothing moves.
            let link =
                |lane: usize| &links.links[addresses[lane.min(addresses.len() - 1)].index as usize];
            let joints = std::array::from_fn(|lane| {
                (
                    link(lane),
                    &index.joints[link(lane).place],
                    &links.states[link(lane).place].forces,
                )
            });
            let ends = [0, 1].map(|end| {
                let mut side = gather::each(&joints, |(link, ..)| index_of(link.ends[end]));
                side[addresses.len()..].fill(index_of(MotionType::Static));
                side
            });
            self.lanes.extend((self.batches.len() * LANES..).take(addresses.len()));
            self.batches.push(JointBatch::new(&joints, ends, bodies, substep));
            indices.push(ends);
        }
    }

    pub fn warm_start(&mut self, velocities: ChunkRows) {
        self.each_batch(
            velocities,
            #[inline(always)]
            |batch, pair, _| batch.warm_start(pair),
        );
    }

    /// All but the first substep have had their warm start along the rows of the one before.
    pub fn push(
        &mut self,
        velocities: ChunkRows,
        is_first: bool,
        substep: f32,
        softness: &Softness,
    ) {
        self.each_batch(
            velocities,
            #[inline(always)]
            |batch, pair, _| {
                if !is_first {
                    batch.warm_start(pair);
                }
                batch.push(pair, substep, softness);
            },
        );
    }

    pub fn relax(
        &mut self,
        [velocities, shifts]: [ChunkRows; 2],
        turned: (&[Quat], &[Mat3]),
        substep: f32,
    ) {
        self.each_batch(
            velocities,
            #[inline(always)]
            |batch, pair, place| {
                batch.relax(pair, VelocityPairs::load(shifts, place).linear(), turned, substep);
            },
        );
    }

    pub fn note_loads(&mut self, velocities: ChunkRows, substep: f32) {
        let batches = self.batches.iter().enumerate();
        self.loads.clear();
        self.loads.extend(
            batches.map(|(place, it)| it.loads(&VelocityPairs::load(velocities, place), substep)),
        );
    }

    /// Of the joint at `index`, as it was last noted.
    #[inline]
    pub fn load(&self, index: usize) -> JointLoad {
        self.loads.as_flattened()[self.lanes[index]]
    }

    #[inline(always)]
    fn each_batch(
        &mut self,
        velocities: ChunkRows,
        work: impl Fn(&mut JointBatch, &mut VelocityPairs, usize),
    ) {
        for (place, batch) in self.batches.iter_mut().enumerate() {
            let mut pair = VelocityPairs::load(velocities, place);
            work(batch, &mut pair, place);
            pair.store(velocities, place);
        }
    }
}
