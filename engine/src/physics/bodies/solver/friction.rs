//! Coulomb friction for a whole manifold: a drag at its centre, and a twist about one axis.

use super::motion::{Levers, Motions};
use super::prepare::{Sides, inverse_or_zero};
use crate::lanes::{Lanes, MinMax, Vec3Lanes, splat};
use crate::physics::bodies::gather::{self, clamp, sign};
use glam::Vec3;

/// Radians a second. Slower turning has no axis to speak of.
const TURNING_MIN: f32 = 1e-9;

pub struct Friction {
    coefficient: Lanes,
    tangents: [Vec3Lanes; 2],
    drag_levers: [Levers; 2],
    /// One for both tangents, so that a sliding contact drags exactly against its motion.
    drag_mass: Lanes,
    drag: [Lanes; 2],
    twist_axis: Vec3Lanes,
    twist_levers: Levers,
    twist_mass: Lanes,
    twist: Lanes,
}

impl Friction {
    /// `arms` lead from the two bodies' centres to the centre of the manifold.
    #[inline(always)]
    pub fn new(sides: &Sides, arms: [Vec3Lanes; 2], substep: Lanes) -> Self {
        let Sides { manifolds, motions, normal, .. } = sides;
        let tangents = tangents(*normal);
        let drag_levers = [sides.levers(arms, tangents[0]), sides.levers(arms, tangents[1])];
        let response =
            |i: usize, j: usize| motions.turning_response(&drag_levers[i], &drag_levers[j]);
        let greatest = response(0, 0).greater(response(1, 1)) + response(0, 1).abs();
        let twist = gather::vectors(manifolds, |it| it.twist) * substep;
        let twist_axis = twist_axis(sides, twist);
        let twist_levers = sides.twist_levers(twist_axis);
        let drag = gather::vectors(manifolds, |it| it.drag) * substep;
        Self {
            coefficient: gather::numbers(manifolds, |it| it.friction),
            tangents,
            drag_levers,
            drag_mass: inverse_or_zero(motions.linear_response() + greatest),
            drag: [drag.dot(tangents[0]), drag.dot(tangents[1])],
            twist_axis,
            twist_levers,
            twist_mass: inverse_or_zero(motions.turning_response(&twist_levers, &twist_levers)),
            twist: twist.dot(twist_axis),
        }
    }

    #[inline(always)]
    pub fn warm_start(&self, motions: &mut Motions) {
        motions.turn(&self.twist_levers, self.twist);
        self.apply_drag(motions, self.drag);
    }

    /// `load` is the sum of the normal impulses, and `leverage` that of each times its radius.
    #[inline(always)]
    pub fn solve(&mut self, motions: &mut Motions, load: Lanes, leverage: Lanes) {
        let twist = self.twist - self.twist_mass * motions.turning(&self.twist_levers);
        let twist = clamp(twist, self.coefficient * leverage);
        motions.turn(&self.twist_levers, twist - std::mem::replace(&mut self.twist, twist));

        let linear = motions.linear();
        let wanted = |it: usize| {
            let speed = linear.dot(self.tangents[it]) + motions.turning(&self.drag_levers[it]);
            self.drag[it] - self.drag_mass * speed
        };
        let (u, v) = (wanted(0), wanted(1));
        let (size, limit) = ((u * u + v * v).sqrt(), self.coefficient * load);
        let scale = size.simd_gt(limit).select(limit / size, splat(1.0));
        let drag = [u * scale, v * scale];
        self.apply_drag(motions, [drag[0] - self.drag[0], drag[1] - self.drag[1]]);
        self.drag = drag;
    }

    /// One lane's drag and twist.
    #[inline(always)]
    pub fn impulses(&self, lane: usize) -> (Vec3, Vec3) {
        let drag = |it: usize| self.tangents[it].lane(lane) * self.drag[it].as_array()[lane];
        (drag(0) + drag(1), self.twist_axis.lane(lane) * self.twist.as_array()[lane])
    }

    #[inline(always)]
    fn apply_drag(&self, motions: &mut Motions, [u, v]: [Lanes; 2]) {
        motions.push(self.tangents[0] * u + self.tangents[1] * v);
        motions.turn(&self.drag_levers[0], u);
        motions.turn(&self.drag_levers[1], v);
    }
}

/// The normal. But where two dynamic bodies meet at one point, it is the axis about which one
/// turns on the other, so that rolling is resisted too: else a box rocks on a ball for ever.
#[inline(always)]
fn twist_axis(sides: &Sides, last_twist: Vec3Lanes) -> Vec3Lanes {
    let rolls = sides.point_counts.simd_eq(splat(1.0)) & !sides.motions.second_is_anchor();
    if rolls.none() {
        return sides.normal;
    }
    let levers = sides.twist_levers(sides.normal);
    let axis =
        last_twist * sides.motions.turning_response(&levers, &levers) - sides.relative_turning();
    let length = axis.length_squared().sqrt();
    let rolls = rolls & length.simd_gt(splat(TURNING_MIN));
    Vec3Lanes::select(rolls, axis * (splat(1.0) / length), sides.normal)
}

/// Where the reflection that takes the y axis to `normal` takes the other two.
#[inline(always)]
fn tangents(normal: Vec3Lanes) -> [Vec3Lanes; 2] {
    let mirror = Vec3Lanes { y: normal.y + sign(normal.y), ..normal };
    let scaled = mirror * (splat(1.0) / mirror.y.abs());
    [Vec3Lanes::splat(Vec3::X) - scaled * mirror.x, Vec3Lanes::splat(Vec3::Z) - scaled * mirror.z]
}
