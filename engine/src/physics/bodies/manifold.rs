//! The contact between two solids, and what it carries from tick to tick.

use crate::physics::Contact;
use crate::physics::contacts::CONTACT_DISTANCE;
use crate::space::Separation;
use glam::Vec3;
use serde::{Deserialize, Serialize};

pub const POINTS_MAX: usize = 4;
/// The cosine of 25°. A normal that has turned further in one tick belongs to another contact.
const SAME_NORMAL_MIN: f32 = 0.9;

/// Between a dynamic body, the *first*, and a dynamic body of a higher slot or an anchor.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Manifold {
    /// The bits of the two ids.
    pub ids: [u64; 2],
    /// From the first to the second.
    pub normal: Vec3,
    /// From the first's centre to the second's.
    pub offset: Vec3,
    /// Where in the world the contact is reported.
    pub place: Vec3,
    /// Metres between the solids at the start of the tick.
    pub gap: f32,
    pub friction: f32,
    pub restitution: f32,
    /// Newtons of friction on the second.
    pub drag: Vec3,
    /// Newton metres of friction on the second, about the normal.
    pub twist: f32,
    /// None for a sensor, or for boxes that only graze.
    pub point_count: u8,
    /// Kept while it is free, because a pile whose order of solving changes never quite settles.
    pub colour: Option<u8>,
    /// Whether it counts as a contact: it was within a centimetre, or it pushed.
    pub is_touching: bool,
    pub points: [Point; POINTS_MAX],
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Point {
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
    pub fn points(&self) -> &[Point] {
        &self.points[..self.point_count.into()]
    }

    /// Starts from the forces of the last tick. Each old point hands its force to the nearest new
    /// one, which needs no names for features, and keeps the sum when points come and go.
    #[inline]
    pub fn inherit(&mut self, old: &Self) {
        if old.ids != self.ids || self.point_count == 0 {
            return;
        }
        self.colour = old.colour;
        if old.normal.dot(self.normal) < SAME_NORMAL_MIN {
            return;
        }
        (self.drag, self.twist) = (old.drag, old.twist);
        for old in old.points() {
            let mut nearest = (0, f32::INFINITY);
            for (index, new) in self.points().iter().enumerate() {
                let distance = new.arm.distance_squared(old.arm);
                nearest = if distance < nearest.1 { (index, distance) } else { nearest };
            }
            self.points[nearest.0].force += old.force;
        }
    }

    pub fn is_pushing(&self) -> bool {
        self.points().iter().any(|point| point.force > 0.0)
    }

    pub fn contact(&self) -> Option<Contact> {
        let [first, second] = self.ids.map(crate::EntityId::from_bits);
        // Solids that met in the course of the tick had no gap when they did.
        let gap = if self.gap > CONTACT_DISTANCE { 0.0 } else { self.gap };
        let apart = Separation { gap, normal: self.normal };
        self.is_touching.then_some(Contact::new([first?, second?], self.place, apart))
    }

    /// Whether a tick could have left this.
    pub fn is_possible(&self) -> bool {
        let [first, second] = self.ids.map(crate::EntityId::from_bits);
        let is_sound = |it: &Point| it.arm.is_finite() && (0.0..=f32::MAX).contains(&it.force);
        first.zip(second).is_some_and(|(first, second)| first != second)
            && self.points.get(..self.point_count.into()).is_some_and(|it| it.iter().all(is_sound))
            && [self.normal, self.place, self.drag].iter().all(|it| it.is_finite())
            && self.gap.is_finite()
            && self.twist.is_finite()
    }
}
