//! What a model can ask of a world.

use super::{Catalog, World};
use crate::entity::EntityId;
use crate::error::Result;
use crate::physics::Contact;
use crate::query::{Hit, Raycast, Selection, Selector};
use crate::reflect::Reflect;
use crate::state::State;
use crate::systems::{ReadOnly, copy_all};
use crate::timings::Timing;
use glam::Vec3;
use std::sync::Arc;

impl World {
    /// What this world can be made of.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// How many ticks have succeeded.
    pub fn tick(&self) -> u64 {
        self.state.tick()
    }

    /// The seed that this world's random numbers come from.
    pub fn seed(&self) -> u64 {
        self.state.seed()
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.state.entity_count()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many entities there may be.
    pub fn max_entities(&self) -> usize {
        self.state.max_entities
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: EntityId) -> bool {
        self.state.is_alive(entity)
    }

    /// Every entity, by ascending slot.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.state.store.slots().iter().map(|(entity, _)| entity)
    }

    /// One of an entity's components. It is an error if the entity lacks it.
    pub fn component<T: Reflect>(&self, entity: EntityId) -> Result<T> {
        self.state.component(entity)
    }

    /// A copy of the components of every entity that fits `A`, by ascending slot.
    ///
    /// ```
    /// # use throng_engine::*;
    /// # let world = World::new(Catalog::builtin(), &Setup::new("jump"))?;
    /// for (entity, (transform, sphere)) in world.query::<(&Transform, &Sphere)>()? {
    ///     println!("the top of {entity} is at {}", transform.position.y + sphere.radius);
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn query<A: ReadOnly>(&self) -> Result<Vec<(EntityId, A::Value)>> {
        copy_all::<A>(&self.state)
    }

    /// A resource, if the world has it.
    pub fn get_resource<T: Reflect>(&self) -> Option<T> {
        self.state.get_resource()
    }

    /// The contacts of the last tick, by ascending `a` and then `b`.
    pub fn contacts(&self) -> Result<&[Contact]> {
        Ok(self.physics.contacts()?.all())
    }

    /// Those of [`Self::contacts`] that have a selected entity on either side.
    #[doc(hidden)]
    pub fn selected_contacts(&self, selector: &Selector) -> Result<Vec<&Contact>> {
        let entities = Selection::new(&self.state, selector)?.ids();
        self.physics.contacts()?.of(&entities)
    }

    /// How many contacts the last tick had.
    pub fn contact_count(&self) -> usize {
        self.physics.contact_count()
    }

    /// At least how many contacts the last tick left out, because their colliders were too crowded.
    pub fn contacts_dropped(&self) -> u64 {
        self.physics.contacts_dropped()
    }

    /// The nearest collider on a ray, among those whose layer meets `mask`. Sensors count. A ray
    /// that starts inside wrapping bounds wraps round them, up to 100 times.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        mask: u32,
    ) -> Result<Option<Hit>> {
        Raycast { max_distance, mask }.one(&self.state, origin, direction, None)
    }

    /// A hash of the ids, components and resources. Within one version of the engine, equal worlds
    /// have equal hashes on every machine.
    pub fn hash(&self) -> u64 {
        self.state.hash()
    }

    /// How long each system and each stage of physics takes.
    pub fn timings(&self) -> Vec<Timing> {
        self.timings.all()
    }

    /// What queries, pictures and requests by name act on.
    #[doc(hidden)]
    pub fn state(&self) -> &State {
        &self.state
    }
}
