//! The flags that say how a world is made, and the threads that run it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rayon::ThreadPool;
use serde_json::Value;
use throng_engine::Catalog;

use super::values::{count, entity_limit, named_file, point, setting};
use crate::instance::{Origin, Recipe, Source};
use crate::threads::thread_pool;

#[derive(clap::Args, Clone, Default)]
pub struct WorldFlags {
    /// How many entities the scenario or the program makes, such as 500, 250k or 1M
    #[arg(long, value_name = "N", value_parser = count)]
    count: Option<usize>,
    /// The seed of the world's random numbers; a save has its own [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most entities that may exist at once [default: what fits in memory]
    #[arg(long, value_name = "N", value_parser = entity_limit)]
    max_entities: Option<usize>,
    /// Set a resource's field before the world is populated; may be repeated
    #[arg(long = "set", value_name = "Resource.field=VALUE", value_parser = setting)]
    settings: Vec<(String, Value)>,
    /// Make an entity of each row of this CSV or Parquet file; may be repeated
    #[arg(long, value_name = "FILE")]
    load: Vec<PathBuf>,
    /// Give a program's top level this table as rows[T]("NAME"); may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    data: Vec<(String, PathBuf)>,
    /// The map coordinates of the world's (0, 0, 0), for the positions in tables
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    origin: Option<[f64; 3]>,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Threads {
    /// Threads that run the ticks [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl WorldFlags {
    /// `world` is a scenario's name, or the path of a program, a scene or a save.
    pub fn origin(&self, world: &str, catalog: Arc<Catalog>) -> Result<Origin> {
        let Self { count, seed, max_entities, settings, load, data, origin: map_origin } =
            self.clone();
        let recipe = Recipe { count, seed, max_entities, settings, load, data, map_origin };
        Ok(recipe.origin(Source::named(world, &catalog)?, catalog)?)
    }

    pub fn limits_alone(&self) -> Self {
        Self { max_entities: self.max_entities, ..Self::default() }
    }

    pub fn tables(&self) -> impl Iterator<Item = &PathBuf> {
        self.load.iter().chain(self.data.iter().map(|it| &it.1))
    }

    /// For another process.
    pub fn arguments(&self) -> Vec<String> {
        let numbers = [
            ("count", self.count.map(|it| it as u64)),
            ("seed", self.seed),
            ("max-entities", self.max_entities.map(|it| it as u64)),
        ];
        let numbers =
            numbers.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        let settings = self.settings.iter().map(|(path, value)| format!("--set={path}={value}"));
        let load = self.load.iter().map(|path| format!("--load={}", path.display()));
        let data = self.data.iter().map(|(name, path)| format!("--data={name}={}", path.display()));
        let origin = self.origin.map(|[x, y, z]| format!("--origin={x},{y},{z}"));
        numbers.chain(settings).chain(load).chain(data).chain(origin).collect()
    }
}

impl Threads {
    pub fn pool(self) -> Result<ThreadPool> {
        Ok(thread_pool(self.threads.map_or(0, usize::from))?)
    }
}
