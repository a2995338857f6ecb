//! Questions about many entities, answered by parallel scans of columns, or where they ask about
//! space, by the indexes of the state.
//!
//! A [`Selector`] is compiled once into a tree of tests. Each block of rows then gets a mask, one
//! bit a row, and whatever is asked is computed from the columns under that mask.

mod attribute;
mod clause;
mod columns;
mod condition;
mod controls;
mod edit;
mod formula;
mod list;
mod nearest;
mod neighbours;
mod order;
mod raycast;
mod region;
mod selection;
mod stats;
mod summary;
mod test;
mod values;
mod within;

pub use columns::Columns;
pub use condition::{Condition, Demand, Operator};
pub use controls::{Control, ControlKind};
pub use formula::{Formula, FormulaBlock, FormulaCompiler, Literals};
pub use list::{Listed, Listing, Page, Readout};
pub use nearest::Neighbour;
pub use neighbours::{Askers, Neighbours};
pub use order::Order;
pub use raycast::{Hit, Hits, Raycast};
pub use region::Region;
pub use selection::{Selection, Selector};
pub use stats::{Extra, Group, Histogram, Percentile, Stat, Stats, StatsQuery};
pub use summary::{Archetype, Summary};
pub use values::Values;
