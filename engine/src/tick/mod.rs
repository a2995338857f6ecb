//! One tick: the systems, then physics, as one transaction.

mod timings;

pub use timings::{Timing, Timings};

use crate::physics::Conditions;
use crate::{Fault, World};

/// The seconds that one tick stands for.
pub const DT: f32 = 1.0 / 60.0;

/// What a system works through.
pub struct Tick;

impl World {
    /// Runs one tick. If it fails, the world is as it was.
    pub fn step(&mut self) -> Result<(), Fault> {
        let pairs = self.watched_pairs();
        let conditions = Conditions {
            physics: self.get_resource().unwrap_or_default(),
            bounds: self.get_resource(),
        };
        self.physics.step(&mut self.store, conditions, &mut self.timings)?;
        self.tick += 1;
        pairs.inspect(|before| self.announce_contacts(before));
        Ok(())
    }

    /// How long each system and each stage of physics takes.
    pub fn timings(&self) -> Vec<Timing> {
        self.timings.all()
    }
}
