//! An index of points, for what is nearest and what is in a region. A point is known by its slot.

mod batch;
mod lists;
mod packet;
mod shortlist;
mod single;

pub use batch::Asker;
pub use lists::Lists;
pub use shortlist::{Found, Quota, Shortlist};

use super::bvh::{Bvh, Leaf, Proxy, Split, rank_of_slot};
use crate::error::Result;
use crate::geometry::{Aabb, Filter, Wrap, WrappingBox};
use batch::Batch;
use glam::Vec3;
use std::ops::ControlFlow;

const UNFILTERED: Filter = Filter { layer: 1, mask: 1, is_sensor: false };

#[derive(Default)]
pub struct PointIndex {
    /// Its items are slots, whose boxes have no size.
    tree: Bvh,
}

impl PointIndex {
    pub const ITEM_BYTES: usize = Bvh::KEPT_ITEM_BYTES;

    /// From the slot and the position of each of `count` points.
    pub fn rebuild(&mut self, count: usize, points: impl Iterator<Item = (u32, Vec3)>) {
        self.tree.arrange(
            count,
            points.map(|(item, center)| Leaf { center, item }),
            Split::Guessed,
        );
        self.tree.enclose(|leaves, place| {
            let leaf = leaves[place];
            let bounds = Aabb { center: leaf.center, half: Vec3::ZERO };
            Proxy::new(bounds, UNFILTERED).ranked(rank_of_slot(leaf.item))
        });
    }

    /// The nearest of the points whose slots it `accepts`, the nearest first. `None` if that would
    /// take over `steps_max` steps.
    pub fn nearest(
        &self,
        space: &WrappingBox,
        center: Vec3,
        quota: Quota,
        steps_max: usize,
        accepts: impl Fn(u32) -> bool,
    ) -> Option<Vec<Found>> {
        let (found, steps) = single::search(&self.tree, space, center, quota, steps_max, accepts);
        (steps <= steps_max).then_some(found)
    }

    /// The nearest points to each asker, the nearest first. An asker with a slot must stand where
    /// that slot's point is, if it has one. It is refused if it would take too long.
    pub fn nearest_to_each<T: Send>(
        &self,
        space: &WrappingBox,
        askers: &[Asker],
        quota: Quota,
        convert: impl Fn(Found) -> T + Sync,
    ) -> Result<Lists<T>> {
        Batch { tree: &self.tree, space, quota, convert }.search(askers)
    }

    /// The slots of the points that are in `region`, or would be a whole number of periods away.
    /// `None` if there are over `count_max`.
    pub fn in_box(&self, region: Aabb, wrap: Option<&Wrap>, count_max: usize) -> Option<Vec<u32>> {
        let mut slots = Vec::new();
        let outcome = self.tree.search_wrapping(&Proxy::new(region, UNFILTERED), wrap, |slot| {
            slots.push(slot as u32);
            if slots.len() > count_max { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        outcome.is_continue().then_some(slots)
    }
}
