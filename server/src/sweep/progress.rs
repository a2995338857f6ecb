//! The file beside a sweep's table that has each run as soon as it has ended.
//!
//! Its first line says whose it is, and each other line is a run, all in JSON. A line is one write, so
//! only the last can be torn when the process is killed.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::plan::Sweep;
use super::rows::{Run, frames};
use super::runs::Pending;
use super::shard::Shard;
use crate::files::Destination;
use crate::instance::{Source, StoredOrigin};
use crate::refusal::{Code, Refusal, Result};
use crate::tables;

const HEADER_BYTES_MAX: u64 = 1_024;

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// The release that made it.
    throng_sweep: String,
    /// Hashes.
    model: String,
    plan: String,
    /// Of the whole sweep.
    pub runs: u64,
    shard: Shard,
}

pub struct Progress<'a> {
    sweep: &'a Sweep,
    shard: Shard,
    path: PathBuf,
    file: File,
    length: u64,
    /// For each run of the shard, where its line starts and how long that is; or zeros.
    lines: Vec<(u64, u32)>,
    /// Of the run with the most.
    pub rows_max: usize,
}

impl Header {
    fn new(sweep: &Sweep, shard: Shard) -> Self {
        fn hash(value: &impl Serialize) -> String {
            format!("{:016x}", XxHash3_64::oneshot(&rmp_serde::to_vec(value).unwrap_or_default()))
        }
        Self {
            throng_sweep: env!("CARGO_PKG_VERSION").into(),
            model: hash(&StoredOrigin::of(&sweep.origin).contents()),
            plan: hash(&(&sweep.plan, sweep.seed, sweep.origin.count, &sweep.origin.settings)),
            runs: sweep.runs(),
            shard,
        }
    }

    /// That of the file beside a table, if there is one.
    pub fn beside(table: &Path) -> Option<Self> {
        Self::read(&mut BufReader::new(File::open(path_beside(table)).ok()?)).map(|it| it.0)
    }

    fn read(file: &mut impl BufRead) -> Option<(Self, u64)> {
        let mut line = String::new();
        file.take(HEADER_BYTES_MAX).read_line(&mut line).ok()?;
        Some((serde_json::from_str(&line).ok()?, line.len() as u64))
    }

    /// What `other` has another of, but for its shard.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let parts = [
            ("release of Throng", &self.throng_sweep, &other.throng_sweep),
            ("model", &self.model, &other.model),
            ("plan", &self.plan, &other.plan),
        ];
        parts.into_iter().find(|it| it.1 != it.2).map(|it| it.0)
    }
}

