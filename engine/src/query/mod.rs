//! Questions about many entities, answered by parallel scans of columns.
//!
//! A [`Selector`] is compiled once into a tree of tests. Each block of rows then gets a mask, one
//! bit a row, and whatever is asked is computed from the columns under that mask.

mod condition;
mod list;
mod nearest;
mod region;
mod selection;
mod stats;
mod test;

pub use list::{Listed, Listing, Page, Readout, Values};
pub use nearest::Neighbour;
pub use region::Region;
pub use selection::Selector;
pub use stats::{Extra, Group, Histogram, Stat, Stats, StatsQuery};

use crate::lanes::{self, LANES, LaneBits};
use crate::store::BLOCK_GROUPS;

/// One bit for each row of a block.
type Mask = [LaneBits; BLOCK_GROUPS];

/// The rows of a block whose bit is set, in ascending order.
fn masked_rows(mask: &Mask) -> impl Iterator<Item = usize> {
    let words = mask.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
    words.enumerate().flat_map(|(index, mut bits)| {
        std::iter::from_fn(move || {
            let row = (bits != 0).then(|| index * 64 + bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            row
        })
    })
}

fn masked_count(mask: &Mask) -> usize {
    let words = mask.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
    words.map(|bits| bits.count_ones() as usize).sum()
}

fn first_rows(rows: usize) -> Mask {
    std::array::from_fn(|group| lanes::live_lanes(rows, group))
}

fn set_row(mask: &mut Mask, row: usize) {
    mask[row / LANES] |= 1 << (row % LANES);
}
