//! From manifolds to the batches that the kernels solve.

use super::bodies::SolverBodies;
use super::chunk::{Batch, Bounce, Chunk, Point, RelaxPoint};
use super::friction::Friction;
use super::input::BatchInput;
use super::schedule::BodyIndices;
use super::softness::Softness;
use super::velocities::VelocityPairs;
use crate::geometry::POINTS_MAX;
use crate::lanes::{self, LANES, Lanes, MinMax, Vec3Lanes, gather, inverse_or_zero, splat};
use crate::memory;
use crate::physics::bodies::detect::ManifoldPage;
use crate::physics::bodies::graph::Address;
use crate::physics::bodies::manifold::Manifold;
use crate::physics::bodies::object::MotionType;

use crate::time::DT;

/// The radius of a real contact's spot, as a share of the smaller body's. Without one, a ball
/// would spin on the floor for ever.
const SPOT_SHARE: f32 = 0.02;
/// Metres. Points this much farther apart than the closest bear no load, and so no friction.
const BEARING_GAP: f32 = 0.005;
/// An impact bounces if it is faster than a fall along its normal for this many ticks, so that
/// bouncing ends.
const BOUNCE_TICKS_MIN: f32 = 0.5;
/// The same for a contact that bears a load, and a fall in any direction, so that a stack is still.
const LOADED_BOUNCE_TICKS_MIN: f32 = 2.0;
/// Metres a second. The same, where there is little gravity.
const BOUNCE_SPEED_MIN: f32 = 0.01;
/// Metres a second. A slower impact without restitution is always left to the springs.
const INELASTIC_SPEED_MIN: f32 = 0.25;

/// How a group takes its tick.
#[derive(Clone, Copy)]
pub struct Pace {
    /// In seconds.
    pub substep: f32,
    /// Those without restitution too.
    pub resolves_all_impacts: bool,
}

/// One point of each of eight manifolds.
#[derive(Clone, Copy, Default)]
struct PointLanes {
    exists: Lanes,
    arm: Vec3Lanes,
    gap: Lanes,
    force: Lanes,
}

impl Chunk {
    /// Leaves the bodies of each batch in `indices`.
    pub fn prepare(
        &mut self,
        indices: &mut Vec<BodyIndices>,
        addresses: &[Address],
        pages: &[ManifoldPage],
        bodies: &SolverBodies,
        index_of: impl Fn(MotionType) -> u32,
        Pace { substep, resolves_all_impacts }: Pace,
    ) {
        let Self { batches, frictions, points, relax_points, bounces } = self;
        let len = addresses.len().div_ceil(LANES);
        let batch_bytes = size_of::<(Batch, Friction, Bounce, [(Point, RelaxPoint); POINTS_MAX])>();
        memory::or_fail_tick(memory::claim(len * batch_bytes));
        empty_with_room(indices, len);
        empty_with_room(batches, len);
        empty_with_room(frictions, len);
        empty_with_room(points, len);
        empty_with_room(relax_points, len);
        bounces.clear();

        // Asked for in a loop that does nothing else, so that their cache misses overlap.
        let (spare, mut edges, mut manifolds) =
            (Manifold::default(), Vec::with_capacity(len * LANES), Vec::with_capacity(len * LANES));
        for address in addresses {
            let (page, index) = (&pages[address.list as usize], address.index as usize);
            lanes::prefetch(std::slice::from_ref(&page.manifolds[index].normal), 0);
            lanes::prefetch(std::slice::from_ref(&page.manifolds[index].points), 0);
            edges.push([MotionType::Dynamic(page.edges[index].first), page.edges[index].second]);
            manifolds.push(&page.manifolds[index]);
        }
        edges.resize(len * LANES, [MotionType::Static; 2]);
        manifolds.resize(len * LANES, &spare);
        for (edges, manifolds) in edges.as_chunks().0.iter().zip(manifolds.as_chunks().0) {
            indices.push([
                gather::each(edges, |it| index_of(it[0])),
                gather::each(edges, |it| index_of(it[1])),
            ]);
            let indices = &indices[indices.len() - 1];
            let input = BatchInput::new(manifolds, indices, bodies);
            self.add_batch(&input, substep);
            if resolves_all_impacts || manifolds.iter().any(|it| it.restitution > 0.0) {
                self.add_bounce(&input, indices, bodies, Pace { substep, resolves_all_impacts });
            }
        }
    }