impl<'a> Progress<'a> {
    /// Carries on from the runs that are beside `table`, or drops them to start `afresh`.
    pub fn open(sweep: &'a Sweep, shard: Shard, table: &Path, afresh: bool) -> Result<Self> {
        let (path, header) = (path_beside(table), Header::new(sweep, shard));
        let failed = |error| Refusal::from_io(&path, &error);
        let conflict = |cause: &str| Refusal::new(Code::Conflict, cause).in_file(&path);
        let other = |what| {
            conflict(&format!(
                "it has the runs of another {what}; choose another --out, or drop them with --fresh"
            ))
        };
        let has_results = table.metadata().is_ok_and(|it| it.len() > 0);
        if has_results && !afresh && !path.exists() {
            let cause =
                "it has the results of a sweep; choose another --out, or replace it with --fresh";
            return Err(Refusal::new(Code::Conflict, cause).in_file(table));
        }
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        // Some clusters' file systems have no locks.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(conflict("another sweep is writing it"));
        }
        let (mut reader, lines) = (
            BufReader::new(file.try_clone().map_err(failed)?),
            vec![(0, 0); shard.runs(sweep.runs()).count()],
        );
        let is_empty = reader.fill_buf().map_err(failed)?.is_empty();
        let mut progress =
            Self { sweep, shard, path: path.clone(), file, length: 0, lines, rows_max: 0 };
        match Header::read(&mut reader) {
            None if !is_empty => {
                return Err(conflict(
                    "it is not a sweep's, so it is not replaced; choose another --out",
                ));
            }
            Some((found, length)) if !afresh => {
                if let Some(what) =
                    header.difference(&found).or((found.shard != shard).then_some("shard"))
                {
                    return Err(other(what));
                }
                progress.length = length;
                progress.read_runs(reader).map_err(failed)?;
                if !progress.is_reproduced().map_err(failed)? {
                    return Err(other("model"));
                }
            }
            _ => {}
        }
        progress.file.set_len(progress.length).map_err(failed)?;
        if progress.length == 0 {
            progress.length = progress.append(&header)?.into();
        }
        Ok(progress)
    }

    /// Up to the first line that is not whole. A run that failed is made again, since its cause may be gone.
    fn read_runs(&mut self, mut reader: impl BufRead) -> io::Result<()> {
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0
            && line.ends_with(b"\n")
            && let Ok(run) = serde_json::from_slice::<Run>(&line)
            && run.number < self.sweep.runs()
            && run.number % u64::from(self.shard.count) == u64::from(self.shard.index)
            && run.rows.iter().all(|it| it.len() == self.sweep.headings.len())
        {
            match run.error() {
                None => self.note(&run, line.len() as u32),
                Some(_) => self.length += line.len() as u64,
            }
            line.clear();
        }
        Ok(())
    }

    /// A model in Rust has no text to compare, so one of its runs is made again.
    fn is_reproduced(&self) -> io::Result<bool> {
        let has_text = matches!(self.sweep.origin.source, Source::Program(_));
        let kept = self.runs().next().filter(|_| !has_text).transpose()?;
        Ok(kept
            .is_none_or(|kept| Pending::new(self.sweep, kept.number).run(|_| true) == Some(kept)))
    }

    fn append(&mut self, value: &impl Serialize) -> Result<u32> {
        let mut line = serde_json::to_vec(value).unwrap_or_default();
        line.push(b'\n');
        let length = u32::try_from(line.len())
            .map_err(|_| Refusal::limit("a run's rows may take 4 GiB at most"))?;
        self.file.write_all(&line).map_err(|error| Refusal::from_io(&self.path, &error))?;
        Ok(length)
    }

    fn note(&mut self, run: &Run, length: u32) {
        self.lines[(run.number / u64::from(self.shard.count)) as usize] = (self.length, length);
        self.length += u64::from(length);
        self.rows_max = self.rows_max.max(run.rows.len());
    }

    /// How many runs have ended, and how many the shard has.
    pub fn counts(&self) -> (u64, u64) {
        (self.lines.iter().filter(|it| it.1 > 0).count() as u64, self.lines.len() as u64)
    }

    /// Makes the runs that are missing, and calls `ended` after each.
    pub fn complete(&mut self, threads: usize, ended: impl Fn() + Sync) -> Result<()> {
        let (sweep, is_missing) =
            (self.sweep, Vec::from_iter(self.lines.iter().map(|it| it.1 == 0)));
        let missing =
            self.shard.runs(sweep.runs()).zip(is_missing).filter(|it| it.1).map(|it| it.0);
        sweep.run(missing, threads, &AtomicBool::default(), |run| {
            let length = self.append(&run)?;
            self.note(&run, length);
            ended();
            Ok(())
        })
    }

    /// Those that have ended, in order.
    pub fn runs(&self) -> impl Iterator<Item = io::Result<Run>> {
        self.lines.iter().filter(|it| it.1 > 0).map(|&(start, length)| {
            let mut line = vec![0; length as usize];
            self.file.read_exact_at(&mut line, start)?;
            Ok(serde_json::from_slice(&line)?)
        })
    }

    /// `seen` is shown each run on its way there.
    pub fn write_table(&self, destination: &Destination, mut seen: impl FnMut(&Run)) -> Result<()> {
        let rows = self.runs().flat_map(|run| match run.inspect(&mut seen) {
            Ok(run) => run.rows.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        tables::write(destination, frames(&self.sweep.headings, rows)).map(drop)
    }
}

fn path_beside(table: &Path) -> PathBuf {
    table.with_added_extension("progress")
}
