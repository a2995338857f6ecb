//! Intrinsic XYZ Euler angles, to and from the quaternions that are stored.

use super::words::floats;
use glam::Quat;
use libm::{atan2, hypot, sincos};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// Of unit length.
pub fn to_quaternion(angles: [f32; 3]) -> Quat {
    let [(sx, cx), (sy, cy), (sz, cz)] = angles.map(|angle| sincos(f64::from(angle) / 2.0));
    let quaternion = [
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
        cx * cy * cz - sx * sy * sz,
    ];
    // Adding zero turns -0 into 0.
    Quat::from_array(quaternion.map(|part| part as f32 + 0.0))
}

/// Of a quaternion as it is stored.
pub fn from_words(words: &[u32]) -> [f32; 3] {
    from_quaternion(Quat::from_array(floats(words)))
}

/// The equivalent triple nearest zero. Angles that were typed with a few decimals read back as typed.
pub fn from_quaternion(quaternion: Quat) -> [f32; 3] {
    if quaternion == Quat::IDENTITY {
        return [0.0; 3];
    }
    let exact = nearest_triple(quaternion.to_array().map(f64::from));
    let tidy = exact.map(|angle| (angle * 1e4).round() / 1e4);
    let is_near = exact.iter().zip(tidy).all(|(exact, tidy)| (exact - tidy).abs() < 1e-5);
    let [exact, tidy] = [exact, tidy].map(|angles| angles.map(|angle| angle as f32 + 0.0));
    if is_near && to_quaternion(tidy) == quaternion { tidy } else { exact }
}

fn nearest_triple([x, y, z, w]: [f64; 4]) -> [f64; 3] {
    /// Within this of a quarter turn about y, rounding hides how x and z share the rest.
    const GIMBAL_LOCK: f64 = 1e-7;
    // With a, b, c the angles, (w + y, x + z) points along (a + c) / 2, (w - y, x - z) along
    // (a - c) / 2, and their lengths give b.
    let (along_sum, along_difference) = (hypot(w + y, x + z), hypot(w - y, x - z));
    let half_of = |length: f64, sine, cosine| match length < GIMBAL_LOCK {
        true => 0.0,
        false => wrap(2.0 * atan2(sine, cosine)) / 2.0,
    };
    let b = 2.0 * atan2(along_sum, along_difference) - FRAC_PI_2;
    let b = if y == 0.0 && x * z == 0.0 { 0.0 } else { b };
    if along_sum.min(along_difference) < GIMBAL_LOCK {
        let sum = half_of(along_sum, x + z, w + y);
        let difference = half_of(along_difference, x - z, w - y);
        return [sum + difference, b, sum - difference];
    }
    let (sum, difference) = (atan2(x + z, w + y), atan2(x - z, w - y));
    let first = [sum + difference, b, sum - difference].map(wrap);
    let second = [first[0] + PI, PI - b, first[2] + PI].map(wrap);
    let size = |angles: [f64; 3]| angles.iter().map(|angle| angle * angle).sum::<f64>();
    if size(second) < size(first) { second } else { first }
}

/// Into `[-π, π]`. What is left of a whole turn by rounding is zero.
fn wrap(angle: f64) -> f64 {
    let wrapped = angle - TAU * (angle / TAU).round_ties_even();
    if angle != wrapped && wrapped.abs() < 1e-14 { 0.0 } else { wrapped }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use glam::EulerRot;

    #[test]
    fn agrees_with_glam_and_reads_back_as_the_same_rotation() {
        let mut random = Random::keyed(&[1]);
        for case in 0..2000 {
            let mut angles = [(); 3].map(|()| random.uniform(-7.0..7.0));
            if case % 4 == 0 {
                angles[1] = [1.0, -1.0][case / 4 % 2] * std::f32::consts::FRAC_PI_2;
            }
            let stored = to_quaternion(angles);
            let [x, y, z] = angles;
            assert!(stored.abs_diff_eq(Quat::from_euler(EulerRot::XYZ, x, y, z), 1e-6));
            let again = to_quaternion(from_quaternion(stored));
            assert!(
                again.abs_diff_eq(stored, 1e-6) || again.abs_diff_eq(-stored, 1e-6),
                "{angles:?}"
            );
        }
    }

    #[test]
    fn typed_angles_read_back_as_typed() {
        for angles in
            [[0.0, 2.5, 0.0], [0.0, -3.0, 0.0], [0.1, 0.2, 0.3], [3.0, 0.0, 0.0], [0.0; 3]]
        {
            assert_eq!(from_quaternion(to_quaternion(angles)), angles);
        }
    }

    #[test]
    fn a_pure_yaw_has_no_other_angle() {
        for step in -400..400 {
            let [x, _, z] =
                from_quaternion(to_quaternion([0.0, step as f32 * PI as f32 / 64.0, 0.0]));
            assert_eq!((x, z), (0.0, 0.0), "step {step}");
        }
    }
}
