//! One search for eight askers that are close together, each in a lane.
//!
//! A lane keeps its nearest points as sorted *keys*: the high bits of a squared distance, and in
//! the low bits which point it is. So a point is put in its place by minima and maxima, with no
//! branch. Keys are only roughly in order, so a lane keeps at least one more than it needs. If that
//! one is clearly too far, the others hold the answer, and are then measured exactly.

use super::shortlist::{Found, Quota, length, widened};
use crate::geometry::{Aabb, WrappingBox};
use crate::lanes::{self, LANES, Lanes, MinMax, Vec3Lanes, WordPack, gather, splat};
use crate::space::bvh::{Bvh, Leaf, NearestFirst, Node};
use bytemuck::cast;
use glam::Vec3;
use smallvec::SmallVec;
use std::array::from_fn;
use wide::u32x8;

/// Askers that need more nodes of the lowest level than this are better off searching alone.
const NODES_MAX: usize = 128;
/// The bits of a key that give the node and the lane of its point.
const PLACE: u32 = (NODES_MAX * LANES - 1) as u32;
/// What such a node counts as in a budget.
const NODE_STEPS: usize = 4;

/// `N` is how many keys a lane keeps, which is more than the quota.
pub struct Packet<'a, const N: usize> {
    keys: [u32x8; N],
    centers: Vec3Lanes,
    /// The askers' own, which they pass over.
    slots: WordPack,
    /// Squared, as are the two below.
    cutoffs: Lanes,
    /// The greatest of those.
    cutoff: f32,
    radius_cutoff: f32,
    /// Round the askers.
    bounds: Aabb,
    /// A point that is less than this from the middle of `bounds` is nearest in a straight line.
    straight_reach: Vec3,
    space: &'a WrappingBox,
    quota: Quota,
    visited: SmallVec<[&'a Node; NODES_MAX]>,
    steps: usize,
}

impl<'a, const N: usize> Packet<'a, N> {
    /// Calls `answer` for each of up to eight `askers`, whose items are their slots. It is given
    /// `None` for one that has to search alone. Returns the steps that it took.
    pub fn search(
        tree: &'a Bvh,
        space: &'a WrappingBox,
        askers: &[Leaf],
        quota: Quota,
        mut answer: impl FnMut(&Leaf, Option<&[Found]>),
    ) -> usize {
        let mut packet = Self::new(space, &from_fn(|it| askers[it.min(askers.len() - 1)]), quota);
        tree.search_nearest_first(&mut packet);
        if packet.cutoff < 0.0 {
            askers.iter().for_each(|asker| answer(asker, None));
            return packet.steps;
        }
        let (mut lists, lens) = packet.measure();
        for ((asker, list), len) in askers.iter().zip(&mut lists).zip(lens) {
            let sure = (len < N as u32).then(|| {
                let list = &mut list[..len as usize];
                if !list.is_sorted() {
                    list.sort_unstable();
                }
                let beyond = list.iter().rev().take_while(|it| it.distance() > quota.radius);
                &list[..(list.len() - beyond.count()).min(quota.k)]
            });
            answer(asker, sure);
        }
        packet.steps
    }

    #[inline(always)]
    fn new(space: &'a WrappingBox, askers: &[Leaf; LANES], quota: Quota) -> Self {
        let bounds = Aabb::enclosing(askers.map(|it| Aabb { center: it.center, half: Vec3::ZERO }));
        let radius_cutoff = quota.cutoff_squared();
        Self {
            keys: [u32x8::MAX; N],
            centers: gather::vectors(askers, |it| it.center),
            slots: gather::each(askers, |it| it.item),
            cutoffs: splat(radius_cutoff),
            cutoff: radius_cutoff,
            radius_cutoff,
            bounds,
            straight_reach: space.wrap.period_or_infinity() * 0.49 - bounds.half,
            space,
            quota,
            visited: SmallVec::new(),
            steps: 0,
        }
    }

