//! A ray in a wrapping world, cut into the straight stretches between the faces that it crosses.
//!
//! A solid that lies across a face sticks out of the opposite one too. So it is also tried one
//! period away, as an *image*.

use super::aabb::Aabb;
use super::ray::{Line, Ray};
use super::rounding::ROUNDING;
use super::shape::Solid;
use super::slabs::Slabs;
use super::wrapping_box::WrappingBox;
use crate::lanes::{self, LaneBits, Lanes, Vec3Lanes, splat};
use glam::{DVec3, Vec3};

/// One stretch of a ray, from its origin or a face to the next face.
#[derive(Clone, Copy)]
pub struct RayLeg {
    ray: Ray,
    space: WrappingBox,
    /// Metres along the whole ray to the start of this.
    pub start: f64,
    /// Metres. A leg runs this far past its face, so that rounding cannot hide a surface that lies
    /// in the face. A solid that reaches no further in than this is outside.
    overrun: f64,
    /// Metres, with the overrun. Infinite if no face lies ahead.
    length: f64,
}

/// Where a leg meets a solid.
pub struct RayHit {
    /// Metres along the whole ray.
    pub distance: f64,
    pub point: Vec3,
    pub normal: Vec3,
}

impl RayLeg {
    /// A ray that starts outside `space` has no other, and does not wrap.
    #[inline]
    pub fn first(ray: Ray, space: WrappingBox) -> Self {
        let space = if space.contains(ray.point_at(0.0)) { space } else { WrappingBox::default() };
        let periods = space.wrap.period.to_array().into_iter().filter(|it| *it > 0.0);
        let overrun = f64::from(periods.reduce(f32::min).unwrap_or(0.0) * ROUNDING);
        Self::new(ray, space, 0.0, overrun)
    }

    #[inline]
    fn new(ray: Ray, space: WrappingBox, start: f64, overrun: f64) -> Self {
        let endless = Self { ray, space, start, overrun, length: f64::INFINITY };
        Self { length: endless.distances_to_faces().min_element().max(0.0) + overrun, ..endless }
    }

    /// How far along this leg a hit may be whose distance rounds to `distance` or less.
    #[inline]
    pub fn reach(&self, distance: f32) -> f32 {
        let unrounded = f64::from(distance.next_up());
        ((unrounded - self.start).min(self.length) as f32).next_up().min(f32::MAX)
    }

    /// Calls `visit` with each shift but zero at which the first `reach` metres may meet an image
    /// of what is inside `bounds`. They come in the same order as in [`Self::may_cross`].
    #[inline]
    pub fn shifts(&self, bounds: &Aabb, reach: f32, mut visit: impl FnMut(DVec3)) {
        let (period, Ray { origin, direction }) = (self.period(), self.ray);
        let [start, end] = [origin, origin + direction * f64::from(reach)]
            .map(|point| point - bounds.center.as_dvec3());
        let clear = period - bounds.half.as_dvec3() - self.overrun;
        let [up, down] = [start.max(end), -start.min(end)]
            .map(|furthest| furthest.cmpge(clear) & period.cmpgt(DVec3::ZERO));
        if !(up | down).any() {
            return;
        }
        let turns = |axis| {
            let all = [(0.0, true), (1.0, up.test(axis)), (-1.0, down.test(axis))];
            all.into_iter().filter_map(|(turn, is_near)| is_near.then_some(turn))
        };
        for x in turns(0) {
            for y in turns(1) {
                let shifts = turns(2).map(|z| DVec3::new(x, y, z) * period);
                shifts.filter(|shift| *shift != DVec3::ZERO).for_each(&mut visit);
            }
        }
    }

    /// What tests it against the images of boxes at `shift`.
    #[inline]
    pub fn slabs(&self, shift: DVec3) -> Slabs {
        Slabs::new(&self.ray.moved(-shift))
    }

    /// What tests it against the images of spheres at `shift`.
    #[inline]
    pub fn line(&self, shift: DVec3) -> Line {
        self.ray.moved(-shift).line()
    }

