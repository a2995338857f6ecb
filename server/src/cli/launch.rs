//! What `run` and `serve` share: making the world, and putting it on the air.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use throng_engine::Catalog;

use super::values::{count, setting};
use crate::endpoint::{self, Endpoint, Message, Outbox};
use crate::files::DataDir;
use crate::instance::{Clock, Instance, Origin, Source, Speed};
use crate::logs::{self, Capture};
use crate::protocol::Tokens;
use crate::registry::{Entry, Listing, Registration};
use crate::service::Service;
use crate::{memory, methods};

/// As much as a main thread has, since the loop runs on one of the pool's.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct WorldFlags {
    /// How many entities the scenario has, such as 500, 250k or 1M
    #[arg(long, value_name = "N", value_parser = count)]
    count: Option<usize>,
    /// The seed of the world's random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Threads that run the ticks [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The most entities that may exist at once [default: what fits in memory]
    #[arg(long, value_name = "N", value_parser = count)]
    max_entities: Option<usize>,
    /// Set a resource's field before the world is populated; may be repeated
    #[arg(long = "set", value_name = "Resource.field=VALUE", value_parser = setting)]
    settings: Vec<(String, Value)>,
}

pub struct Launch<'a> {
    /// A scenario's name, or the path of a scene or a save.
    pub world: &'a str,
    pub flags: &'a WorldFlags,
    pub name: Option<String>,
    pub data_dir: PathBuf,
    pub paused: bool,
    pub speed: Speed,
    pub autosave: Option<Duration>,
    pub endpoint: Option<endpoint::Options>,
}

/// An open endpoint that tools can find. Its parts close in this order.
struct Presence {
    registration: Registration,
    endpoint: Endpoint,
    _capture: Capture,
}

impl Launch<'_> {
    /// Calls `drive` on one of the threads that run the ticks, and closes everything afterwards.
    pub fn run<T: Send>(
        self,
        catalog: Arc<Catalog>,
        drive: impl FnOnce(&mut Service) -> Result<T> + Send,
    ) -> Result<T> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.flags.threads.map_or(0, usize::from))
            .thread_name(|index| format!("worker-{index}"))
            .stack_size(STACK_BYTES);
        pool.build().context("cannot start the threads")?.install(|| {
            let (mut service, _presence) = self.start(catalog)?;
            drive(&mut service)
        })
    }

    fn start(self, catalog: Arc<Catalog>) -> Result<(Service, Option<Presence>)> {
        // `nohup` takes the terminal away, and a hang-up must then stay ignored.
        let hang_up = io::stderr().is_terminal().then_some(SIGHUP);
        let capture = self.endpoint.as_ref().map(|_| Capture::start()).transpose()?;
        let mut instance = self.instance(catalog)?;
        // Before anyone can find the instance, so that a signal never leaves its entry behind.
        let signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
        // Once this is caught, a write past `ulimit -f` is an error and not the end.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let (to_loop, inbox) = mpsc::channel();
        let presence = self.endpoint.as_ref().zip(capture).map(|(options, capture)| {
            Presence::open(options, &mut instance, to_loop.clone(), capture)
        });
        let presence = presence.transpose()?;
        let entry_path = presence.as_ref().map(|it| it.registration.path.clone());
        forward_signals(signals, to_loop.clone(), entry_path)?;
        let outbox =
            presence.as_ref().map_or_else(Outbox::unconnected, |it| it.endpoint.outbox.clone());
        Ok((Service::new(instance, (to_loop, inbox), outbox, self.autosave), presence))
    }

    fn instance(&self, catalog: Arc<Catalog>) -> Result<Instance> {
        let WorldFlags { count, seed, max_entities, settings, .. } = self.flags;
        let origin = Origin {
            source: Source::find(self.world, &catalog)?,
            catalog,
            count: *count,
            seed: *seed,
            max_entities: max_entities.unwrap_or_else(memory::entities_that_fit),
            settings: settings.clone(),
        };
        let world = origin.build()?;
        let data_dir = DataDir::open(&self.data_dir)
            .with_context(|| format!("cannot use {} for data", self.data_dir.display()))?;
        if self.autosave.is_some() {
            methods::keep_previous_autosave(&data_dir).context("--autosave")?;
        }
        let name = self.name.clone().unwrap_or_else(|| origin.source.name());
        let paused = self.endpoint.is_some() && (self.paused || is_set("THRONG_START_PAUSED"));
        let clock = Clock::new(paused, self.speed, Instant::now());
        Ok(Instance::new(world, origin, name, data_dir, clock))
    }
}

impl Presence {
    fn open(
        options: &endpoint::Options,
        instance: &mut Instance,
        to_loop: mpsc::Sender<Message>,
        capture: Capture,
    ) -> Result<Self> {
        let tokens = Tokens::generate()?;
        let endpoint = Endpoint::open(options, tokens.clone(), to_loop)?;
        instance.io = endpoint.driver_name;
        let listing = Listing {
            name: instance.name.clone(),
            pid: std::process::id(),
            port: endpoint.port,
            robosim_port: endpoint.robosim_port,
            headless: true,
            cwd: env::current_dir()?.display().to_string(),
            exe: env::current_exe()?.display().to_string(),
            started: UNIX_EPOCH.elapsed()?.as_secs(),
            engine_version: env!("CARGO_PKG_VERSION").into(),
        };
        let (name, entities, io) = (&instance.name, instance.world.len(), instance.io);
        logs::note(format!("{name}: {entities} entities, on 127.0.0.1:{} ({io})", endpoint.port));
        if let Some(port) = endpoint.robosim_port {
            logs::note(format!("{name}: the robosim dialect, with no token, on 127.0.0.1:{port}"));
        }
        let registration = Entry { listing, tokens }.register()?;
        Ok(Self { registration, endpoint, _capture: capture })
    }
}

/// The first signal asks the loop to stop. A second ends the process, in case a tick is stuck.
fn forward_signals(
    mut signals: Signals,
    to_loop: mpsc::Sender<Message>,
    entry_path: Option<PathBuf>,
) -> Result<()> {
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever();
        if let Some(first) = signals.next() {
            to_loop.send(Message::Signal(first)).ok();
        }
        // A terminal that closes sends its hang-up twice.
        if let Some(second) = signals.find(|signal| *signal != SIGHUP) {
            drop(entry_path.map(|path| Registration { path }));
            signal_hook::low_level::emulate_default_handler(second).ok();
        }
    })?;
    Ok(())
}

/// Whether an environment variable that is a switch is on.
pub fn is_set(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| matches!(value.trim(), "1" | "true"))
}
