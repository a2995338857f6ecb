//! A tick of the awake bodies, worked out and not yet committed.

use super::anchors::Anchors;
use super::cast::Cast;
use super::detect::{Detector, Page};
use super::islands::{self, Rest};
use super::not_finite;
use super::outcome::Outcome;
use super::pairs::Pairs;
use super::sleep::{self, Island};
use super::solver::Solver;
use super::state::{Reported, State};
use crate::memory::{self, HighWaterMark};
use crate::tick::Timings;
use crate::{Fault, Physics};
use glam::Vec3;
use rayon::prelude::*;

const BODIES_PER_JOB_MIN: usize = 256;
/// Its leaf of the tree, its velocities in the solver, and its outcome. Contacts are claimed apart.
const BUFFER_BYTES_A_BODY: usize = 384;

#[derive(Default)]
pub struct Draft {
    /// One for each awake body.
    pub outcomes: Vec<Outcome>,
    /// `None` if they are those of the last tick.
    pub kinematic: Option<Reported>,
    pages: Vec<Page>,
    /// Those that fall asleep.
    islands: Vec<Island>,
    rests: Vec<Rest>,
    rested: Vec<(u32, u8)>,
    dropped: u64,
    touching: usize,
    pairs: Pairs,
    solver: Solver,
    buffers: HighWaterMark,
}

impl Draft {
    pub fn contact_count(&self) -> usize {
        self.touching + self.kinematic.as_ref().map_or(0, |it| it.contacts.len())
    }

    pub fn work_out(
        &mut self,
        state: &State,
        cast: &Cast,
        anchors: Anchors,
        physics: Physics,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        if cast.bodies.is_empty() {
            *self = Self { kinematic: self.kinematic.take(), ..Self::default() };
            return Ok(());
        }
        memory::or_fail_tick(self.buffers.raise_to(cast.bodies.len() * BUFFER_BYTES_A_BODY));
        self.dropped = timings.time("body pairs", || self.pairs.find(&cast.parties));
        self.dropped += timings.time("body contacts", || self.detect(state, cast, anchors))?;
        let Self { solver, pages, .. } = self;
        timings.time("body batches", || solver.prepare(&cast.bodies, &cast.driven, pages, physics));
        timings.time("body solver", || solver.solve(physics));
        timings.time("body poses", || {
            self.touching = self.solver.report(&mut self.pages, physics);
            self.finish(state, cast, anchors)
        })?;
        self.islands.clear();
        self.rested.clear();
        if physics.sleep {
            timings.time("body sleep", || self.put_to_sleep(cast, anchors));
        }
        Ok(())
    }

    /// Returns whether an island woke or fell asleep.
    pub fn become_state(&mut self, state: &mut State, wakes: &[bool]) -> bool {
        std::mem::swap(&mut state.pages, &mut self.pages);
        std::mem::swap(&mut state.rested, &mut self.rested);
        (state.dropped, state.touching[0]) = (self.dropped, self.touching);
        if let Some(kinematic) = self.kinematic.take() {
            state.kinematic = kinematic;
        }
        let have_islands_changed = wakes.contains(&true) || !self.islands.is_empty();
        if have_islands_changed {
            let mut wakes = wakes.iter();
            state.islands.retain(|_| wakes.next() == Some(&false));
            state.islands.append(&mut self.islands);
            state.count_touching();
        }
        have_islands_changed
    }

    fn detect(&mut self, state: &State, cast: &Cast, anchors: Anchors) -> Result<u64, Fault> {
        let woken = state.islands.iter().zip(&cast.wakes).filter(|(_, wakes)| **wakes);
        let revived: Vec<_> = woken.map(|(island, _)| &island.manifolds[..]).collect();
        memory::or_fail_tick(memory::claim(revived.iter().map(|it| size_of_val(*it)).sum()));
        let revived = &Page::remembered(revived.concat());
        let (parties, pairs, previous) = (&cast.parties, &self.pairs, &state.pages);
        Detector { parties, pairs, anchors, previous, revived }.fill(&mut self.pages)
    }

    fn finish(&mut self, state: &State, cast: &Cast, anchors: Anchors) -> Result<(), Fault> {
        let bodies = cast.bodies.par_iter().enumerate().with_min_len(BODIES_PER_JOB_MIN);
        let finished = bodies.map(|(place, body)| {
            let solved = self.solver.solved(place, body);
            let rest = Rest::after(|| state.ticks_rested(body.party.id.slot()), body, &solved);
            (Outcome::new(body, solved, anchors), rest)
        });
        finished.unzip_into_vecs(&mut self.outcomes, &mut self.rests);
        match self.outcomes.iter().position(|outcome| !outcome.is_finite()) {
            Some(place) => Err(not_finite("body poses", cast.bodies[place].party.id)),
            None => Ok(()),
        }
    }

    fn put_to_sleep(&mut self, cast: &Cast, anchors: Anchors) {
        let ready = islands::ready_to_sleep(&self.rests, &self.pages);
        let mut island_of = vec![None; if ready.is_empty() { 0 } else { cast.bodies.len() }];
        for places in ready {
            let Some(island) = self.island(&places, cast, anchors) else { continue };
            for place in places.into_iter().map(|place| place as usize) {
                (self.outcomes[place], self.rests[place].ticks) =
                    (stopped(self.outcomes[place]), 0);
                island_of[place] = Some(self.islands.len());
            }
            self.islands.push(island);
        }
        if !self.islands.is_empty() {
            self.hand_over_manifolds(&island_of);
        }
        let rested = cast.parties.iter().zip(&self.rests).filter(|(_, rest)| rest.ticks > 0);
        self.rested.extend(rested.map(|(party, rest)| (party.id.slot(), rest.ticks)));
    }

    fn island(&self, places: &[u32], cast: &Cast, anchors: Anchors) -> Option<Island> {
        let places = places.iter().map(|place| *place as usize);
        let fingerprint = places.clone().try_fold(0u64, |sum, place| {
            let body = stopped(self.outcomes[place]).applied_to(&cast.bodies[place]);
            Some(sum.wrapping_add(sleep::fingerprint(&body, anchors)?))
        })?;
        let members = places.map(|place| cast.parties[place].id.to_bits()).collect();
        Some(Island { members, fingerprint, manifolds: Vec::new() })
    }

    fn hand_over_manifolds(&mut self, island_of: &[Option<usize>]) {
        for Page { manifolds, links, .. } in &mut self.pages {
            let mut islands = links.drain(..).map(|link| island_of[link.first as usize]);
            manifolds.retain(|manifold| {
                let island = islands.next().flatten();
                let Some(island) = island.map(|it| &mut self.islands[it]) else { return true };
                memory::or_fail_tick(memory::reserve(&mut island.manifolds, 1));
                island.manifolds.push(*manifold);
                false
            });
        }
    }
}

fn stopped(outcome: Outcome) -> Outcome {
    Outcome { linear: Vec3::ZERO, angular: Vec3::ZERO, ..outcome }
}
