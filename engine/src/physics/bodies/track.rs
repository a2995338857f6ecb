//! The way that a collider really took through a tick, as two straight legs.

use super::object::{CollisionObject, MARGIN};
use super::solver::Solved;
use crate::geometry::{Aabb, Approach, Separation, Solid, length};
use crate::time::DT;
use glam::Vec3;

/// A body that ends further than this share of its inner radius, and the margin, from where it was
/// heading may have met things that it has no manifold with.
const DEFLECTION_SHARE: f32 = 0.5;

/// Times are shares of the tick, and places are offsets from where it started.
#[derive(Clone, Copy)]
pub struct Track {
    bend_time: f32,
    bend: Vec3,
    pub end: Vec3,
}

/// A collider on its track.
#[derive(Clone, Copy)]
pub struct Tracked<'a> {
    pub object: &'a CollisionObject,
    pub track: Track,
}

impl Track {
    pub fn straight(end: Vec3) -> Self {
        Self { bend_time: 0.0, bend: Vec3::ZERO, end }
    }

    /// As if one blow had given the body its last velocity.
    pub fn of(object: &CollisionObject, solved: &Solved) -> Self {
        let last_leg = solved.linear * DT;
        let time_left = length(solved.path - object.path) / length(last_leg - object.path);
        if !(is_deflected(object, solved) && time_left < 1.0) {
            return Self::straight(solved.path);
        }
        Self {
            bend_time: 1.0 - time_left,
            bend: solved.path - last_leg * time_left,
            end: solved.path,
        }
    }

    pub fn at(&self, time: f32) -> Vec3 {
        if time < self.bend_time {
            self.bend * (time / self.bend_time)
        } else if time < 1.0 {
            self.bend.lerp(self.end, (time - self.bend_time) / (1.0 - self.bend_time))
        } else {
            self.end
        }
    }

    #[must_use]
    pub fn stopped_at(&self, time: f32) -> Self {
        Self { bend_time: time, bend: self.at(time), end: self.at(time) }
    }
}

#[inline]
pub fn is_deflected(object: &CollisionObject, solved: &Solved) -> bool {
    let allowed = MARGIN + DEFLECTION_SHARE * object.solid.shape.inner_radius();
    solved.path.distance_squared(object.path) > allowed * allowed
}

impl Tracked<'_> {
    /// All that it passes through.
    pub fn reach(&self) -> Aabb {
        Aabb::enclosing([self.track.bend, self.track.end].map(|it| self.object.reach_along(it)))
    }

    /// Its centre is an offset from where `origin` starts.
    pub fn solid_at(&self, time: f32, origin: &CollisionObject) -> Solid {
        Solid { center: origin.offset_to(self.object) + self.track.at(time), ..self.object.solid }
    }

    /// When the two first come as near as `approach` asks, and how they then lie. Neither turns.
    pub fn meeting(&self, other: &Self, approach: Approach<f32>) -> Option<(f32, Separation)> {
        let bends = [self.track.bend_time, other.track.bend_time];
        let times = [0.0, bends[0].min(bends[1]), bends[0].max(bends[1]), 1.0];
        let relative = |time| self.track.at(time) - other.track.at(time);
        let start = other.object.offset_to(self.object);
        let still = Solid { center: Vec3::ZERO, ..other.object.solid };
        times.array_windows().filter(|[from, to]| from < to).find_map(|&[from, to]| {
            let moving = Solid { center: start + relative(from), ..self.object.solid };
            let (share, apart) = moving.cast(relative(to) - relative(from), &still, approach);
            (apart.gap <= approach.gap_enough).then_some((from + share * (to - from), apart))
        })
    }
}
