//! Geometry, and what only renderers and people read.

use super::builtin::{Builtin, word_in};
use super::limits::LENGTHS;
use crate::reflect::{Color, Reflect};
use glam::Vec3;

/// A ball round the entity's position.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Sphere {
    /// In metres.
    #[throng(range = LENGTHS)]
    pub radius: f32,
}

impl Default for Sphere {
    fn default() -> Self {
        Self { radius: 0.5 }
    }
}

/// A box round the entity's position.
///
/// It is `Box` on the wire and in files.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[throng(name = "Box")]
pub struct Cuboid {
    /// Whole edges, in metres.
    #[throng(range = LENGTHS)]
    pub size: Vec3,
}

impl Default for Cuboid {
    fn default() -> Self {
        Self { size: Vec3::ONE }
    }
}

/// A cylinder with round ends, along the entity's own Y and round its position.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Capsule {
    /// In metres.
    #[throng(range = LENGTHS)]
    pub radius: f32,
    /// Of the straight part, in metres. From tip to tip it is two radii longer.
    #[throng(range = 0.0..=*LENGTHS.end())]
    pub length: f32,
}

impl Capsule {
    pub(crate) const RADIUS_WORD: usize = word_in::<Self>(Self::ID.column(0), "radius");
    pub(crate) const LENGTH_WORD: usize = word_in::<Self>(Self::ID.column(0), "length");
}

impl Default for Capsule {
    fn default() -> Self {
        Self { radius: 0.5, length: 1.0 }
    }
}

/// How the geometry is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
pub struct Material {
    /// The colour of the surface.
    pub color: Color,
}

impl Default for Material {
    fn default() -> Self {
        Self { color: Color::from_hex(0xcccccc) }
    }
}

/// A name to find the entity by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
pub struct Tag(pub String);

/// A mesh for an outside renderer. Throng never opens the files.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Model {
    /// The mesh's file.
    pub model_path: String,
    /// The texture's file.
    pub texture_path: String,
    /// Also the edge of an "aabb" collider that has no geometry.
    #[throng(range = LENGTHS)]
    pub scale: f32,
}

impl Model {
    pub(crate) const SCALE_WORD: usize = word_in::<Self>(Self::ID.column(0), "scale");
}

impl Default for Model {
    fn default() -> Self {
        Self { model_path: String::new(), texture_path: String::new(), scale: 1.0 }
    }
}
