//! Runs the rows that were asked for, prints what they find, and files it in a report.

use crate::report::Report;
use crate::{Comparison, Table};
use serde::{Deserialize, Serialize};
use std::env;

/// Threads for our side, and for every peer.
pub const THREADS: usize = 2;

/// One benchmark.
pub struct Row {
    /// What picks it on the command line.
    pub name: &'static str,
    /// An error says why it was skipped, and how to get what it lacks.
    pub run: fn(Mode) -> Result<Vec<Finding>, String>,
}

/// What a [`Row`] found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Finding {
    Comparison(Box<Comparison>),
    Table(Table),
}

impl From<Comparison> for Finding {
    fn from(comparison: Comparison) -> Self {
        Self::Comparison(comparison.into())
    }
}

/// How much work a benchmark does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Just enough for a test to see that it runs.
    Tiny,
    /// Seconds for each row.
    Quick,
    /// The sizes that the targets are set for.
    Full,
}

impl Mode {
    /// One of three values, for tiny, quick and full.
    pub fn pick<T>(self, tiny: T, quick: T, full: T) -> T {
        match self {
            Self::Tiny => tiny,
            Self::Quick => quick,
            Self::Full => full,
        }
    }

    /// How many entities stand for a million.
    pub fn million(self) -> usize {
        self.pick(1000, 1_000_000, 1_000_000)
    }
}

/// The `main` of a benchmark target. Arguments pick rows by name, `THRONG_BENCH=full` runs them in
/// full, and `THRONG_REPORT=NAME` files them in `perf-reports/NAME`.
pub fn main(rows: &[Row]) {
    rayon::ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .build_global()
        .expect("nothing has used rayon yet");
    let (flags, names): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|it| it.starts_with('-'));
    let mode = match env::var("THRONG_BENCH").as_deref() {
        // Without this flag, it is `cargo test` that runs the target.
        _ if !flags.iter().any(|it| it == "--bench") => Mode::Tiny,
        Ok("full") => Mode::Full,
        Ok("quick") | Err(_) => Mode::Quick,
        Ok(other) => panic!("THRONG_BENCH is \"quick\" or \"full\", not {other:?}"),
    };
    for row in
        rows.iter().filter(|row| names.is_empty() || names.iter().any(|name| name == row.name))
    {
        let findings = match (row.run)(mode) {
            Ok(findings) => findings,
            Err(why) => {
                println!("skipped {}: {why}\n", row.name);
                continue;
            }
        };
        for finding in &findings {
            match finding {
                Finding::Comparison(comparison) => println!("{comparison}"),
                Finding::Table(table) => println!("{}\n{table}", table.title),
            }
        }
        if let Ok(machine) = env::var("THRONG_REPORT") {
            Report::file(&machine, row.name, mode, findings).expect("the report can be written");
        }
    }
}
