//! Adding to a catalog.

use super::name_claims::{NameClaims, Namespace, yielded_name};
use super::{Action, Catalog, Scenario, System, Tick, World};
use crate::components::{
    BUILTIN_COMPONENTS, Bounds, ButtonAction, Cell, ContactEnded, ContactStarted, GEOMETRY, Joint,
    MapOrigin, Motion, Physics, RigidBody, SliderAction, Transform,
};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::names::Name;
use crate::reflect::{Color, Definition, Description, Path, Reflect};
use crate::state::{ActionKind, TypeKind, TypeRegistry};
use crate::store::WordAddress;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Catalog {
    /// The engine's own components, resources and events, and the scenario `empty`.
    pub fn new() -> Self {
        let mut catalog = Self {
            registry: TypeRegistry::new().into(),
            systems: Vec::new(),
            scenarios: Vec::new(),
            actions: BTreeMap::new(),
            names: NameClaims::default(),
            first_error: None,
        };
        catalog.add_builtin(Self::add_engine_types);
        catalog
    }

    /// Adds a component. A catalog holds about a hundred at most.
    pub fn component<T: Reflect + Default>(&mut self) -> &mut Self {
        self.add_derived::<T>(TypeKind::Component)
    }

    /// Adds a resource: one value for the whole world, which starts as its default.
    pub fn resource<T: Reflect + Default>(&mut self) -> &mut Self {
        self.add_derived::<T>(TypeKind::Resource)
    }

    /// Adds a resource that a world lacks until it is set, and that can be removed again.
    pub fn optional_resource<T: Reflect + Default>(&mut self) -> &mut Self {
        self.add_derived::<T>(TypeKind::OptionalResource)
    }

    /// Adds a kind of event.
    pub fn event<T: Reflect + Default>(&mut self) -> &mut Self {
        self.add_derived::<T>(TypeKind::Event)
    }

    /// Refuses any entity that would have both of these components.
    pub fn exclusive<A: Reflect, B: Reflect>(&mut self) -> &mut Self {
        self.attempt(|it| {
            let pair = [it.registry.id_of::<A>()?, it.registry.id_of::<B>()?];
            it.registry_mut().exclusions.push(pair);
            Ok(())
        })
    }

    /// Draws an entity in the colour of its variant of an enum, such as `Unit.team`, unless its
    /// `Material` has a colour of its own.
    pub fn color_by(&mut self, path: &str, colors: &[Color]) -> &mut Self {
        self.attempt(|it| {
            let (path, field) = it.field(path)?;
            it.registry_mut().styles.add_palette(&path, field, colors)
        })
    }

    /// Draws an entity that has no geometry as a dart, which points along a `Vec3` such as
    /// `Boid.velocity` and takes its colour from that direction.
    pub fn point_along(&mut self, path: &str) -> &mut Self {
        self.attempt(|it| {
            let (path, field) = it.field(path)?;
            it.registry_mut().styles.add_heading(&path, field)
        })
    }

    /// Makes an entity a mover that follows a `Vec3` of the model's own, such as `Boid.velocity`,
    /// in metres a second in the world's frame. Physics moves it after the systems have run. If it
    /// collides, the field loses the velocity that its contacts take, so it may have no range.
    pub fn move_by(&mut self, path: &str) -> &mut Self {
        self.attempt(|it| {
            let (path, field) = it.field(path)?;
            let is_own = field.column.component.index() >= BUILTIN_COMPONENTS.len();
            if !is_own || !path.data_type.is_unlimited_vector() {
                let complaint = "is not a Vec3 without a range, in a model's own component";
                return Err(Error::invalid(format!("{} {complaint}", path.name)));
            }
            it.registry_mut().velocities.push(field);
            Ok(())
        })
    }

    /// Adds a system. Systems run at the start of every tick, in the order that they were added.
    /// If one fails or panics, the whole tick is undone.
    pub fn system(
        &mut self,
        name: &'static str,
        run: impl Fn(&mut Tick) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Self {
        self.attempt(|it| {
            if let Some(other) = it.names.claim(Namespace::System, name)? {
                // A trace keeps its names for as long as the process lives.
                let other: &'static str = other.to_string().leak();
                it.systems.iter_mut().filter(|it| it.name == name).for_each(|it| it.name = other);
            }
            it.add_round(name, run);
            Ok(())
        })
    }

    /// Adds a scenario. `populate` is given an empty world, and `--count` or else `default_count`.
    pub fn scenario(
        &mut self,
        name: &'static str,
        default_count: usize,
        populate: impl Fn(&mut World, usize) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Self {
        self.attempt(|it| {
            let other = it.names.claim(Namespace::Scenario, name)?;
            rename(it.scenarios.iter_mut().map(|it| &mut it.name), name, other);
            it.scenarios.push(Scenario {
                name: name.into(),
                default_count,
                populate: Box::new(populate),
            });
            Ok(())
        })
    }

    /// Adds a scenario that has one size, and refuses any other `--count`.
    pub fn fixed_scenario(
        &mut self,
        name: &'static str,
        size: usize,
        populate: impl Fn(&mut World) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Self {
        self.scenario(name, size, move |world, count| match count == size {
            true => populate(world),
            false => {
                Err(Error::invalid(format!("its size is fixed, so it takes no count of {count}")))
            }
        })
    }

    /// Adds an action for buttons. `run` is given the control's target. It is one transaction: if
    /// it fails or panics, all that it did is undone.
    pub fn button_action(
        &mut self,
        name: &'static str,
        run: impl Fn(&mut World, EntityId) -> Result<()> + Send + Sync + 'static,
    ) -> ButtonAction {
        self.add_action(
            name,
            ActionKind::Button,
            Box::new(move |world, target, _| run(world, target)),
        );
        ButtonAction(name.into())
    }

    /// Like [`Self::button_action`], for sliders. `run` is also given the slider's new value.
    pub fn slider_action(
        &mut self,
        name: &'static str,
        run: impl Fn(&mut World, EntityId, f32) -> Result<()> + Send + Sync + 'static,
    ) -> SliderAction {
        self.add_action(name, ActionKind::Slider, Box::new(run));
        SliderAction(name.into())
    }

    /// The first thing that could not be added, if there was one.
    pub fn check(&self) -> Result<()> {
        self.first_error.clone().map_or(Ok(()), |error| Err(error.at("the catalog")))
    }

    /// The names of the scenarios.
    pub fn scenario_names(&self) -> impl Iterator<Item = &str> {
        self.scenarios.iter().map(|scenario| scenario.name.as_str())
    }

    /// Adds a type that has no Rust type. Returns its place among those of its kind.
    #[doc(hidden)]
    pub fn define(&mut self, kind: TypeKind, definition: &Definition) -> Result<usize> {
        self.add_type(kind, definition.describe(self.registry.texts())?)
    }

    /// Adds a run of a system, which may have had others under the same name.
    #[doc(hidden)]
    pub fn add_round(
        &mut self,
        name: &'static str,
        run: impl Fn(&mut Tick) -> Result<()> + Send + Sync + 'static,
    ) {
        self.systems.push(System { name, run: Box::new(run) });
    }

    #[doc(hidden)]
    pub fn registry(&self) -> &TypeRegistry {
        &self.registry
    }

    /// What the built-in action that was added as `name` is called now.
    pub(crate) fn builtin_action(&self, name: &str) -> String {
        let yielded = yielded_name(name);
        if self.actions.contains_key(&yielded) { yielded.to_string() } else { name.into() }
    }

    /// What `add` adds will give its names up to a model that wants them.
    pub(crate) fn add_builtin(&mut self, add: fn(&mut Self)) {
        self.names.are_builtin = true;
        add(self);
        self.names.are_builtin = false;
    }

    fn add_engine_types(&mut self) {
        for describe in BUILTIN_COMPONENTS {
            self.attempt(|it| it.add_type(TypeKind::Component, describe(it.registry.texts())));
        }
        self.resource::<Physics>().optional_resource::<Bounds>().optional_resource::<MapOrigin>();
        self.event::<ContactStarted>().event::<ContactEnded>();
        for (place, shape) in GEOMETRY.iter().enumerate() {
            let pairs = GEOMETRY.iter().skip(place + 1).map(|other| [shape, other]);
            self.registry_mut().exclusions.extend(pairs);
        }
        self.exclusive::<Motion, RigidBody>()
            .exclusive::<Cell, Transform>()
            .exclusive::<Cell, Joint>();
        self.exclusive::<Joint, RigidBody>().exclusive::<Joint, Motion>();
        self.fixed_scenario("empty", 0, |_| Ok(()));
    }

    fn add_derived<T: Reflect + Default>(&mut self, kind: TypeKind) -> &mut Self {
        self.attempt(|it| it.add_type(kind, Description::of::<T>(it.registry.texts())))
    }

    fn add_type(&mut self, kind: TypeKind, description: Description) -> Result<usize> {
        let other = self.names.claim(kind.into(), &description.name)?;
        rename(self.registry_mut().names_mut(kind), &description.name, other);
        self.registry_mut().add(kind, description)
    }

    #[doc(hidden)]
    pub fn add_action(&mut self, name: &str, kind: ActionKind, run: Action) {
        self.attempt(|it| {
            let other = it.names.claim(Namespace::Action, name)?;
            let old_kind = it.registry_mut().actions.insert(name.into(), kind);
            it.registry_mut().actions.extend(other.clone().zip(old_kind));
            let old_run = it.actions.insert(name.into(), run);
            it.actions.extend(other.zip(old_run));
            Ok(())
        });
    }

    /// Keeps the first error for later, so that calls can be chained.
    fn attempt<T>(&mut self, add: impl FnOnce(&mut Self) -> Result<T>) -> &mut Self {
        if self.first_error.is_none() {
            self.first_error = add(self).err();
        }
        self
    }

    fn field(&self, text: &str) -> Result<(Path, WordAddress)> {
        let (component, path) = self.registry.path(text)?;
        let field = self.registry.layout().locate(component, path.word);
        Ok((path, field))
    }

    fn registry_mut(&mut self) -> &mut TypeRegistry {
        Arc::make_mut(&mut self.registry)
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}

fn rename<'a>(names: impl IntoIterator<Item = &'a mut Name>, old: &str, new: Option<Name>) {
    if let Some((name, new)) = names.into_iter().find(|name| **name == old).zip(new) {
        *name = new;
    }
}
