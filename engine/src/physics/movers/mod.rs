//! Entities with a `Transform` and a [drive](super::drive), which is mostly a `Motion`.
//!
//! 1. [`Movers::predict`] works out where the laws, the obstacles and the bounds take each one,
//!    and files that in the grid.
//! 2. [`Movers::detect`] finds the pairs that touch there, and what each pair does to its two. It
//!    then holds back the movers that are [fast](impacts), and those that are [pressed](pressure).
//! 3. [`Movers::commit`] writes poses and velocities, with those pushes applied. It cannot fail.
//!
//! No tick uses the pairs that the one before it found, so spawning and teleporting cost no more
//! than standing still.

mod block;
mod boundary;
mod commit;
mod contacts;
mod course;
mod entry;
mod graph;
mod grid;
mod heaps;
mod impacts;
mod index;
mod kinematic;
mod law;
mod links;
mod narrow;
mod output;
mod overflow;
mod planes;
mod prediction;
mod pressed;
mod pressure;
mod pushes;
mod revision;
mod slide;
mod spheres;
mod swept_pair;
mod travel;

pub use contacts::MoverContacts;
pub use kinematic::KinematicMover;

use super::contacts::ContactBudget;
use super::drive::Drives;
use super::obstacles::Obstacles;
use super::remainders::{Remainder, Remainders};
use crate::components::{Bounds, Colliders};
use crate::error::Fault;
use crate::geometry::Wrap;
use crate::memory::{self, HighWaterMark, recycle};
use crate::store::Store;
use boundary::Boundary;
use commit::Commit;
use grid::Grid;
use index::{MoverIndex, Revision};
use narrow::NarrowPhase;
use output::WorkerOutput;
use overflow::{Overflow, OverflowCheck, earlier};
use prediction::Prediction;
use rayon::prelude::*;
use revision::Predictions;
use travel::Terrain;

/// The stages that faults of movers are put down to.
const STAGE: &str = "motion";
const DETECT_STAGE: &str = "detect";
/// Its entries in the grid and the copy of its id, with room to grow. Contacts are claimed apart.
const BUFFER_BYTES_A_MOVER: usize = 96;

#[derive(Default)]
pub struct Movers {
    mover_index: MoverIndex,
    boundary: Boundary,
    overflow_check: OverflowCheck,
    budget: ContactBudget,
    grid: Grid,
    /// One for each worker.
    output: Vec<WorkerOutput>,
    buffers: HighWaterMark,
}

/// What movers move in.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub store: &'a Store,
    pub obstacles: &'a Obstacles,
    pub remainders: &'a Remainders,
    pub bounds: Option<Bounds>,
}

impl Movers {
    pub fn exist(store: &Store, drives: &Drives) -> bool {
        store.tables().any(|(_, table)| drives.of(table).is_some())
    }

    pub fn predict(
        &mut self,
        store: &Store,
        obstacles: &mut Obstacles,
        remainders: &Remainders,
        bounds: Option<Bounds>,
    ) -> Result<(), Fault> {
        self.boundary = Boundary::new(bounds);
        if !self.mover_index.refresh(store, &obstacles.drives) {
            return Err(Fault::new(
                STAGE,
                None,
                "the colliding movers have too many different sets of components",
            ));
        }
        memory::or_fail_tick(self.buffers.raise_to(self.mover_index.movers * BUFFER_BYTES_A_MOVER));
        let free = store.tables().filter(|(_, table)| Colliders::of(table).is_none());
        let free = free.filter_map(|(id, table)| Some((id, obstacles.drives.of(table)?)));
        let overflow = self.overflow_check.find_overflow(store, free);
        if self.mover_index.movers > 0 {
            obstacles.refresh_statics(store);
            obstacles.refresh_bodies(store);
        }
        self.budget = ContactBudget::new(self.mover_index.movers + obstacles.len());
        match earlier(overflow, self.predict_colliding(store, obstacles, remainders, bounds)) {
            Some((entity, complaint)) => Err(Fault::new(STAGE, Some(entity), complaint)),
            None => self.budget.check(STAGE),
        }
    }

    pub fn detect(&mut self, environment: Environment) -> Result<(), Fault> {
        let unspent = self.budget.clone();
        let narrow = NarrowPhase::new(environment.store, &self.mover_index, environment.bounds);
        self.grid.detect(&narrow, &mut self.budget, &mut self.output);
        // Each swept pair may become a contact, and it is too late to scatter once it has.
        let swept_pairs = self.output.iter().map(|it| it.swept_pairs.len()).sum();
        let has_heaps =
            !self.budget.has_room_for(swept_pairs) && self.scatter_heaps(environment, unspent);
        self.budget.check(DETECT_STAGE)?;
        self.revise(environment, impacts::resolve);
        self.budget.check(DETECT_STAGE)?;
        // A mover that was scattered has no path to give up.
        if !has_heaps {
            self.revise(environment, |predictions, _, output| {
                pressure::relieve(predictions, output)
            });
        }
        self.budget.check(DETECT_STAGE)
    }

