//! A steady tick allocates nothing that grows with the world. This has a process to itself, because
//! it counts every allocation.

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use throng_engine::{Catalog, Setup, World};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Of each of some ticks, the least first.
fn bytes_a_tick(count: usize) -> Vec<usize> {
    let mut world = World::new(Catalog::builtin(), &Setup::new("swarm").count(count)).unwrap();
    let ticks = (0..100).map(|_| {
        let region = Region::new(ALLOCATOR);
        world.step().unwrap();
        region.change().bytes_allocated
    });
    let mut bytes = ticks.collect::<Vec<_>>().split_off(60);
    bytes.sort_unstable();
    bytes
}

/// A buffer now and then outgrows the most that it has held, so one thread is held to its median. Two
/// share the work as unevenly as a busy machine makes them, so they are held to their least.
#[test]
fn a_steady_swarm_tick_allocates_the_same_at_any_size() {
    for (threads, rank) in [(1, 20), (2, 0)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let [small, large] = pool.install(|| [5_000, 250_000].map(|it| bytes_a_tick(it)[rank]));
        let found = format!("{small} bytes at 5,000 and {large} at 250,000, on {threads} threads");
        assert!(large < 2 * small && large < 64 << 10, "{found}");
    }
}
