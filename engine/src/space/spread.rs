//! How much room some points take up, not counting the voids between their clusters.

use crate::lanes::{self, LaneBits, WordPack};
use glam::Vec3;
use wide::u32x8;

/// Picks entities by their slots alone, so that the order of rows has no say in a plan.
#[derive(Clone, Copy)]
pub struct Sampler {
    hash_max: u32,
}

impl Sampler {
    /// About how many it picks.
    const SAMPLES: u64 = 256;
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;

    pub fn among(count: usize) -> Self {
        Self {
            hash_max: (u64::from(u32::MAX) * Self::SAMPLES / Self::SAMPLES.max(count as u64))
                as u32,
        }
    }

    #[inline(always)]
    pub fn picks_one(self, slot: u32) -> bool {
        slot.wrapping_mul(Self::GOLDEN_RATIO) <= self.hash_max
    }

    #[inline(always)]
    pub fn picks(self, slots: &WordPack) -> LaneBits {
        let hashes = u32x8::from_array(*slots) * u32x8::splat(Self::GOLDEN_RATIO);
        lanes::to_bits(bytemuck::cast(hashes.simd_le(u32x8::splat(self.hash_max))))
    }
}

pub struct Spread {
    /// The median on each axis.
    pub center: Vec3,
    pub extent: Vec3,
}

impl Spread {
    /// Of things about `size` across. The order of the `points` does not matter.
    pub fn of(points: &[Vec3], size: f32) -> Self {
        let [x, y, z] =
            [0, 1, 2].map(|axis| on_axis(points.iter().map(|it| it[axis]).collect(), size));
        Self { center: Vec3::new(x.0, y.0, z.0), extent: Vec3::new(x.1, y.1, z.1) }
    }
}

fn on_axis(mut values: Vec<f32>, size: f32) -> (f32, f32) {
    values.sort_unstable_by(f32::total_cmp);
    let mut gaps: Vec<f32> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable_by(f32::total_cmp);
    // Among points spread evenly at random, only one gap in 10,000 is wider than this.
    let gap_max = (4.0 * gaps.get(gaps.len() * 9 / 10).unwrap_or(&0.0)).max(16.0 * size);
    let extent = gaps.iter().fold(size, |sum, gap| sum + gap.min(gap_max));
    (values.get(values.len() / 2).copied().unwrap_or(0.0), extent.min(f32::MAX))
}
