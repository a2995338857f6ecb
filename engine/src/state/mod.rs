//! Entities, resources and events, and the checked edits of them.
//!
//! Every edit is held to the same rules, whether it comes as JSON or as a Rust value, and one that
//! is refused has changed nothing. This layer knows nothing of physics or of systems.

mod block_pool;
mod bundle;
mod check;
mod dangling;
mod edit;
mod events;
mod feeds;
mod grid;
mod hash;
mod indexes;
mod lazy_index;
mod live_index;
mod members;
mod output;
mod precision;
mod program;
mod record_edits;
mod records;
mod registry;
mod resources;
pub mod rules;
mod series_spawns;
mod series_writes;
mod shared_indexes;
mod spawn;
mod styles;
mod transaction;
mod transfer;
mod typed;
mod unsettled;
mod word_column;

pub use block_pool::BlockPool;
pub use bundle::Bundle;
pub use check::is_in_range;
pub use edit::EditOptions;
pub use events::{EventType, Subscription, TakenEvents};
pub use feeds::Event;
pub use grid::Grid;
pub use indexes::{Indexes, placed_count, points_of};
pub use lazy_index::Index;
pub use live_index::{Filing, LiveIndex, Nearby};
pub use members::{MemberWord, Members};
pub use precision::Provenance;
pub use program::{Origin, Output, ProgramState, SavedProgram};
pub use records::{Record, ResourceRecords};
pub use registry::{ActionKind, Registered, TypeKind, TypeRegistry};
pub use series_spawns::NewRows;
pub use styles::Palette;

use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::reflect::Texts;
use crate::store::{ComponentId, Location, Slots, Store};
use feeds::Feeds;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use unsettled::Unsettled;

/// All that a world is made of, but for what physics remembers.
pub struct State {
    pub(crate) registry: Arc<TypeRegistry>,
    pub(crate) store: Store,
    pub(crate) texts: Texts,
    /// Each resource's record, in the registry's order.
    pub(crate) resources: Vec<Option<Box<[u32]>>>,
    pub(crate) tick: u64,
    pub(crate) seed: u64,
    /// How many requests have used generators without a seed.
    pub(crate) draws: u64,
    pub(crate) max_entities: usize,
    pub(crate) feeds: Feeds,
    pub(crate) block_pool: BlockPool,
    pub(crate) indexes: Indexes,
    program: Option<Arc<dyn ProgramState>>,
    output: Output,
    unsettled: Unsettled,
    /// What each winner of a program's last claims has won. It lasts for part of one tick.
    pub wins: FxHashMap<EntityId, EntityId>,
}

impl State {
    pub(crate) const ENTITIES_MAX: usize = 1 << 28;

    pub(crate) fn new(registry: Arc<TypeRegistry>, seed: u64, max_entities: usize) -> Self {
        let resources = registry.resources().iter();
        Self {
            store: Store::new(registry.layout().clone(), Slots::default()),
            texts: registry.texts().clone(),
            resources: resources
                .map(|it| (!it.is_optional).then(|| it.description.default.clone()))
                .collect(),
            tick: 0,
            seed,
            draws: 0,
            max_entities: max_entities.min(Self::ENTITIES_MAX),
            feeds: Feeds::default(),
            block_pool: BlockPool::default(),
            indexes: Indexes::default(),
            program: None,
            output: Output::default(),
            unsettled: Unsettled::default(),
            wins: FxHashMap::default(),
            registry,
        }
    }

    /// The types that it can hold.
    pub fn registry(&self) -> &TypeRegistry {
        &self.registry
    }

    /// Carries on counting from `tick`.
    pub fn set_tick(&mut self, tick: u64) {
        self.tick = tick;
    }

    /// Refuses an id that names no entity.
    pub fn check_exists(&self, entity: EntityId) -> Result<()> {
        self.locate(entity).map(drop)
    }

    pub(crate) fn locate(&self, entity: EntityId) -> Result<Location> {
        self.store.locate(entity).ok_or_else(|| Error::no_entity(entity))
    }

    /// It is an error if the entity lacks the component.
    #[inline(always)]
    fn locate_with(&self, entity: EntityId, component: ComponentId) -> Result<Location> {
        let location =
            self.store.locate(entity).filter(|it| self.store.table(it.table).has(component));
        location.ok_or_else(|| self.lacking(entity, component))
    }

    #[cold]
    fn lacking(&self, entity: EntityId, component: ComponentId) -> Error {
        let name = &self.registry.description(component).name;
        match self.store.locate(entity) {
            Some(_) => Error::invalid(format!("entity {entity} has no {name}")),
            None => Error::no_entity(entity),
        }
    }
}

/// The copy has no feeds, output or indexes, and is in no transaction.
impl Clone for State {
    fn clone(&self) -> Self {
        Self {
            registry: self.registry.clone(),
            store: self.store.clone(),
            texts: self.texts.clone(),
            resources: self.resources.clone(),
            feeds: Feeds::default(),
            block_pool: BlockPool::default(),
            indexes: Indexes::default(),
            program: self.program.clone(),
            output: Output::default(),
            unsettled: Unsettled::default(),
            wins: FxHashMap::default(),
            ..*self
        }
    }
}
