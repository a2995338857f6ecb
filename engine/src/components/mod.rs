//! The components, resources and events that the engine itself acts on, and readers of their
//! columns.

mod body;
mod bounds;
mod builtin;
mod cell;
mod collider;
mod colliders;
mod contact_events;
mod controls;
mod geometry;
mod joint;
mod limits;
mod looks;
mod map_origin;
mod motion;
mod transform;

pub use body::{BodyKind, Force, Impulse, Physics, RigidBody};
pub use bounds::{Bounds, BoundsMode};
pub use builtin::{Builtin, word_in};
pub use cell::Cell;
pub use collider::{Collider, ColliderKind};
pub use colliders::{BoundingSpheres, COLLIDING, Colliders, stored_pose, stored_velocities};
pub use contact_events::{ContactEnded, ContactStarted};
pub use controls::{Button, ButtonAction, Slider, SliderAction};
pub use geometry::{GEOMETRY, Geometry};
pub use joint::{Joint, JointKind};
pub use looks::{Capsule, Cuboid, Material, Model, Sphere, Tag};
pub use map_origin::MapOrigin;
pub use motion::Motion;
pub use transform::Transform;

use crate::reflect::{Description, Texts};
use crate::store::ComponentId;

macro_rules! builtins {
    ($($component:ident),*) => {
        enum Order { $($component),* }

        $(impl Builtin for $component {
            const ID: ComponentId = ComponentId(Order::$component as u8);
        })*

        /// In the order of their ids, which is the order that a catalog must begin with.
        pub const BUILTIN_COMPONENTS: &[fn(&Texts) -> Description] =
            &[$(Description::of::<$component>),*];
    };
}

builtins!(
    Transform, Sphere, Cuboid, Material, Tag, Model, Motion, Collider, RigidBody, Force, Impulse,
    Button, Slider, Capsule, Joint, Cell
);
