//! The journal of a running instance, as its loop sees it.

use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::World;

use super::change::Change;
use super::folder::{Claim, Folder, SegmentNumber};
use super::record::{Begin, Body, HEADER_BYTES, MAGIC, Pace, Record};
use super::segment::Segment;
use super::writer::{AfterSync, Task, Writer};
use crate::files::save;
use crate::refusal::{Code, Refusal, Result};
use crate::{memory, metrics};

/// Kept free of edits and hashes, so that the clock can still be worked on a full disk.
const SPARE_BYTES: u64 = 64 << 10;
const SHORT_RECORD_BYTES: u64 = 256;
/// Hashing takes one part in so many of the time.
const TIME_A_HASH: u32 = 100;
/// The limit of the disk has room for so many full segments.
const SEGMENTS_A_LIMIT: u64 = 4;
const RETRY_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Options {
    pub folder: Folder,
    pub checkpoint_every: Duration,
    pub bytes_max: u64,
}

/// All that a record says of an instance.
pub struct Moment<'a> {
    pub world: &'a mut World,
    pub epoch: u64,
    pub pace: Pace,
}

pub struct Journal {
    options: Options,
    _claim: Claim,
    writer: Writer,
    segment: Segment,
    unsent: Vec<u8>,
    needs_sync: bool,
    /// The last that a record has.
    tick: u64,
    pace: Pace,
    is_hashed: bool,
    next_hash: Instant,
    /// When the newest checkpoint was tried, and whether it has all that has happened.
    checkpointed: Instant,
    is_checkpointed: bool,
    pub status: JournalStatus,
    /// The request whose background job is ending, and its connection.
    pub cause: Option<(Change, Option<u64>)>,
    /// Whose request has worked the clock since the last commit, if anyone's has.
    pub clock_connection: Option<u64>,
    /// Why it no longer has all that the world has.
    pub failure: Option<Refusal>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct JournalStatus {
    path: String,
    /// The tick of the last checkpoint that this instance wrote.
    checkpoint_tick: Option<u64>,
    /// Why changes are refused, or why the last checkpoint failed; null if all is well.
    error: Option<String>,
}

impl Journal {
    /// Adds a segment after the last one, with whose end the world agrees.
    pub fn open(
        options: Options,
        claim: Claim,
        now: Moment,
        on_failure: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let (folder, started, last) = (&options.folder, Instant::now(), claim.last_segment);
        let segment = Segment::create(folder, last.unwrap_or_default().next(), SPARE_BYTES)?;
        if last.is_none() {
            save::write(
                &folder.checkpoint_destination(segment.number)?,
                &save::snapshot(now.world)?,
            )?;
        }
        let writer = Writer::start(folder.clone(), on_failure)
            .map_err(|error| Refusal::from_io(&folder.path, &error))?;
        let (path, tick) = (folder.path.display().to_string(), now.world.tick());
        let mut journal = Self {
            status: JournalStatus {
                path,
                checkpoint_tick: last.is_none().then_some(tick),
                error: None,
            },
            // After a recovery it is due at once, or crashes in a row would each have more to do.
            checkpointed: started
                .checked_sub(options.checkpoint_every)
                .filter(|_| last.is_some())
                .unwrap_or(started),
            is_checkpointed: last.is_none(),
            options,
            _claim: claim,
            writer,
            segment,
            unsent: Vec::new(),
            needs_sync: false,
            tick,
            pace: now.pace,
            is_hashed: true,
            next_hash: started,
            cause: None,
            clock_connection: None,
            failure: None,
        };
        journal.begin(&now, last.is_some());
        journal.send();
        Ok(journal)
    }

    /// Makes the edit only if there is room to keep it, and keeps it only if it succeeds.
    #[inline]
    pub fn edit<T>(
        &mut self,
        world: &mut World,
        (change, connection): (&Change, u64),
        edit: impl FnOnce(&mut World) -> Result<T>,
    ) -> Result<T> {
        self.reserve((HEADER_BYTES + change.bytes.len()) as u64 + SPARE_BYTES)?;
        let outcome = edit(world)?;
        self.add(world.tick(), Some(connection), Body::Edit(change));
        (self.needs_sync, self.is_hashed, self.is_checkpointed) = (true, false, false);
        Ok(outcome)
    }

