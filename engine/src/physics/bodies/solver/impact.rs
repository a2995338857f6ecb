//! Bounces. Before each substep, the contacts that will strike in it do so, at the moment when they
//! meet, one after another until none is left.
//!
//! Each is an impact of just two bodies, by Poisson's law. So it keeps exactly the energy that its
//! restitution says, in any order, and a blow passes down a row of balls as it does in a cradle.

use super::chunk::{Bounce, Chunk, Point, measure_gaps, sweep};
use super::schedule::ChunkRows;
use super::velocities::VelocityPairs;
use crate::geometry::POINTS_MAX;
use crate::lanes::{Lanes, MinMax, Vec3Lanes, splat};

/// Sweeps over the points that strike together. A box that lands flat then leaves flat.
const SWEEPS: usize = 8;
/// Metres. Points this near to the surface strike together with the first.
const TOGETHER_GAP: f32 = 5e-4;
/// Metres a second. Joints that take less than this from a rebound have passed it on.
const SETTLED_SPEED: f32 = 1e-3;

/// When and where eight manifolds strike.
struct Impacts {
    /// Seconds into the substep. Zero for a manifold that does not strike.
    time: Lanes,
    /// For each point, whether it takes part.
    strikes: [Lanes; POINTS_MAX],
    /// What the parting speed has gained by then.
    gain: Lanes,
}

impl Chunk {
    /// Says whether anything struck.
    pub fn bounce(&mut self, [velocities, shifts]: [ChunkRows; 2], substep: f32) -> bool {
        let mut has_struck = false;
        for bounce in &mut self.bounces {
            let (place, batch) = (bounce.batch, &self.batches[bounce.batch]);
            let points = &mut self.points[batch.points.clone()];
            let relax_points = &mut self.relax_points[batch.points.clone()];
            let before = VelocityPairs::load(velocities, place);
            let (mut speeds, mut slowest) = ([Lanes::ZERO; POINTS_MAX], Lanes::ZERO);
            for (speed, point) in speeds.iter_mut().zip(&*points) {
                *speed = before.linear().dot(batch.normal) + before.turning(&point.jacobian);
                slowest = slowest.lesser(*speed);
            }
            if (slowest - bounce.gain.abs() * splat(1.5)).simd_lt(batch.bounce_speed).none() {
                continue;
            }
            let mut shifted = VelocityPairs::load(shifts, place);
            measure_gaps(&shifted, batch.normal, points, relax_points);
            let Some(impacts) = bounce.impacts(points, speeds, batch.bounce_speed, substep) else {
                continue;
            };

            let mut pair = before;
            let impulses = impacts.resolve(&mut pair, batch.normal, points, bounce.restitution);
            let is_held = bounce.has_joints & bounce.restitution.simd_gt(Lanes::ZERO);
            bounce.has_bounced = impacts.strikes.map(|strikes| strikes & is_held);
            let (mut load, mut leverage) = (Lanes::ZERO, Lanes::ZERO);
            for (impulse, relax) in impulses.into_iter().zip(&mut *relax_points) {
                relax.has_pushed |= impulse.simd_gt(Lanes::ZERO);
                load += impulse;
                leverage += impulse * relax.radius;
            }
            self.frictions[place].strike(&mut pair, load, leverage);
            shifted.delay(&before, &pair, impacts.time);
            measure_gaps(&shifted, batch.normal, points, relax_points);
            pair.store(velocities, place);
            shifted.store(shifts, place);
            has_struck = true;
        }
        has_struck
    }

    /// Notes how fast the points of bodies with joints leave their bounces. Says whether any do.
    pub fn note_rebounds(&mut self, velocities: ChunkRows) -> bool {
        let mut has_any = false;
        for bounce in self.bounces.iter_mut().filter(|it| it.has_rebounds()) {
            let (batch, pair) =
                (&self.batches[bounce.batch], VelocityPairs::load(velocities, bounce.batch));
            for (speed, point) in bounce.speeds.iter_mut().zip(&self.points[batch.points.clone()]) {
                *speed = pair.linear().dot(batch.normal) + pair.turning(&point.jacobian);
            }
            has_any = true;
        }
        has_any
    }

