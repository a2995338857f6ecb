//! The clock, and the start and end of a world.

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params::{one, yes};
use crate::instance::{Source, Speed, Stepped};
use crate::refusal::Result;
use crate::work::{BackgroundJob, Job, NoParams, Progress};

#[derive(Serialize, JsonSchema)]
pub struct ClockState {
    paused: bool,
    tick: u64,
}

pub fn pause(_: NoParams) -> Result<Job<ClockState>> {
    Ok(set_paused(true))
}

pub fn resume(_: NoParams) -> Result<Job<ClockState>> {
    Ok(set_paused(false))
}

fn set_paused(paused: bool) -> Job<ClockState> {
    Job::on_instance(move |instance| {
        instance.drop_steps();
        instance.clock.set_paused(paused, Instant::now());
        Ok(ClockState { paused, tick: instance.world.tick() })
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// How many ticks to run, after any that are already queued.
    #[serde(default = "one::<u64>")]
    ticks: u64,
    /// Whether the reply waits until they have run.
    #[serde(default = "yes")]
    wait: bool,
}

pub fn step(Step { ticks, wait }: Step) -> Result<Job<Stepped>> {
    Ok(Job::for_caller(move |instance, caller| {
        let waiter = (wait && ticks > 0).then_some(caller.peer.id);
        instance.steps.queue(ticks, waiter)?;
        instance.clock.set_paused(true, Instant::now());
        let so_far = Stepped { queued_ticks: ticks, ran: 0, tick: instance.world.tick() };
        Ok(if waiter.is_some() { Progress::Pending } else { Progress::done(so_far) })
    }))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pace {
    /// Simulated seconds to each real one (0 or more), or "max".
    speed: Speed,
}

pub fn speed(pace: Pace) -> Result<Job<Pace>> {
    Ok(Job::on_instance(|instance| {
        instance.clock.set_speed(pace.speed, Instant::now());
        Ok(pace)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    /// A scenario's name, or the path of a program, a save or a scene in the data directory or its `assets/`.
    world: Option<String>,
    /// The size of the scenario or the program. By default, as at the start, or its own if it is another.
    count: Option<usize>,
    /// By default, as at the start. A save takes none.
    seed: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Started {
    entities: usize,
    tick: u64,
}

pub fn reset(params: Reset) -> Result<Job<Started>> {
    Ok(Job::background(move |instance| {
        let (mut origin, data_dir) = (instance.origin.clone(), instance.data_dir.clone());
        let build = move || {
            if let Some(world) = &params.world {
                let source = Source::find(world, &origin.catalog, || data_dir.find(world))?;
                origin = origin.with_source(source);
            }
            origin.count = params.count.or(origin.count);
            origin.seed = params.seed.or(origin.seed);
            origin.build()
        };
        Ok(BackgroundJob::changing(build, |instance, world| {
            instance.replace_world(world);
            Ok(Started { entities: instance.world.len(), tick: instance.world.tick() })
        }))
    }))
}

pub fn quit(_: NoParams) -> Result<Job<bool>> {
    Ok(Job::on_instance(|instance| {
        instance.is_quitting = true;
        Ok(true)
    }))
}
