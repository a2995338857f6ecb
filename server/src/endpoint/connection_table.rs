//! All the connections, and their messages to and from the loop. It owns no socket: a driver
//! reports what happened on each, and asks what to do next.

use std::collections::BTreeSet;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use slab::Slab;

use super::Message;
use super::connection::{Connection, SocketState};
use super::decoder::Decoder;
use super::messages::Deliveries;
use crate::protocol::{ConnectionId, Dialect};
use crate::refusal::Refusal;
use crate::{logs, metrics};

pub const CONNECTIONS_MAX: usize = 1_024;
/// How many more may be in the middle of being told that there is no room. Beyond that they are
/// just closed.
const REJECTED_MAX: usize = 256;
/// Each connection may buffer a whole request, but not all of them at once.
const BUFFERED_BYTES_MAX: usize = 512 << 20;
/// Only a connection that holds more than its even share of that is ever refused for it.
const BUFFERED_BYTES_SHARE: usize = BUFFERED_BYTES_MAX / CONNECTIONS_MAX;
/// Each connection may leave a long reply unread, but not all of them at once.
const UNSENT_BYTES_MAX: usize = 1 << 30;
/// How long a stopping instance waits for clients to take their last replies.
const SHUTDOWN_TIME: Duration = Duration::from_secs(1);

pub struct ConnectionTable {
    entries: Slab<Entry>,
    next_serial: u64,
    served: usize,
    /// The slots where something has happened since the last exchange.
    changed: Vec<usize>,
    deadlines: BTreeSet<(Instant, usize)>,
    decoder: Decoder,
    to_loop: Sender<Message>,
    deliveries: Deliveries,
    closing_at: Option<Instant>,
}

struct Entry {
    connection: Connection,
    /// Counts towards [`CONNECTIONS_MAX`].
    served: bool,
    /// As filed in `deadlines`.
    deadline: Option<Instant>,
}

impl ConnectionTable {
    pub fn new(decoder: Decoder, to_loop: Sender<Message>, deliveries: Deliveries) -> Self {
        Self {
            entries: Slab::new(),
            next_serial: 0,
            served: 0,
            changed: Vec::new(),
            deadlines: BTreeSet::new(),
            decoder,
            to_loop,
            deliveries,
            closing_at: None,
        }
    }

    /// Exchanges messages with the loop, and returns the slots whose sockets may have work to do.
    pub fn exchange(&mut self, now: Instant) -> Vec<usize> {
        let _span = throng_engine::spans::request("exchange");
        let loop_has_stopped = self.deliveries.are_over();
        self.deliveries.rearm_waker();
        while let Some((id, delivery)) = self.deliveries.next() {
            let entry = self.entries.get_mut(id.slot);
            if let Some(entry) = entry.filter(|entry| entry.connection.id() == id) {
                entry.connection.deliver(delivery);
                self.changed.push(id.slot);
                self.bound_backlogs(id.slot);
            }
        }
        if loop_has_stopped && self.closing_at.is_none() {
            self.closing_at = Some(now + SHUTDOWN_TIME);
            for (slot, entry) in &mut self.entries {
                entry.connection.shut_down();
                self.changed.push(slot);
            }
        }
        let due = self.deadlines.iter().take_while(|(deadline, _)| *deadline <= now);
        self.changed.extend(due.map(|(_, slot)| slot));

        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.dedup();
        changed.retain(|&slot| self.entries.contains(slot));
        changed.iter().for_each(|&slot| self.advance(slot, now));
        changed
    }

    fn advance(&mut self, slot: usize, now: Instant) {
        let connection = &mut self.entries[slot].connection;
        while let Some(message) = connection.advance(&mut self.decoder, now) {
            // The loop stops listening only once it has stopped for good.
            self.to_loop.send(message).ok();
        }
        if connection.buffered_bytes() > BUFFERED_BYTES_SHARE
            && self.buffered_bytes() > BUFFERED_BYTES_MAX
        {
            let refusal = Refusal::limit("too many long requests are arriving at once");
            if self.entries[slot].connection.refuse_unfinished(refusal) {
                self.changed.push(slot);
            }
        }
        self.bound_backlogs(slot);
        let entry = &mut self.entries[slot];
        let deadline = entry.connection.deadline();
        if deadline != entry.deadline {
            if let Some(filed) = std::mem::replace(&mut entry.deadline, deadline) {
                self.deadlines.remove(&(filed, slot));
            }
            self.deadlines.extend(deadline.map(|deadline| (deadline, slot)));
        }
    }

