//! The commands on the whole world.

use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use throng_engine::World;
use throng_engine::internal::{Datum, Name};

use super::robot::{self, Identity};
use super::status::Status;
use crate::files::{Existing, scene};
use crate::instance::TICKS_PER_SECOND;
use crate::json::UntypedMap;
use crate::refusal::{Refusal, Result, at_most};
use crate::robosim_data::Described;
use crate::work::{BackgroundJob, Job, NoParams};

const ENTITIES_MAX: usize = 100_000;
/// Entities may share one long string, which a state repeats for each.
const TEXT_BYTES_MAX: usize = 64 << 20;

#[derive(Serialize)]
pub struct State {
    world: Contents,
    robots: Vec<Identity>,
    /// "running" or "paused".
    state: &'static str,
}

#[derive(Serialize)]
struct Contents {
    entities: Vec<Described>,
    resources: Datum,
    /// A state that has this is refused when it is loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    omitted_components: Vec<Name>,
}

pub fn get(_: NoParams) -> Job<State> {
    Job::on_instance(|instance| {
        let world = &instance.world;
        let state = if instance.clock.is_paused() { "paused" } else { "running" };
        Ok(State { world: contents(world)?, robots: robot::first(world, ENTITIES_MAX)?, state })
    })
}

fn contents(world: &World) -> Result<Contents> {
    at_most("the number of entities", world.len(), ENTITIES_MAX)?;
    let mut text_bytes = 0;
    let entities = world.entities().map(|entity| {
        let described = Described::whole(entity, world)?;
        text_bytes += described.text_bytes();
        at_most("the bytes of its strings", text_bytes, TEXT_BYTES_MAX).map(|_| described)
    });
    Ok(Contents {
        entities: entities.collect::<Result<_>>()?,
        resources: world.state().resources(),
        omitted_components: scene::omitted_components(world),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Save {
    path: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize)]
pub struct Saved {
    status: &'static str,
    path: String,
}

pub fn save(Save { path, overwrite }: Save) -> Job<Saved> {
    Job::background(move |instance| {
        let world = &mut instance.world;
        at_most("the number of entities", world.len(), ENTITIES_MAX)?;
        let lost = scene::omitted_components(world);
        if !lost.is_empty() {
            let lost = lost.join(", ");
            return Err(Refusal::invalid(format!("a state would lose {lost}; use world.save")));
        }
        let fresh_name =
            || format!("state-{}.json", UNIX_EPOCH.elapsed().unwrap_or_default().as_micros());
        let file = instance.data_dir.resolve_among_assets(&path.unwrap_or_else(fresh_name))?;
        let export = scene::Export::of(world)?;
        Ok(BackgroundJob::new(move || {
            export.write(&file, Existing::from_overwrite(overwrite))?;
            Ok(Saved { status: "State saved", path: file.path().display().to_string() })
        }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Load {
    state: UntypedMap,
}

/// Takes a reply of [`get`], or a scene such as [`save`] writes.
pub fn load(Load { state: UntypedMap(state) }: Load) -> Job<Status> {
    Job::background(|instance| {
        let world = instance.origin.blank_world()?;
        let fill = move || scene::fill(&state.into(), world).map_err(|it| it.at("state"));
        Ok(BackgroundJob::changing(fill, |instance, world| {
            instance.replace_world(world);
            Ok(Status { status: "State loaded".into() })
        }))
    })
}

#[derive(Serialize)]
pub struct Info {
    control_loop_rate_hz: u32,
    tick: u64,
    entities: usize,
}

pub fn info(_: NoParams) -> Job<Info> {
    // In this dialect, the journal takes all work on the world for an edit.
    Job::on_instance(|instance| {
        let world = &instance.world;
        Ok(Info {
            control_loop_rate_hz: TICKS_PER_SECOND,
            tick: world.tick(),
            entities: world.len(),
        })
    })
}

pub fn reset(_: NoParams) -> Job<Status> {
    Job::background(|instance| {
        let origin = instance.origin.clone();
        Ok(BackgroundJob::changing(
            move || origin.build(),
            |instance, world| {
                instance.replace_world(world);
                Ok(Status { status: "Simulation reset".into() })
            },
        ))
    })
}
