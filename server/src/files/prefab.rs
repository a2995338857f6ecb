//! A prefab: one entity's components, as JSON.

use serde::Serialize;
use serde_json::{Map, Value, json};
use throng_engine::internal::{Datum, nearest_name};
use throng_engine::{Catalog, EntityId, World};

use super::jsonc::{self, Members};
use super::{Destination, Kind, Location, whole};
use crate::json::{Parser, UntypedMap};
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Refusal, Result};

pub const KIND: Kind = Kind::new("prefab", |file| read(file, &Catalog::builtin()).is_ok());

pub struct Prefab {
    /// For the lines of errors.
    text: String,
    components: Map<String, Value>,
}

/// `catalog` tells a prefab from another program's file of the same outline.
pub fn read(file: &Location, catalog: &Catalog) -> Result<Prefab> {
    let bytes = whole::read(file, REQUEST_BYTES_MAX as u64)?;
    let prefab = jsonc::decode(&bytes).and_then(|text| Prefab::parse(text, catalog));
    prefab.map_err(|refusal| refusal.in_file(file.path()))
}

pub fn write(destination: &Destination, components: &Datum) -> Result<()> {
    #[derive(Serialize)]
    struct Written<'a> {
        components: &'a Datum,
    }
    let written = destination.write(|file| {
        serde_json::to_writer_pretty(&mut *file, &Written { components })?;
        writeln!(file)
    });
    written.map(drop)
}

impl Prefab {
    fn parse(text: String, catalog: &Catalog) -> Result<Self> {
        let members = Members::of(jsonc::root(&text)?, &["components"]);
        let components = members.filter(|it| it.stray.is_none()).map(|it| it.known);
        let components = components.and_then(|mut known| known.remove("components"));
        let Some(components) = components.filter(|it| it.members().is_some()) else {
            return Err(Refusal::invalid("not a prefab: expected only `{\"components\": {…}}`"));
        };
        let UntypedMap(components) =
            Parser::default().parse(components.bytes(), |json, _| json.read())??;
        if !components.is_empty() && !may_name_a_component(&components, catalog) {
            return Err(Refusal::invalid("not a prefab: none of its `components` is one"));
        }
        Ok(Self { text, components })
    }

    /// `at` replaces the first axes of the prefab's position.
    pub fn spawn(self, world: &mut World, at: &[f32]) -> Result<EntityId> {
        let Self { text, mut components } = self;
        let spawned = world.transaction(|world| {
            world.catalog().registry().normalize_components(&mut components)?;
            components.entry("Transform").or_insert(json!({}));
            let entity = world.state_mut().spawn_stored(None, &components)?;
            for (axis, coordinate) in at.iter().enumerate() {
                let field = format!("Transform.position.{axis}");
                world.state_mut().write(&[entity], &field, &json!([coordinate]), true)?;
            }
            Ok(entity)
        });
        spawned.map_err(|refusal: Refusal| {
            let line =
                jsonc::root(&text).map_or(1, |all| jsonc::line_of(&text, all, &refusal.message));
            refusal.at(format_args!("line {line}"))
        })
    }
}

/// A key that starts with a capital may be another model's component, and one that starts with
/// `throng::` a built-in one that has given its name up.
fn may_name_a_component(members: &Map<String, Value>, catalog: &Catalog) -> bool {
    if members.keys().any(|key| key.trim_start_matches("throng::").starts_with(char::is_uppercase))
    {
        return true;
    }
    let known = catalog.registry().component_schemas();
    members.keys().any(|key| nearest_name(key, known.keys().map(String::as_str)).is_some())
}
