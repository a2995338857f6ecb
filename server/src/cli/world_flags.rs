//! The flags that say how a world is made, and the threads that run it.

use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::ThreadPool;
use serde_json::Value;
use throng_engine::Catalog;

use super::values::{count, entity_limit, setting};
use crate::files::Location;
use crate::instance::{Origin, Source};
use crate::memory;

/// As much as a main thread has, since the loop runs on one of the pool's.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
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
        // A scenario's name wins over a file's; `./NAME` is the file.
        let file = || Ok(Some(Location::unconfined(world)).filter(Location::exists));
        Ok(Origin {
            source: Source::find(world, &catalog, file)?,
            catalog,
            count: self.count,
            seed: self.seed,
            max_entities: self.max_entities.unwrap_or_else(memory::entities_that_fit),
            settings: self.settings.clone(),
        })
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
        numbers
            .chain(self.settings.iter().map(|(path, value)| format!("--set={path}={value}")))
            .collect()
    }
}

impl Threads {
    pub fn pool(self) -> Result<ThreadPool> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .thread_name(|index| format!("worker-{index}"))
            .stack_size(STACK_BYTES);
        pool.build().context("cannot start the threads")
    }
}
