//! The surfaces that a mover has met, and the nearest way that they leave open.

use glam::{Mat3, Vec3};
use smallvec::SmallVec;

/// A motion may go `room` along the unit vector `normal`, and no further.
#[derive(Clone, Copy)]
struct Plane {
    normal: Vec3,
    room: f32,
}

/// Below this volume of their normals, planes are too near parallel to make a crease or a corner.
const VOLUME_MIN: f32 = 1e-4;

#[derive(Default)]
pub struct Planes(SmallVec<[Plane; 8]>);

impl Planes {
    pub fn add(&mut self, normal: Vec3, room: f32) {
        self.0.push(Plane { normal, room });
    }

    /// The nearest motion that passes none of them, if there is one. Always going back to the
    /// motion that was wanted is what lets a mover come to rest in a corner.
    pub fn nearest(&self, wanted: Vec3) -> Option<Vec3> {
        nearest(&self.0, wanted)
    }

    /// The nearest velocity that goes into none of them.
    pub fn along(&self, velocity: Vec3) -> Vec3 {
        let touched =
            SmallVec::<[_; 8]>::from_iter(self.0.iter().map(|it| Plane { room: 0.0, ..*it }));
        nearest(&touched, velocity).unwrap_or(Vec3::ZERO)
    }
}

/// `velocity`, less what goes into one surface.
pub fn along(velocity: Vec3, normal: Vec3) -> Vec3 {
    Plane { normal, room: 0.0 }.nearest(velocity)
}

fn nearest(planes: &[Plane], wanted: Vec3) -> Option<Vec3> {
    let is_free = |motion: &Vec3| {
        let tolerance = 1e-5 * wanted.abs().max(motion.abs()).max_element();
        planes.iter().all(|plane| plane.excess(*motion) <= tolerance)
    };
    if let Some(on_plane) = planes.iter().rev().map(|it| it.nearest(wanted)).find(is_free) {
        return Some(on_plane);
    }
    let pairs = (0..planes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let on_creases = pairs.clone().filter_map(|(a, b)| {
        let crease = planes[a].normal.cross(planes[b].normal).try_normalize()?;
        corner([planes[a], planes[b], Plane { normal: crease, room: wanted.dot(crease) }])
    });
    let corners = pairs
        .flat_map(|(a, b)| (0..b).filter_map(move |c| corner([planes[a], planes[b], planes[c]])));
    let distance = |motion: &Vec3| motion.distance_squared(wanted);
    on_creases.chain(corners).filter(is_free).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn corner(planes: [Plane; 3]) -> Option<Vec3> {
    let ([a, b, c], rooms) = (planes.map(|it| it.normal), planes.map(|it| it.room));
    let edges = Mat3::from_cols(b.cross(c), c.cross(a), a.cross(b));
    let volume = a.dot(edges.x_axis);
    (volume.abs() > VOLUME_MIN).then(|| edges * Vec3::from(rooms) / volume)
}

impl Plane {
    fn excess(&self, motion: Vec3) -> f32 {
        motion.dot(self.normal) - self.room
    }

    fn nearest(&self, motion: Vec3) -> Vec3 {
        motion - self.normal * self.excess(motion).max(0.0)
    }
}
