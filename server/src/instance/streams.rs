//! Queries that are answered again after every Nth tick.

use std::num::NonZeroU64;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::{Stats, StatsQuery, World};

use crate::protocol::{Access, Caller, ConnectionId, Payload, Peer, Reply, ReplyTo, StreamId};
use crate::refusal::{Code, Refusal, Result};

/// Each costs a scan of the world after a tick.
const STREAMS_MAX: usize = 1_024;
/// Of the requests of all streams together, each of which keeps its query and its id.
const WEIGHT_BYTES_MAX: usize = 16 << 20;
/// A reader that is this far behind, beyond what its socket holds, skips results.
const BACKLOG_BYTES_MAX: usize = 64 << 10;

#[derive(Default)]
pub struct Streams {
    running: Vec<Stream>,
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
    sent: u64,
    missed: u64,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub every: NonZeroU64,
    pub count: Option<NonZeroU64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sample {
    #[serde(flatten)]
    stats: Stats,
    /// True in the last result of a stream with a `count`.
    #[serde(skip_serializing_if = "Option::is_none")]
    done: Option<bool>,
    /// How many results a slow reader of a stream skipped before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed: Option<NonZeroU64>,
}

impl From<Stats> for Sample {
    fn from(stats: Stats) -> Self {
        Self { stats, done: None, missed: None }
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
        if self.running.len() == STREAMS_MAX {
            return Err(Refusal::limit(format!("{STREAMS_MAX} streams are running already")));
        }
        let held_bytes: usize = self.running.iter().map(|stream| stream.weight_bytes).sum();
        if held_bytes + caller.weight_bytes > WEIGHT_BYTES_MAX {
            let mebibytes = WEIGHT_BYTES_MAX >> 20;
            return Err(Refusal::limit(format!(
                "the requests of all streams may take {mebibytes} MiB"
            )));
        }
        let mut stream = Stream {
            id: StreamId(self.started + 1),
            peer: caller.peer.clone(),
            reply_to: caller.reply_to.clone(),
            query,
            weight_bytes: caller.weight_bytes,
            schedule,
            ticks_waited: 0,
            sent: 0,
            missed: 0,
        };
        let first = stream.sample(world)?;
        self.started += 1;
        if !stream.is_done() {
            self.running.push(stream);
        }
        Ok(first)
    }

    /// Sends the results that are due after a tick. An error is the last line of its stream.
    pub fn count_tick(&mut self, world: &World, mut send: impl FnMut(&Peer, &ReplyTo, Reply)) {
        self.running.retain_mut(|stream| {
            stream.ticks_waited = (stream.ticks_waited + 1) % stream.schedule.every;
            if stream.ticks_waited > 0 {
                return true;
            }
            if stream.peer.is_behind_by(BACKLOG_BYTES_MAX) {
                stream.missed += 1;
                return true;
            }
            let sample = stream.sample(world);
            let goes_on = sample.is_ok() && !stream.is_done();
            let line = sample.unwrap_or_else(|refusal| Reply::StreamRefused(stream.id, refusal));
            send(&stream.peer, &stream.reply_to, line);
            goes_on
        });
    }

    /// Returns whether it was running.
    pub fn stop(&mut self, id: StreamId, caller: &Caller) -> Result<bool> {
        let Some(place) = self.running.iter().position(|it| it.id == id) else { return Ok(false) };
        if caller.access == Access::ReadOnly && self.running[place].peer.id != caller.peer.id {
            let cause = "the read token stops only the streams of its own connection";
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        self.running.remove(place);
        Ok(true)
    }

    pub fn stop_endless(&mut self, owner: ConnectionId) {
        self.running.retain(|stream| stream.peer.id != owner || stream.schedule.count.is_some());
    }

    pub fn stop_all(&mut self, owner: ConnectionId) {
        self.running.retain(|stream| stream.peer.id != owner);
    }

    pub fn has_any(&self, owner: ConnectionId) -> bool {
        self.running.iter().any(|stream| stream.peer.id == owner)
    }
}

impl Stream {
    fn sample(&mut self, world: &World) -> Result<Reply> {
        let stats = world.stats(&self.query)?;
        self.sent += 1;
        let missed = NonZeroU64::new(std::mem::take(&mut self.missed));
        let sample = Sample { stats, done: self.is_done().then_some(true), missed };
        Ok(Reply::StreamResult(self.id, Payload::new(sample)))
    }

    fn is_done(&self) -> bool {
        self.schedule.count.is_some_and(|count| count.get() == self.sent)
    }
}
