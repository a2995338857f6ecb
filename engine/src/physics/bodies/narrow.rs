//! Manifolds for pairs of solids, eight pairs of one kind at a time.
//!
//! A pair that is apart but closing is first moved to where it will meet, and its manifold is made
//! there, with the distance added to its gaps. These are speculative contacts: a fast body is
//! stopped exactly at the surface, and one that only passes close by is left alone.

use super::manifold::{Manifold, ManifoldPoint};
use super::object::{CollisionObject, MARGIN};
use crate::geometry::{
    Approach, ImpactLanes, ManifoldLanes, POINTS_MAX, PairKind, PairLanes, Separation,
};
use crate::lanes::{self, LANES, Lanes, MinMax, Vec3Lanes, gather, splat};
use crate::physics::contacts::CONTACT_DISTANCE;
use glam::Vec3;
use std::array::from_fn;

const CAST_STEPS_MAX: usize = 8;
/// Metres. A pair this close has met. Stopping any sooner would tilt the normal of a glancing blow.
const MET_GAP: f32 = 2e-4;

pub type Pair<'a> = [&'a CollisionObject; 2];

/// The pairs of a list that may touch in this tick.
pub struct Meetings {
    batches: Vec<SpeculativeContacts>,
    /// For each pair that does, its batch times eight, plus its lane.
    lanes: Vec<Option<u32>>,
}

impl Meetings {
    pub fn of(pairs: &[Pair]) -> Self {
        let mut by_kind: Vec<Vec<u32>> = Vec::new();
        for (place, [first, second]) in (0..).zip(pairs) {
            let kind = PairKind::of(&first.solid.shape, &second.solid.shape) as usize;
            if kind >= by_kind.len() {
                by_kind.resize_with(kind + 1, || Vec::with_capacity(pairs.len()));
            }
            by_kind[kind].push(place);
        }
        let mut batches = Vec::with_capacity(pairs.len() / LANES + by_kind.len());
        let mut lanes = vec![None; pairs.len()];
        for places in by_kind.iter().flat_map(|places| places.chunks(LANES)) {
            let batch = from_fn(|lane| pairs[places[lane.min(places.len() - 1)] as usize]);
            let Some(contacts) = SpeculativeContacts::of(&batch) else { continue };
            let exists = lanes::to_bits(contacts.exists) & lanes::live_lanes(places.len(), 0);
            for lane in lanes::set_lanes(exists) {
                lanes[places[lane] as usize] = Some((batches.len() * LANES + lane) as u32);
            }
            batches.push(contacts);
        }
        Self { batches, lanes }
    }

    /// In the list, in ascending order.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        (0..self.lanes.len()).filter(|place| self.lanes[*place].is_some())
    }

    /// Of the `pair` at `place` in the list, if it may touch.
    #[inline(always)]
    pub fn manifold(&self, place: usize, pair: Pair) -> Option<Manifold> {
        let lane = self.lanes[place]? as usize;
        Some(self.batches[lane / LANES].manifold(lane % LANES, pair))
    }
}

/// Eight pairs, each where it meets, or else where it is found to pass by.
struct SpeculativeContacts {
    /// Those that come within the margin.
    exists: Lanes,
    /// At the start of the tick.
    start_gap: Lanes,
    /// As if each had come straight along its normal.
    offset: Vec3Lanes,
    points: ManifoldLanes,
}

impl SpeculativeContacts {
    #[inline(always)]
    fn of(pairs: &[Pair; LANES]) -> Option<Self> {
        let shapes =
            PairLanes::gather(&gather::each(pairs, |[a, b]| [&a.solid.shape, &b.solid.shape]));
        let start = gather::vectors(pairs, |[a, b]| a.offset_to(b));
        let path = gather::vectors(pairs, |[a, b]| b.path - a.path);
        let swing = gather::numbers(pairs, |[a, b]| a.swing + b.swing);
        let approach = Approach {
            gap_aimed: swing,
            gap_enough: swing + splat(MET_GAP),
            steps_max: CAST_STEPS_MAX,
        };
        let ImpactLanes { time, separation, start_gap, gap_max } =
            shapes.cast(start, path, approach);
        let gap_max = gap_max + splat(MARGIN);
        let exists = separation.gap.simd_le(gap_max);
        if exists.none() {
            return None;
        }
        let offset = start + path * time;
        let mut points = shapes.manifold(offset, separation, gap_max);
        let lead = (-path.dot(points.normal)).greater(Lanes::ZERO) * time;
        points.gaps = points.gaps.map(|gap| gap + lead);
        Some(Self { exists, start_gap, offset: offset + points.normal * lead, points })
    }

    #[inline(always)]
    fn manifold(&self, lane: usize, [first, second]: Pair) -> Manifold {
        let number = |lanes: &Lanes| lanes.as_array()[lane];
        let (normal, gap) = (self.points.normal.lane(lane), number(&self.start_gap));
        let (apart, offset) = (Separation { gap, normal }, self.offset.lane(lane));
        let (a, b) = (first.solid.shape, second.solid.shape);
        let count = number(&self.points.count) as u8;

        let (mut points, mut sum) = ([ManifoldPoint::default(); POINTS_MAX], Vec3::ZERO);
        for (index, point) in points.iter_mut().enumerate().take(count.into()) {
            (point.arm, point.gap) =
                (self.points.arms[index].lane(lane), number(&self.points.gaps[index]));
            sum += point.arm + normal * (point.gap - 0.5 * point.gap.min(CONTACT_DISTANCE));
        }
        let is_touching = gap.max(number(&self.points.distance_max)) <= CONTACT_DISTANCE
            || apart.is_within(CONTACT_DISTANCE, a, b, offset);
        let middle = match count {
            0 if is_touching => apart.midpoint(a, b, offset),
            _ => sum / f32::from(count.max(1)),
        };
        Manifold {
            ids: [first.id.to_bits(), second.id.to_bits()],
            normal,
            offset,
            place: second.solid.center + (second.remainder + middle - offset),
            gap,
            friction: 0.5 * first.friction + 0.5 * second.friction,
            restitution: first.restitution.max(second.restitution),
            point_count: if first.filter.pushes(second.filter) { count } else { 0 },
            is_touching,
            points,
            ..Manifold::default()
        }
    }
}