    #[inline(always)]
    fn add_batch(&mut self, input: &BatchInput, substep: f32) {
        let BatchInput { manifolds, pair, normal, .. } = *input;
        let count = manifolds.iter().fold(0, |most, it| it.point_count.max(most)).into();
        let mut places = [PointLanes::default(); POINTS_MAX];
        (0..count).for_each(|index| places[index] = PointLanes::gather(input, index));
        let places = &places[..count];

        let offset = gather::vectors(manifolds, |it| it.offset);
        let arms = |place: &PointLanes| [place.arm, place.arm + normal * place.gap - offset];
        let center = PointLanes::center(places);
        let [first_arm, second_arm] = arms(&center);
        let spot = first_arm.length_squared().lesser(second_arm.length_squared()).sqrt();
        let first = self.points.len();
        for place in places {
            let jacobian = input.frames.jacobian(arms(place), normal);
            let response = pair.linear_response() + pair.turning_response(&jacobian, &jacobian);
            let mass = inverse_or_zero(response) & place.exists;
            let impulse = (place.force * splat(substep)) & place.exists;
            self.points.push(Point { jacobian, mass, gap: place.gap, impulse });
            let radius = (place.arm - center.arm).length_squared().sqrt();
            let radius = radius.greater(spot * splat(SPOT_SHARE));
            self.relax_points.push(RelaxPoint {
                start_gap: place.gap,
                radius,
                has_pushed: Lanes::ZERO,
            });
        }
        self.frictions.push(Friction::new(input, [first_arm, second_arm], splat(substep)));
        self.batches.push(Batch {
            normal,
            points: first..self.points.len(),
            softness: Softness::of_contacts(pair.inverse_masses(), substep),
            bounce_speed: splat(f32::NEG_INFINITY),
        });
    }

    fn add_bounce(
        &mut self,
        input: &BatchInput,
        indices: &BodyIndices,
        bodies: &SolverBodies,
        Pace { substep, resolves_all_impacts }: Pace,
    ) {
        let (place, restitution) =
            (self.batches.len() - 1, gather::numbers(input.manifolds, |it| it.restitution));
        let gains = VelocityPairs::gather(indices, |body| bodies.gain(body));
        let ([first, second], batch) = (gains.linears(), &mut self.batches[place]);
        let along = first.dot(batch.normal).abs().greater(second.dot(batch.normal).abs());
        let whole = first.length_squared().greater(second.length_squared()).sqrt();
        let load =
            self.points[batch.points.clone()].iter().fold(Lanes::ZERO, |sum, it| sum + it.impulse);
        let fall = load
            .simd_gt(Lanes::ZERO)
            .select(whole * splat(LOADED_BOUNCE_TICKS_MIN), along * splat(BOUNCE_TICKS_MIN));
        let speed = (fall * splat(DT / substep)).greater(splat(BOUNCE_SPEED_MIN));
        let inelastic = speed.greater(splat(if resolves_all_impacts {
            INELASTIC_SPEED_MIN
        } else {
            f32::INFINITY
        }));
        batch.bounce_speed = -restitution.simd_gt(Lanes::ZERO).select(speed, inelastic);
        let is_followed = |lane: usize| indices.iter().any(|side| bodies.is_followed(side[lane]));
        let has_joints =
            (0..LANES).fold(0, |bits, lane| bits | u8::from(is_followed(lane)) << lane);
        self.bounces.push(Bounce {
            batch: place,
            restitution,
            gain: gains.linear().dot(batch.normal),
            has_joints: lanes::from_bits(has_joints),
            has_bounced: Default::default(),
            speeds: Default::default(),
        });
    }
}

impl PointLanes {
    #[inline(always)]
    fn gather(BatchInput { manifolds, point_counts, .. }: &BatchInput, index: usize) -> Self {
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

/// A body with very many contacts makes as many chunks of one batch, which must stay small.
fn empty_with_room<T>(list: &mut Vec<T>, room: usize) {
    list.clear();
    list.reserve_exact(room);
}
