//! `throng load`: measures how many requests an instance answers, and how quickly.

mod mix;
mod pace;
mod ramp;
mod report;
mod requirement;
mod tally;
mod traffic;
mod workload;

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::client::{Client, InstanceChoice};
use super::values::{rate, rates, seconds, seconds_or_none};
use crate::files::Location;
use crate::registry::Entry;
use pace::Pace;
use ramp::Ramp;
use report::Report;
use requirement::Requirement;
use tally::Tally;
use workload::{Kind, Workload};

const EXAMPLES: &str = "Examples:
  throng load
  throng load --connections 4 --pipeline 1 --mix set,set,get --json
  throng load --requests mix.txt --rate 20k --warmup 2 --require 'p99<100ms' --require 'ticks>30'
  throng load --ramp 10k..2M --seconds 2 --require 'p99<100ms'";

/// The set-up waits for ticks, which may take far longer than the `--timeout` of a load's requests.
const SET_UP_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many connections send at once
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=1023))]
    connections: u16,
    /// How many requests each sends before it waits for their replies [default: enough to fill the time between ticks]
    #[arg(long, conflicts_with_all = ["rate", "ramp"], value_parser = clap::value_parser!(u16).range(1..))]
    pipeline: Option<u16>,
    /// Send this many requests a second, on a schedule, whether or not replies come
    #[arg(long, value_name = "R", value_parser = rate)]
    rate: Option<f64>,
    /// Find the highest rate from A to B that meets every --require
    #[arg(long, value_name = "A..B", conflicts_with = "rate", value_parser = rates)]
    ramp: Option<RangeInclusive<f64>>,
    /// How long to keep sending; in a ramp, at each rate
    #[arg(long, default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// Send for this long first, and measure none of it
    #[arg(long, value_name = "SECONDS", value_parser = seconds_or_none)]
    warmup: Option<Duration>,
    /// A request that waits longer for its reply is an error
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
    /// The kinds of request, sent in turn; repeat one to weight it
    #[arg(long, default_value = "set", value_delimiter = ',')]
    mix: Vec<Kind>,
    /// Your own mix: `[WEIGHT] METHOD [JSON]` lines, in which "$entity" is a random entity
    #[arg(long, value_name = "FILE", conflicts_with = "mix")]
    requests: Option<PathBuf>,
    /// Fail unless this holds, such as p99<100ms, errors<1%, rate>50k or ticks>=59; may be repeated
    #[arg(long = "require", value_name = "CONDITION")]
    requirements: Vec<Requirement>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    instance: InstanceChoice,
}

struct Load<'a> {
    args: &'a Args,
    entry: &'a Entry,
    workload: Workload,
    /// What one tick takes, or zero if none is running.
    tick_time: Duration,
    interrupted: Arc<AtomicBool>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    crate::endpoint::raise_descriptor_limit();
    let own_mix = args.requests.as_ref().map(|path| mix::read(&Location::unconfined(path)));
    let own_mix = own_mix.transpose().context("--requests")?;
    // The first signal ends the load early but still cleans up. A second one ends the process.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    let entry = &args.instance.find()?;
    Client::connect(entry, Some(args.timeout))?.ping()?;
    let mut client = Client::connect(entry, Some(args.timeout.max(SET_UP_TIME)))?;
    let token = &entry.tokens.token;
    let workload = match own_mix {
        Some(lines) => Workload::of_lines(&mut client, token, lines)?,
        None => Workload::of_kinds(&mut client, token, &args.mix)?,
    };
    let mut load = Load { args, entry, workload, tick_time: Duration::ZERO, interrupted };
    let outcome = load.run(&mut client);
    let is_cut_short = load.workload.is_world_replaced;
    let cleaned =
        Client::connect(entry, Some(args.timeout)).and_then(|it| load.workload.clean_up(it));
    ensure!(!is_cut_short, "the load ended early, since a reset or a load replaced the world");
    outcome?;
    cleaned.context("cannot remove the load's entities").map(|()| ExitCode::SUCCESS)
}

