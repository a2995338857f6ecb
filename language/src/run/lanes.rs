//! Sets of a strip's lanes.

use crate::ir::{STRIP_LANES, Strip};
use bytemuck::cast;
use std::num::NonZeroU64;
use wide::u32x8;

/// A bit for each lane.
pub type Mask = u128;

#[inline(always)]
pub fn lanes_where(strip: &Strip, test: impl Fn(u32x8) -> u32x8) -> Mask {
    let groups = strip.0.as_chunks::<8>().0;
    Mask::from_le_bytes(std::array::from_fn(|group| test(cast(groups[group])).to_bitmask() as u8))
}

/// All ones in each lane of the mask, and zero in the others.
#[inline(always)]
pub fn widen(mask: Mask, strip: &mut Strip) {
    let groups = strip.0.as_chunks_mut().0.iter_mut().zip(mask.to_le_bytes());
    groups.for_each(|(group, bits)| *group = widened(bits).to_array());
}

#[inline(always)]
fn widened(bits: u8) -> u32x8 {
    let each = u32x8::from([1, 2, 4, 8, 16, 32, 64, 128]);
    (u32x8::splat(bits.into()) & each).simd_eq(each)
}

/// Those of some lanes that pass a test.
#[inline(always)]
pub fn lanes_that(lanes: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    set_lanes(lanes).filter(|lane| !test(*lane)).fold(lanes, |passed, lane| passed ^ 1 << lane)
}

/// In ascending order.
#[inline(always)]
pub fn set_lanes(mask: Mask) -> impl Iterator<Item = usize> {
    let (mut bits, mut later, mut first) = (mask as u64, (mask >> 64) as u64, 0);
    std::iter::from_fn(move || {
        if bits == 0 {
            (bits, later, first) = (later, 0, 64);
        }
        let lane = NonZeroU64::new(bits)?.trailing_zeros() as usize;
        bits &= bits - 1;
        Some((first + lane) % STRIP_LANES)
    })
}
