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
mod limits;
mod paths;
mod robosim;
mod run;
mod saves;
mod scenes;
mod selectors;
mod space;
mod streams;
mod tools;
mod transport;
mod wire;
