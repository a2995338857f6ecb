//! A world of the user's, which `THRONG_WORLD` names.

use crate::row::refuse;
use std::path::Path;
use std::{env, fs};
use throng_engine::{Catalog, Setup, World};
use throng_language::Program;

/// A scenario, a program or a save, as it starts. `None` if the variable is not set.
pub fn own_world() -> Option<World> {
    let name = env::var("THRONG_WORLD").ok()?;
    Some(open(&name).unwrap_or_else(|error| refuse(&format!("THRONG_WORLD: {name}: {error}"))))
}

fn open(name: &str) -> Result<World, Box<dyn std::error::Error>> {
    let catalog = Catalog::builtin();
    if catalog.scenario_names().any(|it| it == name) {
        return Ok(World::new(catalog, &Setup::new(name))?);
    }
    // Cargo starts a benchmark in its package's folder, and not where the user is.
    let path = Path::new(&env::var_os("PWD").unwrap_or_default()).join(name);
    Ok(match path.extension().is_some_and(|it| it == "kj") {
        true => Program::compile(name, &fs::read_to_string(path)?)?.start(&Setup::new(""))?,
        false => Program::load(catalog.into(), &fs::read(path)?, World::ENTITIES_MAX)?,
    })
}
