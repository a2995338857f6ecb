//! `throng serve`: a world in real time, with the endpoint open.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use throng_engine::Catalog;

use super::launch::Launch;
use super::values::seconds;
use super::world_flags::{Threads, WorldFlags};
use crate::endpoint::{self, IoChoice};
use crate::instance::{OnStop, Speed};
use crate::service::{Stop, Turn};

const EXAMPLES: &str = "Examples:
  throng serve swarm --count 100k
  throng serve scenes/corral.json --paused --name corral
  throng serve models/kettle.kj --watch
  throng serve battle --data-dir runs --autosave 60 --resume";

#[derive(clap::Args)]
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
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    let launch = Launch {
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
        if let Some(prepared) = service.instance.autosave() {
            prepared.and_then(|write| write()).context("the last autosave failed")?;
        }
        recorded?;
        match stop {
            Stop::Quit | Stop::Signal(_) => Ok(ExitCode::SUCCESS),
            Stop::EndpointFailed(error) => Err(error).context("the endpoint failed"),
        }
    })
}
