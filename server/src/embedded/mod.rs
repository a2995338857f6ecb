//! Worlds that their caller drives, in its own process and with no socket.

mod episodes;
mod start;
mod world;

pub use episodes::{Episodes, Step};
pub use start::{Start, Text};
pub use world::{Embedded, Outcome};
