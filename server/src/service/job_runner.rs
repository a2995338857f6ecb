//! Runs background jobs one at a time, since each may hold a copy of the whole world.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use throng_engine::spans;

use crate::endpoint::{Message, Request, RequestBatch};
use crate::instance::Instance;
use crate::journal::{Change, SegmentNumber};
use crate::logs;
use crate::protocol::{ConnectionId, ReplyTo};
use crate::refusal::{Code, Refusal, Result, unless_it_panics};
use crate::work::{BackgroundJob, BackgroundTask, Continuation, Work};

/// Batches behind a request whose reply comes later.
pub type Held = HashMap<ConnectionId, (&'static str, ReplyTo, RequestBatch)>;

pub struct JobRunner {
    /// Batches whose first request is a job.
    pub queue: VecDeque<RequestBatch>,
    /// With the name of its method.
    running_for: Option<(Client, &'static str)>,
    /// Apart from the loop's threads, so that a tick never picks up a piece of a job.
    pool: Option<ThreadPool>,
    to_loop: Sender<Message>,
    autosave_interval: Option<Duration>,
    last_autosave: Instant,
    /// A tick or a request has come since the last autosave began.
    pub is_autosave_stale: bool,
}

enum Client {
    Connection(ConnectionId, Option<Change>),
    Autosave,
    Checkpoint,
}

impl JobRunner {
    pub fn new(to_loop: Sender<Message>, autosave_interval: Option<Duration>) -> Self {
        let (queue, last_autosave) = (VecDeque::new(), Instant::now());
        Self {
            queue,
            running_for: None,
            pool: None,
            to_loop,
            autosave_interval,
            last_autosave,
            is_autosave_stale: true,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running_for.is_some()
    }

    /// When an autosave or a checkpoint is due.
    pub fn next_save(&self, instance: &Instance) -> Option<Instant> {
        self.next_autosave().into_iter().chain(self.next_checkpoint(instance)).min()
    }

    fn next_checkpoint(&self, instance: &Instance) -> Option<Instant> {
        instance.journal.as_ref().filter(|_| !self.is_busy())?.next_checkpoint()
    }

    fn next_autosave(&self) -> Option<Instant> {
        let interval = self.autosave_interval.filter(|_| self.is_autosave_stale && !self.is_busy());
        self.last_autosave.checked_add(interval?)
    }

    fn spawn(&mut self, name: &'static str, task: BackgroundTask) -> Result<()> {
        let pool = match &mut self.pool {
            Some(pool) => pool,
            None => {
                let builder = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
                let pool = builder.thread_name(|index| format!("background-{index}")).build();
                self.pool.insert(pool.map_err(|error| Refusal::new(Code::Io, error.to_string()))?)
            }
        };
        let to_loop = self.to_loop.clone();
        pool.spawn(move || {
            let span = spans::request(name);
            let continuation = unless_it_panics(task);
            drop(span);
            to_loop.send(Message::JobDone(continuation)).ok();
        });
        Ok(())
    }

    /// Starts the next job, unless one is running.
    pub fn start_next(&mut self, instance: &mut Instance, held: &mut Held, now: Instant) {
        if self.is_busy() {
            return;
        }
        let (client, name, task) = if self.next_autosave().is_some_and(|due| due <= now)
            && let Some(write) = instance.timed("autosave", None, Instance::autosave)
        {
            self.is_autosave_stale = false;
            (
                Client::Autosave,
                "autosave",
                write.map(|write| BackgroundJob::then(write, count_autosave).0),
            )
        } else if self.next_checkpoint(instance).is_some_and(|due| due <= now)
            && let Some(write) = instance
                .timed("checkpoint", None, |it| it.journal().map(|(it, now)| it.checkpoint(now)))
        {
            (
                Client::Checkpoint,
                "checkpoint",
                write.map(|write| BackgroundJob::then(write, count_checkpoint).0),
            )
        } else if let Some(mut batch) = self.queue.pop_front() {
            let Some(Request {
                name,
                reply_to,
                epoch,
                change,
                work: Work::Background(prepare),
                ..
            }) = batch.requests.pop_front()
            else {
                unreachable!("a batch joins the queue for the job at its front");
            };
            let connection = batch.peer.id;
            held.insert(connection, (name, reply_to, batch));
            let task = instance.timed(name, Some(connection), |instance| {
                // A job before it in the queue may have replaced the world.
                instance.check_epoch(epoch)?;
                unless_it_panics(|| prepare(instance, connection))
            });
            instance.perf.count_requests(Instant::now(), Duration::ZERO, 1);
            (Client::Connection(connection, change), name, task)
        } else {
            return;
        };
        self.running_for = Some((client, name));
        if let Err(refusal) = task.and_then(|task| self.spawn(name, task)) {
            self.to_loop.send(Message::JobDone(Err(refusal))).ok();
        }
    }

    pub fn finish(&mut self, instance: &mut Instance, continuation: Result<Continuation>) {
        let (mut client, name) = self.running_for.take().expect("only a job that was started ends");
        let (from, change) = match &mut client {
            Client::Connection(it, change) => (Some(*it), change.take()),
            Client::Autosave | Client::Checkpoint => (None, None),
        };
        if let Some(journal) = &mut instance.journal {
            journal.cause = change.map(|it| (it, from.map(|it| it.serial)));
        }
        let outcome = instance.timed(name, from, |it| unless_it_panics(|| continuation?(it)));
        match client {
            Client::Checkpoint => {
                if let Some((journal, refusal)) = instance.journal.as_mut().zip(outcome.err()) {
                    logs::warn(refusal.clone().at("the checkpoint failed"));
                    journal.count_checkpoint(Err(refusal));
                }
            }
            Client::Connection(connection, _) => {
                self.is_autosave_stale = true;
                instance.deferred_replies.push((connection, outcome.into()));
            }
            Client::Autosave => {
                self.last_autosave = Instant::now();
                if let Err(refusal) = outcome {
                    self.is_autosave_stale = true;
                    instance.autosaver.iter_mut().for_each(|it| it.count_failure(&refusal));
                    logs::warn(refusal.at("the autosave failed"));
                }
            }
        }
    }
}

fn count_autosave(instance: &mut Instance, tick: u64) -> Result<()> {
    instance.autosaver.iter_mut().for_each(|it| it.count_success(tick));
    Ok(())
}

fn count_checkpoint(instance: &mut Instance, written: (SegmentNumber, u64)) -> Result<()> {
    instance.journal.iter_mut().for_each(|it| it.count_checkpoint(Ok(written)));
    Ok(())
}
