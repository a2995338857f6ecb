//! What passes between the I/O thread and the loop.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use throng_language::Program;

use crate::instance::StreamSink;
use crate::journal::{AfterSync, Change};
use crate::protocol::{Access, ConnectionId, Peer, Reply, ReplyTo};
use crate::refusal::{Refusal, Result};
use crate::work::{Continuation, Work};

/// A longer reply is encoded on the I/O thread, where it delays no tick.
const LOOP_ENCODING_BYTES_MAX: usize = 32 << 10;
/// With this many waiting for that, the loop encodes the next itself, or they could fill the memory.
const UNENCODED_MAX: usize = 4;

pub struct Request {
    /// What a trace calls it.
    pub name: &'static str,
    pub reply_to: ReplyTo,
    pub access: Access,
    /// That of the world which it is meant for, if it says.
    pub epoch: Option<u64>,
    /// What it counts for while it is held: about the length of its text.
    pub weight_bytes: usize,
    /// When it was read.
    pub arrived: Option<Instant>,
    pub work: Work,
    pub is_change: bool,
    /// Whether its reply has the tick beside its result.
    pub adds_tick: bool,
    /// What the journal would keep of it, if there is one.
    pub change: Option<Change>,
}

impl Request {
    pub fn refused(reply_to: ReplyTo, refusal: Refusal) -> Self {
        let (access, work) = (Access::ReadOnly, Work::Refuse(refusal));
        Self {
            name: "refused",
            reply_to,
            access,
            epoch: None,
            weight_bytes: 0,
            arrived: None,
            work,
            is_change: false,
            adds_tick: false,
            change: None,
        }
    }
}

/// A connection's next requests, oldest first.
pub struct RequestBatch {
    pub peer: Arc<Peer>,
    pub requests: VecDeque<Request>,
    /// The loop must hear when this connection ends.
    pub started_streams: bool,
    /// Requests that came after these, while the batch was away from its connection.
    late_arrivals: Receiver<VecDeque<Request>>,
}

impl RequestBatch {
    /// An empty batch, and the way to send requests after it.
    pub fn new(peer: Arc<Peer>) -> (Self, Sender<VecDeque<Request>>) {
        let (sender, late_arrivals) = mpsc::channel();
        (Self { peer, requests: VecDeque::new(), started_streams: false, late_arrivals }, sender)
    }

    pub fn take_late_arrivals(&mut self) {
        self.requests.extend(self.late_arrivals.try_iter().flatten());
    }
}

/// To the loop.
pub enum Message {
    Requests(RequestBatch),
    /// A connection that started streams has sent its last request.
    InputEnded(ConnectionId),
    /// Answers [`Delivery::AwaitReader`].
    CaughtUp(ConnectionId),
    /// A connection is gone, and the loop may hold its batch, its streams or its robot.
    Closed(ConnectionId),
    JobDone(Result<Continuation>),
    /// The file that `--watch` looks at has a new version, which compiles.
    ProgramChanged(Program),
    /// The metrics are wanted. This is dropped once they are up to date.
    Scraped(Box<dyn FnOnce() + Send>),
    JournalFailed,
    Signal(i32),
    EndpointFailed(io::Error),
}

/// To one connection. It receives them in the order sent.
pub enum Delivery {
    /// Whole replies, already counted in the peer's backlog.
    Encoded(Vec<u8>),
    /// A reply too long to encode on the loop.
    Unencoded(ReplyTo, Reply),
    /// The batch, with any requests that must wait for the reader to catch up.
    Returned(RequestBatch),
    /// Asks to be told when all that came before this has been sent.
    AwaitReader,
    /// Answers [`Message::InputEnded`], once the connection's last stream has ended.
    StreamsEnded,
}

pub fn outbox(wake: Box<dyn Fn() + Send + Sync>) -> (Outbox, Deliveries) {
    let (sender, receiver) = mpsc::channel();
    let waker = Arc::new(Waker {
        wake,
        is_pending: false.into(),
        unencoded: 0.into(),
        closing: false.into(),
    });
    (
        Outbox { sender, waker: waker.clone(), has_news: false, held: None },
        Deliveries { receiver, waker },
    )
}

/// Wakes the I/O thread, and holds what both ends of the deliveries must see.
struct Waker {
    wake: Box<dyn Fn() + Send + Sync>,
    /// Spares a system call while the I/O thread has yet to act on the last call.
    is_pending: AtomicBool,
    /// How many of the deliveries under way are [`Delivery::Unencoded`].
    unencoded: AtomicUsize,
    closing: AtomicBool,
}

