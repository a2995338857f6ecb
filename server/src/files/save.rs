//! Saves on disk. Their bytes are the engine's.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use throng_engine::{Catalog, Snapshot, World, memory};
use throng_language::Program;

use super::{Destination, Kind, Location, starts_with, whole};
use crate::metrics;
use crate::refusal::{Refusal, Result};

const EXTENSION: &str = "throng";

pub const KIND: Kind = Kind::new("save", |file| starts_with(file, &Snapshot::MAGIC));

/// Whether a file is meant as a save, even if it is a damaged one.
pub fn is_meant(file: &Location) -> bool {
    file.path().extension().is_some_and(|extension| extension == EXTENSION)
        || (KIND.describes)(file)
}

pub fn read(file: &Location) -> Result<Vec<u8>> {
    whole::read(file, crate::memory::total_bytes() / 2)
}

/// `bytes` are those of the file at `path`.
pub fn load(
    path: &Path,
    bytes: &[u8],
    catalog: Arc<Catalog>,
    max_entities: usize,
) -> Result<World> {
    Program::load(catalog, bytes, max_entities).map_err(|error| Refusal::from(error).in_file(path))
}

/// A copy of the world, if there is room for one.
pub fn snapshot(world: &mut World) -> Result<Snapshot> {
    world.claim_snapshot()?;
    Ok(world.snapshot())
}

/// Returns the file's length.
pub fn write(destination: &Destination, snapshot: &Snapshot) -> Result<u64> {
    let length = destination.write(|file| snapshot.write_to(file))?;
    metrics::with(|it| it.health().last_save = Instant::now());
    Ok(length)
}

pub fn to_bytes(snapshot: &Snapshot) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A list that is full doubles.
    memory::claim(2 * snapshot.column_bytes())?;
    snapshot.write_to(&mut bytes).expect("a vector takes every write");
    Ok(bytes)
}

/// A snapshot that can become a world again, on another thread.
pub struct Copy {
    snapshot: Snapshot,
    catalog: Arc<Catalog>,
}

impl Copy {
    pub fn of(world: &mut World) -> Result<Self> {
        Ok(Self { snapshot: snapshot(world)?, catalog: world.catalog().clone() })
    }

    pub fn into_world(self) -> Result<World> {
        let bytes = to_bytes(&self.snapshot)?;
        drop(self.snapshot);
        Ok(Program::load(self.catalog, &bytes, World::ENTITIES_MAX)?)
    }
}
