//! Making a world, and saving it.

use super::setup::Setup;
use super::{Catalog, World};
use crate::error::{Error, Result, catch_panic};
use crate::memory;
use crate::physics::PhysicsPipeline;
use crate::save::{OpenedSave, Snapshot};
use crate::state::{Indexes, SavedProgram, State};
use crate::timings::Timings;
use std::sync::Arc;

impl World {
    /// The most entities that any world can hold.
    pub const ENTITIES_MAX: usize = State::ENTITIES_MAX;

    /// A world at tick 0.
    pub fn new(catalog: impl Into<Arc<Catalog>>, setup: &Setup) -> Result<Self> {
        let catalog = catalog.into();
        catalog.check()?;
        let unknown = || Error::unknown("scenario", &setup.scenario, catalog.scenario_names());
        let scenario =
            catalog.scenarios.iter().find(|it| it.name == &setup.scenario).ok_or_else(unknown)?;
        let state = State::new(catalog.registry.clone(), setup.seed, setup.max_entities);
        let mut world = Self::of(catalog.clone(), (state, PhysicsPipeline::default()));
        world.state.configure_what_is_complete(&setup.settings)?;
        catch_panic(|| {
            (scenario.populate)(&mut world, setup.count.unwrap_or(scenario.default_count))
        })
        .map_err(|error| error.at(format_args!("scenario {}", scenario.name)))?;
        world.state.configure(&setup.settings)?;
        Ok(world)
    }

    /// The world that [`Snapshot::write_to`] wrote: the same ids, the same tick and the same
    /// future.
    pub fn load(
        catalog: impl Into<Arc<Catalog>>,
        save: &[u8],
        max_entities: usize,
    ) -> Result<Self> {
        Self::load_with(save, max_entities, |program| match program {
            Some(_) => Err(Error::invalid("the save holds a program, which `Program::load` runs")),
            None => Ok(catalog.into()),
        })
    }

    /// `catalog` is given the save's program, if it has one.
    #[doc(hidden)]
    pub fn load_with(
        save: &[u8],
        max_entities: usize,
        catalog: impl FnOnce(Option<SavedProgram>) -> Result<Arc<Catalog>>,
    ) -> Result<Self> {
        let mut save = OpenedSave::new(save)?;
        let catalog = catalog(save.take_program())?;
        catalog.check()?;
        let loaded = save.restore(catalog.registry.clone(), max_entities)?;
        Ok(Self::of(catalog, loaded))
    }

    /// A copy for another catalog, with no program, and notes for the user. Unless it `may_lose`
    /// some, a value that the new types have no place for is an error.
    #[doc(hidden)]
    pub fn migrated(&self, catalog: Arc<Catalog>, may_lose: bool) -> Result<(Self, Vec<String>)> {
        catalog.check()?;
        let (state, notes) = self.state.transferred(catalog.registry.clone(), may_lose)?;
        memory::claim(self.physics.state_bytes())?;
        Ok((Self::of(catalog, (state, self.physics.clone())), notes))
    }

    /// Copies the whole state. This is the only part of a save that the world waits for.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.state, &self.physics)
    }

    /// Refuses if a snapshot and its writing would not fit in memory, even once the caches have
    /// made way.
    #[doc(hidden)]
    pub fn claim_snapshot(&mut self) -> Result<()> {
        let bytes = Snapshot::bytes_for(&self.state, &self.physics);
        memory::claim(bytes).or_else(|_| {
            self.physics.drop_caches();
            self.state.indexes = Indexes::default();
            memory::claim(bytes)
        })
    }

    /// Becomes `other`, but keeps its own feeds, whose events count as dropped. Returns what it
    /// was, which may be large enough to be worth dropping on another thread.
    #[doc(hidden)]
    pub fn replace_with(&mut self, mut other: Self) -> Self {
        other.state.feeds = std::mem::take(&mut self.state.feeds).emptied();
        std::mem::replace(self, other)
    }

    /// The same for a [migrated](Self::migrated) copy, in which the feeds' events still hold.
    #[doc(hidden)]
    pub fn continue_as(&mut self, mut copy: Self) -> Self {
        copy.state.feeds = std::mem::take(&mut self.state.feeds);
        std::mem::replace(self, copy)
    }

    fn of(catalog: Arc<Catalog>, (state, physics): (State, PhysicsPipeline)) -> Self {
        Self { catalog, state, physics, timings: Timings::default() }
    }
}
