//! Where the time goes.

use std::num::NonZeroU32;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::Timing;

use crate::instance::Recent;
use crate::json::Untyped;
use crate::refusal::{Refusal, Result, at_most};
use crate::trace::{self, FRAMES_MAX, TraceOptions};
use crate::work::{Job, NoParams};

pub fn systems(_: NoParams) -> Result<Job<Vec<Timing>>> {
    Ok(Job::on_world(|world| Ok(world.timings())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PerfParams {
    /// How many meshes clients of renderers want listed, or whether any. There are none.
    #[schemars(extend("type" = ["integer", "boolean", "null"]))]
    meshes: Option<Untyped>,
}

#[derive(Serialize, JsonSchema)]
pub struct Performance {
    /// Ticks a second.
    fps: f64,
    #[serde(flatten)]
    recent: Recent,
    systems: Vec<Timing>,
    /// How many the last tick had.
    contacts: usize,
    /// Above zero if the last tick left contacts out, because rigid bodies were heaped inside each other.
    contacts_dropped: u64,
    /// As `perf.hud` left it.
    hud: bool,
}

pub fn perf(PerfParams { meshes }: PerfParams) -> Result<Job<Performance>> {
    if meshes.is_some_and(|Untyped(it)| !it.is_u64() && !it.is_boolean()) {
        return Err(Refusal::invalid("meshes: expected a whole number, true or false"));
    }
    Ok(Job::on_instance(|instance| {
        Ok(Performance {
            fps: instance.fps(),
            recent: instance.perf.recent(Instant::now()),
            systems: instance.world.timings(),
            contacts: instance.world.contact_count(),
            contacts_dropped: instance.world.contacts_dropped(),
            hud: instance.has_hud,
        })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceParams {
    /// Relative to the data directory. By default, a new temporary file.
    path: Option<String>,
    /// How many ticks to record, up to 10,000.
    #[serde(default = "two_seconds")]
    frames: NonZeroU32,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
}

fn two_seconds() -> NonZeroU32 {
    const { NonZeroU32::new(120).unwrap() }
}

#[derive(Serialize, JsonSchema)]
pub struct Tracing {
    path: String,
    frames: NonZeroU32,
}

pub fn trace(TraceParams { path, frames, overwrite }: TraceParams) -> Result<Job<Tracing>> {
    at_most("frames", frames, FRAMES_MAX)?;
    Ok(Job::on_instance(move |instance| {
        instance.tracer.check_free()?;
        let (path, scratch) = (path.as_deref(), ("trace", "json"));
        let destination = instance.destination_or_scratch(path, scratch, trace::KIND, overwrite)?;
        let tracing = Tracing { path: destination.path().display().to_string(), frames };
        instance.tracer.start(TraceOptions {
            destination,
            frames,
            title: instance.name.clone(),
        })?;
        Ok(tracing)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// True to draw them.
    on: bool,
}

pub fn hud(Switch { on }: Switch) -> Result<Job<bool>> {
    Ok(Job::on_instance(move |instance| {
        instance.has_hud = on;
        Ok(on)
    }))
}
