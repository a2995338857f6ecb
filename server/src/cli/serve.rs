//! `throng serve`: a world in real time, with the endpoint open.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use throng_engine::{Catalog, spans};

use super::launch::Launch;
use super::token_file;
use super::values::{bytes, seconds};
use super::world_flags::{Threads, WorldFlags};
use crate::endpoint::{self, IoChoice};
use crate::instance::{OnStop, Speed};
use crate::journal::{self, Folder};
use crate::protocol::Tokens;
use crate::service::{Stop, Turn};
use crate::{http, logs};

const EXAMPLES: &str = "Examples:
  throng serve swarm --count 100k
  throng serve scenes/corral.json --paused --name corral
  throng serve models/kettle.kj --watch
  throng serve battle --data-dir runs --autosave 60 --resume
  throng serve boids --journal journal --http-port 9310
  throng serve --config throng.toml";

#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario, or the path of a program (.kj), a scene or a save
    #[arg(default_value = "empty")]
    world: String,
    #[command(flatten)]
    flags: WorldFlags,
    #[command(flatten)]
    threads: Threads,
    /// Run no tick until asked to
    #[arg(long)]
    paused: bool,
    /// Simulated seconds to each real one, or `max`
    #[arg(long, value_name = "X", default_value = "1")]
    speed: Speed,
    /// The endpoint's port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The name that tools find this instance by [default: the world's]
    #[arg(long, value_name = "S")]
    name: Option<String>,
    /// The only directory in which requests may read and write files
    #[arg(long, value_name = "DIR", default_value = ".")]
    data_dir: PathBuf,
    /// How sockets are driven
    #[arg(long, default_value = "auto")]
    io: IoChoice,
    /// Also speak the robosim dialect, which has no token, on this port (42069 by custom)
    #[arg(long, value_name = "N")]
    robosim_port: Option<u16>,
    /// Write autosave.throng in the data directory this often, and at a clean exit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    autosave: Option<Duration>,
    /// Start from the autosave, with its pause and speed, if there is one
    #[arg(long)]
    resume: bool,
    /// Reload the program when its file changes, and keep the entities
    #[arg(long)]
    watch: bool,
    /// Keep every change in this folder, and carry on from it if it has a journal
    #[arg(long, value_name = "DIR", conflicts_with = "resume")]
    journal: Option<PathBuf>,
    /// How often the journal saves the world, which bounds the time of recovery
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    checkpoint_every: Duration,
    /// The journal drops its oldest part to stay within this size
    #[arg(long, value_name = "SIZE", default_value = "4GB", value_parser = bytes)]
    journal_limit: u64,
    /// Serve /healthz, /readyz, /metrics and /rpc on this port of 127.0.0.1
    #[arg(long, value_name = "N")]
    http_port: Option<u16>,
    /// Serve /healthz, /readyz and /metrics, and nothing else, on any address
    #[arg(long, value_name = "IP:PORT")]
    metrics_address: Option<SocketAddr>,
    /// /healthz fails once one tick or request has taken this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    stuck_after: Duration,
    /// How far back perf.trace can look. Under load, each second takes about a megabyte
    #[arg(long, value_name = "SECONDS", default_value_t = spans::USUAL_HISTORY_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=240))]
    trace_history: u64,
    /// Take the token from this file [default: a new random one]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The same for the read-only token
    #[arg(long, value_name = "FILE")]
    read_token_file: Option<PathBuf>,
    /// How the log is written
    #[arg(long, default_value = "text")]
    log_format: logs::Format,
    /// A TOML file of these flags; those on the command line win
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    logs::set_format(args.log_format);
    spans::set_history(args.trace_history);
    let has_http = args.http_port.is_some() || args.metrics_address.is_some();
    let launch = Launch {
        tokens: tokens(args)?,
        journal: args.journal.clone().map(|path| journal::Options {
            folder: Folder { path },
            checkpoint_every: args.checkpoint_every,
            bytes_max: args.journal_limit,
        }),
        http: has_http.then_some(http::Options {
            port: args.http_port,
            metrics_address: args.metrics_address,
            stuck_after: args.stuck_after,
        }),
        world: &args.world,
        flags: &args.flags,
        threads: args.threads,
        name: args.name.clone(),
        data_dir: args.data_dir.clone(),
        paused: args.paused,
        speed: args.speed,
        autosave: args.autosave,
        resumes: args.resume,
        watches: args.watch,
        on_stop: OnStop::Pause,
        endpoint: Some(endpoint::Options {
            port: args.port.unwrap_or(0),
            robosim_port: args.robosim_port,
            io: args.io,
            is_journalled: args.journal.is_some(),
        }),
    };
    launch.run(catalog, |service| {
        let stop = loop {
            if let Turn::Stopped(stop) = service.turn() {
                break stop;
            }
        };
        service.shut_down();
        let recorded = service.instance.recordings.finish(&mut service.instance.world);
        if let Some(journal) = service.instance.journal.take() {
            journal.close(service.instance.moment()).context("the journal failed")?;
        }
        if let Some(prepared) = service.instance.autosave() {
            prepared.and_then(|write| write()).context("the last autosave failed")?;
        }
        recorded?;
        match stop {
            Stop::Quit | Stop::Signal(_) => Ok(ExitCode::SUCCESS),
            Stop::JournalFailed => bail!("the journal failed"),
            Stop::EndpointFailed(error) => Err(error).context("the endpoint failed"),
        }
    })
}

fn tokens(args: &Args) -> Result<Tokens> {
    let Tokens { token, read_token } = Tokens::generate()?;
    let token = args.token_file.as_deref().map_or(Ok(token), token_file::read)?;
    let read_token = args.read_token_file.as_deref().map_or(Ok(read_token), token_file::read)?;
    ensure!(token != read_token, "--read-token-file has the same token as --token-file");
    Ok(Tokens { token, read_token })
}