/// The loop's end of the deliveries.
pub struct Outbox {
    sender: Sender<(ConnectionId, Delivery)>,
    waker: Arc<Waker>,
    has_news: bool,
    /// With a journal, all waits here, so that no client learns of what a crash could undo.
    held: Option<Vec<(ConnectionId, Delivery)>>,
}

impl Outbox {
    /// For a loop with no endpoint.
    pub fn unconnected() -> Self {
        outbox(Box::new(|| {})).0
    }

    pub fn reply(&mut self, peer: &Peer, to: &ReplyTo, reply: Reply) {
        let mut encoded = Vec::new();
        self.append_reply(peer, to, reply, &mut encoded);
        self.send_encoded(peer, encoded);
    }

    /// Adds a short reply to the `unsent` ones. Sends a long one, after them.
    pub fn append_reply(&mut self, peer: &Peer, to: &ReplyTo, reply: Reply, unsent: &mut Vec<u8>) {
        if self.waker.unencoded.load(SeqCst) >= UNENCODED_MAX {
            reply.encode(to, unsent);
        } else if reply.try_encode(to, unsent, LOOP_ENCODING_BYTES_MAX).is_err() {
            self.waker.unencoded.fetch_add(1, SeqCst);
            self.send_encoded(peer, std::mem::take(unsent));
            peer.count_unencoded();
            self.send(peer.id, Delivery::Unencoded(to.clone(), reply));
        }
    }

    /// Queues a delivery. The I/O thread may sleep on until [`Self::wake`].
    pub fn send(&mut self, to: ConnectionId, delivery: Delivery) {
        if let Some(held) = &mut self.held {
            return held.push((to, delivery));
        }
        self.has_news = true;
        // If the I/O thread is gone, it has told the loop why.
        self.sender.send((to, delivery)).ok();
    }

    pub fn send_encoded(&mut self, to: &Peer, replies: Vec<u8>) {
        if !replies.is_empty() {
            to.count_encoded(replies.len());
            self.send(to.id, Delivery::Encoded(replies));
        }
    }

    /// Another end for the same deliveries, which holds none back.
    pub fn another(&self) -> Self {
        Self { sender: self.sender.clone(), waker: self.waker.clone(), has_news: false, held: None }
    }

    pub fn hold_back(&mut self) {
        self.held.get_or_insert_default();
    }

    /// What sends those that have been held back, if there are any.
    pub fn release(&mut self) -> Option<AfterSync> {
        let held = std::mem::take(self.held.as_mut().filter(|it| !it.is_empty())?);
        let mut outbox = self.another();
        Some(Box::new(move || {
            held.into_iter().for_each(|(to, delivery)| outbox.send(to, delivery));
            outbox.wake();
        }))
    }

    pub fn wake(&mut self) {
        if std::mem::take(&mut self.has_news) && !self.waker.is_pending.swap(true, SeqCst) {
            (self.waker.wake)();
        }
    }

    pub(super) fn close(&self) {
        self.waker.closing.store(true, SeqCst);
        (self.waker.wake)();
    }
}

impl StreamSink for Outbox {
    fn send_line(&mut self, peer: &Peer, to: &ReplyTo, line: Reply) {
        self.reply(peer, to, line);
    }

    fn send_held(&mut self, peer: &Peer, line: Vec<u8>) {
        self.send_encoded(peer, line);
    }

    fn await_reader(&mut self, peer: &Peer) {
        self.send(peer.id, Delivery::AwaitReader);
    }
}

/// The I/O thread's end of the deliveries.
pub struct Deliveries {
    receiver: Receiver<(ConnectionId, Delivery)>,
    waker: Arc<Waker>,
}

impl Deliveries {
    /// Whatever is sent after this wakes the I/O thread again.
    pub fn rearm_waker(&self) {
        self.waker.is_pending.swap(false, SeqCst);
    }

    pub fn next(&self) -> Option<(ConnectionId, Delivery)> {
        let (to, delivery) = self.receiver.try_recv().ok()?;
        if matches!(delivery, Delivery::Unencoded(..)) {
            self.waker.unencoded.fetch_sub(1, SeqCst);
        }
        Some((to, delivery))
    }

    /// Whether the loop has sent its last.
    pub fn are_over(&self) -> bool {
        self.waker.closing.load(SeqCst)
    }
}
