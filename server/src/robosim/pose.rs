//! A pose as robosim writes it: a 4×4 matrix by rows, with the translation in its last column.

use glam::{DMat3, DMat4, DQuat, DVec4, Mat4};
use serde_json::{Value, json};
use throng_engine::Transform;

use crate::json::Json;
use crate::refusal::{Refusal, Result};

/// How far any entry may be from that of a rigid motion.
const TOLERANCE: f64 = 1e-3;

pub type Pose = [[f32; 4]; 4];

pub fn of(transform: &Transform) -> Pose {
    let matrix = Mat4::from_rotation_translation(transform.rotation, transform.position);
    // Adding zero turns -0 into 0.
    matrix.transpose().to_cols_array_2d().map(|row| row.map(|entry| entry + 0.0))
}

/// The edit of a `Transform` that gives it this pose.
pub fn to_transform(pose: &Value) -> Result<Value> {
    let rows: Pose = Json::with(pose, |json| json.read())?;
    let matrix = DMat4::from_cols_array_2d(&rows.map(|row| row.map(f64::from))).transpose();
    let rotation = DMat3::from_mat4(matrix);
    if !matrix.row(3).abs_diff_eq(DVec4::W, TOLERANCE) {
        return Err(Refusal::invalid(
            "its last row must be [0, 0, 0, 1]; the translation is its last column",
        ));
    }
    let keeps_lengths =
        (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, 2.0 * TOLERANCE);
    if !keeps_lengths || rotation.determinant() < 0.0 {
        return Err(Refusal::invalid("not rigid: it scales, shears or mirrors"));
    }
    let quaternion = DQuat::from_mat3(&rotation).normalize();
    Ok(
        json!({"position": matrix.w_axis.truncate().to_array(), "quaternion": quaternion.to_array()}),
    )
}
