//! What ties two rigid bodies together.

use super::builtin::Builtin;
use crate::entity::EntityId;
use crate::reflect::Reflect;
use crate::store::ColumnKey;
use glam::{Quat, Vec3};
use std::f32::consts::TAU;
use std::ops::RangeInclusive;

/// Metres or radians.
const COORDINATES: RangeInclusive<f64> = -1e7..=1e7;
/// Radians. Wider limits are most likely meant as degrees.
const SPAN_MAX: f32 = 4.0 * TAU;
const AMOUNTS: RangeInclusive<f64> = 0.0..=f32::MAX as f64;

/// Ties a rigid body to another, or to the world. It goes on an entity of its own, which is
/// despawned when one of its bodies is gone.
///
/// Limits, a spring and a motor act on its coordinate: the turn of `a` about the axis for a hinge
/// or a ball, its travel along the axis for a slider, and the distance between the anchors.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[throng(check = Joint::check)]
pub struct Joint {
    /// "ball", "hinge", "slider", "weld" or "distance".
    pub kind: JointKind,
    /// A rigid body.
    #[throng(required)]
    pub a: EntityId,
    /// Another rigid body. Null means the world.
    pub b: Option<EntityId>,
    /// Where it holds `a`, in metres in that body's own frame.
    #[throng(range = COORDINATES)]
    pub anchor_a: Vec3,
    /// Where it holds `b`, in metres in that body's own frame, or in the world's.
    #[throng(range = COORDINATES)]
    pub anchor_b: Vec3,
    /// What `a` turns about or slides along, in its own frame. Its length does not matter.
    pub axis: Vec3,
    /// Of a distance joint's rod or spring, in metres. The first tick replaces 0 by how far apart
    /// the anchors are.
    #[throng(range = 0.0..=1e7)]
    pub length: f32,
    /// The least and the greatest coordinate, in radians or metres. Two zeros mean no limits. A
    /// distance joint with the limits [0, 2] is a rope of 2 m.
    #[throng(range = COORDINATES)]
    pub limits: [f32; 2],
    /// How far a ball joint's axis may lean, in radians. Zero means any amount.
    #[throng(range = 0.0..=3.15)]
    pub swing: f32,
    /// Of the spring, in newtons a metre or newton metres a radian.
    #[throng(range = AMOUNTS)]
    pub stiffness: f32,
    /// Of the spring, in newtons for each metre a second, or newton metres for each radian a second.
    #[throng(range = AMOUNTS)]
    pub damping: f32,
    /// The coordinate that the spring draws to. A distance joint has `length` instead.
    #[throng(range = COORDINATES)]
    pub target: f32,
    /// What the motor aims at, in radians or metres a second. At zero, it is a brake.
    pub motor_speed: f32,
    /// The motor's greatest torque or force. At zero, it is off.
    #[throng(range = AMOUNTS)]
    pub motor_max: f32,
    /// Whether the two bodies collide with each other.
    pub collide: bool,
    /// The rotation of `a` in the frame of `b` that a weld or a slider holds, and from which turns
    /// are measured.
    #[throng(quaternion = "reference_quaternion")]
    pub reference: Quat,
    /// While this is false, the next tick takes `reference` from how the bodies stand, and sets it.
    pub has_reference: bool,
}

impl Joint {
    pub(crate) const COLUMN: ColumnKey = Self::ID.column(0);

    /// Between the centre of `a` and that of `b`, or the world's origin.
    pub fn new(kind: JointKind, a: EntityId, b: Option<EntityId>) -> Self {
        Self { kind, a, b, ..Self::default() }
    }

    pub(crate) fn has_limits(&self) -> bool {
        self.limits != [0.0; 2]
    }

    /// Whether limits, a spring or a motor act on its coordinate.
    pub(crate) fn controls_coordinate(&self) -> bool {
        self.has_limits() || [self.stiffness, self.damping, self.motor_max] != [0.0; 3]
    }

    fn check(&self) -> Result<(), String> {
        let (Self { kind, limits: [least, greatest], .. }, turns) = (*self, self.kind.turns());
        let is_distance = kind == JointKind::Distance;
        let rules = [
            (self.b != Some(self.a), "a and b are the same entity"),
            (self.axis != Vec3::ZERO, "axis has no direction"),
            (
                (self.reference.length_squared() - 1.0).abs() <= 1e-3,
                "reference is not a unit quaternion",
            ),
            (least <= greatest, "limits has the greater first"),
            (
                !turns || greatest - least <= SPAN_MAX,
                "limits span more than four turns; they are in radians",
            ),
            (!is_distance || least >= 0.0, "limits of a distance cannot be negative"),
            (
                kind != JointKind::Weld || !self.controls_coordinate(),
                "a weld has no limits, spring or motor",
            ),
            (is_distance || self.length == 0.0, "only a distance joint has a length"),
            (!is_distance || self.target == 0.0, "a distance joint has no target; set its length"),
            (kind == JointKind::Ball || self.swing == 0.0, "only a ball joint has a swing"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, why)| Err(why.into()))
    }
}

impl Default for Joint {
    fn default() -> Self {
        Self {
            kind: JointKind::Ball,
            a: EntityId::default(),
            b: None,
            anchor_a: Vec3::ZERO,
            anchor_b: Vec3::ZERO,
            axis: Vec3::Y,
            length: 0.0,
            limits: [0.0; 2],
            swing: 0.0,
            stiffness: 0.0,
            damping: 0.0,
            target: 0.0,
            motor_speed: 0.0,
            motor_max: 0.0,
            collide: false,
            reference: Quat::IDENTITY,
            has_reference: false,
        }
    }
}

/// What a [`Joint`] leaves free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum JointKind {
    /// Any turn about the anchors, which stay together.
    #[default]
    #[throng(name = "ball")]
    Ball,
    /// A turn about the axis.
    #[throng(name = "hinge")]
    Hinge,
    /// Travel along the axis.
    #[throng(name = "slider")]
    Slider,
    /// Nothing.
    #[throng(name = "weld")]
    Weld,
    /// All but the distance between the anchors. It is a rod unless it has limits, a spring or a
    /// motor.
    #[throng(name = "distance")]
    Distance,
}

impl JointKind {
    /// Whether its coordinate is an angle.
    pub(crate) fn turns(self) -> bool {
        matches!(self, Self::Ball | Self::Hinge)
    }
}
