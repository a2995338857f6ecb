//! The broad phase of movers.
//!
//! Space is cut into *pencils*: long, thin cells of a few thousand movers each. The prediction
//! appends each mover to the pencils that it lies in, and each pencil is then sorted and swept by
//! one worker. So memory is written once and read once, in long runs, and every step that jumps
//! about happens in the cache. A mover too large for a pencil, and a pencil too crowded to sweep,
//! go to a tree instead.

mod bins;
mod crowd;
mod frame;
mod keys;
mod plan;
mod sample;
mod sweep;

pub use bins::Bins;
pub use plan::Plan;

use super::entry::Entry;
use super::index::MoverIndex;
use super::narrow::NarrowPhase;
use super::output::{SWEPT_PAIR_TESTS, WorkerOutput};
use crate::components::Bounds;
use crate::memory;
use crate::physics::contacts::ContactBudget;
use crate::store::{BLOCK_ROWS, Store};
use crowd::Crowd;
use rayon::prelude::*;
use sample::Sample;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use sweep::{Crowded, Sweep};

/// How many runs of pencils a worker takes in a tick. Fewer would share the work less evenly.
const RUNS_A_WORKER: usize = 24;

#[derive(Default)]
pub struct Grid {
    sample: Sample,
    plan: Plan,
    /// Of each of these, one for each worker.
    bins: Vec<Bins>,
    sweepers: Vec<Sweeper>,
}

#[derive(Default)]
struct Sweeper {
    sweep: Sweep,
    pairs: Vec<[u32; 2]>,
}

/// The pencils that were too crowded to sweep, and the movers in them.
#[derive(Default)]
struct CrowdedRegion {
    /// In ascending order.
    pencils: Vec<usize>,
    /// By number. Empty if no pencil is crowded.
    is_inside: Vec<bool>,
}

impl Grid {
    /// Plans this tick's pencils. Each of the bins has yet to be reset.
    pub fn prepare(
        &mut self,
        store: &Store,
        mover_index: &MoverIndex,
        bounds: Option<Bounds>,
        workers: usize,
    ) -> (&Plan, &mut [Bins]) {
        self.plan = Plan::new(self.sample.spheres(store, mover_index), mover_index.movers, bounds);
        self.bins.resize_with(workers, Bins::default);
        self.sweepers.resize_with(workers, Sweeper::default);
        (&self.plan, &mut self.bins)
    }

    /// Adds the contacts between movers to those with obstacles that `output` has, unless they
    /// exceed the `budget`.
    pub fn detect(
        &mut self,
        narrow: &NarrowPhase,
        budget: &mut ContactBudget,
        output: &mut [WorkerOutput],
    ) {
        let mut apart: Vec<Entry> =
            self.bins.iter().flat_map(|bins| &bins.giants).copied().collect();
        let (giants, unspent) = (Crowd::new(narrow, &apart), budget.clone());
        let pencils = self.sweep_all(narrow, budget, &giants, &CrowdedRegion::default(), output);
        if pencils.is_empty() || budget.is_exceeded() {
            if !giants.is_empty() {
                giants.meet_within(narrow, budget, output);
            }
            return;
        }
        // Starting over is simpler than taking back what was found of the movers in the region.
        let mut is_inside = vec![false; narrow.blocks() * BLOCK_ROWS];
        for entry in pencils.iter().flat_map(|pencil| parts(&self.bins, *pencil)).flatten() {
            if !std::mem::replace(&mut is_inside[entry.number().0 as usize], true) {
                memory::push_or_fail_tick(&mut apart, *entry);
            }
        }
        *budget = unspent;
        self.sweep_all(narrow, budget, &giants, &CrowdedRegion { pencils, is_inside }, output);
        Crowd::new(narrow, &apart).meet_within(narrow, budget, output);
    }

