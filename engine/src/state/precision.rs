//! Refuses a collider that is too small for how far from the origin it is put.
//!
//! Unlike the [rules](super::rules), this does not hold of every entity. A collider may travel that
//! far, and a stored world may have one there. Only the edit that would make one so is refused.

use super::rules::EntityView;
use crate::components::{Builtin, COLLIDING, Capsule, Cuboid, GEOMETRY, Model, Sphere, Transform};
use crate::error::{Error, Result};
use crate::geometry::ShapeKind;
use crate::store::ComponentId;
use glam::Vec3;

/// The least size of a new collider, as a share of the step between floats at its position. Below
/// it, one step leaps over the collider several times. A person still passes at any place on a map
/// of the Earth, where a step is up to 1 m.
const STEP_SHARE_MIN: f32 = 0.25;

/// Where new entities come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// A request or a model.
    New,
    /// A scene or a prefab, which must open with whatever it was written with.
    Stored,
}

impl EntityView<'_> {
    pub fn check_precision(&self) -> Result<()> {
        let is_collider = self.components.has_any(COLLIDING);
        let Some(Transform { position, scale, .. }) = is_collider.then(|| self.get()).flatten()
        else {
            return Ok(());
        };
        let (size, distance) = ((self.size() * scale).max_element(), position.abs().max_element());
        let step = distance - distance.next_down();
        if size >= STEP_SHARE_MIN * step {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "Transform.position: {distance:?} m from the origin, a position moves in steps of \
             {step:?} m, which is too coarse for a collider {size:?} m across; move the origin \
             nearer, by subtracting one offset from every position"
        )))
    }

    /// Passes an entity that was already too small `before` its component was `changed`.
    pub fn check_precision_kept(&self, changed: ComponentId, before: &Self) -> Result<()> {
        let involved = COLLIDING.union(GEOMETRY).with(Transform::ID).with(Model::ID);
        match involved.has(changed).then(|| self.check_precision()) {
            Some(refusal @ Err(_)) if before.check_precision().is_ok() => refusal,
            _ => Ok(()),
        }
    }

    /// Along each of its own axes, before it is scaled.
    fn size(&self) -> Vec3 {
        let shape = ShapeKind::ALL.into_iter().find_map(|kind| match kind {
            ShapeKind::Sphere => self.get().map(|Sphere { radius }| Vec3::splat(2.0 * radius)),
            ShapeKind::OrientedBox => self.get().map(|Cuboid { size }| size),
            ShapeKind::Capsule => {
                self.get().map(|Capsule { radius, length }| Vec3::Y * length + 2.0 * radius)
            }
        });
        shape.unwrap_or_else(|| Vec3::splat(self.get().map_or(1.0, |it: Model| it.scale)))
    }
}
