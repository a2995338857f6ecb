//! Vectors, eight at a time.

use super::{Lanes, MinMax, WordPack, load, splat};
use bytemuck::cast;
use glam::Vec3;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

/// Eight vectors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vec3Lanes {
    pub x: Lanes,
    pub y: Lanes,
    pub z: Lanes,
}

impl Vec3Lanes {
    #[inline(always)]
    pub fn from_fn(mut axis: impl FnMut(usize) -> Lanes) -> Self {
        Self { x: axis(0), y: axis(1), z: axis(2) }
    }

    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self { x: splat(vector.x), y: splat(vector.y), z: splat(vector.z) }
    }

    /// From the first three of `packs`.
    #[inline(always)]
    pub fn load(packs: &[WordPack]) -> Self {
        Self { x: load(&packs[0]), y: load(&packs[1]), z: load(&packs[2]) }
    }

    #[inline(always)]
    pub fn store(self, packs: &mut [WordPack]) {
        packs[..3].copy_from_slice(&[cast(self.x), cast(self.y), cast(self.z)]);
    }

    #[inline(always)]
    pub fn axes(self) -> [Lanes; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.as_array()[lane], self.y.as_array()[lane], self.z.as_array()[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, vector: Vec3) {
        self.x.as_mut_array()[lane] = vector.x;
        self.y.as_mut_array()[lane] = vector.y;
        self.z.as_mut_array()[lane] = vector.z;
    }

    #[inline(always)]
    pub fn map(self, each: impl Fn(Lanes) -> Lanes) -> Self {
        Self { x: each(self.x), y: each(self.y), z: each(self.z) }
    }

    #[inline(always)]
    pub fn zip(self, other: Self, each: impl Fn(Lanes, Lanes) -> Lanes) -> Self {
        Self { x: each(self.x, other.x), y: each(self.y, other.y), z: each(self.z, other.z) }
    }

    #[inline(always)]
    pub fn select(condition: Lanes, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |then, otherwise| condition.select(then, otherwise))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn length_squared(self) -> Lanes {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn max_element(self) -> Lanes {
        self.x.greater(self.y).greater(self.z)
    }

    /// The largest of the three magnitudes.
    #[inline(always)]
    pub fn max_abs(self) -> Lanes {
        self.map(Lanes::abs).max_element()
    }

    /// Whether each is in the box from `min` to `max`, its faces included.
    #[inline(always)]
    pub fn is_within(self, min: Vec3, max: Vec3) -> Lanes {
        let on_axis =
            |it: Lanes, axis: usize| it.simd_ge(splat(min[axis])) & it.simd_le(splat(max[axis]));
        on_axis(self.x, 0) & on_axis(self.y, 1) & on_axis(self.z, 2)
    }

    #[inline(always)]
    pub fn is_finite(self) -> Lanes {
        // Zero times a finite number is zero, and times anything else is NaN.
        self.dot(Self::default()).simd_eq(Lanes::ZERO)
    }
}

impl Add for Vec3Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, Lanes::add)
    }
}

impl Sub for Vec3Lanes {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Lanes::sub)
    }
}

impl AddAssign for Vec3Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec3Lanes {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Mul for Vec3Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.zip(other, Lanes::mul)
    }
}

impl Mul<Lanes> for Vec3Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Lanes) -> Self {
        self.map(|axis| axis * factor)
    }
}

impl Neg for Vec3Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(Lanes::neg)
    }
}
