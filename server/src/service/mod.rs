//! The loop: an apply phase, then a tick, then the streams that are due.

mod apply;
mod gauges;
mod job_runner;
pub mod watch;

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use throng_engine::{Fault, spans};

use crate::endpoint::{Delivery, Message, Outbox, RequestBatch};
use crate::instance::Instance;
use crate::metrics::{self, Stage};
use crate::protocol::ConnectionId;
use apply::{TurnEnd, apply};
use job_runner::{Held, JobRunner};

/// How long the requests that were waiting may keep an overdue tick waiting in its turn.
const OVERTIME_MAX: Duration = Duration::from_millis(100);

pub struct Service {
    pub instance: Instance,
    inbox: Receiver<Message>,
    outbox: Outbox,
    /// Batches with requests that can be applied now. They take turns.
    ready: VecDeque<RequestBatch>,
    held: Held,
    jobs: JobRunner,
    /// Connections that have sent their last request, and wait for their streams to end.
    draining: Vec<ConnectionId>,
    stop: Option<Stop>,
    /// When the last tick began, unless time has stood still since.
    last_tick: Option<Instant>,
}

/// What came of one turn of the loop.
pub enum Turn {
    Ticked(Duration),
    Failed(Fault),
    Stopped(Stop),
}

pub enum Stop {
    Quit,
    Signal(i32),
    EndpointFailed(io::Error),
    /// Closing it tells why.
    JournalFailed,
}

impl Service {
    pub fn new(
        instance: Instance,
        (to_self, inbox): (Sender<Message>, Receiver<Message>),
        mut outbox: Outbox,
        autosave: Option<Duration>,
    ) -> Self {
        if instance.journal.is_some() {
            outbox.hold_back();
        }
        Self {
            instance,
            inbox,
            outbox,
            ready: VecDeque::new(),
            held: Held::new(),
            jobs: JobRunner::new(to_self, autosave),
            draining: Vec::new(),
            stop: None,
            last_tick: None,
        }
    }

    /// Serves requests until a tick is due, and runs it.
    pub fn turn(&mut self) -> Turn {
        if let Some(stop) = self.apply_phase() {
            return Turn::Stopped(stop);
        }
        metrics::with(|metrics| {
            if let Some(last) = self.last_tick.replace(Instant::now()) {
                metrics.interval_seconds.observe(last.elapsed().as_secs_f64());
            }
        });
        let outcome = metrics::while_busy(|| self.instance.tick());
        self.jobs.is_autosave_stale = true;
        if outcome.is_ok() {
            let _span = spans::stage("streams");
            let (start, (streams, readings)) = (Instant::now(), self.instance.streams());
            streams.count_tick(readings, &mut self.outbox);
            self.instance.perf.count_streams(start, start.elapsed());
            self.release_drained();
        }
        self.send_deferred_replies();
        outcome.map_or_else(Turn::Failed, Turn::Ticked)
    }

    /// Takes the requests that are waiting, and then others until a tick is due.
    fn apply_phase(&mut self) -> Option<Stop> {
        let opened = Instant::now();
        let mut span = spans::request("apply");
        self.exchange_messages();
        // Only now, or a client that never stops sending would keep every tick waiting.
        self.ready.iter_mut().for_each(RequestBatch::take_late_arrivals);
        // These stay at the front of the queue, taking turns, until each is done.
        let mut waiting = self.ready.len();
        loop {
            if let Some(stop) = self.stop.take() {
                break Some(stop);
            }
            if self.instance.is_quitting {
                break Some(Stop::Quit);
            }
            let now = Instant::now();
            self.jobs.start_next(&mut self.instance, &mut self.held, now);
            waiting = waiting.min(self.ready.len());
            let tick_at = self.instance.next_tick(now);
            if tick_at.is_none() {
                self.instance.perf.count_pause();
                self.last_tick = None;
            }
            let overdue = tick_at.and_then(|due| now.checked_duration_since(due.max(opened)));
            if overdue.is_some_and(|overdue| waiting == 0 || overdue > OVERTIME_MAX) {
                break None;
            }
            match self.ready.pop_front() {
                Some(batch) => match self.take_turn(batch, now) {
                    Some(unfinished) if waiting > 0 => self.ready.insert(waiting - 1, unfinished),
                    Some(unfinished) => self.ready.push_back(unfinished),
                    None => waiting = waiting.saturating_sub(1),
                },
                None => {
                    drop(span);
                    self.sleep(tick_at, now);
                    span = spans::request("apply");
                }
            }
            self.exchange_messages();
        }
    }

