//! Changes to many entities at once.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_engine::internal::{EditOptions, NewRows, PackedJson, Provenance, Selector};
use throng_engine::{EntityId, World, spans};

use super::arrays::{self, Array, ListOrArray, Many};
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
    entities: Many<EntityId>,
    /// A path such as `Motion.motion_input`.
    field: String,
    /// One value for each entity, in the same order.
    #[schemars(with = "Vec<Untyped>")]
    values: ListOrArray<PackedList>,
    /// Allows dynamic bodies to be moved.
    #[serde(default)]
    teleport: bool,
}

pub fn write(Write { entities, field, values, teleport }: Write) -> Result<Job<Count>> {
    Ok(Job::on_world(move |world| {
        let state = world.state_mut();
        Ok(Count::new(match values {
            ListOrArray::List(values) => state.write(&entities.0, &field, values.0, teleport)?,
            ListOrArray::Array(series) => {
                state.write_series(&entities.0, &field, series, teleport)?
            }
        }))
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
    /// For clients that send arrays: `{PATH: array}`, with a row for each entity.
    #[schemars(with = "Option<UntypedMap>")]
    columns: Option<BTreeMap<String, Array>>,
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

impl Spawned {
    pub fn new(spawned: Vec<EntityId>, wants_ids: bool) -> Self {
        spans::count_entities(spawned.len());
        Self { entities: spawned.len(), ids: wants_ids.then_some(spawned) }
    }
}

pub fn spawn(Spawn { count, components, columns, seed, ids }: Spawn) -> Result<Job<Spawned>> {
    let spawn = move |world: &mut World| {
        let spawned = match columns {
            None => world.state_mut().spawn_many(count, components.0, seed, Provenance::New)?,
            Some(columns) => {
                let columns = columns.into_iter().map(|(path, array)| (path, array.0)).collect();
                let rows =
                    NewRows { count, columns, ids: None, row_name: &|row| format!("row {row}") };
                world.state_mut().spawn_rows(rows, components.0, seed)?
            }
        };
        Ok(Spawned::new(spawned, ids))
    };
    Ok(arrays::job(spawn, |Spawned { entities, ids }, arrays| {
        Ok(json!({"entities": entities, "ids": ids.map(|it| arrays.add_ids(it))}))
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
