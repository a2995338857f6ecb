//! Adding spans up into partial results.

use super::moments::Moments;
use super::plan::{GROUPS_MAX, Plan};
use super::span::{Span, SpanMask};
use super::tally::{Key, Tally, split};
use crate::error::{Error, Result};
use std::collections::BTreeMap;

pub struct Totals {
    pub all: Partial,
    pub groups: BTreeMap<Key, Partial>,
}

/// Each list is in the order of the plan's.
pub struct Partial {
    pub entities: u64,
    pub numbers: Vec<Moments>,
    pub categories: Vec<Tally>,
}

impl Totals {
    pub fn new(plan: &Plan) -> Self {
        Self { all: Partial::new(plan), groups: BTreeMap::new() }
    }

    pub fn add(&mut self, plan: &Plan, span: &mut Span, mask: &SpanMask) -> Result<()> {
        self.all.add(plan, span, mask);
        if let Some(source) = plan.group_by.as_ref().filter(|it| span.has(it)) {
            for (key, mask) in split(span.values(source), mask, GROUPS_MAX) {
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
        let categories = plan.categories.iter().map(|it| Tally::new(&it.scalar)).collect();
        Self { entities: 0, numbers, categories }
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
        for (tally, source) in self.categories.iter_mut().zip(&plan.categories) {
            tally.add(span.values(source), mask, count);
        }
    }

    fn merge(&mut self, other: Self) {
        self.entities += other.entities;
        self.numbers.iter_mut().zip(&other.numbers).for_each(|(into, from)| into.merge(from));
        self.categories.iter_mut().zip(other.categories).for_each(|(into, from)| into.merge(from));
    }
}
