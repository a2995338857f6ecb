//! Saves, scenes and prefabs. The loop only copies; reading and writing are background jobs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::internal::Name;
use throng_engine::{EntityId, World};
use throng_language::Program;

use super::entity::Entity;
use super::params::xy_or_xyz;
use crate::files::{Destination, Existing, Location, prefab, save, scene};
use crate::instance::Source;
use crate::refusal::Result;
use crate::work::{BackgroundJob, Job};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveParams {
    /// Relative to the data directory; for a scene, to its `assets/`.
    path: String,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadParams {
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

pub fn save_world(SaveParams { path, overwrite }: SaveParams) -> Result<Job<WorldSaved>> {
    Ok(Job::background(move |instance| {
        let file = instance.data_dir.resolve(&path)?;
        let destination = Destination::new(&file, save::KIND, Existing::from_overwrite(overwrite))?;
        let world = &mut instance.world;
        let (snapshot, entities, tick) = (save::snapshot(world)?, world.len(), world.tick());
        let resources = world.state().resources().to_json();
        let resources = resources.as_object().into_iter().flatten();
        let resources = resources.filter(|(_, value)| !value.is_null()).count();
        Ok(BackgroundJob::new(move || {
            let bytes = save::write(&destination, &snapshot)?;
            Ok(WorldSaved { path: shown(&file), entities, resources, bytes, tick })
        }))
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct WorldLoaded {
    path: String,
    entities: usize,
    tick: u64,
}

pub fn load_world(source: LoadParams) -> Result<Job<WorldLoaded>> {
    Ok(Job::background(move |instance| {
        let (file, origin) = (instance.data_dir.resolve(&source.path)?, instance.origin.clone());
        let shown = shown(&file);
        Ok(BackgroundJob::changing(
            move || origin.with_source(Source::save(&file)?).build(),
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
    omitted_components: Vec<Name>,
}

pub fn save_scene(SaveParams { path, overwrite }: SaveParams) -> Result<Job<SceneSaved>> {
    Ok(Job::background(move |instance| {
        let (file, world) = (instance.data_dir.resolve_asset(&path)?, &mut instance.world);
        let omitted_components = scene::omitted_components(world);
        let saved = SceneSaved { path: shown(&file), entities: world.len(), omitted_components };
        let export = scene::Export::of(world)?;
        let existing = Existing::from_overwrite(overwrite);
        Ok(BackgroundJob::new(move || export.write(&file, existing).map(|()| saved)))
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct SceneLoaded {
    path: String,
    entities: usize,
}

pub fn load_scene(source: LoadParams) -> Result<Job<SceneLoaded>> {
    Ok(Job::background(move |instance| {
        let (file, origin) =
            (instance.data_dir.resolve_asset(&source.path)?, instance.origin.clone());
        // A program stays, since the scene's entities may have its types.
        let (shown, blank) = (shown(&file), Program::emptied(&instance.world).transpose()?);
        Ok(BackgroundJob::changing(
            move || match blank {
                Some(blank) => scene::load(file.path(), &scene::read(&file)?, blank),
                None => origin.with_source(Source::scene(&file)?).build(),
            },
            |instance, world| {
                instance.replace_world(world);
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
    Ok(Job::background(move |instance| {
        let file = instance.data_dir.resolve_asset(&path)?;
        let components = instance.world.state().get_exact(entity)?;
        Ok(BackgroundJob::new(move || {
            let existing = Existing::from_overwrite(overwrite);
            prefab::write(&Destination::new(&file, prefab::KIND, existing)?, &components)?;
            Ok(PrefabSaved { path: shown(&file) })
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
    xy_or_xyz("at", &at)?;
    Ok(Job::background(move |instance| {
        let file = instance.data_dir.resolve_asset(&path)?;
        let (shown, catalog) = (shown(&file), instance.world.catalog().clone());
        Ok(BackgroundJob::changing(
            move || prefab::read(&file, &catalog),
            move |instance, prefab| {
                let spawned = prefab.spawn(&mut instance.world, &at);
                Ok(Entity { entity: spawned.map_err(|refusal| refusal.at(shown))? })
            },
        ))
    }))
}

fn shown(file: &Location) -> String {
    file.path().display().to_string()
}
