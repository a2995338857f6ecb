//! The thread that writes and syncs. It takes all that has gathered meanwhile, so one sync serves many changes.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::{io, iter};

use throng_engine::{Snapshot, spans};

use super::folder::{Folder, SegmentNumber};
use crate::files::save;
use crate::logs;
use crate::refusal::{Refusal, Result, unless_it_panics};

/// With so many waiting, the loop waits for the disk.
const TASKS_MAX: usize = 4_096;

/// What must wait until all before it is durable.
pub type AfterSync = Box<dyn FnOnce() + Send>;

pub enum Task {
    Write {
        file: Arc<File>,
        offset: u64,
        bytes: Vec<u8>,
        needs_sync: bool,
    },
    /// Gives back the room past `length`. All before it is durable before anything later is written.
    Trim {
        file: Arc<File>,
        length: u64,
    },
    Checkpoint(SegmentNumber, Box<Snapshot>),
    /// Keeps this checkpoint, and about so many bytes.
    Prune(SegmentNumber, u64),
    Then(AfterSync),
}

pub struct Writer {
    tasks: SyncSender<Task>,
    unfinished: Arc<AtomicUsize>,
    has_failed: Arc<AtomicBool>,
    thread: JoinHandle<Result<()>>,
}

impl Writer {
    /// After a failure it writes nothing more, and runs nothing that was waiting.
    pub fn start(folder: Folder, on_failure: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let ((tasks, queue), unfinished) =
            (mpsc::sync_channel(TASKS_MAX), Arc::<AtomicUsize>::default());
        let has_failed = Arc::<AtomicBool>::default();
        let (count, flag) = (unfinished.clone(), has_failed.clone());
        let work = move || {
            unless_it_panics(|| run(&folder, &queue, &count)).inspect_err(|_| {
                flag.store(true, Ordering::Release);
                on_failure();
            })
        };
        let thread = thread::Builder::new().name("journal".into()).spawn(work)?;
        Ok(Self { tasks, unfinished, has_failed, thread })
    }

    pub fn send(&self, task: Task) {
        self.unfinished.fetch_add(1, Ordering::Relaxed);
        self.tasks.send(task).ok();
    }

    /// Never, once it has failed.
    pub fn is_idle(&self) -> bool {
        self.unfinished.load(Ordering::Acquire) == 0
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Acquire)
    }

    pub fn finish(self) -> Result<()> {
        drop(self.tasks);
        self.thread.join().expect("its panics are caught")
    }
}

fn run(folder: &Folder, queue: &Receiver<Task>, unfinished: &AtomicUsize) -> Result<()> {
    let failed = |error| Refusal::from_io(&folder.path, &error);
    for first in queue {
        let _span = spans::request("journal");
        let (mut unsynced, mut waiting, mut count) = (None, Vec::new(), 0);
        for task in iter::once(first).chain(queue.try_iter().take(TASKS_MAX)) {
            count += 1;
            match task {
                Task::Write { file, offset, bytes, needs_sync } => {
                    file.write_all_at(&bytes, offset).map_err(failed)?;
                    if offset == 0 {
                        folder.sync().map_err(failed)?;
                    }
                    unsynced = needs_sync.then_some(file).or(unsynced);
                }
                Task::Trim { file, length } => {
                    file.set_len(length).and_then(|()| file.sync_data()).map_err(failed)?
                }
                Task::Checkpoint(number, snapshot) => {
                    _ = save::write(&folder.checkpoint_destination(number)?, &snapshot)?
                }
                Task::Prune(kept, bytes_max) => {
                    let folder = folder.clone();
                    waiting.push(Box::new(move || {
                        folder.prune(kept, bytes_max).unwrap_or_else(logs::warn)
                    }) as AfterSync);
                }
                Task::Then(after) => waiting.push(after),
            }
        }
        unsynced.map_or(Ok(()), |file| file.sync_data()).map_err(failed)?;
        waiting.into_iter().for_each(|after| after());
        unfinished.fetch_sub(count, Ordering::Release);
    }
    Ok(())
}
