//! From the checked tree to routines.
//!
//! Sequential code has a routine for each function. A parallel system is one routine, with a copy
//! of a function for each call, and a small sequential one for each thing that it does to others.
//! What a parallel system may not do is found here, where its calls are followed.

mod calls;
mod control;
mod effects;
mod entries;
mod expressions;
mod lowering;
mod places;
mod space;
mod systems;

pub use entries::{NotConstant, constant, formula, lower};
