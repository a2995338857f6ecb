//! A bounding volume hierarchy with eight children a node, which one vector test sorts out.
//!
//! It is built whole, by median splits, which makes it indifferent to scale and to outliers. Its
//! form depends only on the items and their order, and searches name an item by its place in that.
//!
//! Every item has a *rank*, larger items ranking higher. If each searches only for those that
//! outrank it, every pair is found once, by its smaller member: a giant keeps all its contacts
//! without ever searching for them.

mod nearest_first;
mod node;
mod order;

pub(super) use nearest_first::{NearestFirst, rank_of_slot, slot_of_rank};
pub(super) use node::Node;
pub use node::Proxy;
pub(super) use order::{Leaf, Split, arrange};

use crate::geometry::{Aabb, AabbLanes, Wrap};
use crate::lanes::{self, LANES, LaneBits, WordPack};
use order::{PARALLEL_ITEMS_MIN, ranks};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::ops::ControlFlow;

/// A bounded search gives up after this many nodes, which only a heap of overlapping bounds causes.
const NODES_MAX: usize = 1024;
/// Enough for 2^30 items.
const LEVELS_MAX: usize = 10;
/// Seven nodes wait on each level.
const STACK_MAX: usize = 7 * LEVELS_MAX + 1;

#[derive(Default)]
pub struct Bvh {
    /// The lowest level, whose children are items, then each level above it. The root is last.
    nodes: Vec<Node>,
    /// The items, in the order of the lowest level. Neighbours in space are mostly close in it.
    leaves: Vec<Leaf>,
    /// Round all the items.
    bounds: Aabb,
}

impl Bvh {
    /// What an item takes while the tree is built.
    pub const ITEM_BYTES: usize = size_of::<(Proxy, Leaf)>() + size_of::<Node>() / 4;
    /// What an item takes in a tree that is built with no list of proxies.
    pub(super) const KEPT_ITEM_BYTES: usize = size_of::<Leaf>() + size_of::<Node>() / 6;

    pub fn new(items: impl IntoIterator<Item = Proxy>) -> Self {
        let mut tree = Self::default();
        tree.rebuild(&Vec::from_iter(items));
        tree
    }

    pub fn rebuild(&mut self, items: &[Proxy]) {
        self.rebuild_ranked(items, &|_| 0.0);
    }

    /// `size` gives each item's, in metres. Sizes within a factor of two may rank either way.
    pub fn rebuild_ranked(&mut self, items: &[Proxy], size: &dyn Fn(usize) -> f32) {
        let leaves = (0..).zip(items).map(|(item, it)| Leaf { center: it.bounds.center, item });
        self.arrange(items.len(), leaves, Split::General);
        let ranks = ranks(self.leaves.iter().map(|leaf| size(leaf.item as usize)));
        self.enclose(|leaves, place| items[leaves[place].item as usize].ranked(ranks[place]));
    }

    /// The first half of a rebuild, for `count` items that the caller numbers and ranks itself.
    pub(super) fn arrange(
        &mut self,
        count: usize,
        leaves: impl Iterator<Item = Leaf>,
        split: Split,
    ) {
        self.leaves.clear();
        self.leaves.reserve(count);
        leaves.for_each(|leaf| self.leaves.push(leaf));
        arrange(&mut self.leaves, split);
    }

