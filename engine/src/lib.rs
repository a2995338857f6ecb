//! The world and the tick behind Throng.

mod entity;
mod error;

pub use entity::EntityId;
pub use error::{Error, ErrorCode, Fault, Result, nearest_name};
