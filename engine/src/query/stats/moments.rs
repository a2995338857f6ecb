//! What is kept of a run of numbers, in a form that merges.

use super::span::{SpanMask, Values};
use crate::lanes::{LANES, LaneBits, MinMax};
use crate::reflect::{Number, Scalar, join_words};
use bytemuck::cast;
use std::array::from_fn;
use wide::f64x4;

#[derive(Clone)]
pub struct Moments {
    pub count: f64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    /// The sum of squared distances from the mean.
    pub spread: f64,
    /// Below the first edge, in each bin, and from the last edge on.
    pub bins: Vec<u64>,
}

impl Moments {
    pub fn new(edges: &[f64]) -> Self {
        let bins = vec![0; edges.len() + usize::from(!edges.is_empty())];
        Self { count: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, spread: 0.0, bins }
    }

    /// Adds the rows of `mask`. There are `count` of them, and at least one.
    pub fn add(
        &mut self,
        values: Values,
        mask: &SpanMask,
        count: usize,
        edges: &[f64],
        wants_spread: bool,
    ) {
        let rows = Rows { mask, count, edges, wants_spread };
        let word = |group, lane: usize| values.pack(group, 0)[lane];
        let Scalar::Number(number, _) = values.scalar else {
            // An angle costs trigonometry, so it is worked out once, and only for these rows.
            let mut angles = vec![[0.0; LANES]; mask.bits().len()];
            mask.for_each_row(|row| {
                angles[row / LANES][row % LANES] = values.scalar.number(&values.row_words(row))
            });
            return self.add_rows(rows, |group, lane| angles[group][lane]);
        };
        match number {
            Number::F32 => {
                self.add_rows(rows, |group, lane| f32::from_bits(word(group, lane)).into())
            }
            Number::I32 => {
                self.add_rows(rows, |group, lane| word(group, lane).cast_signed().into())
            }
            Number::U32 => self.add_rows(rows, |group, lane| word(group, lane).into()),
            Number::F64 => self.add_rows(rows, |group, lane| {
                f64::from_bits(join_words(&[word(group, lane), values.pack(group, 1)[lane]]))
            }),
        }
    }

    /// Each lane has a sum of its own, to which a row that is left out adds zero.
    #[inline(always)]
    fn add_rows(&mut self, rows: Rows, number: impl Fn(usize, usize) -> f64) {
        let Rows { mask, count, edges, wants_spread } = rows;
        let load = |group| cast::<[f64; LANES], Halves>(from_fn(|lane| number(group, lane)));
        let (mut sums, mut spreads) = ([f64x4::ZERO; 2], [f64x4::ZERO; 2]);
        let (mut mins, mut maxes) = ([f64x4::splat(self.min); 2], [f64x4::splat(self.max); 2]);
        for (group, bits) in mask.bits().iter().enumerate() {
            let (numbers, left_out) = (load(group), left_out(*bits));
            for half in 0..2 {
                sums[half] += !left_out[half] & numbers[half];
                // All ones are a NaN, which loses to the second number.
                mins[half] = (numbers[half] | left_out[half]).lesser(mins[half]);
                maxes[half] = (numbers[half] | left_out[half]).greater(maxes[half]);
            }
        }
        let (count, sum) = (count as f64, across_lanes(sums, |a, b| a + b));
        if wants_spread {
            let mean = f64x4::splat(sum / count);
            for (group, bits) in mask.bits().iter().enumerate() {
                let (numbers, left_out) = (load(group), left_out(*bits));
                for half in 0..2 {
                    let distance = !left_out[half] & (numbers[half] - mean);
                    spreads[half] += distance * distance;
                }
            }
        }
        self.merge(&Self {
            count,
            min: across_lanes(mins, f64x4::lesser),
            max: across_lanes(maxes, f64x4::greater),
            sum,
            spread: across_lanes(spreads, |a, b| a + b),
            bins: Vec::new(),
        });
        if let [low, .., high] = edges {
            let bins_a_unit = (edges.len() - 1) as f64 / (high - low);
            mask.for_each_row(|row| {
                let number = number(row / LANES, row % LANES);
                self.bins[place(edges, number, (number - low) * bins_a_unit)] += 1;
            });
        }
    }

    /// The spreads merge as Chan, Golub and LeVeque describe, which stays accurate far from zero.
    pub fn merge(&mut self, other: &Self) {
        if self.count > 0.0 && other.count > 0.0 {
            let shift = other.sum / other.count - self.sum / self.count;
            self.spread += shift * shift * (self.count * other.count / (self.count + other.count));
        }
        self.count += other.count;
        // Adding zero turns -0 into 0, whichever of the two the comparison picked.
        self.min = self.min.min(other.min) + 0.0;
        self.max = self.max.max(other.max) + 0.0;
        self.sum += other.sum;
        self.spread += other.spread;
        self.bins.iter_mut().zip(&other.bins).for_each(|(bin, more)| *bin += more);
    }
}

/// Which rows to add, and what to find besides their extremes and their sum.
struct Rows<'a> {
    mask: &'a SpanMask,
    count: usize,
    edges: &'a [f64],
    wants_spread: bool,
}

/// The eight lanes of a group, in 64 bits.
type Halves = [f64x4; 2];

/// All ones in each lane whose bit is clear.
#[inline(always)]
fn left_out(bits: LaneBits) -> Halves {
    const BY_HALF: [[u64; 4]; 16] = {
        let (mut table, mut index) = ([[0; 4]; 16], 0);
        while index < 16 * 4 {
            let (bits, lane) = (index / 4, index % 4);
            table[bits][lane] = if bits >> lane & 1 == 0 { !0 } else { 0 };
            index += 1;
        }
        table
    };
    [bits & 15, bits >> 4].map(|half| cast(BY_HALF[usize::from(half)]))
}

#[inline(always)]
fn across_lanes([low, high]: Halves, combine: impl Fn(f64x4, f64x4) -> f64x4) -> f64 {
    let [a, b, c, d] = combine(low, high).to_array().map(f64x4::splat);
    combine(combine(a, b), combine(c, d)).to_array()[0]
}

/// How many edges are at or below `value`. `guess` is its bin, but for rounding.
#[inline(always)]
fn place(edges: &[f64], value: f64, guess: f64) -> usize {
    let bin = (guess as usize).min(edges.len() - 2);
    match (edges[bin]..edges[bin + 1]).contains(&value) {
        true => bin + 1,
        false => edges.partition_point(|edge| *edge <= value),
    }
}
