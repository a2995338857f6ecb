//! The contact between two solids, and what it carries from tick to tick.

use super::object::MotionType;
use super::turning::turned;
use crate::entity::EntityId;
use crate::geometry::{POINTS_MAX, Separation};
use crate::physics::contacts::{CONTACT_DISTANCE, Contact};
use glam::{Quat, Vec3};
use std::array::from_fn;

/// The cosine of 25°. A normal that has turned further in one tick belongs to another contact.
const SAME_NORMAL_MIN: f32 = 0.9;
/// A face keeps its arms until one has moved by this share of the face's width,
const HELD_SHARE: f32 = 0.1;
/// or its normal has turned by this many radians. Both are more than a loaded stack sways.
const HELD_ANGLE: f32 = 0.05;
/// The same on a still immovable, which does not sway: if it turns, it is meant to.
const HELD_ANGLE_ON_IMMOVABLE: f32 = 1e-3;
/// Radians in a tick. Held arms do not follow a slower turn.
const TURN_MIN: f32 = 5e-5;

/// Between a dynamic body, the *first*, and a dynamic body of a higher slot or an immovable.
///
/// The solver gathers these from all over, so what it reads comes first, in whole cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Manifold {
    /// From the first to the second.
    pub normal: Vec3,
    /// From the first's centre to the second's.
    pub offset: Vec3,
    /// Newtons of friction on the second.
    pub drag: Vec3,
    /// Newton metres of friction on the second.
    pub twist: Vec3,
    pub friction: f32,
    pub restitution: f32,
    /// Newtons along the normal, without the brief blows.
    pub load: f32,
    /// None for a sensor, for boxes that only graze, and at a seam.
    pub point_count: u8,
    /// Kept while it is free, because a pile whose order of solving changes never quite settles.
    pub colour: Option<u8>,
    /// Whether it counts as a contact: it was within a centimetre, or it pushed.
    pub is_touching: bool,
    pub points: [ManifoldPoint; POINTS_MAX],
    /// The bits of the two ids.
    pub ids: [u64; 2],
    /// Where in the world the contact is reported.
    pub place: Vec3,
    /// Metres between the solids at the start of the tick.
    pub gap: f32,
}

const _: () = assert!(size_of::<Manifold>() == 192);

#[derive(Clone, Copy, Debug, Default)]
pub struct ManifoldPoint {
    /// From the first's centre to its surface.
    pub arm: Vec3,
    /// Metres along the normal to the second's surface.
    pub gap: f32,
    /// Newtons along the normal.
    pub force: f32,
}

impl Manifold {
    /// Manifolds are kept in this order: by the first's slot, then the second's.
    #[inline]
    pub fn key(&self) -> u64 {
        self.ids[0] << 32 | u64::from(self.ids[1] as u32)
    }

    #[inline]
    pub fn points(&self) -> &[ManifoldPoint] {
        &self.points[..self.point_count.into()]
    }

    /// Starts from the forces of the last tick. Each old point hands its force to the nearest new
    /// one, which needs no names for features, and keeps the sum when points come and go. `turn` gives
    /// the angle that both turn by in a tick, about an axis.
    #[inline]
    pub fn inherit(&mut self, old: &Self, second: MotionType, turn: impl FnOnce(Vec3) -> f32) {
        if old.ids != self.ids || self.point_count == 0 {
            return;
        }
        (self.colour, self.load) = (old.colour, old.load);
        if old.normal.dot(self.normal) < SAME_NORMAL_MIN {
            return;
        }
        (self.drag, self.twist) = (old.drag, old.twist);
        let mut heirs = [0; POINTS_MAX];
        for (heir, old) in heirs.iter_mut().zip(old.points()) {
            *heir = self.nearest_point(old.arm);
            self.points[*heir].force += old.force;
        }
        let angle = match second {
            MotionType::Dynamic(_) => HELD_ANGLE,
            MotionType::Static => HELD_ANGLE_ON_IMMOVABLE,

            MotionType::Kinematic(_) => return,
        };
        if self.has_barely_moved(old, heirs, angle) {
            self.points =
                from_fn(|it| ManifoldPoint { gap: self.points[heirs[it]].gap, ..old.points[it] });
            (self.normal, self.offset) = (old.normal, old.offset);
            self.turn_about_normal(turn(self.normal));
        }
    }

    /// A turntable would throw off what it carried by old arms.
    #[inline]
    fn turn_about_normal(&mut self, angle: f32) {
        if angle.abs() > TURN_MIN {
            let turn = turned(Quat::IDENTITY, self.normal * angle);
            self.offset = turn * self.offset;
            self.points.iter_mut().for_each(|point| point.arm = turn * point.arm);
        }
    }

    #[inline]
    fn nearest_point(&self, arm: Vec3) -> usize {
        let mut nearest = (0, f32::INFINITY);
        for (index, point) in self.points().iter().enumerate() {
            let distance = point.arm.distance_squared(arm);
            nearest = if distance < nearest.1 { (index, distance) } else { nearest };
        }
        nearest.0
    }

    /// Whether two faces lie on each other so nearly as they did that the old normal and arms can
    /// be kept. Contacts give a little, and if the arms followed that, a tall stack would buckle
    /// under its own weight as a rubber column does. Rigid boxes do not.
    #[inline]
    fn has_barely_moved(&self, old: &Self, heirs: [usize; POINTS_MAX], angle: f32) -> bool {
        if self.point_count < 3 || self.point_count != old.point_count {
            return false;
        }
        let (first, others) = (old.points[0].arm, &old.points()[1..]);
        let widths = others.iter().map(|other| other.arm.distance_squared(first));
        let limit = widths.fold(f32::INFINITY, f32::min) * (HELD_SHARE * HELD_SHARE);
        let is_near = |(old, heir): (&ManifoldPoint, usize)| {
            old.arm.distance_squared(self.points[heir].arm) <= limit
        };
        old.normal.distance_squared(self.normal) <= angle * angle
            && old.offset.distance_squared(self.offset) <= limit
            && old.points().iter().zip(heirs).all(is_near)
    }

    pub fn is_pushing(&self) -> bool {
        self.points().iter().any(|point| point.force > 0.0)
    }

    pub fn contact(&self) -> Option<Contact> {
        let [first, second] = self.ids.map(EntityId::from_bits);
        // Solids that met in the course of the tick had no gap when they did.
        let gap = if self.gap > CONTACT_DISTANCE { 0.0 } else { self.gap };
        let apart = Separation { gap, normal: self.normal };
        self.is_touching.then_some(Contact::new([first?, second?], self.place, apart))
    }

    /// Whether a tick could have left this.
    pub fn is_possible(&self) -> bool {
        let [first, second] = self.ids.map(EntityId::from_bits);
        let is_sound =
            |it: &ManifoldPoint| it.arm.is_finite() && (0.0..=f32::MAX).contains(&it.force);
        first.zip(second).is_some_and(|(first, second)| first != second)
            && self.points.get(..self.point_count.into()).is_some_and(|it| it.iter().all(is_sound))
            && [self.normal, self.place, self.drag, self.twist].iter().all(|it| it.is_finite())
            && self.gap.is_finite()
            && (0.0..=f32::MAX).contains(&self.load)
    }
}
