//! `throng run`: a number of ticks, as fast as they go.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use throng_engine::internal::{Selector, Stats, StatsQuery};
use throng_engine::{Catalog, World};

use super::launch::{Launch, is_set};
use super::summary::Summary;
use super::values::{count, list};
use super::world_flags::{Threads, WorldFlags};
use crate::endpoint;
use crate::files::{Destination, Existing, Kind, Location, save};
use crate::instance::{
    Instance, OnStop, Recording, Replaced, Sample, Schedule, Speed, TickTimes, When,
};
use crate::json::Parser;
use crate::logs;
use crate::methods::StatsParams;
use crate::protocol::Tokens;
use crate::service::{Service, Stop, Turn};
use crate::tables;
use crate::trace::{self, FRAMES_MAX, TraceOptions};

const EXAMPLES: &str = r#"Examples:
  throng run swarm --count 250k --ticks 120 --save swarm.throng
  throng run swarm.throng --json
  throng run models/kettle.kj --set Room.degrees=5
  throng run boids --count 1k --record flight.parquet --fields Transform.position --every 10
  throng run boids --set Flocking.visual_range=20
  throng run battle --stats '{"group_by": "Unit.team"}' --every 60
  throng run models/fire.kj --stats '{"resources": "Forest.burnt"}' --every 10"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("samples").multiple(true))]
pub struct Args {
    /// A scenario, or the path of a program (.kj), a scene or a save
    #[arg(default_value = "swarm")]
    world: String,
    #[command(flatten)]
    flags: WorldFlags,
    #[command(flatten)]
    threads: Threads,
    /// How many ticks to run; 60 make a simulated second
    #[arg(long, value_name = "N", default_value = "600", value_parser = count)]
    ticks: usize,
    /// Save the world here afterwards, even if the run ends early; replaces only a save
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a Perfetto trace of the run (of its first 10,000 ticks) here; replaces only a trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print entities.stats with these params, one JSON line for each sample
    #[arg(long, value_name = "JSON", group = "samples")]
    stats: Option<String>,
    /// Write --fields to this CSV or Parquet file as the run goes; replaces only one with the same columns
    #[arg(long, value_name = "FILE", group = "samples", requires = "fields")]
    record: Option<PathBuf>,
    /// What to record: fields of entities, of resources or of one type of event
    #[arg(long, value_name = "A,B", requires = "record")]
    fields: Vec<String>,
    /// Ticks from one sample to the next [default: 60 for --stats, and 1 for --record]
    #[arg(long, value_name = "N", requires = "samples")]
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
    when: Option<When>,
    /// Whether that held the last time.
    holds: Option<bool>,
    /// The real one. What an open endpoint captures may be dropped if its reader is slow.
    stdout: File,
    /// The run has a file to write, so it goes on when its reader has gone.
    outlives_reader: bool,
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    let sampler = args.stats.as_deref().map(|params| Sampler::new(params, args));
    let mut sampler = sampler.transpose().context("--stats")?;
    let save = destination(args.save.as_deref(), save::KIND).context("--save")?;
    let trace = destination(args.trace.as_deref(), trace::KIND).context("--trace")?;
    let record = destination(args.record.as_deref(), tables::RECORDING).context("--record")?;
    if let Some((save, trace)) = save.as_ref().zip(trace.as_ref()) {
        ensure!(save.path() != trace.path(), "--save and --trace name the same file");
    }
    if let Some(record) = &record {
        let is_input = |it: &PathBuf| it.canonicalize().is_ok_and(|it| it == record.path());
        ensure!(
            !args.flags.tables().any(is_input),
            "--record names a table that the world starts from"
        );
    }
    let launch = Launch {
        world: &args.world,
        flags: &args.flags,
        threads: args.threads,
        name: None,
        data_dir: ".".into(),
        paused: false,
        speed: Speed::MAX,
        autosave: None,
        resumes: false,
        watches: false,
        journal: None,
        http: None,
        tokens: Tokens::generate()?,
        on_stop: OnStop::Quit,
        endpoint: is_set("THRONG_CONTROL").then(endpoint::Options::default),
    };
    let style = ProgressStyle::with_template("{wide_bar} tick {pos}/{len}, {eta} left")?;
    let (summary, outcome) = launch.run(catalog, |service| {
        // A query that is wrong from the start is no reason to replace a save.
        sampler.as_mut().map_or(Ok(()), |sampler| sampler.print(&service.instance.world))?;
        if let Some(destination) = &record {
            start_recording(&mut service.instance, destination, args).context("--record")?;
        }
        if let Some(destination) = trace {
            let (frames, title) = (FRAMES_MAX, service.instance.name.clone());
            service.instance.tracer.start(TraceOptions { destination, frames, title })?;
        }
        // Hidden unless stderr is a terminal, which it is not while the endpoint captures it.
        let progress = ProgressBar::new(args.ticks as u64).with_style(style);
        let bar = progress.clone();
        service.instance.printer = Box::new(move |lines| bar.suspend(|| logs::print(lines)));
        let mut times = TickTimes::default();
        let outcome = run_ticks(service, args.ticks as u64, sampler, &mut times, &progress);
        progress.finish_and_clear();
        service.instance.tracer.stop();
        service.shut_down();
        let recorded = service.instance.recordings.finish(&mut service.instance.world);
        let summary = Summary::new(&args.world, &service.instance.world, &times);
        if let Some(destination) = &save {
            write_save(destination, &mut service.instance.world, &outcome).context("--save")?;
        }
        service.instance.tracer.finish()?;
        recorded.context("--record")?;
        Ok((summary, outcome))
    })?;
    // That nobody reads the summary must not hide how the run ended.
    let printed = summary.print(args.json);
    match outcome? {
        None | Some(Stop::Quit) => printed.map(|()| ExitCode::SUCCESS),
        Some(Stop::Signal(signal)) => Ok(ExitCode::from(128 + signal as u8)),
        Some(Stop::JournalFailed) => unreachable!("a run has no journal"),
        Some(Stop::EndpointFailed(error)) => Err(error).context("the endpoint failed"),
    }
}

