//! Adding spans up into partial results.

use super::groups::{GROUPS_MAX, GroupKey, Sizes};
use super::moments::Moments;
use super::plan::{Plan, Task};
use super::span::{Span, SpanMask};
use super::tally::Tally;
use crate::error::Result;
use crate::memory;
use std::collections::BTreeMap;

/// What a group costs while all are counted and ranked.
const COUNTED_GROUP_BYTES: usize = 256;

pub struct Totals {
    pub all: Partial,
    /// Once these are too many, no more is added to them.
    pub groups: BTreeMap<GroupKey, Partial>,
    /// How many entities are in no group.
    pub without_key: u64,
    /// All that [`Task::CountGroups`] finds.
    pub sizes: Sizes,
}

/// Each list is in the order of the plan's.
pub struct Partial {
    pub entities: u64,
    pub numbers: Vec<Moments>,
    pub categories: Vec<Tally>,
}

impl Totals {
    pub fn new(plan: &Plan) -> Self {
        let (groups, sizes) = Default::default();
        Self { all: Partial::new(plan, None), groups, without_key: 0, sizes }
    }

    pub fn has_too_many_groups(&self) -> bool {
        self.groups.len() > GROUPS_MAX
    }

    pub fn add(&mut self, plan: &Plan, span: &mut Span, mask: &SpanMask) -> Result<()> {
        match &plan.grouping {
            None => {}
            Some(_) if self.has_too_many_groups() => return Ok(()),
            Some(grouping) if !span.has(grouping.components) => {
                self.without_key += mask.count() as u64
            }
            Some(grouping) if plan.task == Task::CountGroups => {
                let known = self.sizes.len();
                grouping
                    .for_each_row(span, mask, |_, key| *self.sizes.entry(key).or_default() += 1);
                return memory::claim((self.sizes.len() - known) * COUNTED_GROUP_BYTES);
            }
            Some(grouping) => {
                for (key, mask) in grouping.split(span, mask) {
                    let group =
                        self.groups.entry(key).or_insert_with(|| Partial::new(plan, Some(key)));
                    group.add(plan, span, &mask)?;
                }
            }
        }
        self.all.add(plan, span, mask)
    }

    pub fn merged(mut self, plan: &Plan, other: Self) -> Result<Self> {
        if self.has_too_many_groups() {
            return Ok(self);
        }
        self.all.merge(other.all)?;
        self.without_key += other.without_key;
        other.sizes.into_iter().for_each(|(key, more)| *self.sizes.entry(key).or_default() += more);
        for (key, group) in other.groups {
            self.groups.entry(key).or_insert_with(|| Partial::new(plan, Some(key))).merge(group)?;
        }
        Ok(self)
    }

    /// The whole, which has no key, and then each group.
    pub fn partials(&mut self) -> impl Iterator<Item = (Option<GroupKey>, &mut Partial)> {
        let groups = self.groups.iter_mut().map(|(key, group)| (Some(*key), group));
        std::iter::once((None, &mut self.all)).chain(groups)
    }
}

impl Partial {
    fn new(plan: &Plan, group: Option<GroupKey>) -> Self {
        let numbers = plan.numbers.iter().enumerate();
        let numbers = numbers.map(|(nth, it)| Moments::new(&it.edges, plan.windows(group, nth)));
        let categories = plan.categories.iter().map(|it| Tally::new(&it.scalar)).collect();
        Self { entities: 0, numbers: numbers.collect(), categories }
    }

    fn add(&mut self, plan: &Plan, span: &mut Span, mask: &SpanMask) -> Result<()> {
        let count = mask.count();
        if count == 0 {
            return Ok(());
        }
        self.entities += count as u64;
        let mut compacted = span.compacted(mask, plan.reads());
        let (span, mask) = compacted.as_mut().map_or((span, mask), |(span, mask)| (span, mask));
        for (moments, number) in self.numbers.iter_mut().zip(&plan.numbers) {
            moments.add(
                span.values(&number.source),
                mask,
                count,
                &number.edges,
                plan.wants_stddev,
            )?;
        }
        for (tally, source) in self.categories.iter_mut().zip(&plan.categories) {
            tally.add(span.values(source), mask, count);
        }
        Ok(())
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        self.entities += other.entities;
        self.categories.iter_mut().zip(other.categories).for_each(|(into, from)| into.merge(from));
        self.numbers.iter_mut().zip(other.numbers).try_for_each(|(into, from)| into.merge(from))
    }
}
