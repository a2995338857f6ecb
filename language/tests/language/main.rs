//! The language, through the library's own interface.

mod support;

mod claims;
mod errors;
mod fuzz;
mod grids;
mod library;
mod limits;
mod manual;
mod mathematics;
mod models;
mod reloads;
mod searches;
mod systems;
mod values;
mod world;
