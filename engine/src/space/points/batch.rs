//! The nearest points to each of many askers.

use super::lists::{ASKERS_A_TASK, Lists, TaskLists};
use super::packet::Packet;
use super::shortlist::{Found, Quota};
use super::single;
use crate::error::Result;
use crate::geometry::WrappingBox;
use crate::lanes::LANES;
use crate::space::budget::Budget;
use crate::space::bvh::{Bvh, Leaf, Split, arrange};
use glam::Vec3;
use rayon::prelude::*;
use std::borrow::Cow;

/// With more points than this for each asker, eight askers have too few of them in common.
const POINTS_AN_ASKER_MAX: usize = 8;
/// The slot of an asker that is no entity.
const NO_SLOT: u32 = u32::MAX;

/// A place whose nearest points are wanted.
#[derive(Clone, Copy)]
pub struct Asker {
    pub position: Vec3,
    /// That of the entity which stands there, and is left out of its own list.
    pub slot: Option<u32>,
}

pub struct Batch<'a, F> {
    pub tree: &'a Bvh,
    pub space: &'a WrappingBox,
    pub quota: Quota,
    /// Makes an item of the lists.
    pub convert: F,
}

impl<T: Send, F: Fn(Found) -> T + Sync> Batch<'_, F> {
    pub fn search(&self, askers: &[Asker]) -> Result<Lists<T>> {
        let (ordered, places) = match places_among_leaves(askers, self.tree.leaves()) {
            Some(places) => (Cow::from(self.tree.leaves()), places),
            None => arranged(askers),
        };
        let are_close = askers.len() * POINTS_AN_ASKER_MAX >= self.tree.leaves().len();
        let task = match self.quota.k {
            1 if are_close => Self::in_packets::<2>,
            2..=4 if are_close => Self::in_packets::<5>,
            5..=8 if are_close => Self::in_packets::<9>,
            9..=16 if are_close => Self::in_packets::<17>,
            17..=32 if are_close => Self::in_packets::<33>,
            _ => Self::one_by_one,
        };
        let (budget, k) = (Budget::default(), self.quota.k.min(self.tree.leaves().len()));
        let tasks = ordered.par_chunks(ASKERS_A_TASK).map(|askers| {
            let mut lists = TaskLists::with_capacity(askers.len(), askers.len() * k);
            let mut meter = budget.meter();
            askers
                .chunks(LANES)
                .try_for_each(|group| meter.spend(task(self, group, &mut lists)))?;
            Ok(lists)
        });
        Ok(Lists::new(tasks.collect::<Result<_>>()?, places))
    }

    /// Returns the steps that it took, as the next does.
    fn in_packets<const N: usize>(&self, askers: &[Leaf], lists: &mut TaskLists<T>) -> usize {
        let mut steps_alone = 0;
        let steps =
            Packet::<N>::search(self.tree, self.space, askers, self.quota, |asker, found| {
                match found {
                    Some(found) => lists.push(found.iter().copied().map(&self.convert)),
                    None => steps_alone += self.one_by_one(&[*asker], lists),
                }
            });
        steps + steps_alone
    }

    #[inline(never)]
    fn one_by_one(&self, askers: &[Leaf], lists: &mut TaskLists<T>) -> usize {
        let each = askers.iter().map(|&Leaf { center, item }| {
            let is_other = |slot| slot != item;
            let (found, steps) =
                single::search(self.tree, self.space, center, self.quota, usize::MAX, is_other);
            lists.push(found.into_iter().map(&self.convert));
            steps
        });
        each.sum()
    }
}

/// The askers, with those that are close together next to each other, and where each one went.
fn arranged(askers: &[Asker]) -> (Cow<'static, [Leaf]>, Vec<u32>) {
    let leaves = askers.iter().zip(0..).map(|(asker, item)| Leaf { center: asker.position, item });
    let (mut leaves, mut places) = (Vec::from_iter(leaves), vec![0; askers.len()]);
    arrange(&mut leaves, Split::Guessed);
    for (leaf, place) in leaves.iter_mut().zip(0..) {
        places[leaf.item as usize] = place;
        leaf.item = askers[leaf.item as usize].slot.unwrap_or(NO_SLOT);
    }
    (leaves.into(), places)
}

/// If the askers are the tree's own points, as they often are, those are in order already.
fn places_among_leaves(askers: &[Asker], leaves: &[Leaf]) -> Option<Vec<u32>> {
    const ABSENT: u32 = u32::MAX;
    /// Beyond this, a list by slot would be mostly empty.
    const SLOTS_A_POINT_MAX: usize = 8;
    if askers.len() != leaves.len() {
        return None;
    }
    let slots = leaves.iter().map(|leaf| leaf.item as usize + 1).max()?;
    let mut by_slot = (slots <= SLOTS_A_POINT_MAX * leaves.len()).then(|| vec![ABSENT; slots])?;
    leaves.iter().zip(0..).for_each(|(leaf, place)| by_slot[leaf.item as usize] = place);
    let place = |asker: &Asker| by_slot.get(asker.slot? as usize).copied();
    askers.iter().map(|asker| place(asker).filter(|it| *it != ABSENT)).collect()
}
