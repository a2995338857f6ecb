//! Reads a CSV file. Its header is the first row that names paths, which also settles its separator.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use csv::{ByteRecord, Reader, ReaderBuilder, StringRecord};
use rayon::prelude::*;
use throng_engine::internal::{CellKind, Series, excerpt};
use throng_engine::memory;

use super::csv_cells::{self, Marks, unguarded};
use super::frame::{ENTITY, Frame, Heading, Headings, TICK};
use crate::refusal::{Refusal, Result};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header may be.
const TITLE_ROWS_MAX: usize = 100;
const COLUMNS_MAX: usize = 10_000;
const BYTES_A_TASK: usize = 1 << 20;
/// For a cell, while the tasks' shares are joined.
const CELL_BYTES: usize = 20;

/// As a spreadsheet shows them: a pair for each row of a frame from which on they run evenly.
#[derive(Default)]
pub struct RowNumbers(Vec<(usize, usize)>);

struct CsvTable<'a> {
    text: &'a str,
}

struct Header {
    separator: u8,
    names: Vec<String>,
    /// Of the text after it.
    end: usize,
}

/// What one task has read.
#[derive(Default)]
struct Share {
    columns: Vec<Column>,
    rows: usize,
    /// Where each row starts that does not directly follow the one before it.
    jumps: Vec<(usize, usize)>,
    marks: Marks,
}

#[derive(Clone, Default)]
struct Column {
    /// Of a label, its place.
    numbers: Vec<f64>,
    present: Vec<bool>,
    labels: HashMap<Arc<str>, usize>,
}

pub fn read(text: &str, headings: Headings, rows_max: usize) -> Result<(Frame, RowNumbers)> {
    let table = CsvTable { text };
    let header = table.header(headings)?;
    let Header { separator, ref names, end } = header;
    let heading = |name: &String| {
        headings(name)
            .map_err(|cause| Refusal::invalid(format!("column {:?}: {cause}", excerpt(name))))
    };
    let columns = names.iter().map(heading).collect::<Result<Vec<_>>>()?;
    let tasks = table.tasks(end).into_par_iter();
    let shares = tasks.map(|(start, end)| table.read_rows(start..end, &header, &columns, rows_max));
    let mut shares = shares.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    Marks::check(shares.iter().map(|it| it.marks), separator).map_err(Refusal::invalid)?;
    let numbers = table.row_numbers(&shares);
    let parts = columns.into_iter().enumerate().filter_map(|(nth, heading)| {
        Some((
            heading?,
            Vec::from_iter(shares.iter_mut().map(|it| std::mem::take(&mut it.columns[nth]))),
        ))
    });
    let series = Vec::from_iter(parts)
        .into_par_iter()
        .map(|(Heading { name, kind }, parts)| (name, joined(kind, parts)));
    Ok((Frame(series.collect()), numbers))
}

impl RowNumbers {
    pub fn of(&self, row: usize) -> usize {
        self.0.iter().rfind(|it| it.0 <= row).map_or(0, |(first, number)| number + row - first)
    }
}

