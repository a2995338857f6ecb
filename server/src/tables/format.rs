//! Which format a file has, and which files a table may replace.

use std::io::Read;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::frame::{ENTITY, TICK};
use crate::files::{Kind, Location, starts_with};
use crate::refusal::{Refusal, Result, unless_it_panics};

/// Each replaces only a file with the first column that it has itself, and so never a user's data.
pub const TABLE: Kind =
    Format::kind("table of entities", |file| Format::first_column_is(file, ENTITY));
pub const RECORDING: Kind = Format::kind("recording", |file| Format::first_column_is(file, TICK));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Parquet,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|it| it.to_ascii_lowercase()) {
            Some(it) if it == "csv" => Ok(Self::Csv),
            Some(it) if it == "parquet" => Ok(Self::Parquet),
            _ => {
                Err(Refusal::invalid("the name of a table ends in .csv or .parquet").in_file(path))
            }
        }
    }

    pub const fn kind(name: &'static str, describes: fn(&Location) -> bool) -> Kind {
        Kind { name, describes, check_name: |path| Self::of(path).map(drop) }
    }

    pub fn first_column_is(location: &Location, name: &str) -> bool {
        let Ok(Some(file)) = location.open() else { return false };
        if !starts_with(location, b"PAR1") {
            let mut start = Vec::new();
            let read = file.take(name.len() as u64 + 1).read_to_end(&mut start);
            return read.is_ok()
                && matches!(start.strip_prefix(name.as_bytes()), Some(b"," | b"\n"));
        }
        let first = unless_it_panics(|| {
            let columns = SerializedFileReader::new(file)
                .map(|it| it.metadata().file_metadata().schema_descr_ptr());
            Ok(columns.ok().and_then(|it| Some(it.columns().first()?.name() == name)))
        });
        first == Ok(Some(true))
    }
}