    /// Before a change that could not be run again, since it reads a file or replaces the world.
    /// The segment that it gives has room for a checkpoint, which is smaller than the process.
    pub fn prepare_load(&mut self, world: &World) -> Result<Segment> {
        // So that no more than one copy of a world waits for the disk.
        let (done, is_done) = mpsc::channel();
        self.note_hash(world);
        self.after_sync(Box::new(move || _ = done.send(())));
        is_done.recv().map_err(|_| Refusal::new(Code::Io, "the journal has failed"))?;
        let cause_bytes = self.cause.as_ref().map_or(0, |it| it.0.bytes.len());
        let room = (memory::resident_bytes() + cause_bytes) as u64 + SPARE_BYTES;
        let segment = Segment::create(&self.options.folder, self.segment.number.next(), room);
        segment.inspect_err(|refusal| self.set_error(Some(refusal)))
    }

    /// After it. A segment that does not follow is begun only once its checkpoint is durable.
    pub fn finish_load(&mut self, mut next: Segment, now: Moment) {
        let (snapshot, cause) = match save::snapshot(now.world) {
            Ok(snapshot) => (snapshot, self.cause.take()),
            Err(refusal) => return self.failure = Some(refusal),
        };
        next.reserved = cause.as_ref().map_or(0, |it| it.0.bytes.len() as u64) + SPARE_BYTES;
        self.writer.send(Task::Trim { file: next.file.clone(), length: next.reserved });
        self.writer.send(Task::Checkpoint(next.number, snapshot.into()));
        self.change_to(next, &now, false);
        if let Some((change, connection)) = cause {
            self.add(self.tick, connection, Body::Loaded(&change));
        }
        (self.checkpointed, self.is_checkpointed) = (Instant::now(), true);
        self.count_checkpoint(Ok((self.segment.number, self.tick)));
    }

    pub fn next_checkpoint(&self) -> Option<Instant> {
        let Options { checkpoint_every, bytes_max, .. } = self.options;
        let wait = match self.status.error {
            Some(_) => RETRY_TIME,
            None if self.segment.length > bytes_max / SEGMENTS_A_LIMIT => Duration::ZERO,
            None => checkpoint_every,
        };
        self.checkpointed.checked_add(wait).filter(|_| !self.is_checkpointed)
    }

    /// Begins a segment, and returns what writes its checkpoint on any thread. Until that has
    /// succeeded, recovery starts from an earlier one.
    pub fn checkpoint(
        &mut self,
        now: Moment,
    ) -> Result<impl FnOnce() -> Result<(SegmentNumber, u64)> + use<>> {
        self.checkpointed = Instant::now();
        let (snapshot, folder) = (save::snapshot(now.world)?, self.options.folder.clone());
        let next = Segment::create(&folder, self.segment.number.next(), SPARE_BYTES)?;
        let (number, tick) = (next.number, now.world.tick());
        self.change_to(next, &now, true);
        self.is_checkpointed = true;
        Ok(move || {
            save::write(&folder.checkpoint_destination(number)?, &snapshot).map(|_| (number, tick))
        })
    }

    pub fn count_checkpoint(&mut self, outcome: Result<(SegmentNumber, u64)>) {
        self.set_error(outcome.as_ref().err());
        let Ok((number, tick)) = outcome else { return self.is_checkpointed = false };
        self.status.checkpoint_tick = Some(tick);
        self.send();
        // The open segment may yet grow to its share.
        let bytes_max = self.options.bytes_max;
        self.writer.send(Task::Prune(number, bytes_max - bytes_max / SEGMENTS_A_LIMIT));
    }

