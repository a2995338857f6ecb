//! One mover's tick, for the few that are not taken eight at a time.

use super::law::FreeStep;
use crate::components::{Colliders, stored_pose};
use crate::entity::EntityId;
use crate::geometry::{Filter, MovingSolid};
use crate::lanes::{self, LANES};
use crate::physics::remainders::FinePosition;
use crate::store::Table;
use glam::Vec3;

/// In a tick, as a share of a mover's inner radius. Whatever moves no further than this cannot pass
/// its middle unseen, so it is enough to look where the tick ends. Anything faster is swept.
pub const SLOW_TRAVEL_MAX: f32 = 0.5;

/// Where a mover would go if nothing were in its way.
#[derive(Clone, Copy)]
pub struct Course {
    pub id: EntityId,
    pub filter: Filter,
    pub start: FinePosition,
    /// Its positions are offsets from `start.rounded`.
    pub moving: MovingSolid,
    /// In the world's frame.
    pub velocity: Vec3,
    pub is_idle: bool,
}

/// Where it does go.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// Within the bounds.
    pub end: FinePosition,
    /// The straight way there, which runs on across a wrapping edge.
    pub path: Vec3,
    pub velocity: Vec3,
    /// It overlaps an obstacle, and has yet to leave it.
    pub is_embedded: bool,
}

impl Course {
    /// `step` is that of the row's group.
    #[inline]
    pub fn new(
        table: &Table,
        colliders: Colliders,
        row: usize,
        step: &FreeStep,
        start: FinePosition,
    ) -> Self {
        let (id, lane) = (table.id(row), row % LANES);
        let (path, rotation) = (step.path.lane(lane), step.rotation.lane(lane));
        let mut moving =
            MovingSolid::straight(colliders.solid(row, start.remainder + path, rotation), path);
        if moving.end.shape.turning_radius() > 0.0 && colliders.turns(row) {
            moving = moving.turning(stored_pose(table, row).1, rotation);
        }
        Self {
            id,
            filter: colliders.filter(row),
            start,
            moving,
            velocity: rotation * step.linear.lane(lane),
            is_idle: lanes::to_bits(step.is_active) >> lane & 1 == 0,
        }
    }

    /// The same mover, with another path and velocity.
    #[must_use]
    pub fn redirected(self, path: Vec3, velocity: Vec3) -> Self {
        let moving = self.moving.along(path).ending_at(self.start.remainder + path);
        Self { moving, velocity, ..self }
    }

    /// Whether something that moves so far in a tick must be swept to meet this mover.
    pub fn is_fast(&self, travel: f32) -> bool {
        travel > SLOW_TRAVEL_MAX * self.moving.end.shape.inner_radius()
    }
}
