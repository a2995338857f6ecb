//! One connection, as a state machine: bytes and the time in, bytes and batches out.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use throng_engine::spans;

use super::decoder::Decoder;
use super::{Delivery, Message, Request, RequestBatch};
use crate::metrics;
use crate::protocol::{
    ARRAY_BYTES_MAX, ARRAYS_MAX, ConnectionId, Dialect, Frame, Frames, Peer, REQUEST_BYTES_MAX,
    Reply, ReplyTo, RequestId,
};
use crate::refusal::{Code, Refusal, unless_it_panics};
use crate::work::Work;

/// How long a new connection has to show a token.
pub const ADMISSION_TIME: Duration = Duration::from_secs(10);
/// When that has passed, what has arrived is still read for this long: it may have come in time,
/// while the process was stopped.
const LAST_READ_TIME: Duration = Duration::from_secs(1);
/// Closing a socket with unread input resets it, which can destroy our last line on its way. So
/// input is read and dropped for this long first.
pub const LINGER_TIME: Duration = Duration::from_secs(1);
/// With this much unsent, a connection is neither read from nor served. It is enough for a script
/// that writes some 30,000 requests before it reads any reply.
pub const BACKLOG_BYTES_MAX: usize = 4 << 20;
/// About how much text goes into a batch, and how much more is read ahead once it is full.
const READ_AHEAD_BYTES: usize = 512 << 10;
/// A batch of cheap requests takes the loop a few milliseconds.
const BATCH_REQUESTS_MAX: usize = 4_096;
/// What a connection may still send while the decoder is overloaded.
const SHORT_REQUEST_BYTES_MAX: usize = 16 << 10;

pub struct Connection {
    peer: Arc<Peer>,
    dialect: Dialect,
    stage: Stage,
    frames: Frames,
    /// The buffered input holds no whole request.
    needs_input: bool,
    /// `None` while the loop has it.
    batch: Option<RequestBatch>,
    late_arrivals: Sender<VecDeque<Request>>,
    /// How many requests the batch had when it was last here, and those sent after it since.
    batch_len: usize,
    /// The weight of those.
    batch_bytes: usize,
    started_streams: bool,
    /// The loop wants to hear when all the output has been sent.
    is_awaited: bool,
    output: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// No valid token yet.
    Unauthenticated {
        until: Instant,
        is_overdue: bool,
    },
    Serving,
    /// Takes no more requests, and answers those that it took.
    Answering,
    /// All are answered, but streams with a count go on.
    Streaming,
    /// Nothing more will be added to the output.
    Flushing,
    Lingering {
        until: Instant,
    },
    Closed,
}

/// What a driver should do with the socket, besides reading and sending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SocketState {
    Open,
    WriteClosed,
    Closed,
}

impl Connection {
    pub fn new(id: ConnectionId, dialect: Dialect, now: Instant) -> Self {
        let peer = Peer::new(id);
        let (batch, late_arrivals) = RequestBatch::new(peer.clone());
        Self {
            peer,
            dialect,
            stage: match dialect {
                Dialect::Native => {
                    Stage::Unauthenticated { until: now + ADMISSION_TIME, is_overdue: false }
                }
                Dialect::Robosim => Stage::Serving,
            },
            frames: Frames::new(dialect),
            needs_input: true,
            batch: Some(batch),
            late_arrivals,
            batch_len: 0,
            batch_bytes: 0,
            started_streams: false,
            is_awaited: false,
            output: Vec::new(),
        }
    }

    /// Does what can be done now, up to the next thing that the loop must be told.
    pub fn advance(&mut self, decoder: &mut Decoder, now: Instant) -> Option<Message> {
        decoder.now = Some(now);
        if self.deadline().is_some_and(|deadline| now >= deadline) {
            match self.stage {
                Stage::Lingering { .. } => self.stage = Stage::Closed,
                Stage::Unauthenticated { is_overdue: false, .. } => {
                    self.stage =
                        Stage::Unauthenticated { until: now + LAST_READ_TIME, is_overdue: true };
                }
                _ => self.reject(Refusal::new(
                    Code::Unauthorized,
                    format!("no request with a valid token came within {ADMISSION_TIME:?}"),
                )),
            }
        }
        if self.is_awaited && self.peer.backlog_bytes() == 0 {
            self.is_awaited = false;
            return Some(Message::CaughtUp(self.id()));
        }
        if let Some(batch) = self.next_batch(decoder) {
            return Some(Message::Requests(batch));
        }
        let all_answered = self.batch.as_ref().is_some_and(|batch| batch.requests.is_empty());
        if self.stage == Stage::Answering && all_answered {
            if self.started_streams {
                self.stage = Stage::Streaming;
                return Some(Message::InputEnded(self.id()));
            }
            self.stage = Stage::Flushing;
        }
        if self.stage == Stage::Flushing && self.peer.backlog_bytes() == 0 {
            self.stage = Stage::Lingering { until: now + LINGER_TIME };
        }
        if matches!(self.stage, Stage::Lingering { .. }) && self.frames.has_ended() {
            self.stage = Stage::Closed;
        }
        None
    }

