//! Saves, scenes and prefabs. The loop only copies; reading and writing are errands.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::{EntityId, World};

use super::Job;
use super::entity::Entity;
use crate::files::{DataDir, Existing, prefab, save, scene, write_atomically};
use crate::instance::{Errand, Instance, Outing};
use crate::refusal::{Refusal, Result};

const AUTOSAVE_PATH: &str = "autosave.throng";
const PREVIOUS_AUTOSAVE_PATH: &str = "autosave.previous.throng";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Destination {
    /// Relative to the data directory; for a scene, to its `assets/`.
    path: String,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// Relative to the data directory; for a scene, to its `assets/`.
    path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct WorldSaved {
    path: String,
    entities: usize,
    /// How many resources the world has.
    resources: usize,
    bytes: u64,
    tick: u64,
}

pub fn save_world(destination: Destination) -> Result<Job<WorldSaved>> {
    Ok(Job::errand(move |instance| pack_save(instance, &destination)))
}

pub fn autosave(instance: &Instance) -> Result<Outing> {
    Ok(pack_save(instance, &Destination { path: AUTOSAVE_PATH.into(), overwrite: true })?.0)
}

/// Copies an earlier run's autosave aside, since this run will replace it.
pub fn keep_previous_autosave(data_dir: &DataDir) -> Result<()> {
    let previous = data_dir.resolve(AUTOSAVE_PATH)?;
    if previous.is_file() {
        let copy = |file: &mut dyn Write| io::copy(&mut File::open(previous)?, file).map(drop);
        write_atomically(&data_dir.resolve(PREVIOUS_AUTOSAVE_PATH)?, Existing::Replace, copy)?;
    }
    Ok(())
}

fn pack_save(instance: &Instance, destination: &Destination) -> Result<Errand<WorldSaved>> {
    let path = instance.data_dir.resolve(&destination.path)?;
    let existing = Existing::from_overwrite(destination.overwrite);
    existing.check(&path)?;
    let world = &instance.world;
    let (snapshot, entities, tick) = (world.snapshot(), world.len(), world.tick());
    let resources = scene::resources_of(world).values().filter(|value| !value.is_null()).count();
    Ok(Errand::new(move || {
        let bytes = save::write(&path, existing, &snapshot)?;
        Ok(WorldSaved { path: shown(&path), entities, resources, bytes, tick })
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct WorldLoaded {
    path: String,
    entities: usize,
    tick: u64,
}

pub fn load_world(source: Source) -> Result<Job<WorldLoaded>> {
    Ok(Job::errand(move |instance| {
        let (path, origin) = (instance.data_dir.resolve(&source.path)?, instance.origin.clone());
        let shown = shown(&path);
        Ok(Errand::then(
            move || save::read(&path, origin.catalog, origin.max_entities),
            |instance, world: World| {
                let (entities, tick) = (world.len(), world.tick());
                instance.replace_world(world);
                Ok(WorldLoaded { path: shown, entities, tick })
            },
        ))
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct SceneSaved {
    path: String,
    entities: usize,
    /// Unreflected components that entities have, which only a save can hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    omitted_components: Vec<&'static str>,
}

pub fn save_scene(destination: Destination) -> Result<Job<SceneSaved>> {
    Ok(Job::errand(move |instance| {
        let path = instance.data_dir.resolve_asset(&destination.path)?;
        let existing = Existing::from_overwrite(destination.overwrite);
        existing.check(&path)?;
        let world = &instance.world;
        let omitted_components =
            scene::components_beyond(world, &world.summary().reflected_components);
        let saved = SceneSaved { path: shown(&path), entities: world.len(), omitted_components };
        let draft = scene::Draft::of(world);
        Ok(Errand::new(move || draft.write(&path, existing).map(|()| saved)))
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct SceneLoaded {
    path: String,
    entities: usize,
}

pub fn load_scene(source: Source) -> Result<Job<SceneLoaded>> {
    Ok(Job::errand(move |instance| {
        let (path, origin) =
            (instance.data_dir.resolve_asset(&source.path)?, instance.origin.clone());
        let (shown, seed) = (shown(&path), instance.world.seed());
        Ok(Errand::then(
            move || scene::read(&path, origin.blank_world(seed)?),
            |instance, scene| {
                instance.replace_entities(scene)?;
                Ok(SceneLoaded { path: shown, entities: instance.world.len() })
            },
        ))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavePrefab {
    /// The entity's id.
    entity: EntityId,
    /// Relative to `assets/` in the data directory.
    path: String,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PrefabSaved {
    path: String,
}

pub fn save_prefab(SavePrefab { entity, path, overwrite }: SavePrefab) -> Result<Job<PrefabSaved>> {
    Ok(Job::errand(move |instance| {
        let path = instance.data_dir.resolve_asset(&path)?;
        let components = instance.world.get_exact(entity)?;
        Ok(Errand::new(move || {
            prefab::write(&path, Existing::from_overwrite(overwrite), &components)?;
            Ok(PrefabSaved { path: shown(&path) })
        }))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnPrefab {
    /// Relative to `assets/` in the data directory.
    path: String,
    /// The new entity's position: `[x, y, z]`, or `[x, y]` to keep the prefab's z.
    #[schemars(length(min = 2, max = 3))]
    at: Vec<f32>,
}

pub fn spawn_prefab(SpawnPrefab { path, at }: SpawnPrefab) -> Result<Job<Entity>> {
    if !matches!(at.len(), 2 | 3) {
        return Err(Refusal::invalid(format!("at: expected 2 or 3 numbers, found {}", at.len())));
    }
    Ok(Job::errand(move |instance| {
        let path = instance.data_dir.resolve_asset(&path)?;
        let shown = shown(&path);
        Ok(Errand::then(
            move || prefab::read(&path),
            move |instance, prefab| {
                let spawned = prefab.spawn(&mut instance.world, &at);
                Ok(Entity { entity: spawned.map_err(|refusal| refusal.at(shown))? })
            },
        ))
    }))
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}
