//! What is kept of a run of numbers, in a form that merges.

use super::numbers::{Doubles, Numbers};
use super::ranks::{Ends, Ranks};
use super::span::{SpanMask, Values};
use crate::error::Result;
use crate::lanes::{self, LANES, Lanes, MinMax};
use crate::reflect::{Number, Scalar, join_words};
use std::array::from_fn;
use wide::f64x4;

#[derive(Clone)]
pub struct Moments {
    pub count: f64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    /// The sum of squared distances from the mean, if that was asked for.
    pub spread: f64,
    /// Below the first edge, in each bin, and from the last edge on.
    pub bins: Vec<u64>,
    pub ranks: Ranks,
    /// Those of the plan, once they are found.
    pub percentiles: Vec<f64>,
}

impl Moments {
    pub fn new(edges: &[f64], windows: &[Ends]) -> Self {
        let bins = vec![0; edges.len() + usize::from(!edges.is_empty())];
        let (min, max, ranks) = (f64::INFINITY, f64::NEG_INFINITY, Ranks::new(windows));
        Self { count: 0.0, min, max, sum: 0.0, spread: 0.0, bins, ranks, percentiles: Vec::new() }
    }

    /// Adds the rows of `mask`. There are `count` of them, and at least one.
    pub fn add(
        &mut self,
        values: Values,
        mask: &SpanMask,
        count: usize,
        edges: &[f64],
        wants_spread: bool,
    ) -> Result<()> {
        let rows = Rows { mask, count, edges, wants_spread };
        let Scalar::Number(number, _) = values.scalar else {
            // An angle costs trigonometry, so it is worked out once, and only for these rows.
            let mut angles = vec![[0.0; LANES]; mask.bits().len()];
            mask.for_each_row(|row| {
                angles[row / LANES][row % LANES] =
                    values.scalar.number(&values.row_words(row)) as f32;
            });
            return self.add_rows(rows, |group| Lanes::from(angles[group]));
        };
        let pack = move |group| values.pack(group, 0);
        match number {
            Number::F32 => self.add_rows(rows, move |group| lanes::load(pack(group))),
            Number::I32 => self.add_rows(rows, move |group| {
                Doubles::new(pack(group).map(|it| it.cast_signed().into()))
            }),
            Number::U32 => {
                self.add_rows(rows, move |group| Doubles::new(pack(group).map(f64::from)))
            }
            Number::F64 => self.add_rows(rows, move |group| {
                let (low, high) = (pack(group), values.pack(group, 1));
                Doubles::new(from_fn(|lane| f64::from_bits(join_words(&[low[lane], high[lane]]))))
            }),
        }
    }

    /// Each lane has a sum of its own, to which a row that is left out adds zero.
    #[inline(always)]
    fn add_rows<N: Numbers>(&mut self, rows: Rows, load: impl Fn(usize) -> N) -> Result<()> {
        let Rows { mask, count, edges, wants_spread } = rows;
        let (mut sums, mut mins, mut maxes) =
            (Doubles::splat(0.0), N::splat(self.min), N::splat(self.max));
        for (group, &bits) in mask.bits().iter().enumerate() {
            let numbers = load(group);
            sums = sums.zip(numbers.or_zero(bits).widened(), |sum, it| sum + it);
            // A NaN loses to the second number.
            (mins, maxes) =
                (numbers.or_nan(bits).lesser(mins), numbers.or_nan(bits).greater(maxes));
        }
        let (count, sum) = (count as f64, sums.reduce(|a, b| a + b));
        if wants_spread {
            let (mean, mut spreads) = (Doubles::splat(sum / count), Doubles::splat(0.0));
            for (group, &bits) in mask.bits().iter().enumerate() {
                let distances = load(group).widened().zip(mean, |it, mean| it - mean).or_zero(bits);
                spreads = spreads.zip(distances, |spread, it| spread + it * it);
            }
            self.add_spread(count, sum, spreads.reduce(|a, b| a + b));
        }
        self.add_totals(
            count,
            sum,
            mins.widened().reduce(f64x4::lesser),
            maxes.widened().reduce(f64x4::greater),
        );
        if let [low, .., high] = edges {
            let (bins, bins_a_unit) = (&mut self.bins[..], (edges.len() - 1) as f64 / (high - low));
            for (group, &bits) in mask.bits().iter().enumerate() {
                let numbers = load(group).widened().to_array();
                for number in lanes::set_lanes(bits).map(|lane| numbers[lane]) {
                    bins[place(edges, number, (number - low) * bins_a_unit)] += 1;
                }
            }
        }
        self.ranks.add(mask, load)
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.add_spread(other.count, other.sum, other.spread);
        self.add_totals(other.count, other.sum, other.min, other.max);
        self.bins.iter_mut().zip(&other.bins).for_each(|(bin, more)| *bin += more);
        self.ranks.merge(other.ranks)
    }

    /// As Chan, Golub and LeVeque describe, which stays accurate far from zero. It comes before the
    /// same numbers are added to the count and the sum.
    fn add_spread(&mut self, count: f64, sum: f64, spread: f64) {
        if self.count > 0.0 && count > 0.0 {
            let shift = sum / count - self.sum / self.count;
            self.spread += shift * shift * (self.count * count / (self.count + count));
        }
        self.spread += spread;
    }

    #[inline]
    fn add_totals(&mut self, count: f64, sum: f64, min: f64, max: f64) {
        self.count += count;
        self.sum += sum;
        // Adding zero turns -0 into 0, whichever of the two the comparison picked.
        self.min = self.min.min(min) + 0.0;
        self.max = self.max.max(max) + 0.0;
    }
}

/// Which rows to add, and what to find besides their extremes and their sum.
struct Rows<'a> {
    mask: &'a SpanMask,
    count: usize,
    edges: &'a [f64],
    wants_spread: bool,
}

/// How many edges are at or below `value`. `guess` is its bin, but for rounding.
#[inline(always)]
fn place(edges: &[f64], value: f64, guess: f64) -> usize {
    let bin = (guess as u32 as usize).min(edges.len() - 2);
    match (edges[bin]..edges[bin + 1]).contains(&value) {
        true => bin + 1,
        false => edges.partition_point(|edge| *edge <= value),
    }
}
