//! How many substeps a contact or a joint needs.
//!
//! The solver treats both as springs, whose frequency is a fixed share of the rate of substeps. So
//! one gives by its load over the lighter body's mass, whatever the size of the bodies, and twice
//! the substeps make a quarter of that.

use super::manifold::Manifold;
use super::object::CollisionObject;
use crate::time::DT;
use std::f32::consts::TAU;

/// The share of the thinner body that a contact may give by under a lasting load,
const GIVE_SHARE: f32 = 0.03;
/// and while a light body stops a heavy one.
const CRUSH_SHARE: f32 = 0.1;
/// An impact is *hard* if it covers more than this share of the thinner body in a tick,
const HARD_SHARE: f32 = 0.5;
/// or if the body that strikes is more than so many times as heavy as the other,
const HARD_MASS_RATIO: f32 = 2.0;
/// and faster than this, in metres a second. Springs would turn such an impact into a bounce, so
/// it takes at least one doubling, with which the solver resolves impacts one by one.
const HARD_SPEED_MIN: f32 = 1.0;
/// Before its load is known, a contact or a joint is made ready for so many times the weight of
/// its heavier body.
pub const WEIGHTS_EXPECTED: f32 = 4.0;
/// Metres a second squared. No more of a body's approach than this is put down to its weight.
const GRAVITY_MAX: f32 = 10.0;
/// The share of the way to the present load that a lasting one goes in a tick.
const LASTING_RATE: f32 = 1.0 / 16.0;
/// A contact is uneven if one body is more than so many times as heavy as the other.
pub const UNEVEN_MASS_RATIO: f32 = 30.0;
pub const DOUBLINGS_MAX: u8 = 9;

#[derive(Clone, Copy)]
pub struct Spring {
    /// Radians of its natural frequency in each substep.
    pub angle: f32,
    pub damping_ratio: f32,
}

impl Spring {
    /// At a quarter of a turn, a tall stack never stops shaking. The damping is so far past
    /// critical that being pushed out of an overlap is never a bounce.
    pub const CONTACT: Self = Self { angle: TAU * (1.0 / 6.0), damping_ratio: 10.0 };
    /// Stiffer, so that a pile is not pressed through its floor.
    pub const IMMOVABLE_CONTACT: Self = Self { angle: TAU * 0.25, ..Self::CONTACT };
    /// Softer, because a heavy body on a light one would never stop rocking.
    pub const UNEVEN_CONTACT: Self = Self { angle: TAU * (1.0 / 12.0), ..Self::CONTACT };
    /// As stiff as a long chain stays calm at.
    pub const JOINT: Self = Self { angle: TAU * 0.25, damping_ratio: 2.0 };

    /// How often `substeps` must be doubled for its frequency, squared, to reach `wanted`.
    #[inline]
    pub fn doublings(self, substeps: u32, wanted: f32) -> u8 {
        let frequency = substeps as f32 * (self.angle / DT);
        let (mut reached, mut doublings) = (frequency * frequency, 0);
        while reached < wanted && doublings < DOUBLINGS_MAX {
            (reached, doublings) = (4.0 * reached, doublings + 1);
        }
        doublings
    }
}

#[inline]
pub fn contact_doublings(
    manifold: &Manifold,
    [first, second]: [&CollisionObject; 2],
    substeps: u32,
) -> u8 {
    let thickness = |it: &CollisionObject| 2.0 * it.solid.shape.inner_radius();
    // Of each, towards the other.
    let speeds = [first.path, -second.path].map(|path| path.dot(manifold.normal) * (1.0 / DT));
    let (spring, thickness, speed, mass_ratio) = if second.inverse_mass == 0.0 {
        (Spring::IMMOVABLE_CONTACT, thickness(first), speeds[0], 0.0)
    } else {
        let (a, b) = (first.inverse_mass, second.inverse_mass);
        let (speed, ratio) = if a == b {
            (speeds[0].max(speeds[1]), 1.0)
        } else if a < b {
            (speeds[0], b / a)
        } else {
            (speeds[1], a / b)
        };
        let spring =
            if ratio > UNEVEN_MASS_RATIO { Spring::UNEVEN_CONTACT } else { Spring::CONTACT };
        (spring, thickness(first).min(thickness(second)), speed, ratio)
    };
    let expected = WEIGHTS_EXPECTED * (1.0 + mass_ratio) * GRAVITY_MAX.min(speed * (1.0 / DT));
    let pressure = expected.max(manifold.load * (first.inverse_mass + second.inverse_mass));
    // It is the damping that stops a blow.
    let blow = speed.max(0.0)
        * (mass_ratio - 1.0).max(0.0)
        * (0.5 / (Spring::CONTACT.damping_ratio * CRUSH_SHARE));
    let inverse = 1.0 / thickness;
    let closing = speeds[0] + speeds[1];
    // No body may pass another within a substep, or it would strike what is behind that first.
    let passing = if mass_ratio > 0.0 { closing.max(0.0) * spring.angle } else { 0.0 };
    let fastest = blow.max(passing);
    let wanted = (pressure * (1.0 / GIVE_SHARE)).max(fastest * fastest * inverse) * inverse;
    let is_hard = closing * DT > HARD_SHARE * thickness
        || mass_ratio > HARD_MASS_RATIO && speed > HARD_SPEED_MIN;
    spring.doublings(substeps, wanted).max(u8::from(is_hard && closing > HARD_SPEED_MIN))
}

/// Follows `present` slowly, and down only to twice that, so that the substeps do not waver.
#[inline]
pub fn lasting(load: f32, present: f32) -> f32 {
    load + (load.max(present).min(2.0 * present) - load) * LASTING_RATE
}
