//! How the space of a view maps onto its picture.
//!
//! In that space x points right, y down and z away from the camera. A unit is a pixel: everywhere
//! without perspective, and with it at the focal depth.

use glam::{Vec2, Vec3};

#[derive(Clone, Copy)]
pub enum Lens {
    Orthographic,
    /// The rays start from `eye`, at depth zero, and see nothing before the depth `near`.
    Perspective {
        eye: Vec2,
        focal: f32,
        near: f32,
    },
}

impl Lens {
    /// How many units a pixel covers at this depth.
    #[inline]
    pub fn pixel_size(self, depth: f32) -> f32 {
        match self {
            Self::Orthographic => 1.0,
            Self::Perspective { focal, .. } => depth / focal,
        }
    }

    /// The pixel that shows a point.
    #[inline]
    pub fn project(self, point: Vec3) -> Vec2 {
        match self {
            Self::Orthographic => point.truncate(),
            Self::Perspective { eye, near, .. } => {
                eye + (point.truncate() - eye) / self.pixel_size(point.z.max(near))
            }
        }
    }

    /// The point at this depth that a pixel shows.
    #[inline]
    pub fn unproject(self, pixel: Vec2, depth: f32) -> Vec3 {
        match self {
            Self::Orthographic => pixel.extend(depth),
            Self::Perspective { eye, .. } => {
                (eye + (pixel - eye) * self.pixel_size(depth)).extend(depth)
            }
        }
    }

    /// How far the ray through a pixel goes for each unit of depth.
    #[inline]
    pub fn direction(self, pixel: Vec2) -> Vec3 {
        match self {
            Self::Orthographic => Vec3::Z,
            Self::Perspective { eye, focal, .. } => ((pixel - eye) / focal).extend(1.0),
        }
    }

    /// Whether a ray sees what it meets at this depth.
    #[inline]
    pub fn sees(self, depth: f32) -> bool {
        match self {
            Self::Orthographic => true,
            Self::Perspective { near, .. } => depth >= near,
        }
    }

    /// The lowest and the highest pixel that may show a box.
    #[inline]
    pub fn cover(self, center: Vec3, reach: Vec3) -> [Vec2; 2] {
        let (low, high) = (center - reach, center + reach);
        let ends = |corner: Vec3| [low.z, high.z].map(|depth| self.project(corner.with_z(depth)));
        let ([near_low, far_low], [near_high, far_high]) = (ends(low), ends(high));
        [near_low.min(far_low), near_high.max(far_high)]
    }
}
