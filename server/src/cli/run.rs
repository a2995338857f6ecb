//! `throng run`: a number of ticks, as fast as they go.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use throng_engine::{Catalog, StatsQuery, World};

use super::launch::{Launch, WorldFlags, is_set};
use super::summary::{Summary, TickTimes};
use super::values::count;
use crate::endpoint;
use crate::files::{self, Existing};
use crate::instance::Speed;
use crate::json::Parser;
use crate::methods::StatsParams;
use crate::service::{Service, Stop, Turn};
use crate::trace::{FRAMES_MAX, Order};

const EXAMPLES: &str = r#"Examples:
  throng run swarm --count 250k --ticks 120 --save swarm.throng
  throng run swarm.throng --json
  throng run boids --set Flocking.visual_range=20
  throng run battle --stats '{"group_by": "Unit.team"}' --every 60"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario, or the path of a scene or a save
    #[arg(default_value = "swarm")]
    world: String,
    #[command(flatten)]
    flags: WorldFlags,
    /// How many ticks to run; 60 make a simulated second
    #[arg(long, value_name = "N", default_value = "600", value_parser = count)]
    ticks: usize,
    /// Save the world here afterwards, replacing any such file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a Perfetto trace of the run (of its first 10,000 ticks) here, replacing any such file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print entities.stats with these params, one JSON line for each sample
    #[arg(long, value_name = "JSON")]
    stats: Option<String>,
    /// Ticks from one sample to the next [default: 60]
    #[arg(long, value_name = "N", requires = "stats")]
    every: Option<NonZeroU64>,
    /// Print the summary as one JSON line
    #[arg(long)]
    json: bool,
}

/// Prints `--stats` before the first tick and after every Nth, as a stream does.
struct Sampler {
    query: StatsQuery,
    every: NonZeroU64,
    samples_left: u64,
    /// The real one. What an open endpoint captures may be dropped if its reader is slow.
    stdout: File,
    /// The run has a file to write, so it goes on when its reader has gone.
    outlives_reader: bool,
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    let sampler = args.stats.as_deref().map(|params| Sampler::new(params, args));
    let sampler = sampler.transpose().context("--stats")?;
    if let Some(path) = &args.save {
        files::check_writable(path).context("--save")?;
    }
    if let Some(path) = &args.trace {
        files::check_writable(path).context("--trace")?;
    }
    let launch = Launch {
        world: &args.world,
        flags: &args.flags,
        name: None,
        data_dir: ".".into(),
        paused: false,
        speed: Speed::MAX,
        autosave: None,
        endpoint: is_set("THRONG_CONTROL").then(endpoint::Options::default),
    };
    let style = ProgressStyle::with_template("{wide_bar} tick {pos}/{len}, {eta} left")?;
    let (summary, stop) = launch.run(catalog, |service| {
        // Hidden unless stderr is a terminal, which it is not while the endpoint captures it.
        let progress = ProgressBar::new(args.ticks as u64).with_style(style);
        let mut times = TickTimes::default();
        if let Some(path) = args.trace.clone() {
            let (frames, title) = (FRAMES_MAX, service.instance.name.clone());
            service.instance.tracer.start(Order {
                path,
                existing: Existing::Replace,
                frames,
                title,
            })?;
        }
        let stop = run_ticks(service, args.ticks as u64, sampler, &mut times, &progress);
        progress.finish_and_clear();
        service.instance.tracer.stop();
        service.wind_up();
        let (stop, world) = (stop?, &service.instance.world);
        let summary = Summary::new(&args.world, world, &times);
        if let Some(path) = &args.save {
            files::save::write(path, Existing::Replace, &world.snapshot())?;
        }
        service.instance.tracer.finish()?;
        Ok((summary, stop))
    })?;
    summary.print(args.json)?;
    match stop {
        None | Some(Stop::Quit) => Ok(ExitCode::SUCCESS),
        Some(Stop::Signal(signal)) => Ok(ExitCode::from(128 + signal as u8)),
        Some(Stop::EndpointFailed(error)) => Err(error).context("the endpoint failed"),
    }
}

/// Returns what cut the run short, if anything did.
fn run_ticks(
    service: &mut Service,
    ticks: u64,
    mut sampler: Option<Sampler>,
    times: &mut TickTimes,
    progress: &ProgressBar,
) -> Result<Option<Stop>> {
    for ran in 0..=ticks {
        if let Some(sampler) = sampler.as_mut().filter(|it| ran % it.every == 0) {
            progress.suspend(|| sampler.print(&service.instance.world))?;
        }
        if ran < ticks {
            match service.turn() {
                Turn::Ticked(took) => times.record(took),
                Turn::Failed(fault) => bail!("the run stopped, since tick {} failed", fault.tick),
                Turn::Stopped(stop) => return Ok(Some(stop)),
            }
            progress.inc(1);
        }
    }
    Ok(None)
}

impl Sampler {
    const EVERY: NonZeroU64 = NonZeroU64::new(60).unwrap();

    fn new(params: &str, args: &Args) -> Result<Self> {
        let params: StatsParams = Parser::default().parse(params.as_bytes(), |it| it.read())??;
        Ok(Self {
            stdout: io::stdout().as_fd().try_clone_to_owned()?.into(),
            outlives_reader: args.save.is_some() || args.trace.is_some(),
            every: args.every.or(params.every).unwrap_or(Self::EVERY),
            samples_left: params.count.map_or(u64::MAX, NonZeroU64::get),
            query: params.into_query(),
        })
    }

    fn print(&mut self, world: &World) -> Result<()> {
        if self.samples_left > 0 {
            self.samples_left -= 1;
            let stats = world.stats(&self.query).context("--stats")?;
            match self.stdout.write_all((serde_json::to_string(&stats)? + "\n").as_bytes()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && self.outlives_reader => {
                    self.samples_left = 0
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
