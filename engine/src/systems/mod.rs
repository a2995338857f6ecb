//! Runs a system's function over blocks of columns, in parallel, and checks what it wrote.
//!
//! It knows nothing of what a system defers: that is a type which the caller chooses.

mod access;
mod access_set;
mod commands;
mod each;
mod lane_access;
mod pass;
mod validation;
mod word_access;

pub use access::{Access, ReadOnly, Without};
pub use access_set::{AccessSet, Block};
pub use commands::{Commands, Deferred, Failure, earlier};
pub use each::{copy_all, for_each_in};
pub use lane_access::LaneAccess;
pub use pass::Pass;
pub use word_access::WordAccess;
