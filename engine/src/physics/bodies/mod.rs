//! Rigid bodies. `docs/bodies.md` says what is modelled; this is the way of a tick.
//!
//! 1. [`active_set`]: who takes part. Edits and touches wake islands.
//! 2. [`pairs`], [`detect`]: the pairs that may touch, and their manifolds.
//! 3. [`solver`]: velocities and paths.
//! 4. [`outcome`], [`islands`]: the new poses, and who falls asleep.
//! 5. The commit, which alone changes the store or the [`BodyState`].
//!
//! Bodies are always taken by ascending slot, so that no result depends on their rows.

mod active_set;
mod body;
mod budget;
mod continuous;
mod crowd;
mod deflection;
mod detect;
mod graph;
mod immovables;
mod index;
mod islands;
mod joints;
mod kinematic;
mod manifold;
mod narrow;
mod object;
mod outcome;
mod pairs;
mod pending_step;
mod seams;
mod sensors;
mod sleep;
mod solver;
mod state;
mod stiffness;
mod track;
mod turning;

pub use active_set::FindMovers;
pub use joints::{JointForces, JointState, JointUpkeep};
pub use manifold::{Manifold, ManifoldPoint};
pub use sleep::Island;
pub use state::BodyState;

use super::contacts::Contact;
use super::obstacles::{Obstacles, has_bodies};
use super::remainders::{Remainder, Remainders};
use crate::components::{Physics, stored_pose};
use crate::error::Fault;
use crate::store::Store;
use crate::timings::Timings;
use active_set::ActiveSet;
use body::Reader;
use glam::Vec3;
use pending_step::PendingStep;

#[derive(Default)]
pub struct Bodies {
    state: BodyState,
    active: ActiveSet,
    pending: PendingStep,
}

impl Bodies {
    pub fn exist(store: &Store) -> bool {
        store.tables().any(|(_, table)| has_bodies(table))
    }

    /// Works out a tick, and changes nothing but caches. `movers` is `None` if there are none.
    pub fn stage(
        &mut self,
        store: &Store,
        obstacles: &mut Obstacles,
        remainders: &Remainders,
        movers: Option<FindMovers>,
        physics: Physics,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        let Self { state, active, pending } = self;
        let reader = Reader::new(store, physics.gravity, remainders);
        timings.time("body waking", || {
            obstacles.refresh_statics(store);
            active.update(store, &reader, &state.islands, &obstacles.statics, movers, physics)
        })?;
        pending.kinematic = None;
        if active.is_edited || !active.index.driven.is_empty() {
            let contacts = || kinematic::contacts(store, &reader, &active.index, obstacles);
            pending.kinematic = Some(timings.time("kinematic contacts", contacts)?);
        }
        pending.compute(
            state,
            active,
            &reader,
            active.immovables(&obstacles.statics),
            physics,
            timings,
        )
    }

    /// Follows a [`Self::stage`] that succeeded. No body may have changed rows since.
    pub fn commit(&mut self, store: &mut Store) {
        let Self { state, active, pending } = self;
        outcome::write(store, &active.awake, &pending.outcomes);
        outcome::write(store, &active.index.driven, &active.driven_outcomes);
        let have_islands_changed = pending.commit(state, &active.wakes);
        active.close(store, have_islands_changed);
    }

    /// Where the committed tick has left the bodies that have a remainder.
    pub fn remainders(&self, store: &Store, before: &Remainders) -> Vec<Remainder> {
        let Self { active, pending, .. } = self;
        let driven = active.driven.iter().map(|it| &it.object).zip(&active.driven_outcomes);
        let moved = active.objects.iter().zip(&pending.outcomes).chain(driven);
        let moved = moved.filter(|(object, outcome)| {
            object.remainder != Vec3::ZERO || outcome.position.remainder != Vec3::ZERO
        });
        let unmoved = before.others().iter().filter_map(|&(id, position)| {
            let location = store.locate(id)?;
            let table = Some(store.table(location.table)).filter(|it| has_bodies(it))?;
            Some((id, position.placed(stored_pose(table, location.row()).0)))
        });
        // Of two for one body, the first stays.
        let mut kept = Vec::from_iter(
            moved.map(|(object, outcome)| (object.id, outcome.position)).chain(unmoved),
        );
        kept.sort_by_key(|(id, _)| id.slot());
        kept.dedup_by_key(|(id, _)| *id);
        kept
    }

    pub fn drop_caches(&mut self) {
        (self.active, self.pending) = Default::default();
    }

    pub fn contacts(&self) -> impl Iterator<Item = Contact> {
        self.state.contacts()
    }

    pub fn contact_count(&self) -> usize {
        self.state.touching.iter().sum::<usize>()
            + self.state.kinematic.len()
            + self.state.crossings.len()
    }

    /// The most contacts that there are once the staged tick is committed.
    pub fn staged_contacts_max(&self) -> usize {
        self.contact_count() + self.pending.contact_count()
    }

    pub fn restored(state: BodyState) -> Self {
        Self { state, ..Self::default() }
    }

    pub fn state(&self) -> &BodyState {
        &self.state
    }
}
