//! The indexes that find near things quickly: a tree of boxes, which also holds the points and the
//! solids that questions are about, and a grid of points for searches within one range.

mod buckets;
mod budget;
mod buffers;
mod bvh;
mod cell_index;
mod neighbourhood;
mod points;
#[cfg(test)]
mod search_tests;
mod solids;
mod spread;
mod survey;
mod torus;

pub use buckets::{Buckets, Entry, PIECE_ENTRIES};
pub use budget::{Budget, Meter};
pub use buffers::{Buffer, Buffers};
pub use bvh::{Bvh, Proxy};
pub use cell_index::{CellIndex, Places, Reach, padded};
pub use neighbourhood::{Near, NearLanes, Neighbourhood, Point, tests_max};
pub use points::{Asker, Found, Lists, PointIndex, Quota, Shortlist};
pub use solids::{IndexedSolid, RayFilter, SolidHit, SolidIndex};
pub use spread::{Sampler, Spread};
pub use survey::Survey;
pub use torus::Torus;
