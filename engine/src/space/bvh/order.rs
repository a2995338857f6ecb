//! The order of a tree's leaves, and their ranks.

use crate::lanes::LANES;
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;
use wide::f32x4;

/// Fewer items than this are not worth handing to another thread.
pub const PARALLEL_ITEMS_MIN: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Leaf {
    pub center: Vec3,
    pub item: u32,
}

/// Orders the leaves so that each aligned run of 8, 64, 512 and so on is close together.
pub fn arrange(leaves: &mut [Leaf]) {
    if leaves.len() <= LANES {
        return;
    }
    let child_len = LANES.pow((leaves.len() - 1).ilog(LANES));
    let middle = leaves.len().div_ceil(child_len) / 2 * child_len;
    let [low, high] = corners(leaves);
    let axis = (high - low).max_position();
    select(leaves, middle, axis, [low[axis], high[axis]]);
    let (left, right) = leaves.split_at_mut(middle);
    if middle < PARALLEL_ITEMS_MIN {
        arrange(left);
        arrange(right);
    } else {
        rayon::join(|| arrange(left), || arrange(right));
    }
}

/// Of the box round the centres.
fn corners(leaves: &[Leaf]) -> [Vec3; 2] {
    let empty = [f32::MAX, f32::MIN].map(f32x4::splat);
    let corners = leaves.iter().fold(empty, |[low, high], leaf| {
        let center: f32x4 = cast(*leaf);
        [center.fast_min(low), center.fast_max(high)]
    });
    corners.map(|it| Vec3::from_slice(it.as_array()))
}

/// Puts the `count` lowest on an axis first, and of those that are level, the lowest items.
fn select(mut leaves: &mut [Leaf], mut count: usize, axis: usize, [mut low, mut high]: [f32; 2]) {
    for _ in 0..4 {
        if leaves.len() <= 8 || count == 0 || count == leaves.len() {
            break;
        }
        let pivot = low + (high - low) * (count as f32 / leaves.len() as f32);
        let below = partition(leaves, axis, pivot);
        if below <= count {
            (leaves, count, low) = (&mut leaves[below..], count - below, pivot);
        } else {
            (leaves, high) = (&mut leaves[..below], pivot);
        }
    }
    if (1..leaves.len()).contains(&count) {
        leaves.select_nth_unstable_by_key(count, |leaf| {
            u64::from(ordered_bits(leaf.center[axis])) << 32 | u64::from(leaf.item)
        });
    }
}

/// Puts those below `pivot` first, and counts them. It has no branch to mispredict.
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
