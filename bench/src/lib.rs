//! Throng's benchmarks. Shared machines change speed from minute to minute, so every claim is a
//! ratio, with its two sides taking turns in one process. `docs/benchmarks.md` says how to run them.

// The derive names `::throng`, as a model's crate does.
extern crate throng_engine as throng;

mod comparison;
mod own_world;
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
pub use own_world::own_world;
pub use python::Python;
pub use row::{ENDPOINT_ROWS, Finding, Findings, Mode, Row, refuse, threads};
pub use rows::ROWS;
pub use runner::{is_row, main};
pub use table::{Chart, Table};
pub use worlds::{free_movers, scenario, stats_query};
