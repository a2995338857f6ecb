//! What a tree holds, and one node of it.

use crate::geometry::{Aabb, AabbLanes, Filter, Wrap};
use crate::lanes::{self, LANES, LaneBits, Lanes, WordPack};
use bytemuck::cast;
use std::ops::Range;
use wide::i32x8;

/// What a tree knows of an item, or of all the items below a node. It is also what a search looks
/// for: two *meet* if their bounds overlap, and each one's layers meet the other's mask.
#[derive(Clone, Copy, PartialEq)]
pub struct Proxy {
    pub(super) bounds: Aabb,
    layer: u32,
    mask: u32,
    /// A search finds only those of a higher rank.
    pub(super) rank: i32,
}

impl Proxy {
    #[inline]
    pub fn new(bounds: Aabb, Filter { layer, mask, .. }: Filter) -> Self {
        Self { bounds, layer, mask, rank: -1 }
    }

    #[inline]
    pub(super) fn ranked(self, rank: i32) -> Self {
        Self { rank, ..self }
    }
}

/// Eight children. An unused lane is in no layer.
#[derive(Clone, Copy, Default)]
pub struct Node {
    bounds: AabbLanes,
    layers: WordPack,
    masks: WordPack,
    ranks: [i32; LANES],
    len: u32,
    /// The first child's place among the nodes, or on the lowest level among the leaves.
    pub first_child: u32,
    /// Whether its children are items.
    pub is_lowest: bool,
}

impl Node {
    pub fn new(first_child: usize, is_lowest: bool, children: impl Iterator<Item = Proxy>) -> Self {
        let mut node = Self { first_child: first_child as u32, is_lowest, ..Self::default() };
        for (lane, child) in children.enumerate().take(LANES) {
            node.bounds.set_lane(lane, child.bounds);
            (node.layers[lane], node.masks[lane]) = (child.layer, child.mask);
            (node.ranks[lane], node.len) = (child.rank, lane as u32 + 1);
        }
        node
    }

    #[inline(always)]
    pub fn lanes(&self) -> Range<usize> {
        0..LANES.min(self.len as usize)
    }

    #[inline(always)]
    pub fn child(&self, lane: usize) -> Proxy {
        let (layer, mask, rank) = (self.layers[lane], self.masks[lane], self.ranks[lane]);
        Proxy { bounds: self.bounds.lane(lane), layer, mask, rank }
    }

    /// Stands for all of its children.
    pub fn whole(&self) -> Proxy {
        let [layer, mask] =
            [self.layers, self.masks].map(|bits| bits.into_iter().fold(0, |all, it| all | it));
        let bounds = Aabb::enclosing(self.lanes().map(|lane| self.bounds.lane(lane)));
        Proxy { bounds, layer, mask, rank: self.ranks.into_iter().fold(0, i32::max) }
    }

    /// The children that meet `wanted`, and outrank it.
    #[inline(always)]
    pub fn meeting(&self, wanted: &Proxy, wrap: Option<&Wrap>) -> LaneBits {
        let is_filtered = lacks(&self.layers, wanted.mask) | lacks(&self.masks, wanted.layer);
        let outranks: Lanes =
            cast(i32x8::from_array(self.ranks).simd_gt(i32x8::splat(wanted.rank)));
        lanes::to_bits(self.bounds.overlaps(&wanted.bounds, wrap) & outranks & !is_filtered)
    }

    /// Of eight regions, each with its mask, those that may meet one child.
    #[inline(always)]
    pub fn near_child(
        &self,
        lane: usize,
        regions: &AabbLanes,
        masks: &WordPack,
        wrap: Option<&Wrap>,
    ) -> LaneBits {
        lanes::to_bits(
            regions.overlaps(&self.bounds.lane(lane), wrap) & !lacks(masks, self.layers[lane]),
        )
    }
}

#[inline(always)]
fn lacks(pack: &WordPack, bits: u32) -> Lanes {
    lanes::equals(&pack.map(|it| it & bits), 0)
}
