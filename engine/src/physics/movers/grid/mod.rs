//! The broad phase of movers.
//!
//! Space is cut into *pencils*: long, thin cells of about a thousand movers each. The rehearsal
//! appends each mover to the pencils that it lies in, and each pencil is then sorted and swept by
//! one worker. So memory is written once and read once, in long runs, and every step that jumps
//! about happens in the cache. A mover too large for a pencil, and a pencil too crowded to sweep,
//! go to a tree instead.

mod bins;
mod crowd;
mod plan;
mod sweep;

pub use bins::{Bins, Entry, Sightings};
pub use plan::Plan;

use super::narrow::{Findings, Narrow};
use super::roster::Roster;
use crate::physics::contacts::TOUCHES_MAX;
use crate::store::{BLOCK_ROWS, Store};
use crate::{Bounds, memory};
use crowd::Crowd;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use sweep::{Crowded, Sweep};

#[derive(Default)]
pub struct Grid {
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
struct Jam {
    /// In ascending order.
    pencils: Vec<usize>,
    /// By number. Empty if there is no jam.
    is_caught: Vec<bool>,
}

impl Grid {
    /// Plans this tick's pencils. Each of the bins has yet to be reset.
    pub fn prepare(
        &mut self,
        store: &Store,
        roster: &Roster,
        bounds: Option<Bounds>,
        workers: usize,
    ) -> (&Plan, &mut [Bins]) {
        self.plan = Plan::new(store, roster, bounds);
        self.bins.resize_with(workers, Bins::default);
        self.sweepers.resize_with(workers, Sweeper::default);
        (&self.plan, &mut self.bins)
    }

    /// Adds the contacts between movers to those that `findings` already has.
    pub fn detect(&mut self, narrow: &Narrow, findings: &mut [Findings]) {
        let mut apart: Vec<Entry> =
            self.bins.iter().flat_map(|bins| &bins.giants).copied().collect();
        let giants = Crowd::new(narrow, &apart);
        let known: Vec<usize> = findings.iter().map(|it| it.contacts.len()).collect();
        let pencils = self.sweep_all(narrow, &giants, &Jam::default(), findings, &known);
        if pencils.is_empty() {
            if !giants.is_empty() {
                giants.meet_within(narrow, findings);
            }
            return;
        }
        // Starting over is simpler than taking back what was found of the movers that are caught.
        let mut is_caught = vec![false; narrow.pages() * BLOCK_ROWS];
        for entry in pencils.iter().flat_map(|pencil| parts(&self.bins, *pencil)).flatten() {
            if !std::mem::replace(&mut is_caught[entry.number().0 as usize], true) {
                memory::push_or_fail_tick(&mut apart, *entry);
            }
        }
        self.sweep_all(narrow, &giants, &Jam { pencils, is_caught }, findings, &known);
        Crowd::new(narrow, &apart).meet_within(narrow, findings);
    }

    /// Finds the contacts of the movers outside `jam`. Returns any other pencils that are crowded.
    fn sweep_all(
        &mut self,
        narrow: &Narrow,
        giants: &Crowd,
        jam: &Jam,
        findings: &mut [Findings],
        known: &[usize],
    ) -> Vec<usize> {
        let Self { plan, bins, sweepers } = self;
        let next = AtomicUsize::new(0);
        let workers = (sweepers, findings, known).into_par_iter().flat_map_iter(
            |(sweeper, findings, known)| {
                let _span = crate::spans::work("sweep");
                findings.reset(narrow.pages(), *known);
                let pencils = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                    .take_while(|it| *it < plan.pencils());
                let crowded =
                    pencils.filter(|it| jam.pencils.binary_search(it).is_err()).filter(|&pencil| {
                        let swept = sweeper.sweep.run(
                            plan,
                            pencil,
                            parts(bins, pencil),
                            &mut sweeper.pairs,
                        );
                        swept.and_then(|()| sweeper.meet(narrow, giants, jam, findings)).is_err()
                    });
                crowded.collect::<Vec<_>>()
            },
        );
        let mut crowded: Vec<usize> = workers.collect();
        crowded.sort_unstable();
        crowded
    }
}

fn parts(bins: &[Bins], pencil: usize) -> impl Iterator<Item = &[Entry]> + Clone {
    bins.iter().map(move |bins| &bins.pencils[pencil][..])
}

impl Sweeper {
    /// Takes the pencil that was just swept through the narrow phase.
    #[inline(never)]
    fn meet(
        &mut self,
        narrow: &Narrow,
        giants: &Crowd,
        jam: &Jam,
        findings: &mut Findings,
    ) -> Result<(), Crowded> {
        let entries = self.sweep.entries();
        let pair = |[a, b]: [u32; 2]| [&entries[a as usize], &entries[b as usize]];
        let is_caught = |entry: &Entry| jam.is_caught.get(entry.number().0 as usize) == Some(&true);
        if !jam.pencils.is_empty() {
            self.pairs.retain(|places| !pair(*places).into_iter().all(is_caught));
        }
        let (contacts_before, found_before) = (findings.contacts.len(), findings.len());
        narrow.meet_pairs(entries, &self.pairs, findings);
        if findings.len() - found_before > entries.len() * TOUCHES_MAX / 2 {
            // All that is found will be thrown away, and meanwhile must not pile up.
            findings.reset(narrow.pages(), contacts_before);
            return Err(Crowded);
        }
        if !giants.is_empty() {
            giants.meet_outsiders(
                narrow,
                entries,
                |it| !it.are_both_guests(it) && !is_caught(it),
                findings,
            );
        }
        Ok(())
    }
}
