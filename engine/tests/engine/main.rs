//! The engine, through its public API.

// The derive names `::throng`, as a model's crate does.
extern crate throng_engine as throng;

mod bodies;
mod contacts;
mod determinism;
mod laws;
mod models;
mod neighbours;
mod own_rules;
mod saves;
mod sliding;
mod support;
mod systems;