    /// The second half, which makes the nodes. `proxy` is given the leaves, and the place of one.
    pub(super) fn enclose(&mut self, proxy: impl Fn(&[Leaf], usize) -> Proxy + Sync) {
        const NODES_A_TASK: usize = PARALLEL_ITEMS_MIN / 4;
        self.nodes.clear();
        self.nodes.reserve(self.leaves.len() / (LANES - 1) + LEVELS_MAX);
        let groups = self.leaves.par_chunks(LANES).enumerate().with_min_len(NODES_A_TASK);
        self.nodes.par_extend(groups.map(|(group, leaves)| {
            let places = leaves.iter().zip(group * LANES..);
            Node::new(places.map(|(leaf, place)| (leaf.item, proxy(&self.leaves, place))))
        }));

        let mut level = 0..self.nodes.len();
        while level.len() > 1 {
            let groups = self.nodes[level.clone()].par_chunks(LANES).enumerate();
            let parents = groups.with_min_len(NODES_A_TASK).map(|(group, children)| {
                let first = (level.start + group * LANES) as u32;
                Node::new((first..).zip(children.iter().map(Node::whole)))
            });
            self.nodes.extend(parents.collect::<Vec<_>>());
            level = level.end..self.nodes.len();
        }
        self.bounds = self.nodes.last().map_or_else(Aabb::default, |root| root.whole().bounds);
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(super) fn bounds(&self) -> Aabb {
        self.bounds
    }

    pub(super) fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The item at a leaf, and what finds the items that meet it and outrank it.
    #[inline]
    pub fn leaf(&self, leaf: usize) -> (usize, Proxy) {
        let (node, lane) = (&self.nodes[leaf / LANES], leaf % LANES);
        (node.children[lane] as usize, node.child(lane))
    }

    /// Shows `search` the nodes of the lowest level that are within its cutoff.
    #[inline]
    pub(super) fn search_nearest_first<'a>(&'a self, search: &mut impl NearestFirst<'a>) {
        nearest_first::walk(&self.nodes, self.lowest_len(), search);
    }

    /// Visits the items that meet `wanted`, by ascending leaf, until `visit` breaks.
    #[inline]
    pub fn search(
        &self,
        wanted: &Proxy,
        visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.walk(usize::MAX, |node| node.meeting(wanted, None), visit).map_continue(drop)
    }

