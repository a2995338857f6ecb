//! Eight entities' worth of arithmetic at a time.
//!
//! Only operations that give the same bits on every instruction set belong here: no fused
//! multiply-add, no approximate reciprocal, and no sum across lanes.

pub mod gather;
mod rotation;
mod vector;

pub use rotation::{Axes, QuatLanes};
pub use vector::Vec3Lanes;

use bytemuck::cast;
use std::array::from_fn;
use wide::{f64x4, u32x8};

/// How many entities a kernel handles at once.
pub const LANES: usize = 8;

/// The instruction set that the kernels were built for.
pub const SIMD: &str = cfg_select! {
    target_feature = "avx2" => "avx2",
    target_feature = "avx" => "avx",
    target_feature = "sse2" => "sse2",
    target_feature = "neon" => "neon",
    _ => "scalar",
};

/// One number for each of eight entities. As a condition, a lane is all ones or all zeros.
///
/// `+ - * /`, `sqrt`, `floor`, comparisons and `select` give the same bits on every CPU. `mul_add`,
/// `recip`, `reduce_add`, `fast_min`, `fast_max`, `exp` and trigonometry do not, and a model that
/// uses them is not exact.
pub type Lanes = wide::f32x8;

/// One stored word for each of eight entities.
pub type WordPack = [u32; LANES];

/// A condition for eight entities, one bit a lane.
pub type LaneBits = u8;

/// The lesser and the greater of two numbers. Where they do not compare, as with a NaN or with 0
/// and -0, the second is chosen on every CPU. That is what x86 does in one instruction, and NEON
/// does not.
pub trait MinMax {
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

macro_rules! min_max {
    ($($lanes:ty),*) => {$(
        #[allow(clippy::disallowed_methods)]
        impl MinMax for $lanes {
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                match cfg!(target_feature = "sse2") {
                    true => self.fast_min(other),
                    false => self.simd_lt(other).select(self, other),
                }
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                match cfg!(target_feature = "sse2") {
                    true => self.fast_max(other),
                    false => self.simd_gt(other).select(self, other),
                }
            }
        }
    )*};
}

min_max!(Lanes, f64x4);

#[inline(always)]
pub fn splat(number: f32) -> Lanes {
    Lanes::splat(number)
}

#[inline(always)]
pub fn load(pack: &WordPack) -> Lanes {
    cast(*pack)
}

/// The lanes of `pack` that hold `word`.
#[inline(always)]
pub fn equals(pack: &WordPack, word: u32) -> Lanes {
    cast(cast::<_, u32x8>(*pack).simd_eq(u32x8::splat(word)))
}

#[inline(always)]
pub fn to_bits(condition: Lanes) -> LaneBits {
    condition.to_bitmask() as LaneBits
}

#[inline(always)]
pub fn from_bits(bits: LaneBits) -> Lanes {
    let lane_bit = u32x8::from([1, 2, 4, 8, 16, 32, 64, 128]);
    cast((u32x8::splat(bits.into()) & lane_bit).simd_eq(lane_bit))
}

/// 1 or -1, and never 0.
#[inline(always)]
pub fn sign(number: Lanes) -> Lanes {
    splat(1.0) | (number & splat(-0.0))
}

#[inline(always)]
pub fn clamp(number: Lanes, limit: Lanes) -> Lanes {
    number.greater(-limit).lesser(limit)
}

/// The lanes whose bit is set, in ascending order.
#[inline(always)]
pub fn set_lanes(mut bits: LaneBits) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// [`set_lanes`], for eight groups.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize % 64);
        bits &= bits.wrapping_sub(1);
        bit
    })
}

/// The lanes of `group` that lie among the first `rows` rows.
#[inline(always)]
pub fn live_lanes(rows: usize, group: usize) -> LaneBits {
    ((1u32 << rows.saturating_sub(group * LANES).min(LANES)) - 1) as LaneBits
}

#[inline(always)]
pub fn inverse_or_zero(number: Lanes) -> Lanes {
    (splat(1.0) / number) & number.simd_gt(splat(f32::MIN_POSITIVE))
}

/// Asks for `items[index]`, if there is one, to be brought into the cache. The CPU's own guesses
/// stop at the end of each page, and do not follow a scatter at all.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    const LINE_BYTES: usize = 64;
    let start = items.as_ptr().wrapping_add(index).cast::<u8>();
    for line in 0..size_of::<T>().div_ceil(LINE_BYTES) {
        crate::prefetch::fetch(start.wrapping_add(line * LINE_BYTES));
    }
}

/// One lane's words from `N` consecutive packs.
#[inline(always)]
pub fn lane_words<const N: usize>(packs: &[WordPack], lane: usize) -> [u32; N] {
    from_fn(|word| packs[word][lane])
}

/// Up to four consecutive words of one row, in a column whose groups are `stride` packs apart.
#[inline(always)]
pub fn row_words(packs: &[WordPack], stride: usize, row: usize, count: usize) -> [u32; 4] {
    from_fn(|word| if word < count { packs[row / LANES * stride + word][row % LANES] } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_number_wins_where_two_do_not_compare() {
        let numbers = [0.0, -0.0, f32::NAN, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
        // Given a constant zero, LLVM 21 turns the scalar forms below into NEON's own minimum.
        let numbers = std::hint::black_box(numbers);
        for first in numbers {
            let (firsts, seconds) = (splat(first), Lanes::from(numbers));
            let lesser = numbers.map(|second| if first < second { first } else { second });
            let greater = numbers.map(|second| if first > second { first } else { second });
            assert_eq!(cast::<_, WordPack>(firsts.lesser(seconds)), lesser.map(f32::to_bits));
            assert_eq!(cast::<_, WordPack>(firsts.greater(seconds)), greater.map(f32::to_bits));
        }
    }
}