    /// Says whether there were any. If so, it finds the pairs again, with the budget as it was
    /// before the first try.
    fn scatter_heaps(&mut self, environment: Environment, unspent: ContactBudget) -> bool {
        let spent = std::mem::replace(&mut self.budget, unspent);
        let mut entries = self.grid.entries();
        if !self.revise(environment, |it, narrow, _| heaps::scatter(it, narrow.room, &mut entries))
        {
            self.budget = spent;
            return false;
        }
        let narrow = NarrowPhase::new(environment.store, &self.mover_index, environment.bounds);
        Grid::detect_among(&entries, &narrow, &self.budget, &mut self.output);
        true
    }

    /// Runs a `stage` that may change some predictions. Says whether it did.
    fn revise(
        &mut self,
        Environment { store, obstacles, remainders, bounds }: Environment,
        stage: impl FnOnce(Predictions, &NarrowPhase, &mut [WorkerOutput]) -> Vec<Revision>,
    ) -> bool {
        let Self { mover_index: index, boundary, budget, output, .. } = self;
        let terrain = Terrain { obstacles, boundary: *boundary, budget };
        let predictions = Predictions { store, index, terrain, remainders };
        let revisions = stage(predictions, &NarrowPhase::new(store, index, bounds), output);
        predictions.report_obstacles_again(&revisions, output);
        let has_changed = !revisions.is_empty();
        index.revise(revisions);
        has_changed
    }

    pub fn contacts_found(&self) -> usize {
        self.output.iter().map(WorkerOutput::len).sum()
    }

    /// Leaves the tick's contacts in `record`, and returns its remainders.
    pub fn commit(
        &mut self,
        store: &mut Store,
        obstacles: &Obstacles,
        remainders: &Remainders,
        bounds: Option<Bounds>,
        record: &mut MoverContacts,
    ) -> Vec<Vec<Remainder>> {
        let (blocks, boundary, output) = (&self.mover_index.blocks, self.boundary, &self.output);
        let (commit, mut kept) =
            (Commit { obstacles, boundary, remainders, blocks, output }, Vec::new());
        for (id, table) in store.tables_mut() {
            let Some(drive) = obstacles.drives.of(table) else { continue };
            let first_block = blocks.partition_point(|block| block.table < id);
            let collides = blocks.get(first_block).is_some_and(|it| it.table == id);
            kept.append(&mut commit.table(table, drive, collides.then_some(first_block)));
        }
        self.overflow_check.count_tick(store, bounds);
        record.replace(&mut self.output, &self.mover_index, store, Wrap::from(bounds));
        kept
    }

    fn predict_colliding(
        &mut self,
        store: &Store,
        obstacles: &Obstacles,
        remainders: &Remainders,
        bounds: Option<Bounds>,
    ) -> Option<Overflow> {
        let Self { mover_index, boundary, budget, grid, output, .. } = self;
        // Equal shares, the same on every tick, keep each worker's buffers at their own size.
        let share = mover_index.blocks.len().div_ceil(rayon::current_num_threads()).max(1);
        let workers = mover_index.blocks.len().div_ceil(share);
        output.resize_with(workers, WorkerOutput::default);
        let (plan, bins) = grid.prepare(store, mover_index, bounds, workers);
        let predict = |place, block: &mut _, bins: &mut _, contacts: &mut _| {
            budget.in_one_payment(|budget| {
                let terrain = Terrain { obstacles, boundary: *boundary, budget };
                Prediction { store, terrain, remainders, plan }.run(place, block, bins, contacts)
            })
        };

        let shares =
            (mover_index.blocks.par_chunks_mut(share), bins, output).into_par_iter().enumerate();
        let overflows = shares.map(|(worker, (blocks, bins, output))| {
            let _span = crate::spans::work("predict");
            bins.reset(plan);
            recycle(&mut output.contacts);
            let blocks = (worker * share..).zip(blocks);
            let overflow = blocks
                .map(|(place, block)| predict(place, block, bins, &mut output.contacts))
                .fold(None, earlier);
            output.obstacle_contacts = output.contacts.len();
            overflow
        });
        overflows.reduce(|| None, earlier)
    }
}
