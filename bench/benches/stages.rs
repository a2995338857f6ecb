//! The hot paths by themselves, for criterion to compare one commit with another.

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use std::cell::{Cell, LazyCell};
use std::env;
use std::time::{Duration, Instant};
use throng_bench::{free_movers, is_row, own_world, refuse, scenario, stats_query};
use throng_engine::internal::Stats;
use throng_engine::{Setup, World};

/// By then the swarm has left the overlaps that it starts with, and the pile's layers have met.
const WARM_UP_TICKS: usize = 60;
/// A copy of a world has none of its caches, which so many ticks fill again.
const REFILL_TICKS: usize = 2;
/// One iteration is this many ticks from the same state, however many criterion asks for.
const TIMED_TICKS: u32 = 5;

struct Group<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    has_run: &'a Cell<bool>,
}

fn main() {
    let criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    let (mut criterion, has_run) =
        (criterion.sample_size(10).configure_from_args(), &Cell::new(false));
    // Under `cargo test`, a million would take minutes.
    let sizes = if env::args().any(|it| it == "--bench") {
        &[("100k", 100_000), ("1M", 1_000_000)][..]
    } else {
        &[("1k", 1_000)]
    };
    if let Some(mut world) = own_world() {
        (0..WARM_UP_TICKS).for_each(|_| step(&mut world));
        Group { group: criterion.benchmark_group("own"), has_run }
            .ticks("tick", &LazyCell::new(|| world));
    } else {
        for &(name, count) in sizes {
            Group { group: criterion.benchmark_group(name), has_run }.built_in(count);
        }
    }
    criterion.final_summary();
    let mut names = env::args().skip(1).filter(|it| !it.starts_with('-'));
    if !has_run.get() && !env::args().any(|it| it == "--list") && !names.any(|it| is_row(&it)) {
        refuse("no stage has such a name; `cargo bench --bench stages -- --list` gives them");
    }
}

impl Group<'_> {
    /// A world is made only if a benchmark that needs it is picked.
    fn built_in(mut self, count: usize) {
        let settled =
            |name| LazyCell::new(move || scenario(&Setup::new(name).count(count), WARM_UP_TICKS));
        self.ticks("law", &LazyCell::new(|| free_movers(count)));
        self.ticks("boids", &settled("boids"));
        self.ticks("pile", &settled("pile"));
        let (swarm, query) = (settled("swarm"), stats_query());
        self.ticks("swarm", &swarm);
        self.reading("stats", || Stats::of(swarm.state(), &query), &swarm);
        self.reading("hash", || swarm.hash(), &swarm);
    }

    fn ticks(&mut self, name: &str, start: &LazyCell<World, impl FnOnce() -> World>) {
        self.group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            self.has_run.set(true);
            let start = LazyCell::force(start);
            bencher
                .iter_custom(|iterations| (0..iterations).map(|_| mean_tick(start.clone())).sum());
        });
    }

    fn reading<T>(
        &mut self,
        name: &str,
        read: impl Fn() -> T,
        world: &LazyCell<World, impl FnOnce() -> World>,
    ) {
        self.group.bench_function(name, |bencher| {
            self.has_run.set(true);
            LazyCell::force(world);
            bencher.iter(&read);
        });
    }
}

fn mean_tick(mut world: World) -> Duration {
    (0..REFILL_TICKS).for_each(|_| step(&mut world));
    let start = Instant::now();
    (0..TIMED_TICKS).for_each(|_| step(&mut world));
    start.elapsed() / TIMED_TICKS
}

fn step(world: &mut World) {
    world.step().unwrap_or_else(|fault| refuse(&fault.to_string()));
}
