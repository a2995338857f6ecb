//! An origin as plain data, which needs no file to be made again.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use serde_json::Value;
use throng_engine::Catalog;
use throng_language::Program;

use super::origin::{Inputs, Origin, Source};
use crate::refusal::Result;
use crate::tables::TableFile;

#[derive(Serialize, Deserialize)]
pub struct StoredOrigin {
    kind: SourceKind,
    /// What messages call it.
    name: String,
    /// The file's, or the scenario's name.
    bytes: ByteBuf,
    count: Option<usize>,
    seed: Option<u64>,
    max_entities: usize,
    settings: Vec<(String, Value)>,
    inputs: Inputs,
}

#[derive(Serialize, Deserialize)]
enum SourceKind {
    Scenario,
    Program,
    Scene,
    Save,
}

impl StoredOrigin {
    pub fn of(origin: &Origin) -> Self {
        let Origin { source, count, seed, max_entities, settings, inputs, .. } = origin.clone();
        let (kind, name, bytes) = match &source {
            Source::Scenario(name) => (SourceKind::Scenario, name.clone(), name.as_bytes()),
            Source::Program(it) => (SourceKind::Program, it.name().into(), it.source().as_bytes()),
            Source::Scene(path, bytes) => {
                (SourceKind::Scene, path.display().to_string(), &bytes[..])
            }
            Source::Save(path, bytes) => (SourceKind::Save, path.display().to_string(), &bytes[..]),
        };
        Self {
            kind,
            name,
            bytes: bytes.to_vec().into(),
            count,
            seed,
            max_entities,
            settings,
            inputs,
        }
    }

    /// What its files hold, wherever they lay.
    pub fn contents(&self) -> impl Serialize {
        let Inputs { entities, rows } = &self.inputs;
        let tables = Vec::from_iter(entities.iter().chain(rows.values()).map(TableFile::bytes));
        (&self.bytes, Vec::from_iter(rows.keys()), tables)
    }

    pub fn restore(self, catalog: Arc<Catalog>) -> Result<Origin> {
        let Self { kind, name, bytes, count, seed, max_entities, settings, inputs } = self;
        let source = match kind {
            SourceKind::Scenario => Source::Scenario(name),
            SourceKind::Program => {
                Source::Program(Program::compile(&name, &String::from_utf8_lossy(&bytes))?)
            }
            SourceKind::Scene => Source::Scene(PathBuf::from(name), bytes.into_vec().into()),
            SourceKind::Save => Source::Save(PathBuf::from(name), bytes.into_vec().into()),
        };
        Ok(Origin { catalog, source, count, seed, max_entities, settings, inputs })
    }
}
