//! The shapes that collide.

use super::aabb::Aabb;
use super::rounding::ROUNDING;
use crate::lanes::{self, LaneBits, Lanes, MinMax, QuatLanes, Vec3Lanes, splat};
use glam::{Mat3, Quat, Vec3};
use smallvec::{SmallVec, smallvec};

/// A convex shape round the origin, in the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Sphere {
        radius: f32,
    },
    OrientedBox {
        half: Vec3,
        rotation: Quat,
    },
    /// Its straight part runs for `half_length` each way along `axis`, which is its own Y.
    Capsule {
        radius: f32,
        half_length: f32,
        axis: Vec3,
    },
}

// Every body and obstacle holds one, so a larger shape would slow them all.
const _: () = assert!(size_of::<Shape>() == 32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Sphere,
    OrientedBox,
    Capsule,
}

/// A shape, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub center: Vec3,
    pub shape: Shape,
}

impl ShapeKind {
    pub const ALL: [Self; 3] = [Self::Sphere, Self::OrientedBox, Self::Capsule];

    /// The shape that reaches `half` along each of its own axes.
    #[inline]
    pub fn sized(self, half: Vec3, rotation: Quat) -> Shape {
        match self {
            Self::Sphere => Shape::Sphere { radius: half.x },
            Self::OrientedBox => Shape::OrientedBox { half, rotation },
            Self::Capsule => Shape::Capsule {
                radius: half.x,
                half_length: half.y - half.x,
                axis: own_y(rotation),
            },
        }
    }
}

impl Shape {
    #[inline(always)]
    pub fn kind(&self) -> ShapeKind {
        match self {
            Self::Sphere { .. } => ShapeKind::Sphere,
            Self::OrientedBox { .. } => ShapeKind::OrientedBox,
            Self::Capsule { .. } => ShapeKind::Capsule,
        }
    }

    #[inline]
    #[must_use]
    pub fn with_rotation(self, rotation: Quat) -> Self {
        match self {
            Self::Sphere { .. } => self,
            Self::OrientedBox { half, .. } => Self::OrientedBox { half, rotation },
            Self::Capsule { radius, half_length, .. } => {
                Self::Capsule { radius, half_length, axis: own_y(rotation) }
            }
        }
    }

    /// All that tells it from another of its kind. Saves hold a hash of these, so they stay.
    pub fn numbers(&self) -> SmallVec<[f32; 8]> {
        match *self {
            Self::Sphere { radius } => smallvec![radius],
            Self::OrientedBox { half, rotation } => {
                half.to_array().into_iter().chain(rotation.to_array()).collect()
            }
            Self::Capsule { radius, half_length, axis } => {
                smallvec![radius, half_length, axis.x, axis.y, axis.z]
            }
        }
    }

    /// Of the largest sphere that fits inside.
    #[inline]
    pub fn inner_radius(&self) -> f32 {
        match *self {
            Self::Sphere { radius } | Self::Capsule { radius, .. } => radius,
            Self::OrientedBox { half, .. } => half.min_element(),
        }
    }

    /// Of the smallest sphere that holds it.
    #[inline]
    pub fn outer_radius(&self) -> f32 {
        match *self {
            Self::Sphere { radius } => radius,
            Self::OrientedBox { half, .. } => length(half),
            Self::Capsule { radius, half_length, .. } => radius + half_length,
        }
    }

    /// How far it may reach into new space for each radian that it turns.
    #[inline]
    pub fn turning_radius(&self) -> f32 {
        match *self {
            Self::Sphere { .. } => 0.0,
            Self::OrientedBox { .. } => self.outer_radius(),
            Self::Capsule { half_length, .. } => half_length,
        }
    }

