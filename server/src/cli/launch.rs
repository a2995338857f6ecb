//! What `run` and `serve` share: making the world, and opening its endpoint.

use std::env;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use throng_engine::{Catalog, World};
use throng_language::Program;

use super::recovery::{self, Beginning, compare_programs};
use super::signals;
use super::world_flags::{Threads, WorldFlags};
use crate::endpoint::{self, Endpoint, Message, Outbox};
use crate::files::autosave::{Autosave, Owner};
use crate::files::{DataDir, Location, program};
use crate::http::{self, Http};
use crate::instance::{Autosaver, Clock, Instance, OnStop, Origin, Source, Speed};
use crate::journal::{self, Journal};
use crate::logs::{self, Capture};
use crate::memory;
use crate::protocol::Tokens;
use crate::registry::{Entry, Listing, Registration};
use crate::service::{Service, watch};

pub struct Launch<'a> {
    /// A scenario's name, or the path of a program, a scene or a save.
    pub world: &'a str,
    pub flags: &'a WorldFlags,
    pub threads: Threads,
    pub name: Option<String>,
    pub data_dir: PathBuf,
    pub paused: bool,
    pub speed: Speed,
    pub autosave: Option<Duration>,
    /// Whether an autosave, if there is one, is started from in place of `world`.
    pub resumes: bool,
    /// Whether the program's file is reloaded when it changes.
    pub watches: bool,
    pub on_stop: OnStop,
    pub endpoint: Option<endpoint::Options>,
    pub tokens: Tokens,
    pub journal: Option<journal::Options>,
    pub http: Option<http::Options>,
}

/// An open endpoint that tools can find. Its parts close in this order.
struct RegisteredEndpoint {
    registration: Registration,
    endpoint: Endpoint,
    _http: Option<Http>,
    _capture: Capture,
}

impl Launch<'_> {
    /// Calls `drive` on one of the threads that run the ticks, and closes everything afterwards.
    pub fn run<T: Send>(
        self,
        catalog: Arc<Catalog>,
        drive: impl FnOnce(&mut Service) -> Result<T> + Send,
    ) -> Result<T> {
        memory::guard();
        self.threads.pool()?.install(|| {
            let (mut service, _registered) = self.start(catalog)?;
            drive(&mut service)
        })
    }

    fn start(self, catalog: Arc<Catalog>) -> Result<(Service, Option<RegisteredEndpoint>)> {
        let capture = self.endpoint.as_ref().map(|_| Capture::start()).transpose()?;
        let (to_loop, inbox) = mpsc::channel();
        // First, so that it can say that the world is loading.
        let http = self
            .http
            .as_ref()
            .map(|it| Http::open(it, self.tokens.clone(), to_loop.clone()))
            .transpose()?;
        // A journal's program may be one that was loaded over it, which only a later edit may undo.
        let watched = Location::unconfined(self.world);
        let first_text = (self.watches && self.journal.is_some())
            .then(|| program::read(&watched).unwrap_or_default());
        let mut instance = self.instance(catalog, to_loop.clone())?;
        instance.pass_on_output();
        // Before anyone can find the instance, so that a signal never leaves its entry behind.
        let signals = signals::catch()?;
        let registered = self.endpoint.as_ref().zip(capture).map(|(options, capture)| {
            let endpoint = Endpoint::open(options, self.tokens.clone(), to_loop.clone())?;
            RegisteredEndpoint::new(endpoint, http, self.tokens.clone(), &mut instance, capture)
        });
        let registered = registered.transpose()?;
        let entry_path = registered.as_ref().map(|it| it.registration.path.clone());
        signals::forward(signals, to_loop.clone(), entry_path)?;
        if self.watches {
            let running =
                first_text.or_else(|| Program::of(&instance.world).map(|it| it.source().into()));
            watch::start(watched, running.unwrap_or_default(), to_loop.clone())?;
        }
        let outbox =
            registered.as_ref().map_or_else(Outbox::unconnected, |it| it.endpoint.outbox.another());
        Ok((Service::new(instance, (to_loop, inbox), outbox, self.autosave), registered))
    }

    fn instance(&self, catalog: Arc<Catalog>, to_loop: mpsc::Sender<Message>) -> Result<Instance> {
        let claim = |it: &journal::Options| it.folder.claim().context("--journal");
        let lock = self.journal.as_ref().map(claim).transpose()?;
        let last_segment = lock.as_ref().and_then(|it| it.last_segment);
        let recovered_from = self.journal.as_ref().filter(|_| last_segment.is_some());
        let (mut origin, world_name) = match recovered_from {
            Some(_) => recovery::origin(self.flags, self.world, catalog)?,
            None => {
                self.flags.origin(self.world, catalog).map(|it| (it.clone(), it.source.name()))?
            }
        };
        let is_program = matches!(origin.source, Source::Program(_)) || self.world.ends_with(".kj");
        ensure!(is_program || !self.watches, "--watch is for a program, whose name ends in .kj");
        let mut data_dir = DataDir::open(&self.data_dir)
            .with_context(|| format!("cannot use {} for data", self.data_dir.display()))?;
        self.journal
            .iter()
            .try_for_each(|it| data_dir.hide(&it.folder.path))
            .context("--journal")?;
        let name = self.name.clone().unwrap_or(world_name);
        let owner = Owner { name: name.clone(), is_named: self.name.is_some() };
        let autosave =
            (self.autosave.is_some() || self.resumes).then(|| Autosave::claim(&data_dir, &owner));
        let autosave = autosave.transpose().context("the autosave")?;

        let paused = self.endpoint.is_some() && (self.paused || is_set("THRONG_START_PAUSED"));
        let Beginning { world, clock, epoch, fault } = match (recovered_from, &autosave) {
            (Some(journal), _) => {
                recovery::recover(&journal.folder, &mut origin, paused).context("--journal")?
            }
            (None, Some(autosave)) if self.resumes && autosave.exists() => {
                // So that a wrong flag is refused now, and not at the first reset.
                origin.build()?;
                let (world, paused, speed) =
                    resume(autosave, &origin, paused, self.speed).context("--resume")?;
                Beginning::new(world, Clock::new(paused, speed, Instant::now()))
            }
            _ => Beginning::new(origin.build()?, Clock::new(paused, self.speed, Instant::now())),
        };
        if self.endpoint.is_none() {
            origin.forget_source();
        }
        let mut instance = Instance::new(world, origin, name, data_dir, clock, self.on_stop);
        (instance.epoch, instance.fault) = (epoch, fault);
        if let Some((options, lock)) = self.journal.clone().zip(lock) {
            let on_failure = move || _ = to_loop.send(Message::JournalFailed);
            let journal = Journal::open(options, lock, instance.moment(), on_failure);
            instance.journal = Some(journal.context("--journal")?);
        }
        if let Some(autosave) = autosave.filter(|_| self.autosave.is_some()) {
            prepare(&autosave).context("--autosave")?;
            instance.autosaver = Some(Autosaver::new(autosave, owner));
        }
        Ok(instance)
    }
}

