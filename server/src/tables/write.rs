//! Writes a table of either format, frame by frame.

use std::io::{self, Write};

use throng_engine::internal::CellKind;

use super::csv_write::CsvWriter;
use super::format::Format;
use super::frame::Frame;
use super::parquet_write::ParquetWriter;
use crate::files::Destination;
use crate::refusal::Result;

pub struct TableWriter<W: Write + Send> {
    headings: Vec<(String, CellKind)>,
    file: File<W>,
}

enum File<W: Write + Send> {
    Csv(Box<CsvWriter<W>>),
    Parquet(Box<ParquetWriter<W>>),
}

/// Whole or not at all. There is at least one frame. Returns the file's length.
pub fn write(
    destination: &Destination,
    frames: impl IntoIterator<Item = io::Result<Frame>>,
) -> Result<u64> {
    let format = Format::of(destination.path())?;
    destination.write(|file| write_to(format, file, frames))
}

pub fn write_to(
    format: Format,
    file: impl Write + Send,
    frames: impl IntoIterator<Item = io::Result<Frame>>,
) -> io::Result<()> {
    let mut frames = frames.into_iter();
    let mut writer =
        TableWriter::new(format, file, frames.next().transpose()?.unwrap_or_default())?;
    frames.try_for_each(|frame| writer.write(frame?))?;
    writer.finish()
}

impl<W: Write + Send> TableWriter<W> {
    /// Later frames must have the columns of the first.
    pub fn new(format: Format, file: W, first: Frame) -> io::Result<Self> {
        let file = match format {
            Format::Csv => File::Csv(CsvWriter::new(file, &first)?.into()),
            Format::Parquet => File::Parquet(ParquetWriter::new(file, &first)?.into()),
        };
        let mut writer = Self {
            headings: first.headings().map(|(name, kind)| (name.into(), kind)).collect(),
            file,
        };
        writer.write(first).map(|()| writer)
    }

    pub fn write(&mut self, frame: Frame) -> io::Result<()> {
        if !frame.headings().eq(self.headings.iter().map(|(name, kind)| (&**name, *kind))) {
            return Err(io::Error::other("its columns are no longer those that it began with"));
        }
        match &mut self.file {
            File::Csv(file) => file.write(&frame),
            File::Parquet(file) => Ok(file.write(frame)?),
        }
    }

    /// Makes what is written readable, as far as the format allows before its end.
    pub fn flush(&mut self) -> io::Result<()> {
        if let File::Csv(file) = &mut self.file { file.flush() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        if let File::Parquet(file) = self.file { Ok(file.finish()?) } else { Ok(()) }
    }
}
