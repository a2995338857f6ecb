//! A prefab: one entity's components, as JSON.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use throng_engine::{Datum, EntityId, World};

use super::{Existing, read_text, write_atomically};
use crate::json::Parser;
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::Result;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prefab {
    /// For editors.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    components: Map<String, Value>,
}

pub fn read(path: &Path) -> Result<Prefab> {
    let text = read_text(path, REQUEST_BYTES_MAX as u64)?;
    let prefab = Parser::default().parse(text.as_bytes(), |json| json.read()).flatten();
    prefab.map_err(|refusal| refusal.in_file(path))
}

pub fn write(path: &Path, existing: Existing, components: &Datum) -> Result<()> {
    #[derive(Serialize)]
    struct Written<'a> {
        components: &'a Datum,
    }
    let written = write_atomically(path, existing, |file| {
        serde_json::to_writer_pretty(&mut *file, &Written { components })?;
        writeln!(file)
    });
    written.map(drop)
}

impl Prefab {
    /// `at` replaces the first axes of the prefab's position.
    pub fn spawn(&self, world: &mut World, at: &[f32]) -> Result<EntityId> {
        world.transaction(|world| {
            let mut components = self.components.clone();
            components.entry("Transform").or_insert(json!({}));
            let entity = world.spawn(&components)?;
            for (axis, coordinate) in at.iter().enumerate() {
                let field = format!("Transform.position.{axis}");
                world.write(&[entity], &field, &[json!(coordinate)], true)?;
            }
            Ok(entity)
        })
    }
}
