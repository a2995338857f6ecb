//! Positions with more digits than a `Transform` has.

use crate::lanes::{Lanes, Vec3Lanes, splat};
use glam::Vec3;

/// Metres from the origin, on any axis. Nearer than this, rounding changes no speed by as much as
/// a millimetre a second, and nothing is kept.
const FAR: f32 = 512.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FinePosition {
    /// What the `Transform` holds.
    pub rounded: Vec3,
    /// The rest, which is too small to change `rounded`.
    pub remainder: Vec3,
}

impl FinePosition {
    #[inline]
    pub fn exactly(rounded: Vec3) -> Self {
        Self { rounded, remainder: Vec3::ZERO }
    }

    /// Drops the remainder on any axis where it does not fit.
    #[inline]
    pub fn new(rounded: Vec3, remainder: Vec3) -> Self {
        let fits = (rounded + remainder).cmpeq(rounded);
        Self { rounded, remainder: Vec3::select(fits, remainder, Vec3::ZERO) }
    }

    /// `origin + offset`. Unless `origin` is far, that is just the sum of the floats.
    #[inline]
    pub fn sum(origin: Vec3, offset: Vec3) -> Self {
        let rounded = origin + offset;
        if origin.abs().max_element() < FAR {
            return Self::exactly(rounded);
        }
        // Knuth's two-sum, which gives the error of an addition exactly.
        let taken = rounded - origin;
        Self::new(rounded, (origin - (rounded - taken)) + (offset - taken))
    }

    /// It is finite whenever `rounded + path` is.
    #[inline]
    #[must_use]
    pub fn moved(self, path: Vec3) -> Self {
        let moved = Self::sum(self.rounded, self.remainder + path);
        if moved.rounded.is_finite() { moved } else { Self::exactly(self.rounded + path) }
    }

    #[inline]
    pub fn offset_to(self, other: Self) -> Vec3 {
        (other.rounded - self.rounded) + (other.remainder - self.remainder)
    }

    /// Put at `rounded` instead. It keeps its remainder on the axes that this leaves alone.
    #[inline]
    #[must_use]
    pub fn placed(self, rounded: Vec3) -> Self {
        let remainder = Vec3::select(rounded.cmpeq(self.rounded), self.remainder, Vec3::ZERO);
        Self { rounded, remainder }
    }
}

/// Eight [`FinePosition`]s, whose methods these match bit for bit.
#[derive(Clone, Copy, Default)]
pub struct FineLanes {
    pub rounded: Vec3Lanes,
    pub remainder: Vec3Lanes,
}

impl FineLanes {
    #[inline(always)]
    pub fn exactly(rounded: Vec3Lanes) -> Self {
        Self { rounded, remainder: Vec3Lanes::default() }
    }

    /// Which of eight positions keep what rounding takes from their next move.
    #[inline(always)]
    pub fn are_far(positions: Vec3Lanes) -> Lanes {
        positions.max_abs().simd_ge(splat(FAR))
    }

    /// For those that [are far](Self::are_far).
    #[inline(always)]
    #[must_use]
    pub fn moved(self, path: Vec3Lanes) -> Self {
        let (origin, offset) = (self.rounded, self.remainder + path);
        let rounded = origin + offset;
        let taken = rounded - origin;
        let lost = (origin - (rounded - taken)) + (offset - taken);
        let remainder = rounded.zip(lost, |rounded, lost| lost & (rounded + lost).simd_eq(rounded));
        Self::select(rounded.is_finite(), Self { rounded, remainder }, Self::exactly(origin + path))
    }

    #[inline(always)]
    #[must_use]
    pub fn placed(self, rounded: Vec3Lanes) -> Self {
        let is_same = rounded.zip(self.rounded, Lanes::simd_eq);
        Self { rounded, remainder: self.remainder.zip(is_same, |it, is_same| it & is_same) }
    }

    #[inline(always)]
    pub fn select(condition: Lanes, then: Self, otherwise: Self) -> Self {
        Self {
            rounded: Vec3Lanes::select(condition, then.rounded, otherwise.rounded),
            remainder: Vec3Lanes::select(condition, then.remainder, otherwise.remainder),
        }
    }

    #[inline(always)]
    pub fn has_remainder(&self) -> Lanes {
        self.remainder.max_abs().simd_gt(Lanes::ZERO)
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> FinePosition {
        FinePosition { rounded: self.rounded.lane(lane), remainder: self.remainder.lane(lane) }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, position: FinePosition) {
        self.rounded.set_lane(lane, position.rounded);
        self.remainder.set_lane(lane, position.remainder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn lanes_move_as_single_positions_do() {
        let mut random = Random::keyed(&[1]);
        for _ in 0..2000 {
            let mut vector = |decades: std::ops::Range<f32>| {
                Vec3::from([(); 3].map(|()| {
                    libm::exp10f(random.uniform(decades.clone()))
                        * random.uniform(-1.0..1.0).signum()
                }))
            };
            let start = FinePosition::new(vector(2.8..38.5), vector(-6.0..0.0));
            let (path, mut lanes) = (vector(-6.0..38.0), FineLanes::default());
            lanes.set_lane(3, start);
            let (moved, expected) = (lanes.moved(Vec3Lanes::splat(path)), start.moved(path));
            assert_eq!(moved.lane(3), expected, "{start:?} by {path}");
            let elsewhere = expected.rounded.with_y(1.0);
            assert_eq!(
                moved.placed(Vec3Lanes::splat(elsewhere)).lane(3),
                expected.placed(elsewhere)
            );
        }
    }
}
