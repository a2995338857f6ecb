//! Records what each thread does and when, for a trace.
//!
//! While nothing is being recorded, a span costs one relaxed load. Otherwise it reads the clock
//! twice and goes into a buffer of its own thread, whose lock is wanted only when a trace is written.

mod slice;
mod track;

pub use slice::{Count, Kind, Slice};
pub use track::Timeline;

use parking_lot::Mutex;
use serde_json::Value as Json;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use track::{Keeping, Track};

/// How far back a recorder remembers, unless it is told otherwise.
pub const USUAL_HISTORY_SECONDS: u64 = 60;

static HISTORY_SECONDS: AtomicU64 = AtomicU64::new(USUAL_HISTORY_SECONDS);
static RECORDERS: AtomicUsize = AtomicUsize::new(0);
static HOLDS: AtomicUsize = AtomicUsize::new(0);
/// Counts the stages that have ended. Pieces from either side of such an end are never joined.
static STAGES: AtomicU64 = AtomicU64::new(0);
static TRACKS: Mutex<Vec<Arc<Mutex<Track>>>> = Mutex::new(Vec::new());

thread_local! {
    static HAS_JUST_ENDED: Cell<bool> = const { Cell::new(false) };
    /// How many entities this thread's requests have been about.
    static ENTITIES: Cell<u64> = const { Cell::new(0) };
    static TRACK: Arc<Mutex<Track>> = {
        let (track, mut tracks) = (Arc::new(Mutex::new(Track::of_this_thread())), TRACKS.lock());
        // Those of threads that ended long ago.
        tracks.retain(|it| Arc::strong_count(it) > 1 || it.lock().is_wanted(keeping()));
        tracks.push(track.clone());
        track
    };
}

/// Times a tick, a system or a stage of physics, until the result is dropped.
#[inline]
pub fn stage(name: &'static str) -> Span {
    Span::start(Kind::Stage, name)
}

/// Times one piece of a parallel loop, until the result is dropped.
#[inline]
pub fn work(name: &'static str) -> Span {
    Span::start(Kind::Work, name)
}

/// Times some service to a client, until the result is dropped.
#[inline]
pub fn request(name: &'static str) -> Span {
    Span::start(Kind::Request, name)
}

/// Notes the value that a counter has now.
#[inline]
pub fn count(kind: Kind, name: &'static str, value: usize) {
    if is_recording() {
        let count = Count { name, at: Instant::now(), value };
        TRACK.with(|track| track.lock().add_count(kind, count, keeping()));
    }
}

/// Notes that the requests which this thread is serving are about so many more entities.
#[inline]
pub fn count_entities(entities: usize) {
    ENTITIES.set(ENTITIES.get() + entities as u64);
}

/// Whether there is a [`Recorder`].
#[inline]
pub fn is_recording() -> bool {
    RECORDERS.load(Relaxed) > 0
}

/// How far back a recorder remembers.
pub fn history() -> Duration {
    Duration::from_secs(HISTORY_SECONDS.load(Relaxed))
}

/// Sets that for the whole process.
pub fn set_history(seconds: u64) {
    HISTORY_SECONDS.store(seconds, Relaxed);
}

fn keeping() -> Keeping {
    if HOLDS.load(Relaxed) > 0 { Keeping::All } else { Keeping::Recent(history()) }
}

/// A slice that has yet to end.
pub struct Span(Option<Open>);

struct Open {
    slice: Slice,
    /// No other span of this thread has begun since the last one ended, so they have one parent.
    follows_sibling: bool,
}

impl Span {
    #[inline]
    fn start(kind: Kind, name: &'static str) -> Self {
        Self(is_recording().then(|| {
            let slice =
                Slice { entities: ENTITIES.get(), ..Slice::new(kind, name, Instant::now()) };
            Open { slice, follows_sibling: HAS_JUST_ENDED.replace(false) }
        }))
    }

    /// Gives the slice an argument. One that has any is never joined with its neighbours.
    pub fn note<T: Into<Json>>(&mut self, name: &'static str, value: impl FnOnce() -> T) {
        if let Some(open) = &mut self.0 {
            open.slice.notes.push((name, value().into()));
        }
    }

    /// Makes it stand for so many spans.
    #[inline]
    pub fn stand_for(&mut self, spans: usize) {
        self.0.iter_mut().for_each(|it| it.slice.pieces = spans as u64);
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let Some(open) = self.0.take() {
            open.end();
        }
    }
}

impl Open {
    #[inline(never)]
    fn end(self) {
        let stage = match self.slice.kind {
            Kind::Stage => STAGES.fetch_add(1, Relaxed),
            Kind::Work | Kind::Request => STAGES.load(Relaxed),
        };
        let entities = ENTITIES.get() - self.slice.entities;
        let slice = Slice { end: Instant::now(), entities, stage, ..self.slice };
        TRACK.with(|track| track.lock().add(slice, self.follows_sibling, keeping()));
        HAS_JUST_ENDED.set(true);
    }
}

/// Spans are recorded while one of these exists, and are kept for [`history`].
pub struct Recorder(());

impl Recorder {
    /// Starts recording, unless another has.
    pub fn start() -> Self {
        RECORDERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        RECORDERS.fetch_sub(1, Relaxed);
    }
}

/// While one of these exists, nothing is forgotten for its age, and far more short slices are kept.
pub struct Hold {
    /// When it began.
    pub start: Instant,
    _recorder: Recorder,
}

impl Hold {
    /// Starts recording too.
    pub fn start() -> Self {
        HOLDS.fetch_add(1, Relaxed);
        Self { start: Instant::now(), _recorder: Recorder::start() }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        HOLDS.fetch_sub(1, Relaxed);
    }
}

/// A copy of what each thread has recorded between two moments, with the slices that reach over either.
pub fn recorded(from: Instant, to: Instant) -> Vec<Timeline> {
    let tracks = TRACKS.lock().clone();
    tracks.iter().map(|track| track.lock().between(from, to)).collect()
}
