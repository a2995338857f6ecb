//! The types that a world can hold, found by name or by Rust type.

use super::styles::Styles;
use crate::error::{Error, Result};
use crate::names::Name;
use crate::reflect::{
    CellKind, DataType, Definition, Description, Path, Reflect, Texts, normalize_values,
};
use crate::store::{ComponentId, ComponentSet, Layout, WordAddress};
use serde_json::{Map, Value as Json};
use std::any::TypeId;
use std::collections::BTreeMap;

/// The components, resources and events of a catalog, and the names of its actions.
#[derive(Clone)]
pub struct TypeRegistry {
    layout: Layout,
    components: Vec<Description>,
    resources: Vec<ResourceType>,
    events: Vec<Description>,
    pub(crate) exclusions: Vec<[ComponentId; 2]>,
    /// The first numbers of the fields that physics moves entities by.
    pub(crate) velocities: Vec<WordAddress>,
    pub(crate) actions: BTreeMap<Name, ActionKind>,
    pub(crate) styles: Styles,
    /// The strings in default values. Every world's pool starts as a copy of this.
    texts: Texts,
}

#[derive(Clone)]
pub struct ResourceType {
    pub description: Description,
    pub is_optional: bool,
}

/// What a type is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Something that entities have.
    Component,
    /// One value for the whole world, which starts as its default.
    Resource,
    /// The same, but absent until it is set.
    OptionalResource,
    /// Something that is sent, and that feeds keep.
    Event,
}

/// Which control an action fits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ActionKind {
    /// It takes no value.
    Button,
    /// It takes a number.
    Slider,
}

/// A type of a registry, for code that has no Rust type for it.
pub struct Registered {
    /// What it is used as.
    pub kind: TypeKind,
    /// Among the components, the resources or the events.
    pub index: usize,
    /// Without its defaults, its comments and its rule.
    pub definition: Definition,
    /// Its record.
    pub default: Vec<u32>,
    /// Whether the wire shows its one field in its place.
    pub is_bare: bool,
}

impl TypeRegistry {
    pub(crate) fn new() -> Self {
        Self {
            layout: Layout::default(),
            components: Vec::new(),
            resources: Vec::new(),
            events: Vec::new(),
            exclusions: Vec::new(),
            velocities: Vec::new(),
            actions: BTreeMap::new(),
            styles: Styles::default(),
            texts: Texts::new(),
        }
    }

    /// Its name must be new among the types of its kind. Returns its place among them.
    pub(crate) fn add(&mut self, kind: TypeKind, description: Description) -> Result<usize> {
        let refuse =
            |cause: &str| Error::limit(format!("{} cannot be added: {cause}", description.name));
        match kind {
            TypeKind::Component if description.column_widths.contains(&0) => {
                return Err(refuse("a column needs at least one word"));
            }
            TypeKind::Component => {
                let too_many = || {
                    refuse(&format!("components may have {} columns in all", Layout::COLUMNS_MAX))
                };
                self.layout.add(&description.column_widths).ok_or_else(too_many)?;
                self.components.push(description);
            }
            TypeKind::Resource | TypeKind::OptionalResource => {
                let is_optional = kind == TypeKind::OptionalResource;
                self.resources.push(ResourceType { description, is_optional });
            }
            TypeKind::Event => self.events.push(description),
        }
        Ok(self.names_mut(kind).len() - 1)
    }

    /// All the reflected types.
    pub fn registered(&self) -> Vec<Registered> {
        let kind = |it: &ResourceType| {
            if it.is_optional { TypeKind::OptionalResource } else { TypeKind::Resource }
        };
        let components = self.components.iter().map(|it| (TypeKind::Component, it)).enumerate();
        let resources = self.resources.iter().map(|it| (kind(it), &it.description)).enumerate();
        let events = self.events.iter().map(|it| (TypeKind::Event, it)).enumerate();
        let all = components.chain(resources).chain(events).filter(|(_, (_, it))| it.reflected);
        let all = all.map(|(index, (kind, it))| Registered {
            kind,
            index,
            definition: Definition::of(it),
            default: it.default.to_vec(),
            is_bare: !matches!(it.data_type, DataType::Struct(_)),
        });
        all.collect()
    }

    /// The names that a new type of this kind must differ from.
    pub(crate) fn names_mut(&mut self, kind: TypeKind) -> Vec<&mut Name> {
        match kind {
            TypeKind::Component => self.components.iter_mut().map(|it| &mut it.name).collect(),
            TypeKind::Resource | TypeKind::OptionalResource => {
                self.resources.iter_mut().map(|it| &mut it.description.name).collect()
            }
            TypeKind::Event => self.events.iter_mut().map(|it| &mut it.name).collect(),
        }
    }

    pub(crate) fn check_action(&self, name: &str, kind: ActionKind) -> Result<()> {
        match self.actions.get(name) {
            Some(found) if *found == kind => Ok(()),
            Some(ActionKind::Button) => {
                Err(Error::invalid(format!("{name:?} is a button's action")))
            }
            Some(ActionKind::Slider) => {
                Err(Error::invalid(format!("{name:?} is a slider's action")))
            }
            None => {
                let alike = self.actions.iter().filter(|(_, it)| **it == kind);
                Err(Error::unknown("action", name, alike.map(|(name, _)| name.as_str())))
            }
        }
    }

    /// The JSON Schema of each reflected component, by name.
    pub fn component_schemas(&self) -> Map<String, Json> {
        self.schemas(self.components.iter())
    }

