//! The two interpreters, and what they ask of the world.
//!
//! Both run the same routines, do arithmetic by the same ops, and hand all else to a host, one
//! entity at a time.

mod budget;
mod effects;
mod list_edits;
mod operands;
mod parallel;
mod questions;
mod scalar;
mod sequential;
mod strips;
mod trouble;

pub use parallel::run_parallel;
pub use questions::RandomKey;
pub use sequential::Sequential;
