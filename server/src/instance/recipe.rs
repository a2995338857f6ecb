//! What a user gives to have a world made, on the command line or from Python.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use throng_engine::Catalog;

use super::origin::{Inputs, Origin, Source};
use crate::files::Location;
use crate::memory;
use crate::refusal::Result;
use crate::tables::TableFile;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub count: Option<usize>,
    pub seed: Option<u64>,
    pub max_entities: Option<usize>,
    /// Paths into resources, and their values.
    pub settings: Vec<(String, Value)>,
    /// Tables of entities.
    pub load: Vec<PathBuf>,
    /// Tables for a program's `rows`, by name.
    pub data: Vec<(String, PathBuf)>,
    pub map_origin: Option<[f64; 3]>,
}

impl Recipe {
    /// Reads the tables.
    pub fn origin(self, source: Source, catalog: Arc<Catalog>) -> Result<Origin> {
        let Self { count, seed, max_entities, mut settings, load, data, map_origin } = self;
        settings.extend(map_origin.map(|it| ("MapOrigin.position".into(), json!(it))));
        let read = |path| TableFile::read(&Location::unconfined(path));
        let inputs = Inputs {
            entities: load.into_iter().map(read).collect::<Result<_>>()?,
            rows: data
                .into_iter()
                .map(|(name, path)| Ok((name, read(path)?)))
                .collect::<Result<_>>()?,
        };
        let max_entities = max_entities.unwrap_or_else(memory::entities_that_fit);
        Ok(Origin { catalog, source, count, seed, max_entities, settings, inputs })
    }
}
