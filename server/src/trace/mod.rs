//! Traces: what every thread did during some ticks or in the last seconds, as a file that Perfetto opens.

mod chrome;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use throng_engine::spans::{Hold, Kind, Recorder};
use throng_engine::{World, spans};

pub use chrome::KIND;

use crate::files::Destination;
use crate::refusal::{Code, Refusal, Result};
use crate::{logs, memory};

pub const FRAMES_MAX: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
/// The counter of the requests that one connection got through in one turn.
pub const BATCH_SIZE: &str = "batch size";
/// Asking the system for it takes some microseconds.
const MEMORY_PERIOD: Duration = Duration::from_millis(50);

/// Takes one trace of the coming ticks at a time. It belongs to the loop's thread.
#[derive(Default)]
pub struct Tracer {
    current: Option<Trace>,
    writers: Vec<JoinHandle<Result<()>>>,
    flight_recorder: Option<Recorder>,
    memory_noted: Option<Instant>,
}

/// What to record, and where it goes.
pub struct TraceOptions {
    pub destination: Destination,
    pub frames: NonZeroU32,
    /// The name of the process in the trace.
    pub title: String,
}

struct Trace {
    options: TraceOptions,
    hold: Hold,
    frames_left: u32,
}

impl Tracer {
    /// Each holds a whole recording.
    const WRITERS_MAX: usize = 4;

    /// From now on, what has just happened can be asked for.
    pub fn keep_recording(&mut self) {
        self.flight_recorder = Some(Recorder::start());
    }

    pub fn start(&mut self, options: TraceOptions) -> Result<()> {
        self.check_free()?;
        self.memory_noted = None;
        self.current =
            Some(Trace { frames_left: options.frames.get(), options, hold: Hold::start() });
        Ok(())
    }

    pub fn check_free(&mut self) -> Result<()> {
        if let Some(Trace { options, frames_left, .. }) = &self.current {
            let path = options.destination.path().display();
            return Err(conflict(format!("the trace {path} needs {frames_left} more ticks")));
        }
        self.writers.retain(|writer| !writer.is_finished());
        if self.writers.len() >= Self::WRITERS_MAX {
            return Err(Refusal::limit("earlier traces are still being written; try again"));
        }
        Ok(())
    }

    /// Ends the current trace without writing it, and says where it would have gone.
    pub fn cancel(&mut self) -> Option<PathBuf> {
        self.current.take().map(|it| it.options.destination.path().into())
    }

    pub fn note_memory(&mut self, now: Instant) {
        if spans::is_recording() && self.memory_noted.is_none_or(|it| now - it >= MEMORY_PERIOD) {
            self.memory_noted = Some(now);
            spans::count(Kind::Stage, "resident bytes", memory::resident_bytes());
        }
    }

    pub fn count_tick(&mut self, world: &World, now: Instant) {
        spans::count(Kind::Stage, "entities", world.len());
        spans::count(Kind::Stage, "contacts", world.contact_count());
        spans::count(Kind::Request, BATCH_SIZE, 0);
        self.note_memory(now);
        let Some(trace) = &mut self.current else { return };
        trace.frames_left -= 1;
        if trace.frames_left == 0 {
            self.stop();
        }
    }

    /// Writes what there is of the current trace, and waits until every file is whole.
    pub fn finish(&mut self) -> Result<()> {
        self.stop();
        let panicked = || Refusal::new(Code::Fault, "the trace's writer panicked");
        let joined = self.writers.drain(..).map(|writer| writer.join().map_err(|_| panicked())?);
        joined.collect::<Vec<_>>().into_iter().collect()
    }

    /// Starts writing the current trace, however many ticks it has.
    pub fn stop(&mut self) {
        let Some(Trace { options, hold, .. }) = self.current.take() else { return };
        let write = writer(options.destination, options.title, hold.start);
        let writer = thread::Builder::new().name("trace".into()).spawn(move || {
            let written =
                write().inspect_err(|cause| logs::warn(format!("the trace failed: {cause}")));
            drop(hold);
            written
        });
        self.writers.extend(writer.inspect_err(|it| logs::warn(format!("the trace failed: {it}"))));
    }
}

/// Called on the loop's thread. What it returns writes all that has happened since `from`, on any.
pub fn writer(
    destination: Destination,
    title: String,
    from: Instant,
) -> impl FnOnce() -> Result<()> {
    let (to, loop_thread) = (Instant::now(), thread::current().id());
    move || {
        let tracks = spans::recorded(from, to);
        if let dropped @ 1.. = tracks.iter().map(|it| it.dropped).sum::<u64>() {
            logs::warn(format!("the trace is full, and leaves out its first {dropped} events"));
        }
        destination.write(|file| chrome::write(file, &title, (from, tracks), loop_thread)).map(drop)
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        // The writer has logged any failure.
        self.finish().ok();
    }
}

fn conflict(cause: impl Into<String>) -> Refusal {
    Refusal::new(Code::Conflict, cause)
}
