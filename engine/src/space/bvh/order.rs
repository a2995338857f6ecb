//! The order of a tree's leaves, and their ranks.

use crate::lanes::{LANES, Lanes, MinMax};
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;

/// Fewer items than this are not worth handing to another thread.
pub const PARALLEL_ITEMS_MIN: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Leaf {
    pub center: Vec3,
    pub item: u32,
}

/// How leaves are split in two. Either way gives the same runs of eight, but in another order within
/// each. That order decides ranks, and ranks which contacts a crowd keeps, so physics cannot change
/// its way without changing its results.
#[derive(Clone, Copy)]
pub enum Split {
    General,
    /// By guessing first, which takes half as long.
    Guessed,
}

/// Orders the leaves so that each aligned run of 8, 64, 512 and so on is close together.
pub fn arrange(leaves: &mut [Leaf], split: Split) {
    if leaves.len() <= LANES {
        return;
    }
    let child_len = LANES.pow((leaves.len() - 1).ilog(LANES));
    let middle = leaves.len().div_ceil(child_len) / 2 * child_len;
    let [low, high] = corners(leaves);
    let axis = (high - low).max_position();
    match split {
        Split::General => select(leaves, middle, axis),
        Split::Guessed => select_by_guesses(leaves, middle, axis, [low[axis], high[axis]]),
    }
    let (left, right) = leaves.split_at_mut(middle);
    if middle < PARALLEL_ITEMS_MIN {
        arrange(left, split);
        arrange(right, split);
    } else {
        rayon::join(|| arrange(left, split), || arrange(right, split));
    }
}

/// Of the box round the centres.
fn corners(leaves: &[Leaf]) -> [Vec3; 2] {
    // Two leaves fill the lanes. Those of their items are not used.
    let (pairs, last) = (leaves.as_chunks::<2>().0, cast([leaves[leaves.len() - 1]; 2]));
    let [low, high] = pairs.iter().fold([last; 2], |[low, high]: [Lanes; 2], pair| {
        [low.lesser(cast(*pair)), high.greater(cast(*pair))]
    });
    let [[low, other_low], [high, other_high]] =
        [low, high].map(|it| cast::<_, [Leaf; 2]>(it).map(|leaf| leaf.center));
    [low.min(other_low), high.max(other_high)]
}

/// Puts the `count` lowest on an axis first, and of those that are level, the lowest items.
fn select(leaves: &mut [Leaf], count: usize, axis: usize) {
    leaves.select_nth_unstable_by_key(count, |leaf| {
        u64::from(ordered_bits(leaf.center[axis])) << 32 | u64::from(leaf.item)
    });
}

/// Likewise. It guesses where they end as if they were spread evenly from `low` to `high`, which
/// mostly leaves little or nothing for [`select`].
fn select_by_guesses(
    mut leaves: &mut [Leaf],
    mut count: usize,
    axis: usize,
    [mut low, mut high]: [f32; 2],
) {
    const GUESSES_MAX: usize = 5;
    for _ in 0..GUESSES_MAX {
        let pivot = low + (high - low) * (count as f32 / leaves.len() as f32);
        let below = partition(leaves, axis, pivot);
        if below == count {
            return;
        } else if below < count {
            (leaves, count, low) = (&mut leaves[below..], count - below, pivot);
        } else {
            (leaves, high) = (&mut leaves[..below], pivot);
        }
    }
    select(leaves, count, axis);
}

/// Puts those below `pivot` first, and counts them. No branch depends on a leaf.
#[inline(always)]
fn partition(leaves: &mut [Leaf], axis: usize, pivot: f32) -> usize {
    let mut below = 0;
    for place in 0..leaves.len() {
        let is_below = leaves[place].center.as_ref()[axis] < pivot;
        leaves.swap(place, below);
        below += usize::from(is_below);
    }
    below
}

/// Bits that compare as the numbers do.
#[inline(always)]
fn ordered_bits(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

/// Each size's place, were they sorted by their exponent and then by the order given.
pub fn ranks(sizes: impl Iterator<Item = f32>) -> Vec<i32> {
    let exponents: Vec<u8> = sizes.map(|size| (size.to_bits() >> 23) as u8).collect();
    let mut next = [0; 257];
    exponents.iter().for_each(|&exponent| next[usize::from(exponent) + 1] += 1);
    (1..next.len()).for_each(|exponent| next[exponent] += next[exponent - 1]);
    let take = |&exponent: &u8| {
        next[usize::from(exponent)] += 1;
        next[usize::from(exponent)]
    };
    exponents.iter().map(take).collect()
}
