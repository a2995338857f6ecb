//! Throng simulates millions of entities, and serves queries and edits while it runs.
//!
//! This crate is the engine's API, and [`main`]: the command line, the control endpoint and the
//! files, for the built-in [`Catalog`] or for one with a model of your own.

mod cli;
#[doc(hidden)]
mod embedded;
mod endpoint;
mod files;
#[cfg(test)]
mod fuzz;
mod http;
mod hud;
mod instance;
mod journal;
mod json;
mod logs;
#[expect(hidden_glob_reexports, reason = "the engine's module of this name is not for models")]
mod memory;
mod methods;
mod metrics;
mod os;
mod pixels;
mod protocol;
#[doc(hidden)]
mod refusal;
mod registry;
mod replay;
mod robosim;
mod robosim_data;
mod same_origin;
mod service;
#[doc(hidden)]
mod sweep;
mod tables;
mod threads;
mod trace;
mod work;

pub use cli::main;
pub use throng_engine::*;

/// What the Python package needs. It is released together with this crate, and none of this is promised to others.
#[doc(hidden)]
pub mod in_process {
    pub use crate::cli::main_with;
    pub use crate::embedded::{Embedded, Episodes, Outcome, Start, Step, Text};
    pub use crate::memory::guard as guard_memory;
    pub use crate::os::has_instruction_set;
    pub use crate::refusal::Refusal;
    pub use crate::registry::find as find_instance;
    pub use crate::sweep::PackedSweep;
    pub use crate::threads::thread_pool;
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
