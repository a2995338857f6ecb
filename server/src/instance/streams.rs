//! Questions that are answered again after every Nth tick.
//!
//! A reader that has fallen behind skips results. The newest is held back until it catches up, and
//! says how many were skipped. A stream's last line is sent however far behind its reader is.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::perf::unix_time;
use super::readings::{Answer, Question, Readings, Sample};
use super::when::When;
use crate::protocol::{Access, Caller, ConnectionId, Payload, Peer, Reply, ReplyTo, StreamId};
use crate::refusal::{Code, Refusal, Result};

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
    question: Question,
    weight_bytes: usize,
    schedule: Schedule,
    ticks_waited: u64,
    /// Whether its `when` held the last time.
    holds: Option<bool>,
    /// That of the last line that was sent.
    epoch: u64,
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
    epoch: u64,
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

pub struct Schedule {
    pub every: NonZeroU64,
    pub count: Option<NonZeroU64>,
    /// With this, a result is due only when it turns true or false.
    pub when: Option<When>,
}

impl Streams {
    /// Returns the first result.
    pub fn start(
        &mut self,
        readings: Readings,
        caller: &Caller,
        question: Question,
        schedule: Schedule,
    ) -> Result<Reply> {
        let mut stream = Stream {
            id: StreamId(self.started + 1),
            peer: caller.peer.clone(),
            reply_to: caller.reply_to.clone(),
            question,
            holds: None,
            epoch: readings.epoch,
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
        let first = stream.sample(readings, readings.answer(&stream.question)?)?;
        let first = stream.line(first, stream.is_complete());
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
    pub fn count_tick(&mut self, readings: Readings, sink: &mut impl StreamSink) {
        let mut due = Vec::new();
        for stream in &mut self.running {
            stream.ticks_waited = (stream.ticks_waited + 1) % stream.schedule.every;
            due.extend((stream.ticks_waited == 0).then_some(stream));
        }
        // Those that can share a pass come together.
        due.sort_by_key(|it| !matches!(it.question, Question::Stats(_)));
        let mut over = Vec::new();
        while !due.is_empty() {
            let answers = readings.answer_first(&Vec::from_iter(due.iter().map(|it| &it.question)));
            for (stream, answer) in due.drain(..answers.len()).zip(answers) {
                over.extend((!stream.report(readings, answer, sink)).then_some(stream.id));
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
    pub fn send_last_lines(&mut self, readings: Readings, sink: &mut impl StreamSink) {
        for (mut stream, end) in self.ended.drain(..) {
            stream.release(sink);
            let outcome = match end {
                End::Expected if stream.missed == 0 => Ok(()),
                End::Expected | End::Stopped => {
                    let last = readings
                        .answer(&stream.question)
                        .and_then(|it| stream.sample(readings, it));
                    last.map(|sample| stream.send(sample, true, sink))
                }
                End::Failed(refusal) => Err(refusal),
            };
            outcome.unwrap_or_else(|refusal| stream.fail(refusal, sink));
        }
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
    fn sample(&mut self, readings: Readings, answer: Answer) -> Result<Sample<Answer>> {
        let mut sample = Sample::new(readings.world, answer);
        (sample.time, sample.epoch) = (Some(unix_time()), Some(readings.epoch));
        self.holds = self.schedule.when.as_ref().map(|it| it.holds(&sample)).transpose()?;
        sample.when = self.holds;
        Ok(sample)
    }

    /// Passes on a result, if it is due. Returns whether the stream goes on.
    fn report(
        &mut self,
        readings: Readings,
        answer: Result<Answer>,
        sink: &mut impl StreamSink,
    ) -> bool {
        let held_before = self.holds;
        let sample = answer.and_then(|it| self.sample(readings, it));
        if sample.is_ok() && held_before.is_some() && held_before == self.holds {
            return true;
        }
        self.due += 1;
        let is_last = self.is_complete();
        match sample {
            Ok(sample) if !is_last && self.peer.is_behind_by(BACKLOG_BYTES_MAX) => {
                self.hold(sample, sink)
            }
            Ok(sample) => self.send(sample, is_last, sink),
            Err(refusal) => {
                self.release(sink);
                self.fail(refusal, sink);
                return false;
            }
        }
        !is_last
    }

    fn send(&mut self, sample: Sample<Answer>, is_last: bool, sink: &mut impl StreamSink) {
        self.release(sink);
        let epoch = sample.epoch.unwrap_or(self.epoch);
        sink.send_line(&self.peer, &self.reply_to, self.line(sample, is_last));
        (self.missed, self.epoch) = (0, epoch);
    }

    /// Keeps this result in place of any that was held before.
    fn hold(&mut self, sample: Sample<Answer>, sink: &mut impl StreamSink) {
        match self.held.take() {
            Some(older) => self.missed += older.results,
            None => sink.await_reader(&self.peer),
        }
        let epoch = sample.epoch.unwrap_or(self.epoch);
        let (line, mut encoded) = (self.line(sample, false), Vec::new());
        self.missed += 1;
        if line.try_encode(&self.reply_to, &mut encoded, HELD_BYTES_MAX).is_ok() {
            self.held =
                Some(HeldLine { encoded, epoch, results: std::mem::take(&mut self.missed) });
        }
    }

    fn release(&mut self, sink: &mut impl StreamSink) {
        if let Some(held) = self.held.take() {
            self.epoch = held.epoch;
            sink.send_held(&self.peer, held.encoded);
        }
    }

    fn fail(&self, mut refusal: Refusal, sink: &mut impl StreamSink) {
        if self.missed > 0 {
            refusal.message += &format!("; {} results before this were skipped", self.missed);
        }
        sink.send_line(&self.peer, &self.reply_to, Reply::StreamRefused(self.id, refusal));
    }

    fn line(&self, mut sample: Sample<Answer>, is_last: bool) -> Reply {
        (sample.done, sample.missed) = (is_last.then_some(true), NonZeroU64::new(self.missed));
        sample.replaced = (sample.epoch != Some(self.epoch)).then_some(true);
        Reply::StreamResult(self.id, Payload::new(sample))
    }

    fn is_complete(&self) -> bool {
        self.schedule.count.is_some_and(|count| count.get() == self.due)
    }
}
