//! A walk that goes into the nearest child first, so that what it finds there rules out the rest.

use super::node::Node;
use crate::lanes::{self, LANES, Lanes};
use bytemuck::cast;
use wide::i32x8;

/// A tree that is no larger stays in the L2 cache, where prefetching only costs a fifth of a walk.
const CACHED_BYTES_MAX: usize = 512 << 10;

/// A search for what is nearest, in a measure of its own that is never negative or NaN.
pub trait NearestFirst<'a> {
    /// No more than the distance of anything below each child, and whether that child matters.
    fn distances(&mut self, node: &Node) -> (Lanes, Lanes);

    /// Nothing beyond this matters any more. A negative one ends the search.
    fn cutoff(&self) -> f32;

    /// Takes a node whose children are items.
    fn visit(&mut self, lowest: &'a Node);
}

/// Ties go to the lower slot. With this rank, a search that has a tie at zero can pass over every
/// node that has none lower, and so need not look at all of a heap of things in one place.
#[inline(always)]
pub fn rank_of_slot(slot: u32) -> i32 {
    i32::MAX - slot.cast_signed()
}

#[inline(always)]
pub fn slot_of_rank(rank: i32) -> u32 {
    (i32::MAX - rank).cast_unsigned()
}

/// The root is the last of `nodes`, and the lowest level is the first `lowest_len`.
#[inline]
pub fn walk<'a>(nodes: &'a [Node], lowest_len: usize, search: &mut impl NearestFirst<'a>) {
    match nodes {
        [] => {}
        [only] => search.visit(only),
        [.., root] => walk_below(root, nodes, lowest_len, search),
    }
}

fn walk_below<'a>(
    node: &Node,
    nodes: &'a [Node],
    lowest_len: usize,
    search: &mut impl NearestFirst<'a>,
) {
    const LANE: i32 = LANES as i32 - 1;
    let (distances, chosen) = search.distances(node);
    if size_of_val(nodes) > CACHED_BYTES_MAX {
        for lane in lanes::set_lanes(lanes::to_bits(chosen)) {
            lanes::prefetch(nodes, node.children[lane] as usize);
        }
    }
    // Such floats compare as their bits do. With its lane in the last bits, the least key says
    // which child is next, and nothing has to be sorted.
    let keys =
        cast::<_, i32x8>(distances) & i32x8::splat(!LANE) | i32x8::from([0, 1, 2, 3, 4, 5, 6, 7]);
    let done = i32x8::splat(i32::MAX);
    let mut keys = keys | cast::<_, i32x8>(!chosen) & done;
    loop {
        let key = keys.reduce_min();
        if key > search.cutoff().to_bits().cast_signed() | LANE {
            return;
        }
        keys |= keys.simd_eq(i32x8::splat(key)) & done;
        let child = node.children[(key & LANE) as usize] as usize;
        if child < lowest_len {
            search.visit(&nodes[child]);
        } else {
            walk_below(&nodes[child], nodes, lowest_len, search);
        }
    }
}
