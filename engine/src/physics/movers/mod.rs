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
mod buckets;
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
use super::remainders::{MoverRemainders, Remainders};
use crate::components::{Bounds, Colliders};
use crate::error::Fault;
use crate::geometry::Wrap;
use crate::memory::{self, HighWaterMark, recycle};
use crate::store::{BLOCK_ROWS, Store};
use boundary::Boundary;
use commit::Commit;
use grid::Grid;
use index::{MoverIndex, Revision};
use narrow::NarrowPhase;
use output::WorkerOutput;
use overflow::{Overflow, OverflowCheck, earlier};
use parking_lot::Mutex;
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
            for crowd in pressure::crowds(self.predictions(environment), &self.output) {
                self.revise(environment, |it, _, output| pressure::relieve(crowd, it, output));
            }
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
        environment: Environment,
        stage: impl FnOnce(Predictions, &NarrowPhase, &mut [WorkerOutput]) -> Vec<Revision>,
    ) -> bool {
        let mut output = std::mem::take(&mut self.output);
        let predictions = self.predictions(environment);
        let narrow = NarrowPhase::new(environment.store, &self.mover_index, environment.bounds);
        let revisions = stage(predictions, &narrow, &mut output);
        predictions.report_obstacles_again(&revisions, &mut output);
        self.output = output;
        let has_changed = !revisions.is_empty();
        self.mover_index.revise(revisions);
        has_changed
    }

    fn predictions<'a>(&'a self, environment: Environment<'a>) -> Predictions<'a> {
        let Environment { store, obstacles, remainders, .. } = environment;
        let terrain = Terrain { obstacles, boundary: self.boundary, budget: &self.budget };
        Predictions { store, index: &self.mover_index, terrain, remainders }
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
    ) -> MoverRemainders {
        let (blocks, boundary, output) = (&self.mover_index.blocks, self.boundary, &self.output);
        let (commit, mut kept) =
            (Commit { obstacles, boundary, remainders, blocks, output }, MoverRemainders::new());
        for (id, table) in store.tables_mut() {
            let Some(drive) = obstacles.drives.of(table) else { continue };
            let first_block = blocks.partition_point(|block| block.table < id);
            let collides = blocks.get(first_block).is_some_and(|it| it.table == id);
            let blocks = commit.table(id, table, drive, collides.then_some(first_block));
            kept.extend(blocks.into_iter().map(|(block, remainders)| ((id, block), remainders)));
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
        let (blocks, movers) = (mover_index.blocks.len(), mover_index.movers);
        let workers = blocks.min(rayon::current_num_threads());
        // A quick worker takes on some of a slow one's share. Only a little, or each one's buffers
        // would in time grow to hold all.
        let share = blocks.div_ceil(workers.max(1));
        let share_max = share + share / 16;
        output.resize_with(workers, WorkerOutput::default);
        let (plan, bins) = grid.prepare(store, mover_index, bounds, workers);
        let predict = |place, block: &mut _, bins: &mut _, contacts: &mut _| {
            budget.in_one_payment(|budget| {
                let terrain = Terrain { obstacles, boundary: *boundary, budget };
                Prediction { store, terrain, remainders, plan }.run(place, block, bins, contacts)
            })
        };

        let queue = Mutex::new(mover_index.blocks.iter_mut().enumerate());
        let overflows = (bins, output).into_par_iter().map(|(bins, output)| {
            let _span = crate::spans::work("predict");
            bins.reset(plan, movers.min(share * BLOCK_ROWS));
            recycle(&mut output.contacts);
            let overflow = std::iter::from_fn(|| queue.lock().next())
                .take(share_max)
                .map(|(place, block)| predict(place, block, bins, &mut output.contacts))
                .fold(None, earlier);
            output.obstacle_contacts = output.contacts.len();
            overflow
        });
        overflows.reduce(|| None, earlier)
    }
}
