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
    pub(in crate::space) bounds: Aabb,
    layer: u32,
    pub(in crate::space) mask: u32,
    /// A search finds only those of a higher rank.
    pub(in crate::space) rank: i32,
}

impl Proxy {
    #[inline]
    pub fn new(bounds: Aabb, Filter { layer, mask, .. }: Filter) -> Self {
        Self { bounds, layer, mask, rank: -1 }
    }

    #[inline]
    pub(in crate::space) fn ranked(self, rank: i32) -> Self {
        Self { rank, ..self }
    }
}

/// Eight children. An unused lane is in no layer.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Node {
    pub bounds: AabbLanes,
    /// Their places among the nodes, or on the lowest level their items.
    pub children: WordPack,
    layers: WordPack,
    pub masks: WordPack,
    ranks: [i32; LANES],
}

// Five cache lines exactly.
const _: () = assert!(size_of::<Node>() == 320);

/// The child in an unused lane.
const VACANT: u32 = u32::MAX;

impl Node {
    #[inline(always)]
    pub fn new(children: impl Iterator<Item = (u32, Proxy)>) -> Self {
        let (bounds, [layers, masks], ranks) = Default::default();
        let mut node = Self { bounds, children: [VACANT; LANES], layers, masks, ranks };
        for (lane, (child, proxy)) in (0..LANES).zip(children) {
            node.bounds.set_lane(lane, proxy.bounds);
            (node.layers[lane], node.masks[lane]) = (proxy.layer, proxy.mask);
            (node.children[lane], node.ranks[lane]) = (child, proxy.rank);
        }
        node
    }

    #[inline(always)]
    pub fn used(&self) -> Lanes {
        !lanes::equals(&self.children, VACANT)
    }

    #[inline(always)]
    pub fn lanes(&self) -> Range<usize> {
        0..lanes::to_bits(self.used()).trailing_ones() as usize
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
        let meets = self.bounds.overlaps(&wanted.bounds, wrap) & !is_filtered;
        lanes::to_bits(meets & self.outranks(wanted.rank))
    }

    /// The children that are in a layer of `mask`.
    #[inline(always)]
    pub fn in_layers(&self, mask: u32) -> Lanes {
        !lacks(&self.layers, mask)
    }

    #[inline(always)]
    pub fn outranks(&self, rank: i32) -> Lanes {
        cast(i32x8::from_array(self.ranks).simd_gt(i32x8::splat(rank)))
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