    /// Every mover's own entry, in no order.
    pub fn entries(&self) -> Vec<Entry> {
        let all = self.bins.iter().flat_map(|bins| bins.pencils.all().chain(&bins.giants));
        let mut entries = Vec::new();
        for entry in all.filter(|it| !it.are_both_ghosts(it)) {
            memory::push_or_fail_tick(&mut entries, *entry);
        }
        entries
    }

    /// [`Self::detect`], for movers that are no longer where they were filed.
    pub fn detect_among(
        entries: &[Entry],
        narrow: &NarrowPhase,
        budget: &ContactBudget,
        output: &mut [WorkerOutput],
    ) {
        let workers = output.len();
        output.iter_mut().for_each(|it| it.reset(narrow.blocks(), workers));
        Crowd::new(narrow, entries).meet_within(narrow, budget, output);
    }

    /// Finds the contacts of the movers outside `region`. Returns any other pencils that are
    /// crowded.
    fn sweep_all(
        &mut self,
        narrow: &NarrowPhase,
        budget: &ContactBudget,
        giants: &Crowd,
        region: &CrowdedRegion,
        output: &mut [WorkerOutput],
    ) -> Vec<usize> {
        let Self { plan, bins, sweepers, .. } = self;
        // Each worker takes a few pencils in a row, so that it knows which to fetch next.
        let (next, run) =
            (AtomicUsize::new(0), plan.pencils().div_ceil(RUNS_A_WORKER * bins.len().max(1)));
        let workers = (sweepers, output).into_par_iter().flat_map_iter(|(sweeper, output)| {
            let _span = crate::spans::work("sweep");
            output.reset(narrow.blocks(), bins.len());
            let pencils = std::iter::repeat_with(|| next.fetch_add(run, Relaxed))
                .flat_map(|first| first..first + run)
                .take_while(|it| *it < plan.pencils() && !budget.is_exceeded());
            let mut crowded = Vec::new();
            for pencil in pencils.filter(|it| region.pencils.binary_search(it).is_err()) {
                let parts = [pencil, (pencil + 1) % plan.pencils()].map(|it| parts(bins, it));
                match sweeper.sweep.run(plan, pencil, parts, &mut sweeper.pairs) {
                    Ok(()) => sweeper.meet(narrow, budget, giants, region, output),
                    Err(Crowded) => crowded.push(pencil),
                }
            }
            crowded
        });
        let mut crowded: Vec<usize> = workers.collect();
        crowded.sort_unstable();
        crowded
    }
}

fn parts(bins: &[Bins], pencil: usize) -> impl Iterator<Item = &[Entry]> + Clone {
    bins.iter().flat_map(move |bins| bins.pencils.parts(pencil))
}

impl Sweeper {
    /// Takes the pencil that was just swept through the narrow phase.
    #[inline(never)]
    fn meet(
        &mut self,
        narrow: &NarrowPhase,
        budget: &ContactBudget,
        giants: &Crowd,
        region: &CrowdedRegion,
        output: &mut WorkerOutput,
    ) {
        let entries = self.sweep.entries();
        let pair = |[a, b]: [u32; 2]| [&entries[a as usize], &entries[b as usize]];
        let is_inside =
            |entry: &Entry| region.is_inside.get(entry.number().0 as usize) == Some(&true);
        if !region.pencils.is_empty() {
            self.pairs.retain(|places| !pair(*places).into_iter().all(is_inside));
        }
        let (contacts_before, swept_before) = (output.len(), output.swept_pairs.len());
        narrow.meet_pairs(entries, &self.pairs, output);
        budget.spend_contacts(output.len() - contacts_before);
        budget.spend_tests((output.swept_pairs.len() - swept_before) * SWEPT_PAIR_TESTS);
        if !giants.is_empty() {
            let is_wanted = |it: &Entry| !it.are_both_ghosts(it) && !is_inside(it);
            giants.meet_outsiders(narrow, budget, entries, is_wanted, output);
        }
    }
}
