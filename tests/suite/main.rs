//! Drives the `throng` binary as its users do: by its command line, its sockets and its files.

mod harness;

mod batches;
mod bulk;
mod clock;
mod components;
mod controls;
mod discovery;
mod events;
mod faults;
mod guides;
mod limits;
mod paths;
mod reference_page;
mod robosim;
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
mod transport;
mod wire;
