//! Which moving neighbours a body keeps, so that its work is bounded however many there are.
//!
//! It keeps every sensor, and every solid that could push it. A *heap* is the exception: bodies
//! that are inside each other, as when thousands are spawned at one point.

use super::budget::{Budget, TESTS_A_NEIGHBOUR};
use super::object::{CollisionObject, MARGIN};
use crate::geometry::Separation;
use crate::physics::contacts::CONTACT_DISTANCE;
use crate::space::{Bvh, Proxy};
use std::ops::ControlFlow;

/// Up to this many are kept unseen.
const UNSEEN_MAX: usize = 40;
/// Of more solids, the nearest so many are kept. No more than about 30 fit round a body.
const SOLIDS_MAX: usize = 64;
/// A body is in a heap if it is inside more than this many others,
const BURIED_MAX: usize = 32;
/// each by more than this share of the thinner one's inner radius.
const BURIED_SHARE: f32 = 0.1;
/// What it keeps then: enough to push a heap apart.
const HEAP_KEPT: usize = 8;
/// A search that looks into no more nodes than this is not worth charging for.
const FREE_NODES_MAX: usize = 64;

/// Colliders that can be searched for those near a body. They are named by their places.
#[derive(Clone, Copy)]
pub struct Crowd<'a> {
    pub tree: &'a Bvh,
    pub objects: &'a [CollisionObject],
    pub budget: &'a Budget,
}

impl Crowd<'_> {
    /// Fills `kept` from those that meet `wanted`, and returns at least how many contacts were left
    /// out.
    #[inline]
    pub fn choose(self, body: &CollisionObject, wanted: &Proxy, kept: &mut Vec<u32>) -> u64 {
        kept.clear();
        let all = self.search(wanted, |place| {
            kept.push(place as u32);
            stop_if(kept.len() > UNSEEN_MAX)
        });
        if all.is_continue() { 0 } else { self.choose_nearest(body, wanted, kept) }
    }

    #[cold]
    fn choose_nearest(self, body: &CollisionObject, wanted: &Proxy, kept: &mut Vec<u32>) -> u64 {
        kept.clear();
        let (mut solids, mut tests, mut buried) = (Vec::new(), 0, 0);
        let all = self.search(wanted, |place| {
            let (other, shape) = (&self.objects[place], body.solid.shape);
            let Separation { gap, normal } =
                Separation::of_shapes(&shape, &other.solid.shape, body.offset_to(other));
            let least_gap = gap - (body.path - other.path).dot(normal).max(0.0);
            if least_gap <= MARGIN + body.swing + other.swing && other.id != body.id {
                if body.filter.pushes(other.filter) {
                    let thinner = shape.inner_radius().min(other.solid.shape.inner_radius());
                    buried += usize::from(gap < -BURIED_SHARE * thinner);
                    // Those that it overlaps stay in the order met, or a heap would all choose its deepest.
                    solids.push((
                        if gap > 0.0 { least_gap.max(f32::MIN_POSITIVE) } else { 0.0 },
                        gap,
                        place as u32,
                    ));
                } else {
                    kept.push(place as u32);
                }
            }
            tests += 1;
            stop_if(buried > BURIED_MAX)
        });
        self.budget.spend(kept.len() + tests / TESTS_A_NEIGHBOUR);
        solids.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (nearest, others) =
            solids.split_at(solids.len().min(if all.is_break() { HEAP_KEPT } else { SOLIDS_MAX }));
        kept.extend(nearest.iter().map(|(.., place)| place));
        others.iter().filter(|(_, gap, _)| *gap <= CONTACT_DISTANCE).count() as u64
    }

    /// Sees nothing once the budget is exceeded.
    #[inline(always)]
    fn search(
        self,
        wanted: &Proxy,
        visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if !self.budget.is_exceeded() {
            let nodes = self.tree.search_wrapping(wanted, None, visit)?;
            self.budget.spend(nodes.saturating_sub(FREE_NODES_MAX) / TESTS_A_NEIGHBOUR);
        }
        ControlFlow::Continue(())
    }
}

#[inline(always)]
pub fn stop_if(is_enough: bool) -> ControlFlow<()> {
    if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
