//! Reads the records of one segment.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use throng_engine::memory;

use super::record::{FRAME_BYTES, MAGIC, Record};
use crate::refusal::{Refusal, Result};

/// After a record that is not whole, so much is searched for a short one that is.
const SEARCHED_BYTES: u64 = 1 << 20;
const SHORT_BYTES_MAX: usize = 2_048;

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    /// Of the next record.
    offset: u64,
    length: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Refusal::from_io(path, &error);
        let mut file = BufReader::new(File::open(path).map_err(failed)?);
        let start = file.fill_buf().map_err(failed)?;
        let written = start.iter().zip(MAGIC).take_while(|(found, wanted)| found == wanted).count();
        // A crash may have left only a part of it.
        if written < MAGIC.len() && start[written..].iter().any(|it| *it != 0) {
            return Err(Refusal::invalid("it is no journal of a version that this release knows")
                .in_file(path));
        }
        file.consume(written);
        let length = file.get_ref().metadata().map_err(failed)?.len();
        Ok(Self { path: path.into(), file, offset: written as u64, length })
    }

    /// Nothing at the end, or at a last record that was torn.
    pub fn next_record(&mut self) -> Result<Option<Record>> {
        let mut bytes = Vec::new();
        self.read_on(FRAME_BYTES as u64, &mut bytes)?;
        if let Some(length) =
            Record::length(&bytes).filter(|it| self.offset + *it as u64 <= self.length)
        {
            memory::claim(2 * length)?;
            self.read_on((length - FRAME_BYTES) as u64, &mut bytes)?;
        }
        let Some(record) = Record::read(&bytes) else { return self.check_end().map(|()| None) };
        self.offset += bytes.len() as u64;
        Ok(Some(record))
    }

    /// Records after a bad one may have been acknowledged, so they must not be dropped in silence.
    fn check_end(&mut self) -> Result<()> {
        let mut rest = Vec::new();
        self.file.seek(SeekFrom::Start(self.offset)).map_err(|error| self.failed(&error))?;
        self.read_on(SEARCHED_BYTES, &mut rest)?;
        let written = rest.iter().rposition(|it| *it != 0).unwrap_or(0);
        let starts_record =
            |at: &usize| Record::read(&rest[*at..rest.len().min(at + SHORT_BYTES_MAX)]).is_some();
        // A live instance may have written this very one meanwhile.
        if Record::read(&rest).is_none() && (1..written).any(|it| starts_record(&it)) {
            let cause =
                format!("it is damaged at byte {}, and there are records after that", self.offset);
            return Err(Refusal::invalid(cause).in_file(&self.path));
        }
        Ok(())
    }

    fn read_on(&mut self, count: u64, bytes: &mut Vec<u8>) -> Result<()> {
        self.file
            .by_ref()
            .take(count)
            .read_to_end(bytes)
            .map(drop)
            .map_err(|error| self.failed(&error))
    }

    fn failed(&self, error: &io::Error) -> Refusal {
        Refusal::from_io(&self.path, error)
    }
}
