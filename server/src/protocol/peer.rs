//! What the loop knows of a connection.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Access, ReplyTo};

/// Names a connection. Slots are reused and serials are not, so a late reply cannot go astray.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId {
    pub slot: usize,
    pub serial: u64,
}

/// A connection's name and how far behind its reader is, shared by the loop and the I/O thread.
pub struct Peer {
    pub id: ConnectionId,
    backlog_bytes: AtomicUsize,
    unencoded_replies: AtomicUsize,
}

impl Peer {
    pub fn new(id: ConnectionId) -> Arc<Self> {
        Arc::new(Self { id, backlog_bytes: 0.into(), unencoded_replies: 0.into() })
    }

    /// Bytes encoded for this connection, on either thread, that the socket has not taken yet.
    pub fn backlog_bytes(&self) -> usize {
        self.backlog_bytes.load(Relaxed)
    }

    /// Whether that is `bytes` or more, or a long reply that has yet to be encoded may make it so.
    pub fn is_behind_by(&self, bytes: usize) -> bool {
        self.unencoded_replies.load(Relaxed) > 0 || self.backlog_bytes() >= bytes
    }

    pub fn count_unencoded(&self) {
        self.unencoded_replies.fetch_add(1, Relaxed);
    }

    pub fn count_encoded_late(&self) {
        self.unencoded_replies.fetch_sub(1, Relaxed);
    }

    pub fn count_encoded(&self, bytes: usize) {
        self.backlog_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn count_sent(&self, bytes: usize) {
        self.backlog_bytes.fetch_sub(bytes, Relaxed);
    }
}

/// Who made the request that is being applied.
pub struct Caller<'a> {
    pub peer: &'a Arc<Peer>,
    pub reply_to: &'a ReplyTo,
    pub access: Access,
    /// Of the request.
    pub weight_bytes: usize,
    /// That of the world which the request is meant for.
    pub epoch: Option<u64>,
}
