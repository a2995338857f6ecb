//! Coulomb friction for a whole manifold: a drag at its centre, and a twist about one axis.

use super::input::BatchInput;
use super::velocities::{AngularJacobian, VelocityPairs};
use crate::lanes::{Lanes, MinMax, Vec3Lanes, clamp, gather, inverse_or_zero, sign, splat};
use crate::time::DT;
use glam::Vec3;

/// Radians a second. Slower turning has no axis to speak of.
const TURNING_MIN: f32 = 1e-9;
/// Metres. A contact this near to straight under both centres travels over neither body.
const CENTRED_MAX: f32 = 1e-3;

pub struct Friction {
    coefficient: Lanes,
    tangents: [Vec3Lanes; 2],
    drag_jacobians: [AngularJacobian; 2],
    /// One for both tangents, so that a sliding contact drags exactly against its motion.
    drag_mass: Lanes,
    drag: [Lanes; 2],
    twist_axis: Vec3Lanes,
    twist_jacobian: AngularJacobian,
    twist_mass: Lanes,
    twist: Lanes,
}

impl Friction {
    /// `arms` lead from the two bodies' centres to the centre of the manifold.
    #[inline(always)]
    pub fn new(input: &BatchInput, arms: [Vec3Lanes; 2], substep: Lanes) -> Self {
        let BatchInput { manifolds, pair, normal, .. } = input;
        let (tangents, arms) = (tangents(*normal), at_mid_tick(input, arms));
        let drag_jacobians =
            [input.frames.jacobian(arms, tangents[0]), input.frames.jacobian(arms, tangents[1])];
        let response =
            |i: usize, j: usize| pair.turning_response(&drag_jacobians[i], &drag_jacobians[j]);
        let greatest = response(0, 0).greater(response(1, 1)) + response(0, 1).abs();
        let twist = gather::vectors(manifolds, |it| it.twist) * substep;
        let twist_axis = twist_axis(input, twist);
        let twist_jacobian = input.frames.twist_jacobian(twist_axis);
        let drag = gather::vectors(manifolds, |it| it.drag) * substep;
        Self {
            coefficient: gather::numbers(manifolds, |it| it.friction),
            tangents,
            drag_jacobians,
            drag_mass: inverse_or_zero(pair.linear_response() + greatest),
            drag: [drag.dot(tangents[0]), drag.dot(tangents[1])],
            twist_axis,
            twist_jacobian,
            twist_mass: inverse_or_zero(pair.turning_response(&twist_jacobian, &twist_jacobian)),
            twist: twist.dot(twist_axis),
        }
    }

    #[inline(always)]
    pub fn warm_start(&self, pair: &mut VelocityPairs) {
        pair.turn(&self.twist_jacobian, self.twist);
        self.apply_drag(pair, self.drag);
    }

    /// `load` is the sum of the normal impulses, and `leverage` that of each times its radius.
    #[inline(always)]
    pub fn solve(&mut self, pair: &mut VelocityPairs, load: Lanes, leverage: Lanes) {
        let twist = self.twist - self.twist_mass * pair.turning(&self.twist_jacobian);
        let twist = clamp(twist, self.coefficient * leverage);
        pair.turn(&self.twist_jacobian, twist - std::mem::replace(&mut self.twist, twist));

        let linear = pair.linear();
        let wanted = |it: usize| {
            let speed = linear.dot(self.tangents[it]) + pair.turning(&self.drag_jacobians[it]);
            self.drag[it] - self.drag_mass * speed
        };
        let (u, v) = (wanted(0), wanted(1));
        let (size, limit) = ((u * u + v * v).sqrt(), self.coefficient * load);
        let scale = size.simd_gt(limit).select(limit / size, splat(1.0));
        let drag = [u * scale, v * scale];
        self.apply_drag(pair, [drag[0] - self.drag[0], drag[1] - self.drag[1]]);
        self.drag = drag;
    }

    /// The same for an impact, whose impulses are its own and are not kept.
    #[inline(always)]
    pub fn strike(&mut self, pair: &mut VelocityPairs, load: Lanes, leverage: Lanes) {
        let kept = (std::mem::take(&mut self.drag), std::mem::take(&mut self.twist));
        self.solve(pair, load, leverage);
        (self.drag, self.twist) = kept;
    }

    /// One lane's drag and twist.
    #[inline(always)]
    pub fn impulses(&self, lane: usize) -> (Vec3, Vec3) {
        let drag = |it: usize| self.tangents[it].lane(lane) * self.drag[it].as_array()[lane];
        (drag(0) + drag(1), self.twist_axis.lane(lane) * self.twist.as_array()[lane])
    }

    #[inline(always)]
    fn apply_drag(&self, pair: &mut VelocityPairs, [u, v]: [Lanes; 2]) {
        pair.push(self.tangents[0] * u + self.tangents[1] * v);
        pair.turn(&self.drag_jacobians[0], u);
        pair.turn(&self.drag_jacobians[1], v);
    }
}

/// The arms as they will be half a tick on. With those of its start, a turntable would carry a
/// body along the tangent, and so outwards. The contact travels over the body that it is further
/// off centre on.
#[inline(always)]
fn at_mid_tick(input: &BatchInput, [first, second]: [Vec3Lanes; 2]) -> [Vec3Lanes; 2] {
    let flat = |vector: Vec3Lanes| vector - input.normal * vector.dot(input.normal);
    let weights = [flat(first).length_squared(), flat(second).length_squared()];
    let whole = weights[0] + weights[1] + splat(CENTRED_MAX * CENTRED_MAX);
    let travel = flat(input.pair.linear()) * (splat(0.5 * DT) / whole);
    [first + travel * weights[0], second - travel * weights[1]]
}

/// The normal. But where two dynamic bodies meet at one point, it is the axis about which one
/// turns on the other, so that rolling is resisted too: else a box rocks on a ball for ever.
#[inline(always)]
fn twist_axis(input: &BatchInput, last_twist: Vec3Lanes) -> Vec3Lanes {
    let rolls = input.point_counts.simd_eq(splat(1.0)) & !input.pair.second_is_immovable();
    if rolls.none() {
        return input.normal;
    }
    let jacobian = input.frames.twist_jacobian(input.normal);
    let [first, second] = input.frames.angular_velocities(&input.pair);
    let axis = last_twist * input.pair.turning_response(&jacobian, &jacobian) - (second - first);
    let length = axis.length_squared().sqrt();
    let rolls = rolls & length.simd_gt(splat(TURNING_MIN));
    Vec3Lanes::select(rolls, axis * (splat(1.0) / length), input.normal)
}

/// Where the reflection that takes the y axis to `normal` takes the other two.
#[inline(always)]
fn tangents(normal: Vec3Lanes) -> [Vec3Lanes; 2] {
    let mirror = Vec3Lanes { y: normal.y + sign(normal.y), ..normal };
    let scaled = mirror * (splat(1.0) / mirror.y.abs());
    [Vec3Lanes::splat(Vec3::X) - scaled * mirror.x, Vec3Lanes::splat(Vec3::Z) - scaled * mirror.z]
}
