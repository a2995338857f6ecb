//! What an instance can say of itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_engine::internal::Summary;
use throng_engine::{Catalog, Fault};
use throng_language::Program;

use super::method::Table;
use super::params::{Members, page};
use crate::files::scene;
use crate::instance::{AutosaveStatus, Speed, TICKS_PER_SECOND};
use crate::journal::JournalStatus;
use crate::logs::{self, Excerpt};
use crate::memory;
use crate::refusal::{Refusal, Result, unknown};
use crate::work::{Job, NoParams};

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    name: &'static str,
    about: &'static str,
    /// Whether the read token admits it.
    read_only: bool,
}

pub fn methods(_: NoParams, table: &'static Table) -> Result<Job<Vec<Listed>>> {
    let listed =
        table.iter().map(|it| Listed { name: it.name, about: it.about, read_only: it.read_only });
    Ok(Job::anywhere(|| Ok(listed.collect())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SchemaChoice {
    /// One method, component, resource, event or kind of file. By default, all of them.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Schemas {
    /// `{params, result}` for each method.
    methods: Members,
    components: Members,
    resources: Members,
    events: Members,
    /// `scene` and `prefab`.
    files: Members,
}

pub fn schema(SchemaChoice { name }: SchemaChoice, table: &'static Table) -> Result<Job<Schemas>> {
    Ok(Job::on_world(|world| {
        let schemas = Schemas::of(table, world.catalog());
        match name {
            Some(name) => schemas.only(&name),
            None => Ok(schemas),
        }
    }))
}

impl Schemas {
    fn of(table: &Table, catalog: &Catalog) -> Self {
        let methods = table.iter().map(|method| {
            let schemas =
                json!({"params": method.params_schema(), "result": method.result_schema()});
            (method.name.into(), schemas)
        });
        Self {
            methods: methods.collect(),
            components: catalog.registry().component_schemas(),
            resources: catalog.registry().resource_schemas(),
            events: catalog.registry().event_schemas(),
            files: scene::schemas(catalog),
        }
    }

    fn only(mut self, name: &str) -> Result<Self> {
        let Self { methods, components, resources, events, files } = &mut self;
        let groups = [methods, components, resources, events, files];
        if !groups.iter().any(|group| group.contains_key(name)) {
            let known = groups.iter().flat_map(|group| group.keys()).map(String::as_str);
            return Err(Refusal::invalid(unknown("name", name, known)));
        }
        groups.into_iter().for_each(|group| group.retain(|known, _| known == name));
        Ok(self)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Info {
    name: String,
    pid: u32,
    engine_version: &'static str,
    /// Always true.
    headless: bool,
    tick: u64,
    /// How often a load or a reset has replaced the world.
    epoch: u64,
    /// Null if the world has none.
    program: Option<ProgramInfo>,
    /// Simulated seconds.
    sim_time: f64,
    paused: bool,
    speed: Speed,
    /// Ticks a second, lately.
    fps: f64,
    entities: usize,
    max_entities: usize,
    /// Always null.
    render: (),
    threads: usize,
    /// The vector instructions that this build uses.
    simd: &'static str,
    /// "uring" or "poll".
    io: &'static str,
    rss_bytes: usize,
    /// Why the last tick failed; null if it did not.
    fault: Option<Fault>,
    /// Its file, its last tick, and why it last failed if it did. Null without `--autosave`.
    autosave: Option<AutosaveStatus>,
    /// Its folder, its last checkpoint, and what is wrong with it if anything is. Null without `--journal`.
    journal: Option<JournalStatus>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProgramInfo {
    name: String,
    /// It changes with each load, reload and reset.
    revision: u64,
}

pub fn info(_: NoParams) -> Result<Job<Info>> {
    Ok(Job::on_instance(|instance| {
        Ok(Info {
            name: instance.name.clone(),
            pid: std::process::id(),
            engine_version: env!("CARGO_PKG_VERSION"),
            headless: true,
            tick: instance.world.tick(),
            epoch: instance.epoch,
            program: Program::of(&instance.world)
                .map(|it| ProgramInfo { name: it.name().into(), revision: instance.revision }),
            sim_time: instance.world.tick() as f64 / f64::from(TICKS_PER_SECOND),
            paused: instance.clock.is_paused(),
            speed: instance.clock.speed(),
            fps: instance.fps(),
            entities: instance.world.len(),
            max_entities: instance.world.max_entities(),
            render: (),
            threads: rayon::current_num_threads(),
            simd: throng_engine::internal::SIMD,
            io: instance.io,
            rss_bytes: memory::resident_bytes(),
            fault: instance.fault.clone(),
            autosave: instance.autosaver.as_ref().map(|it| it.status.clone()),
            journal: instance.journal.as_ref().map(|it| it.status.clone()),
        })
    }))
}

pub fn summary(_: NoParams) -> Result<Job<Summary>> {
    Ok(Job::on_world(|world| Ok(Summary::of(world.state()))))
}

#[derive(Serialize, JsonSchema)]
pub struct Hashed {
    tick: u64,
    /// 16 hex digits.
    hash: String,
}

pub fn hash(_: NoParams) -> Result<Job<Hashed>> {
    Ok(Job::on_world(|world| {
        Ok(Hashed { tick: world.tick(), hash: format!("{:016x}", world.hash()) })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogRange {
    /// How many lines at most. The last 5,000 are kept.
    #[serde(default = "page")]
    lines: usize,
    /// The `next` of an earlier result, to read on from there. By default, the newest lines.
    since: Option<u64>,
}

pub fn logs(LogRange { lines, since }: LogRange) -> Result<Job<Excerpt>> {
    Ok(Job::anywhere(move || Ok(logs::excerpt(lines, since))))
}