    /// Answers what needs no loop, up to the first request that does.
    fn next_batch(&mut self, decoder: &mut Decoder) -> Option<RequestBatch> {
        let Some(mut batch) = self.batch.take() else {
            let mut requests = VecDeque::new();
            self.decode_into(&mut requests, decoder);
            self.send_after_batch(requests);
            return None;
        };
        batch.take_late_arrivals();
        self.refill(&mut batch, decoder);
        while self.peer.backlog_bytes() < BACKLOG_BYTES_MAX {
            if batch.requests.is_empty() {
                self.refill(&mut batch, decoder);
            }
            let Some(request) = batch.requests.pop_front() else { break };
            let reply = match request.work {
                Work::Refuse(refusal) => Reply::Refused(refusal),
                Work::Anywhere(answer) => unless_it_panics(answer).into(),
                Work::OnWorld(_) | Work::OnInstance(_) | Work::Background(_) => {
                    batch.requests.push_front(request);
                    return Some(batch);
                }
            };
            metrics::with(|it| it.count_request(request.name, reply.refusal_code()));
            self.reply(&request.reply_to, &reply);
        }
        self.batch = Some(batch);
        None
    }

    /// Forgets the requests that have been answered, and fills their room.
    fn refill(&mut self, batch: &mut RequestBatch, decoder: &mut Decoder) {
        let unanswered_bytes = batch.requests.iter().map(|request| request.weight_bytes).sum();
        decoder.release(self.batch_bytes - unanswered_bytes);
        (self.batch_len, self.batch_bytes) = (batch.requests.len(), unanswered_bytes);
        self.decode_into(&mut batch.requests, decoder);
    }

    /// Adds the requests that have arrived, as far as the batch has room for them.
    fn decode_into(&mut self, requests: &mut VecDeque<Request>, decoder: &mut Decoder) {
        if self.needs_input || self.peer.backlog_bytes() >= BACKLOG_BYTES_MAX {
            return;
        }
        let _span = spans::request("decode");
        let is_overloaded = decoder.is_overloaded();
        while self.takes_requests()
            && self.batch_len < if is_overloaded { 1 } else { BATCH_REQUESTS_MAX }
            && self.batch_bytes < READ_AHEAD_BYTES
        {
            self.frames.takes_arrays = self.stage == Stage::Serving;
            let admitted = match self.frames.next() {
                Some(Frame::Whole(frame, arrays))
                    if is_overloaded
                        && (frame.len() > SHORT_REQUEST_BYTES_MAX || !arrays.is_empty()) =>
                {
                    let refusal = Refusal::limit("too many long requests are waiting; try again");
                    decoder.refuse(self.dialect, frame, refusal, requests)
                }
                Some(Frame::Whole(frame, arrays)) => {
                    decoder.decode(self.dialect, (frame, arrays), requests)
                }
                Some(Frame::TooManyArrays) => {
                    let cause = format!(
                        "a request may have {ARRAYS_MAX} arrays, of {} MiB in all",
                        ARRAY_BYTES_MAX >> 20
                    );
                    self.stage = Stage::Answering;
                    requests.push_back(self.refuse_skipped(Refusal::limit(cause)));
                    false
                }
                Some(Frame::TooLong) => {
                    let cause = format!("a request is at most {} MiB", REQUEST_BYTES_MAX >> 20);
                    requests.push_back(self.refuse_skipped(Refusal::limit(cause)));
                    false
                }
                Some(Frame::CutShort) => {
                    let cause = Refusal::new(Code::Parse, "the input ended inside a message");
                    requests.push_back(self.refuse_skipped(cause));
                    false
                }
                None => {
                    self.needs_input = true;
                    if self.frames.has_ended() {
                        self.stage = Stage::Answering;
                    }
                    break;
                }
            };
            self.batch_len += 1;
            self.batch_bytes += requests.back().map_or(0, |request| request.weight_bytes);
            if self.stage != Stage::Serving {
                self.stage = if admitted { Stage::Serving } else { Stage::Answering };
            }
        }
    }

    /// Refuses a request that was never read whole. Only a line has an end to carry on from.
    fn refuse_skipped(&mut self, refusal: Refusal) -> Request {
        if self.dialect == Dialect::Robosim || self.stage != Stage::Serving {
            self.stage = Stage::Answering;
        }
        Request::refused(self.reply_to_no_id(), refusal)
    }

    fn send_after_batch(&self, mut requests: VecDeque<Request>) {
        if !requests.is_empty() {
            // A batch's worth may come one at a time.
            requests.shrink_to_fit();
            // The batch is gone only once the loop has stopped.
            self.late_arrivals.send(requests).ok();
        }
    }

