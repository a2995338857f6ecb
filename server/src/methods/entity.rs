//! One entity at a time.

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::EntityId;
use throng_engine::internal::{Control, Datum, PackedJson};

use crate::json::{PackedObject, Untyped, UntypedMap};
use crate::refusal::Result;
use crate::work::{Job, NoParams};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entity {
    /// The entity's id.
    pub entity: EntityId,
}

pub fn get(Entity { entity }: Entity) -> Result<Job<Datum>> {
    Ok(Job::on_entity(move |world| Ok(world.state().print(entity)?)))
}

pub fn despawn(Entity { entity }: Entity) -> Result<Job<bool>> {
    Ok(Job::on_world(move |world| {
        world.state().check_not_cell(entity)?;
        Ok(world.despawn(entity))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spawn {
    /// `{Name: value}`. Omitted fields take their defaults.
    #[schemars(with = "UntypedMap")]
    components: PackedObject,
}

pub fn spawn(Spawn { components }: Spawn) -> Result<Job<Entity>> {
    Ok(Job::on_world(move |world| Ok(Entity { entity: world.state_mut().spawn(components.0)? })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    /// The entity's id.
    entity: EntityId,
    /// A component's name.
    #[schemars(with = "String")]
    component: CompactString,
    /// The fields to change.
    #[schemars(with = "Untyped")]
    value: PackedJson,
    /// Allows a dynamic body to be moved.
    #[serde(default)]
    teleport: bool,
}

#[inline]
pub fn set(Set { entity, component, value, teleport }: Set) -> Result<Job<Datum>> {
    Ok(Job::on_entity(move |world| {
        Ok(world.state_mut().set(entity, &component, value, teleport)?)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    /// The entity's id.
    entity: EntityId,
    /// A component's name.
    component: String,
}

pub fn remove(Remove { entity, component }: Remove) -> Result<Job<bool>> {
    Ok(Job::on_world(move |world| Ok(world.state_mut().remove(entity, &component)?)))
}

pub fn controls(_: NoParams) -> Result<Job<Vec<Control>>> {
    Ok(Job::on_world(|world| Ok(Control::all(world.state())?)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invoke {
    /// The id of an entity with a `Button` or a `Slider`.
    entity: EntityId,
    /// Where to move a slider. A button takes none.
    value: Option<f32>,
}

pub fn invoke(Invoke { entity, value }: Invoke) -> Result<Job<bool>> {
    Ok(Job::on_world(move |world| Ok(world.invoke(entity, value).map(|()| true)?)))
}