    /// Like [`Self::search`], but goes round the edges of the world, and counts the nodes that it
    /// looks into.
    #[inline]
    pub fn search_wrapping(
        &self,
        wanted: &Proxy,
        wrap: Option<&Wrap>,
        visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<(), usize> {
        self.walk(usize::MAX, |node| node.meeting(wanted, wrap), visit)
    }

    /// Like [`Self::search`], but also breaks rather than work without bound.
    #[inline]
    pub fn search_bounded(
        &self,
        wanted: &Proxy,
        visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.walk(NODES_MAX, |node| node.meeting(wanted, None), visit).map_continue(drop)
    }

    /// Those of the `wanted` lanes whose region and mask meet an item that `confirm` agrees with.
    #[inline]
    pub fn lanes_near(
        &self,
        regions: &AabbLanes,
        masks: &WordPack,
        wrap: Option<&Wrap>,
        wanted: LaneBits,
        confirm: impl Fn(usize) -> LaneBits,
    ) -> LaneBits {
        let Some(root) = self.nodes.len().checked_sub(1) else { return 0 };
        // Going round the edges doubles the cost of a test, and only the few near an edge need it.
        let at_edge =
            wrap.map_or(0, |wrap| lanes::to_bits(regions.may_overlap_a_copy(&self.bounds, wrap)));
        let searches = [(wanted & !at_edge, None), (wanted & at_edge, wrap)];
        searches.into_iter().filter(|(lanes, _)| *lanes != 0).fold(0, |near, (lanes, wrap)| {
            near | self.lanes_near_below(root, regions, masks, wrap, lanes, &confirm)
        })
    }

    fn lanes_near_below(
        &self,
        place: usize,
        regions: &AabbLanes,
        masks: &WordPack,
        wrap: Option<&Wrap>,
        wanted: LaneBits,
        confirm: &impl Fn(usize) -> LaneBits,
    ) -> LaneBits {
        let (node, mut open) = (&self.nodes[place], wanted);
        for lane in node.lanes() {
            let near = node.near_child(lane, regions, masks, wrap) & open;
            let child = node.children[lane] as usize;
            open &= !match near {
                0 => continue,
                _ if place < self.lowest_len() => near & confirm(child),
                _ => self.lanes_near_below(child, regions, masks, wrap, near, confirm),
            };
            if open == 0 {
                break;
            }
        }
        wanted & !open
    }

    /// Goes down into the children that `choose` picks of each node, and counts the nodes.
    #[inline(always)]
    fn walk(
        &self,
        nodes_max: usize,
        choose: impl Fn(&Node) -> LaneBits,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<(), usize> {
        let Some(mut place) = self.nodes.len().checked_sub(1) else {
            return ControlFlow::Continue(0);
        };
        let mut stack = SmallVec::<[u32; STACK_MAX]>::new();
        for looked in 0..nodes_max {
            let node = &self.nodes[place];
            let chosen = choose(node);
            if place < self.lowest_len() {
                lanes::set_lanes(chosen)
                    .try_for_each(|lane| visit(node.children[lane] as usize))?;
            } else {
                // The last goes on first, so that leaves are met in ascending order.
                for from_end in lanes::set_lanes(chosen.reverse_bits()) {
                    stack.push(node.children[LANES - 1 - from_end]);
                }
            }
            let Some(next) = stack.pop() else { return ControlFlow::Continue(looked + 1) };
            place = next as usize;
        }
        ControlFlow::Break(())
    }

    /// How many nodes the lowest level has.
    #[inline(always)]
    fn lowest_len(&self) -> usize {
        self.leaves.len().div_ceil(LANES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Aabb, Filter};
    use crate::random::Random;
    use glam::Vec3;

    fn found<T>(
        search: impl FnOnce(&mut dyn FnMut(usize) -> ControlFlow<()>) -> ControlFlow<(), T>,
    ) -> Vec<usize> {
        let mut items = Vec::new();
        let outcome = search(&mut |item| {
            items.push(item);
            ControlFlow::Continue(())
        });
        assert!(outcome.is_continue());
        items.sort_unstable();
        items
    }

    #[test]
    fn every_search_finds_what_all_against_all_does() {
        for (count, period) in [(1, 0.0), (8, 0.0), (9, 20.0), (65, 0.0), (600, 0.0), (600, 20.0)] {
            let (mut random, wrap) =
                (Random::keyed(&[count as u64]), Wrap::new(Vec3::splat(period)));
            let items = Vec::from_iter((0..count).map(|_| {
                let [center, half] = [-10.0..10.0, 0.1..2.0]
                    .map(|it| Vec3::from([(); 3].map(|()| random.uniform(it.clone()))));
                let [layer, mask] = [(); 2].map(|()| random.below(8) as u32);
                (Aabb::new(center, half), Filter { layer, mask, is_sensor: false })
            }));
            let meet = |(a, first): (Aabb, Filter), (b, second): (Aabb, Filter)| {
                first.meets(second)
                    && wrap.shortest(b.center - a.center).abs().cmple(a.half + b.half).all()
            };
            let tree = Bvh::new(items.iter().map(|it| Proxy::new(it.0, it.1)));
            let (mut ranked_pairs, mut pairs) = (Vec::new(), Vec::new());
            for leaf in 0..count {
                let (item, larger) = tree.leaf(leaf);
                let wanted = Proxy::new(items[item].0, items[item].1);
                let expected =
                    Vec::from_iter((0..count).filter(|it| meet(items[item], items[*it])));
                assert_eq!(
                    found(|visit| tree.search_wrapping(&wanted, wrap.if_any(), visit)),
                    expected
                );
                if period == 0.0 {
                    assert_eq!(found(|visit| tree.search(&wanted, visit)), expected);
                    assert_eq!(found(|visit| tree.search_bounded(&wanted, visit)), expected);
                }
                pairs.extend(expected.into_iter().filter(|it| *it > item).map(|it| [item, it]));
                let others = found(|visit| tree.search_wrapping(&larger, wrap.if_any(), visit));
                ranked_pairs.extend(others.into_iter().map(|it| [item.min(it), item.max(it)]));
            }
            [&mut pairs, &mut ranked_pairs].into_iter().for_each(|it| it.sort_unstable());
            assert_eq!(ranked_pairs, pairs);
        }
    }
}
