//! What an instance's world was made from, so that a reset can make it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_engine::internal::{PackedJson, nearest_name};
use throng_engine::{Catalog, Error, Setup, World};
use throng_language::{EXAMPLES, Program, RowReader};

use crate::files::{Location, program, save, scene};
use crate::refusal::{Refusal, Result, unknown};
use crate::tables::TableFile;

const EMPTY: &str = "empty";

#[derive(Clone)]
pub struct Origin {
    pub catalog: Arc<Catalog>,
    pub source: Source,
    pub count: Option<usize>,
    pub seed: Option<u64>,
    pub max_entities: usize,
    /// Paths into resources, and their values.
    pub settings: Vec<(String, Value)>,
    pub inputs: Inputs,
}

/// The tables that a world starts with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    pub entities: Vec<TableFile>,
    /// By the name that a program's `rows` asks for.
    pub rows: BTreeMap<String, TableFile>,
}

/// A file is kept as it was read, since it may be replaced or removed before a reset.
#[derive(Clone)]
pub enum Source {
    Scenario(String),
    Program(Program),
    Scene(PathBuf, Arc<Vec<u8>>),
    Save(PathBuf, Arc<Vec<u8>>),
}

impl Origin {
    pub fn build(&self) -> Result<World> {
        self.check_flags()?;
        let mut world = match &self.source {
            Source::Scenario(name) => World::new(self.catalog.clone(), &self.full_setup(name))?,
            Source::Program(program) => return self.start(program),
            Source::Scene(path, bytes) => scene::load(path, bytes, self.blank_world()?)?,
            Source::Save(path, bytes) => {
                save::load(path, bytes, self.catalog.clone(), self.max_entities)?
            }
        };
        world.state_mut().configure(&self.settings)?;
        self.load_entities(&mut world).map(|()| world)
    }

    /// A world with the types, the seed and the settings, to check paths against. No set-up has run in it.
    pub fn model(&self) -> Result<World> {
        self.check_flags()?;
        let mut world = match &self.source {
            Source::Scenario(_) => self.blank_world()?,
            Source::Program(program) => program.blank(self.setup(EMPTY).seed, self.max_entities)?,
            Source::Scene(..) | Source::Save(..) => return self.build(),
        };
        world.state_mut().configure_what_is_complete(&self.settings)?;
        for file in &self.inputs.entities {
            file.entities(world.state().registry(), self.max_entities)?;
        }
        Ok(world)
    }

    fn check_flags(&self) -> Result<()> {
        match &self.source {
            Source::Scenario(_) | Source::Scene(..) | Source::Save(..)
                if !self.inputs.rows.is_empty() =>
            {
                Err(Refusal::invalid(
                    "--data is for a program's `rows`; --load makes entities of a table",
                ))
            }
            Source::Program(program) if self.count.is_some() && !program.takes_count() => {
                let cause = "it takes no count, since it never calls `requested_count`";
                Err(Refusal::invalid(cause).at(program.name()))
            }
            Source::Scene(path, _) | Source::Save(path, _) if self.count.is_some() => {
                Err(Refusal::invalid("only a scenario or a program takes a count").in_file(path))
            }
            Source::Save(path, _) if self.seed.is_some() => {
                let cause = "a save goes on with its own seed, and takes no other";
                Err(Refusal::invalid(cause).in_file(path))
            }
            _ => Ok(()),
        }
    }

    fn start(&self, program: &Program) -> Result<World> {
        let tables = self.inputs.rows.clone();
        let rows: RowReader = Arc::new(move |state, name, component| {
            let advice = || {
                Error::invalid(format!(
                    "{}; give it with --data {name}=FILE",
                    unknown("table", name, tables.keys().map(String::as_str))
                ))
            };
            Ok(tables.get(name).ok_or_else(advice)?.records(state, component)?)
        });
        Ok(program.start_with(&self.full_setup(EMPTY), Some(rows), |world| {
            Ok(self.load_entities(world)?)
        })?)
    }

    fn load_entities(&self, world: &mut World) -> Result<()> {
        self.inputs.entities.iter().try_for_each(|file| {
            let rows =
                file.entities(world.state().registry(), world.max_entities() - world.len())?;
            rows.spawn(world, PackedJson::from(&json!({}))).map(drop)
        })
    }

