//! From eight records to lanes. The arithmetic is elsewhere.

use crate::lanes::{LANES, Lanes, MinMax, Vec3Lanes, splat};
use glam::Vec3;

/// Unlike `array::map`, this is always inlined.
#[inline(always)]
pub fn each<T, U: Copy>(records: &[T; LANES], field: impl Fn(&T) -> U) -> [U; LANES] {
    let mut fields = [field(&records[0]); LANES];
    for lane in 1..LANES {
        fields[lane] = field(&records[lane]);
    }
    fields
}

#[inline(always)]
pub fn numbers<T>(records: &[T; LANES], field: impl Fn(&T) -> f32) -> Lanes {
    Lanes::from_array(each(records, field))
}

#[inline(always)]
pub fn vectors<T>(records: &[T; LANES], field: impl Fn(&T) -> Vec3) -> Vec3Lanes {
    let all = each(records, field);
    Vec3Lanes {
        x: numbers(&all, |it| it.x),
        y: numbers(&all, |it| it.y),
        z: numbers(&all, |it| it.z),
    }
}

/// Three directions at right angles: the columns of a rotation, for eight bodies.
#[derive(Clone, Copy)]
pub struct Axes(pub [Vec3Lanes; 3]);

impl Axes {
    /// Of the unit quaternions with these parts.
    #[inline(always)]
    pub fn of_rotation(Vec3Lanes { x, y, z }: Vec3Lanes, w: Lanes) -> Self {
        let (one, x2, y2, z2) = (splat(1.0), x + x, y + y, z + z);
        let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        Self([
            Vec3Lanes { x: one - (yy + zz), y: xy + wz, z: xz - wy },
            Vec3Lanes { x: xy - wz, y: one - (xx + zz), z: yz + wx },
            Vec3Lanes { x: xz + wy, y: yz - wx, z: one - (xx + yy) },
        ])
    }

    #[inline(always)]
    pub fn to_local(self, world: Vec3Lanes) -> Vec3Lanes {
        Vec3Lanes { x: self.0[0].dot(world), y: self.0[1].dot(world), z: self.0[2].dot(world) }
    }

    #[inline(always)]
    pub fn to_world(self, local: Vec3Lanes) -> Vec3Lanes {
        self.0[0] * local.x + self.0[1] * local.y + self.0[2] * local.z
    }
}

/// 1 or -1, and never 0.
#[inline(always)]
pub fn sign(number: Lanes) -> Lanes {
    splat(1.0) | (number & splat(-0.0))
}

#[inline(always)]
pub fn clamp(number: Lanes, limit: Lanes) -> Lanes {
    number.greater(-limit).lesser(limit)
}

/// glam's own takes its root through `libm`, whose SSE instruction stalls amid AVX ones.
#[inline(always)]
pub fn length(vector: Vec3) -> f32 {
    vector.length_squared().sqrt()
}
