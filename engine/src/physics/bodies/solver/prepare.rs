//! From manifolds to the batches that the kernels solve.

use super::chunk::{Batch, Bounce, Chunk, Note, Point};
use super::friction::Friction;
use super::motion::{Levers, Motions, SeatPairs};
use super::seats::Seats;
use crate::lanes::{LANES, Lanes, MinMax, Vec3Lanes, splat};
use crate::memory;
use crate::physics::bodies::detect::{Address, Page};
use crate::physics::bodies::gather::{self, Axes};
use crate::physics::bodies::manifold::{Manifold, POINTS_MAX};
use crate::physics::bodies::party::Role;
use std::array::from_fn;

/// The radius of a real contact's spot, as a share of the smaller body's. Without one, a ball
/// would spin on the floor for ever.
const SPOT_SHARE: f32 = 0.02;
/// Metres. Points this much farther apart than the closest bear no load, and so no friction.
const BEARING_GAP: f32 = 0.005;

/// Eight manifolds, with the bodies on their two sides.
pub struct Sides<'a> {
    pub manifolds: &'a [Manifold; LANES],
    pub motions: Motions,
    pub normal: Vec3Lanes,
    pub point_counts: Lanes,
    frames: [Axes; 2],
}

/// One point of each of eight manifolds.
#[derive(Clone, Copy, Default)]
struct Place {
    exists: Lanes,
    arm: Vec3Lanes,
    gap: Lanes,
    force: Lanes,
}

impl Chunk {
    pub fn prepare(&mut self, addresses: &[Address], pages: &[Page], seats: &Seats, substep: f32) {
        let Self { batches, frictions, points, notes, bounces } = self;
        let len = addresses.len().div_ceil(LANES);
        let batch_bytes = size_of::<(Batch, Friction, Bounce, [(Point, Note); POINTS_MAX])>();
        memory::or_fail_tick(memory::claim(len * batch_bytes));
        empty_with_room(batches, len);
        empty_with_room(frictions, len);
        empty_with_room(points, len);
        empty_with_room(notes, len);
        bounces.clear();

        // Copied in a loop that does nothing else, so that their cache misses overlap.
        let (mut links, mut manifolds) =
            (Vec::with_capacity(len * LANES), Vec::with_capacity(len * LANES));
        for address in addresses {
            let (page, index) = (&pages[address.list as usize], address.index as usize);
            links.push((page.links[index].first, page.links[index].second));
            manifolds.push(page.manifolds[index]);
        }
        links.resize(len * LANES, (seats.of(Role::Still), Role::Still));
        manifolds.resize(len * LANES, Manifold::default());
        for (links, manifolds) in links.as_chunks().0.iter().zip(manifolds.as_chunks().0) {
            let pairs = [gather::each(links, |it| it.0), gather::each(links, |it| seats.of(it.1))];
            self.add_batch(manifolds, pairs, seats, substep);
        }
    }

    #[inline(always)]
    fn add_batch(
        &mut self,
        manifolds: &[Manifold; LANES],
        pairs: SeatPairs,
        seats: &Seats,
        substep: f32,
    ) {
        let sides = Sides::new(manifolds, &pairs, seats);
        let Sides { motions, normal, .. } = sides;
        let count = manifolds.iter().fold(0, |most, it| it.point_count.max(most)).into();
        let mut places = [Place::default(); POINTS_MAX];
        (0..count).for_each(|index| places[index] = Place::gather(&sides, index));
        let places = &places[..count];

        let offset = gather::vectors(manifolds, |it| it.offset);
        let arms = |place: &Place| [place.arm, place.arm + normal * place.gap - offset];
        let center = Place::center(places);
        let [first_arm, second_arm] = arms(&center);
        let spot = first_arm.length_squared().lesser(second_arm.length_squared()).sqrt();
        let first = self.points.len();
        for place in places {
            let levers = sides.levers(arms(place), normal);
            let response = motions.linear_response() + motions.turning_response(&levers, &levers);
            let mass = inverse_or_zero(response) & place.exists;
            let impulse = (place.force * splat(substep)) & place.exists;
            self.points.push(Point { levers, mass, gap: place.gap, impulse });
            let radius = (place.arm - center.arm).length_squared().sqrt();
            let radius = radius.greater(spot * splat(SPOT_SHARE));
            self.notes.push(Note { start_gap: place.gap, radius, has_pushed: Lanes::ZERO });
        }
        self.frictions.push(Friction::new(&sides, [first_arm, second_arm], splat(substep)));
        self.batches.push(Batch { seats: pairs, normal, points: first..self.points.len() });
        if manifolds.iter().any(|it| it.restitution > 0.0) {
            self.add_bounce(&sides, seats, substep);
        }
    }

