//! Sets of a strip's lanes.

use crate::ir::Strip;
use bytemuck::cast;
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

#[inline(always)]
pub fn set_lanes(mask: Mask) -> impl Iterator<Item = usize> {
    use throng_engine::internal::set_bits;
    set_bits(mask as u64).chain(set_bits((mask >> 64) as u64).map(|lane| 64 + lane))
}
