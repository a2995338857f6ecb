//! Counts of the values that are not numbers.

use super::span::{SpanMask, Values};
use crate::lanes::{self, LaneBits};
use crate::reflect::Scalar;
use std::collections::HashMap;

/// The stored words of a value.
pub type Key = [u32; 2];

/// How often each value occurs.
pub struct Tally {
    /// For a type with [few variants](few_variants).
    by_variant: Vec<u64>,
    by_key: HashMap<Key, u64>,
}

impl Tally {
    pub fn new(scalar: &Scalar) -> Self {
        Self { by_variant: vec![0; few_variants(scalar) as usize], by_key: HashMap::new() }
    }

    /// Adds the rows of `mask`, of which there are `count`.
    pub fn add(&mut self, values: Values, mask: &SpanMask, count: usize) {
        let Some((last, others)) = self.by_variant.split_last_mut() else {
            return mask.for_each_row(|row| *self.by_key.entry(key(values, row)).or_default() += 1);
        };
        *last += count as u64;
        for (total, variant) in others.iter_mut().zip(0..) {
            let mut count = 0;
            for (group, bits) in mask.bits().iter().enumerate() {
                count += u64::from((bits & lanes_of(variant, values, group)).count_ones());
            }
            (*total, *last) = (*total + count, *last - count);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.by_variant.iter_mut().zip(other.by_variant).for_each(|(count, more)| *count += more);
        other
            .by_key
            .into_iter()
            .for_each(|(key, more)| *self.by_key.entry(key).or_default() += more);
    }

    /// The values that occur, in no order.
    pub fn counts(&self) -> impl Iterator<Item = (Key, u64)> {
        let variants = (0..).zip(&self.by_variant).map(|(variant, count)| ([variant, 0], *count));
        variants
            .filter(|(_, count)| *count > 0)
            .chain(self.by_key.iter().map(|(key, count)| (*key, *count)))
    }
}

/// How many values a type has, if they are so few that a vector scan for each is quickest. Else 0.
pub fn few_variants(scalar: &Scalar) -> u32 {
    match scalar {
        Scalar::Bool => 2,
        Scalar::Enum(names) if names.len() <= 32 => names.len() as u32,
        _ => 0,
    }
}

#[inline(always)]
pub fn lanes_of(variant: u32, values: Values, group: usize) -> LaneBits {
    lanes::to_bits(lanes::equals(values.pack(group, 0), variant))
}

pub fn key(values: Values, row: usize) -> Key {
    let [low, high, ..] = values.row_words(row);
    [low, high]
}
