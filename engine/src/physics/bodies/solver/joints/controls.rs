//! What acts along a free row of eight joints: a spring, a motor and two limits.

use super::block::Row;
use crate::components::JointKind;
use crate::lanes::{LANES, Lanes, MinMax, clamp, gather, splat};
use crate::physics::bodies::joints::{IndexedJoint, JointForces, JointInput, SPRING_ANGLE_MAX};
use crate::physics::bodies::solver::softness::Softness;

#[derive(Clone, Copy)]
pub enum Pass<'a> {
    Push(&'a Softness),
    Relax,
}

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
    /// The impulses of the present substep.
    pub spring: Lanes,
    pub motor: Lanes,
    /// Those of the limits, which are never negative.
    pub stops: [Lanes; 2],
}

impl Controls {
    /// One for each free row: the coordinate, and then a ball joint's swing.
    pub fn of(joints: &[JointInput; LANES], substep: f32) -> Vec<Self> {
        let number =
            |each: &dyn Fn(&IndexedJoint) -> f32| gather::numbers(joints, |it| each(it.indexed));
        let impulse = |each: &dyn Fn(&JointForces) -> f32| {
            gather::numbers(joints, |it| each(&it.state.forces) * substep)
        };
        let limit = |side: usize| {
            let open = [f32::NEG_INFINITY, f32::INFINITY][side];
            number(&|it| if it.joint.has_limits() { it.joint.limits[side] } else { open })
        };
        let coordinate = || Self {
            stiffness: number(&|it| it.joint.stiffness * substep),
            damping: number(&|it| it.joint.damping * substep),
            rest: number(&|it| {
                if it.joint.kind == JointKind::Distance { it.joint.length } else { it.joint.target }
            }),
            motor_speed: number(&|it| it.joint.motor_speed),
            motor_max: number(&|it| it.joint.motor_max * substep),
            limits: [limit(0), limit(1)],
            spring: impulse(&|it| it.spring),
            motor: impulse(&|it| it.motor),
            stops: [impulse(&|it| it.limits[0]), impulse(&|it| it.limits[1])],
        };
        let swing = || Self {
            limits: [
                splat(f32::NEG_INFINITY),
                number(&|it| if it.joint.swing > 0.0 { it.joint.swing } else { f32::INFINITY }),
            ],
            stops: [Lanes::ZERO, impulse(&|it| it.swing)],
            ..Self::default()
        };
        let first = &joints[0].indexed.joint;
        // Within a class, either all have free rows or none has.
        if first.swing == 0.0 && !first.controls_coordinate() {
            return Vec::new();
        }
        let has_swing = joints.iter().any(|it| it.indexed.joint.swing > 0.0);
        [coordinate()].into_iter().chain(has_swing.then(swing)).collect()
    }
    /// Whether it has limits or a spring, which tell one whole turn from the next.
    pub fn counts_turns(&self) -> Lanes {
        self.limits[1].simd_lt(splat(f32::INFINITY)) | self.stiffness.simd_gt(Lanes::ZERO)
    }
    #[inline(always)]
    pub fn impulse(&self) -> Lanes {
        (self.spring + self.motor) + (self.stops[0] - self.stops[1])
    }

    /// Returns the change in the row's impulse.
    #[inline(always)]
    pub fn solve(&mut self, row: &Row, speed: Lanes, substep: f32, pass: Pass) -> Lanes {
        let mut total = Lanes::ZERO;
        let mut set = |impulse: &mut Lanes, sign: f32, wanted: &dyn Fn(Lanes, Lanes) -> Lanes| {
            let new = wanted(*impulse, (speed + total * row.response) * splat(sign));
            total += (new - std::mem::replace(impulse, new)) * splat(sign);
        };
        let Self { spring, motor, stops: [lower, upper], .. } = self;
        if let Pass::Push(_) = pass {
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
            let rate = splat(1.0 / substep);
            let (drift, (allowed, firmness)) = match pass {
                Pass::Push(softness) => (row.drift * splat(sign), softness.at_gap(gap, rate)),
                Pass::Relax => (Lanes::ZERO, (gap.greater(Lanes::ZERO) * rate, Lanes::ONE)),
            };
            set(impulse, sign, &|impulse, speed| {
                ((impulse - row.mass * (speed + drift + allowed)) * firmness).greater(Lanes::ZERO)
            });
        }
        total
    }
}
