//! `throng load`: measures how many requests an instance answers, and how quickly.

mod traffic;
mod workload;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::client::{Client, InstanceChoice};
use super::values::seconds;
use crate::registry::Entry;
use workload::{Kind, Workload};

const EXAMPLES: &str = "Examples:
  throng load
  throng load --connections 4 --pipeline 1 --mix set,set,get --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many connections send at once
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=1023))]
    connections: u16,
    /// How many requests each sends before it waits for their replies
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    pipeline: u16,
    /// How long to keep sending
    #[arg(long, default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// The kinds of request, sent in turn; repeat one to weight it
    #[arg(long, default_value = "set", value_delimiter = ',')]
    mix: Vec<Kind>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    instance: InstanceChoice,
}

#[derive(Serialize)]
struct Report {
    requests: u64,
    seconds: f64,
    requests_per_s: f64,
    errors: u64,
    latency_ms: Latency,
    ticks_per_s: f64,
}

#[derive(Serialize)]
struct Latency {
    p50: f64,
    p99: f64,
    max: f64,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    crate::endpoint::raise_descriptor_limit();
    // The first signal ends the load early but still cleans up. A second one ends the process.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    let entry = args.instance.find()?;
    let mut client = Client::connect(&entry)?;
    let mut workload = Workload::set_up(&mut client, &entry.tokens.token, &args.mix)?;
    let report = measure(args, &entry, &mut client, &mut workload, &interrupted);
    let is_cut_short = workload.is_world_replaced;
    let cleaned = workload.clean_up(&mut client).context("cannot remove the load's entities");
    print(&report?, args.json)?;
    cleaned?;
    ensure!(!is_cut_short, "the load ended early, since a reset or a load replaced the world");
    Ok(ExitCode::SUCCESS)
}

fn measure(
    args: &Args,
    entry: &Entry,
    client: &mut Client,
    workload: &mut Workload,
    interrupted: &AtomicBool,
) -> Result<Report> {
    #[derive(Deserialize)]
    struct Info {
        tick: u64,
    }
    let streams = (0..args.connections).map(|_| entry.connect()).collect::<io::Result<_>>()?;
    let before: Info = client.call("info", json!({}))?;
    let start = Instant::now();
    let plan = traffic::Plan { depth: args.pipeline.into(), until: start + args.seconds };
    let tally = traffic::drive(streams, workload, &plan, interrupted)?;
    let seconds = start.elapsed().as_secs_f64();
    let after: Info = client.call("info", json!({}))?;
    let milliseconds = |quantile| tally.latency_us.value_at_quantile(quantile) as f64 / 1e3;
    Ok(Report {
        requests: tally.latency_us.len(),
        seconds,
        requests_per_s: tally.latency_us.len() as f64 / seconds,
        errors: tally.errors,
        latency_ms: Latency {
            p50: milliseconds(0.5),
            p99: milliseconds(0.99),
            max: milliseconds(1.0),
        },
        ticks_per_s: after.tick.saturating_sub(before.tick) as f64 / start.elapsed().as_secs_f64(),
    })
}

fn print(report: &Report, json: bool) -> Result<()> {
    let mut stdout = io::stdout();
    if json {
        return Ok(writeln!(stdout, "{}", serde_json::to_string(report)?)?);
    }
    let Report { requests, seconds, requests_per_s, errors, ticks_per_s, .. } = report;
    let Latency { p50, p99, max } = report.latency_ms;
    writeln!(stdout, "requests  {requests_per_s:.0} a second ({requests} in {seconds:.1} s)")?;
    writeln!(stdout, "errors    {errors}")?;
    writeln!(stdout, "latency   p50 {p50:.2} ms, p99 {p99:.2} ms, max {max:.2} ms")?;
    Ok(writeln!(stdout, "ticks     {ticks_per_s:.1} a second meanwhile")?)
}