    /// The JSON Schema of each reflected resource, by name.
    pub fn resource_schemas(&self) -> Map<String, Json> {
        self.schemas(self.resource_descriptions())
    }

    /// The JSON Schema of each reflected event's data, by name.
    pub fn event_schemas(&self) -> Map<String, Json> {
        self.schemas(self.events.iter())
    }

    fn schemas<'a>(&self, types: impl Iterator<Item = &'a Description>) -> Map<String, Json> {
        types
            .filter(|it| it.reflected)
            .map(|it| (it.name.to_string(), it.schema(&self.texts)))
            .collect()
    }

    /// Rewrites `{Name: value}` for components, as a person typed it, in the form of the wire.
    pub fn normalize_components(&self, components: &mut Map<String, Json>) -> Result<()> {
        normalize_values(components, self.components.iter(), &self.texts)
    }

    /// The same for resources.
    pub fn normalize_resources(&self, resources: &mut Map<String, Json>) -> Result<()> {
        normalize_values(resources, self.resource_descriptions(), &self.texts)
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The strings that every world starts with.
    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    pub(crate) fn components(&self) -> &[Description] {
        &self.components
    }

    pub(crate) fn description(&self, component: ComponentId) -> &Description {
        &self.components[component.index()]
    }

    pub(crate) fn resources(&self) -> &[ResourceType] {
        &self.resources
    }

    pub(crate) fn resource_descriptions(&self) -> impl Iterator<Item = &Description> + Clone {
        self.resources.iter().map(|resource| &resource.description)
    }

    pub(crate) fn events(&self) -> &[Description] {
        &self.events
    }

    pub(crate) fn unreflected_names(&self, components: ComponentSet) -> Vec<Name> {
        let descriptions = components.iter().map(|component| self.description(component));
        descriptions.filter(|it| !it.reflected).map(|it| it.name.clone()).collect()
    }

    pub(crate) fn component_named(&self, name: &str) -> Result<ComponentId> {
        by_name("component", self.components.iter(), name).map(|index| ComponentId(index as u8))
    }

    /// The names of those that were made at run time.
    pub fn defined_resources(&self) -> impl Iterator<Item = &str> {
        self.resource_descriptions().filter(|it| it.type_id.is_none()).map(|it| it.name.as_str())
    }

    pub(crate) fn resource_named(&self, name: &str) -> Result<usize> {
        by_name("resource", self.resource_descriptions(), name)
    }

    pub(crate) fn event_named(&self, name: &str) -> Result<usize> {
        by_name("event", self.events.iter(), name)
    }

    /// A path such as `Unit.hp`, and the component that it starts from.
    pub(crate) fn path(&self, text: &str) -> Result<(ComponentId, Path)> {
        let component = self.component_named(Path::root(text))?;
        Ok((component, Path::parse(self.description(component), text)?))
    }

    /// Likewise, such as `Bounds.min`.
    pub(crate) fn resource_path(&self, text: &str) -> Result<(usize, Path)> {
        let index = self.resource_named(Path::root(text))?;
        Ok((index, Path::parse(&self.resources()[index].description, text)?))
    }

    /// The scalars at or below a path into a type of this kind, each with its own path.
    pub fn columns(&self, kind: TypeKind, text: &str) -> Result<Vec<(String, CellKind)>> {
        let path = match kind {
            TypeKind::Component => self.path(text)?.1,
            TypeKind::Resource | TypeKind::OptionalResource => self.resource_path(text)?.1,
            TypeKind::Event => {
                Path::parse(&self.events[self.event_named(Path::root(text))?], text)?
            }
        };
        Ok(path
            .leaves()
            .into_iter()
            .map(|it| (format!("{}{}", path.name, it.suffix), it.scalar.cell_kind()))
            .collect())
    }

    /// The path to one scalar of a component that a person has typed, perhaps in another letter case.
    pub fn find_column(&self, typed: &str) -> Option<(String, CellKind)> {
        let path = Path::find(self.components.iter().filter(|it| it.reflected), typed)?;
        let DataType::Scalar(scalar) = &path.data_type else { return None };
        Some((path.name.clone(), scalar.cell_kind()))
    }

    /// That of a component.
    pub fn name_of(&self, component: ComponentId) -> &str {
        &self.description(component).name
    }

    pub(crate) fn id_of<T: Reflect>(&self) -> Result<ComponentId> {
        by_type::<T>("a component", self.components.iter()).map(|index| ComponentId(index as u8))
    }

    pub(crate) fn resource_of<T: Reflect>(&self) -> Result<usize> {
        by_type::<T>("a resource", self.resource_descriptions())
    }

    pub(crate) fn event_of<T: Reflect>(&self) -> Result<usize> {
        by_type::<T>("an event", self.events.iter())
    }
}

fn by_name<'a>(
    kind: &str,
    types: impl Iterator<Item = &'a Description> + Clone,
    name: &str,
) -> Result<usize> {
    let reflected = types.clone().filter(|it| it.reflected).map(|it| it.name.as_str());
    let index = types.clone().position(|it| it.reflected && it.name == name);
    index.ok_or_else(|| Error::unknown(kind, name, reflected))
}

fn by_type<'a, T: Reflect>(
    kind: &str,
    mut types: impl Iterator<Item = &'a Description>,
) -> Result<usize> {
    let unknown = || Error::invalid(format!("{} is not registered as {kind}", T::NAME));
    types.position(|it| it.type_id == Some(TypeId::of::<T>())).ok_or_else(unknown)
}
