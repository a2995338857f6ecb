//! An index of solids, for rays. A solid is known by its slot.
//!
//! A ray has no layer, so a leaf has no use for a mask. That word holds the radius of a sphere
//! instead, which can then be tested from its leaf alone. It saves a quarter of a ray's time.

use super::budget::Meter;
use super::bvh::{Bvh, Leaf, NearestFirst, Node, Proxy, Split, rank_of_slot, slot_of_rank};
use crate::error::Result;
use crate::geometry::{Aabb, Filter, Line, ROUNDING, RayHit, RayLeg, Shape, Slabs, Solid};
use crate::lanes::{self, LANES, Lanes};
use glam::DVec3;

/// What an exact test of one solid counts as in a budget.
const CAST_STEPS: usize = 6;
/// In place of a radius, for any other shape. As a float it is NaN, which every ray may cross.
const NO_SPHERE: u32 = u32::MAX;

#[derive(Default)]
pub struct SolidIndex {
    /// Its items are places in `solids`.
    tree: Bvh,
    solids: Vec<IndexedSolid>,
}

/// It takes one cache line, because they are read in no order.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct IndexedSolid {
    pub slot: u32,
    pub solid: Solid,
    pub layer: u32,
}

/// Which hits a ray wants.
#[derive(Clone, Copy)]
pub struct RayFilter {
    /// Metres along the whole ray.
    pub max_distance: f32,
    pub mask: u32,
    /// The slot of a solid that it passes through.
    pub exclude: Option<u32>,
}

/// Where a ray meets a solid.
pub struct SolidHit {
    pub slot: u32,
    pub place: RayHit,
}

impl SolidHit {
    pub fn distance(&self) -> f32 {
        self.place.distance as f32
    }

    /// Of two at one distance, the lower slot is nearer, and after that `self`.
    #[must_use]
    pub fn nearer(self, other: Self) -> Self {
        let key = |hit: &Self| (hit.distance(), hit.slot);
        if key(&other) < key(&self) { other } else { self }
    }
}

impl SolidIndex {
    pub const ITEM_BYTES: usize = size_of::<IndexedSolid>() + Bvh::KEPT_ITEM_BYTES;

    /// `fill` is given an empty list.
    pub fn rebuild(&mut self, fill: impl FnOnce(&mut Vec<IndexedSolid>)) {
        self.solids.clear();
        fill(&mut self.solids);
        let leaves = self.solids.iter().enumerate();
        let leaves = leaves.map(|(item, it)| Leaf { center: it.solid.center, item: item as u32 });
        self.tree.arrange(self.solids.len(), leaves, Split::Guessed);
        self.tree.enclose(|leaves, place| {
            if let Some(ahead) = leaves.get(place + 2 * LANES) {
                lanes::prefetch(&self.solids, ahead.item as usize);
            }
            let IndexedSolid { slot, solid, layer } = self.solids[leaves[place].item as usize];
            let mask = match solid.shape {
                Shape::Sphere { radius } => radius.to_bits(),
                Shape::OrientedBox { .. } | Shape::Capsule { .. } => NO_SPHERE,
            };
            let filter = Filter { layer, mask, is_sensor: false };
            Proxy::new(bounds_for_rays(solid), filter).ranked(rank_of_slot(slot))
        });
    }

    /// The first hit on one leg of a ray. It may be a rounding beyond the filter's distance.
    pub fn first_on_leg(
        &self,
        leg: &RayLeg,
        filter: &RayFilter,
        meter: &mut Meter,
    ) -> Result<Option<SolidHit>> {
        let (shift, reach) = (DVec3::ZERO, leg.reach(filter.max_distance));
        let mut search = RaySearch {
            solids: &self.solids,
            leg,
            filter,
            shift,
            slabs: leg.slabs(shift),
            line: leg.line(shift),
            reach,
            first: None,
            steps: CAST_STEPS,
        };
        self.tree.search_nearest_first(&mut search);
        leg.shifts(&self.tree.bounds(), search.reach, |shift| {
            (search.shift, search.slabs, search.line) = (shift, leg.slabs(shift), leg.line(shift));
            self.tree.search_nearest_first(&mut search);
        });
        meter.spend(search.steps)?;
        Ok(search.first)
    }
}

/// A ray takes a box's rotation at unit length and in 64 bits, which [`Solid::bounds`] does not.
#[inline]
fn bounds_for_rays(solid: Solid) -> Aabb {
    match solid.shape {
        Shape::Sphere { .. } | Shape::Capsule { .. } => solid.bounds(),
        Shape::OrientedBox { half, rotation } => {
            let rotation = rotation / rotation.length_squared().sqrt();
            let exact = Solid { shape: Shape::OrientedBox { half, rotation }, ..solid };
            exact.bounds().grown(half.element_sum() * ROUNDING)
        }
    }
}

struct RaySearch<'a> {
    solids: &'a [IndexedSolid],
    leg: &'a RayLeg,
    filter: &'a RayFilter,
    /// Of the images that are being searched.
    shift: DVec3,
    slabs: Slabs,
    line: Line,
    /// Metres along the leg.
    reach: f32,
    first: Option<SolidHit>,
    steps: usize,
}

impl NearestFirst<'_> for RaySearch<'_> {
    #[inline(always)]
    fn distances(&mut self, node: &Node) -> (Lanes, Lanes) {
        self.steps += 1;
        let (distances, mut chosen) = self.slabs.enter(&node.bounds, self.reach);
        if let Some(first) = self.first.as_ref().filter(|it| it.place.distance == 0.0) {
            chosen &= node.outranks(rank_of_slot(first.slot));
        }
        (distances, chosen & node.in_layers(self.filter.mask))
    }

    #[inline(always)]
    fn cutoff(&self) -> f32 {
        self.reach
    }

    #[inline(always)]
    fn visit(&mut self, lowest: &Node) {
        let (distances, chosen) = self.distances(lowest);
        // Half of the rays that enter a sphere's box miss the sphere.
        let crossed = self.line.may_cross(lowest.bounds.center, bytemuck::cast(lowest.masks));
        for lane in lanes::set_lanes(lanes::to_bits(chosen) & crossed) {
            if distances.as_array()[lane] <= self.reach {
                self.cast(lowest, lane);
            }
        }
    }
}

impl RaySearch<'_> {
    #[inline(never)]
    fn cast(&mut self, lowest: &Node, lane: usize) {
        self.steps += CAST_STEPS;
        let Proxy { bounds: Aabb { center, .. }, mask, rank, .. } = lowest.child(lane);
        let slot = slot_of_rank(rank);
        let solid = match mask {
            NO_SPHERE => self.solids[lowest.children[lane] as usize].solid,
            radius => Solid { center, shape: Shape::Sphere { radius: f32::from_bits(radius) } },
        };
        if Some(slot) != self.filter.exclude
            && let Some(place) = self.leg.cast(&solid, self.shift)
        {
            let hit = SolidHit { slot, place };
            self.reach = self.reach.min(self.leg.reach(hit.distance()));
            self.first = self.first.take().into_iter().chain([hit]).reduce(SolidHit::nearer);
        }
    }
}
