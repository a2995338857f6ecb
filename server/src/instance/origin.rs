//! What an instance's first world is made from, so that a reset can make it again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use throng_engine::{Catalog, Setup, World};

use crate::files::{save, scene};
use crate::refusal::{Code, Refusal, Result};

#[derive(Clone)]
pub struct Origin {
    pub catalog: Arc<Catalog>,
    pub source: Source,
    pub count: Option<usize>,
    pub seed: u64,
    pub max_entities: usize,
    /// Paths into resources, and their values.
    pub settings: Vec<(String, Value)>,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Scenario(String),
    /// A scene or a save.
    File(PathBuf),
}

impl Origin {
    pub fn build(&self) -> Result<World> {
        let path = match &self.source {
            Source::Scenario(name) => {
                let mut setup = self.setup(name, self.seed);
                (setup.count, setup.settings) = (self.count, self.settings.clone());
                return Ok(World::new(self.catalog.clone(), &setup)?);
            }
            Source::File(path) if self.count.is_some() => {
                return Err(Refusal::invalid("only a scenario takes a count").at(path.display()));
            }
            Source::File(path) => path,
        };
        let mut world = if save::is_one(path) {
            save::read(path, self.catalog.clone(), self.max_entities)?
        } else {
            scene::read(path, self.blank_world(self.seed)?)?.world
        };
        world.configure(&self.settings)?;
        Ok(world)
    }

    /// A world with no entities, for a scene to fill.
    pub fn blank_world(&self, seed: u64) -> Result<World> {
        Ok(World::new(self.catalog.clone(), &self.setup("empty", seed))?)
    }

    fn setup(&self, scenario: &str, seed: u64) -> Setup {
        let mut setup = Setup::new(scenario);
        (setup.seed, setup.max_entities) = (seed, self.max_entities);
        setup
    }
}

impl Source {
    /// A scenario's name wins over a file's; `./NAME` is the file.
    pub fn find(world: &str, catalog: &Catalog) -> Result<Self> {
        if catalog.scenario_names().any(|name| name == world) {
            return Ok(Self::Scenario(world.into()));
        }
        if Path::new(world).exists() {
            return Ok(Self::File(world.into()));
        }
        let names = catalog.scenario_names().collect::<Vec<_>>().join(", ");
        let cause =
            format!("{world:?} is neither a file nor a scenario; the scenarios are {names}");
        Err(Refusal::new(Code::NotFound, cause))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Scenario(name) => name.clone(),
            Self::File(path) => path.file_stem().unwrap_or_default().display().to_string(),
        }
    }
}
