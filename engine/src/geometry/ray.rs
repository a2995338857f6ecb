//! Where a ray first meets a solid.

use super::rounding::ROUNDING;
use super::shape::{Shape, Solid};
use crate::lanes::{self, LaneBits, Lanes, Vec3Lanes, splat};
use glam::Quat;
use glam::{DVec3, Vec3};

/// Exact work is done in `f64`, so that a small solid is hit from far away.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub(super) origin: DVec3,
    pub(super) direction: DVec3,
}

impl Ray {
    /// `None` if `direction` has no length.
    pub fn new(origin: Vec3, direction: Vec3) -> Option<Self> {
        Some(Self { origin: origin.as_dvec3(), direction: direction.as_dvec3().try_normalize()? })
    }

    #[inline]
    #[must_use]
    pub fn moved(&self, offset: DVec3) -> Self {
        Self { origin: self.origin + offset, ..*self }
    }

    pub fn point_at(&self, distance: f64) -> Vec3 {
        (self.origin + self.direction * distance).as_vec3()
    }

    #[inline]
    pub fn line(&self) -> Line {
        let origin = self.origin.as_vec3();
        let error = (self.origin - origin.as_dvec3()).abs().element_sum() as f32;
        Line { origin, direction: self.direction.as_vec3(), error }
    }

    /// The distance to the solid, and its outward normal there. From inside, the distance is zero
    /// and the normal faces the ray.
    pub fn cast(&self, solid: &Solid) -> Option<(f64, Vec3)> {
        let start = self.origin - solid.center.as_dvec3();
        let Crossing { enters, leaves, normal } =
            Crossing::of_shape(solid.shape, start, self.direction)?;
        let (distance, normal) =
            if enters < 0.0 { (0.0, -self.direction) } else { (enters, normal) };
        // Adding zero turns -0 into 0.
        (leaves >= 0.0).then(|| (distance, normal.as_vec3() + 0.0))
    }
}

/// The line that a ray lies on, in 32 bits.
pub struct Line {
    origin: Vec3,
    direction: Vec3,
    /// Metres by which the origin was rounded, at most.
    error: f32,
}

impl Line {
    /// Which of eight spheres it may pass through.
    #[inline(always)]
    pub fn may_cross(&self, centers: Vec3Lanes, radii: Lanes) -> LaneBits {
        let offsets = centers - Vec3Lanes::splat(self.origin);
        let aside = offsets.cross(Vec3Lanes::splat(self.direction));
        let radii = radii + (radii + offsets.max_abs()) * splat(ROUNDING) + splat(self.error);
        !lanes::to_bits(aside.length_squared().simd_gt(radii * radii))
    }
}

/// Where the line `start + t × step` runs through something convex.
pub struct Crossing {
    /// The values of t.
    pub enters: f64,
    pub leaves: f64,
    /// Out of the surface where it enters.
    pub normal: DVec3,
}

impl Crossing {
    #[inline(always)]
    pub fn of_shape(shape: Shape, start: DVec3, step: DVec3) -> Option<Self> {
        match shape {
            Shape::Sphere { radius } => Self::of_sphere(radius.into(), start, step),
            Shape::OrientedBox { half, rotation } if rotation == Quat::IDENTITY => {
                Self::of_box(half, start, step)
            }
            Shape::OrientedBox { half, rotation } => {
                let rotation = rotation.as_dquat().normalize();
                let local =
                    Self::of_box(half, rotation.inverse() * start, rotation.inverse() * step)?;
                Some(Self { normal: rotation * local.normal, ..local })
            }
            Shape::Capsule { radius, half_length, axis } => {
                let axis = axis.as_dvec3().normalize();
                Self::of_capsule(radius.into(), half_length.into(), axis, start, step)
            }
        }
    }

    /// Each face is the plane `normal · point = offset`, with its normal outwards.
    #[inline]
    pub fn of_faces(faces: &[(DVec3, f64)], start: DVec3, step: DVec3) -> Option<Self> {
        let (mut enters, mut leaves, mut normal) = (f64::NEG_INFINITY, f64::INFINITY, DVec3::ZERO);
        for &(face, offset) in faces {
            let (room, closing) = (offset - face.dot(start), face.dot(step));
            if closing > 0.0 {
                leaves = leaves.min(room / closing);
            } else if closing < 0.0 && room / closing > enters {
                (enters, normal) = (room / closing, face);
            } else if closing == 0.0 && room < 0.0 {
                return None;
            }
        }
        (enters <= leaves).then_some(Self { enters, leaves, normal })
    }

    #[inline]
    fn of_sphere(radius: f64, start: DVec3, step: DVec3) -> Option<Self> {
        let nearest = -start.dot(step) / step.length_squared();
        let aside = start + step * nearest;
        let inside = Some(radius * radius - aside.length_squared()).filter(|it| *it >= 0.0)?;
        let half_chord = (inside / step.length_squared()).sqrt();
        let normal = (aside - step * half_chord) / radius;
        Some(Self { enters: nearest - half_chord, leaves: nearest + half_chord, normal })
    }

    /// A line enters a capsule where it enters one of the balls that fill it: the one that is
    /// nearest to where the line enters the endless tube round them. It leaves likewise.
    fn of_capsule(
        radius: f64,
        half_length: f64,
        axis: DVec3,
        start: DVec3,
        step: DVec3,
    ) -> Option<Self> {
        let across = |vector: DVec3| vector.reject_from_normalized(axis);
        let [first, last] = match Self::of_sphere(radius, across(start), across(step)) {
            Some(tube) => [tube.enters, tube.leaves].map(|it| axis.dot(start + step * it)),
            // It may still run along the inside of the tube.
            None => [-1.0, 1.0].map(|end| end * half_length.copysign(axis.dot(step))),
        };
        let ball = |place: f64| {
            Self::of_sphere(radius, start - axis * place.max(-half_length).min(half_length), step)
        };
        Some(Self { leaves: ball(last)?.leaves, ..ball(first)? })
    }

    #[inline(always)]
    fn of_box(half: Vec3, start: DVec3, step: DVec3) -> Option<Self> {
        let (reach, rate) = (half.as_dvec3().copysign(step), step.recip());
        let (near, far) = ((-reach - start) * rate, (reach - start) * rate);
        // A line that lies in the plane of a face gives NaN there, which these pass over.
        let enters = near
            .to_array()
            .into_iter()
            .fold(f64::MIN, |last, it| if it > last { it } else { last });
        let leaves = far
            .to_array()
            .into_iter()
            .fold(f64::MAX, |first, it| if it < first { it } else { first });
        let axis = (enters <= leaves)
            .then(|| near.cmpeq(DVec3::splat(enters)).bitmask().trailing_zeros())?;
        Some(Self { enters, leaves, normal: DVec3::AXES.get(axis as usize)?.copysign(-step) })
    }
}
