//! The engine, through its public API.

// The derive names `::throng`, as a model's crate does.
extern crate throng_engine as throng;

mod bodies;
mod broad_phase;
mod capsules;
mod catalog;
mod contacts;
mod crowds;
mod determinism;
mod far;
mod fast;
mod indexed_queries;
mod laws;
mod layers;
mod models;
mod neighbours;
mod own_rules;
mod placed;
mod precision;
mod run_time_types;
mod saves;
mod shared_stats;
mod sliding;
mod support;
mod systems;
mod wrapped_queries;
