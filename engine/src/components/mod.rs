//! The components and resources that the engine itself acts on, and the rules between them.

mod body;
mod bounds;
mod collider;
mod controls;
mod looks;
mod motion;
pub mod rules;
mod transform;

pub use body::{BodyKind, Force, Impulse, Physics, RigidBody};
pub use bounds::{Bounds, BoundsMode};
pub use collider::{Collider, ColliderKind};
pub use controls::{Button, ButtonAction, Slider, SliderAction};
pub use looks::{Cuboid, Material, Model, Sphere, Tag};
pub use motion::Motion;
pub use transform::Transform;

use crate::store::ComponentId;
use crate::{Catalog, Reflect};
use std::ops::RangeInclusive;

/// Metres. Beyond these, a product of a few lengths is no longer safe in an `f32`.
const LENGTHS: RangeInclusive<f64> = 1e-4..=1e7;

/// A component that has the same id in every catalog.
pub trait Builtin: Reflect + Default {
    const ID: ComponentId;
}

macro_rules! builtins {
    ($($component:ident),*) => {
        enum Order { $($component),* }

        $(impl Builtin for $component {
            const ID: ComponentId = ComponentId(Order::$component as u8);
        })*

        /// Must be the first thing done to a catalog.
        pub fn register(catalog: &mut Catalog) {
            catalog$(.component::<$component>())*;
            catalog.resource::<Physics>().optional_resource::<Bounds>();
            catalog.exclusive::<Sphere, Cuboid>().exclusive::<Motion, RigidBody>();
        }
    };
}

builtins!(
    Transform, Sphere, Cuboid, Material, Tag, Model, Motion, Collider, RigidBody, Force, Impulse,
    Button, Slider
);
