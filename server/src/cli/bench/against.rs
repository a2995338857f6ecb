//! This build and another, in turns.
//!
//! Both are driven by `throng run`, which every release has. Each warms the world up and saves it
//! for itself, and each round resumes that save, so neither need read the other's format.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::stages::Schedule;
use crate::cli::world_flags::WorldFlags;
use crate::sweep::Estimate;

pub struct Contest<'a> {
    /// This one, and the other.
    builds: [Build; 2],
    schedule: Schedule<'a>,
    _saves: TempDir,
}

struct Build {
    binary: PathBuf,
    save: PathBuf,
}

#[derive(Serialize)]
pub struct Comparison {
    pub threads: u16,
    pub ms: f64,
    pub other_ms: f64,
    /// This build's time over the other's, and the ends of its 95% interval.
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    #[serde(rename = "same_hash")]
    pub is_same_hash: bool,
}

#[derive(Deserialize)]
struct Summary {
    hash: String,
    tick_ms: TickTimes,
}

#[derive(Deserialize)]
struct TickTimes {
    avg: f64,
}

impl<'a> Contest<'a> {
    pub fn new(
        [this, other]: [&Path; 2],
        world: &str,
        flags: &WorldFlags,
        schedule: Schedule<'a>,
    ) -> Result<Self> {
        let saves = TempDir::new().context("cannot make a temporary directory")?;
        let warm_up = |binary: PathBuf, name| {
            let build = Build { binary, save: saves.path().join(name) };
            let mut command = build.command(world, schedule.warmup);
            build
                .summary(command.args(flags.arguments()).arg("--save").arg(&build.save))
                .map(|_| build)
        };
        let other = warm_up(other.into(), "other.throng")?;
        Ok(Self { builds: [warm_up(this.into(), "this.throng")?, other], schedule, _saves: saves })
    }

    pub fn run(self, progress: &ProgressBar) -> Result<Vec<Comparison>> {
        self.schedule.threads.iter().map(|threads| self.compare(*threads, progress)).collect()
    }

    fn compare(&self, threads: u16, progress: &ProgressBar) -> Result<Comparison> {
        let (mut times, mut logarithms, mut is_same_hash) =
            ([Estimate::default(); 2], Estimate::default(), true);
        for round in 0..self.schedule.rounds as usize {
            let time = |side: usize| {
                let build = &self.builds[side];
                progress.inc(1);
                build.summary(
                    build
                        .command(&build.save, self.schedule.ticks)
                        .arg(format!("--threads={threads}")),
                )
            };
            // Each goes first in every other round, so that a drift favours neither.
            let mut both = [time(round % 2)?, time(1 - round % 2)?];
            both.rotate_left(round % 2);
            let [ms, other_ms] = both.each_ref().map(|it| it.tick_ms.avg.max(f64::MIN_POSITIVE));
            times.iter_mut().zip([ms, other_ms]).for_each(|(estimate, ms)| estimate.add(ms));
            logarithms.add(ms.ln() - other_ms.ln());
            is_same_hash &= both[0].hash == both[1].hash;
        }
        let margin = logarithms.margin().context("an interval needs two rounds")?;
        let [low, ratio, high] = [-margin, 0.0, margin].map(|it| (logarithms.mean + it).exp());
        Ok(Comparison {
            threads,
            ms: times[0].mean,
            other_ms: times[1].mean,
            ratio,
            low,
            high,
            is_same_hash,
        })
    }
}

impl Build {
    fn command(&self, world: impl AsRef<OsStr>, ticks: usize) -> Command {
        let mut command = Command::new(&self.binary);
        command.arg("run").arg(world).args(["--json", &format!("--ticks={ticks}")]);
        command.env_remove("THRONG_CONTROL").stdin(Stdio::null());
        command
    }

    fn summary(&self, command: &mut Command) -> Result<Summary> {
        let name = self.binary.display();
        let output = command.output().with_context(|| format!("cannot run {name}"))?;
        ensure!(
            output.status.success(),
            "{name} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        let last = output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
        serde_json::from_slice(last.unwrap_or_default())
            .with_context(|| format!("{name} prints no summary, as `throng run --json` does"))
    }
}
