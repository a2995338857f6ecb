//! Throng's benchmarks. Shared machines change speed from minute to minute, so every claim is a
//! ratio, with its two sides taking turns in one process. `docs/benchmarks.md` says how to run them.

// The derive names `::throng`, as a model's crate does.
extern crate throng_engine as throng;

mod comparison;
#[cfg(feature = "peers")]
mod peers;
mod python;
mod report;
mod row;
mod rows;
mod runner;
mod table;
mod worlds;

pub use comparison::{Comparison, Goal, Side, Stopwatch, Turns};
pub use row::{Finding, Mode, Row};
pub use rows::ROWS;
pub use runner::main;
pub use table::{Chart, Table};
pub use worlds::{free_movers, scenario, stats_query};
