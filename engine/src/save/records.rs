//! What physics remembers, as a save holds it: one list for each kind of record.
//!
//! Their fields are matched by name, as those of components are. So a later release may add a field
//! with a default, or a whole list, and needs no new format version.

use super::list::List;
use crate::entity::EntityId;
use crate::reflect::Reflect;
use glam::Vec3;

/// In place of an island or a colour.
pub const NONE: i32 = -1;
/// Counts go on from a save, and are shown as JavaScript numbers.
pub const COUNT_MAX: u64 = 1 << 53;

#[derive(Default)]
pub struct PhysicsRecords {
    pub contacts: Vec<ContactRecord>,
    pub manifolds: Vec<ManifoldRecord>,
    pub islands: Vec<IslandRecord>,
    pub sleepers: Vec<SleeperRecord>,
    pub resting: Vec<RestingRecord>,
    pub remainders: Vec<RemainderRecord>,
    pub joints: Vec<JointRecord>,
    /// Only one.
    pub dropped: Vec<DroppedRecord>,
}

impl PhysicsRecords {
    pub fn lists(&self) -> [&dyn List; 8] {
        let Self { contacts, manifolds, islands, sleepers, resting, remainders, joints, dropped } =
            self;
        [contacts, manifolds, islands, sleepers, resting, remainders, joints, dropped]
    }

    pub fn lists_mut(&mut self) -> [&mut dyn List; 8] {
        let Self { contacts, manifolds, islands, sleepers, resting, remainders, joints, dropped } =
            self;
        [contacts, manifolds, islands, sleepers, resting, remainders, joints, dropped]
    }
}

/// A contact that has no manifold.
#[derive(Default, Reflect)]
#[throng(name = "Contact")]
pub struct ContactRecord {
    pub source: ContactSource,
    pub entities: [EntityId; 2],
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub depth: f32,
}

#[derive(Clone, Copy, Default, PartialEq, Reflect)]
pub enum ContactSource {
    #[default]
    Movers,
    Kinematic,
    Statics,
    Sensors,
}

#[derive(Default, Reflect)]
#[throng(name = "Manifold")]
pub struct ManifoldRecord {
    pub entities: [EntityId; 2],
    /// The place of the island that it sleeps in.
    pub island: i32,
    pub normal: Vec3,
    pub offset: Vec3,
    pub point: Vec3,
    pub gap: f32,
    pub friction: f32,
    pub restitution: f32,
    pub friction_force: Vec3,
    pub friction_torque: Vec3,
    pub load: f32,
    pub colour: i32,
    pub is_touching: bool,
    pub point_count: u32,
    pub points: [PointRecord; 4],
}

#[derive(Default, Reflect)]
pub struct PointRecord {
    pub arm: Vec3,
    pub gap: f32,
    pub force: f32,
}

#[derive(Default, Reflect)]
#[throng(name = "Island")]
pub struct IslandRecord {
    /// The low half first.
    pub fingerprint: [u32; 2],
}

#[derive(Default, Reflect)]
#[throng(name = "Sleeper")]
pub struct SleeperRecord {
    pub entity: EntityId,
    pub island: i32,
}

/// An awake body that has been at rest for some ticks.
#[derive(Default, Reflect)]
#[throng(name = "Resting")]
pub struct RestingRecord {
    pub slot: u32,
    pub ticks: u32,
}

/// What rounding took from a position far from the origin.
#[derive(Default, Reflect)]
#[throng(name = "Remainder")]
pub struct RemainderRecord {
    pub entity: EntityId,
    /// Where the last tick left it. A coordinate that has been edited since has no remainder.
    pub position: Vec3,
    pub remainder: Vec3,
}

#[derive(Default, Reflect)]
#[throng(name = "JointState")]
pub struct JointRecord {
    pub entity: EntityId,
    pub force: Vec3,
    pub torque: Vec3,
    pub spring: f32,
    pub motor: f32,
    pub limits: [f32; 2],
    pub swing: f32,
    pub angle: f32,
    pub doublings: u32,
    pub ticks_left: u32,
}

/// How many contacts the last tick left out.
#[derive(Clone, Copy, Default, Reflect)]
#[throng(name = "Dropped")]
pub struct DroppedRecord {
    pub contacts: f64,
}

/// A record holds whatever bits a file had. They are checked when it is restored.
#[inline]
pub fn unchecked_id(bits: u64) -> EntityId {
    EntityId::new(bits as u32, (bits >> 32) as u32)
}
