//! The files of a journal. Each segment may have a checkpoint, which is a save of the world that it begins with.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::reader::Reader;
use crate::files::{Destination, Existing, Location, save};
use crate::refusal::{Code, Refusal, Result};

const LOCK: &str = "throng-journal.lock";
const SEGMENT: &str = ".journal";
const CHECKPOINT: &str = ".throng";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SegmentNumber(u64);

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
}

/// While it lives, the folder is this process's.
pub struct Claim {
    _lock: File,
    pub last_segment: Option<SegmentNumber>,
}

impl SegmentNumber {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    fn of(name: &str, ending: &str) -> Option<Self> {
        name.strip_suffix(ending).filter(|it| it.len() == 10)?.parse().ok().map(Self)
    }
}

impl Folder {
    pub fn segment(&self, SegmentNumber(number): SegmentNumber) -> PathBuf {
        self.path.join(format!("{number:010}{SEGMENT}"))
    }

    pub fn checkpoint(&self, SegmentNumber(number): SegmentNumber) -> PathBuf {
        self.path.join(format!("{number:010}{CHECKPOINT}"))
    }

    pub fn checkpoint_destination(&self, number: SegmentNumber) -> Result<Destination> {
        Destination::new(&Location::unconfined(self.checkpoint(number)), save::KIND, Existing::Keep)
    }

    /// Oldest first. A crash may have left a last one with no record, which is not among them.
    pub fn segments(&self) -> Result<Vec<SegmentNumber>> {
        let mut numbers = self.numbers(SEGMENT)?;
        while let Some(last) = numbers.last()
            && Reader::open(&self.segment(*last))?.next_record()?.is_none()
        {
            numbers.pop();
        }
        Ok(numbers)
    }

    /// It also clears away what a crash has left.
    pub fn claim(&self) -> Result<Claim> {
        let conflict = |cause: &str| Refusal::new(Code::Conflict, cause).in_file(&self.path);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.path)
            .map_err(|it| self.failed(&it))?;
        let is_ours = |name: &String| name == LOCK || SegmentNumber::of(name, SEGMENT).is_some();
        let names = self.names()?;
        if !names.iter().any(is_ours) && names.iter().any(|it| it != "lost+found") {
            return Err(conflict("it holds other files; a journal needs a folder of its own"));
        }
        let lock = File::create(self.path.join(LOCK)).map_err(|it| self.failed(&it))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(conflict("another instance is using it"));
        }
        let last = self.segments()?.pop();
        let is_unfinished = |name: &&String| {
            let number = SegmentNumber::of(name, SEGMENT).or(SegmentNumber::of(name, CHECKPOINT));
            number > last || name.starts_with(".throng-") && name.ends_with(".partial")
        };
        let names = self.names()?;
        let mut unfinished = Vec::from_iter(names.iter().filter(is_unfinished));
        // A checkpoint is made after its segment's file, so one without that is no leftover of ours.
        let has_segment = |name: &str| {
            SegmentNumber::of(name, CHECKPOINT).is_none_or(|it| self.segment(it).exists())
        };
        if let Some(alone) = unfinished.iter().find(|it| !has_segment(it)) {
            return Err(conflict(&format!(
                "{alone} has lost its segment; move it out, and serve it with a new journal"
            )));
        }
        unfinished.sort_by_key(|it| it.ends_with(SEGMENT));
        unfinished
            .iter()
            .try_for_each(|it| fs::remove_file(self.path.join(it)))
            .map_err(|it| self.failed(&it))?;
        let parent = self.path.canonicalize().map(|it| it.parent().map(Path::to_owned));
        parent.ok().flatten().and_then(|it| File::open(it).ok()).map(|it| it.sync_all());
        Ok(Claim { _lock: lock, last_segment: last })
    }

    pub fn sync(&self) -> io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    /// Removes the oldest files until the rest take `bytes_max`, but nothing from the checkpoint `kept` on.
    pub fn prune(&self, kept: SegmentNumber, bytes_max: u64) -> Result<()> {
        let bytes = |path: &PathBuf| fs::metadata(path).map_or(0, |it| it.len());
        let files = |number| [self.checkpoint(number), self.segment(number)];
        let numbers = self.numbers(SEGMENT)?;
        let mut total: u64 = numbers.iter().flat_map(|it| files(*it)).map(|it| bytes(&it)).sum();
        for number in numbers.into_iter().take_while(|it| *it < kept) {
            // Nothing can be replayed from a segment that has no checkpoint.
            if total <= bytes_max && self.checkpoint(number).exists() {
                break;
            }
            for file in files(number).iter().filter(|it| it.exists()) {
                total = total.saturating_sub(bytes(file));
                fs::remove_file(file).map_err(|error| Refusal::from_io(file, &error))?;
            }
        }
        Ok(())
    }

    fn numbers(&self, ending: &str) -> Result<Vec<SegmentNumber>> {
        let mut numbers =
            Vec::from_iter(self.names()?.iter().filter_map(|it| SegmentNumber::of(it, ending)));
        numbers.sort();
        Ok(numbers)
    }

    fn names(&self) -> Result<Vec<String>> {
        let names = fs::read_dir(&self.path).and_then(|entries| {
            entries.map(|it| Ok(it?.file_name().to_string_lossy().into_owned())).collect()
        });
        names.map_err(|error| self.failed(&error))
    }

    fn failed(&self, error: &io::Error) -> Refusal {
        Refusal::from_io(&self.path, error)
    }
}
