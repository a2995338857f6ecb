//! One connection's turn in the apply phase.

use std::time::{Duration, Instant};

use throng_engine::spans;
use throng_engine::spans::Kind;

use crate::endpoint::{BACKLOG_BYTES_MAX, Outbox, Request, RequestBatch};
use crate::instance::Instance;
use crate::protocol::{Caller, Reply, ReplyTo};
use crate::refusal::unless_it_panics;
use crate::trace::BATCH_SIZE;
use crate::work::{Progress, Work};

/// How long one connection's requests run before the next connection's get a turn.
const TURN_TIME: Duration = Duration::from_millis(2);

/// Reading the clock would be a twentieth of a brief request, so it is read once for this many.
const UNTIMED_MAX: usize = 32;
/// Room for this much is made beforehand, which spares the replies several moves.
const USUAL_REPLY_BYTES: usize = 128;

/// Why a turn ended.
pub enum TurnEnd {
    /// The I/O thread must send what there is, or read more.
    ReturnBatch,
    OutOfTime,
    ReplyComesLater(ReplyTo),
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
    let mut untimed = 0;
    let turn_end = loop {
        let next = batch.requests.front().map(|request| &request.work);
        let is_brief = matches!(next, Some(Work::OnWorld(work)) if work.is_brief);
        if let Some(turn_end) = apply_next(instance, outbox, batch, &mut replies) {
            break turn_end;
        }
        untimed = if is_brief { (untimed + 1) % UNTIMED_MAX } else { 0 };
        if untimed == 0 && !batch.requests.is_empty() && start.elapsed() > TURN_TIME {
            break TurnEnd::OutOfTime;
        }
    };
    outbox.send_encoded(&batch.peer, replies);
    let (end, applied) = (Instant::now(), count_before - batch.requests.len());
    instance.perf.count_requests(end, end - start, applied as u64);
    spans::count(Kind::Request, BATCH_SIZE, applied);
    turn_end
}

fn apply_next(
    instance: &mut Instance,
    outbox: &mut Outbox,
    batch: &mut RequestBatch,
    replies: &mut Vec<u8>,
) -> Option<TurnEnd> {
    let RequestBatch { peer, requests, started_streams, .. } = batch;
    let room_bytes = BACKLOG_BYTES_MAX.saturating_sub(replies.len());
    if instance.is_quitting || peer.is_behind_by(room_bytes) {
        return Some(TurnEnd::ReturnBatch);
    }
    let Some(Request { name, reply_to, access, epoch, weight_bytes, mut work }) =
        requests.pop_front()
    else {
        return Some(TurnEnd::ReturnBatch);
    };
    let _span = spans::request(name);
    if let Err(refusal) = instance.check_epoch(epoch) {
        work = Work::Refuse(refusal);
    }
    let reply = match work {
        Work::Refuse(refusal) => Reply::Refused(refusal),
        Work::Anywhere(answer) => unless_it_panics(answer).into(),
        Work::OnWorld(ref mut edit) => unless_it_panics(|| edit.run(&mut instance.world)).into(),
        Work::OnInstance(act) => {
            let caller = Caller { peer, reply_to: &reply_to, access, weight_bytes, epoch };
            match unless_it_panics(|| act(instance, &caller)) {
                Ok(Progress::Replied(reply)) => reply,
                Ok(Progress::Pending) => return Some(TurnEnd::ReplyComesLater(reply_to)),
                Err(refusal) => Reply::Refused(refusal),
            }
        }
        Work::Background(_) => {
            requests.push_front(Request { name, reply_to, access, epoch, weight_bytes, work });
            return Some(TurnEnd::WaitsForJobRunner);
        }
    };
    instance.pass_on_output();
    if instance.streams.has_last_lines() {
        // They come after the earlier replies, and before that of the request that ended them.
        outbox.send_encoded(peer, std::mem::take(replies));
        instance.streams.send_last_lines(&instance.world, outbox);
    }
    *started_streams |= matches!(reply, Reply::StreamResult(..));
    outbox.append_reply(peer, &reply_to, reply, replies);
    None
}
