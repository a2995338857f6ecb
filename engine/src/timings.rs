//! How long each system and each stage of physics takes.

use schemars::JsonSchema;
use serde::Serialize;
use std::time::Instant;

/// The average forgets over about this many ticks: two seconds.
const AVERAGED_TICKS: u32 = 120;
/// A lesser average is zero, which that of an idle stage would otherwise never reach.
const AVERAGE_MS_MIN: f64 = 1e-9;

/// The wall-clock time of one system, or one stage of physics.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timing {
    /// The system or the stage.
    pub name: &'static str,
    /// In the last tick. It is 0 if that did not run it.
    pub last_ms: f64,
    /// Over the last hundred ticks or so.
    pub avg_ms: f64,
}

#[derive(Clone, Default)]
pub struct Timings {
    /// In the order that they first ran, each with how many samples its average has.
    stages: Vec<(Timing, u32)>,
    /// In milliseconds. A system that has several rounds counts once.
    this_tick: Vec<(&'static str, f64)>,
    last_begun: &'static str,
}

impl Timings {
    pub fn time<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let _span = crate::spans::stage(name);
        let start = Instant::now();
        self.last_begun = name;
        let result = work();
        let took_ms = start.elapsed().as_secs_f64() * 1e3;
        match self.this_tick.iter_mut().find(|(it, _)| *it == name) {
            Some((_, total_ms)) => *total_ms += took_ms,
            None => self.this_tick.push((name, took_ms)),
        }
        result
    }

    pub fn end_tick(&mut self) {
        let mut this_tick = std::mem::take(&mut self.this_tick);
        let idle = self.stages.iter().map(|(it, _)| it.name);
        let idle = Vec::from_iter(idle.filter(|name| this_tick.iter().all(|it| it.0 != *name)));
        idle.into_iter().for_each(|name| self.record(name, 0.0));
        this_tick.drain(..).for_each(|(name, ms)| self.record(name, ms));
        self.this_tick = this_tick;
    }

    pub fn all(&self) -> Vec<Timing> {
        self.stages.iter().map(|(timing, _)| *timing).collect()
    }

    /// After a panic, the stage that it ended.
    pub fn last_begun(&self) -> &'static str {
        self.last_begun
    }

    fn record(&mut self, name: &'static str, last_ms: f64) {
        let Some((timing, samples)) = self.stages.iter_mut().find(|(it, _)| it.name == name) else {
            return self.stages.push((Timing { name, last_ms, avg_ms: last_ms }, 1));
        };
        *samples = AVERAGED_TICKS.min(*samples + 1);
        timing.last_ms = last_ms;
        let avg_ms = timing.avg_ms + (last_ms - timing.avg_ms) / f64::from(*samples);
        timing.avg_ms = if avg_ms < AVERAGE_MS_MIN { 0.0 } else { avg_ms };
    }
}