    /// Its radius of gyration about each of its own axes, at an even density.
    #[inline]
    pub fn gyration(&self) -> Vec3 {
        match *self {
            Self::Sphere { radius } => Vec3::splat(radius * 0.4f32.sqrt()),
            Self::OrientedBox { half, .. } => {
                let Vec3 { x, y, z } = half * half;
                (Vec3::new(y + z, z + x, x + y) * (1.0 / 3.0)).map(f32::sqrt)
            }
            Self::Capsule { radius, half_length, .. } => capsule_gyration(radius, half_length),
        }
    }

    /// How far it reaches along a unit vector.
    pub fn extent_along(&self, direction: Vec3) -> f32 {
        match *self {
            Self::Sphere { radius } => radius,
            Self::OrientedBox { half, rotation } => {
                (rotation.inverse() * direction).abs().dot(half)
            }
            Self::Capsule { radius, half_length, axis } => {
                radius + half_length * axis.dot(direction).abs()
            }
        }
    }

    /// The point of it that is nearest to `point`.
    pub fn nearest_point(&self, point: Vec3) -> Vec3 {
        match *self {
            Self::Sphere { radius } => point.clamp_length_max(radius),
            Self::OrientedBox { half, rotation } => {
                rotation * (rotation.inverse() * point).clamp(-half, half)
            }
            Self::Capsule { radius, half_length, axis } => {
                let on_axis = axis * point.dot(axis).max(-half_length).min(half_length);
                on_axis + (point - on_axis).clamp_length_max(radius)
            }
        }
    }

    /// Which of eight points may be within `reach` of it.
    #[inline]
    pub fn may_reach(&self, points: Vec3Lanes, reach: Lanes) -> LaneBits {
        let (outside, reach) = match *self {
            Self::Sphere { radius } => (points, reach + splat(radius)),
            Self::OrientedBox { half, rotation } => {
                let local = QuatLanes::splat(rotation).inverse().rotate(points);
                let beyond = local.map(Lanes::abs) - Vec3Lanes::splat(half);
                (beyond.map(|it| it.greater(Lanes::ZERO)), reach)
            }
            Self::Capsule { radius, half_length, axis } => {
                let axis = Vec3Lanes::splat(axis);
                let on_axis = axis * lanes::clamp(points.dot(axis), splat(half_length));
                (points - on_axis, reach + splat(radius))
            }
        };
        let reach = reach + (reach + points.max_abs()) * splat(4.0 * ROUNDING);
        !lanes::to_bits(outside.length_squared().simd_gt(reach * reach))
    }
}

impl Solid {
    #[inline]
    pub fn bounds(&self) -> Aabb {
        let half = match self.shape {
            Shape::Sphere { radius } => Vec3::splat(radius),
            Shape::OrientedBox { half, rotation } => Mat3::from_quat(rotation).abs() * half,
            Shape::Capsule { radius, half_length, axis } => axis.abs() * half_length + radius,
        };
        Aabb::new(self.center, half)
    }
}

/// A unit vector, even for a rotation that is a little off unit length, as a stored one may be.
#[inline]
fn own_y(rotation: Quat) -> Vec3 {
    let axis = rotation * Vec3::Y;
    axis / length(axis)
}

/// That of a cylinder and two half balls, each weighted by its volume.
fn capsule_gyration(radius: f32, half_length: f32) -> Vec3 {
    let cylinder = half_length / (half_length + radius * (2.0 / 3.0));
    let (caps, radius_squared) = (1.0 - cylinder, radius * radius);
    let along = cylinder * (radius_squared / 2.0) + caps * (0.4 * radius_squared);
    let across = cylinder * (radius_squared / 4.0 + half_length * half_length / 3.0)
        + caps * (0.4 * radius_squared + half_length * (half_length + 0.75 * radius));
    Vec3::new(across, along, across).map(f32::sqrt)
}

/// glam's own takes its root through `libm`, whose SSE instruction stalls amid AVX ones.
#[inline(always)]
pub fn length(vector: Vec3) -> f32 {
    vector.length_squared().sqrt()
}