impl CsvTable<'_> {
    fn row_numbers(&self, shares: &[Share]) -> RowNumbers {
        let (mut numbers, mut first, mut known) = (Vec::new(), 0, (0, 1));
        for share in shares {
            for &(row, start) in &share.jumps {
                known = (start, known.1 + scan(&self.text[known.0..start]).rows);
                numbers.push((first + row, known.1));
            }
            first += share.rows;
        }
        RowNumbers(numbers)
    }

    fn row_at(&self, start: usize) -> String {
        format!("row {}", 1 + scan(&self.text[..start]).rows)
    }

    fn header(&self, headings: Headings) -> Result<Header> {
        let mut rows = Vec::new();
        for separator in SEPARATORS {
            let (mut reader, mut record) = (reader(self.text, separator), ByteRecord::new());
            while reader.position().record() < TITLE_ROWS_MAX as u64
                && reader.read_byte_record(&mut record).unwrap_or(false)
            {
                if record.len() > COLUMNS_MAX {
                    return Err(Refusal::limit(format!(
                        "a table may have {COLUMNS_MAX} columns at most"
                    )));
                }
                let names = Vec::from_iter(
                    record
                        .iter()
                        .map(|it| unguarded(String::from_utf8_lossy(it).trim()).to_owned()),
                );
                let is_path = |name: &&String| matches!(headings(name), Ok(Some(it)) if ![ENTITY, TICK].contains(&&*it.name));
                let (paths, end) =
                    (names.iter().filter(is_path).count(), reader.position().byte() as usize);
                rows.push((paths, Header { separator, names, end }));
                if paths > 0 {
                    break;
                }
            }
        }
        let best = rows
            .iter()
            .enumerate()
            .filter(|it| it.1.0 > 0)
            .min_by_key(|(_, (paths, it))| (it.end, usize::MAX - paths));
        let Some(place) = best.map(|it| it.0) else {
            let widest = rows.iter().rev().max_by_key(|it| {
                it.1.names.iter().filter(|it| it.starts_with(char::is_alphabetic)).count()
            });
            let cause =
                widest.into_iter().flat_map(|it| &it.1.names).find_map(|it| headings(it).err());
            let cause = cause.map(|it| format!(" ({it})")).unwrap_or_default();
            return Err(Refusal::invalid(format!(
                "there is no header, since no row names a path such as Transform.position.x{cause}"
            )));
        };
        let header = rows.swap_remove(place).1;
        // With one column there is nothing to separate, and a comma is a decimal one.
        Ok(Header {
            separator: if header.names.len() == 1 { 0 } else { header.separator },
            ..header
        })
    }

    /// Where each starts and ends. Only without quotes is every line break the end of a row.
    fn tasks(&self, first: usize) -> Vec<(usize, usize)> {
        let bytes = self.text.as_bytes();
        let step = if bytes[first..].contains(&b'"') { bytes.len() } else { BYTES_A_TASK };
        let end_after = |start: usize| {
            bytes
                .get(start + step..)
                .and_then(|it| memchr::memchr(b'\n', it))
                .map_or(bytes.len(), |it| start + step + it + 1)
        };
        std::iter::successors(Some((first, end_after(first))), |&(_, end)| {
            (end < bytes.len()).then(|| (end, end_after(end)))
        })
        .collect()
    }

    fn read_rows(
        &self,
        range: Range<usize>,
        &Header { separator, ref names, .. }: &Header,
        headings: &[Option<Heading>],
        rows_max: usize,
    ) -> Result<Share> {
        const ROWS_A_CLAIM: usize = 1_024;
        let (mut reader, mut record) =
            (reader(&self.text[range.clone()], separator), StringRecord::new());
        let mut share =
            Share { columns: vec![Column::default(); headings.len()], ..Share::default() };
        let (mut follows, mut last) = (false, range.start);
        // The first may be what pandas calls its index.
        let unnamed = Vec::from_iter((1..names.len()).filter(|it| names[*it].is_empty()));
        loop {
            // The reader takes the empty lines before a row for part of it.
            let rest = &self.text[range.start + reader.position().byte() as usize..];
            let (start, blank) = (
                self.text.len() - rest.trim_start_matches(['\r', '\n']).len(),
                self.text.len() - rest.len(),
            );
            follows &= start == blank || self.text[..start].ends_with("\r\n") && start == blank + 1;
            if !reader
                .read_record(&mut record)
                .map_err(|error| Refusal::invalid(error.to_string()))?
            {
                let cause = || Refusal::invalid("a quote is not closed").at(self.row_at(last));
                return (!scan(&self.text[last..range.end]).is_quoted)
                    .then_some(share)
                    .ok_or_else(cause);
            } else if record.iter().all(|it| it.trim().is_empty()) {
                follows = false;
                continue;
            } else if record.len() < headings.len()
                || record.iter().skip(headings.len()).any(|it| !it.trim().is_empty())
            {
                let cause =
                    format!("it has {} cells, and the header {}", record.len(), headings.len());
                return Err(Refusal::invalid(cause).at(self.row_at(start)));
            } else if let Some(nth) = unnamed.iter().find(|it| !record[**it].trim().is_empty()) {
                let cause = format!("cell {} has a value, but no name in the header", nth + 1);
                return Err(Refusal::invalid(cause).at(self.row_at(start)));
            } else if share.rows == rows_max {
                return Err(Refusal::limit(format!("there is room for {rows_max} rows at most")));
            } else if share.rows.is_multiple_of(ROWS_A_CLAIM) {
                memory::claim(ROWS_A_CLAIM * headings.len() * CELL_BYTES)?;
            }
            share.jumps.extend((!follows).then_some((share.rows, start)));
            (share.rows, follows, last) = (share.rows + 1, true, start);
            for ((cell, heading), column) in record.iter().zip(headings).zip(&mut share.columns) {
                let Some(Heading { name, kind }) = heading else { continue };
                let added = column.add(cell, *kind, separator, &mut share.marks);
                added.map_err(|cause| {
                    Refusal::invalid(format!("{}, column {name}: {cause}", self.row_at(start)))
                })?;
            }
        }
    }
}

