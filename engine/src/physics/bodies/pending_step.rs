//! A tick of the awake bodies, worked out and not yet committed.

use super::active_set::ActiveSet;
use super::body::Reader;
use super::continuous::ContinuousCollision;
use super::deflection::Deflections;
use super::detect::{ManifoldPage, NarrowPhase};
use super::immovables::Immovables;
use super::islands::{self, Rest};
use super::joints::{Links, Moving};
use super::outcome::{Outcome, not_finite};
use super::pairs::Pairs;
use super::sensors;
use super::sleep::{self, Island};
use super::solver::{Participants, Solver};
use super::state::BodyState;
use super::track::is_deflected;
use crate::components::Physics;
use crate::error::Fault;
use crate::memory::{self, HighWaterMark};
use crate::physics::contacts::Contact;
use crate::timings::Timings;
use glam::Vec3;
use parking_lot::Mutex;
use rayon::prelude::*;

const BODIES_PER_JOB_MIN: usize = 256;
/// Its leaf of the tree, its velocities in the solver, and its outcome. Contacts are claimed apart.
const BUFFER_BYTES_A_BODY: usize = 384;

#[derive(Default)]
pub struct PendingStep {
    /// One for each awake body.
    pub outcomes: Vec<Outcome>,
    /// `None` if they are those of the last tick.
    pub kinematic: Option<Vec<Contact>>,
    pages: Vec<ManifoldPage>,
    links: Links,
    /// Those that fall asleep.
    islands: Vec<Island>,

    rests: Vec<Rest>,
    crossings: Vec<Contact>,
    rested: Vec<(u32, u8)>,
    dropped: u64,
    touching: usize,
    pairs: Pairs,
    solver: Solver,
    buffers: HighWaterMark,
}

impl PendingStep {
    pub fn contact_count(&self) -> usize {
        self.touching + self.crossings.len() + self.kinematic.as_ref().map_or(0, Vec::len)
    }

    pub fn compute(
        &mut self,
        state: &BodyState,
        active: &ActiveSet,
        reader: &Reader,
        immovables: Immovables,
        physics: Physics,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        if active.bodies.is_empty() {
            *self = Self { kinematic: self.kinematic.take(), ..Self::default() };
            return Ok(());
        }
        memory::or_fail_tick(self.buffers.raise_to(active.bodies.len() * BUFFER_BYTES_A_BODY));
        self.dropped = timings.time("body pairs", || self.pairs.find(&active.objects))?;
        self.dropped += timings
            .time("body contacts", || self.detect(state, active, immovables, physics.substeps))?;
        let Self { solver, pages, links, .. } = self;
        timings.time("body batches", || {
            let moving = Moving { awake: &active.bodies, driven: &active.driven, reader };
            links.gather(&active.joints, &state.joints, moving, physics.substeps);
            let participants = Participants {
                bodies: &active.bodies,
                immovables: &active.driven,
                joints: &active.joints,
            };
            solver.prepare(participants, pages, links, physics.substeps);
        });
        timings.time("body solver", || solver.solve());
        timings.time("body poses", || {
            self.touching = self.solver.report(&mut self.pages);
            self.solver.report_joints(&mut self.links, &active.joints, physics.substeps);
            self.finish(state, active, reader, immovables)
        })?;
        self.islands.clear();
        self.rested.clear();
        if physics.sleep {
            timings.time("body sleep", || self.put_to_sleep(active, immovables));
        }
        Ok(())
    }

