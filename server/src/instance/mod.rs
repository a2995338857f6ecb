//! A running world, with its clock and everything else that methods act on.

mod autosave;
mod camera;
mod clock;
mod origin;
mod perf;
mod readings;
mod recipe;
mod recorded_fields;
mod recordings;
mod steps;
mod stored_origin;
mod streams;
mod tick_times;
mod when;

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use throng_engine::internal::Output;
use throng_engine::{EntityId, Fault, World, spans};
use throng_language::{Program, Reloaded};

pub use autosave::{AutosaveStatus, Autosaver};
pub use camera::{Aim, Camera, Point};
pub use clock::{Clock, Speed, TICKS_PER_SECOND};
pub use origin::{Origin, Source};
pub use perf::{Perf, Performance, SlowRequest};
pub use readings::{Question, Readings, Sample};
pub use recipe::Recipe;
pub use recordings::{Recorded, Recording, Recordings, Replaced};
pub use steps::Stepped;
use steps::{Step, Steps};
pub use stored_origin::StoredOrigin;
pub use streams::{Schedule, StreamSink, Streams};
pub use tick_times::{Percentiles, TickTimes};
pub use when::When;

use crate::files::{DataDir, Destination, Existing, Kind, Scratch};
use crate::journal::{Change, Journal, Moment};
use crate::protocol::{ConnectionId, Payload, Reply};
use crate::refusal::{Code, Refusal, Result, unless_it_panics};
use crate::trace::Tracer;
use crate::{logs, metrics};

pub struct Instance {
    pub world: World,
    /// How often the world was replaced by another, in which ids mean other entities.
    pub epoch: u64,
    /// How often the world was replaced, or given a new version of its program.
    pub revision: u64,
    /// How the instance made its first world, or the program that it was last given.
    pub origin: Origin,
    pub name: String,
    /// The name of the endpoint's driver, once it is open.
    pub io: &'static str,
    pub data_dir: DataDir,
    scratch: Scratch,
    pub autosaver: Option<Autosaver>,
    pub journal: Option<Journal>,
    pub clock: Clock,
    pub steps: Steps,
    pub streams: Streams,
    pub recordings: Recordings,
    pub perf: Perf,
    pub tracer: Tracer,
    pub camera: Camera,
    /// The mover that each connection of the robosim dialect steers.
    pub robots: HashMap<ConnectionId, EntityId>,
    /// How many pictures robots' cameras have taken.
    pub robot_frames: u64,
    /// Whether timings are drawn over screenshots and in the inspector.
    pub has_hud: bool,
    /// Why the last tick failed, if it did.
    pub fault: Option<Fault>,
    pub is_quitting: bool,
    /// Is given what a program prints.
    pub printer: Box<dyn Fn(&str) + Send>,
    pub on_stop: OnStop,
    /// Replies that connections have been waiting for, until the loop sends them.
    pub deferred_replies: Vec<(ConnectionId, Reply)>,
}

/// What a program's `stop()` does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnStop {
    Pause,
    Quit,
}

impl Instance {
    pub fn new(
        world: World,
        origin: Origin,
        name: String,
        data_dir: DataDir,
        clock: Clock,
        on_stop: OnStop,
    ) -> Self {
        Self {
            world,
            epoch: 0,
            revision: 0,
            origin,
            name,
            io: "none",
            data_dir,
            scratch: Scratch::default(),
            autosaver: None,
            journal: None,
            clock,
            steps: Steps::default(),
            streams: Streams::default(),
            recordings: Recordings::default(),
            perf: Perf::new(Instant::now()),
            tracer: Tracer::default(),
            camera: Camera::default(),
            robots: HashMap::new(),
            robot_frames: 0,
            has_hud: false,
            fault: None,
            is_quitting: false,
            printer: Box::new(logs::print),
            on_stop,
            deferred_replies: Vec::new(),
        }
    }

    /// When the next tick is due; `None` until a request changes that.
    pub fn next_tick(&self, now: Instant) -> Option<Instant> {
        if self.steps.are_queued() { Some(now) } else { self.clock.next_tick() }
    }

    /// Runs one tick, and returns how long it took. If it fails, the instance pauses.
    pub fn tick(&mut self) -> Result<Duration, Fault> {
        let start = Instant::now();
        let mut span = spans::stage("tick");
        span.note("tick", || self.world.tick() + 1);
        self.fault = self.world.step().err();
        drop(span);
        let end = Instant::now();
        if let Some(fault) = self.fault.clone() {
            logs::warn(&fault);
            metrics::with(|it| it.faults.inc());
            self.clock.set_paused(true, end);
            for waiter in self.steps.take_all().into_iter().filter_map(|step| step.waiter) {
                let refusal = Refusal::from(fault.clone());
                self.deferred_replies.push((waiter, Reply::Refused(refusal)));
            }
            return Err(fault);
        }
        let was_late = self.clock.count_tick(end);
        self.perf.count_tick(end, end - start, was_late);
        metrics::with(|it| it.tick_seconds.observe((end - start).as_secs_f64()));
        self.recordings.count_tick(&mut self.world);
        self.tracer.count_tick(&self.world, end);
        if let Some(step) = self.steps.count_tick() {
            self.answer(&step);
        }
        self.pass_on_output();
        Ok(end - start)
    }

