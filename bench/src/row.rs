//! What a benchmark is given, and what it finds.

use crate::comparison::Comparison;
use crate::table::Table;
use serde::{Deserialize, Serialize};

/// The rows of the `endpoint` target. Cargo gives every target the same arguments, so each must know all.
pub const ENDPOINT_ROWS: [&str; 8] =
    ["requests", "drivers", "served", "questions", "memory", "python", "sweep", "journal"];

/// For our side, and for every peer: one for each core, or `RAYON_NUM_THREADS`.
pub fn threads() -> usize {
    rayon::current_num_threads()
}

/// One benchmark.
pub struct Row {
    /// What picks it on the command line.
    pub name: &'static str,
    /// Runs it.
    pub run: fn(Mode) -> Findings,
}

/// An error says why a [`Row`] was skipped, and how to get what it lacks.
pub type Findings = Result<Vec<Finding>, String>;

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

/// Ends the process, as for a wrong command line.
pub fn refuse(cause: &str) -> ! {
    eprintln!("error: {cause}");
    std::process::exit(2)
}
