//! All that a model may use. The root of the crate re-exports it.

pub use crate::components::{
    BodyKind, Bounds, BoundsMode, Button, ButtonAction, Capsule, Collider, ColliderKind, Cuboid,
    Force, Impulse, Joint, JointKind, Material, Model, Motion, Physics, RigidBody, Slider,
    SliderAction, Sphere, Tag, Transform,
};
pub use crate::entity::EntityId;
pub use crate::error::{Error, ErrorCode, Fault, Result};
pub use crate::lanes::Lanes;
pub use crate::physics::Contact;
pub use crate::query::Hit;
pub use crate::random::Random;
pub use crate::reflect::{Color, Reflect, Value};
pub use crate::save::Snapshot;
pub use crate::space::{Near, NearLanes, Neighbourhood, Survey};
pub use crate::state::Bundle;
pub use crate::systems::{Access, ReadOnly, Without};
pub use crate::time::DT;
pub use crate::timings::Timing;
pub use crate::world::{Catalog, Entity, Setup, Tick, World};
pub use glam::{EulerRot, Quat, Vec2, Vec3};
pub use serde_json;
