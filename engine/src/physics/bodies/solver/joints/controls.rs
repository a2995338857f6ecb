//! What acts along a free row of eight joints: a spring, a motor and two limits.

use super::block::Row;
use crate::lanes::{Lanes, MinMax, clamp, splat};
use crate::physics::bodies::joints::SPRING_ANGLE_MAX;
use crate::physics::bodies::solver::softness::Softness;

#[derive(Default)]
pub struct Controls {
    /// Each times the length of a substep, and so is `motor_max`.
    pub stiffness: Lanes,
    pub damping: Lanes,
    pub rest: Lanes,
    pub motor_speed: Lanes,
    pub motor_max: Lanes,
    /// Infinite where there is none.
    pub limits: [Lanes; 2],
    /// Of the spring, the motor, and the lower and the upper limit. A limit's is never negative.
    pub impulses: [Lanes; 4],
}

impl Controls {
    #[inline(always)]
    pub fn impulse(&self) -> Lanes {
        let [spring, motor, lower, upper] = self.impulses;
        (spring + motor) + (lower - upper)
    }

    /// Returns the change in the row's impulse. It pushes with `softness`, and relaxes without.
    #[inline(always)]
    pub fn solve(
        &mut self,
        row: &Row,
        speed: Lanes,
        substep: f32,
        softness: Option<&Softness>,
    ) -> Lanes {
        let mut total = Lanes::ZERO;
        let mut set = |impulse: &mut Lanes, sign: f32, wanted: &dyn Fn(Lanes, Lanes) -> Lanes| {
            let new = wanted(*impulse, (speed + total * row.response) * splat(sign));
            total += (new - std::mem::replace(impulse, new)) * splat(sign);
        };
        let [spring, motor, lower, upper] = &mut self.impulses;
        if softness.is_some() {
            // A spring that is too fast for a substep acts from where that will end, which damps it.
            let resisting = self.stiffness * splat(substep);
            let is_fast =
                (resisting * row.response).simd_gt(splat(SPRING_ANGLE_MAX * SPRING_ANGLE_MAX));
            let damping = self.damping + (resisting & is_fast);
            set(spring, 1.0, &|impulse, speed| {
                let wanted = self.stiffness * (self.rest - row.position) - damping * speed;
                impulse + (wanted - impulse) / (Lanes::ONE + damping * row.response)
            });
        }
        set(motor, 1.0, &|impulse, speed| {
            clamp(impulse + row.mass * (self.motor_speed - speed), self.motor_max)
        });
        for (impulse, sign, limit) in [(lower, 1.0, self.limits[0]), (upper, -1.0, self.limits[1])]
        {
            let gap = (row.position - limit) * splat(sign);
            let (allowed, firmness) = match softness {
                Some(softness) => softness.at_gap(gap, splat(1.0 / substep)),
                None => (gap.greater(Lanes::ZERO) * splat(1.0 / substep), Lanes::ONE),
            };
            let drift = softness.map_or(Lanes::ZERO, |_| row.drift * splat(sign));
            set(impulse, sign, &|impulse, speed| {
                ((impulse - row.mass * (speed + drift + allowed)) * firmness).greater(Lanes::ZERO)
            });
        }
        total
    }
}
