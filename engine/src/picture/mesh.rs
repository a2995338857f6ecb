//! What can be drawn.

use crate::geometry::{Crossing, Shape, ShapeKind};
use glam::{DVec3, Quat, Vec3};

const DART_FACES: [(DVec3, f64); 5] = [
    (DVec3::new(2.0, 0.0, -1.0), 1.0),
    (DVec3::new(-2.0, 0.0, -1.0), 1.0),
    (DVec3::new(0.0, 2.0, -1.0), 1.0),
    (DVec3::new(0.0, -2.0, -1.0), 1.0),
    (DVec3::Z, 1.0),
];

/// Each is stretched to fill an entity's box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mesh {
    Shape(ShapeKind),
    /// A box that is a wall, drawn as glass so that what it holds can be seen.
    Pane,
    /// A pyramid that points along -Z.
    Dart,
}

impl Mesh {
    pub const SPHERE: Self = Self::Shape(ShapeKind::Sphere);
    pub const CUBE: Self = Self::Shape(ShapeKind::OrientedBox);

    /// Its number in a sample, by which the inspector knows it.
    pub fn code(self) -> u8 {
        match self {
            Self::Shape(ShapeKind::Sphere) => 0,
            Self::Shape(ShapeKind::OrientedBox) => 1,
            Self::Pane => 2,
            Self::Dart => 3,
            Self::Shape(ShapeKind::Capsule) => 4,
        }
    }

    /// How much it is stretched along each axis to fill a box with these half edges. A capsule's
    /// ends stay round, and its straight part makes up the rest.
    pub fn stretch(self, half: Vec3) -> Vec3 {
        match self {
            Self::Shape(ShapeKind::Capsule) => half.with_y(half.min_element()),
            Self::Shape(ShapeKind::Sphere | ShapeKind::OrientedBox) | Self::Pane | Self::Dart => {
                half
            }
        }
    }

    /// Before it is stretched, when it reaches 1 along x and z, and `half_height` along y.
    #[inline]
    pub fn crossing(self, half_height: f32, start: DVec3, step: DVec3) -> Option<Crossing> {
        let shape = match self {
            Self::SPHERE => Shape::Sphere { radius: 1.0 },
            Self::CUBE | Self::Pane => {
                Shape::OrientedBox { half: Vec3::ONE, rotation: Quat::IDENTITY }
            }
            Self::Shape(ShapeKind::Capsule) => {
                Shape::Capsule { radius: 1.0, half_length: half_height - 1.0, axis: Vec3::Y }
            }
            Self::Dart => return Crossing::of_faces(&DART_FACES, start, step),
        };
        Crossing::of_shape(shape, start, step)
    }
}
