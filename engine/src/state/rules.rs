//! The rules that tie an entity's components together. Every way of making or changing an entity
//! comes through here.

use super::registry::{ActionKind, TypeRegistry};
use crate::components::{
    BodyKind, Builtin, Button, COLLIDING, Capsule, Cell, Collider, ColliderKind, Force, GEOMETRY,
    Impulse, Material, RigidBody, Slider, Sphere, Transform,
};
use crate::error::{Error, Result};
use crate::reflect::{Texts, Value, load_with};
use crate::store::{ComponentId, ComponentSet};
use glam::Vec3;

const COMES_WITH_GEOMETRY: ComponentSet = ComponentSet::of(&[Transform::ID, Material::ID]);

/// Stretched, these would no longer be the shapes that collide.
const ROUND: ComponentSet = ComponentSet::of(&[Sphere::ID, Capsule::ID]);

pub const TELEPORTED: &str = "Transform: a dynamic body's position and rotation belong to physics; changing them needs teleport";

/// `components`, and those that they bring with them.
pub fn completed(components: ComponentSet) -> ComponentSet {
    if components.has_any(GEOMETRY) { components.union(COMES_WITH_GEOMETRY) } else { components }
}

/// The rules that depend only on which components an entity has.
pub fn check_components(registry: &TypeRegistry, components: ComponentSet) -> Result<()> {
    let name = |component| &registry.description(component).name;
    if let Some(&[a, b]) =
        registry.exclusions.iter().find(|it| it.iter().all(|&it| components.has(it)))
    {
        return Err(Error::invalid(format!(
            "an entity cannot have both {} and {}",
            name(a),
            name(b)
        )));
    }
    if let Some(missing) = completed(components).iter().find(|it| !components.has(*it)) {
        return Err(Error::invalid(format!(
            "{} must stay while {} does",
            name(missing),
            any_shape(registry)
        )));
    }
    match components.has(RigidBody::ID) && !components.has_any(GEOMETRY) {
        true => Err(needs_shape(registry, "a RigidBody")),
        false => Ok(()),
    }
}

/// For an entity that is to be despawned, or to have other components.
pub fn check_not_cell(components: ComponentSet) -> Result<()> {
    match components.has(Cell::ID) {
        true => Err(Error::invalid(
            "a cell of the grid cannot be despawned, or gain or lose a component",
        )),
        false => Ok(()),
    }
}

/// For components that are to be spawned, added or changed.
pub fn check_spawn(components: ComponentSet) -> Result<()> {
    match components.has(Cell::ID) {
        true => Err(Error::invalid("a Cell is made only by a program's `grid`, and never changes")),
        false => Ok(()),
    }
}

/// An entity as it would be after a change.
pub struct EntityView<'a> {
    pub registry: &'a TypeRegistry,
    pub texts: &'a Texts,
    pub components: ComponentSet,
    /// Copies out the record of one of `components`.
    pub record: &'a dyn Fn(ComponentId, &mut [u32]),
}

/// A rule over values, and the components whose change could break it.
type Rule = (ComponentSet, fn(&EntityView) -> Result<()>);

const RULES: [Rule; 4] = [
    (GEOMETRY.with(Collider::ID), |it| it.shape_has_geometry()),
    (COLLIDING.union(ROUND).with(Transform::ID), |it| it.stays_round()),
    (ComponentSet::of(&[RigidBody::ID, Force::ID, Impulse::ID]), |it| it.body_may_move()),
    (ComponentSet::of(&[Button::ID, Slider::ID]), |it| it.actions_exist()),
];

/// Whether new values in `changed` could break a rule for an entity with these `components`.
pub fn could_break(components: ComponentSet, changed: ComponentSet) -> bool {
    const RULED: ComponentSet =
        COLLIDING.union(ComponentSet::of(&[Button::ID, Slider::ID, Force::ID, Impulse::ID]));
    components.has_any(RULED) && RULES.iter().any(|(involved, _)| involved.has_any(changed))
}