fn start_recording(instance: &mut Instance, destination: &Destination, args: &Args) -> Result<()> {
    let (fields, mut all) =
        (args.fields.iter().flat_map(|it| list(it)).collect(), Selector::default());
    all.compiler = throng_language::FORMULAS;
    let every = args.every.unwrap_or(NonZeroU64::MIN);
    instance.recordings.add(Recording::start(
        &mut instance.world,
        destination,
        fields,
        all,
        every,
        Replaced::SameColumns,
    )?);
    Ok(())
}

fn destination(path: Option<&Path>, kind: Kind) -> Result<Option<Destination>> {
    let file = path.map(Location::unconfined);
    Ok(file.map(|file| Destination::new(&file, kind, Existing::Replace)).transpose()?)
}

/// Returns what cut the run short, if anything did.
fn run_ticks(
    service: &mut Service,
    ticks: u64,
    mut sampler: Option<Sampler>,
    times: &mut TickTimes,
    progress: &ProgressBar,
) -> Result<Option<Stop>> {
    for ran in 1..=ticks {
        match service.turn() {
            Turn::Ticked(took) => times.record(took),
            Turn::Failed(fault) => bail!("the run stopped, since tick {} failed", fault.tick),
            Turn::Stopped(stop) => {
                // A model that stops has come to its result, on whichever tick that is.
                let has_result =
                    |it: &Sampler| matches!(stop, Stop::Quit) && (ran - 1) % it.every != 0;
                if let Some(mut sampler) = sampler.filter(has_result) {
                    progress.suspend(|| sampler.print(&service.instance.world))?;
                }
                return Ok(Some(stop));
            }
        }
        ensure!(
            !service.instance.recordings.has_failed(),
            "the run stopped, since its recording has"
        );
        progress.inc(1);
        if let Some(sampler) = sampler.as_mut().filter(|it| ran % it.every == 0) {
            progress.suspend(|| sampler.print(&service.instance.world))?;
        }
    }
    Ok(None)
}

fn write_save(
    destination: &Destination,
    world: &mut World,
    outcome: &Result<Option<Stop>>,
) -> Result<()> {
    save::write(destination, &save::snapshot(world)?)?;
    if !matches!(outcome, Ok(None)) {
        let (tick, path) = (world.tick(), destination.path().display());
        logs::note(format!("the run ended early; its world at tick {tick} is saved in {path}"));
    }
    Ok(())
}

impl Sampler {
    const EVERY: NonZeroU64 = NonZeroU64::new(60).unwrap();

    fn new(params: &str, args: &Args) -> Result<Self> {
        let mut params: StatsParams =
            Parser::default().parse(params.as_bytes(), |it, _| it.read())??;
        let mut repeats = params.take_repeats();
        let usual = repeats.when.is_none().then_some(Self::EVERY);
        repeats.every = args.every.or(repeats.every).or(usual);
        let Schedule { every, count, when } =
            repeats.schedule(None)?.expect("it has `every` or `when`");
        Ok(Self {
            stdout: io::stdout().as_fd().try_clone_to_owned()?.into(),
            outlives_reader: args.save.is_some() || args.trace.is_some() || args.record.is_some(),
            every,
            when,
            holds: None,
            samples_left: count.map_or(u64::MAX, NonZeroU64::get),
            query: params.into_query(),
        })
    }

    fn print(&mut self, world: &World) -> Result<()> {
        if self.samples_left > 0 {
            let mut stats =
                Sample::new(world, Stats::of(world.state(), &self.query).context("--stats")?);
            stats.when =
                self.when.as_ref().map(|it| it.holds(&stats)).transpose().context("--stats")?;
            if stats.when.is_some() && std::mem::replace(&mut self.holds, stats.when) == stats.when
            {
                return Ok(());
            }
            self.samples_left -= 1;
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
