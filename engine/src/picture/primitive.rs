//! One entity that is large enough to have a shape, and what a ray through a pixel meets of it.

use super::lens::Lens;
use super::mesh::Mesh;
use glam::{Mat3, Quat, Vec2, Vec3};
use std::cmp::Ordering;

/// Towards the light, which is above the camera's left shoulder.
const LIGHT: Vec3 = Vec3::new(-0.36, -0.56, -0.746);
/// The brightness of a surface that faces away from the light.
const AMBIENT: f32 = 0.48;
/// Pixels, and the brightness, of the rim that tells one box from the next.
const RIM_WIDTH: f32 = 0.5;
const RIM_BRIGHTNESS: f32 = 0.72;

/// In the space of a view.
#[derive(Clone, Copy)]
pub struct Primitive {
    pub center: Vec3,
    pub half: Vec3,
    pub rotation: Quat,
    pub color: u32,
    pub mesh: Mesh,
}

impl Primitive {
    /// Half of the size of a box round it.
    pub fn reach(&self) -> Vec3 {
        let axes = Mat3::from_quat(self.rotation).abs() * self.half;
        if self.mesh == Mesh::SPHERE {
            axes.min(Vec3::splat(self.half.max_element()))
        } else {
            axes
        }
    }

    /// Of its front and its back, at the most.
    pub fn depths(&self) -> [f32; 2] {
        [-1.0, 1.0].map(|side| self.center.z + side * self.reach().z)
    }

    /// Nearest first, with glass last. Only shapes that look the same are equal.
    pub fn painting_order(&self, other: &Self) -> Ordering {
        let front = |it: &Self| it.center.z - it.half.max_element();
        let looks = |it: &Self| {
            let vectors = [it.center, it.half, it.rotation.xyz()];
            (vectors.map(|it| it.to_array().map(f32::to_bits)), it.color, it.mesh.code())
        };
        (self.mesh == Mesh::Pane)
            .cmp(&(other.mesh == Mesh::Pane))
            .then(front(self).total_cmp(&front(other)))
            .then_with(|| looks(self).cmp(&looks(other)))
    }
}

/// A shape, ready for many rays.
pub struct Target<'a> {
    shape: &'a Primitive,
    lens: Lens,
    /// From the view to the space in which the mesh is not stretched.
    to_mesh: Mat3,
    /// How far the mesh reaches along y in that space.
    half_height: f32,
}

pub struct Hit {
    pub depth: f32,
    pub brightness: f32,
    pub is_on_rim: bool,
}

impl<'a> Target<'a> {
    pub fn new(shape: &'a Primitive, lens: Lens) -> Self {
        let unturn = Mat3::from_quat(shape.rotation).transpose();
        let stretch = shape.mesh.stretch(shape.half);
        let to_mesh = Mat3::from_diagonal(stretch.recip()) * unturn;
        Self { shape, lens, to_mesh, half_height: shape.half.y / stretch.y }
    }

    /// Where the ray through `pixel` first meets it, if that is nearer than `depth_max`.
    #[inline]
    pub fn cast(&self, pixel: Vec2, depth_max: f32) -> Option<Hit> {
        let Primitive { center, half, mesh, .. } = *self.shape;
        let start = self.to_mesh * (self.lens.unproject(pixel, center.z) - center);
        let step = self.to_mesh * self.lens.direction(pixel);
        let crossing = mesh.crossing(self.half_height, start.as_dvec3(), step.as_dvec3())?;
        let (along, normal) =
            (Some(crossing.enters as f32).filter(|it| it.is_finite())?, crossing.normal.as_vec3());
        let depth = Some(center.z + along).filter(|it| *it < depth_max && self.lens.sees(*it))?;
        let to_faces = (1.0 - (start + step * along).abs()) * half;
        let rim_width = RIM_WIDTH * self.lens.pixel_size(depth);
        let near_faces = to_faces.cmplt(Vec3::splat(rim_width)).bitmask().count_ones();
        let is_on_rim = matches!(mesh, Mesh::CUBE | Mesh::Pane) && near_faces > 1;
        let facing = (self.to_mesh.transpose() * normal).normalize_or_zero().dot(LIGHT);
        let brightness = AMBIENT + (1.08 - AMBIENT) * (0.12 + 0.88 * facing).max(0.0);
        let brightness = if is_on_rim { brightness * RIM_BRIGHTNESS } else { brightness };
        Some(Hit { depth, brightness, is_on_rim })
    }
}
