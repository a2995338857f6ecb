//! Where the time goes.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::Timing;
use throng_engine::spans;

use super::streams::{self, plain, with_schedule};
use crate::files::Destination;
use crate::instance::{Instance, Performance, Question, Sample, SlowRequest};
use crate::json::Untyped;
use crate::refusal::{Refusal, Result, at_most};
use crate::trace::{self, FRAMES_MAX, TraceOptions};
use crate::work::{BackgroundJob, Job, NoParams};

pub fn systems(_: NoParams) -> Result<Job<Vec<Timing>>> {
    Ok(Job::on_world(|world| Ok(world.timings())))
}

with_schedule! {
    plain! {
        pub struct PerfParams {
            /// How many meshes clients of renderers want listed, or whether any. There are none.
            #[schemars(extend("type" = ["integer", "boolean", "null"]))]
            meshes: Option<Untyped>,
        }
    }
}

pub fn perf(mut params: PerfParams) -> Result<Job<Sample<Performance>>> {
    if params.meshes.as_ref().is_some_and(|Untyped(it)| !it.is_u64() && !it.is_boolean()) {
        return Err(Refusal::invalid("meshes: expected a whole number, true or false"));
    }
    Ok(match params.take_repeats().schedule(None)? {
        Some(schedule) => streams::start(Question::Performance, schedule),
        None => Job::on_instance(|instance| {
            let (_, readings) = instance.streams();
            Ok(Sample::new(readings.world, readings.performance()))
        }),
    })
}

pub fn slow(_: NoParams) -> Result<Job<Vec<SlowRequest>>> {
    Ok(Job::on_instance(|instance| Ok(instance.perf.slow_requests.iter().cloned().collect())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceParams {
    /// Relative to the data directory. By default, a new temporary file.
    path: Option<String>,
    /// How many of the coming ticks to record, up to 10,000. By default, 120.
    frames: Option<NonZeroU32>,
    /// Writes what has happened in so many seconds, in place of the coming ticks. An instance keeps 60 by default.
    last: Option<f64>,
    /// Ends a trace of the coming ticks, and writes nothing.
    #[serde(default)]
    cancel: bool,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Tracing {
    /// Null if there was no trace to cancel.
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<f64>,
}

pub fn trace(params: TraceParams) -> Result<Job<Tracing>> {
    const TWO_SECONDS: NonZeroU32 = NonZeroU32::new(120).unwrap();
    match (params.frames, params.last, params.cancel) {
        (frames, None, false) => {
            trace_ticks(at_most("frames", frames.unwrap_or(TWO_SECONDS), FRAMES_MAX)?, params)
        }
        (None, Some(seconds), false) => {
            trace_past(at_most("last", seconds, spans::history().as_secs_f64())?, params)
        }
        (None, None, true) => Ok(Job::on_instance(|instance| {
            let path = instance.tracer.cancel().map(|it| it.display().to_string());
            Ok(Tracing { path, frames: None, last: None })
        })),
        _ => Err(Refusal::invalid("give only one of `frames`, `last` and `cancel`")),
    }
}

fn trace_ticks(frames: NonZeroU32, params: TraceParams) -> Result<Job<Tracing>> {
    Ok(Job::on_instance(move |instance| {
        instance.tracer.check_free()?;
        let (destination, path) = params.destination(instance)?;
        instance.tracer.start(TraceOptions {
            destination,
            frames,
            title: instance.name.clone(),
        })?;
        Ok(Tracing { path, frames: Some(frames), last: None })
    }))
}

fn trace_past(seconds: f64, params: TraceParams) -> Result<Job<Tracing>> {
    let reach = Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
    let reach =
        reach.ok_or_else(|| Refusal::invalid("last: expected a number of seconds above 0"))?;
    // From when it was asked for, since it may have to wait for the very stall that it is to show.
    let from = Instant::now() - reach;
    Ok(Job::background(move |instance| {
        let (destination, path) = params.destination(instance)?;
        let write =
            trace::writer(destination, instance.name.clone(), from.max(instance.perf.started));
        Ok(BackgroundJob::new(move || {
            write().map(|()| Tracing { path, frames: None, last: Some(seconds) })
        }))
    }))
}

impl TraceParams {
    /// Also gives its path, for the result.
    fn destination(&self, instance: &mut Instance) -> Result<(Destination, Option<String>)> {
        let (path, scratch) = (self.path.as_deref(), ("trace", "json"));
        let destination =
            instance.destination_or_scratch(path, scratch, trace::KIND, self.overwrite)?;
        let path = destination.path().display().to_string();
        Ok((destination, Some(path)))
    }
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
