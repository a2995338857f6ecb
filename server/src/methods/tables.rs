//! Tables and recordings.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_engine::internal::{Columns, PackedJson};

use super::bulk::Spawned;
use super::params::{List, with_selector};
use crate::files::{Destination, Existing};
use crate::instance::{Recorded, Recording, Replaced};
use crate::json::{PackedObject, UntypedMap};
use crate::refusal::Result;
use crate::tables::{self, Frame, TableFile};
use crate::work::{BackgroundJob, Job};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// A `.csv` or `.parquet` file in the data directory, whose columns are paths.
    path: String,
    /// `{Name: value}` for every entity, before its row is laid over that. Any value may be a generator.
    #[schemars(with = "Option<UntypedMap>")]
    components: Option<PackedObject>,
    /// Whether to return the new ids, in the order of the rows.
    #[serde(default)]
    ids: bool,
}

pub fn load(Load { path, components, ids }: Load) -> Result<Job<Spawned>> {
    let shared = components.map_or_else(|| PackedJson::from(&json!({})), |it| it.0);
    Ok(Job::background(move |instance| {
        let (file, world) = (instance.data_dir.resolve(&path)?, &instance.world);
        let (catalog, room) = (world.catalog().clone(), world.max_entities() - world.len());
        Ok(BackgroundJob::changing(
            move || TableFile::read(&file)?.entities(catalog.registry(), room),
            move |instance, rows| Ok(Spawned::new(rows.spawn(&mut instance.world, shared)?, ids)),
        ))
    }))
}

with_selector! {
    pub struct Save {
        /// Relative to the data directory. It ends in `.csv` or `.parquet`.
        path: String,
        /// Paths or expressions. A component's name stands for each of its fields.
        fields: List<String>,
        /// Whether a file that exists may be replaced.
        #[serde(default)]
        overwrite: bool,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    path: String,
    entities: usize,
    bytes: u64,
    tick: u64,
}

pub fn save(mut params: Save) -> Result<Job<Saved>> {
    let selector = params.take_selector();
    Ok(Job::background(move |instance| {
        let (file, world) = (instance.data_dir.resolve(&params.path)?, &instance.world);
        let destination =
            Destination::new(&file, tables::TABLE, Existing::from_overwrite(params.overwrite))?;
        let columns = Columns::of(world.state(), &params.fields.0, selector)?;
        let (origin, tick, entities) = (world.state().map_origin(), world.tick(), columns.total);
        Ok(BackgroundJob::new(move || {
            let mut frame = Frame::of(columns);
            frame.add_origin(origin);
            let bytes = tables::write(&destination, [Ok(frame)])?;
            Ok(Saved { path: file.path().display().to_string(), entities, bytes, tick })
        }))
    }))
}

with_selector! {
    pub struct Start {
        /// Relative to the data directory. It ends in `.csv` or `.parquet`.
        path: String,
        /// Paths or expressions of entities, or paths into resources, or paths into one type of event.
        fields: List<String>,
        /// The ticks from one set of rows to the next. Events are written as they come.
        every: Option<NonZeroU64>,
        /// Whether a file that exists may be replaced.
        #[serde(default)]
        overwrite: bool,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Started {
    path: String,
    /// That of its first rows.
    tick: u64,
}

pub fn start(mut params: Start) -> Result<Job<Started>> {
    let selector = params.take_selector();
    Ok(Job::on_instance(move |instance| {
        let file = instance.data_dir.resolve(&params.path)?;
        let destination =
            Destination::new(&file, tables::RECORDING, Existing::from_overwrite(params.overwrite))?;
        let every = params.every.unwrap_or(NonZeroU64::MIN);
        instance.recordings.check_room(&destination)?;
        let recording = Recording::start(
            &mut instance.world,
            &destination,
            params.fields.0,
            selector,
            every,
            Replaced::Any,
        )?;
        instance.recordings.add(recording);
        Ok(Started { path: destination.path().display().to_string(), tick: instance.world.tick() })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// That of the recording. It may be left out if there is only one.
    path: Option<String>,
}

pub fn stop(Stop { path }: Stop) -> Result<Job<Recorded>> {
    Ok(Job::background(move |instance| {
        let file = path.map(|it| instance.data_dir.resolve(&it)).transpose()?;
        let finish = instance.recordings.take(file.as_ref())?.stop(&mut instance.world);
        Ok(BackgroundJob::new(finish))
    }))
}
