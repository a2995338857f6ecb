//! What moves entities, and what stops them.
//!
//! A tick of physics has two halves. The first only reads the world: it works out what would
//! happen, and is where a tick can fail. The second writes that down, and cannot fail. So physics
//! never has anything to undo.

mod bodies;
mod contact_list;
mod contacts;
mod copies;
mod drive;
mod events;
mod movers;
mod obstacles;
mod placed;
mod remainders;
mod surroundings;
mod union_find;

pub use bodies::{BodyState, Island, JointForces, JointState, Manifold, ManifoldPoint};
pub use contact_list::ContactList;
pub use contacts::Contact;
pub use movers::MoverContacts;
pub use placed::Placed;
pub use remainders::{FinePosition, Remainders};

use crate::components::{Bounds, Physics};
use crate::error::{Fault, Result, catch_panic};
use crate::memory;
use crate::state::State;
use crate::store::Store;
use crate::timings::Timings;
use bodies::{Bodies, FindMovers, JointUpkeep};
use contacts::{ANNOUNCED_CONTACT_BYTES, ContactBudget, Pair};
use copies::Tiling;
use movers::{Environment, Movers};
use obstacles::{Obstacles, UnmovingSource};
use remainders::MoverRemainders;
use std::sync::OnceLock;

/// The resources that physics obeys, and what is wanted of it.
#[derive(Clone, Copy)]
struct Conditions {
    physics: Physics,
    bounds: Option<Bounds>,
    /// Whether the contacts will be turned into events, which takes memory after the commit.
    announces_contacts: bool,
}

/// All that physics keeps from tick to tick. The obstacles, the movers and the sorted contacts
/// are caches, and so is all of the bodies but their [`BodyState`]. The rest is saved.
#[derive(Default)]
pub struct PhysicsPipeline {
    obstacles: Obstacles,
    movers: Movers,
    bodies: Bodies,
    joints: JointUpkeep,
    mover_contacts: MoverContacts,
    /// Between colliders that have no motion of their own, since a system brought them together.
    static_contacts: Vec<Contact>,
    /// A cache of what those were found among, and those of the tick in hand if they may differ.
    static_source: Option<UnmovingSource>,
    staged_static_contacts: Option<(Vec<Contact>, UnmovingSource)>,
    remainders: Remainders,
    sorted_contacts: OnceLock<ContactList>,
}

impl PhysicsPipeline {
    /// A panic, or a lack of memory, is a fault of the stage that it happened in.
    pub fn step(
        &mut self,
        state: &mut State,
        placed: Placed,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        self.joints.run(state)?;
        let conditions = Conditions {
            physics: state.get_resource().unwrap_or_default(),
            bounds: state.get_resource(),
            announces_contacts: events::are_watched(state),
        };
        self.obstacles.drives.set(&state.registry.velocities);
        self.obstacles.tiling = Tiling::new(conditions.bounds);
        let store = &mut state.store;
        catch_panic(|| Ok(self.compute(store, placed, conditions, timings))).unwrap_or_else(
            |error| {
                self.drop_caches();
                Err(Fault::new(timings.last_begun(), None, error))
            },
        )?;
        let commit = || {
            self.commit(store, conditions, timings);
            Ok(())
        };
        catch_panic(commit).map_err(|error| {
            *self = Self::default();
            let cause = format!("{error}; some entities may already have moved");
            Fault::new(timings.last_begun(), None, cause)
        })
    }

    /// Changes nothing but caches.
    fn compute(
        &mut self,
        store: &Store,
        placed: Placed,
        conditions: Conditions,
        timings: &mut Timings,
    ) -> Result<(), Fault> {
        let (Self { obstacles, movers, remainders, .. }, bounds) = (&mut *self, conditions.bounds);
        remainders.prepare(store, &obstacles.drives);
        let has_movers = Movers::exist(store, &obstacles.drives);
        if has_movers {
            timings.time("motion", || movers.predict(store, obstacles, remainders, bounds))?;
            timings.time("detect", || {
                movers.detect(Environment { store, obstacles, remainders, bounds })
            })?;
        }
        self.staged_static_contacts = None;
        if !placed.is_empty() || !self.static_contacts.is_empty() {
            timings.time(placed::STAGE, || self.stage_static_contacts(store, placed))?;
        }
        let Self { obstacles, movers, bodies, remainders, .. } = self;
        if Bodies::exist(store) {
            let kinematic_movers: FindMovers =
                &|near| movers.kinematic_movers(store, remainders, near);
            let kinematic_movers = has_movers.then_some(kinematic_movers);
            bodies.stage(
                store,
                obstacles,
                remainders,
                kinematic_movers,
                conditions.physics,
                timings,
            )?;
        }
        if conditions.announces_contacts {
            let staged = self.staged_static_contacts.as_ref().map(|(contacts, _)| contacts);
            let of_statics = staged.unwrap_or(&self.static_contacts).len();
            let contacts = movers.contacts_found() + of_statics + bodies.staged_contacts_max();
            memory::or_fail_tick(memory::claim(contacts * ANNOUNCED_CONTACT_BYTES));
        }
        Ok(())
    }