/// What the `csv` crate does not tell of some text, which starts with a row.
struct Scanned {
    /// How many end in it, the empty ones too.
    rows: usize,
    is_quoted: bool,
}

fn scan(text: &str) -> Scanned {
    let (bytes, mut rows, mut is_quoted, mut closed_at) = (text.as_bytes(), 0, false, None);
    for at in memchr::memchr3_iter(b'\r', b'\n', b'"', bytes) {
        let before = at.checked_sub(1);
        let starts_cell = before.is_none_or(|it| b",;\t\r\n".contains(&bytes[it]));
        match bytes[at] {
            b'"' if is_quoted => (is_quoted, closed_at) = (false, Some(at)),
            b'"' => is_quoted = starts_cell || closed_at == before,
            _ => rows += usize::from(!is_quoted && !bytes[at..].starts_with(b"\r\n")),
        }
    }
    Scanned { rows, is_quoted }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

impl Column {
    #[inline]
    fn add(
        &mut self,
        cell: &str,
        kind: CellKind,
        separator: u8,
        marks: &mut Marks,
    ) -> Result<(), String> {
        let cell = if kind == CellKind::Label { unguarded(cell) } else { cell.trim() };
        self.present.push(!cell.is_empty());
        let number = match kind {
            _ if cell.is_empty() => 0.0,
            CellKind::Label => match self.labels.get(cell) {
                Some(place) => *place as f64,
                None => {
                    self.labels.insert(cell.into(), self.labels.len());
                    (self.labels.len() - 1) as f64
                }
            },
            _ => csv_cells::number(cell, kind, separator, marks)?,
        };
        self.numbers.push(number);
        Ok(())
    }
}

fn joined(kind: CellKind, parts: Vec<Column>) -> Series {
    let rows = parts.iter().map(|it| it.numbers.len()).sum();
    let (mut numbers, mut present, mut labels) =
        (Vec::with_capacity(rows), Vec::with_capacity(rows), Vec::new());
    for part in parts {
        let first = labels.len();
        labels.resize(first + part.labels.len(), Arc::from(""));
        part.labels.into_iter().for_each(|(label, place)| labels[first + place] = label);
        numbers
            .extend(part.numbers.iter().map(|it| if first == 0 { *it } else { it + first as f64 }));
        present.extend(part.present);
    }
    Series { labels: (kind == CellKind::Label).then_some(labels), ..numbers.into() }.only(present)
}
