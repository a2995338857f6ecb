//! Where the rigid bodies are in the store, by kind and by slot. A cache, made again after an edit.

use super::body::Reader;
use super::immovables::ImmovableSet;
use crate::components::{BodyKind, stored_velocities};
use crate::entity::EntityId;
use crate::physics::obstacles::has_bodies;
use crate::store::{Location, Store};
use glam::Vec3;
use rayon::prelude::*;

#[derive(Default)]
pub struct BodyIndex {
    pub dynamic: Vec<(EntityId, Location)>,
    pub kinematic: Vec<(EntityId, Location)>,
    /// The kinematic bodies that have a velocity.
    pub driven: Vec<Location>,
    /// The other kinematic bodies, and the fixed ones.
    pub fixed: ImmovableSet,
}

impl BodyIndex {
    pub fn refresh(&mut self, store: &Store, reader: &Reader) {
        let mut all = Vec::new();
        for (id, table) in store.tables().filter(|(_, table)| has_bodies(table)) {
            all.extend((0..table.len()).map(|row| (table.id(row), Location::new(id, row))));
        }
        all.par_sort_by_key(|(id, _)| id.slot());

        self.dynamic.clear();
        self.kinematic.clear();
        self.driven.clear();
        let mut fixed = Vec::new();
        for (id, location) in all {
            match reader.kind(location) {
                Some(BodyKind::Dynamic) => self.dynamic.push((id, location)),
                Some(BodyKind::Kinematic) => {
                    self.kinematic.push((id, location));
                    if velocities(store, location) == [Vec3::ZERO; 2] {
                        fixed.push(reader.body(location).object);
                    } else {
                        self.driven.push(location);
                    }
                }
                _ => fixed.push(reader.body(location).object),
            }
        }
        self.fixed.replace(fixed);
    }
}

/// Linear and angular, as they are stored.
pub fn velocities(store: &Store, location: Location) -> [Vec3; 2] {
    stored_velocities(store.table(location.table), location.row())
}

/// The place of `entity` in a list that is by slot.
pub fn find(list: &[(EntityId, Location)], entity: EntityId) -> Option<usize> {
    let place = list.binary_search_by_key(&entity.slot(), |(id, _)| id.slot()).ok()?;
    (list[place].0 == entity).then_some(place)
}
