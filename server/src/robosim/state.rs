//! The commands on the whole world.

use std::time::UNIX_EPOCH;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Status;
use super::components::{Component, Described, Entry};
use crate::files::{Existing, scene};
use crate::instance::{Errand, TICKS_PER_SECOND};
use crate::methods::{Job, NoParams};
use crate::refusal::{Refusal, Result, at_most};

const ENTITIES_MAX: usize = 100_000;
/// Entities may share one long string, which a state repeats for each.
const TEXT_BYTES_MAX: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State<T> {
    world: Population<T>,
    /// A state that comes back is a whole reply.
    #[serde(rename = "timestamp", skip_serializing)]
    _timestamp: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Population<T> {
    entities: Vec<T>,
}

pub fn get(_: NoParams) -> Job<State<Described>> {
    Job::on_world(|world| {
        at_most("the number of entities", world.len(), ENTITIES_MAX)?;
        let mut text_bytes = 0;
        let entities = world.entities().map(|entity| {
            let described = Described::of(entity, world);
            text_bytes += described.text_bytes();
            at_most("the bytes of tags and paths", text_bytes, TEXT_BYTES_MAX).map(|_| described)
        });
        let entities = entities.collect::<Result<_>>()?;
        Ok(State { world: Population { entities }, _timestamp: None })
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
    Job::errand(move |instance| {
        let world = &instance.world;
        at_most("the number of entities", world.len(), ENTITIES_MAX)?;
        let lost = scene::components_beyond(world, &Component::ALL.map(Component::our_name));
        if !lost.is_empty() {
            let lost = lost.join(", ");
            return Err(Refusal::invalid(format!(
                "a state would lose {lost}; use scene.save or world.save"
            )));
        }
        let fresh_name =
            || format!("state-{}.json", UNIX_EPOCH.elapsed().unwrap_or_default().as_micros());
        let path = instance.data_dir.resolve_among_assets(&path.unwrap_or_else(fresh_name))?;
        let draft = scene::Draft::of(world);
        Ok(Errand::new(move || {
            draft.write(&path, Existing::from_overwrite(overwrite))?;
            Ok(Saved { status: "State saved", path: path.display().to_string() })
        }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Load {
    state: State<Entry>,
}

pub fn load(Load { state }: Load) -> Job<Status> {
    Job::errand(|instance| {
        let mut world = instance.origin.blank_world(instance.world.seed())?;
        let build = move || {
            let mut entries: Vec<_> = state.world.entities.into_iter().enumerate().collect();
            // Those that name their ids go first, so that no other takes their slots.
            entries.sort_by_key(|(_, entry)| entry.entity_id.is_none());
            for (index, entry) in entries {
                let place = format_args!("state.world.entities.{index}");
                entry.spawn(&mut world).map_err(|refusal| refusal.at(place))?;
            }
            Ok(scene::Scene { world, named_resources: Vec::new() })
        };
        Ok(Errand::then(build, |instance, scene| {
            instance.replace_entities(scene)?;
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
    Job::on_world(|world| {
        Ok(Info {
            control_loop_rate_hz: TICKS_PER_SECOND,
            tick: world.tick(),
            entities: world.len(),
        })
    })
}

pub fn reset(_: NoParams) -> Job<Status> {
    Job::errand(|instance| {
        let origin = instance.origin.clone();
        Ok(Errand::then(
            move || origin.build(),
            |instance, world| {
                instance.replace_world(world);
                Ok(Status { status: "Simulation reset".into() })
            },
        ))
    })
}
