//! One side of a contact.

use crate::components::RigidBody;
use crate::entity::EntityId;
use crate::geometry::{Aabb, Filter, Solid, length};
use crate::physics::obstacles::Obstacle;
use crate::physics::remainders::FinePosition;
use crate::time::DT;
use glam::Vec3;

/// Metres. Solids this close get a manifold, so that a contact is there before it is needed.
pub const MARGIN: f32 = 0.02;
/// Metres. How far ahead contacts are looked for: a tick at 240 m/s.
const PATH_MAX: f32 = 4.0;

/// All that finding contacts needs to know of a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CollisionObject {
    pub id: EntityId,
    pub motion_type: MotionType,
    /// At the start of the tick.
    pub solid: Solid,
    /// What rounding has taken from the centre of `solid`.
    pub remainder: Vec3,
    pub filter: Filter,
    /// How far it will move in this tick, if nothing is in its way.
    pub path: Vec3,
    /// How far turning may move its surface in this tick, in metres.
    pub swing: f32,
    pub friction: f32,
    pub restitution: f32,
    /// Zero unless it is dynamic and awake.
    pub inverse_mass: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotionType {
    /// With its place among the awake bodies.
    Dynamic(u32),
    /// An immovable that stays where it is.
    Static,
    /// With its place among the immovables that move.
    Kinematic(u32),
}

impl MotionType {
    /// Among the awake bodies, if it is one.
    #[inline]
    pub fn place(self) -> Option<usize> {
        match self {
            Self::Dynamic(place) => Some(place as usize),
            Self::Static | Self::Kinematic(_) => None,
        }
    }
}

impl CollisionObject {
    /// At rest, with the surface of a default body.
    #[inline]
    pub fn still(&Obstacle { id, solid, filter }: &Obstacle) -> Self {
        let RigidBody { friction, restitution, .. } = RigidBody::default();
        let (motion_type, path, swing) = (MotionType::Static, Vec3::ZERO, 0.0);
        Self {
            id,
            motion_type,
            solid,
            remainder: Vec3::ZERO,
            filter,
            path,
            swing,
            friction,
            restitution,
            inverse_mass: 0.0,
        }
    }

    #[inline]
    #[must_use]
    pub fn moving(self, motion_type: MotionType, linear: Vec3, angular: Vec3) -> Self {
        let swing = (length(angular) * DT).min(1.0) * self.solid.shape.turning_radius();
        let path = shortened(linear.clamp(Vec3::MIN, Vec3::MAX) * DT, PATH_MAX);
        Self { motion_type, path, swing: swing.min(PATH_MAX), ..self }
    }

    #[inline]
    pub fn position(&self) -> FinePosition {
        FinePosition { rounded: self.solid.center, remainder: self.remainder }
    }

    /// From its centre to the other's.
    #[inline]
    pub fn offset_to(&self, other: &Self) -> Vec3 {
        self.position().offset_to(other.position())
    }

    /// All that it may reach in this tick. Two that need a manifold have reaches that overlap.
    #[inline]
    pub fn reach(&self) -> Aabb {
        self.reach_along(self.path)
    }

    #[inline]
    pub fn reach_along(&self, path: Vec3) -> Aabb {
        self.solid.bounds().swept(path).grown(0.5 * MARGIN + self.swing)
    }

    /// Like [`Self::reach`], for a search among bounds that have no margin of their own.
    #[inline]
    pub fn wide_reach(&self) -> Aabb {
        self.reach().grown(0.5 * MARGIN)
    }
}

/// In the same direction, and no longer than `limit` along any axis.
#[inline]
pub fn shortened(path: Vec3, limit: f32) -> Vec3 {
    let longest = path.abs().max_element();
    if longest > limit { path * (limit / longest) } else { path }
}