    pub fn forget_batch(&mut self, decoder: &mut Decoder) {
        decoder.release(std::mem::take(&mut self.batch_bytes));
    }

    /// Drops the request that is still arriving, to free its memory. Says whether there was one.
    pub fn refuse_unfinished(&mut self, refusal: Refusal) -> bool {
        let is_arriving = self.needs_input && self.takes_requests();
        if is_arriving {
            if self.frames.is_amid_arrays() {
                self.stage = Stage::Answering;
            }
            self.frames.skip_unfinished();
            let request = self.refuse_skipped(refusal);
            self.batch_len += 1;
            self.send_after_batch([request].into());
        }
        is_arriving
    }

    /// Sends one error, and then closes.
    pub fn reject(&mut self, refusal: Refusal) {
        self.reply(&self.reply_to_no_id(), &Reply::Refused(refusal));
        self.stage = Stage::Flushing;
    }

    /// Sends the output that there is, and then closes, since the loop has stopped.
    pub fn shut_down(&mut self) {
        self.batch = None;
        if self.socket_state() == SocketState::Open {
            self.stage = Stage::Flushing;
        }
    }

    pub fn deliver(&mut self, delivery: Delivery) {
        match delivery {
            _ if self.stage == Stage::Closed => {}
            Delivery::Encoded(replies) if self.output.is_empty() => self.output = replies,
            Delivery::Encoded(replies) => self.output.extend_from_slice(&replies),
            Delivery::Unencoded(to, reply) => {
                let _span = spans::request("encode");
                self.reply(&to, &reply);
                self.peer.count_encoded_late();
            }
            Delivery::Returned(batch) => {
                self.started_streams = batch.started_streams;
                self.batch = Some(batch);
            }
            Delivery::AwaitReader => self.is_awaited = true,
            Delivery::StreamsEnded if self.stage == Stage::Streaming => {
                self.stage = Stage::Flushing
            }
            Delivery::StreamsEnded => {}
        }
    }

    fn reply(&mut self, to: &ReplyTo, reply: &Reply) {
        let before = self.output.len();
        reply.encode(to, &mut self.output);
        self.peer.count_encoded(self.output.len() - before);
    }

    fn reply_to_no_id(&self) -> ReplyTo {
        match self.dialect {
            Dialect::Native => ReplyTo::Native(RequestId::Null),
            Dialect::Robosim => ReplyTo::Robosim,
        }
    }

    fn takes_requests(&self) -> bool {
        matches!(self.stage, Stage::Unauthenticated { .. } | Stage::Serving)
    }

    /// Takes what a read returned. No bytes means the end of input.
    pub fn receive(&mut self, bytes: &[u8]) {
        self.needs_input = false;
        if bytes.is_empty() {
            self.frames.end();
        } else if self.takes_requests() {
            self.frames.push(bytes);
        }
    }

    pub fn wants_input(&self) -> bool {
        let has_room = self.peer.backlog_bytes() < BACKLOG_BYTES_MAX
            && (self.needs_input || self.frames.buffered_bytes() < READ_AHEAD_BYTES);
        !self.frames.has_ended() && (has_room || !self.takes_requests())
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub fn count_sent(&self, bytes: usize) {
        self.peer.count_sent(bytes);
    }

    pub fn socket_state(&self) -> SocketState {
        match self.stage {
            Stage::Lingering { .. } => SocketState::WriteClosed,
            Stage::Closed => SocketState::Closed,
            _ => SocketState::Open,
        }
    }

    /// When [`Self::advance`] must be called, if nothing else happens first.
    pub fn deadline(&self) -> Option<Instant> {
        match self.stage {
            Stage::Unauthenticated { until, .. } | Stage::Lingering { until } => Some(until),
            _ => None,
        }
    }

    pub fn id(&self) -> ConnectionId {
        self.peer.id
    }

    /// What is still to be sent.
    pub fn backlog_bytes(&self) -> usize {
        if self.stage == Stage::Closed { 0 } else { self.peer.backlog_bytes() }
    }

    /// It has ended its input, and may be gone: no socket tells that from a half-close.
    pub fn only_awaits_streams(&self) -> bool {
        self.stage == Stage::Streaming
    }

    /// Closes at once, whatever is unsent.
    pub fn cut_off(&mut self) {
        (self.stage, self.output) = (Stage::Closed, Vec::new());
    }

    pub fn buffered_bytes(&self) -> usize {
        self.frames.buffered_bytes()
    }

    /// Whether the loop may hold this connection's batch, streams or robot.
    pub fn is_known_to_loop(&self) -> bool {
        self.started_streams || self.batch.is_none() || self.dialect == Dialect::Robosim
    }
}