impl Load<'_> {
    fn run(&mut self, client: &mut Client) -> Result<()> {
        let Args { rate, ramp, seconds, warmup, requirements, json, .. } = self.args;
        requirements.iter().try_for_each(|it| it.check_method(&self.workload.methods))?;
        let performance: Value = client.call("perf.get", json!({}))?;
        let tick_ms = performance["frame_ms"]["avg"].as_f64().filter(|_| performance["fps"] != 0.0);
        self.tick_time = Duration::from_secs_f64(tick_ms.unwrap_or(0.0) / 1e3);
        if let Some(warmup) = warmup.filter(|it| !it.is_zero()) {
            self.measure(rate.or(ramp.as_ref().map(|it| *it.start())), warmup)?;
        }
        if let Some(rates) = ramp {
            return self.climb(Ramp::new(rates.clone()));
        }
        let report = self.measure(*rate, *seconds)?;
        // That nobody reads the report must not hide that the run has failed.
        let printed = if *json { print_json(&report) } else { report.print() };
        ensure!(report.failures.is_empty(), "{}", report.failures.join("; "));
        printed
    }

    fn climb(&mut self, mut ramp: Ramp) -> Result<()> {
        let mut steps = Vec::new();
        while let Some(rate) = ramp.next_rate().filter(|_| !self.is_cut_short()) {
            let mut report = self.measure(Some(rate), self.args.seconds)?;
            if report.has_fallen_behind && report.failures.is_empty() {
                report.failures.push("the instance did not keep up".into());
            }
            if !self.args.json {
                report.print_step()?;
            }
            if !self.is_cut_short() {
                ramp.note(rate, report.failures.is_empty());
            }
            steps.push(report);
        }
        match (self.args.json, ramp.highest_met) {
            (true, highest) => print_json(&json!({"highest_rate": highest, "steps": steps}))?,
            (false, Some(highest)) => {
                writeln!(io::stdout(), "highest   {highest:.0} requests a second")?
            }
            (false, None) => {}
        }
        match (ramp.highest_met, steps.first()) {
            (None, Some(first)) => {
                bail!("even the lowest rate fails: {}", first.failures.join("; "))
            }
            _ => Ok(()),
        }
    }

    fn is_cut_short(&self) -> bool {
        self.interrupted.load(Relaxed) || self.workload.is_world_replaced
    }

    /// Each has connections of its own, so that it waits behind nothing that an earlier one sent.
    fn measure(&mut self, rate: Option<f64>, duration: Duration) -> Result<Report> {
        let Args { connections, pipeline, timeout, requirements, .. } = self.args;
        let connect = |timeout| Client::connect(self.entry, Some(timeout));
        // An instance closes a connection whose first request is late.
        let streams = (0..*connections)
            .map(|_| connect(*timeout).and_then(|mut it| it.ping().map(|()| it.into_stream())));
        let streams = streams.collect::<Result<_>>()?;
        let mut client = connect(*timeout.max(&(4 * self.tick_time)))?;
        let mut read_tick = || {
            client
                .call::<Value>("info", json!({}))
                .map(|it| (it["tick"].as_u64().unwrap_or(0), Instant::now()))
        };
        let (first_tick, start) = read_tick()?;
        let pace = Pace::new(rate, pipeline.map(usize::from), self.tick_time);
        let mut tally = Tally::new(self.workload.methods.len(), *timeout);
        let plan = traffic::Plan { pace, duration, interrupted: &self.interrupted };
        let elapsed = traffic::drive(streams, &mut self.workload, &plan, &mut tally)?;
        let ticks_per_s = match read_tick() {
            Ok((tick, end)) => tick.saturating_sub(first_tick) as f64 / (end - start).as_secs_f64(),
            Err(error) => {
                tally.silence = Some(error);
                0.0
            }
        };
        let mut report = Report::new(tally, &self.workload.methods, rate, elapsed, ticks_per_s);
        report.has_fallen_behind =
            elapsed > duration.mul_f64(1.05) + pace::round_time(self.tick_time);
        report.failures.extend(requirement::failures(requirements, &report));
        Ok(report)
    }
}

fn print_json(report: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(report)?)?)
}
