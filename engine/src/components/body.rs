//! Rigid bodies, and what acts on them.

use super::builtin::{Builtin, word_in};
use crate::reflect::Reflect;
use crate::store::{Column, ColumnKey};
use glam::Vec3;

/// Makes a shape a rigid body.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct RigidBody {
    /// "dynamic" obeys forces and contacts, "fixed" stays, "kinematic" follows its velocities.
    pub kind: BodyKind,
    /// In metres a second, in the world's frame.
    pub linear_velocity: Vec3,
    /// In radians a second, in the world's frame.
    pub angular_velocity: Vec3,
    /// In kilograms.
    #[throng(range = 1e-12..=1e18)]
    pub mass: f32,
    /// Coulomb's coefficient. A pair uses the mean of its two.
    #[throng(range = 0.0..=f32::MAX)]
    pub friction: f32,
    /// The share of its speed that a bounce keeps. A pair uses the larger of its two.
    #[throng(range = 0.0..=1.0)]
    pub restitution: f32,
    /// The rate, per second, at which the linear velocity decays.
    #[throng(range = 0.0..=f32::MAX)]
    pub linear_damping: f32,
    /// The rate, per second, at which the angular velocity decays.
    #[throng(range = 0.0..=f32::MAX)]
    pub angular_damping: f32,
    /// Multiplies gravity for this body.
    pub gravity_scale: f32,
}

impl RigidBody {
    /// Its only one, so that a field is at the same word of the column as of the record.
    pub(crate) const COLUMN: ColumnKey = Self::ID.column(0);
    pub(crate) const KIND: usize = Self::word("kind");
    pub(crate) const LINEAR_VELOCITY: usize = Self::word("linear_velocity");
    pub(crate) const ANGULAR_VELOCITY: usize = Self::word("angular_velocity");

    pub(crate) const fn word(field: &str) -> usize {
        word_in::<Self>(Self::COLUMN, field)
    }

    /// The kind of the body in a row of [`Self::COLUMN`].
    #[inline]
    pub(crate) fn kind_at(column: &Column, row: usize) -> BodyKind {
        let (word, others) = (column.word(row, Self::KIND), [BodyKind::Fixed, BodyKind::Kinematic]);
        others.into_iter().find(|kind| *kind as u32 == word).unwrap_or(BodyKind::Dynamic)
    }

    /// A body that never moves.
    pub fn fixed() -> Self {
        Self { kind: BodyKind::Fixed, ..Self::default() }
    }
}

impl Default for RigidBody {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            linear_velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            mass: 1.0,
            friction: 0.5,
            restitution: 0.0,
            linear_damping: 0.0,
            angular_damping: 0.0,
            gravity_scale: 1.0,
        }
    }
}

/// What moves a [`RigidBody`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum BodyKind {
    /// Gravity, forces and contacts.
    #[default]
    #[throng(name = "dynamic")]
    Dynamic,
    /// Nothing.
    #[throng(name = "fixed")]
    Fixed,
    /// Its own velocities, and edits of its pose.
    #[throng(name = "kinematic")]
    Kinematic,
}

/// Pushes a dynamic body at its centre, and twists it, on every tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct Force {
    /// In newtons, in the world's frame.
    pub vector: Vec3,
    /// In newton metres, in the world's frame.
    pub torque: Vec3,
}

/// Kicks a dynamic body at its centre on the next tick, and then reads zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct Impulse {
    /// In newton seconds, in the world's frame.
    pub vector: Vec3,
    /// The angular momentum that it adds, in newton metre seconds, in the world's frame.
    pub angular: Vec3,
}

/// How rigid bodies are stepped.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Physics {
    /// In metres a second squared.
    pub gravity: Vec3,
    /// The fewest solver steps in each tick. Bodies that bear a great load take more.
    #[throng(range = 1..=64)]
    pub substeps: u32,
    /// Whether bodies at rest stop being simulated until something disturbs them.
    pub sleep: bool,
}

impl Default for Physics {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, -9.81, 0.0), substeps: 4, sleep: true }
    }
}
