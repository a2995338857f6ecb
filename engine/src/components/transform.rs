//! Where an entity is.

use super::builtin::{column_from, offset};
use super::limits::LENGTHS;
use crate::lanes::{self, LaneBits, QuatLanes, WordPack, splat};
use crate::reflect::{Reflect, Value, euler, floats};
use crate::store::ColumnKey;
use glam::{Quat, Vec3};
use std::ops::Range;

/// Position, rotation and scale. Right-handed, with +Y up and -Z forward.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[throng(check = Transform::check)]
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
    pub(crate) const POSITION: ColumnKey = column_from::<Self>("position");
    pub(crate) const ROTATION: ColumnKey = column_from::<Self>("rotation");
    pub(crate) const SCALE: ColumnKey = column_from::<Self>("scale");
    /// The position and the rotation, which come first in its record.
    pub(crate) const POSE_WORDS: usize = offset::<Self>("scale");

    /// At `position`, neither turned nor scaled.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// A rotation that was read as angles and written back differs in its last bits. Puts the old
    /// one back in such a `record`.
    pub(crate) fn keep_echoed_rotation(record: &mut [u32], before: &[u32]) {
        const START: usize = offset::<Transform>("rotation");
        const WORDS: Range<usize> = START..START + Quat::WORDS;
        let echoed = euler::to_quaternion(euler::from_words(&before[WORDS]));
        if Quat::from_array(floats(&record[WORDS])) == echoed {
            record[WORDS].copy_from_slice(&before[WORDS]);
        }
    }

    fn check(&self) -> Result<(), String> {
        match is_unit(QuatLanes::splat(self.rotation)) {
            0 => Err(format!("rotation {} is not a unit quaternion", self.rotation)),
            _ => Ok(()),
        }
    }

    /// [`Self::check`], for the first `rows` rows of a block of rotations.
    pub(crate) fn are_unit(rotations: &[WordPack], rows: usize) -> bool {
        let mut groups = rotations.as_chunks().0.iter().enumerate();
        groups
            .all(|(group, it)| lanes::live_lanes(rows, group) & !is_unit(QuatLanes::load(it)) == 0)
    }
}

#[inline(always)]
fn is_unit(rotation: QuatLanes) -> LaneBits {
    let length_squared = rotation.xyz.length_squared() + rotation.w * rotation.w;
    lanes::to_bits((length_squared - splat(1.0)).abs().simd_le(splat(1e-3)))
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}
