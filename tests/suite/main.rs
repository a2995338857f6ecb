//! Drives the `throng` binary as its users do: by its command line, its sockets and its files.

mod harness;

mod alerts;
mod autosaves;
mod batches;
mod bench;
mod browser;
mod bulk;
mod clock;
mod components;
mod config;
mod controls;
mod discovery;
mod events;
mod expressions;
mod faults;
mod frozen;
mod grids;
mod guides;
mod http;
mod inspector;
mod journal;
mod limits;
mod loads;
mod mcp;
#[cfg(target_os = "linux")]
mod memory;
mod model;
mod paths;
mod pictures;
mod precision;
mod programs;
mod python;
mod reference_page;
mod released;
mod replacing;
mod robosim;
mod robots;
mod run;
mod saves;
mod scenes;
mod schemas;
mod selectors;
#[cfg(target_os = "linux")]
mod soak;
mod space;
mod streams;
mod system;
mod tools;
mod traces;
mod transport;
mod typed_files;
mod wire;
