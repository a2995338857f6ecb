//! The code that both interpreters run.
//!
//! A routine is a flat list of instructions over registers of one 32-bit word. Every jump goes
//! forwards, but for the one at the end of a loop. So many entities can run it together: those
//! that jump wait at their label until the others have come there too.

mod allocation;
mod builder;
mod instr;
mod lifetimes;
mod math;
mod op;
mod optimize;
mod request;
mod routine;
mod search;
mod steps;
mod unfinished;
mod word;

pub use builder::{Builder, Mode};
pub use instr::{Instr, Label, Reg, Request, Site};
pub use op::{Op, Outcome, mix};
pub use request::{Action, Edit, ListEdit, Question, RoutineId};
pub use routine::Routine;
pub use search::{FoundWord, Search, SearchKind};
pub use steps::{Control, Step};
pub use word::{STRIP_LANES, Strip, Word};
