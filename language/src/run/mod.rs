//! The two interpreters, and what they ask of the world.
//!
//! Both run the same routines, do arithmetic by the same ops, and hand all else to a host, one
//! entity at a time.

mod arguments;
mod batches;
mod budget;
mod effects;
mod formulas;
mod found;
mod lanes;
mod list_edits;
mod live_searches;
mod operands;
mod parallel;
mod pass;
mod questions;
mod scalar;
mod sequential;
mod sources;
mod strips;
mod trouble;

pub use formulas::FormulaKernel;
pub use parallel::run_parallel;
pub use questions::RandomKey;
pub use sequential::Sequential;