/// The autosave's world, with its pause and its speed in place of those that are given.
fn resume(
    autosave: &Autosave,
    origin: &Origin,
    paused: bool,
    speed: Speed,
) -> Result<(World, bool, Speed)> {
    let world = origin.clone().with_source(Source::save(autosave.location())?).build()?;
    let stored = autosave.resume_info().and_then(|it| Some((it.paused, it.speed.parse().ok()?)));
    let (paused, speed) = stored.unwrap_or((paused, speed));
    let (path, tick) = (autosave.location().path().display(), world.tick());
    let state = if paused { "paused" } else { "running" };
    logs::note(format!("resumed {path} at tick {tick}, {state}, at speed {speed}"));
    compare_programs(origin, &world, "autosave");
    Ok((world, paused, speed))
}

/// Sets an earlier run's autosave aside, and says which files are which.
fn prepare(autosave: &Autosave) -> Result<()> {
    if autosave.exists() {
        let copy = autosave.set_aside()?;
        logs::note(format!("an earlier run's autosave is kept as {}", copy.display()));
    }
    logs::note(format!("autosaves go to {}", autosave.location().path().display()));
    Ok(())
}

impl RegisteredEndpoint {
    fn new(
        endpoint: Endpoint,
        http: Option<Http>,
        tokens: Tokens,
        instance: &mut Instance,
        capture: Capture,
    ) -> Result<Self> {
        http.iter().for_each(|it| it.connect_to(endpoint.port));
        instance.io = endpoint.driver_name;
        instance.tracer.keep_recording();
        let listing = Listing {
            name: instance.name.clone(),
            pid: std::process::id(),
            port: endpoint.port,
            robosim_port: endpoint.robosim_port,
            http_port: http.as_ref().and_then(|it| it.port),
            metrics_port: http.as_ref().and_then(|it| it.metrics_port),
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
        let registration = Entry { listing, tokens, tunnel: None }.register()?;
        Ok(Self { registration, endpoint, _http: http, _capture: capture })
    }
}

/// Whether an environment variable that is a switch is on.
pub fn is_set(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| matches!(value.trim(), "1" | "true"))
}
