//! Entities with a `Transform` and a `Motion`.
//!
//! 1. [`Movers::rehearse`] works out where the laws, the obstacles and the bounds take each one,
//!    and files that in the grid. It is the only stage that can fail.
//! 2. [`Movers::detect`] finds the pairs that touch there, and what each pair does to its two.
//! 3. [`Movers::commit`] writes poses and velocities, with those pushes applied.
//!
//! No tick uses what the one before it found, so spawning, teleporting and
//! great speed cost no more than standing still.

mod balls;
mod commit;
mod confines;
mod grid;
mod law;
mod narrow;
mod overflow;
mod pushers;
mod pushes;
mod record;
mod rehearsal;
mod roster;
mod slide;

pub use pushers::Pusher;
pub use record::Record;

use super::colliders::Colliders;
use super::obstacles::Obstacles;
use crate::memory::{self, HighWaterMark};
use crate::space::Wrap;
use crate::store::Store;
use crate::{Bounds, Fault};
use commit::Commit;
use confines::Confines;
use grid::Grid;
use narrow::{Findings, Narrow};
use overflow::{Clearances, Overflow, earlier};
use rayon::prelude::*;
use rehearsal::Rehearsal;
use roster::{Roster, moves};

/// The stage that faults of movers are put down to.
const STAGE: &str = "motion";
/// Its entries in the grid and the copy of its id, with room to grow. Contacts are claimed apart.
const BUFFER_BYTES_A_MOVER: usize = 96;

#[derive(Default)]
pub struct Movers {
    roster: Roster,
    confines: Confines,
    clearances: Clearances,
    grid: Grid,
    /// One for each worker.
    findings: Vec<Findings>,
    buffers: HighWaterMark,
}

impl Movers {
    pub fn exist(store: &Store) -> bool {
        store.tables().any(|(_, table)| moves(table))
    }

    pub fn rehearse(
        &mut self,
        store: &Store,
        obstacles: &mut Obstacles,
        bounds: Option<Bounds>,
    ) -> Result<(), Fault> {
        self.confines = Confines::new(bounds);
        if !self.roster.refresh(store) {
            return Err(Fault::new(
                STAGE,
                None,
                "the colliding movers have too many different sets of components",
            ));
        }
        memory::or_fail_tick(self.buffers.raise_to(self.roster.movers * BUFFER_BYTES_A_MOVER));
        let free =
            store.tables().filter(|(_, table)| moves(table) && Colliders::of(table).is_none());
        let overflow = self.clearances.find_overflow(store, free.map(|(id, _)| id));
        if self.roster.movers > 0 {
            obstacles.refresh_statics(store);
            obstacles.refresh_bodies(store);
        }
        let (colliding_overflow, is_exhausted) = self.rehearse_colliding(store, obstacles, bounds);
        match earlier(overflow, colliding_overflow) {
            Some((entity, complaint)) => Err(Fault::new(STAGE, Some(entity), complaint)),
            None if is_exhausted => {
                Err(Fault::new(STAGE, None, "too many movers overlap too many static colliders"))
            }
            None => Ok(()),
        }
    }

    pub fn detect(&mut self, store: &Store, bounds: Option<Bounds>) {
        self.grid.detect(&Narrow::new(store, &self.roster, bounds), &mut self.findings);
    }

    pub fn contacts_found(&self) -> usize {
        self.findings.iter().map(Findings::len).sum()
    }

    /// Leaves the tick's contacts in `record`.
    pub fn commit(
        &mut self,
        store: &mut Store,
        obstacles: &Obstacles,
        bounds: Option<Bounds>,
        record: &mut Record,
    ) {
        let pages = &self.roster.pages;
        let commit = Commit { obstacles, confines: self.confines, pages, findings: &self.findings };
        for (id, table) in store.tables_mut().filter(|(_, table)| moves(table)) {
            let first_page = pages.partition_point(|page| page.table < id);
            commit.table(
                table,
                pages.get(first_page).is_some_and(|it| it.table == id).then_some(first_page),
            );
        }
        self.clearances.count_tick(store, bounds);
        record.replace(&mut self.findings, &self.roster, store, Wrap::new(bounds));
    }

    /// Also says whether the obstacles took more effort than a tick may.
    fn rehearse_colliding(
        &mut self,
        store: &Store,
        obstacles: &Obstacles,
        bounds: Option<Bounds>,
    ) -> (Option<Overflow>, bool) {
        let Self { roster, confines, grid, findings, .. } = self;
        // Equal shares, the same on every tick, keep each worker's buffers at their own size.
        let share = roster.pages.len().div_ceil(rayon::current_num_threads()).max(1);
        let workers = roster.pages.len().div_ceil(share);
        findings.resize_with(workers, Findings::default);
        let (plan, bins) = grid.prepare(store, roster, bounds, workers);
        let rehearsal = Rehearsal::new(store, obstacles, *confines, plan, roster.movers);

        let shares =
            (roster.pages.par_chunks_mut(share), bins, findings).into_par_iter().enumerate();
        let overflows = shares.map(|(worker, (pages, bins, findings))| {
            let _span = crate::spans::work("rehearse");
            bins.reset(plan);
            recycle(&mut findings.contacts);
            let pages = (worker * share..).zip(pages);
            pages
                .map(|(place, page)| rehearsal.run(place, page, bins, &mut findings.contacts))
                .fold(None, earlier)
        });
        (overflows.reduce(|| None, earlier), rehearsal.is_exhausted())
    }
}

/// Empties a buffer for another tick. One that a passing crowd left far too large is cut back.
fn recycle<T>(buffer: &mut Vec<T>) {
    const SPARE_MIN: usize = 1024;
    if buffer.capacity() > 8 * buffer.len() + SPARE_MIN {
        buffer.shrink_to(2 * buffer.len());
    }
    buffer.clear();
}
