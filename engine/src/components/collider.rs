//! What makes an entity solid.

use crate::reflect::Reflect;

/// Makes an entity with a Transform collide. Two collide when each one's layer meets the other's
/// mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
pub struct Collider {
    /// "shape" is the geometry itself. "aabb" is its box, which never rotates.
    pub kind: ColliderKind,
    /// A bit for each layer that this collider is in.
    pub layer: u32,
    /// A bit for each layer that it collides with. By default, all.
    pub mask: u32,
    /// Reports contacts, and pushes nothing.
    pub sensor: bool,
}

impl Collider {
    /// What a body without one behaves as.
    pub(crate) const DEFAULT: Self =
        Self { kind: ColliderKind::Shape, layer: 1, mask: u32::MAX, sensor: false };
}

impl Default for Collider {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Which solid a [`Collider`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum ColliderKind {
    /// The entity's geometry.
    #[default]
    #[throng(name = "shape")]
    Shape,
    /// The geometry's box, or else a cube of edge `Model.scale`. It never rotates.
    #[throng(name = "aabb")]
    Aabb,
}
