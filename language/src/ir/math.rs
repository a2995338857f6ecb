//! The functions of a `Number`, with the same bits on every CPU.
//!
//! Each is a series in 64-bit arithmetic, good to about 1e-11, which is then rounded. They have no
//! branches, so the compiler makes vector code of a loop over them. Each op says for which
//! arguments its series holds, and leaves the others to `libm`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

/// Up to here, [`sine`] takes whole quarter turns off exactly.
pub const ANGLE_MAX: f32 = 1e6;

/// Added to a number below 2^51, it leaves the nearest whole number in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A whole number that fits. `as` would clamp it, which is slow in vector code.
#[inline(always)]
pub fn to_int(whole: f64) -> i32 {
    (whole + ROUNDER).to_bits() as i32
}

#[inline(always)]
pub fn fits_int(whole: f64) -> bool {
    (whole >= i32::MIN.into()) & (whole <= i32::MAX.into())
}

/// Exact for two `Int`s, and for two `Number`s whose quotient is below 2^29.
#[inline(always)]
pub fn remainder(a: f64, b: f64) -> f64 {
    a - (a / b).floor() * b
}

/// Rounding may carry a remainder up to its divisor.
#[inline(always)]
pub fn short_of(remainder: f32, divisor: f32) -> f32 {
    f32::from_bits(remainder.to_bits() - u32::from(remainder == divisor))
}

pub fn exact_remainder(a: f64, b: f64) -> f64 {
    let toward_zero = libm::fmod(a, b);
    if toward_zero != 0.0 && (toward_zero < 0.0) != (b < 0.0) {
        let sum = toward_zero + b;
        f64::from_bits(sum.to_bits() - u64::from(sum == b))
    } else {
        toward_zero
    }
}

/// On one axis. What wraps ends below `high`.
#[inline(always)]
pub fn hold(at: f32, low: f32, high: f32, wraps: bool) -> f32 {
    let start = f64::from(low);
    let wrapped = (start + remainder(f64::from(at) - start, f64::from(high) - start)) as f32;
    let wrapped = if (wrapped >= high) | (wrapped < low) { low } else { wrapped };
    let clamped = if at < low {
        low
    } else if at > high {
        high
    } else {
        at
    };
    if wraps & (low < high) & ((at < low) | (at >= high)) { wrapped } else { clamped }
}

/// On one axis, with the very bits that a search gives.
#[inline(always)]
pub fn shortest(offset: f32, period: f32, wraps: bool) -> f32 {
    let inverse = period.recip();
    if wraps & inverse.is_finite() {
        offset - period * (offset * inverse).round_ties_even()
    } else {
        offset
    }
}

/// The sine of `angle` and some more quarter turns.
#[inline(always)]
pub fn sine(angle: f32, quarter_turns: u64) -> f64 {
    // A quarter turn in two parts. The first has 33 bits, so its multiples are exact.
    const HIGH: f64 = f64::from_bits(FRAC_PI_2.to_bits() & !0xf_ffff);
    const LOW: f64 = FRAC_PI_2 - HIGH + 6.123_233_995_736_766e-17;
    const SINE: [f64; 6] = factorial_terms(1, 2, -1.0);
    const COSINE: [f64; 7] = factorial_terms(0, 2, -1.0);
    let rounded = f64::from(angle) * FRAC_2_PI + ROUNDER;
    let (turns, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(quarter_turns));
    let rest = f64::from(angle) - turns * HIGH - turns * LOW;
    let (sine, cosine) = (rest * series(rest * rest, SINE), series(rest * rest, COSINE));
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    f64::from_bits(value.to_bits() ^ (quadrant & 2) << 62)
}

#[inline(always)]
pub fn exp(power: f64) -> f64 {
    const TERMS: [f64; 10] = factorial_terms(0, 1, 1.0);
    // Beyond this a `Number` is 0 or infinite.
    let power = power.clamp(-200.0, 200.0);
    let rounded = power * LOG2_E + ROUNDER;
    let doublings = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    series(power - (rounded - ROUNDER) * LN_2, TERMS) * doublings
}

#[inline(always)]
pub fn has_logarithm(number: f32) -> bool {
    (number > 0.0) & number.is_finite()
}

#[inline(always)]
pub fn ln(number: f32) -> f64 {
    const TERMS: [f64; 8] = odd_terms(1.0);
    // It is split into a power of two, and a factor between 0.707 and 1.414.
    let bits = f64::from(number).to_bits();
    let exponent = (bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
    let factor = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let ratio = (factor - 1.0) / (factor + 1.0);
    f64::from(exponent) * LN_2 + 2.0 * ratio * series(ratio * ratio, TERMS)
}

#[inline(always)]
pub fn has_angle(y: f32, x: f32) -> bool {
    y.is_finite() & x.is_finite() & ((y != 0.0) | (x != 0.0))
}

#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    const TERMS: [f64; 13] = odd_terms(-1.0);
    const TAN_EIGHTH_TURN: f64 = std::f64::consts::SQRT_2 - 1.0;
    let is_steep = y.abs() > x.abs();
    let (rise, run) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_far = rise > TAN_EIGHTH_TURN * run;
    let (base, rise, run) =
        if is_far { (FRAC_PI_4, rise - run, rise + run) } else { (0.0, rise, run) };
    let slope = rise / run;
    let angle = base + slope * series(slope * slope, TERMS);
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}

/// The other side of a right triangle whose hypotenuse is 1.
#[inline(always)]
pub fn other_side(side: f32) -> f64 {
    ((1.0 - f64::from(side)) * (1.0 + f64::from(side))).sqrt()
}

#[inline(always)]
fn series<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    terms[..N - 1].iter().rfold(terms[N - 1], |sum, term| sum * x + term)
}

/// 1 / first!, sign / (first + step)!, and so on.
const fn factorial_terms<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let (mut terms, mut index) = ([1.0; N], 1);
    while index < N {
        let top = (first + index * step) as f64;
        terms[index] = sign * terms[index - 1] / if step == 2 { top * (top - 1.0) } else { top };
        index += 1;
    }
    terms
}

/// 1, sign / 3, 1 / 5, and so on.
const fn odd_terms<const N: usize>(sign: f64) -> [f64; N] {
    let (mut terms, mut index) = ([1.0; N], 1);
    while index < N {
        terms[index] = if index % 2 == 1 { sign } else { 1.0 } / (2 * index + 1) as f64;
        index += 1;
    }
    terms
}