    /// Cuts off the clients with the most unread, until the rest fit in memory together.
    fn bound_backlogs(&mut self, grown_slot: usize) {
        if self.entries[grown_slot].connection.backlog_bytes() <= UNSENT_BYTES_MAX / CONNECTIONS_MAX
        {
            return;
        }
        let backlogs =
            self.entries.iter().map(|(slot, entry)| (entry.connection.backlog_bytes(), slot));
        let mut backlogs: Vec<_> = backlogs.filter(|(bytes, _)| *bytes > 0).collect();
        backlogs.sort_unstable();
        let mut total = 0;
        for (rank, (bytes, slot)) in backlogs.into_iter().enumerate() {
            total += bytes;
            if total > UNSENT_BYTES_MAX && rank > 0 {
                logs::warn(format!("closed a connection that left {bytes} bytes unread"));
                self.entries[slot].connection.cut_off();
                self.changed.push(slot);
            }
        }
    }

    fn buffered_bytes(&self) -> usize {
        self.entries.iter().map(|(_, entry)| entry.connection.buffered_bytes()).sum()
    }

    /// Gives a new connection its slot, or `None` if its socket should just be closed.
    pub fn open(&mut self, dialect: Dialect, now: Instant) -> Option<usize> {
        if self.closing_at.is_some() || self.entries.len() >= CONNECTIONS_MAX + REJECTED_MAX {
            return None;
        }
        let id = ConnectionId { slot: self.entries.vacant_key(), serial: self.next_serial };
        self.next_serial += 1;
        let mut connection = Connection::new(id, dialect, now);
        let served = self.served < CONNECTIONS_MAX || self.make_room();
        if served {
            self.served += 1;
            metrics::with(|it| it.connections.inc());
        } else {
            let cause = format!("the instance already has {CONNECTIONS_MAX} connections");
            connection.reject(Refusal::limit(cause));
        }
        self.changed.push(id.slot);
        Some(self.entries.insert(Entry { connection, served, deadline: None }))
    }

    /// Cuts off the oldest connection that only awaits streams, which a pause would keep for ever.
    fn make_room(&mut self) -> bool {
        let idle =
            self.entries.iter_mut().filter(|(_, entry)| entry.connection.only_awaits_streams());
        let oldest = idle.min_by_key(|(_, entry)| entry.connection.id().serial);
        let Some((slot, entry)) = oldest else { return false };
        entry.connection.cut_off();
        self.changed.push(slot);
        true
    }

    /// Frees the slot of a connection that has closed or broken.
    pub fn close(&mut self, slot: usize) {
        let mut entry = self.entries.remove(slot);
        entry.connection.forget_batch(&mut self.decoder);
        self.served -= usize::from(entry.served);
        metrics::with(|it| it.connections.sub(entry.served.into()));
        if let Some(filed) = entry.deadline {
            self.deadlines.remove(&(filed, slot));
        }
        if entry.connection.is_known_to_loop() {
            self.to_loop.send(Message::Closed(entry.connection.id())).ok();
        }
    }

    /// Takes what a read returned. No bytes means the end of input.
    pub fn received(&mut self, slot: usize, bytes: &[u8]) {
        self.entries[slot].connection.receive(bytes);
        self.changed.push(slot);
    }

    pub fn sent(&mut self, slot: usize, bytes: usize) {
        self.entries[slot].connection.count_sent(bytes);
        self.changed.push(slot);
    }

    /// Has the next exchange return this slot.
    pub fn mark_changed(&mut self, slot: usize) {
        self.changed.push(slot);
    }

    pub fn connection(&mut self, slot: usize) -> &mut Connection {
        &mut self.entries[slot].connection
    }

    /// How long the driver may wait for its sockets before the next exchange.
    pub fn timeout(&self, now: Instant) -> Option<Duration> {
        if !self.changed.is_empty() {
            return Some(Duration::ZERO);
        }
        let first = self.deadlines.first().map(|(deadline, _)| *deadline);
        let soonest = first.into_iter().chain(self.closing_at).min();
        soonest.map(|deadline| deadline.saturating_duration_since(now))
    }

    pub fn has_closed(&self, now: Instant) -> bool {
        let flushed = |entry: &Entry| entry.connection.socket_state() != SocketState::Open;
        self.closing_at
            .is_some_and(|at| now >= at || self.entries.iter().all(|(_, entry)| flushed(entry)))
    }
}
