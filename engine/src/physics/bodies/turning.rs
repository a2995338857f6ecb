//! How a body turns when nothing acts on it.

use glam::{DQuat, Quat, Vec3};

/// Radians. Up to this half angle, four terms of a series are as exact as an `f32`.
const SERIES_ANGLE_MAX: f32 = 0.3;
/// Radians. Steps of tumbling no larger than this keep the energy within a thousandth.
const TUMBLE_ANGLE_MAX: f32 = 0.1;
const TUMBLE_STEPS_MAX: f32 = 32.0;
/// A body that tumbles too fast for those steps is slowed, rather than gain more energy than this.
const ENERGY_GAIN_MAX: f32 = 1.01;

/// By `turn`, an axis in the world's frame times an angle.
#[inline(always)]
pub fn turned(rotation: Quat, turn: Vec3) -> Quat {
    if turn == Vec3::ZERO {
        return rotation;
    }
    let turned = exp(turn) * rotation;
    // One step of Newton's towards unit length, which is all that rounding needs.
    turned * (1.5 - 0.5 * turned.length_squared())
}

/// The rotation of a body with unequal radii of gyration after `seconds`, and its angular velocity
/// then, in its own frame. It keeps its angular momentum and its energy, so that velocity wanders.
///
/// The motion is split into a steady turn about the momentum, and turns about the body's own axes
/// of least and greatest inertia (McLachlan, 1993). That is exact for a rod or a disc, and for
/// any other shape its error does not add up.
pub fn tumbled(rotation: Quat, angular: Vec3, gyration: Vec3, seconds: f32) -> (Quat, Vec3) {
    let inertia = (gyration / gyration.max_element()).map(|it| it * it);
    let [least, greatest] = [gyration.min_position(), gyration.max_position()];
    let steady_rate = 1.0 / inertia[3 - least - greatest];
    let own_rates = 1.0 / inertia - steady_rate;
    let start = rotation.inverse() * angular * inertia;

    let is_symmetric = own_rates[least] == 0.0 || own_rates[greatest] == 0.0;
    let energy = |momentum: Vec3| momentum.dot(momentum / inertia);
    // From what is conserved, because steps whose number wavered would let the energy drift.
    let momentum_max =
        (inertia * energy(start)).min(Vec3::splat(start.length_squared())).map(f32::sqrt);
    let angle =
        if is_symmetric { 0.0 } else { (own_rates.abs() * momentum_max).max_element() * seconds };
    let steps = (angle / TUMBLE_ANGLE_MAX).ceil().clamp(1.0, TUMBLE_STEPS_MAX);
    let (mut own_turn, mut momentum) = (Quat::IDENTITY, start);
    for _ in 0..steps as usize {
        for (axis, share) in [(greatest, 0.5), (least, 1.0), (greatest, 0.5)] {
            let angle = own_rates[axis] * momentum[axis] * (share * seconds / steps);
            if angle != 0.0 {
                let step = exp(Vec3::AXES[axis] * angle);
                (own_turn, momentum) = (own_turn * step, step.inverse() * momentum);
            }
        }
    }
    let gain = energy(momentum) / energy(start);
    let momentum = if gain > ENERGY_GAIN_MAX { momentum / gain.sqrt() } else { momentum };
    (turned(rotation * own_turn, rotation * start * (steady_rate * seconds)), momentum / inertia)
}

#[inline(always)]
fn exp(turn: Vec3) -> Quat {
    let squared = 0.25 * turn.length_squared();
    if squared > SERIES_ANGLE_MAX * SERIES_ANGLE_MAX {
        return large_exp(turn);
    }
    let series = |[a, b, c]: [f32; 3]| 1.0 - squared * (a - squared * (b - squared * c));
    let sinc = series([1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0]);
    Quat::from_vec4((turn * (0.5 * sinc)).extend(series([0.5, 1.0 / 24.0, 1.0 / 720.0])))
}

#[cold]
fn large_exp(turn: Vec3) -> Quat {
    DQuat::from_scaled_axis(turn.as_dvec3()).as_quat()
}
