//! Joins the tables of shards.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use throng_engine::internal::{CellKind, Cells, Series};

use super::plan::RUNS_MAX;
use super::progress::Header;
use super::rows::{ERROR, HASH, Heading, RUN, SEED, frames};
use crate::files::{Destination, Location};
use crate::refusal::{Refusal, Result};
use crate::tables::{self, Frame, TICK, TableFile};

/// How many runs a message names.
const NAMED_MAX: usize = 20;

struct Part<'a> {
    path: &'a Path,
    frame: Frame,
}

/// The rows of one run in one part.
struct Found {
    run: u64,
    seed: u64,
    part: usize,
    rows: Range<usize>,
}

pub struct Merged {
    pub runs: u64,
    /// Whether a file of progress told how many were planned.
    pub is_plan_known: bool,
}

/// Writes nothing unless the parts have each run just once.
pub fn merge(paths: &[PathBuf], destination: &Destination) -> Result<Merged> {
    let parts = paths.iter().map(|it| Part::read(it)).collect::<Result<Vec<_>>>()?;
    let (headings, planned) = (headings(&parts)?, planned_runs(paths)?);
    let mut found = Vec::new();
    for (nth, part) in parts.iter().enumerate() {
        part.find_runs(nth, &mut found).map_err(|refusal| refusal.in_file(part.path))?;
    }
    found.sort_by_key(|it| it.run);
    let runs = planned.unwrap_or(0).max(found.last().map_or(0, |it| it.run + 1));
    check(&found, runs)?;
    check(&found, runs.next_multiple_of(repeats(&found, &parts)?))?;
    let rows = found.iter().flat_map(|found| {
        let columns = parts[found.part].frame.0.iter().zip(&headings);
        found.rows.clone().map(move |row| {
            Ok(columns.clone().map(|((_, series), it)| cell(series, row, it.kind)).collect())
        })
    });
    tables::write(destination, frames(&headings, rows))
        .map(|_| Merged { runs, is_plan_known: planned.is_some() })
}

impl<'a> Part<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        let frame = TableFile::read(&Location::unconfined(path))?.whole()?;
        let names = Vec::from_iter(frame.headings().map(|it| it.0));
        if !matches!(names[..], [RUN, SEED, .., HASH, ERROR]) || !names.contains(&TICK) {
            return Err(Refusal::invalid("it is not a sweep's table").in_file(path));
        }
        Ok(Self { path, frame })
    }

    fn find_runs(&self, part: usize, found: &mut Vec<Found>) -> Result<()> {
        let column = |name| &self.frame.0.iter().find(|it| it.0 == name).expect("it was checked").1;
        let (runs, ticks, errors) = (column(RUN), column(TICK), column(ERROR));
        let whole = |series, row| cell(series, row, CellKind::Whole).as_u64();
        for row in 0..self.frame.rows() {
            let run = whole(runs, row).filter(|it| *it < RUNS_MAX);
            let run = run
                .ok_or_else(|| Refusal::invalid(format!("row {} has no run's number", row + 2)))?;
            // A run's ticks rise, and only its last row can have an error.
            let follows = || {
                !errors.has(row - 1)
                    && (errors.has(row) || whole(ticks, row) > whole(ticks, row - 1))
            };
            match found.last_mut() {
                Some(last) if (last.part, last.run) == (part, run) && follows() => {
                    last.rows.end += 1
                }
                _ => found.push(Found {
                    run,
                    seed: whole(column(SEED), row).unwrap_or(0),
                    part,
                    rows: row..row + 1,
                }),
            }
        }
        Ok(())
    }
}

