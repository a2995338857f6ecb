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
use crate::memory;
use crate::physics::bodies::graph::Address;
use crate::physics::bodies::joints::{JointIndex, JointInput, JointLoad, Links};
use crate::physics::bodies::object::MotionType;
use batch::{BATCH_BYTES, Passes, batch};
use glam::{Mat3, Quat};

#[derive(Default)]
pub struct JointChunk {
    batches: Vec<Box<dyn Passes>>,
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
        let batches =
            addresses.chunk_by(|a, b| class(a) == class(b)).flat_map(|it| it.chunks(LANES));
        let len = batches.clone().count();
        memory::or_fail_tick(memory::claim(len * BATCH_BYTES));
        // A hub with very many joints makes as many chunks of one batch, which must stay small.
        self.batches.reserve_exact(len);
        self.loads.clear();
        self.loads.reserve_exact(len);
        for addresses in batches {
            // A spare lane repeats the last joint, between bodies that nothing moves.
            let joints = std::array::from_fn(|lane| {
                let place = addresses[lane.min(addresses.len() - 1)].index as usize;
                JointInput {
                    indexed: &index.joints[place],
                    link: &links.links[place],
                    state: &links.states[place],
                }
            });
            let ends = [0, 1].map(|end| {
                let mut side = gather::each(&joints, |it| index_of(it.link.ends[end]));
                side[addresses.len()..].fill(index_of(MotionType::Static));
                side
            });
            self.lanes.extend((self.batches.len() * LANES..).take(addresses.len()));
            self.batches.push(batch(&joints, ends, bodies, substep));
            indices.push(ends);
        }
    }

    pub fn warm_start(&mut self, velocities: ChunkRows) {
        self.each_batch(velocities, |batch, pair, _| batch.warm_start(pair));
    }

    pub fn push(
        &mut self,
        velocities: ChunkRows,
        is_first: bool,
        substep: f32,
        softness: &Softness,
    ) {
        self.each_batch(velocities, |batch, pair, _| batch.push(pair, is_first, substep, softness));
    }

    pub fn relax(
        &mut self,
        [velocities, shifts]: [ChunkRows; 2],
        turned: (&[Quat], &[Mat3]),
        substep: f32,
    ) {
        self.each_batch(velocities, |batch, pair, place| {
            batch.relax(pair, VelocityPairs::load(shifts, place).linear(), turned, substep);
        });
    }

    pub fn transmit(&mut self, velocities: ChunkRows) {
        self.each_batch(velocities, |batch, pair, _| batch.transmit(pair));
    }

    pub fn len(&self) -> usize {
        self.batches.len()
    }

    pub fn note_loads(&mut self, velocities: ChunkRows, substep: f32) {
        let batches = self.batches.iter().enumerate();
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
        work: impl Fn(&mut dyn Passes, &mut VelocityPairs, usize),
    ) {
        for (place, batch) in self.batches.iter_mut().enumerate() {
            let mut pair = VelocityPairs::load(velocities, place);
            work(&mut **batch, &mut pair, place);
            pair.store(velocities, place);
        }
    }
}
