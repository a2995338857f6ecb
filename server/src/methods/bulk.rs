//! Changes to many entities at once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::internal::{EditOptions, PackedJson, Provenance, Selector};
use throng_engine::{EntityId, spans};

use super::params::with_selector;
use crate::json::{PackedList, PackedObject, Untyped, UntypedMap};
use crate::refusal::{Refusal, Result};
use crate::work::Job;

#[derive(Serialize, JsonSchema)]
pub struct Count {
    /// How many entities it applied to.
    entities: usize,
}

impl Count {
    fn new(entities: usize) -> Self {
        spans::count_entities(entities);
        Self { entities }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// The entities' ids. Each must have the field's component.
    entities: Vec<EntityId>,
    /// A path such as `Motion.motion_input`.
    field: String,
    /// One value for each entity, in the same order.
    #[schemars(with = "Vec<Untyped>")]
    values: PackedList,
    /// Allows dynamic bodies to be moved.
    #[serde(default)]
    teleport: bool,
}

pub fn write(Write { entities, field, values, teleport }: Write) -> Result<Job<Count>> {
    Ok(Job::on_world(move |world| {
        Ok(Count::new(world.state_mut().write(&entities, &field, values.0, teleport)?))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spawn {
    /// How many to spawn.
    count: usize,
    /// `{Name: value}`, in which any value may be a generator.
    #[schemars(with = "UntypedMap")]
    components: PackedObject,
    /// Makes the generators give the same values every time.
    seed: Option<u64>,
    /// Whether to return the new ids.
    #[serde(default)]
    ids: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Spawned {
    /// How many were spawned.
    entities: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Vec<EntityId>>,
}

pub fn spawn(Spawn { count, components, seed, ids }: Spawn) -> Result<Job<Spawned>> {
    Ok(Job::on_world(move |world| {
        let spawned = world.state_mut().spawn_many(count, components.0, seed, Provenance::New)?;
        spans::count_entities(spawned.len());
        Ok(Spawned { entities: spawned.len(), ids: ids.then_some(spawned) })
    }))
}

with_selector! {
    pub struct Set {
        /// A component's name.
        component: String,
        /// The fields to change. Any value may be a generator.
        #[schemars(with = "Untyped")]
        value: PackedJson,
        /// Gives the component to selected entities that lack it, instead of skipping them.
        #[serde(default)]
        add: bool,
        /// Makes the generators give the same values every time.
        seed: Option<u64>,
        /// Allows dynamic bodies to be moved.
        #[serde(default)]
        teleport: bool,
        /// Confirms that an empty selector is meant to select every entity.
        #[serde(default)]
        all: bool,
    }
}

pub fn set(mut params: Set) -> Result<Job<Count>> {
    let selector = require_selection(params.take_selector(), params.all)?;
    let mut options = EditOptions::default();
    (options.add, options.seed, options.teleport) = (params.add, params.seed, params.teleport);
    Ok(Job::on_world(move |world| {
        Ok(Count::new(selector.set(
            world.state_mut(),
            &params.component,
            &params.value,
            options,
        )?))
    }))
}

with_selector! {
    pub struct Despawn {
        /// Confirms that an empty selector is meant to select every entity.
        #[serde(default)]
        all: bool,
    }
}

pub fn despawn(mut params: Despawn) -> Result<Job<Count>> {
    let selector = require_selection(params.take_selector(), params.all)?;
    Ok(Job::on_world(move |world| Ok(Count::new(selector.despawn(world.state_mut())?))))
}

/// A forgotten selector must not change the whole world.
fn require_selection(selector: Selector, all: bool) -> Result<Selector> {
    if selector.is_empty() && !all {
        return Err(Refusal::invalid(
            "the selector is empty; pass `all: true` to mean every entity",
        ));
    }
    Ok(selector)
}
