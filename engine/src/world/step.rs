//! One tick, as one transaction: the systems, then what they deferred, then physics.

use super::{Tick, World};
use crate::error::{Fault, catch_panic};
use crate::physics::Placed;
use crate::state::BlockPool;
use crate::systems::Deferred;
use crate::timings::Timings;

impl World {
    /// Runs one tick. If it fails, the world is exactly as it was.
    pub fn step(&mut self) -> Result<(), Fault> {
        let tick = self.state.tick + 1;
        let refused = |cause: String| Fault { tick, ..Fault::new("step", None, cause) };
        if self.state.is_in_transaction() {
            return Err(refused("a world cannot step inside a transaction".into()));
        }
        self.state.indexes.count_tick();
        let pairs =
            self.physics.watched_pairs(&self.state).map_err(|error| refused(error.message))?;
        let mut timings = std::mem::take(&mut self.timings);
        let outcome = self.transaction(|world| {
            world.state.tick = tick;
            let placed = world.run_systems(&mut timings)?;
            world.physics.step(&mut world.state, placed, &mut timings)
        });
        timings.end_tick();
        self.timings = timings;
        outcome.map_err(|fault| Fault { tick, ..fault })?;
        pairs.inspect(|before| self.physics.announce_contacts(&mut self.state, before));
        Ok(())
    }

    /// Returns the colliders that they moved.
    fn run_systems(&mut self, timings: &mut Timings) -> Result<Placed, Fault> {
        let (mut deferred, mut placed) = (Vec::new(), Placed::default());
        self.state.wins.clear();
        for system in &self.catalog.clone().systems {
            let mut tick = Tick::new(self, system.name, &mut deferred, &mut placed);
            let outcome = timings.time(system.name, || catch_panic(|| (system.run)(&mut tick)));
            tick.finish(outcome)?;
        }
        // Buffers that this tick had no use for are freed.
        self.state.block_pool = BlockPool::default();
        self.state.settle()?;
        if !deferred.is_empty() {
            timings.time("deferred", || {
                deferred.into_iter().try_for_each(|Deferred { system, entity, edit }| {
                    catch_panic(|| edit(self)).map_err(|error| Fault::new(system, entity, error))
                })
            })?;
        }
        placed.add_edited(&self.state.store).map_err(|error| Fault::new("step", None, error))?;
        Ok(placed)
    }
}