    /// Calls `visit` with the shift of each image of eight spheres, themselves included, and the
    /// lanes in which the leg may cross that image.
    #[inline(always)]
    pub fn may_cross(
        &self,
        centers: Vec3Lanes,
        radii: Lanes,
        mut visit: impl FnMut(DVec3, LaneBits),
    ) {
        visit(DVec3::ZERO, self.ray.line().may_cross(centers, radii));
        let reach = radii + radii * splat(ROUNDING) + splat(self.overrun as f32);
        let low =
            centers.map(|it| it - reach).zip(Vec3Lanes::splat(self.space.min), Lanes::simd_le);
        let high =
            centers.map(|it| it + reach).zip(Vec3Lanes::splat(self.space.max), Lanes::simd_ge);
        if (low.x | low.y | low.z | high.x | high.y | high.z).none() {
            return;
        }
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let [low, high] = [low, high].map(|it| lanes::to_bits(it.axes()[axis]));
            [(0.0, !0), (1.0, low), (-1.0, high)].into_iter().filter(|(_, lanes)| *lanes != 0)
        });
        for (x, in_x) in xs {
            for (y, in_y) in ys.clone() {
                for (z, in_z) in zs.clone() {
                    let (shift, lanes) = (DVec3::new(x, y, z) * self.period(), in_x & in_y & in_z);
                    if shift != DVec3::ZERO && lanes != 0 {
                        visit(shift, lanes & self.line(shift).may_cross(centers, radii));
                    }
                }
            }
        }
    }

    /// Where it meets the image of `solid` at `shift`, if there is one.
    pub fn cast(&self, solid: &Solid, shift: DVec3) -> Option<RayHit> {
        let (along, normal) = self.ray.moved(-shift).cast(solid)?;
        let exists = (0..3).all(|axis| shift[axis] == 0.0 || self.repeats(solid, axis));
        (exists && along <= self.length).then(|| RayHit {
            distance: self.start + along,
            point: self.ray.point_at(along),
            normal,
        })
    }

    /// The leg after this one. There may be no end of them.
    #[inline]
    pub fn next(&self) -> Option<Self> {
        let length = Some(self.length).filter(|it| it.is_finite())?;
        let has_left = self.distances_to_faces().cmple(DVec3::splat(length));
        let back = DVec3::select(has_left, self.period().copysign(self.ray.direction), DVec3::ZERO);
        let ray = self.ray.moved(self.ray.direction * length - back);
        Some(Self::new(ray, self.space, self.start + length, self.overrun))
    }

    /// Along the ray, to the face ahead on each axis. Infinite where there is none.
    fn distances_to_faces(&self) -> DVec3 {
        let Ray { origin, direction } = self.ray;
        let [min, max] = self.corners();
        let ahead = DVec3::select(direction.cmpgt(DVec3::ZERO), max, min);
        DVec3::select(direction.cmpeq(DVec3::ZERO), DVec3::INFINITY, (ahead - origin) / direction)
    }

    /// A solid has no images along an axis on which it is outside, as the floor under a world is,
    /// or on which it sticks out of both faces, so that they would run through it.
    fn repeats(&self, solid: &Solid, axis: usize) -> bool {
        let reach = f64::from(solid.shape.extent_along(Vec3::AXES[axis])) - self.overrun;
        let [low, high] = [-reach, reach].map(|it| f64::from(solid.center[axis]) + it);
        let [min, max] = self.corners().map(|it| it[axis]);
        high > min && low < max && (low >= min || high <= max)
    }

    /// Zero on an axis that does not wrap. Unlike that of the `Wrap`, it is not rounded.
    fn period(&self) -> DVec3 {
        let [min, max] = self.corners();
        DVec3::select(min.is_finite_mask(), max - min, DVec3::ZERO)
    }

    fn corners(&self) -> [DVec3; 2] {
        [self.space.min.as_dvec3(), self.space.max.as_dvec3()]
    }
}
