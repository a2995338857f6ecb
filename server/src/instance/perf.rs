//! Where the loop's time went in the last few seconds.

use std::collections::VecDeque;
use std::time::{Duration, Instant, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::{Timing, World};

use super::tick_times::{Percentiles, TickTimes};
use crate::protocol::ConnectionId;

const WINDOW: Duration = Duration::from_secs(3);
const BUCKET_TIME: Duration = Duration::from_millis(100);
/// An empty world ticks a million times a second; its percentiles are of the latest.
const FRAMES_MAX: usize = 4_096;
const SLOW: Duration = Duration::from_millis(10);
const SLOW_REQUESTS_MAX: usize = 256;

pub struct Perf {
    pub started: Instant,
    frames: VecDeque<Frame>,
    /// How many of the newest frames ran with no pause between them.
    unbroken_frames: usize,
    buckets: VecDeque<(Instant, Totals)>,
    /// The newest first.
    pub slow_requests: VecDeque<SlowRequest>,
}

struct Frame {
    ended: Instant,
    took: Duration,
    /// Since the one before it ended, unless there was a pause.
    interval: Option<Duration>,
}

#[derive(Default)]
struct Totals {
    ticks: u64,
    late_ticks: u64,
    requests: u64,
    ticking: Duration,
    applying: Duration,
    streaming: Duration,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct SlowRequest {
    method: &'static str,
    /// How long it kept the loop from all else.
    ms: f64,
    /// The world's, when it ended.
    tick: u64,
    /// When it ended, in Unix seconds.
    time: f64,
    /// The number of its connection, as in a trace. Null for an autosave or a watched file.
    connection: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Performance {
    /// Ticks a second.
    fps: f64,
    #[serde(flatten)]
    recent: Recent,
    systems: Vec<Timing>,
    /// How many the last tick had.
    contacts: usize,
    /// Above zero if the last tick left contacts out, because rigid bodies were heaped inside each other.
    contacts_dropped: u64,
    /// As `perf.hud` left it.
    hud: bool,
}

#[derive(Serialize, JsonSchema)]
struct Recent {
    /// How long a tick took, in milliseconds.
    frame_ms: Percentiles,
    /// From the end of one tick to the end of the next, with all that came between. Pauses are left out.
    interval_ms: Percentiles,
    /// The loop's milliseconds for each tick; in all, if there was no tick.
    cpu_ms: Shares,
    /// Ticks that ended after the next was due.
    late_ticks: u64,
    requests_per_s: f64,
}

#[derive(Serialize, JsonSchema)]
struct Shares {
    systems: f64,
    apply: f64,
    streams: f64,
    idle: f64,
}

impl Perf {
    pub fn new(now: Instant) -> Self {
        let (frames, buckets, slow_requests) = Default::default();
        Self { started: now, frames, unbroken_frames: 0, buckets, slow_requests }
    }

    pub fn count_tick(&mut self, ended: Instant, took: Duration, was_late: bool) {
        if self.frames.len() == FRAMES_MAX {
            self.frames.pop_front();
        }
        self.frames.push_back(Frame { ended, took, interval: self.since_last_tick(ended) });
        self.unbroken_frames += 1;
        let totals = self.bucket(ended);
        totals.ticks += 1;
        totals.late_ticks += u64::from(was_late);
        totals.ticking += took;
    }

    pub fn count_requests(&mut self, ended: Instant, took: Duration, requests: u64) {
        let totals = self.bucket(ended);
        totals.requests += requests;
        totals.applying += took;
    }

    pub fn count_streams(&mut self, ended: Instant, took: Duration) {
        self.bucket(ended).streaming += took;
    }

    /// Keeps it if it was slow.
    #[inline]
    pub fn note_request(
        &mut self,
        method: &'static str,
        took: Duration,
        tick: u64,
        from: Option<ConnectionId>,
    ) {
        if took > SLOW {
            let (ms, time, connection) =
                (milliseconds(took), unix_time(), from.map(|it| it.serial));
            self.slow_requests.push_front(SlowRequest { method, ms, tick, time, connection });
            self.slow_requests.truncate(SLOW_REQUESTS_MAX);
        }
    }

    fn since_last_tick(&self, now: Instant) -> Option<Duration> {
        self.frames.back().filter(|_| self.unbroken_frames > 0).map(|last| now - last.ended)
    }

    /// Ticks have stopped, so the rate starts afresh with the next one.
    pub fn count_pause(&mut self) {
        self.unbroken_frames = 0;
    }

    fn bucket(&mut self, now: Instant) -> &mut Totals {
        if self.buckets.back().is_none_or(|(opened, _)| now - *opened > BUCKET_TIME) {
            self.buckets.retain(|(opened, _)| now - *opened < WINDOW);
            self.buckets.push_back((now, Totals::default()));
        }
        &mut self.buckets.back_mut().expect("one was just opened").1
    }

    /// Ticks a second, from the last two at least, however slow they are.
    pub fn fps(&self, now: Instant) -> f64 {
        let mut unbroken = self.frames.iter().rev().take(self.unbroken_frames);
        let Some(newest) = unbroken.next() else { return 0.0 };
        let recent = (1..).zip(unbroken).take_while(|(n, it)| *n == 1 || now - it.ended < WINDOW);
        recent.last().map_or(0.0, |(count, oldest)| rate(count, newest.ended - oldest.ended))
    }

    pub fn performance(&self, world: &World, is_running: bool, hud: bool) -> Performance {
        let now = Instant::now();
        Performance {
            fps: if is_running { self.fps(now) } else { 0.0 },
            recent: self.recent(now),
            systems: world.timings(),
            contacts: world.contact_count(),
            contacts_dropped: world.contacts_dropped(),
            hud,
        }
    }

    fn recent(&self, now: Instant) -> Recent {
        let buckets = || self.buckets.iter().filter(|(at, _)| now - *at < WINDOW).map(|it| &it.1);
        let frames = self.frames.iter().filter(|frame| now - frame.ended < WINDOW);
        let (mut times, mut intervals) = (TickTimes::default(), TickTimes::default());
        frames.clone().for_each(|frame| times.record(frame.took));
        let ended = frames.filter_map(|frame| frame.interval);
        // A stall shows to the request that has waited behind it, before the next tick has ended.
        let open = self.since_last_tick(now).filter(|it| Some(*it) > ended.clone().max());
        ended.chain(open).for_each(|interval| intervals.record(interval));
        let span = WINDOW.min(now - self.started);
        let ticks = buckets().map(|totals| totals.ticks).sum::<u64>().max(1) as f64;
        let ticking = buckets().map(|totals| totals.ticking).sum();
        let applying = buckets().map(|totals| totals.applying).sum();
        let streaming = buckets().map(|totals| totals.streaming).sum();
        Recent {
            frame_ms: times.percentiles(),
            interval_ms: intervals.percentiles(),
            cpu_ms: Shares {
                systems: milliseconds(ticking) / ticks,
                apply: milliseconds(applying) / ticks,
                streams: milliseconds(streaming) / ticks,
                idle: milliseconds(span.saturating_sub(ticking + applying + streaming)) / ticks,
            },
            late_ticks: buckets().map(|totals| totals.late_ticks).sum(),
            requests_per_s: rate(buckets().map(|totals| totals.requests).sum(), span),
        }
    }
}

/// In seconds, to the millisecond.
pub fn unix_time() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64 / 1e3
}

fn rate(count: u64, span: Duration) -> f64 {
    count as f64 / span.max(Duration::from_nanos(1)).as_secs_f64()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_few_seconds_count() {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut perf = Perf::new(start);
        perf.count_tick(at(900), Duration::from_millis(900), true);
        for tick in 1..=100 {
            perf.count_tick(at(10_000 + 20 * tick), Duration::from_micros(100 * tick), false);
            perf.count_requests(at(10_000 + 20 * tick), Duration::from_millis(1), 3);
        }
        let Recent { frame_ms, cpu_ms, interval_ms, late_ticks, requests_per_s } =
            perf.recent(at(12_000));
        for (found, exact) in [
            (frame_ms.p50, 5.0),
            (frame_ms.p99, 9.9),
            (frame_ms.max, 10.0),
            (interval_ms.p50, 20.0),
            (interval_ms.max, 9_120.0),
        ] {
            assert!((found / exact - 1.0).abs() < 1e-3, "{found} for {exact}");
        }
        assert_eq!((cpu_ms.systems, cpu_ms.apply, cpu_ms.idle), (5.05, 1.0, 23.95));
        assert_eq!((late_ticks, requests_per_s, perf.fps(at(12_000))), (0, 100.0, 50.0));
        assert_eq!(perf.recent(at(20_000)).frame_ms.max, 0.0);
        perf.count_pause();
        assert_eq!(perf.fps(at(12_000)), 0.0);
    }
}
