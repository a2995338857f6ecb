//! Questions about many entities, answered by parallel scans of columns, or where they ask about
//! space, by the indexes of the state.
//!
//! A [`Selector`] is compiled once into a tree of tests. Each block of rows then gets a mask, one
//! bit a row, and whatever is asked is computed from the columns under that mask.

mod condition;
mod controls;
mod edit;
mod list;
mod nearest;
mod neighbours;
mod raycast;
mod region;
mod selection;
mod stats;
mod summary;
mod test;
mod within;

pub use controls::{Control, ControlKind};
pub use list::{Listed, Listing, Page, Readout, Values};
pub use nearest::Neighbour;
pub use neighbours::{Askers, Neighbours};
pub use raycast::{Hit, Hits, Raycast};
pub use region::Region;
pub use selection::{Selection, Selector};
pub use stats::{Extra, Group, Histogram, Stat, Stats, StatsQuery};
pub use summary::{Archetype, Summary};