    /// The lanes in which a key may be within the cutoff.
    #[inline(always)]
    fn is_near(&self, keys: u32x8) -> u32x8 {
        keys.simd_le(cast::<_, u32x8>(self.cutoffs) | u32x8::splat(PLACE))
    }

    /// The keys of each of a node's points.
    #[inline(always)]
    fn keys_of(&self, node: &Node, squared: impl Fn(Vec3Lanes) -> Lanes) -> [u32x8; LANES] {
        let (mut keys, first) = ([u32x8::MAX; LANES], (self.visited.len() * LANES) as u32);
        for (lane, key) in keys.iter_mut().enumerate() {
            let bits: u32x8 = cast(squared(Vec3Lanes::splat(node.bounds.center.lane(lane))));
            let is_own: u32x8 = cast(lanes::equals(&self.slots, node.children[lane]));
            *key = bits & u32x8::splat(!PLACE) | u32x8::splat(first + lane as u32) | is_own;
        }
        if !node.used().all() {
            keys[node.lanes().end..].fill(u32x8::MAX);
        }
        keys
    }

    /// For each lane, the points that may be within its cutoff, and how many those are.
    #[inline(always)]
    fn measure(&self) -> ([[Found; N]; LANES], WordPack) {
        let (mut lists, mut lens) = ([[Found::default(); N]; LANES], u32x8::ZERO);
        for (rank, keys) in self.keys.iter().enumerate() {
            let is_near = self.is_near(*keys);
            if is_near.none() {
                break;
            }
            lens -= is_near;
            let places = (*keys & is_near & u32x8::splat(PLACE)).to_array();
            let points = gather::each(&places, |it| {
                (self.visited[*it as usize / LANES], *it as usize % LANES)
            });
            let centers = gather::vectors(&points, |(node, lane)| node.bounds.center.lane(*lane));
            let offsets = self.space.offsets_between(self.centers, centers);
            let distances: [f32; LANES] = from_fn(|lane| length(offsets.lane(lane)));
            for ((list, (node, lane)), distance) in lists.iter_mut().zip(points).zip(distances) {
                list[rank] = Found::new(distance, node.children[lane]);
            }
        }
        (lists, lens.to_array())
    }
}

impl<'a, const N: usize> NearestFirst<'a> for Packet<'a, N> {
    #[inline(always)]
    fn distances(&mut self, node: &Node) -> (Lanes, Lanes) {
        self.steps += 1;
        (self.space.gaps_squared(&self.bounds, &node.bounds), node.used())
    }

    #[inline(always)]
    fn cutoff(&self) -> f32 {
        self.cutoff
    }

    #[inline(always)]
    fn visit(&mut self, lowest: &'a Node) {
        self.steps += NODE_STEPS;
        if self.steps > NODES_MAX * NODE_STEPS {
            self.cutoff = -1.0;
            return;
        }
        let apart = (lowest.bounds.center - Vec3Lanes::splat(self.bounds.center)).map(Lanes::abs);
        let is_straight = apart.zip(Vec3Lanes::splat(self.straight_reach), Lanes::simd_lt);
        let offered = if (is_straight.x & is_straight.y & is_straight.z).all() {
            self.keys_of(
                lowest,
                #[inline(always)]
                |point| (point - self.centers).length_squared(),
            )
        } else {
            self.keys_of(
                lowest,
                #[inline(always)]
                |point| {
                    let offsets = self.space.offsets_between(self.centers, point);
                    offsets.length_squared().lesser(splat(f32::INFINITY))
                },
            )
        };
        if self.is_near(offered.into_iter().fold(u32x8::MAX, u32x8::min)).none() {
            return;
        }
        self.visited.push(lowest);
        let mut keys = self.keys;
        for mut key in offered {
            for kept in &mut keys {
                (*kept, key) = (key.min(*kept), key.max(*kept));
            }
        }
        self.keys = keys;
        let last = cast(self.keys[self.quota.k - 1] | u32x8::splat(PLACE));
        self.cutoffs = widened(last).lesser(splat(self.radius_cutoff));
        self.cutoff = f32::from_bits(cast::<_, u32x8>(self.cutoffs).reduce_max());
    }
}
