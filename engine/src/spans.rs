//! Records what each thread does and when, for a trace.
//!
//! While nothing is being recorded, a span costs one relaxed load. Otherwise it reads the clock
//! twice and goes into a buffer of its own thread, whose lock nobody else wants until the end.

use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Of each [`Kind`], so that a flood of requests cannot crowd out the ticks.
pub const MARKS_MAX: u64 = 250_000;
/// Pieces of one job that are closer together than this become one slice.
const GAP_MAX: Duration = Duration::from_micros(20);

static IS_RECORDING: AtomicBool = AtomicBool::new(false);
/// How many marks of each kind this recording has been offered.
static OFFERED: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
/// Counts the stages that have ended. Pieces from either side of such an end are never joined.
static STAGES: AtomicU64 = AtomicU64::new(0);
static TRACKS: Mutex<Vec<Arc<Mutex<Track>>>> = Mutex::new(Vec::new());

thread_local! {
    static HAS_JUST_ENDED: Cell<bool> = const { Cell::new(false) };
    static TRACK: Arc<Mutex<Track>> = {
        let track = Arc::new(Mutex::new(Track::of_this_thread()));
        TRACKS.lock().push(track.clone());
        track
    };
}

/// What a span or a count is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A tick, a system or a stage of physics.
    Stage,
    /// One thread's piece of a parallel loop.
    Work,
    /// Serving a client.
    Request,
}

/// Times a tick, a system or a stage of physics, until the result is dropped.
#[inline]
pub fn stage(name: &'static str) -> Option<Span> {
    Span::start(Kind::Stage, name)
}

/// Times one piece of a parallel loop, until the result is dropped.
#[inline]
pub fn work(name: &'static str) -> Option<Span> {
    Span::start(Kind::Work, name)
}

/// Times some service to a client, until the result is dropped.
#[inline]
pub fn request(name: &'static str) -> Option<Span> {
    Span::start(Kind::Request, name)
}

/// Notes the value that a counter has now.
#[inline]
pub fn count(kind: Kind, name: &'static str, value: usize) {
    if IS_RECORDING.load(Relaxed) && has_room(kind) {
        TRACK.with(|track| track.lock().counts.push(Count { name, at: Instant::now(), value }));
    }
}

fn has_room(kind: Kind) -> bool {
    OFFERED[kind as usize].fetch_add(1, Relaxed) < MARKS_MAX
}

/// A slice that has yet to end.
pub struct Span {
    kind: Kind,
    name: &'static str,
    start: Instant,
    /// No other span of this thread has begun since the last one ended, so they have one parent.
    follows_sibling: bool,
}

impl Span {
    #[inline]
    fn start(kind: Kind, name: &'static str) -> Option<Self> {
        IS_RECORDING.load(Relaxed).then(|| {
            let follows_sibling = HAS_JUST_ENDED.replace(false);
            Self { kind, name, start: Instant::now(), follows_sibling }
        })
    }
}

impl Drop for Span {
    #[inline(never)]
    fn drop(&mut self) {
        let Self { kind, name, start, follows_sibling } = *self;
        let stage = match kind {
            Kind::Stage => STAGES.fetch_add(1, Relaxed),
            Kind::Work | Kind::Request => STAGES.load(Relaxed),
        };
        let slice = Slice { kind, name, start, end: Instant::now(), pieces: 1, stage };
        TRACK.with(|track| track.lock().add(slice, follows_sibling));
        HAS_JUST_ENDED.set(true);
    }
}

/// One span, or a run of like ones.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// What it is about.
    pub kind: Kind,
    /// What was being done.
    pub name: &'static str,
    /// When the first span began.
    pub start: Instant,
    /// When the last one ended.
    pub end: Instant,
    /// How many spans it stands for.
    pub pieces: u64,
    stage: u64,
}

/// A counter's value at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// The counter.
    pub name: &'static str,
    /// The moment.
    pub at: Instant,
    /// The value.
    pub value: usize,
}

/// What one thread did.
pub struct Track {
    /// The thread.
    pub thread: ThreadId,
    /// Its name.
    pub name: String,
    /// Its slices other than `work`, in the order that they ended. Any two nest or are apart.
    pub slices: Vec<Slice>,
    /// Its slices of [`Kind::Work`], likewise.
    pub work: Vec<Slice>,
    /// The counters that it noted.
    pub counts: Vec<Count>,
}

impl Track {
    fn of_this_thread() -> Self {
        let thread = thread::current();
        let name = thread.name().unwrap_or("unnamed").into();
        Self { thread: thread.id(), name, slices: Vec::new(), work: Vec::new(), counts: Vec::new() }
    }

    fn add(&mut self, slice: Slice, may_join: bool) {
        let slices = if slice.kind == Kind::Work { &mut self.work } else { &mut self.slices };
        if let Some(last) = slices.last_mut().filter(|last| may_join && last.goes_on_in(&slice)) {
            (last.end, last.pieces) = (slice.end, last.pieces + 1);
        } else if has_room(slice.kind) {
            slices.push(slice);
        }
    }

    fn take(&mut self) -> Self {
        use std::mem::take;
        let (slices, work, counts) =
            (take(&mut self.slices), take(&mut self.work), take(&mut self.counts));
        Self { thread: self.thread, name: self.name.clone(), slices, work, counts }
    }
}

impl Slice {
    fn goes_on_in(&self, next: &Self) -> bool {
        (self.kind, self.name, self.stage) == (next.kind, next.name, next.stage)
            && next.start.checked_duration_since(self.end).is_some_and(|gap| gap < GAP_MAX)
    }
}

/// Spans are recorded while this exists. A process has one at most.
pub struct Recorder {
    start: Instant,
}

/// All that a [`Recorder`] saw.
pub struct Recording {
    /// When it began. A span that was open since an earlier recording has an older start.
    pub start: Instant,
    /// One for each thread that has ever been recorded.
    pub tracks: Vec<Track>,
    /// How many slices and counts there was no room for.
    pub dropped: u64,
}

impl Recorder {
    /// `None` if there is one already.
    pub fn start() -> Option<Self> {
        let start = Instant::now();
        let tracks = TRACKS.lock();
        if IS_RECORDING.load(Relaxed) {
            return None;
        }
        // Spans that were open when the last recording ended have left slices behind.
        tracks.iter().for_each(|track| drop(track.lock().take()));
        OFFERED.iter().for_each(|offered| offered.store(0, Relaxed));
        IS_RECORDING.store(true, Relaxed);
        Some(Self { start })
    }

    /// Stops. It takes the buffers as they are, so it is quick.
    pub fn finish(self) -> Recording {
        let tracks = TRACKS.lock().iter().map(|track| track.lock().take()).collect();
        let dropped = OFFERED.iter().map(|it| it.load(Relaxed).saturating_sub(MARKS_MAX)).sum();
        Recording { start: self.start, tracks, dropped }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        IS_RECORDING.store(false, Relaxed);
    }
}
