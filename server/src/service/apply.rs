//! One connection's turn in the apply phase.

use std::time::{Duration, Instant};

use throng_engine::spans;
use throng_engine::spans::{Kind, Span};

use crate::endpoint::{BACKLOG_BYTES_MAX, Outbox, Request, RequestBatch};
use crate::instance::Instance;
use crate::metrics;
use crate::protocol::{Caller, Peer, Reply, ReplyTo};
use crate::refusal::unless_it_panics;
use crate::trace::BATCH_SIZE;
use crate::work::{Progress, Work};

/// How long one connection's requests run before the next connection's get a turn.
const TURN_TIME: Duration = Duration::from_millis(2);

/// To time a brief request would add half to its cost. So in a batch of more than this many, they
/// are timed in runs of this many.
const RUN_MAX: usize = 32;
/// What a run of several methods is called.
const MIXED_RUN: &str = "short requests";
/// Room for this much is made beforehand, which spares the replies several moves.
const USUAL_REPLY_BYTES: usize = 128;

/// Why a turn ended.
pub enum TurnEnd {
    /// The I/O thread must send what there is, or read more.
    ReturnBatch,
    OutOfTime,
    /// With the name of its method.
    ReplyComesLater(&'static str, ReplyTo),
    WaitsForJobRunner,
}

/// Applies the batch's requests in order, and sends their replies.
pub fn apply(
    instance: &mut Instance,
    outbox: &mut Outbox,
    batch: &mut RequestBatch,
    start: Instant,
) -> TurnEnd {
    let count_before = batch.requests.len();
    let mut replies = Vec::with_capacity(count_before * USUAL_REPLY_BYTES);
    let mut now = start;
    let turn_end = loop {
        let room_bytes = BACKLOG_BYTES_MAX.saturating_sub(replies.len());
        let first = match batch.requests.front() {
            None => break TurnEnd::ReturnBatch,
            _ if instance.is_quitting || batch.peer.is_behind_by(room_bytes) => {
                break TurnEnd::ReturnBatch;
            }
            _ if now - start > TURN_TIME => break TurnEnd::OutOfTime,
            Some(Request { work: Work::Background(_), .. }) => break TurnEnd::WaitsForJobRunner,
            Some(first) => first,
        };
        let (name, len) =
            if count_before > RUN_MAX { next_run(batch) } else { None }.unwrap_or((first.name, 1));
        let span = describe(spans::request(name), first, len, &batch.peer, now);
        let pending = (0..len).find_map(|_| apply_next(instance, outbox, batch, &mut replies));
        drop(span);
        let began = std::mem::replace(&mut now, Instant::now());
        instance.perf.note_request(name, now - began, instance.world.tick(), Some(batch.peer.id));
        if let Some(reply_to) = pending {
            break TurnEnd::ReplyComesLater(name, reply_to);
        }
    };
    outbox.send_encoded(&batch.peer, replies);
    let (end, applied) = (Instant::now(), count_before - batch.requests.len());
    instance.perf.count_requests(end, end - start, applied as u64);
    spans::count(Kind::Request, BATCH_SIZE, applied);
    instance.tracer.note_memory(end);
    turn_end
}

/// The name and the length of the run of brief requests that comes next, if one does.
fn next_run(batch: &RequestBatch) -> Option<(&'static str, usize)> {
    let is_brief = |it: &&Request| matches!(&it.work, Work::OnWorld(work) if work.is_brief);
    let names = batch.requests.iter().take(RUN_MAX).take_while(is_brief).map(|it| (it.name, 1));
    // Names come from one table, so equal ones are the same.
    names.reduce(|(name, len), (next, _)| {
        (if std::ptr::eq(name, next) { name } else { MIXED_RUN }, len + 1)
    })
}

fn describe(mut span: Span, first: &Request, len: usize, peer: &Peer, now: Instant) -> Span {
    span.stand_for(len);
    span.note("id", || first.reply_to.shown_id());
    span.note("connection", || peer.id.serial);
    span.note("wait_ms", || first.arrived.map(|it| (now - it).as_micros() as f64 / 1e3));
    span
}

/// Returns where its reply goes, if that comes later.
fn apply_next(
    instance: &mut Instance,
    outbox: &mut Outbox,
    batch: &mut RequestBatch,
    replies: &mut Vec<u8>,
) -> Option<ReplyTo> {
    let RequestBatch { peer, requests, started_streams, .. } = batch;
    let Request {
        name,
        reply_to,
        access,
        epoch,
        weight_bytes,
        mut work,
        is_change,
        adds_tick,
        change,
        ..
    } = requests.pop_front()?;
    if let Err(refusal) = instance.check_epoch(epoch) {
        work = Work::Refuse(refusal);
    }
    let mut reply = match work {
        Work::Refuse(refusal) => Reply::Refused(refusal),
        Work::Anywhere(answer) => unless_it_panics(answer).into(),
        Work::OnWorld(ref mut edit) => {
            unless_it_panics(|| instance.edit(change.as_ref(), peer.id, |it| edit.run(it))).into()
        }
        Work::OnInstance(act) => {
            if let Some(journal) = instance.journal.as_mut().filter(|_| is_change) {
                journal.clock_connection = Some(peer.id.serial);
            }
            let caller = Caller { peer, reply_to: &reply_to, access, weight_bytes, epoch };
            match unless_it_panics(|| act(instance, &caller)) {
                Ok(Progress::Replied(reply)) => reply,
                Ok(Progress::Pending) => return Some(reply_to),
                Err(refusal) => Reply::Refused(refusal),
            }
        }
        Work::Background(_) => unreachable!("those go to the job runner"),
    };
    if adds_tick {
        reply.note_tick(instance.world.tick());
    }
    metrics::with(|it| it.count_request(name, reply.refusal_code()));
    instance.pass_on_output();
    if instance.streams.has_last_lines() {
        // They come after the earlier replies, and before that of the request that ended them.
        outbox.send_encoded(peer, std::mem::take(replies));
        let (streams, readings) = instance.streams();
        streams.send_last_lines(readings, outbox);
    }
    *started_streams |= matches!(reply, Reply::StreamResult(..));
    outbox.append_reply(peer, &reply_to, reply, replies);
    None
}
