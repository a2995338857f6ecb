//! What is kept of a run of numbers, in a form that merges.

use crate::lanes::MinMax;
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

    pub fn add(&mut self, values: &[f64], edges: &[f64], wants_spread: bool) {
        let Some(&first) = values.first() else { return };
        let (count, sum) = (values.len() as f64, fold(values, 0.0, |it| it, |a, b| a + b));
        let mean = f64x4::splat(sum / count);
        let squared_distance = |it: f64x4| (it - mean) * (it - mean);
        self.merge(&Self {
            count,
            min: fold(values, first, |it| it, f64x4::lesser),
            max: fold(values, first, |it| it, f64x4::greater),
            sum,
            spread: if wants_spread {
                fold(values, sum / count, squared_distance, |a, b| a + b)
            } else {
                0.0
            },
            bins: Vec::new(),
        });
        if let [low, .., high] = edges {
            let bins_a_unit = (edges.len() - 1) as f64 / (high - low);
            values
                .iter()
                .for_each(|it| self.bins[place(edges, *it, (it - low) * bins_a_unit)] += 1);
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

/// Combines the terms of `values` in sixteen chains. The term of `padding` must change nothing.
#[inline(always)]
fn fold(
    values: &[f64],
    padding: f64,
    term: impl Fn(f64x4) -> f64x4,
    combine: impl Fn(f64x4, f64x4) -> f64x4,
) -> f64 {
    let terms = |chunk: [f64; 16]| bytemuck::cast::<_, [f64x4; 4]>(chunk).map(&term);
    let (chunks, rest) = values.as_chunks::<16>();
    let mut last = [padding; 16];
    last[..rest.len()].copy_from_slice(rest);
    let [a, b, c, d] = chunks.iter().fold(terms(last), |chains, chunk| {
        let terms = terms(*chunk);
        std::array::from_fn(|chain| combine(chains[chain], terms[chain]))
    });
    let [a, b, c, d] = combine(combine(a, b), combine(c, d)).to_array().map(f64x4::splat);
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