    /// Returns the batch if it should just have another turn.
    fn take_turn(&mut self, mut batch: RequestBatch, start: Instant) -> Option<RequestBatch> {
        self.jobs.is_autosave_stale = true;
        match metrics::while_busy(|| apply(&mut self.instance, &mut self.outbox, &mut batch, start))
        {
            TurnEnd::OutOfTime => return Some(batch),
            TurnEnd::ReturnBatch => self.outbox.send(batch.peer.id, Delivery::Returned(batch)),
            TurnEnd::ReplyComesLater(name, to) => {
                drop(self.held.insert(batch.peer.id, (name, to, batch)))
            }
            TurnEnd::WaitsForJobRunner => self.jobs.queue.push_back(batch),
        }
        None
    }

    fn sleep(&mut self, tick_at: Option<Instant>, now: Instant) {
        let message = match tick_at.into_iter().chain(self.jobs.next_save(&self.instance)).min() {
            Some(deadline) => self.inbox.recv_timeout(deadline - now).ok(),
            None => self.inbox.recv().ok(),
        };
        if let Some(message) = message {
            self.read(message);
        }
    }

    /// Reads all that has come, and sends what that made due, so that the loop may then sleep.
    fn exchange_messages(&mut self) {
        while let Ok(message) = self.inbox.try_recv() {
            self.read(message);
        }
        self.release_drained();
        self.send_deferred_replies();
    }

    fn read(&mut self, message: Message) {
        match message {
            Message::Requests(batch) => self.ready.push_back(batch),
            Message::InputEnded(connection) => {
                self.instance.streams.end_input(connection);
                self.draining.push(connection);
            }
            Message::CaughtUp(connection) => {
                self.instance.streams.catch_up(connection, &mut self.outbox);
            }
            Message::Closed(connection) => {
                self.instance.streams.forget(connection);
                self.instance.robots.remove(&connection);
                self.held.remove(&connection);
                for queue in [&mut self.ready, &mut self.jobs.queue] {
                    queue.retain(|batch| batch.peer.id != connection);
                }
            }
            Message::JobDone(continuation) => self.jobs.finish(&mut self.instance, continuation),
            Message::ProgramChanged(program) => {
                self.jobs.is_autosave_stale = true;
                self.instance.timed("reload", None, |instance| watch::reload(instance, program));
            }
            Message::Scraped(_answer) => metrics::with(|it| gauges::update(it, &self.instance)),
            Message::JournalFailed => self.stop = Some(Stop::JournalFailed),
            Message::Signal(signal) => self.stop = Some(Stop::Signal(signal)),
            Message::EndpointFailed(error) => self.stop = Some(Stop::EndpointFailed(error)),
        }
    }

    fn release_drained(&mut self) {
        let (streams, readings) = self.instance.streams();
        streams.send_last_lines(readings, &mut self.outbox);
        for connection in self.draining.extract_if(.., |it| !streams.has_any(*it)) {
            self.outbox.send(connection, Delivery::StreamsEnded);
        }
    }

    /// Sends the replies that held batches were waiting for, and all else that is queued.
    fn send_deferred_replies(&mut self) {
        let has_awaited = !self.instance.deferred_replies.is_empty();
        for (connection, mut reply) in std::mem::take(&mut self.instance.deferred_replies) {
            if let Some((name, reply_to, batch)) = self.held.remove(&connection) {
                reply.note_tick(self.instance.world.tick());
                metrics::with(|it| it.count_request(name, reply.refusal_code()));
                self.outbox.reply(&batch.peer, &reply_to, reply);
                self.ready.push_back(batch);
            }
        }
        metrics::with(|it| {
            let (mut health, has_fault) = (it.health(), self.instance.fault.is_some());
            if health.stage != Stage::Stopping {
                health.stage = if has_fault { Stage::Faulted } else { Stage::Serving };
            }
        });
        match self.instance.journal() {
            Some((journal, _)) if journal.failure.is_some() => {
                self.stop = Some(Stop::JournalFailed)
            }
            Some((journal, now)) => journal.commit(&now, self.outbox.release(), has_awaited),
            None => self.outbox.wake(),
        }
    }

    /// Finishes the background job under way, and answers it, the streams, and the steps that won't
    /// run.
    pub fn shut_down(&mut self) {
        metrics::with(|it| it.health().stage = Stage::Stopping);
        self.instance.drop_steps();
        while self.jobs.is_busy() {
            self.sleep(None, Instant::now());
        }
        self.instance.streams.stop_all();
        self.release_drained();
        self.send_deferred_replies();
    }
}
