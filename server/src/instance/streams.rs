//! Queries that are answered again after every Nth tick.
//!
//! A reader that has fallen behind skips results. The newest is held back until it catches up, and
//! says how many were skipped. A stream's last line is sent however far behind its reader is.

use std::num::NonZeroU64;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::World;
use throng_engine::internal::{Stats, StatsQuery};

use crate::protocol::{Access, Caller, ConnectionId, Payload, Peer, Reply, ReplyTo, StreamId};
use crate::refusal::{Code, Refusal, Result, unless_it_panics};

/// Each may cost a scan of the world after a tick.
const STREAMS_MAX: usize = 1_024;
/// Of the requests of all streams together, each of which keeps its query and its id.
const WEIGHT_BYTES_MAX: usize = 16 << 20;
/// A reader that is this far behind, beyond what its socket holds, skips results.
const BACKLOG_BYTES_MAX: usize = 64 << 10;
/// A longer result is not held back, but only counted.
const HELD_BYTES_MAX: usize = 256 << 10;

/// Where the lines of streams go.
pub trait StreamSink {
    fn send_line(&mut self, peer: &Peer, to: &ReplyTo, line: Reply);
    fn send_held(&mut self, peer: &Peer, line: Vec<u8>);
    /// Asks for a call of [`Streams::catch_up`] once this reader has read all that it was sent.
    fn await_reader(&mut self, peer: &Peer);
}

#[derive(Default)]
pub struct Streams {
    /// Oldest first.
    running: Vec<Stream>,
    /// Those whose last lines are yet to be sent.
    ended: Vec<(Stream, End)>,
    started: u64,
}

struct Stream {
    id: StreamId,
    peer: Arc<Peer>,
    reply_to: ReplyTo,
    query: StatsQuery,
    weight_bytes: usize,
    schedule: Schedule,
    ticks_waited: u64,
    /// How many results have been due, whether or not they were sent.
    due: u64,
    /// How many were skipped that no line, sent or held, tells of.
    missed: u64,
    held: Option<HeldLine>,
    /// Its connection has ended its input, and may be gone: no socket tells that from a half-close.
    is_unattended: bool,
    /// Its request gave an `epoch`.
    is_for_one_world: bool,
}

struct HeldLine {
    encoded: Vec<u8>,
    /// Itself, and those that it says were skipped.
    results: u64,
}

enum End {
    /// Its reader knows, so a line is needed only to count what was skipped.
    Expected,
    /// Another connection stopped it.
    Stopped,
    Failed(Refusal),
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub every: NonZeroU64,
    pub count: Option<NonZeroU64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sample {
    #[serde(flatten)]
    stats: Arc<Stats>,
    /// True in the last result of a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    done: Option<bool>,
    /// How many results a slow reader of a stream skipped before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed: Option<NonZeroU64>,
}

impl From<Stats> for Sample {
    fn from(stats: Stats) -> Self {
        Self { stats: stats.into(), done: None, missed: None }
    }
}

impl Streams {
    /// Returns the first result.
    pub fn start(
        &mut self,
        world: &World,
        caller: &Caller,
        query: StatsQuery,
        schedule: Schedule,
    ) -> Result<Reply> {
        let stream = Stream {
            id: StreamId(self.started + 1),
            peer: caller.peer.clone(),
            reply_to: caller.reply_to.clone(),
            query,
            weight_bytes: caller.weight_bytes,
            schedule,
            ticks_waited: 0,
            due: 1,
            missed: 0,
            held: None,
            is_unattended: false,
            is_for_one_world: caller.epoch.is_some(),
        };
        let attended = self.running.iter().filter(|it| !it.is_unattended);
        check_room(attended.chain([&stream]))?;
        let first = stream.line(stats_of(world, &stream.query)?, stream.is_complete());
        self.started += 1;
        if !stream.is_complete() {
            self.running.push(stream);
            self.make_room();
        }
        Ok(first)
    }

    /// Ends the oldest unattended streams, which a pause would keep for ever, until the rest fit.
    fn make_room(&mut self) {
        while let Err(refusal) = check_room(self.running.iter())
            && let Some(oldest) = self.running.iter().position(|it| it.is_unattended)
        {
            let refusal = refusal.at("this stream made way for a new one");
            self.ended.push((self.running.remove(oldest), End::Failed(refusal)));
        }
    }

    /// Sends the results that are due after a tick. An error is the last line of its stream.
    pub fn count_tick(&mut self, world: &World, sink: &mut impl StreamSink) {
        let mut due = Vec::new();
        for stream in &mut self.running {
            stream.ticks_waited = (stream.ticks_waited + 1) % stream.schedule.every;
            due.extend((stream.ticks_waited == 0).then_some(stream));
        }
        let mut over = Vec::new();
        while !due.is_empty() {
            let answers = stats_of_first(world, &Vec::from_iter(due.iter().map(|it| &it.query)));
            for (stream, answer) in due.drain(..answers.len()).zip(answers) {
                over.extend((!stream.report(answer, sink)).then_some(stream.id));
            }
        }
        self.running.retain(|stream| !over.contains(&stream.id));
    }

    /// Sends what was held back from a reader.
    pub fn catch_up(&mut self, owner: ConnectionId, sink: &mut impl StreamSink) {
        let owned = self.running.iter_mut().filter(|stream| stream.peer.id == owner);
        owned.for_each(|stream| stream.release(sink));
    }