    fn add_bounce(&mut self, sides: &Sides, seats: &Seats, substep: f32) {
        let batch = self.batches.len() - 1;
        let Batch { seats: pairs, normal, points } = &self.batches[batch];
        let (points, parting) = (&self.points[points.clone()], sides.motions.linear().dot(*normal));
        let closing = |point: &Point| -(parting + sides.motions.turning(&point.levers));
        let gain = Motions::gather(pairs, |seat| seats.gain(seat)).linear().dot(*normal);
        self.bounces.push(Bounce {
            batch,
            restitution: gather::numbers(sides.manifolds, |it| it.restitution),
            closing: from_fn(|index| points.get(index).map_or(Lanes::ZERO, closing)),
            acceleration: -gain / splat(substep),
            has_bounced: 0,
        });
    }
}

impl<'a> Sides<'a> {
    #[inline(always)]
    fn new(manifolds: &'a [Manifold; LANES], pairs: &SeatPairs, seats: &Seats) -> Self {
        Self {
            manifolds,
            motions: Motions::gather(pairs, |seat| seats.velocities[seat as usize]),
            normal: gather::vectors(manifolds, |it| it.normal),
            point_counts: gather::numbers(manifolds, |it| it.point_count.into()),
            frames: [frames(&pairs[0], seats), frames(&pairs[1], seats)],
        }
    }

    /// For an impulse along `direction`, at the point that `arms` lead to from the two centres.
    #[inline(always)]
    pub fn levers(&self, [first, second]: [Vec3Lanes; 2], direction: Vec3Lanes) -> Levers {
        Levers {
            first: self.frames[0].to_local(first.cross(direction)),
            second: self.frames[1].to_local(second.cross(direction)),
        }
    }

    #[inline(always)]
    pub fn twist_levers(&self, axis: Vec3Lanes) -> Levers {
        Levers { first: self.frames[0].to_local(axis), second: self.frames[1].to_local(axis) }
    }

    /// The second's angular velocity less the first's, in the world's frame.
    #[inline(always)]
    pub fn relative_turning(&self) -> Vec3Lanes {
        let [first, second] = self.motions.spins();
        self.frames[1].to_world(second) - self.frames[0].to_world(first)
    }
}

impl Place {
    #[inline(always)]
    fn gather(Sides { manifolds, point_counts, .. }: &Sides, index: usize) -> Self {
        Self {
            exists: point_counts.simd_gt(splat(index as f32)),
            arm: gather::vectors(manifolds, |it| it.points[index].arm),
            gap: gather::numbers(manifolds, |it| it.points[index].gap),
            force: gather::numbers(manifolds, |it| it.points[index].force),
        }
    }

    /// The mean of those that may bear a load.
    #[inline(always)]
    fn center(places: &[Self]) -> Self {
        if let [only] = places {
            return *only;
        }
        let gap = |place: &Self| place.exists.select(place.gap, splat(f32::MAX));
        let closest = places.iter().map(gap).fold(splat(f32::MAX), Lanes::lesser);
        let (mut sum, mut weights) = (Self::default(), Lanes::ZERO);
        for place in places {
            let lifted = place.gap.greater(Lanes::ZERO) - closest.greater(Lanes::ZERO);
            let weight = (splat(1.0) - lifted * splat(1.0 / BEARING_GAP)).greater(Lanes::ZERO);
            let weight = weight & place.exists;
            sum.arm += place.arm * weight;
            sum.gap += place.gap * weight;
            weights += weight;
        }
        let scale = inverse_or_zero(weights);
        Self { arm: sum.arm * scale, gap: sum.gap * scale, ..sum }
    }
}

#[inline(always)]
fn frames(side: &[u32; LANES], seats: &Seats) -> Axes {
    let frames = gather::each(side, |seat| &seats.frames[*seat as usize]);
    Axes([
        gather::vectors(&frames, |frame| frame.x_axis),
        gather::vectors(&frames, |frame| frame.y_axis),
        gather::vectors(&frames, |frame| frame.z_axis),
    ])
}

#[inline(always)]
pub fn inverse_or_zero(number: Lanes) -> Lanes {
    (splat(1.0) / number) & number.simd_gt(splat(f32::MIN_POSITIVE))
}

/// A body with very many contacts makes as many chunks of one batch, which must stay small.
fn empty_with_room<T>(list: &mut Vec<T>, room: usize) {
    list.clear();
    list.reserve_exact(room);
}
