//! Files: where they may be, how they are written safely, and what is in them.

mod atomic;
pub mod autosave;
mod data_dir;
mod destination;
mod jsonc;
mod kind;
mod links;
mod location;
pub mod picture;
pub mod prefab;
pub mod program;
pub mod save;
pub mod scene;
mod scratch;
pub mod whole;

pub use atomic::{Existing, PartialFile};
pub use data_dir::DataDir;
pub use destination::Destination;
pub use kind::{Kind, starts_with};
pub use location::Location;
pub use scratch::Scratch;
