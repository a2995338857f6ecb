//! The world and the tick behind Throng. Most programs use it through the `throng` crate, which
//! adds the command line and the control endpoint.
//!
//! ```
//! use throng_engine::{Catalog, Setup, World};
//!
//! let mut world = World::new(Catalog::builtin(), &Setup::new("swarm").count(1000))?;
//! world.step()?;
//! assert_eq!((world.tick(), world.len()), (1, 1000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Three things hold throughout:
//!
//! - **Whole or not at all.** An edit or a tick that fails leaves the world as it was.
//! - **Exact.** The same start and the same edits give the same bits, on any number of threads and
//!   any instruction set.
//! - **Bounded.** Input past a limit is refused, with an error that names the limit.

// The derive names `::throng`, as a model's crate does.
extern crate self as throng;

mod api;
mod components;
mod entity;
mod error;
mod geometry;
mod huge_pages;
#[doc(hidden)]
pub mod internal;
mod lanes;
#[doc(hidden)]
pub mod memory;
mod names;
mod physics;
mod picture;
mod prefetch;
mod query;
mod random;
mod reflect;
mod save;
mod scenarios;
mod space;
#[doc(hidden)]
pub mod spans;
mod state;
mod store;
mod systems;
mod time;
mod timings;
mod world;

pub use api::*;
