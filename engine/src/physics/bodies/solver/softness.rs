//! A contact or a joint as a stiff, damped spring, which a single iteration cannot overshoot.

use crate::lanes::{Lanes, MinMax, splat};
use crate::physics::bodies::stiffness::{Spring, UNEVEN_MASS_RATIO};

/// Metres a second. Overlaps are undone no faster than this, however deep.
pub const PUSH_SPEED_MAX: f32 = 3.0;

#[derive(Clone, Copy)]
pub struct Softness {
    /// Metres a second of push for each metre of overlap.
    pub push_rate: Lanes,
    /// The share of its impulse that a contact keeps; the rest is the spring's give.
    pub firmness: Lanes,
}

impl Softness {
    #[inline(always)]
    pub fn new(Spring { angle, damping_ratio }: Spring, substep: f32) -> Self {
        let damping = 2.0 * damping_ratio + angle;
        Self {
            push_rate: splat(angle / (substep * damping)),
            firmness: splat(angle * damping / (1.0 + angle * damping)),
        }
    }

    /// From the inverse masses of their bodies.
    #[inline(always)]
    pub fn of_contacts([first, second]: [Lanes; 2], substep: f32) -> Self {
        let [even, uneven, immovable] =
            [Spring::CONTACT, Spring::UNEVEN_CONTACT, Spring::IMMOVABLE_CONTACT]
                .map(|it| Self::new(it, substep));
        let is_uneven =
            first.greater(second).simd_gt(first.lesser(second) * splat(UNEVEN_MASS_RATIO));
        Self::select(
            second.simd_eq(Lanes::ZERO),
            &immovable,
            &Self::select(is_uneven, &uneven, &even),
        )
    }

    /// The speed at which a gap may close in one of `rate` substeps a second, or minus that at which
    /// an overlap is to be undone; and the firmness, which is whole while there is a gap.
    #[inline(always)]
    pub fn at_gap(&self, gap: Lanes, rate: Lanes) -> (Lanes, Lanes) {
        let is_apart = gap.simd_gt(Lanes::ZERO);
        let out = (gap * self.push_rate).greater(splat(-PUSH_SPEED_MAX));
        (is_apart.select(gap * rate, out), is_apart.select(Lanes::ONE, self.firmness))
    }

    #[inline(always)]
    fn select(condition: Lanes, then: &Self, otherwise: &Self) -> Self {
        Self {
            push_rate: condition.select(then.push_rate, otherwise.push_rate),
            firmness: condition.select(then.firmness, otherwise.firmness),
        }
    }
}
