//! Random numbers that are a function of a key, so no order of evaluation can change them.

use std::ops::Range;

/// A stream of random numbers. Equal keys give equal streams, on every machine.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream that these numbers name.
    #[inline]
    pub fn keyed(key: &[u64]) -> Self {
        Self(key.iter().fold(0, |state, &part| combine(state, part)))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        scramble(self.0)
    }

    /// A whole number from 0 up to, and not including, `end`.
    #[inline]
    pub fn below(&mut self, end: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(end)) >> 64) as u64
    }

    /// A number spread evenly over `range`.
    #[inline]
    pub fn uniform(&mut self, range: Range<f32>) -> f32 {
        let (start, end) = (f64::from(range.start), f64::from(range.end));
        let drawn = (start + self.unit() * (end - start)) as f32;
        // Rounding may reach the excluded end.
        if drawn < range.end { drawn } else { range.start }
    }

    /// A number from the normal distribution with mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.unit()));
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// A number in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Folds one more number into a hash. Hashes and draws are stored and compared between runs, so
/// these functions are fixed here rather than left to a hasher that may change.
#[inline]
pub(crate) fn combine(state: u64, part: u64) -> u64 {
    scramble(state.wrapping_add(GOLDEN_RATIO) ^ part)
}

/// The same on every machine, and in every release.
pub fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |state, byte| combine(state, byte.into()))
}

/// The SplitMix64 finaliser.
#[inline]
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