    /// Returns whether an island woke or fell asleep.
    pub fn commit(&mut self, state: &mut BodyState, wakes: &[bool]) -> bool {
        std::mem::swap(&mut state.pages, &mut self.pages);
        std::mem::swap(&mut state.rested, &mut self.rested);
        if !self.outcomes.is_empty() {
            std::mem::swap(&mut state.joints, &mut self.links.states);
        }
        state.crossings = std::mem::take(&mut self.crossings);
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

    fn detect(
        &mut self,
        state: &BodyState,
        active: &ActiveSet,
        immovables: Immovables,
        substeps: u32,
    ) -> Result<u64, Fault> {
        let woken = state.islands.iter().zip(&active.wakes).filter(|(_, wakes)| **wakes);
        let woken: Vec<_> = woken.map(|(island, _)| &island.manifolds[..]).collect();
        memory::or_fail_tick(memory::claim(woken.iter().map(|it| size_of_val(*it)).sum()));
        let woken = &ManifoldPage::for_lookup(woken.concat());
        let (objects, pairs, previous) = (&active.objects, &self.pairs, &state.pages);
        NarrowPhase {
            bodies: &active.bodies,
            objects,
            pairs,
            joints: &active.joints,
            immovables,
            previous,
            woken,
            substeps,
        }
        .fill(&mut self.pages)
    }

    fn finish(
        &mut self,
        state: &BodyState,
        active: &ActiveSet,
        reader: &Reader,
        immovables: Immovables,
    ) -> Result<(), Fault> {
        let guard = ContinuousCollision { immovables, joints: &active.joints };
        let bodies = active.bodies.par_iter().enumerate().with_min_len(BODIES_PER_JOB_MIN);
        let deflected = Mutex::new(Vec::new());
        let finished = bodies.map(|(place, body)| {
            let solved = self.solver.solved(place, body);
            let rest = Rest::after(|| state.ticks_rested(body.object.id.slot()), body, &solved);
            let is_deflected = is_deflected(&body.object, &solved);
            // A body with joints cannot wait alone.
            if is_deflected && !solved.has_joints() {
                deflected.lock().push(place);
            }
            let needs_guard = is_deflected || ManifoldPage::is_near_fixed(&self.pages, place);
            (Outcome::new(body, solved, needs_guard.then_some(guard)), rest)
        });
        finished.unzip_into_vecs(&mut self.outcomes, &mut self.rests);

        let mut deflected = deflected.into_inner();
        deflected.sort_unstable();
        let tracks = Deflections { active, reader, pairs: &self.pairs, immovables }
            .follow(&self.solver, deflected);
        for (place, solved) in tracks.waiting() {
            self.outcomes[place] = Outcome::new(&active.bodies[place], solved, Some(guard));
        }
        let sensed = self.pages.iter().flat_map(|page| &page.sensed).chain(&tracks.sensed);
        self.crossings = sensors::crossings(&Vec::from_iter(sensed), &tracks);
        match self.outcomes.iter().position(|outcome| !outcome.is_finite()) {
            Some(place) => Err(not_finite("body poses", active.bodies[place].object.id)),
            None => Ok(()),
        }
    }

    fn put_to_sleep(&mut self, active: &ActiveSet, immovables: Immovables) {
        let ready =
            islands::ready_to_sleep(&mut self.rests, &self.pages, &self.links, &active.joints);
        let mut island_of = vec![None; if ready.is_empty() { 0 } else { active.bodies.len() }];
        for places in ready {
            let Some(island) = self.island(&places, active, immovables) else { continue };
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
        let rested = active.objects.iter().zip(&self.rests).filter(|(_, rest)| rest.ticks > 0);
        self.rested.extend(rested.map(|(object, rest)| (object.id.slot(), rest.ticks)));
    }

    fn island(&self, places: &[u32], active: &ActiveSet, immovables: Immovables) -> Option<Island> {
        let places = places.iter().map(|place| *place as usize);
        let fingerprint = places.clone().try_fold(0u64, |sum, place| {
            let body = stopped(self.outcomes[place]).applied_to(&active.bodies[place]);
            Some(sum.wrapping_add(sleep::fingerprint(&body, immovables, &active.joints)?))
        })?;
        let members = places.map(|place| active.objects[place].id.to_bits()).collect();
        Some(Island { members, fingerprint, manifolds: Vec::new() })
    }

    fn hand_over_manifolds(&mut self, island_of: &[Option<usize>]) {
        for ManifoldPage { manifolds, edges, .. } in &mut self.pages {
            let mut islands = edges.drain(..).map(|edge| island_of[edge.first as usize]);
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
