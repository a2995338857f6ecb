//! Adding spans up into partial results.

use super::moments::Moments;
use super::plan::{GROUPS_MAX, Plan};
use super::span::{Span, SpanMask, Values};
use crate::error::{Error, Result};
use crate::lanes::{self, LaneBits};
use crate::reflect::Scalar;
use std::collections::{BTreeMap, HashMap};

/// The stored words of a value that is not a number.
pub type Key = [u32; 2];

pub struct Totals {
    pub all: Partial,
    pub groups: BTreeMap<Key, Partial>,
}

/// Each list is in the order of the plan's.
pub struct Partial {
    pub entities: u64,
    pub numbers: Vec<Moments>,
    pub categories: Vec<HashMap<Key, u64>>,
}

impl Totals {
    pub fn new(plan: &Plan) -> Self {
        Self { all: Partial::new(plan), groups: BTreeMap::new() }
    }

    pub fn add(&mut self, plan: &Plan, span: &mut Span, mask: &SpanMask) -> Result<()> {
        self.all.add(plan, span, mask);
        if let Some(source) = plan.group_by.as_ref().filter(|it| span.has(it)) {
            for (key, mask) in split(span.values(source), mask) {
                self.group(plan, key)?.add(plan, span, &mask);
            }
        }
        Ok(())
    }

    pub fn merged(mut self, plan: &Plan, other: Self) -> Result<Self> {
        self.all.merge(other.all);
        for (key, group) in other.groups {
            self.group(plan, key)?.merge(group);
        }
        Ok(self)
    }

    fn group(&mut self, plan: &Plan, key: Key) -> Result<&mut Partial> {
        if self.groups.len() == GROUPS_MAX && !self.groups.contains_key(&key) {
            return Err(Error::limit(format!("group_by: there are over {GROUPS_MAX} groups")));
        }
        Ok(self.groups.entry(key).or_insert_with(|| Partial::new(plan)))
    }
}

impl Partial {
    fn new(plan: &Plan) -> Self {
        let numbers = plan.numbers.iter().map(|it| Moments::new(&it.edges)).collect();
        Self { entities: 0, numbers, categories: vec![HashMap::new(); plan.categories.len()] }
    }

    fn add(&mut self, plan: &Plan, span: &mut Span, mask: &SpanMask) {
        let count = mask.count();
        if count == 0 {
            return;
        }
        self.entities += count as u64;
        let mut compacted = span.compacted(mask, plan.reads());
        let (span, mask) = compacted.as_mut().map_or((span, mask), |(span, mask)| (span, mask));
        for (moments, number) in self.numbers.iter_mut().zip(&plan.numbers) {
            moments.add(span.values(&number.source), mask, count, &number.edges, plan.wants_stddev);
        }
        for (counts, source) in self.categories.iter_mut().zip(&plan.categories) {
            tally(span.values(source), mask, count, |key, count| {
                *counts.entry(key).or_default() += count as u64
            });
        }
    }

    fn merge(&mut self, other: Self) {
        self.entities += other.entities;
        self.numbers.iter_mut().zip(&other.numbers).for_each(|(into, from)| into.merge(from));
        for (into, from) in self.categories.iter_mut().zip(other.categories) {
            from.into_iter().for_each(|(key, count)| *into.entry(key).or_default() += count);
        }
    }
}

/// Counts how many of the `count` rows of `mask` have each value.
fn tally(values: Values, mask: &SpanMask, count: usize, mut add: impl FnMut(Key, usize)) {
    let Some(variants) = few_variants(values.scalar) else {
        return mask.for_each_row(|row| add(key(values, row), 1));
    };
    let mut uncounted = count;
    for variant in 0..variants {
        let count = match variant + 1 < variants {
            true => matching(values, mask, variant).map(|bits| bits.count_ones() as usize).sum(),
            false => uncounted,
        };
        uncounted -= count;
        if count > 0 {
            add([variant, 0], count);
        }
    }
}

/// The rows of `mask` that have each value.
fn split(values: Values, mask: &SpanMask) -> BTreeMap<Key, SpanMask> {
    let (mut masks, empty) = (BTreeMap::new(), || SpanMask::empty(mask.bits().len()));
    let Some(variants) = few_variants(values.scalar) else {
        mask.for_each_row(|row| masks.entry(key(values, row)).or_insert_with(empty).set(row));
        return masks;
    };
    for variant in 0..variants {
        let mut rows = empty();
        rows.bits_mut()
            .iter_mut()
            .zip(matching(values, mask, variant))
            .for_each(|(bits, it)| *bits = it);
        masks.extend((rows.count() > 0).then_some(([variant, 0], rows)));
    }
    masks
}

/// How many values a type has, if they are so few that a vector scan for each is quickest.
fn few_variants(scalar: &Scalar) -> Option<u32> {
    match scalar {
        Scalar::Bool => Some(2),
        Scalar::Enum(names) if names.len() <= 32 => Some(names.len() as u32),
        _ => None,
    }
}

#[inline(always)]
fn matching(values: Values, mask: &SpanMask, variant: u32) -> impl Iterator<Item = LaneBits> {
    let groups = mask.bits().iter().enumerate();
    groups.map(move |(group, bits)| {
        bits & lanes::to_bits(lanes::equals(values.pack(group, 0), variant))
    })
}

fn key(values: Values, row: usize) -> Key {
    let [low, high, ..] = values.row_words(row);
    [low, high]
}
