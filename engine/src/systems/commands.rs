//! What the entities of one block ask for, besides changing their components.

use crate::entity::EntityId;
use crate::error::Error;

/// An entity to blame if there is one, and the cause.
pub type Failure = (Option<EntityId>, Error);

/// The one whose entity has the lower slot.
pub fn earlier(first: Option<Failure>, second: Option<Failure>) -> Option<Failure> {
    first.into_iter().chain(second).min_by_key(|(entity, _)| entity.map(EntityId::slot))
}

/// An edit that waits until every system has run.
pub struct Deferred<E> {
    pub system: &'static str,
    pub entity: Option<EntityId>,
    pub edit: E,
}

pub struct Commands<E> {
    pub system: &'static str,
    /// Stands for the world's seed, the tick, the system and the pass.
    pub seed: u64,
    pub deferred: Vec<Deferred<E>>,
    pub failure: Option<Failure>,
    /// The entity in hand, to blame for a panic.
    pub current: Option<EntityId>,
}
