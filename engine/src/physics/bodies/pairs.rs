//! The pairs of awake bodies that may touch in this tick.

use super::budget::Budget;
use super::crowd::Crowd;
use super::object::{CollisionObject, shortened};
use crate::error::Fault;
use crate::memory;
use crate::space::{Bvh, Proxy};
use rayon::prelude::*;
use std::ops::Range;

/// Bodies that search in one unit of parallel work.
const SEARCHES_PER_JOB: usize = 512;

#[derive(Default)]
pub struct Pairs {
    items: Vec<Proxy>,
    /// For each body, whether its item has all of its path.
    is_whole: Vec<bool>,
    /// For each body, what it ranks by.
    sizes: Vec<f32>,
    tree: Bvh,
    /// Where each body's partners start, and where the last one's end.
    starts: Vec<u32>,
    partners: Vec<u32>,
}

impl Pairs {
    /// Of one body or more. Returns at least how many were left out.
    pub fn find(&mut self, objects: &[CollisionObject]) -> Result<u64, Fault> {
        let Self { items, is_whole, sizes, tree, .. } = self;
        items.resize(objects.len(), proxy(&objects[0]));
        is_whole.resize(objects.len(), true);
        sizes.resize(objects.len(), 0.0);
        let all = (objects, &mut *items, is_whole, &mut *sizes)
            .into_par_iter()
            .with_min_len(SEARCHES_PER_JOB);
        all.for_each(|(object, item, is_whole, size)| {
            (*item, *is_whole) = (proxy(object), short_path(object) == object.path);
            *size = object.solid.shape.outer_radius();
        });
        tree.rebuild_ranked(items, &|body| sizes[body]);

        let budget = Budget::for_bodies(objects.len());
        let crowd = Crowd { tree: &self.tree, objects, budget: &budget };
        let jobs = (0..objects.len()).into_par_iter().step_by(SEARCHES_PER_JOB);
        let (found, dropped): (Vec<_>, Vec<_>) = jobs
            .map(|first| self.search(crowd, first..objects.len().min(first + SEARCHES_PER_JOB)))
            .unzip();
        budget.check("body pairs")?;
        self.group_by_lower(objects.len(), &found);
        Ok(dropped.iter().sum())
    }

    /// Of the awake bodies, by place.
    pub fn tree(&self) -> &Bvh {
        &self.tree
    }

    /// Whether the tree has all of a body's path.
    #[inline]
    pub fn holds_path(&self, body: usize) -> bool {
        self.is_whole[body]
    }

    /// The bodies after `body` that it may touch, in no order, and some perhaps twice.
    #[inline]
    pub fn partners(&self, body: usize) -> &[u32] {
        &self.partners[self.starts[body] as usize..self.starts[body + 1] as usize]
    }

    fn search(&self, crowd: Crowd, places: Range<usize>) -> (Vec<[u32; 2]>, u64) {
        let _span = crate::spans::work("pairs");
        let (mut found, mut kept, mut dropped) = (Vec::new(), Vec::new(), 0);
        for place in places {
            let (body, wanted) = self.tree.leaf(place);
            let (object, body) = (&crowd.objects[body], body as u32);
            let mut add = |wanted| {
                let dropped = crowd.choose(object, &wanted, &mut kept);
                let others = kept.iter().filter(|other| **other != body);
                found.extend(others.map(|&other| [body.min(other), body.max(other)]));
                dropped
            };
            let left_out = add(wanted);
            if left_out == 0 && !self.holds_path(body as usize) {
                add(Proxy::new(object.reach(), object.filter));
            }
            dropped += left_out;
        }
        // As they are found, and again grouped.
        memory::or_fail_tick(memory::claim(2 * size_of_val(&*found)));
        (found, dropped)
    }

    fn group_by_lower(&mut self, bodies: usize, found: &[Vec<[u32; 2]>]) {
        self.starts.clear();
        self.starts.resize(bodies + 1, 0);
        found.iter().flatten().for_each(|&[lower, _]| self.starts[lower as usize] += 1);
        (0..bodies).for_each(|body| self.starts[body + 1] += self.starts[body]);
        self.partners.resize(self.starts[bodies] as usize, 0);
        found.iter().flatten().for_each(|&[lower, higher]| {
            self.starts[lower as usize] -= 1;
            self.partners[self.starts[lower as usize] as usize] = higher;
        });
    }
}

#[inline]
fn proxy(object: &CollisionObject) -> Proxy {
    Proxy::new(object.reach_along(short_path(object)), object.filter)
}

/// As much of its path as a body takes up in the tree, so that fast ones cannot bury the contacts
/// of the rest. It searches the remainder for itself.
#[inline]
fn short_path(object: &CollisionObject) -> glam::Vec3 {
    shortened(object.path, 2.0 * object.solid.shape.outer_radius())
}
