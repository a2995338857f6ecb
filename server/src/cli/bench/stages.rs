//! Times each stage of a tick, in this process.

use std::time::Instant;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use serde::Serialize;
use throng_engine::World;

use crate::cli::world_flags::Threads;
use crate::instance::Origin;
use crate::sweep::Estimate;

/// A copy of a world has none of its caches, so the last ticks of the warm-up are run in each round.
const REFILL_TICKS: usize = 2;

#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub warmup: usize,
    pub ticks: usize,
    pub rounds: u32,
    pub threads: &'a [u16],
}

#[derive(Serialize)]
pub struct Measured {
    pub entities: usize,
    pub first_tick: u64,
    pub ticks: usize,
    pub rounds: u32,
    /// At the end of every round.
    pub hash: String,
    pub simd: &'static str,
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Run {
    pub threads: u16,
    pub tick: Timed,
    pub stages: Vec<Stage>,
}

#[derive(Serialize)]
pub struct Stage {
    pub name: &'static str,
    #[serde(flatten)]
    pub timed: Timed,
}

/// Over the rounds, of the mean for a tick in each.
#[derive(Serialize)]
pub struct Timed {
    pub mean_ms: f64,
    pub stddev_ms: f64,
    min_ms: f64,
    max_ms: f64,
}

struct Round {
    tick_ms: f64,
    /// In the order that they first ran.
    stages_ms: Vec<(&'static str, f64)>,
    hash: u64,
}

/// The numbers of threads take turns, so that a machine's moods touch them alike.
pub fn measure(origin: &Origin, schedule: Schedule, progress: &ProgressBar) -> Result<Measured> {
    let Schedule { warmup, ticks, rounds, threads } = schedule;
    let pools = threads.iter().map(|&count| Threads { threads: Some(count) }.pool());
    let (pools, refill) = (pools.collect::<Result<Vec<_>>>()?, warmup.min(REFILL_TICKS));
    let mut start = pools[pools.len() - 1].install(|| -> Result<_> {
        let mut world = origin.build()?;
        (refill..warmup).try_for_each(|_| step(&mut world)).map(|()| world)
    })?;
    let mut all = Vec::from_iter(pools.iter().map(|_| Vec::new()));
    for _ in 0..rounds {
        for (pool, done) in pools.iter().zip(&mut all) {
            start.claim_snapshot()?;
            done.push(pool.install(|| round(start.clone(), refill, ticks))?);
            progress.inc(1);
        }
    }
    let hash = all[0][0].hash;
    ensure!(
        all.iter().flatten().all(|it| it.hash == hash),
        "the rounds ended in different worlds, so the model depends on more than its state"
    );
    let runs = threads.iter().zip(&all).map(|(&threads, rounds)| {
        let stages = rounds[0].stages_ms.iter().enumerate();
        let stages = stages.map(|(nth, &(name, _))| Stage {
            name,
            timed: Timed::of(rounds, |it| it.stages_ms[nth].1),
        });
        Run { threads, tick: Timed::of(rounds, |it| it.tick_ms), stages: stages.collect() }
    });
    Ok(Measured {
        entities: start.len(),
        first_tick: start.tick() + refill as u64 + 1,
        ticks,
        rounds,
        hash: format!("{hash:016x}"),
        simd: throng_engine::internal::SIMD,
        runs: runs.collect(),
    })
}

fn round(mut world: World, refill: usize, ticks: usize) -> Result<Round> {
    (0..refill).try_for_each(|_| step(&mut world))?;
    let (mut tick_ms, mut stages_ms) = (0.0, Vec::new());
    for _ in 0..ticks {
        let start = Instant::now();
        step(&mut world)?;
        tick_ms += start.elapsed().as_secs_f64() * 1e3 / ticks as f64;
        let timings = world.timings();
        stages_ms.extend(timings[stages_ms.len()..].iter().map(|it| (it.name, 0.0)));
        stages_ms
            .iter_mut()
            .zip(timings)
            .for_each(|(total, it)| total.1 += it.last_ms / ticks as f64);
    }
    Ok(Round { tick_ms, stages_ms, hash: world.hash() })
}

fn step(world: &mut World) -> Result<()> {
    let (has_stopped, tick) = (world.state_mut().take_output().wants_stop, world.tick());
    ensure!(
        !has_stopped,
        "the model stops at tick {tick}; lower --warmup or --ticks, so that only its own ticks are timed"
    );
    Ok(world.step()?)
}

impl Timed {
    fn of(rounds: &[Round], ms: impl Fn(&Round) -> f64) -> Self {
        let estimate = Estimate::from_iter(rounds.iter().map(&ms));
        Self {
            mean_ms: estimate.mean,
            stddev_ms: estimate.deviation().unwrap_or(0.0),
            min_ms: rounds.iter().map(&ms).fold(f64::INFINITY, f64::min),
            max_ms: rounds.iter().map(&ms).fold(0.0, f64::max),
        }
    }
}
