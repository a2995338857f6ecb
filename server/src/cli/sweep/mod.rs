//! `throng sweep`: many runs, and one table.

mod canvas;
mod chart;
mod means;
mod plot;
mod report;
mod vary;

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use throng_engine::Catalog;

use super::values::{count, list};
use super::world_flags::{Threads, WorldFlags};
use crate::files::{Destination, Existing, Location};
use crate::sweep::{self, Plan, Progress, Shard, Sweep, Variation};
use crate::{logs, memory};
use means::Means;

const EXAMPLES: &str = "Examples:
  throng sweep models/fire.kj --vary Forest.density=0.4..0.8:9 --vary Forest.wind=0,2 --repeats 20 \\
      --ticks 1000 --collect Forest.burnt --out runs.csv --plot runs.png
  throng sweep models/wolf_sheep.kj --repeats 50 --collect 'count(Wolf)' --every 10 --out wolves.parquet
  mpirun -np 8 throng sweep boids --vary count=1k,10k --repeats 100 --out runs.csv --shard auto";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario, or the path of a program (.kj), a scene or a save
    world: String,
    #[command(flatten)]
    flags: WorldFlags,
    #[command(flatten)]
    threads: Threads,
    /// A resource's field or `count`, and its values: A,B,C or A..B:N, or A..B for --samples; may be repeated
    #[arg(long, value_name = "PATH=VALUES", value_parser = vary::parse)]
    vary: Vec<(String, Variation)>,
    /// Draw a Latin hypercube of this many points from the ranges A..B
    #[arg(long, value_name = "N", value_parser = vary::number_of_values)]
    samples: Option<NonZeroU32>,
    /// How many runs each setting has; repeat r has the seed --seed + r
    #[arg(long, value_name = "N", default_value = "1", value_parser = vary::repeats)]
    repeats: NonZeroU64,
    /// The most ticks of a run; a program may stop sooner
    #[arg(long, value_name = "N", default_value = "600", value_parser = count)]
    ticks: usize,
    /// A resource's field, or a summary such as mean(Wolf.energy) or count(Wolf); may be repeated
    #[arg(long, value_name = "A,B")]
    collect: Vec<String>,
    /// Collect at the start and after every Nth tick, and not only at the end
    #[arg(long, value_name = "N")]
    every: Option<NonZeroU64>,
    /// The CSV or Parquet file to write; the same command carries on from the runs that have ended
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Drop the runs that an earlier sweep has left for --out
    #[arg(long)]
    fresh: bool,
    /// Draw the means in this PNG or SVG file; replaces only a picture
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    plot: Option<PathBuf>,
    /// Make only share I of N, from 0; `auto` takes it from mpirun, srun or a SLURM array, and adds it to --out
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    memory::guard();
    let (shard, out) = args.share().map_err(|cause| anyhow!("--shard: {cause}"))?;
    let sweep = Sweep::new(args.flags.origin(&args.world, catalog)?, args.plan())?;
    let destination =
        |path, kind| Destination::new(&Location::unconfined(path), kind, Existing::Replace);
    let plot =
        args.plot.as_ref().map(|it| destination(it, chart::KIND)).transpose().context("--plot")?;
    let table = destination(&out, sweep::KIND).context("--out")?;
    let mut progress = Progress::open(&sweep, shard, &out, args.fresh)?;
    let (ended, runs) = progress.counts();
    if ended > 0 {
        logs::note(format!("{ended} of {runs} runs had ended before"));
    }
    let style = ProgressStyle::with_template("{wide_bar} run {pos}/{len}, {eta} left")?;
    let bar = ProgressBar::new(runs).with_style(style).with_position(ended);
    bar.reset_eta();
    let outcome = progress.complete(args.threads.threads.map_or(0, usize::from), || bar.inc(1));
    bar.finish_and_clear();
    outcome?;
    let mut means = Means::new(&sweep, progress.rows_max);
    progress.write_table(&table, |run| means.add(run))?;
    if let Some(destination) = plot {
        chart::write(&destination, &plot::charts(&means)).context("--plot")?;
    }
    write!(io::stdout(), "{}", report::text(&means, &out))?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn plan(&self) -> Plan {
        Plan {
            vary: self.vary.clone(),
            samples: self.samples,
            repeats: self.repeats,
            ticks: self.ticks as u64,
            every: self.every,
            collect: self.collect.iter().flat_map(|it| list(it)).collect(),
        }
    }

    /// With its table. A launcher gives all its processes one `--out`.
    fn share(&self) -> Result<(Shard, PathBuf), String> {
        match self.shard.as_deref() {
            None => Ok((Shard::WHOLE, self.out.clone())),
            Some("auto") => Shard::of_launcher().map(|shard @ Shard { index, count }| {
                let ending = self.out.extension().unwrap_or_default();
                (
                    shard,
                    self.out
                        .with_extension(format!("{index}-of-{count}"))
                        .with_added_extension(ending),
                )
            }),
            Some(text) => Ok((text.parse()?, self.out.clone())),
        }
    }
}
