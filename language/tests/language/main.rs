//! The language, through the library's own interface.

mod support;

mod errors;
mod fuzz;
mod limits;
mod manual;
mod mathematics;
mod models;
mod reloads;
mod systems;
mod values;
mod world;
