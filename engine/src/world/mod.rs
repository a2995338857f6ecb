//! The owner of the state and of physics, and all that a model is written against.
//!
//! [`World`], [`Catalog`] and [`Tick`] name each other, so they are declared together. Their
//! methods are in the files below, and mostly hand the state to a lower layer.

mod catalog;
mod edit;
mod entity;
mod lifecycle;
mod name_claims;
mod programs;
mod read;
mod setup;
mod step;
mod tick;

pub use entity::Entity;
pub use setup::Setup;

use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::names::Name;
use crate::physics::{PhysicsPipeline, Placed};
use crate::state::{State, TypeRegistry};
use crate::systems::{Deferred, Failure};
use crate::timings::Timings;
use name_claims::NameClaims;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Entities, resources and a tick count.
///
/// A method that returns an error has changed nothing. Work is spread over the current rayon pool,
/// and no result depends on how many threads that has.
///
/// A clone has the same future. It costs one copy of the components and the contacts, shares the
/// catalog, and starts with no feeds of events.
#[derive(Clone)]
pub struct World {
    catalog: Arc<Catalog>,
    state: State,
    physics: PhysicsPipeline,
    timings: Timings,
}

/// The components, resources, events, systems, actions and scenarios that worlds can use.
///
/// Start from [`Catalog::new`] or [`Catalog::builtin`], and add a model's own. A model's name wins
/// over that of a built-in scenario, or one that a later release adds: the built-in `Unit` is then
/// called `throng::Unit`. Any other clash is an error, which the catalog keeps until
/// [`Catalog::check`] or the making of a world reports it.
pub struct Catalog {
    registry: Arc<TypeRegistry>,
    systems: Vec<System>,
    scenarios: Vec<Scenario>,
    actions: BTreeMap<Name, Action>,
    names: NameClaims,
    first_error: Option<Error>,
}

/// What a system works through.
///
/// Each method that takes a function runs it in parallel, in no fixed order, and then checks what
/// it wrote against the components' rules. If that fails or panics, so does the tick, whether or
/// not the system passes the error on.
///
/// ```
/// # use throng_engine::*;
/// Catalog::new().system("rise", |tick| {
///     tick.for_each::<&mut Transform>(|_, transform| transform.position.y += DT)
/// });
/// ```
pub struct Tick<'a> {
    world: &'a mut World,
    system: &'static str,
    deferred: &'a mut Vec<Deferred<Edit>>,
    placed: &'a mut Placed,
    /// How many streams of random numbers the system has begun.
    streams: u64,
    failure: Option<Failure>,
}

pub(crate) type Edit = Box<dyn FnOnce(&mut World) -> Result<()> + Send>;
type RunSystem = dyn Fn(&mut Tick) -> Result<()> + Send + Sync;
type Populate = dyn Fn(&mut World, usize) -> Result<()> + Send + Sync;
/// It is given a control's target, and a slider's value.
pub type Action = Box<dyn Fn(&mut World, EntityId, f32) -> Result<()> + Send + Sync>;

pub(crate) struct System {
    name: &'static str,
    run: Box<RunSystem>,
}

pub(crate) struct Scenario {
    name: Name,
    default_count: usize,
    populate: Box<Populate>,
}