    /// Gives them back what joints have taken of those speeds. Says whether that was much.
    pub fn restore_rebounds(&mut self, velocities: ChunkRows) -> bool {
        let mut was_much = false;
        for bounce in self.bounces.iter().filter(|it| it.has_rebounds()) {
            let batch = &self.batches[bounce.batch];
            let (mut pair, points) = (
                VelocityPairs::load(velocities, bounce.batch),
                &mut self.points[batch.points.clone()],
            );
            let impulses = with_own_impulses(points, |points| {
                sweep(&mut pair, batch.normal, points, |index, point, speed| {
                    (point.mass * (bounce.speeds[index] - speed)) & bounce.has_bounced[index]
                });
            });
            pair.store(velocities, bounce.batch);
            was_much |= points
                .iter()
                .zip(impulses)
                .any(|(point, it)| it.simd_gt(point.mass * splat(SETTLED_SPEED)).any());
        }
        was_much
    }

    pub fn forget_rebounds(&mut self) {
        self.bounces.iter_mut().for_each(|it| it.has_bounced = Default::default());
    }
}

impl Bounce {
    fn has_rebounds(&self) -> bool {
        self.has_bounced.iter().any(|it| it.any())
    }
    #[inline(always)]
    fn impacts(
        &self,
        points: &[Point],
        speeds: [Lanes; POINTS_MAX],
        bounce_speed: Lanes,
        substep: f32,
    ) -> Option<Impacts> {
        // A velocity is that of the middle of the substep that it was last moved by.
        let gain_by = |time: Lanes| self.gain * (time * splat(1.0 / substep) + splat(0.5));
        let is_fast = |point: &Point, speed: Lanes, time| {
            (speed + gain_by(time)).simd_lt(bounce_speed) & point.mass.simd_gt(Lanes::ZERO)
        };
        let mut first = splat(f32::MAX);
        for (point, speed) in points.iter().zip(speeds) {
            let closing = -(speed + self.gain);
            let time = point.gap.greater(Lanes::ZERO) / closing;
            let strikes = closing.simd_gt(Lanes::ZERO) & is_fast(point, speed, time);
            first = strikes.select(first.lesser(time), first);
        }
        let happens = first.simd_lt(splat(substep));
        let (time, mut strikes) = (first & happens, [Lanes::ZERO; POINTS_MAX]);
        for (index, point) in points.iter().enumerate() {
            let gap = point.gap + (speeds[index] + self.gain) * time;
            strikes[index] =
                happens & gap.simd_le(splat(TOGETHER_GAP)) & is_fast(point, speeds[index], time);
        }
        // Bodies with joints bounce as the substep begins, or those that are not struck would run ahead.
        let time = time & !self.has_joints;
        happens.any().then(|| Impacts { time, strikes, gain: gain_by(time) })
    }
}

impl Impacts {
    /// Stops the points, and gives them a share of that impulse again. Returns the whole of each.
    #[inline(always)]
    fn resolve(
        &self,
        pair: &mut VelocityPairs,
        normal: Vec3Lanes,
        points: &mut [Point],
        restitution: Lanes,
    ) -> [Lanes; POINTS_MAX] {
        with_own_impulses(points, |points| {
            for _ in 0..if points.len() == 1 { 1 } else { SWEEPS } {
                sweep(pair, normal, points, |index, point, speed| {
                    (point.impulse - point.mass * (speed + self.gain)) & self.strikes[index]
                });
            }
            sweep(pair, normal, points, |_, point, _| point.impulse * (Lanes::ONE + restitution));
        })
    }
}

/// Sets aside the impulses that the points bear loads with during `work`, and returns its own.
#[inline(always)]
fn with_own_impulses(points: &mut [Point], work: impl FnOnce(&mut [Point])) -> [Lanes; POINTS_MAX] {
    let mut impulses = [Lanes::ZERO; POINTS_MAX];
    let mut exchange = |points: &mut [Point]| {
        points
            .iter_mut()
            .zip(&mut impulses)
            .for_each(|(point, it)| std::mem::swap(&mut point.impulse, it));
    };
    exchange(points);
    work(points);
    exchange(points);
    impulses
}
