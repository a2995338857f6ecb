//! What an instance tells a monitor. The loop writes it, and another thread can read it at any time.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use prometheus::core::Collector;
use prometheus::{
    Counter, Gauge, GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts,
    Registry, TextEncoder,
};

use crate::refusal::Code;

/// In seconds. A tick has 1/60.
const BUCKETS: [f64; 13] =
    [0.001, 0.002, 0.004, 0.008, 0.0125, 0.0167, 0.02, 0.033, 0.05, 0.1, 0.25, 1.0, 5.0];

static METRICS: OnceLock<Metrics> = OnceLock::new();

pub struct Metrics {
    registry: Registry,
    pub tick_seconds: Histogram,
    pub interval_seconds: Histogram,
    pub lag_seconds: Counter,
    pub faults: IntCounter,
    requests: IntCounterVec,
    pub tick: IntGauge,
    pub paused: IntGauge,
    pub entities: IntGauge,
    pub contacts: IntGauge,
    pub connections: IntGauge,
    pub resident_bytes: IntGauge,
    pub journal_failing: IntGauge,
    save_age_seconds: Gauge,
    pub resources: GaugeVec,
    health: Mutex<Health>,
}

pub struct Health {
    pub stage: Stage,
    /// When the loop began the tick or the request that it is in.
    pub busy_since: Option<Instant>,
    /// Or else the start.
    pub last_save: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Loading,
    Serving,
    Faulted,
    Stopping,
}

/// Nothing is counted until this is called.
pub fn enable() -> &'static Metrics {
    METRICS.get_or_init(|| Metrics::new().expect("the names are valid, and differ"))
}

#[inline]
pub fn with(count: impl FnOnce(&Metrics)) {
    METRICS.get().map(count);
}

/// Runs some work of the loop's, which counts as stuck if it takes too long.
pub fn while_busy<T>(work: impl FnOnce() -> T) -> T {
    with(|it| it.health().busy_since = Some(Instant::now()));
    let outcome = work();
    with(|it| it.health().busy_since = None);
    outcome
}

impl Metrics {
    fn new() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(
            registry: &Registry,
            made: prometheus::Result<C>,
        ) -> prometheus::Result<C> {
            made.and_then(|it| registry.register(Box::new(it.clone())).map(|()| it))
        }
        let registry = Registry::new_custom(Some("throng".into()), None)?;
        let histogram = |name, help| {
            add(
                &registry,
                Histogram::with_opts(HistogramOpts::new(name, help).buckets(BUCKETS.into())),
            )
        };
        let gauge = |name, help| add(&registry, IntGauge::new(name, help));
        let requests = Opts::new("requests_total", "Requests that were answered.");
        let resources = Opts::new("resource", "A number of the world's resources.");
        Ok(Self {
            tick_seconds: histogram("tick_duration_seconds", "How long a tick takes.")?,
            interval_seconds: histogram(
                "tick_interval_seconds",
                "From one tick to the next, without pauses.",
            )?,
            lag_seconds: add(
                &registry,
                Counter::new(
                    "lag_seconds_total",
                    "How far the ticks have fallen behind their schedule.",
                ),
            )?,
            faults: add(&registry, IntCounter::new("faults_total", "Ticks that failed."))?,
            requests: add(&registry, IntCounterVec::new(requests, &["method", "code"]))?,
            tick: gauge("tick", "The world's tick.")?,
            paused: gauge("paused", "1 while the clock is stopped.")?,
            entities: gauge("entities", "How many entities there are.")?,
            contacts: gauge("contacts", "The contacts of the last tick.")?,
            connections: gauge("connections", "Open connections of either dialect.")?,
            resident_bytes: gauge("resident_memory_bytes", "The resident size of the process.")?,
            journal_failing: gauge(
                "journal_failing",
                "1 while the journal has no room, or its checkpoints fail.",
            )?,
            save_age_seconds: add(
                &registry,
                Gauge::new(
                    "last_save_age_seconds",
                    "Since the last save, autosave or checkpoint; or else the start.",
                ),
            )?,
            resources: add(&registry, GaugeVec::new(resources, &["path"]))?,
            health: Health { stage: Stage::Loading, busy_since: None, last_save: Instant::now() }
                .into(),
            registry,
        })
    }

    pub fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn busy_time(&self) -> Duration {
        self.health().busy_since.map_or(Duration::ZERO, |it| it.elapsed())
    }

    /// `method` must be one of ours, or a client could make any number of series.
    pub fn count_request(&self, method: &'static str, refusal: Option<Code>) {
        let code = refusal.map(|it| serde_json::json!(it));
        self.requests
            .with_label_values(&[method, code.as_ref().and_then(|it| it.as_str()).unwrap_or("ok")])
            .inc();
    }

    pub fn text(&self) -> String {
        self.save_age_seconds.set(self.health().last_save.elapsed().as_secs_f64());
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
