//! The JSON of Chrome's Trace Event Format.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::thread::ThreadId;
use std::time::{Instant, SystemTime};

use serde::Serialize;
use serde_json::{Map, Value, json};
use throng_engine::spans::{Count, Kind, Slice, Timeline};

use crate::files::{self, starts_with};

/// How every trace begins.
const START: &str = r#"{"displayTimeUnit":"ms","otherData":"#;

pub const KIND: files::Kind = files::Kind::new("trace", |file| starts_with(file, START.as_bytes()));

const PID: u32 = 1;
/// Times are whole eighths of a microsecond. A reader's floats hold those exactly, so that rounding
/// never makes a slice end after its parent.
const STEP_NANOSECONDS: u128 = 125;

/// One line of the viewer.
struct Row {
    name: String,
    slices: Vec<Slice>,
}

/// An event with a time, in microseconds.
#[derive(Serialize)]
#[serde(tag = "ph")]
enum Event {
    #[serde(rename = "X")]
    Slice {
        name: &'static str,
        cat: &'static str,
        pid: u32,
        tid: u32,
        ts: f64,
        dur: f64,
        #[serde(skip_serializing_if = "Map::is_empty")]
        args: Map<String, Value>,
    },
    #[serde(rename = "C")]
    Counter { name: &'static str, pid: u32, ts: f64, args: Value },
}

/// The trace starts at `from`, or with a slice that was open then.
pub fn write(
    file: &mut dyn Write,
    title: &str,
    (from, mut tracks): (Instant, Vec<Timeline>),
    loop_thread: ThreadId,
) -> io::Result<()> {
    let slices = tracks.iter().flat_map(|it| it.slices.iter().chain(&it.merged));
    let start = slices.map(|it| it.start).fold(from, Instant::min);
    let about = json!({
        "engine_version": env!("CARGO_PKG_VERSION"),
        "started": humantime::format_rfc3339_micros(SystemTime::now() - start.elapsed()).to_string(),
        "dropped_events": tracks.iter().map(|it| it.dropped).sum::<u64>(),
    });
    let process = json!({"ph": "M", "name": "process_name", "pid": PID, "args": {"name": title}});
    write!(file, "{START}{about},\"traceEvents\":[\n{process}")?;
    let counts: Vec<Count> = tracks.iter_mut().flat_map(|it| it.counts.drain(..)).collect();
    for (tid, Row { name, mut slices }) in (1..).zip(rows(tracks, loop_thread)) {
        let naming = json!({"ph": "M", "name": "thread_name", "pid": PID, "tid": tid, "args": {"name": name}});
        write_event(file, &naming)?;
        // A parent comes before its children. Of two with the same times, it ended later.
        slices.reverse();
        slices.sort_by_key(|slice| (slice.start, Reverse(slice.end)));
        slices
            .into_iter()
            .try_for_each(|slice| write_event(file, &Event::slice(slice, tid, start)))?;
    }
    for Count { name, at, value } in counts {
        let (ts, args) = (microseconds(start, at), json!({"count": value}));
        write_event(file, &Event::Counter { name, pid: PID, ts, args })?;
    }
    file.write_all(b"\n]}\n")
}

fn write_event(file: &mut dyn Write, event: &impl Serialize) -> io::Result<()> {
    file.write_all(b",\n")?;
    Ok(serde_json::to_writer(file, event)?)
}

/// The loop, the I/O thread, the workers and then any others. The loop runs on one of the workers,
/// whose share of the parallel work gets a row like theirs.
fn rows(tracks: Vec<Timeline>, loop_thread: ThreadId) -> Vec<Row> {
    let mut rows = Vec::new();
    for Timeline { thread, name, mut slices, merged, .. } in tracks {
        let is_loop = thread == loop_thread;
        rows.push(Row {
            name: format!("{} (merged)", if is_loop { "loop" } else { &name }),
            slices: merged,
        });
        let own = slices.extract_if(.., |slice| is_loop && slice.kind != Kind::Work);
        rows.push(Row { name: "loop".into(), slices: own.collect() });
        rows.push(Row { name, slices });
    }
    rows.retain(|row| !row.slices.is_empty());
    rows.sort_by_cached_key(|Row { name, .. }| {
        let group = ["loop", "io", "worker", ""].iter().position(|it| name.starts_with(it));
        (group, name.len(), name.clone())
    });
    rows
}

impl Event {
    fn slice(slice: Slice, tid: u32, origin: Instant) -> Self {
        let [ts, end] = [slice.start, slice.end].map(|time| microseconds(origin, time));
        let cat = match slice.kind {
            Kind::Stage => "stage",
            Kind::Work => "work",
            Kind::Request => "request",
        };
        let count = (slice.pieces > 1).then(|| ("count", slice.pieces.into()));
        let entities = (slice.entities > 0).then(|| ("entities", slice.entities.into()));
        let args = slice.notes.into_iter().chain(count).chain(entities);
        let args = args.map(|(name, value)| (name.into(), value)).collect();
        Self::Slice { name: slice.name, cat, pid: PID, tid, ts, dur: end - ts, args }
    }
}

fn microseconds(origin: Instant, time: Instant) -> f64 {
    let steps = time.saturating_duration_since(origin).as_nanos() / STEP_NANOSECONDS;
    (steps * STEP_NANOSECONDS) as f64 / 1e3
}
