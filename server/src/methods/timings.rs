//! Where the time goes.

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::Timing;

use super::Job;
use super::params::NoParams;
use crate::instance::Recent;
use crate::refusal::Result;

pub fn systems(_: NoParams) -> Result<Job<Vec<Timing>>> {
    Ok(Job::on_world(|world| Ok(world.timings())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PerfParams {
    /// Accepted for clients of renderers; there are no meshes.
    #[serde(rename = "meshes")]
    _meshes: Option<bool>,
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
    /// Above zero if the last tick left contacts out, because some collider touched too many.
    contacts_dropped: u64,
}

pub fn perf(_: PerfParams) -> Result<Job<Performance>> {
    Ok(Job::on_instance(|instance| {
        Ok(Performance {
            fps: instance.fps(),
            recent: instance.perf.recent(Instant::now()),
            systems: instance.world.timings(),
            contacts: instance.world.contact_count(),
            contacts_dropped: instance.world.contacts_dropped(),
        })
    }))
}