    /// The way of every edit, which a replay makes again from its `change`. A read has none.
    #[inline]
    pub fn edit<T>(
        &mut self,
        change: Option<&Change>,
        from: ConnectionId,
        edit: impl FnOnce(&mut World) -> Result<T>,
    ) -> Result<T> {
        match self.journal.as_mut().zip(change) {
            Some((journal, change)) => journal.edit(&mut self.world, (change, from.serial), edit),
            None => edit(&mut self.world),
        }
    }

    /// The way of every other change to the world. The journal keeps its outcome.
    pub fn load<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let next = self.journal.as_mut().map(|it| it.prepare_load(&self.world)).transpose()?;
        let outcome = unless_it_panics(|| change(self));
        match (next, self.journal()) {
            (Some(next), Some((journal, now))) if outcome.is_ok() => journal.finish_load(next, now),
            (next, _) => next.into_iter().for_each(|it| it.discard()),
        }
        outcome
    }

    pub fn journal(&mut self) -> Option<(&mut Journal, Moment<'_>)> {
        let Self { journal, world, epoch, clock, fault, .. } = self;
        Some((
            journal.as_mut()?,
            Moment { world, epoch: *epoch, pace: clock.pace(fault.is_some()) },
        ))
    }

    pub fn moment(&mut self) -> Moment<'_> {
        Moment {
            world: &mut self.world,
            epoch: self.epoch,
            pace: self.clock.pace(self.fault.is_some()),
        }
    }

    /// Prints what the program has printed, and stops if it has asked to.
    #[inline]
    pub fn pass_on_output(&mut self) {
        let Output { printed, wants_stop } = self.world.state_mut().take_output();
        if !printed.is_empty() {
            (self.printer)(&printed);
        }
        if wants_stop {
            self.drop_steps();
            self.clock.set_paused(true, Instant::now());
            self.is_quitting |= self.on_stop == OnStop::Quit;
        }
    }

    /// Answers every queued step with what has run of it.
    pub fn drop_steps(&mut self) {
        for step in self.steps.take_all() {
            self.answer(&step);
        }
    }

    fn answer(&mut self, step: &Step) {
        let reply = Reply::Result(Payload::new(step.report(self.world.tick())));
        self.deferred_replies.extend(step.waiter.map(|waiter| (waiter, reply)));
    }

    /// Carries on with another world, at the same pace and with the same feeds.
    pub fn replace_world(&mut self, world: World) {
        self.drop_steps();
        self.epoch += 1;
        self.streams.leave_world();
        self.recordings.leave_world(&mut self.world);
        let old = self.world.replace_with(world);
        self.retire(old);
    }

    /// Runs another program on the entities that there are. Returns what a user should know.
    pub fn reload(&mut self, program: Program, force: bool) -> Result<Vec<String>> {
        let Reloaded { world, notes } = program.take_over(&self.world, force)?;
        let old = self.world.continue_as(world);
        self.retire(old);
        self.reset_to(program);
        Ok(notes)
    }

    /// Makes `program` what a reset starts.
    pub fn reset_to(&mut self, program: Program) {
        self.origin = self.origin.clone().with_source(Source::Program(program));
    }

    fn retire(&mut self, old: World) {
        self.fault = None;
        self.revision += 1;
        self.pass_on_output();
        // Freeing a large world takes longer than a tick. With no thread, it is freed here.
        thread::Builder::new().name("free".into()).spawn(|| drop(old)).ok();
    }

    /// Refuses a request that was meant for a world which has since been replaced.
    pub fn check_epoch(&self, wanted: Option<u64>) -> Result<()> {
        match wanted {
            Some(wanted) if wanted != self.epoch => Err(Refusal::new(
                Code::Conflict,
                format!(
                    "epoch: the world was replaced, and is of epoch {}, not {wanted}",
                    self.epoch
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Copies the world, and returns what writes the copy and gives its tick. `None` if the instance
    /// makes no autosaves.
    pub fn autosave(&mut self) -> Option<Result<impl FnOnce() -> Result<u64> + use<>>> {
        Some(self.autosaver.as_ref()?.prepare(&mut self.world, &self.clock))
    }

    /// Where a request's `path` leads, or a new temporary file if it has none.
    pub fn destination_or_scratch(
        &mut self,
        path: Option<&str>,
        (stem, extension): (&str, &str),
        kind: Kind,
        overwrite: bool,
    ) -> Result<Destination> {
        let location = match path {
            Some(path) => self.data_dir.resolve(path)?,
            None => self.scratch.new_location(stem, extension)?,
        };
        Destination::new(&location, kind, Existing::from_overwrite(overwrite))
    }

    /// The streams, and all that they can ask about.
    pub fn streams(&mut self) -> (&mut Streams, Readings<'_>) {
        let is_running = self.steps.are_queued() || self.clock.next_tick().is_some();
        let Self { world, epoch, perf, has_hud, streams, .. } = self;
        (streams, Readings { world, epoch: *epoch, perf, is_running, has_hud: *has_hud })
    }

    /// Does some work of the loop's that is no request's turn, so that traces and `perf.slow` show it.
    pub fn timed<T>(
        &mut self,
        name: &'static str,
        from: Option<ConnectionId>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (start, mut span) = (Instant::now(), spans::request(name));
        from.inspect(|it| span.note("connection", || it.serial));
        let result = metrics::while_busy(|| work(self));
        let (end, took) = (Instant::now(), start.elapsed());
        self.perf.count_requests(end, took, 0);
        self.perf.note_request(name, took, self.world.tick(), from);
        result
    }

    pub fn fps(&self) -> f64 {
        let now = Instant::now();
        self.next_tick(now).map_or(0.0, |_| self.perf.fps(now))
    }
}
