//! Saves on disk. Their bytes are the engine's.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use throng_engine::{Catalog, Snapshot, World};

use super::{Existing, write_atomically};
use crate::refusal::{Refusal, Result};

const EXTENSION: &str = "throng";

/// Whether a file is meant as a save, even if it is a damaged one.
pub fn is_one(path: &Path) -> bool {
    let mut start = [0; Snapshot::MAGIC.len()];
    let mut read_start = || File::open(path)?.read_exact(&mut start);
    path.extension().is_some_and(|extension| extension == EXTENSION)
        || (path.is_file() && read_start().is_ok() && start == Snapshot::MAGIC)
}

pub fn read(path: &Path, catalog: Arc<Catalog>, max_entities: usize) -> Result<World> {
    let bytes = super::read(path, crate::memory::total_bytes() / 2)?;
    World::load(catalog, &bytes, max_entities).map_err(|error| Refusal::from(error).in_file(path))
}

/// Returns the file's length.
pub fn write(path: &Path, existing: Existing, snapshot: &Snapshot) -> Result<u64> {
    write_atomically(path, existing, |file| snapshot.write_to(file))
}

/// A snapshot that can become a world again, on another thread.
pub struct Copy {
    snapshot: Snapshot,
    catalog: Arc<Catalog>,
}

impl Copy {
    pub fn of(world: &World) -> Self {
        Self { snapshot: world.snapshot(), catalog: world.catalog().clone() }
    }

    pub fn into_world(self) -> Result<World> {
        let mut bytes = Vec::new();
        self.snapshot.write_to(&mut bytes).expect("a vector takes every write");
        drop(self.snapshot);
        Ok(World::load(self.catalog, &bytes, World::ENTITIES_MAX)?)
    }
}
