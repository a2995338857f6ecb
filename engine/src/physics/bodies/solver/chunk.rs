//! The contact solver's kernels, over a run of manifolds of one colour.
//!
//! Each pass reads only the lists that it needs, from front to back: large piles wait on memory.

use super::friction::Friction;
use super::schedule::ChunkRows;
use super::softness::Softness;
use super::velocities::{AngularJacobian, VelocityPairs};
use crate::geometry::POINTS_MAX;
use crate::lanes::{LANES, Lanes, MinMax, Vec3Lanes, splat};
use crate::physics::bodies::manifold::Manifold;
use crate::physics::bodies::stiffness::lasting;
use std::ops::Range;

/// Sweeps over the points of a face as it relaxes. One leaves it rocking, and parting for good.
const RELAX_SWEEPS: usize = 2;
#[derive(Default)]
pub struct Chunk {
    pub batches: Vec<Batch>,
    /// One for each batch.
    pub frictions: Vec<Friction>,
    pub points: Vec<Point>,
    /// One for each point.
    pub relax_points: Vec<RelaxPoint>,
    pub bounces: Vec<Bounce>,
}

/// Eight manifolds. A lane without one joins the row of all that is still to itself.
pub struct Batch {
    pub normal: Vec3Lanes,
    pub points: Range<usize>,
    pub softness: Softness,
    /// A point that parts more slowly than this, which is negative, is left to bounce.
    pub bounce_speed: Lanes,
}

/// A lane whose manifold has fewer points has no mass here.
pub struct Point {
    pub jacobian: AngularJacobian,
    /// The impulse that changes the speed along the normal by 1 m/s.
    pub mass: Lanes,
    pub gap: Lanes,
    /// Of the present substep.
    pub impulse: Lanes,
}

/// The part of a point that pushing does not need.
pub struct RelaxPoint {
    pub start_gap: Lanes,
    /// Metres from the centre of friction, at which it resists a twist.
    pub radius: Lanes,
    pub has_pushed: Lanes,
}

/// For a batch whose impacts are resolved one by one.
pub struct Bounce {
    pub batch: usize,
    pub restitution: Lanes,
    /// What gravity and forces add to the parting speed in a substep.
    pub gain: Lanes,
    /// The lanes in which either body has a joint.
    pub has_joints: Lanes,
    /// The points of those that have just bounced, and the speeds that joints must leave them.
    pub has_bounced: [Lanes; POINTS_MAX],
    pub speeds: [Lanes; POINTS_MAX],
}

impl Chunk {
    /// Applies the impulses that the last tick ended with.
    pub fn warm_start(&mut self, velocities: ChunkRows) {
        for (place, (batch, friction)) in self.batches.iter().zip(&self.frictions).enumerate() {
            let mut pair = VelocityPairs::load(velocities, place);
            let mut total = Lanes::ZERO;
            for point in &self.points[batch.points.clone()] {
                pair.turn(&point.jacobian, point.impulse);
                total += point.impulse;
            }
            pair.push(batch.normal * total);
            friction.warm_start(&mut pair);
            pair.store(velocities, place);
        }
    }

    /// Stops the bodies closing by more than their gaps, and pushes overlapping ones apart.
    pub fn push(&mut self, velocities: ChunkRows, substep: f32) {
        let rate = splat(1.0 / substep);
        for (place, batch) in self.batches.iter().enumerate() {
            let mut pair = VelocityPairs::load(velocities, place);

            let points = &mut self.points[batch.points.clone()];
            sweep(&mut pair, batch.normal, points, |_, point, speed| {
                let (allowed, firmness) = batch.softness.at_gap(point.gap, rate);
                (point.impulse - point.mass * (speed + allowed)) * firmness
            });
            pair.store(velocities, place);
        }
    }

    /// After the bodies have moved by `shifts`: takes back the speed that pushing gave them, so
    /// that it never becomes energy, and applies friction.
    pub fn relax(&mut self, [velocities, shifts]: [ChunkRows; 2], substep: f32) {
        let rate = splat(1.0 / substep);
        for (place, (batch, friction)) in self.batches.iter().zip(&mut self.frictions).enumerate() {
            let points = &mut self.points[batch.points.clone()];
            let relax_points = &mut self.relax_points[batch.points.clone()];
            measure_gaps(&VelocityPairs::load(shifts, place), batch.normal, points, relax_points);

            let mut pair = VelocityPairs::load(velocities, place);
            for _ in 0..points.len().min(RELAX_SWEEPS) {
                sweep(&mut pair, batch.normal, points, |_, point, speed| {
                    let change = point.mass * (speed + point.gap.greater(Lanes::ZERO) * rate);
                    point.impulse - (change & !speed.simd_lt(batch.bounce_speed))
                });
            }
            let (mut load, mut leverage) = (Lanes::ZERO, Lanes::ZERO);
            for (point, relax) in points.iter().zip(relax_points) {
                relax.has_pushed |= point.impulse.simd_gt(Lanes::ZERO);
                load += point.impulse;
                leverage += point.impulse * relax.radius;
            }
            friction.solve(&mut pair, load, leverage);
            pair.store(velocities, place);
        }
    }

    /// Leaves in the manifold at `index` the forces that the next tick starts from.
    #[inline]
    pub fn report(&self, index: usize, substep: f32, manifold: &mut Manifold) {
        let (batch, lane) = (index / LANES, index % LANES);
        let rate = 1.0 / substep;
        // One that a float cannot hold is forgotten, or no save could hold it either.
        let force = |impulse: f32| Some(impulse * rate).filter(|it| it.is_finite()).unwrap_or(0.0);
        let first = self.batches[batch].points.start;
        for index in 0..manifold.point_count.into() {
            manifold.points[index].force =
                force(self.points[first + index].impulse.as_array()[lane]);
            manifold.is_touching = manifold.is_touching
                || self.relax_points[first + index].has_pushed.as_array()[lane].to_bits() != 0;
        }
        let load: f32 = manifold.points().iter().map(|point| point.force).sum();
        manifold.load = lasting(manifold.load, load.min(f32::MAX));
        let (drag, twist) = self.frictions[batch].impulses(lane);
        (manifold.drag, manifold.twist) = (drag.map(force), twist.map(force));
    }
}

#[inline(always)]
pub fn measure_gaps(
    shifts: &VelocityPairs,
    normal: Vec3Lanes,
    points: &mut [Point],
    relax_points: &[RelaxPoint],
) {
    let parted = shifts.linear().dot(normal);
    for (point, relax) in points.iter_mut().zip(relax_points) {
        point.gap = relax.start_gap + (parted + shifts.turning(&point.jacobian));
    }
}

/// Gives each point in turn the impulse that `wanted` finds from its parting speed, or none if that
/// would pull.
#[inline(always)]
pub fn sweep(
    pair: &mut VelocityPairs,
    normal: Vec3Lanes,
    points: &mut [Point],
    wanted: impl Fn(usize, &Point, Lanes) -> Lanes,
) {
    let (linear_speed, response) = (pair.linear().dot(normal), pair.linear_response());
    let mut total = Lanes::ZERO;
    for (index, point) in points.iter_mut().enumerate() {
        let speed = (linear_speed + total * response) + pair.turning(&point.jacobian);
        let impulse = wanted(index, point, speed).greater(Lanes::ZERO);
        let change = impulse - std::mem::replace(&mut point.impulse, impulse);
        pair.turn(&point.jacobian, change);
        total += change;
    }
    pair.push(normal * total);
}
