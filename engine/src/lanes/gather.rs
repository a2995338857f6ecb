//! From eight records to lanes. The arithmetic is elsewhere.

use super::rotation::QuatLanes;
use super::vector::Vec3Lanes;
use super::{LANES, Lanes};
use glam::{Quat, Vec3};

/// The whole groups of `records`, and one of any that are left, which repeats the last to fill up.
#[inline(always)]
pub fn groups<T: Copy>(records: &[T]) -> (&[[T; LANES]], Option<[T; LANES]>) {
    let (groups, rest) = records.as_chunks();
    (groups, rest.first().map(|_| std::array::from_fn(|lane| rest[lane.min(rest.len() - 1)])))
}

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

#[inline(always)]
pub fn rotations<T>(records: &[T; LANES], field: impl Fn(&T) -> Quat) -> QuatLanes {
    let all = each(records, field);
    QuatLanes { xyz: vectors(&all, |it| it.xyz()), w: numbers(&all, |it| it.w) }
}
