//! Where an entity is.

use super::{Builtin, LENGTHS};
use crate::Reflect;
use crate::store::ColumnKey;
use glam::{Quat, Vec3};

/// Position, rotation and scale. Right-handed, with +Y up and -Z forward.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// On the wire, intrinsic XYZ Euler angles in radians.
    #[throng(new_column, quaternion = "quaternion")]
    pub rotation: Quat,
    /// Multiplies the geometry along its own axes.
    #[throng(new_column, range = LENGTHS)]
    pub scale: Vec3,
}

impl Transform {
    pub(crate) const POSITION: ColumnKey = Self::ID.column(0);
    pub(crate) const ROTATION: ColumnKey = Self::ID.column(1);
    pub(crate) const SCALE: ColumnKey = Self::ID.column(2);

    /// At `position`, neither turned nor scaled.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}
