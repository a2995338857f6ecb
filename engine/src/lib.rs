//! The world and the tick behind Throng. Most programs use it through the `throng` crate, which
//! adds the command line and the control endpoint.
//!
//! ```
//! use throng_engine::{Catalog, Setup, World};
//!
//! let mut world = World::new(Catalog::builtin(), &Setup::new("swarm").count(1000))?;
//! world.step()?;
//! assert_eq!((world.tick(), world.len()), (1, 1000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Three things hold throughout:
//!
//! - **Whole or not at all.** An edit or a tick that fails leaves the world as it was.
//! - **Exact.** The same start and the same edits give the same bits, on any number of threads and
//!   any instruction set.
//! - **Bounded.** Input past a limit is refused, with an error that names the limit.

// The derive names `::throng`, as a model's crate does.
extern crate self as throng;

mod cache;
mod catalog;
mod components;
mod entity;
mod error;
mod lanes;
#[doc(hidden)]
pub mod memory;
mod models;
mod physics;
#[doc(hidden)]
pub mod picture;
mod query;
mod random;
mod reflect;
mod save;
mod space;
#[doc(hidden)]
pub mod spans;
mod store;
mod tick;
mod world;

pub use catalog::Catalog;
pub use components::{
    BodyKind, Bounds, BoundsMode, Button, ButtonAction, Collider, ColliderKind, Cuboid, Force,
    Impulse, Material, Model, Motion, Physics, RigidBody, Slider, SliderAction, Sphere, Tag,
    Transform,
};
pub use entity::EntityId;
pub use error::{Error, ErrorCode, Fault, Result};
pub use glam::{EulerRot, Quat, Vec2, Vec3};
pub use lanes::Lanes;
pub use models::{Alive, Boid, Counter, Fallen, Flocking, Score, Spinner, Team, Unit};
pub use physics::{Contact, ContactEnded, ContactStarted, Contacts, Hit};
pub use query::{
    Extra, Group, Histogram, Listed, Listing, Neighbour, Page, Readout, Region, Selector, Stat,
    Stats, StatsQuery, Values,
};
pub use random::Random;
pub use reflect::{Color, Datum, Reflect, Value};
pub use save::Snapshot;
pub use serde_json;
pub use space::{Near, NearLanes, Neighbourhood, Survey};
pub use throng_derive::Reflect;
pub use tick::{Access, DT, Entity, Tick, Timing, Without};
pub use world::{Bundle, Event, Setup, Subscription, TakenEvents, World};

// For the `throng` crate, which is released with this one. Nothing hidden is promised to others.
#[doc(hidden)]
pub use {
    error::{nearest_name, unknown_name},
    lanes::SIMD,
    reflect::{find_name, normalize_keys},
    world::{Archetype, Control, ControlKind, EditOptions, EventType, Summary},
};

/// What the code that `#[derive(Reflect)]` writes refers to.
#[doc(hidden)]
pub mod __derive {
    pub use crate::reflect::{Field, Reflect, Shape, Texts, Value};
    pub use crate::store::ColumnType;
}