    /// Notes how far the instance has come, and runs `replies` once what they tell of is durable.
    /// Ticks are synced only if one of the replies `awaited` them.
    pub fn commit(&mut self, now: &Moment, replies: Option<AfterSync>, awaited: bool) {
        if self.failure.is_some() {
            return;
        }
        let (tick, has_ticked) = (now.world.tick(), now.world.tick() != self.tick);
        (self.is_hashed, self.is_checkpointed) =
            (self.is_hashed && !has_ticked, self.is_checkpointed && !has_ticked);
        if Instant::now() >= self.next_hash {
            self.note_hash(now.world);
        }
        let connection = self.clock_connection.take();
        if now.pace != self.pace && self.reserve(SHORT_RECORD_BYTES).is_ok() {
            (self.pace, self.needs_sync) = (now.pace, true);
            self.add(tick, connection, Body::Pace(now.pace));
        }
        let room = SHORT_RECORD_BYTES + if awaited { 0 } else { SPARE_BYTES };
        if tick != self.tick && replies.is_some() && self.reserve(room).is_ok() {
            self.add(tick, None, Body::Reached(None));
        }
        self.needs_sync |= awaited;
        match replies {
            Some(replies) => self.after_sync(replies),
            None => self.send(),
        }
    }

    /// Leaves a checkpoint, so that the next start has no tick to run again.
    pub fn close(mut self, now: Moment) -> Result<()> {
        self.commit(&now, Some(Box::new(|| ())), true);
        let mut outcome = self.failure.take().map_or(Ok(()), Err);
        if outcome.is_ok() && !self.is_checkpointed && !self.writer.has_failed() {
            let written = self.checkpoint(now).and_then(|write| write());
            self.count_checkpoint(written.clone());
            outcome = written.map(drop);
        }
        self.trim();
        self.writer.finish().and(outcome)
    }

    fn note_hash(&mut self, world: &World) {
        let start = Instant::now();
        if (!self.is_hashed || world.tick() != self.tick)
            && self.reserve(SHORT_RECORD_BYTES + SPARE_BYTES).is_ok()
        {
            self.add(world.tick(), None, Body::Reached(Some(world.hash())));
            (self.is_hashed, self.next_hash) = (true, start + start.elapsed() * TIME_A_HASH);
        }
    }

    fn after_sync(&mut self, after: AfterSync) {
        self.send();
        if self.writer.is_idle() { after() } else { self.writer.send(Task::Then(after)) }
    }

    fn change_to(&mut self, next: Segment, now: &Moment, follows: bool) {
        self.trim();
        self.segment = next;
        self.begin(now, follows);
    }

    fn begin(&mut self, Moment { world, epoch, pace }: &Moment, follows: bool) {
        let release = env!("CARGO_PKG_VERSION").into();
        self.unsent.extend(MAGIC);
        self.add(
            world.tick(),
            None,
            Body::Begin(Begin { release, hash: world.hash(), epoch: *epoch, pace: *pace, follows }),
        );
        (self.pace, self.is_hashed, self.needs_sync) = (*pace, true, true);
    }

    fn trim(&mut self) {
        self.send();
        self.writer
            .send(Task::Trim { file: self.segment.file.clone(), length: self.segment.length });
    }

    #[inline]
    fn reserve(&mut self, bytes: u64) -> Result<()> {
        let before = self.segment.reserved;
        let outcome = self.segment.reserve(self.unsent.len() as u64 + bytes);
        if outcome.is_err() || self.segment.reserved > before {
            self.set_error(outcome.as_ref().err());
        }
        outcome
    }

    fn set_error(&mut self, refusal: Option<&Refusal>) {
        self.status.error = refusal.map(|it| it.message.clone());
        metrics::with(|it| it.journal_failing.set(refusal.is_some().into()));
    }

    fn add(&mut self, tick: u64, connection: Option<u64>, body: Body<&Change>) {
        Record { tick, time: SystemTime::now(), connection, body }.write(&mut self.unsent);
        self.tick = tick;
    }

    fn send(&mut self) {
        if self.needs_sync || !self.unsent.is_empty() {
            let (bytes, needs_sync) =
                (std::mem::take(&mut self.unsent), std::mem::take(&mut self.needs_sync));
            let (file, offset) = (self.segment.file.clone(), self.segment.length);
            self.segment.length += bytes.len() as u64;
            self.writer.send(Task::Write { file, offset, bytes, needs_sync });
        }
    }
}
