//! A prefab: one entity's components, as JSON.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};
use throng_engine::{Datum, EntityId, World};

use super::Destination;
use super::jsonc::{self, Members};
use crate::json::{Parser, UntypedMap};
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Refusal, Result};

pub struct Prefab {
    /// For the lines of errors.
    text: String,
    components: Map<String, Value>,
}

pub fn read(path: &Path) -> Result<Prefab> {
    let bytes = super::read(path, REQUEST_BYTES_MAX as u64)?;
    jsonc::decode(&bytes).and_then(Prefab::parse).map_err(|refusal| refusal.in_file(path))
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
    fn parse(text: String) -> Result<Self> {
        let members = Members::of(&text, &["components"])?.filter(|it| it.stray.is_none());
        let components = members.and_then(|mut members| members.known.remove("components"));
        let Some(components) = components.map(|it| it.get()).filter(|it| it.starts_with('{'))
        else {
            return Err(Refusal::invalid("not a prefab: expected only `{\"components\": {…}}`"));
        };
        let UntypedMap(components) =
            Parser::default().parse(components.as_bytes(), |json| json.read())??;
        Ok(Self { text, components })
    }

    /// `at` replaces the first axes of the prefab's position.
    pub fn spawn(self, world: &mut World, at: &[f32]) -> Result<EntityId> {
        let Self { text, mut components } = self;
        let spawned = world.transaction(|world| {
            world.catalog().normalize_components(&mut components)?;
            components.entry("Transform").or_insert(json!({}));
            let entity = world.spawn(&components)?;
            for (axis, coordinate) in at.iter().enumerate() {
                let field = format!("Transform.position.{axis}");
                world.write(&[entity], &field, &[json!(coordinate)], true)?;
            }
            Ok(entity)
        });
        spawned.map_err(|refusal: Refusal| {
            let line = jsonc::line_of(&text, &text, &refusal.message);
            refusal.at(format_args!("line {line}"))
        })
    }
}
