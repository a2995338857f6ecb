//! Which format a file has, and which files a table may replace.

use std::io::Read;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::csv_cells::unguarded;
use super::frame::{ENTITY, TICK};
use crate::files::{Kind, Location, starts_with};
use crate::refusal::{Refusal, Result, unless_it_panics};

/// Each replaces only a file with the first column that it has itself.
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
        Self::columns(location).first().is_some_and(|it| it == name)
    }

    /// Those of a file as we write it, or none.
    pub fn columns(location: &Location) -> Vec<String> {
        const HEADER_BYTES_MAX: u64 = 1 << 20;
        let Ok(Some(file)) = location.open() else { return Vec::new() };
        if !starts_with(location, b"PAR1") {
            let mut reader = csv::Reader::from_reader(file.take(HEADER_BYTES_MAX));
            return reader.headers().into_iter().flatten().map(|it| unguarded(it).into()).collect();
        }
        let schema = unless_it_panics(|| {
            Ok(SerializedFileReader::new(file)
                .map(|it| it.metadata().file_metadata().schema_descr_ptr())
                .ok())
        });
        let schema = schema.ok().flatten();
        schema.iter().flat_map(|it| it.columns()).map(|it| it.name().into()).collect()
    }
}
