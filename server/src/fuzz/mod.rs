//! Seeded fuzzing of all that reads a stranger's bytes.
//!
//! Each test runs a few seeds. `THRONG_FUZZ_SECONDS` makes it go on, and `THRONG_FUZZ_SEED` says
//! where to start; a failure prints the seed that repeats it.

mod conditions;
mod connections;
mod files;
mod mutation;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;
use throng_engine::{Catalog, Setup, World};

use crate::json::Json;
use crate::methods;
use crate::protocol::Access;
use crate::work::Work;

const MAX_ENTITIES: usize = 300;

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Catalog::builtin().into());

/// A valid request to every method: its name and its params.
static TOUR: LazyLock<Vec<(&str, Value)>> = LazyLock::new(|| {
    let lines = include_str!("../../../tests/tour.txt").lines().filter(|it| !it.starts_with('#'));
    let split = lines.map(|line| line.split_once(' ').unwrap_or((line, "{}")));
    split.map(|(method, params)| (method, params.parse().unwrap())).collect()
});

/// How many inputs were tried, and how many of them were valid.
#[derive(Debug, Default)]
struct Tally {
    inputs: u64,
    accepted: u64,
}

impl Tally {
    fn count(&mut self, is_accepted: bool) {
        self.inputs += 1;
        self.accepted += u64::from(is_accepted);
    }
}

fn fuzz(quick_seeds: u64, case: impl Fn(&mut Rng, &mut Tally) + Sync) {
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse().unwrap());
    let until = Instant::now() + Duration::from_secs(setting("THRONG_FUZZ_SECONDS"));
    let first = setting("THRONG_FUZZ_SEED");
    let seeds = (first..).take_while(|seed| *seed < first + quick_seeds || Instant::now() < until);
    let mut tally = Tally::default();
    // Worlds this small are quicker on one thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        for seed in seeds {
            let case = AssertUnwindSafe(|| case(&mut Rng::with_seed(seed), &mut tally));
            assert!(catch_unwind(case).is_ok(), "repeat this with THRONG_FUZZ_SEED={seed}");
        }
    });
    println!("{tally:?}");
    assert!((1..tally.inputs).contains(&tally.accepted), "the inputs are all good or all bad");
}

fn empty_world() -> World {
    let mut setup = Setup::new("empty");
    setup.max_entities = MAX_ENTITIES;
    World::new(CATALOG.clone(), &setup).unwrap()
}

/// A few entities of every kind, some in contact.
fn varied_world() -> World {
    let mut world = empty_world();
    for (method, params) in
        TOUR.iter().filter(|(name, _)| name.ends_with("set") || name.ends_with("spawn"))
    {
        let work = Json::with(params, |params| {
            methods::table().find(method)?.prepare(params, Access::Full)
        });
        if let Work::OnWorld(mut edit) = work.unwrap() {
            edit.run(&mut world).unwrap();
        }
    }
    world.step().unwrap();
    world
}

/// Whatever was let in must tick or fail cleanly, and come back from a save.
fn assert_sound(mut world: World) {
    let before = world.hash();
    if let Err(fault) = world.step() {
        assert!(!fault.message.contains("panicked"), "{fault}");
        assert_eq!(world.hash(), before, "{fault}");
    }
    assert_eq!(
        crate::files::save::Copy::of(&mut world).unwrap().into_world().unwrap().hash(),
        world.hash()
    );
}