    /// A save goes on with its own seed, and so takes none.
    pub fn with_seed(self, seed: Option<u64>) -> Self {
        Self { seed: seed.filter(|_| !matches!(self.source, Source::Save(..))), ..self }
    }

    /// With another source, and without the flags that were meant for this one.
    pub fn with_source(self, source: Source) -> Self {
        match (&self.source, &source) {
            (Source::Scenario(old), Source::Scenario(new)) if old == new => self,
            // A new version keeps the flags that still mean something in it.
            (Source::Program(_), Source::Program(new)) if self.source.name() == source.name() => {
                let settings = self.settings.into_iter().filter(|it| new.accepts(it)).collect();
                Self { count: self.count.filter(|_| new.takes_count()), settings, source, ..self }
            }
            _ => {
                let (seed, settings, inputs) = (self.seed, Vec::new(), Inputs::default());
                Self { source, count: None, settings, inputs, ..self }.with_seed(seed)
            }
        }
    }

    /// Frees the file's bytes, in an instance that nobody can ask for a reset.
    pub fn forget_source(&mut self) {
        (self.source, self.inputs) = (Source::Scenario(EMPTY.into()), Inputs::default());
    }

    /// A world with no entities, for a scene to fill.
    pub fn blank_world(&self) -> Result<World> {
        Ok(World::new(self.catalog.clone(), &self.setup(EMPTY))?)
    }

    fn full_setup(&self, scenario: &str) -> Setup {
        let mut setup = self.setup(scenario);
        (setup.count, setup.settings) = (self.count, self.settings.clone());
        setup
    }

    fn setup(&self, scenario: &str) -> Setup {
        let mut setup = Setup::new(scenario);
        (setup.seed, setup.max_entities) = (self.seed.unwrap_or(setup.seed), self.max_entities);
        setup
    }
}

impl Source {
    /// The scenario of this name, or else the file that `find_file` gives for it.
    pub fn find(
        world: &str,
        catalog: &Catalog,
        find_file: impl FnOnce() -> Result<Option<Location>>,
    ) -> Result<Self> {
        if catalog.scenario_names().any(|name| name == world) {
            return Ok(Self::Scenario(world.into()));
        }
        match find_file()? {
            Some(file) if save::is_meant(&file) => Self::save(&file),
            Some(file) if program::is_meant(&file) => program::compile(&file).map(Self::Program),
            Some(file) => Self::scene(&file),
            None => {
                if EXAMPLES.iter().any(|it| it.name == world) {
                    let first = format!("throng examples {world} > {world}.kj");
                    return Err(Refusal::invalid(format!(
                        "{world:?} is an example program; `{first}` makes a file of it"
                    )));
                }
                let names = catalog.scenario_names().collect::<Vec<_>>().join(", ");
                let guess = nearest_name(world, catalog.scenario_names())
                    .map_or(String::new(), |name| format!("; did you mean {name:?}?"));
                Err(Refusal::invalid(format!(
                    "{world:?} is neither a file nor a scenario; the scenarios are {names}{guess}"
                )))
            }
        }
    }

    /// The same for a name that the process's own user gives. A scenario wins over a file; `./NAME` is the file.
    pub fn named(world: &str, catalog: &Catalog) -> Result<Self> {
        Self::find(
            world,
            catalog,
            || Ok(Some(Location::unconfined(world)).filter(Location::exists)),
        )
    }

    pub fn save(file: &Location) -> Result<Self> {
        Ok(Self::Save(file.path().into(), save::read(file)?.into()))
    }

    pub fn scene(file: &Location) -> Result<Self> {
        Ok(Self::Scene(file.path().into(), scene::read(file)?.into()))
    }

    pub fn name(&self) -> String {
        let path = match self {
            Self::Scenario(name) => return name.clone(),
            Self::Program(program) => Path::new(program.name()),
            Self::Scene(path, _) | Self::Save(path, _) => path,
        };
        path.file_stem().unwrap_or_default().display().to_string()
    }
}