    /// Returns whether it was running.
    pub fn stop(&mut self, id: StreamId, caller: &Caller) -> Result<bool> {
        let Some(place) = self.running.iter().position(|it| it.id == id) else { return Ok(false) };
        let is_own = self.running[place].peer.id == caller.peer.id;
        if caller.access == Access::ReadOnly && !is_own {
            let cause = "the read token stops only the streams of its own connection";
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        let end = if is_own { End::Expected } else { End::Stopped };
        self.ended.push((self.running.remove(place), end));
        Ok(true)
    }

    /// Its streams with a count go on, and the others stop.
    pub fn end_input(&mut self, owner: ConnectionId) {
        let endless = self.running.extract_if(.., |stream| {
            stream.is_unattended |= stream.peer.id == owner;
            stream.is_unattended && stream.schedule.count.is_none()
        });
        self.ended.extend(endless.map(|stream| (stream, End::Expected)));
    }

    /// Ends those that were meant only for the world which has just been replaced.
    pub fn leave_world(&mut self) {
        let end = || End::Failed(Refusal::new(Code::Conflict, "epoch: the world was replaced"));
        let stale = self.running.extract_if(.., |stream| stream.is_for_one_world);
        self.ended.extend(stale.map(|stream| (stream, end())));
    }

    /// For an instance that is about to close every connection.
    pub fn stop_all(&mut self) {
        self.ended.extend(self.running.drain(..).map(|stream| (stream, End::Expected)));
    }

    /// For a connection that is gone.
    pub fn forget(&mut self, owner: ConnectionId) {
        self.running.retain(|stream| stream.peer.id != owner);
    }

    pub fn has_any(&self, owner: ConnectionId) -> bool {
        self.running.iter().any(|stream| stream.peer.id == owner)
    }

    pub fn has_last_lines(&self) -> bool {
        !self.ended.is_empty()
    }

    /// Sends the last lines of the streams that ended between ticks.
    pub fn send_last_lines(&mut self, world: &World, sink: &mut impl StreamSink) {
        for (mut stream, end) in self.ended.drain(..) {
            stream.release(sink);
            let outcome = match end {
                End::Expected if stream.missed == 0 => Ok(()),
                End::Expected | End::Stopped => {
                    stats_of(world, &stream.query).map(|stats| stream.send(stats, true, sink))
                }
                End::Failed(refusal) => Err(refusal),
            };
            outcome.unwrap_or_else(|refusal| stream.fail(refusal, sink));
        }
    }
}

fn stats_of(world: &World, query: &StatsQuery) -> Result<Arc<Stats>> {
    unless_it_panics(|| Ok(Stats::of(world.state(), query)?.into()))
}

/// Answers as many of the first `queries` as share one pass over the world.
fn stats_of_first(world: &World, queries: &[&StatsQuery]) -> Vec<Result<Arc<Stats>>> {
    match unless_it_panics(|| Ok(Stats::of_first(world.state(), queries))) {
        Ok(answers) => answers.into_iter().map(|answer| Ok(answer?)).collect(),
        // Only the stream that causes a panic is ended by it.
        Err(_) => queries.iter().take(1).map(|query| stats_of(world, query)).collect(),
    }
}

fn check_room<'a>(streams: impl Iterator<Item = &'a Stream> + Clone) -> Result<()> {
    if streams.clone().count() > STREAMS_MAX {
        return Err(Refusal::limit(format!("{STREAMS_MAX} streams are running already")));
    }
    if streams.map(|stream| stream.weight_bytes).sum::<usize>() > WEIGHT_BYTES_MAX {
        let mebibytes = WEIGHT_BYTES_MAX >> 20;
        return Err(Refusal::limit(format!(
            "the requests of all streams may take {mebibytes} MiB"
        )));
    }
    Ok(())
}

impl Stream {
    /// Passes on a result that is due. Returns whether the stream goes on.
    fn report(&mut self, answer: Result<Arc<Stats>>, sink: &mut impl StreamSink) -> bool {
        self.due += 1;
        let is_last = self.is_complete();
        match answer {
            Ok(stats) if !is_last && self.peer.is_behind_by(BACKLOG_BYTES_MAX) => {
                self.hold(stats, sink)
            }
            Ok(stats) => self.send(stats, is_last, sink),
            Err(refusal) => {
                self.release(sink);
                self.fail(refusal, sink);
                return false;
            }
        }
        !is_last
    }

    fn send(&mut self, stats: Arc<Stats>, is_last: bool, sink: &mut impl StreamSink) {
        self.release(sink);
        sink.send_line(&self.peer, &self.reply_to, self.line(stats, is_last));
        self.missed = 0;
    }

    /// Keeps this result in place of any that was held before.
    fn hold(&mut self, stats: Arc<Stats>, sink: &mut impl StreamSink) {
        match self.held.take() {
            Some(older) => self.missed += older.results,
            None => sink.await_reader(&self.peer),
        }
        let (line, mut encoded) = (self.line(stats, false), Vec::new());
        self.missed += 1;
        if line.try_encode(&self.reply_to, &mut encoded, HELD_BYTES_MAX).is_ok() {
            self.held = Some(HeldLine { encoded, results: std::mem::take(&mut self.missed) });
        }
    }

    fn release(&mut self, sink: &mut impl StreamSink) {
        if let Some(held) = self.held.take() {
            sink.send_held(&self.peer, held.encoded);
        }
    }

    fn fail(&self, mut refusal: Refusal, sink: &mut impl StreamSink) {
        if self.missed > 0 {
            refusal.message += &format!("; {} results before this were skipped", self.missed);
        }
        sink.send_line(&self.peer, &self.reply_to, Reply::StreamRefused(self.id, refusal));
    }

    fn line(&self, stats: Arc<Stats>, is_last: bool) -> Reply {
        let (done, missed) = (is_last.then_some(true), NonZeroU64::new(self.missed));
        Reply::StreamResult(self.id, Payload::new(Sample { stats, done, missed }))
    }

    fn is_complete(&self) -> bool {
        self.schedule.count.is_some_and(|count| count.get() == self.due)
    }
}