    fn stage_static_contacts(&mut self, store: &Store, placed: Placed) -> Result<(), Fault> {
        self.obstacles.refresh_statics(store);
        self.obstacles.refresh_bodies(store);
        let source = self.obstacles.unmoving_source();
        if !placed.is_empty() || self.static_source.as_ref() != Some(&source) {
            let budget = ContactBudget::new(self.obstacles.len());
            let contacts = placed.contacts(&self.obstacles, &self.static_contacts, &budget)?;
            self.staged_static_contacts = Some((contacts, source));
        }
        Ok(())
    }

    fn commit(&mut self, store: &mut Store, conditions: Conditions, timings: &mut Timings) {
        let Self { obstacles, movers, bodies, mover_contacts, remainders, .. } = self;
        let of_movers = if Movers::exist(store, &obstacles.drives) {
            timings.time("resolve", || {
                movers.commit(store, obstacles, remainders, conditions.bounds, mover_contacts)
            })
        } else {
            (*movers, *mover_contacts) = Default::default();
            MoverRemainders::new()
        };
        let of_bodies = if Bodies::exist(store) {
            timings.time("body commit", || bodies.commit(store));
            bodies.remainders(store, remainders)
        } else {
            *bodies = Bodies::default();
            Vec::new()
        };
        remainders.replace(store, of_movers, of_bodies);
        if let Some((contacts, source)) = self.staged_static_contacts.take() {
            (self.static_contacts, self.static_source) = (contacts, Some(source));
        }
        self.sorted_contacts.take();
    }

    /// Frees all that is not state. The next tick makes it again.
    pub fn drop_caches(&mut self) {
        (self.obstacles, self.movers, self.static_source, self.sorted_contacts) =
            Default::default();
        self.bodies.drop_caches();
    }

    /// About how much a copy of its state takes.
    pub fn state_bytes(&self) -> usize {
        (self.mover_contacts.len() + self.static_contacts.len()) * size_of::<Contact>()
            + self.remainders.bytes()
            + self.body_state().bytes()
    }

    pub fn restored(
        mover_contacts: MoverContacts,
        static_contacts: Vec<Contact>,
        remainders: Remainders,
        bodies: BodyState,
    ) -> Self {
        let bodies = Bodies::restored(bodies);
        Self { mover_contacts, static_contacts, remainders, bodies, ..Self::default() }
    }

    pub fn static_contacts(&self) -> &[Contact] {
        &self.static_contacts
    }

    pub fn remainders(&self) -> &Remainders {
        &self.remainders
    }

    pub fn mover_contacts(&self) -> &MoverContacts {
        &self.mover_contacts
    }

    pub fn body_state(&self) -> &BodyState {
        self.bodies.state()
    }

    /// The pairs in contact, if some feed watches them.
    pub fn watched_pairs(&self, state: &State) -> Result<Option<Vec<Pair>>> {
        let claim = || memory::claim(self.contact_count() * ANNOUNCED_CONTACT_BYTES);
        events::are_watched(state).then(|| claim().map(|()| self.pairs())).transpose()
    }

    /// Sends the difference between what [`Self::watched_pairs`] gave `before` a tick and now.
    pub fn announce_contacts(&self, state: &mut State, before: &[Pair]) {
        events::announce(state, before, &self.pairs());
    }

    pub fn contacts(&self) -> Result<&ContactList> {
        if self.sorted_contacts.get().is_none() {
            memory::claim(self.contact_count() * size_of::<Contact>())?;
        }
        Ok(self.sorted_contacts())
    }

    fn pairs(&self) -> Vec<Pair> {
        self.sorted_contacts().all().iter().map(Contact::pair).collect()
    }

    fn sorted_contacts(&self) -> &ContactList {
        self.sorted_contacts.get_or_init(|| {
            let mut contacts = self.mover_contacts.contacts();
            contacts.reserve_exact(self.contact_count() - contacts.len());
            contacts.extend(&self.static_contacts);
            contacts.extend(self.bodies.contacts());
            ContactList::new(contacts)
        })
    }

    pub fn contact_count(&self) -> usize {
        self.mover_contacts.len() + self.static_contacts.len() + self.bodies.contact_count()
    }

    pub fn contacts_dropped(&self) -> u64 {
        self.body_state().dropped
    }
}

/// The copy has no caches.
impl Clone for PhysicsPipeline {
    fn clone(&self) -> Self {
        Self::restored(
            self.mover_contacts.clone(),
            self.static_contacts.clone(),
            self.remainders.clone(),
            self.body_state().clone(),
        )
    }
}