impl EntityView<'_> {
    /// The rules over values that a change to `changed` could have broken.
    pub fn check(&self, changed: ComponentSet) -> Result<()> {
        let mut rules = RULES.iter().filter(|(involved, _)| involved.has_any(changed));
        rules.try_for_each(|(_, rule)| rule(self))
    }

    /// Refuses to move a dynamic body from where it stood `before`.
    pub fn check_not_teleported(&self, before: &[u32]) -> Result<()> {
        if self.get::<RigidBody>().is_none_or(|body| body.kind != BodyKind::Dynamic) {
            return Ok(());
        }
        let pose = |it: Transform| (it.position, it.rotation);
        require(self.get().map(pose) == Some(pose(Transform::load(before, self.texts))), TELEPORTED)
    }

    pub(super) fn get<T: Builtin>(&self) -> Option<T> {
        self.components.has(T::ID).then(|| load_with(self.texts, |it| (self.record)(T::ID, it)))
    }

    fn shape_has_geometry(&self) -> Result<()> {
        let is_shape = || self.get::<Collider>().is_some_and(|it| it.kind == ColliderKind::Shape);
        match !self.components.has_any(GEOMETRY) && is_shape() {
            true => Err(needs_shape(self.registry, "a Collider of kind \"shape\"")),
            false => Ok(()),
        }
    }

    fn stays_round(&self) -> Result<()> {
        let collides = self.components.has_any(ROUND) && self.components.has_any(COLLIDING);
        let is_uniform = |it: Transform| it.scale == Vec3::splat(it.scale.x);
        if !collides || self.get().is_none_or(is_uniform) {
            return Ok(());
        }
        Err(Error::invalid(match self.components.has(Sphere::ID) {
            true => "Transform.scale: a colliding Sphere needs a uniform scale",
            false => {
                "Transform.scale: a colliding Capsule needs a uniform scale; change its radius or its length instead"
            }
        }))
    }

    fn body_may_move(&self) -> Result<()> {
        let body = self.get::<RigidBody>();
        let is = |kind| body.is_some_and(|body| body.kind == kind);
        require(
            is(BodyKind::Dynamic) || !self.components.has(Force::ID),
            "a Force needs a dynamic RigidBody",
        )?;
        require(
            is(BodyKind::Dynamic) || !self.components.has(Impulse::ID),
            "an Impulse needs a dynamic RigidBody",
        )?;
        let fixed = body.filter(|_| is(BodyKind::Fixed));
        require(
            fixed.is_none_or(|it| it.linear_velocity == Vec3::ZERO),
            "RigidBody.linear_velocity: a fixed body has no velocity",
        )?;
        require(
            fixed.is_none_or(|it| it.angular_velocity == Vec3::ZERO),
            "RigidBody.angular_velocity: a fixed body has no velocity",
        )
    }

    fn actions_exist(&self) -> Result<()> {
        if let Some(button) = self.get::<Button>() {
            self.registry
                .check_action(&button.action.0, ActionKind::Button)
                .map_err(|error| error.at("Button.action"))?;
        }
        if let Some(slider) = self.get::<Slider>() {
            self.registry
                .check_action(&slider.action.0, ActionKind::Slider)
                .map_err(|error| error.at("Slider.action"))?;
        }
        Ok(())
    }
}

/// A body that becomes fixed loses the velocities that the edit has not `given`.
pub fn stop_if_fixed(record: &mut [u32], given: impl Fn(usize) -> bool) {
    if record[RigidBody::KIND] == BodyKind::Fixed as u32 {
        let starts = [RigidBody::LINEAR_VELOCITY, RigidBody::ANGULAR_VELOCITY].into_iter();
        let words = starts.flat_map(|start| start..start + Vec3::WORDS);
        words.filter(|word| !given(*word)).for_each(|word| record[word] = 0);
    }
}

fn require(holds: bool, complaint: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(complaint)) }
}

fn needs_shape(registry: &TypeRegistry, what: &str) -> Error {
    Error::invalid(format!("{what} needs {}", any_shape(registry)))
}

/// "a Sphere, a Box or a Capsule".
fn any_shape(registry: &TypeRegistry) -> String {
    let names = GEOMETRY.iter().map(|it| format!("a {}", registry.description(it).name));
    let mut names = Vec::from_iter(names);
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
