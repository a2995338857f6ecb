//! The search for what is nearest to one point.

use super::shortlist::{Found, Quota, Shortlist};
use crate::geometry::{Aabb, WrappingBox};
use crate::lanes::{self, Lanes};
use crate::space::bvh::{Bvh, NearestFirst, Node, rank_of_slot};
use glam::Vec3;

/// What a point that is near enough to be looked at alone counts as in a budget.
const POINT_STEPS: usize = 3;

/// The nearest of the points whose slots it `accepts`, and the steps that it took. If those are
/// over `steps_max`, it gave up, and the list means nothing.
pub fn search(
    tree: &Bvh,
    space: &WrappingBox,
    center: Vec3,
    quota: Quota,
    steps_max: usize,
    accepts: impl Fn(u32) -> bool,
) -> (Vec<Found>, usize) {
    let shortlist = Shortlist::new(quota);
    let mut search = Search { space, center, shortlist, accepts, steps: 0, steps_max };
    tree.search_nearest_first(&mut search);
    (search.shortlist.into_sorted(), search.steps)
}

struct Search<'a, F> {
    space: &'a WrappingBox,
    center: Vec3,
    shortlist: Shortlist,
    accepts: F,
    steps: usize,
    steps_max: usize,
}

impl<F> Search<'_, F> {
    #[inline(always)]
    fn enter(&mut self, node: &Node) -> Lanes {
        self.steps += 1;
        match self.shortlist.last().filter(|last| last.distance() == 0.0) {
            Some(last) => node.outranks(rank_of_slot(last.slot())),
            None => node.used(),
        }
    }
}

impl<F: Fn(u32) -> bool> NearestFirst<'_> for Search<'_, F> {
    #[inline(always)]
    fn distances(&mut self, node: &Node) -> (Lanes, Lanes) {
        let from = Aabb { center: self.center, half: Vec3::ZERO };
        (self.space.gaps_squared(&from, &node.bounds), self.enter(node))
    }

    #[inline(always)]
    fn cutoff(&self) -> f32 {
        if self.steps > self.steps_max { -1.0 } else { self.shortlist.cutoff_squared() }
    }

    #[inline(always)]
    fn visit(&mut self, lowest: &Node) {
        let (offsets, wanted) =
            (self.space.offsets(self.center, lowest.bounds.center), self.enter(lowest));
        self.shortlist.offer(offsets, &lowest.children, lanes::to_bits(wanted), |slot| {
            self.steps += POINT_STEPS;
            (self.accepts)(slot)
        });
    }
}
