//! `throng bench`: the same ticks of one world, again and again.

mod against;
mod stages;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde::Serialize;
use throng_engine::Catalog;

use super::values::{count, share};
use super::world_flags::WorldFlags;
use crate::memory;
use against::{Comparison, Contest};
use stages::{Measured, Schedule, Timed};

const EXAMPLES: &str = "Examples:
  throng bench swarm --count 250k --threads 1,2
  throng bench models/flocking.kj --warmup 200 --json
  throng bench mine.kj --against old/throng --tolerance 5%";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario, or the path of a program (.kj), a scene or a save
    #[arg(default_value = "swarm")]
    world: String,
    #[command(flatten)]
    flags: WorldFlags,
    /// Each number of threads to measure [default: one for each core]
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Vec<u16>,
    /// How many ticks to run before the state that every round starts from
    #[arg(long, value_name = "TICKS", default_value = "60", value_parser = count)]
    warmup: usize,
    /// How many ticks a round has
    #[arg(long, value_name = "N", default_value = "30", value_parser = count)]
    ticks: usize,
    /// How often to repeat them
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    rounds: u32,
    /// Another build of throng, to take turns with this one
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// Fail if this build is surely slower than the other by more than this
    #[arg(long, value_name = "SHARE", default_value = "5%", requires = "against", value_parser = share)]
    tolerance: f64,
    /// Print the report as one JSON line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    world: &'a str,
    #[serde(flatten)]
    measured: Measured,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    against: Vec<Comparison>,
}

pub fn main(args: &Args, catalog: Arc<Catalog>, this: &Path) -> Result<ExitCode> {
    ensure!(args.ticks > 0, "--ticks: a round needs at least one");
    memory::guard();
    let cores = thread::available_parallelism().map_or(1, |it| it.get().min(1024) as u16);
    let threads = if args.threads.is_empty() { &[cores][..] } else { &args.threads };
    let schedule =
        Schedule { warmup: args.warmup, ticks: args.ticks, rounds: args.rounds, threads };
    let origin = args.flags.origin(&args.world, catalog)?;
    let contest = args
        .against
        .as_ref()
        .map(|other| Contest::new([this, other], &args.world, &args.flags, schedule));
    let contest = contest.transpose().context("--against")?;

    let turns =
        u64::from(args.rounds) * threads.len() as u64 * if contest.is_some() { 3 } else { 1 };
    let progress =
        ProgressBar::new(turns).with_style(ProgressStyle::with_template("{wide_bar} {eta} left")?);
    let measured = stages::measure(&origin, schedule, &progress)?;
    let against = contest.map_or(Ok(Vec::new()), |it| it.run(&progress)).context("--against")?;
    progress.finish_and_clear();

    let report = Report { world: &args.world, measured, against };
    // That nobody reads the report must not hide a failure.
    let printed = report.print(args.json);
    if let Some(Comparison { threads, ratio, .. }) =
        report.against.iter().find(|it| it.low > 1.0 + args.tolerance)
    {
        bail!(
            "{} this build takes {ratio:.3}× the time, which is past the tolerance of {}%",
            on_threads(*threads),
            args.tolerance * 1e2
        );
    }
    printed.map(|()| ExitCode::SUCCESS)
}

impl Report<'_> {
    fn print(&self, json: bool) -> Result<()> {
        let mut stdout = io::stdout();
        if json {
            return Ok(writeln!(stdout, "{}", serde_json::to_string(self)?)?);
        }
        let Measured { entities, first_tick, ticks, rounds, hash, simd, runs } = &self.measured;
        writeln!(stdout, "world    {}, {} entities", self.world, HumanCount(*entities as u64))?;
        writeln!(
            stdout,
            "ran      ticks {first_tick} to {}, {rounds} times, with {simd}",
            first_tick + *ticks as u64 - 1
        )?;
        writeln!(stdout, "hash     {hash}")?;
        const HEADING: &str = "ms a tick";
        let names = Vec::from_iter(runs[0].stages.iter().map(|it| it.name));
        let width = names.iter().map(|it| it.chars().count()).fold(HEADING.len(), usize::max);
        let headings =
            String::from_iter(runs.iter().map(|it| format!("{:>22}", on_threads(it.threads))));
        writeln!(stdout, "{HEADING:width$}{headings}")?;
        let cell =
            |it: &Timed| format!("{:>22}", format!("{:.3} ± {:.3}", it.mean_ms, it.stddev_ms));
        for (nth, name) in names.into_iter().enumerate() {
            writeln!(
                stdout,
                "{name:width$}{}",
                String::from_iter(runs.iter().map(|it| cell(&it.stages[nth].timed)))
            )?;
        }
        writeln!(
            stdout,
            "{:width$}{}",
            "tick",
            String::from_iter(runs.iter().map(|it| cell(&it.tick)))
        )?;
        for Comparison { threads, ms, other_ms, ratio, low, high, is_same_hash } in &self.against {
            let hashes = if *is_same_hash { "the same hash" } else { "another hash" };
            writeln!(
                stdout,
                "against  {ratio:.3}× the time ({low:.3} to {high:.3}) {}: {ms:.3} ms beside {other_ms:.3}, and {hashes}",
                on_threads(*threads)
            )?;
        }
        Ok(())
    }
}

fn on_threads(threads: u16) -> String {
    format!("on {threads} thread{}", if threads == 1 { "" } else { "s" })
}
