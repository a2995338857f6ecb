//! Blocks of rows, and masks that pick some rows of one.

use crate::lanes::{self, LANES, LaneBits};

/// Rows in one unit of parallel work: enough to hide the cost of handing it out, and few enough
/// that what a kernel touches in it stays in the L2 cache.
pub const BLOCK_ROWS: usize = 2048;

pub const BLOCK_GROUPS: usize = BLOCK_ROWS / LANES;

/// One bit for each row of a block.
pub type Mask = [LaneBits; BLOCK_GROUPS];

/// The rows of a block whose bit is set, in ascending order.
pub fn masked_rows(mask: &Mask) -> impl Iterator<Item = usize> {
    let words = mask.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
    words.enumerate().flat_map(|(index, bits)| lanes::set_bits(bits).map(move |it| index * 64 + it))
}

pub fn masked_count(mask: &Mask) -> usize {
    let words = mask.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
    words.map(|bits| bits.count_ones() as usize).sum()
}

pub fn first_rows(rows: usize) -> Mask {
    std::array::from_fn(|group| lanes::live_lanes(rows, group))
}

pub fn set_row(mask: &mut Mask, row: usize) {
    mask[row / LANES] |= 1 << (row % LANES);
}

/// Some rows of one block.
pub struct Rows {
    /// The block's first row.
    pub first: usize,
    pub mask: Mask,
}

impl Rows {
    pub fn len(&self) -> usize {
        masked_count(&self.mask)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        masked_rows(&self.mask).map(|row| self.first + row)
    }
}
