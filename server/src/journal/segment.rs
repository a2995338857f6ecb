//! A segment that is being written, and the room on the disk that it holds.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use rustix::fs::{FallocateFlags, fallocate};

use super::folder::{Folder, SegmentNumber};
use crate::refusal::{Code, Refusal, Result};

/// Room is taken in steps of this much.
const STEP_BYTES: u64 = 256 << 10;

pub struct Segment {
    pub number: SegmentNumber,
    path: PathBuf,
    pub file: Arc<File>,
    /// Of what has been given to the writer.
    pub length: u64,
    pub reserved: u64,
}

impl Segment {
    pub fn create(folder: &Folder, number: SegmentNumber, room: u64) -> Result<Self> {
        let path = folder.segment(number);
        let file = File::create_new(&path).map_err(|error| Refusal::from_io(&path, &error))?;
        let mut segment = Self { number, path, file: file.into(), length: 0, reserved: 0 };
        match segment.reserve(room) {
            Ok(()) => Ok(segment),
            Err(refusal) => {
                segment.discard();
                Err(refusal)
            }
        }
    }

    /// Makes sure that so much more can be written.
    #[inline]
    pub fn reserve(&mut self, bytes: u64) -> Result<()> {
        if self.length + bytes > self.reserved {
            // A busy journal takes larger steps, since each makes its next sync a slow one.
            let wanted = (self.length + bytes + self.length / 8).next_multiple_of(STEP_BYTES);
            fallocate(&self.file, FallocateFlags::empty(), self.reserved, wanted - self.reserved)
                .map_err(|error| {
                Refusal::new(Code::Io, format!("the journal has no room for a change: {error}"))
                    .in_file(&self.path)
            })?;
            self.reserved = wanted;
        }
        Ok(())
    }

    pub fn discard(self) {
        fs::remove_file(self.path).ok();
    }
}
