//! What the interpreters of the model language need besides the state.

use super::{Tick, World};
use crate::entity::EntityId;
use crate::error::{Error, Fault, Result};
use crate::physics::Placed;
use crate::state::{Origin, State};
use crate::systems::{Block, Failure, WordAccess, earlier};
use parking_lot::Mutex;

impl World {
    /// Runs a system between ticks, as one transaction. It must defer nothing.
    #[doc(hidden)]
    pub fn run_once(
        &mut self,
        name: &'static str,
        run: impl FnOnce(&mut Tick) -> Result<()>,
    ) -> Result<(), Fault> {
        self.transaction(|world| {
            let (mut deferred, mut placed) = (Vec::new(), Placed::default());
            let mut tick = Tick::new(world, name, &mut deferred, &mut placed);
            let outcome = run(&mut tick);
            tick.finish(outcome)
        })
    }
}

impl Tick<'_> {
    #[doc(hidden)]
    pub fn state_mut(&mut self) -> &mut State {
        &mut self.world.state
    }

    /// Fails the tick, and returns the error for the system to pass on.
    #[doc(hidden)]
    pub fn fail(&mut self, entity: Option<EntityId>, error: Error) -> Error {
        self.failure.insert((entity, error)).1.clone()
    }

    /// Runs `kernel` on each block of the entities that fit `access`. A value that it writes and
    /// that breaks a rule is blamed on `origin`.
    #[doc(hidden)]
    pub fn for_each_block<R: Send>(
        &mut self,
        access: &WordAccess,
        origin: Origin,
        kernel: impl Fn(&mut Block) -> Result<R, Failure> + Sync,
    ) -> Result<Vec<R>> {
        let failed = Mutex::new(None);
        let note = |failure| {
            let mut failed = failed.lock();
            *failed = earlier(failed.take(), Some(failure));
        };
        let results = self.run(&access.columns, |block, _| kernel(block).map_err(note).ok());
        let broken = self
            .failure
            .take()
            .map(|(entity, error)| (entity, self.world.state.explain(origin, error)));
        match earlier(failed.into_inner(), broken) {
            Some((entity, error)) => Err(self.fail(entity, error)),
            None => Ok(results?.into_iter().flatten().collect()),
        }
    }
}