/// A column of a CSV file has the narrowest kind that loses none of its text.
fn headings(parts: &[Part]) -> Result<Vec<Heading>> {
    let first = parts.first().ok_or_else(|| Refusal::invalid("name at least one part"))?;
    let names = |part: &'_ Part| Vec::from_iter(part.frame.0.iter().map(|it| it.0.clone()));
    if let Some(other) = parts.iter().find(|it| names(it) != names(first)) {
        let cause = format!("its columns are not those of {}", first.path.display());
        return Err(Refusal::invalid(cause).in_file(other.path));
    }
    let heading = |(nth, name): (usize, String)| {
        let all = || parts.iter().map(move |it| &it.frame.0[nth].1);
        let labels = || all().flat_map(|it| it.labels.iter().flatten());
        let is_typed = all().map(Series::kind).find(|it| *it != CellKind::Label);
        let fits = |kind: &CellKind| labels().all(|it| parsed(it, *kind).is_some());
        let narrow = [CellKind::Whole, CellKind::F64, CellKind::Bool].into_iter().find(fits);
        let is_text = [HASH, ERROR].contains(&&*name) || parts.iter().all(|it| is_parquet(it.path));
        Heading::new(&name, is_typed.or(narrow.filter(|_| !is_text)).unwrap_or(CellKind::Label))
    };
    Ok(names(first).into_iter().enumerate().map(heading).collect())
}

fn is_parquet(path: &Path) -> bool {
    tables::Format::of(path).is_ok_and(|it| it == tables::Format::Parquet)
}

/// If the text is just what would be written for it.
fn parsed(text: &str, kind: CellKind) -> Option<Value> {
    match kind {
        CellKind::Whole => {
            text.parse::<i64>().ok().filter(|it| it.to_string() == text).map(Value::from)
        }
        CellKind::F32 | CellKind::F64 => text
            .parse::<f64>()
            .ok()
            .filter(|it| it.is_finite() && format!("{it:?}") == text)
            .map(Value::from),
        CellKind::Bool => text.parse::<bool>().ok().map(Value::from),
        CellKind::Label => Some(text.into()),
    }
}

fn cell(series: &Series, row: usize, kind: CellKind) -> Value {
    match (&series.cells, series.label(row)) {
        _ if !series.has(row) => Value::Null,
        (_, Some(text)) => parsed(text, kind).unwrap_or_default(),
        (Cells::I64(list), _) => list[row].into(),
        (Cells::Bool(list), _) => (list[row] != 0).into(),
        (cells, _) => cells.number(row).into(),
    }
}

/// The files of progress tell, where they lie beside their tables.
fn planned_runs(paths: &[PathBuf]) -> Result<Option<u64>> {
    let mut headers = paths.iter().filter_map(|path| Some((path, Header::beside(path)?)));
    let Some((first_path, first)) = headers.next() else { return Ok(None) };
    match headers.find_map(|(path, other)| Some((path, first.difference(&other)?))) {
        Some((path, what)) => {
            Err(Refusal::invalid(format!("it has another {what} than {}", first_path.display()))
                .in_file(path))
        }
        None => Ok(Some(first.runs.min(RUNS_MAX))),
    }
}

/// The seeds tell, since each setting has the same ones. `found` has each run from 0 on.
fn repeats(found: &[Found], parts: &[Part]) -> Result<u64> {
    let first = found.first().map_or(0, |it| it.seed);
    let repeats = found.iter().skip(1).take_while(|it| it.seed != first).count() as u64 + 1;
    match found.iter().find(|it| it.seed != first + it.run % repeats) {
        Some(stray) => {
            let cause = format!("the seed of run {} is that of another plan", stray.run);
            Err(Refusal::invalid(cause).in_file(parts[stray.part].path))
        }
        None => Ok(repeats),
    }
}

fn check(found: &[Found], runs: u64) -> Result<()> {
    let missing = (0..runs).filter(|run| found.binary_search_by_key(run, |it| it.run).is_err());
    let doubled =
        found.chunk_by(|a, b| a.run == b.run).filter(|it| it.len() > 1).map(|it| it[0].run);
    let faults = Vec::from_iter(
        [named("missing", missing), named("doubled", doubled)].into_iter().flatten(),
    );
    if faults.is_empty() { Ok(()) } else { Err(Refusal::invalid(faults.join("; "))) }
}

fn named(fault: &str, mut runs: impl Iterator<Item = u64>) -> Option<String> {
    let first = Vec::from_iter(runs.by_ref().take(NAMED_MAX).map(|it| it.to_string())).join(", ");
    match runs.count() {
        0 => (!first.is_empty()).then(|| format!("{fault} runs: {first}")),
        more => Some(format!("{fault} runs: {first} and {more} more")),
    }
}
