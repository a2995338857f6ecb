//! The commands on one entity.

use serde::{Deserialize, Serialize};
use throng_engine::internal::Provenance;
use throng_engine::{Collider, EntityId, World};

use super::status::Status;
use crate::files::scene::Entry;
use crate::json::UntypedMap;
use crate::refusal::{Code, Refusal, Result};
use crate::robosim_data::Component;
use crate::work::Job;

#[derive(Serialize)]
pub struct Spawned {
    status: &'static str,
    entity_id: EntityId,
}

/// Takes an entry of a state or of a scene. The world chooses the id, whatever the entry had.
pub fn spawn(UntypedMap(members): UntypedMap) -> Result<Job<Spawned>> {
    let mut entry = Entry::new(members)?;
    if entry.count.is_some() {
        return Err(Refusal::invalid("count: this command makes one entity"));
    }
    entry.entity = None;
    let status = "Added a new entity to the world";
    Ok(Job::on_world(move |world| {
        Ok(Spawned { status, entity_id: entry.spawn(world, Provenance::New)?[0] })
    }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    entity_id: EntityId,
    component: Component,
    data: Option<UntypedMap>,
}

pub fn add_component(Edit { entity_id, component, data }: Edit) -> Result<Job<Status>> {
    let value = component.edit(&data.unwrap_or_default().0)?.unwrap_or_else(|| component.blank());
    Ok(Job::on_world(move |world| {
        let name = component.name();
        // A collider of another kind is not shown, but it takes the same place.
        let is_taken =
            component == Component::Collision && world.component::<Collider>(entity_id).is_ok();
        if is_taken || component.is_on(entity_id, world) {
            return Err(Refusal::new(
                Code::Conflict,
                format!("entity {entity_id} already has {name}"),
            ));
        }
        world.state_mut().set(entity_id, component.our_name(), &value, false)?;
        Ok(Status { status: format!("Added component {name} to entity {entity_id}") })
    }))
}

pub fn set_data(Edit { entity_id, component, data }: Edit) -> Result<Job<Status>> {
    let value = component.edit(&data.unwrap_or_default().0)?;
    Ok(Job::on_world(move |world| {
        require(world, entity_id, component)?;
        if let Some(value) = value {
            world.state_mut().set(entity_id, component.our_name(), &value, false)?;
        }
        Ok(Status {
            status: format!("Updated component {} of entity {entity_id}", component.name()),
        })
    }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Removal {
    entity_id: EntityId,
    component: Component,
}

pub fn remove_component(Removal { entity_id, component }: Removal) -> Job<Status> {
    Job::on_world(move |world| {
        require(world, entity_id, component)?;
        world.state_mut().remove(entity_id, component.our_name())?;
        Ok(Status {
            status: format!("Component {} removed from entity {entity_id}", component.name()),
        })
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    entity_id: EntityId,
}

pub fn destroy(Target { entity_id }: Target) -> Job<Status> {
    Job::on_world(move |world| match world.despawn(entity_id) {
        true => Ok(Status { status: format!("Entity {entity_id} destroyed") }),
        false => {
            world.state().check_not_cell(entity_id)?;
            Err(no_entity(entity_id))
        }
    })
}

fn require(world: &World, entity: EntityId, component: Component) -> Result<()> {
    if !world.contains(entity) {
        return Err(no_entity(entity));
    }
    if !component.is_on(entity, world) {
        return Err(Refusal::new(
            Code::NotFound,
            format!("entity {entity} has no {}", component.name()),
        ));
    }
    Ok(())
}

fn no_entity(entity: EntityId) -> Refusal {
    Refusal::new(Code::NotFound, format!("entity {entity} does not exist"))
}
