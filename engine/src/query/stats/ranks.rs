//! Exact percentiles, without sorting all the values.
//!
//! A sample shows between which two values each percentile nearly surely lies. The pass over the
//! world then counts what is below that window, and keeps the few values that are inside it. If the
//! sample has misled, the pass is made again with a window that holds everything.

use super::numbers::Numbers;
use super::request::Percentile;
use super::span::SpanMask;
use crate::error::Result;
use crate::lanes::LANES;
use crate::memory;

/// The lowest value of a window, and the highest.
pub type Ends = [f64; 2];

pub const EVERYTHING: Ends = [f64::NEG_INFINITY, f64::INFINITY];
/// A window reaches this many standard deviations of the sample's rank to either side, and so
/// misses about one time in 15,000.
const DEVIATIONS: f64 = 4.0;

/// No two windows overlap.
#[derive(Clone)]
pub struct Ranks(Vec<Window>);

#[derive(Clone)]
struct Window {
    ends: Ends,
    below: u64,
    /// Values at the ends are only counted, because all of a world's may be equal.
    at_ends: [u64; 2],
    inside: Vec<f64>,
}

impl Ranks {
    pub fn new(windows: &[Ends]) -> Self {
        let window = |&ends| Window { ends, below: 0, at_ends: [0; 2], inside: Vec::new() };
        Self(windows.iter().map(window).collect())
    }

    #[inline(always)]
    pub fn add<N: Numbers>(&mut self, mask: &SpanMask, load: impl Fn(usize) -> N) -> Result<()> {
        for Window { ends: [low, high], below, at_ends, inside } in &mut self.0 {
            let (lows, highs) = (N::splat(*low), N::splat(*high));
            let (mut under, mut within) = (mask.clone(), mask.clone());
            for (group, (under, within)) in
                under.bits_mut().iter_mut().zip(within.bits_mut()).enumerate()
            {
                let numbers = load(group);
                *under &= numbers.below(lows);
                *within &= !(*under | highs.below(numbers));
            }
            *below += under.count() as u64;
            if low == high {
                at_ends[0] += within.count() as u64;
                continue;
            }
            memory::reserve(inside, within.count())?;
            within.for_each_row(|row| match load(row / LANES).lane(row % LANES) {
                number if number == *low => at_ends[0] += 1,
                number if number == *high => at_ends[1] += 1,
                number => inside.push(number),
            });
        }
        Ok(())
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        for (window, Window { below, at_ends, inside, .. }) in self.0.iter_mut().zip(other.0) {
            window.below += below;
            window.at_ends = [0, 1].map(|end| window.at_ends[end] + at_ends[end]);
            memory::reserve(&mut window.inside, inside.len())?;
            window.inside.extend(inside);
        }
        Ok(())
    }

    /// The value with so many before it, if a window holds that.
    pub fn value_at(&mut self, rank: u64) -> Option<f64> {
        self.0.iter_mut().find_map(|Window { ends, below, at_ends, inside }| {
            let Some(place) = rank.checked_sub(*below)?.checked_sub(at_ends[0]) else {
                return Some(ends[0]);
            };
            match place.checked_sub(inside.len() as u64) {
                None => Some(*inside.select_nth_unstable_by(place as usize, f64::total_cmp).1),
                Some(place) => (place < at_ends[1]).then_some(ends[1]),
            }
        })
    }

    /// For the whole, of which these are `count` sampled values. `percentiles` are in order.
    pub fn windows_for(&mut self, percentiles: &[Percentile], count: u64) -> Vec<Ends> {
        let mut windows = Vec::<Ends>::new();
        for share in percentiles.iter().map(|it| it.share()) {
            let middle = share * count as f64;
            // Near either end the spread is small, but far from normal.
            let reach = DEVIATIONS * (1.0 + (middle * (1.0 - share)).sqrt());
            let mut end = |rank: f64| self.value_at((rank >= 0.0).then_some(rank as u64)?);
            let low = end(middle - reach).unwrap_or(EVERYTHING[0]);
            let high = end(middle + reach).unwrap_or(EVERYTHING[1]);
            match windows.last_mut() {
                Some(last) if low <= last[1] => *last = [last[0].min(low), last[1].max(high)],
                _ => windows.push([low, high]),
            }
        }
        windows
    }
}
