//! Rigid bodies. `docs/bodies.md` says what is modelled; this is the way of a tick.
//!
//! 1. [`cast`]: who takes part. Edits and touches wake islands.
//! 2. [`pairs`], [`detect`]: the pairs that may touch, and their manifolds.
//! 3. [`solver`]: velocities and paths.
//! 4. [`outcome`], [`islands`]: the new poses, and who falls asleep.
//! 5. The commit, which alone changes the store or the [`State`].
//!
//! Bodies are always taken by ascending slot, so that no result depends on their rows.

mod anchors;
mod backstop;
mod body;
mod budget;
mod cast;
mod crowd;
mod detect;
mod draft;
mod gather;
mod hierarchy;
mod islands;
mod kinematic;
mod manifold;
mod narrow;
mod outcome;
mod pairs;
mod party;
mod roster;
mod sleep;
mod solver;
mod state;

pub use state::SavedBodies;

use super::Contact;
use super::movers::Pusher;
use super::obstacles::Obstacles;
use crate::components::Builtin;
use crate::space::Tree;
use crate::store::Store;
use crate::tick::Timings;
use crate::{Fault, Physics, RigidBody};
use body::Reader;
use cast::Cast;
use draft::Draft;
use state::State;

/// Finds the colliding movers whose paths overlap an item of a tree, by ascending slot.
pub type FindMovers<'a> = &'a (dyn Fn(&Tree) -> Vec<Pusher> + Sync);

#[derive(Default)]
pub struct Bodies {
    state: State,
    cast: Cast,
    draft: Draft,
}

impl Bodies {
    pub fn exist(store: &Store) -> bool {
        store.tables().any(|(_, table)| table.has(RigidBody::ID))
    }

    /// Works out a tick, and changes nothing but caches. `movers` is `None` if there are none.
    pub fn stage(
        &mut self,
        store: &Store,
        obstacles: &mut Obstacles,
        movers: Option<FindMovers>,
        physics: Physics,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        let Self { state, cast, draft } = self;
        let reader = Reader::new(store, physics.gravity);
        timings.time("body waking", || {
            obstacles.refresh_statics(store);
            cast.call(store, &reader, &state.islands, &obstacles.statics, movers, physics)
        })?;
        draft.kinematic = None;
        if cast.is_edited || !cast.roster.driven.is_empty() {
            let contacts = || kinematic::contacts(store, &reader, &cast.roster, obstacles);
            draft.kinematic = Some(timings.time("kinematic contacts", contacts)?);
        }
        draft.work_out(state, cast, cast.anchors(&obstacles.statics), physics, timings)
    }

    /// Follows a [`Self::stage`] that succeeded. No body may have changed rows since.
    pub fn commit(&mut self, store: &mut Store) {
        let Self { state, cast, draft } = self;
        outcome::write(store, &cast.awake, &draft.outcomes);
        outcome::write(store, &cast.roster.driven, &cast.driven_outcomes);
        let have_islands_changed = draft.become_state(state, &cast.wakes);
        cast.close(store, have_islands_changed);
    }

    pub fn drop_caches(&mut self) {
        (self.cast, self.draft) = Default::default();
    }

    pub fn state_bytes(&self) -> usize {
        self.state.bytes()
    }

    pub fn contacts(&self) -> impl Iterator<Item = Contact> {
        self.state.contacts()
    }

    pub fn contact_count(&self) -> usize {
        self.state.touching.iter().sum::<usize>() + self.state.kinematic.contacts.len()
    }

    /// The most contacts that there are once the staged tick is committed.
    pub fn staged_contacts_max(&self) -> usize {
        self.contact_count() + self.draft.contact_count()
    }

    pub fn contacts_dropped(&self) -> u64 {
        self.state.dropped + self.state.kinematic.dropped
    }

    pub fn saved(&self) -> SavedBodies {
        self.state.saved()
    }

    /// `None` if no tick could have left this.
    pub fn restored(saved: SavedBodies) -> Option<Self> {
        Some(Self { state: State::restored(saved)?, ..Self::default() })
    }
}

fn not_finite(stage: &'static str, entity: crate::EntityId) -> Fault {
    Fault::new(stage, Some(entity), "its pose or velocity is no longer finite")
}
