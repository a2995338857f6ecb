//! A running world, with its clock and everything else that methods act on.

mod camera;
mod clock;
mod errand;
mod origin;
mod perf;
mod steps;
mod streams;

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use throng_engine::{Fault, World, spans};

pub use camera::{Aim, Camera};
pub use clock::{Clock, Speed, TICKS_PER_SECOND};
pub use errand::{Errand, Homecoming, Outing};
pub use origin::{Origin, Source};
pub use perf::{Percentiles, Perf, Recent};
pub use steps::Stepped;
use steps::{Step, Steps};
pub use streams::{Sample, Schedule, Streams};

use crate::files::scene::{self, Scene};
use crate::files::{DataDir, Scratch};
use crate::logs;
use crate::protocol::{ConnectionId, Payload, Reply};
use crate::refusal::{Code, Refusal};
use crate::trace::Tracer;

pub struct Instance {
    pub world: World,
    /// How the instance made its first world.
    pub origin: Origin,
    pub name: String,
    /// The name of the endpoint's driver, once it is open.
    pub io: &'static str,
    pub data_dir: DataDir,
    scratch: Scratch,
    pub clock: Clock,
    pub steps: Steps,
    pub streams: Streams,
    pub perf: Perf,
    pub tracer: Tracer,
    pub camera: Camera,
    /// Whether timings are drawn over screenshots and in the inspector.
    pub has_hud: bool,
    /// Why the last tick failed, if it did.
    pub fault: Option<Fault>,
    pub is_quitting: bool,
    /// Replies that connections have been waiting for, until the loop sends them.
    pub owed: Vec<(ConnectionId, Reply)>,
}

impl Instance {
    pub fn new(
        world: World,
        origin: Origin,
        name: String,
        data_dir: DataDir,
        clock: Clock,
    ) -> Self {
        Self {
            world,
            origin,
            name,
            io: "none",
            data_dir,
            scratch: Scratch::default(),
            clock,
            steps: Steps::default(),
            streams: Streams::default(),
            perf: Perf::new(Instant::now()),
            tracer: Tracer::default(),
            camera: Camera::default(),
            has_hud: false,
            fault: None,
            is_quitting: false,
            owed: Vec::new(),
        }
    }

    /// When the next tick is due; `None` until a request changes that.
    pub fn next_tick(&self, now: Instant) -> Option<Instant> {
        if self.steps.are_queued() { Some(now) } else { self.clock.next_tick() }
    }

    /// Runs one tick, and returns how long it took. If it fails, the instance pauses.
    pub fn tick(&mut self) -> Result<Duration, Fault> {
        let start = Instant::now();
        let span = spans::stage("tick");
        self.fault = self.world.step().err();
        drop(span);
        let end = Instant::now();
        if let Some(fault) = self.fault.clone() {
            logs::note(&fault);
            self.clock.set_paused(true, end);
            for waiter in self.steps.take_all().into_iter().filter_map(|step| step.waiter) {
                let refusal = Refusal::new(Code::Fault, fault.to_string());
                self.owed.push((waiter, Reply::Refused(refusal)));
            }
            return Err(fault);
        }
        let was_late = self.clock.count_tick(end);
        self.perf.count_tick(end, end - start, was_late);
        self.tracer.count_tick(&self.world);
        if let Some(step) = self.steps.count_tick() {
            self.answer(&step);
        }
        Ok(end - start)
    }

    /// Answers every queued step with what has run of it.
    pub fn drop_steps(&mut self) {
        for step in self.steps.take_all() {
            self.answer(&step);
        }
    }

    fn answer(&mut self, step: &Step) {
        let reply = Reply::Result(Payload::new(step.report(self.world.tick())));
        self.owed.extend(step.waiter.map(|waiter| (waiter, reply)));
    }

    /// Carries on with another world, at the same pace and with the same feeds, emptied.
    pub fn replace_world(&mut self, world: World) {
        self.drop_steps();
        self.fault = None;
        let old = self.world.replace_with(world);
        // Freeing a large world takes longer than a tick. With no thread, it is freed here.
        thread::Builder::new().name("free".into()).spawn(|| drop(old)).ok();
    }

    /// Carries on with a scene's entities, at the same tick and with the resources that it omits.
    pub fn replace_entities(&mut self, scene: Scene) -> Result<(), Refusal> {
        let Scene { mut world, named_resources } = scene;
        for (name, value) in scene::resources_of(&self.world) {
            if !named_resources.contains(&name) {
                world.set_resource(&name, &value)?;
            }
        }
        world.set_tick(self.world.tick());
        self.replace_world(world);
        Ok(())
    }

    /// Where a request's `path` leads, or a new temporary one if it has none.
    pub fn path_or_scratch(
        &mut self,
        path: Option<&str>,
        stem: &str,
        extension: &str,
    ) -> Result<PathBuf, Refusal> {
        match path {
            Some(path) => self.data_dir.resolve(path),
            None => self.scratch.new_path(stem, extension),
        }
    }

    pub fn fps(&self) -> f64 {
        let now = Instant::now();
        self.next_tick(now).map_or(0.0, |_| self.perf.fps(now))
    }
}
