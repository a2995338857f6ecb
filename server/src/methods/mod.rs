//! The methods of the native dialect. [`table()`] lists them, and the other modules hold their
//! params, results and handlers.

mod about;
mod arrays;
mod batch;
mod bulk;
mod entity;
mod events;
mod files;
mod method;
mod params;
mod pictures;
mod program;
mod queries;
mod resource;
mod sim;
mod space;
mod streams;
mod table;
mod tables;
mod timings;

pub use method::Method;
pub use params::SelectorParams;
pub use queries::StatsParams;
pub use table::table;
