//! The numbers of one group of rows, as the kernel of [`Moments`](super::moments::Moments) takes them.

use crate::lanes::{self, LANES, LaneBits, Lanes, MinMax, WordPack};
use bytemuck::cast;
use wide::f64x4;

/// Eight numbers, in the narrowest floats that hold them exactly.
pub trait Numbers: MinMax + Copy {
    fn splat(number: f64) -> Self;
    fn widened(self) -> Doubles;
    fn lane(self, lane: usize) -> f64;
    /// Zero in each lane whose bit is clear.
    fn or_zero(self, bits: LaneBits) -> Self;
    /// A NaN in each lane whose bit is clear.
    fn or_nan(self, bits: LaneBits) -> Self;
    /// The lanes in which it is the less.
    fn below(self, other: Self) -> LaneBits;
}

/// Eight lanes of 64 bits.
#[derive(Clone, Copy)]
pub struct Doubles([f64x4; 2]);

impl Doubles {
    #[inline(always)]
    pub fn new(numbers: [f64; LANES]) -> Self {
        Self(cast(numbers))
    }

    #[inline(always)]
    pub fn to_array(self) -> [f64; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(f64x4, f64x4) -> f64x4) -> Self {
        Self([combine(self.0[0], other.0[0]), combine(self.0[1], other.0[1])])
    }

    /// Combines the lanes in a fixed order.
    #[inline(always)]
    pub fn reduce(self, combine: impl Fn(f64x4, f64x4) -> f64x4) -> f64 {
        let [a, b, c, d] = combine(self.0[0], self.0[1]).to_array().map(f64x4::splat);
        combine(combine(a, b), combine(c, d)).to_array()[0]
    }

    #[inline(always)]
    fn ones_where_clear(bits: LaneBits) -> Self {
        Self(cast(ONES_WHERE_CLEAR[usize::from(bits)].map(|word| i64::from(word.cast_signed()))))
    }
}

impl MinMax for Doubles {
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.zip(other, f64x4::lesser)
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.zip(other, f64x4::greater)
    }
}

impl Numbers for Doubles {
    #[inline(always)]
    fn splat(number: f64) -> Self {
        Self::new([number; LANES])
    }

    #[inline(always)]
    fn widened(self) -> Doubles {
        self
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> f64 {
        self.to_array()[lane]
    }

    #[inline(always)]
    fn or_zero(self, bits: LaneBits) -> Self {
        self.zip(Self::ones_where_clear(bits), |numbers, ones| !ones & numbers)
    }

    #[inline(always)]
    fn or_nan(self, bits: LaneBits) -> Self {
        self.zip(Self::ones_where_clear(bits), |numbers, ones| ones | numbers)
    }

    #[inline(always)]
    fn below(self, other: Self) -> LaneBits {
        let [low, high] = self.zip(other, |a, b| a.simd_lt(b)).0.map(f64x4::to_bitmask);
        (low | high << 4) as LaneBits
    }
}

impl Numbers for Lanes {
    #[inline(always)]
    fn splat(number: f64) -> Self {
        Self::from([number as f32; LANES])
    }

    #[inline(always)]
    fn widened(self) -> Doubles {
        Doubles::new(self.to_array().map(f64::from))
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> f64 {
        self.to_array()[lane].into()
    }

    #[inline(always)]
    fn or_zero(self, bits: LaneBits) -> Self {
        !cast::<_, Self>(ONES_WHERE_CLEAR[usize::from(bits)]) & self
    }

    #[inline(always)]
    fn or_nan(self, bits: LaneBits) -> Self {
        cast::<_, Self>(ONES_WHERE_CLEAR[usize::from(bits)]) | self
    }

    #[inline(always)]
    fn below(self, other: Self) -> LaneBits {
        lanes::to_bits(self.simd_lt(other))
    }
}

/// Looking a mask up takes fewer instructions than `lanes::from_bits`. All ones are a NaN.
const ONES_WHERE_CLEAR: &[WordPack; 256] = &{
    let (mut table, mut index) = ([[0; LANES]; 256], 0);
    while index < 256 * LANES {
        let (bits, lane) = (index / LANES, index % LANES);
        table[bits][lane] = if bits >> lane & 1 == 0 { !0 } else { 0 };
        index += 1;
    }
    table
};
