//! Writes a world as a scene, one entity a line.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use throng_engine::{Datum, EntityId, World};

use super::{FILE_BYTES_MAX, FORMAT, VERSION};
use crate::files::{Existing, save, write_atomically};
use crate::refusal::Result;

/// A copy of a world, which is quick to take and can be written out at leisure.
pub struct Draft(save::Copy);

#[derive(Serialize)]
struct Entry {
    entity: EntityId,
    components: Datum,
}

impl Draft {
    pub fn of(world: &World) -> Self {
        Self(save::Copy::of(world))
    }

    pub fn write(self, path: &Path, existing: Existing) -> Result<()> {
        let world = self.0.into_world()?;
        write_atomically(path, existing, |file| write_scene(&world, file)).map(drop)
    }
}

fn write_scene(world: &World, file: &mut dyn Write) -> io::Result<()> {
    let resources = serde_json::to_string(&world.resources())?;
    let mut text = Vec::new();
    writeln!(text, "{{\n  \"format\": {FORMAT:?},\n  \"version\": {VERSION},")?;
    write!(text, "  \"resources\": {resources},\n  \"entities\": [")?;
    let mut written = 0;
    let mut flush = |text: &mut Vec<u8>| {
        written += text.len() as u64;
        if written > FILE_BYTES_MAX {
            let cause = format!("a scene is at most {} MiB; use world.save", FILE_BYTES_MAX >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        file.write_all(text).map(|()| text.clear())
    };
    for (index, entity) in world.entities().enumerate() {
        text.extend_from_slice(if index == 0 { b"\n    " } else { b",\n    " });
        let components = world.get_exact(entity).map_err(io::Error::other)?;
        serde_json::to_writer(&mut text, &Entry { entity, components })?;
        flush(&mut text)?;
    }
    text.extend_from_slice(b"\n  ]\n}\n");
    flush(&mut text)
}
