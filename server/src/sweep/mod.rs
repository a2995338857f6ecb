//! Sweeps: many runs of one model, and one table of what came of them.

mod collect;
mod estimate;
mod merge;
mod packed;
mod plan;
mod progress;
mod rows;
mod runs;
mod schedule;
mod settings;
mod shard;

pub use estimate::Estimate;
pub use merge::{Merged, merge};
pub use packed::PackedSweep;
pub use plan::{Plan, Sweep};
pub use progress::Progress;
pub use rows::{KIND, Row, Run};
pub use settings::Variation;
pub use shard::Shard;
