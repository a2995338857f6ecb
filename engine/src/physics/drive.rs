//! What makes an entity a mover.

use crate::components::{Builtin, Motion, RigidBody, Transform};
use crate::store::{Table, WordAddress};

/// What says where the movers of a table go.
#[derive(Clone, Copy)]
pub enum Drive {
    Motion,
    /// Three numbers of a model's own component, which are a velocity in the world's frame.
    Velocity(WordAddress),
}

/// The fields that a catalog has declared to be velocities.
#[derive(Clone, Default)]
pub struct Drives(Vec<WordAddress>);

impl Drives {
    pub fn set(&mut self, velocities: &[WordAddress]) {
        velocities.clone_into(&mut self.0);
    }

    /// `None` if the table's entities are no movers.
    pub fn of(&self, table: &Table) -> Option<Drive> {
        if !table.has(Transform::ID) || table.has(RigidBody::ID) {
            return None;
        }
        if table.has(Motion::ID) {
            return Some(Drive::Motion);
        }
        self.0.iter().rfind(|it| table.has(it.column.component)).copied().map(Drive::Velocity)
    }
}
