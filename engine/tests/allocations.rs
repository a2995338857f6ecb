//! A steady tick allocates nothing that grows with the world. This has a process to itself, because
//! it counts every allocation.

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use throng_engine::{Catalog, Setup, World};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The median over some ticks, because a buffer now and then outgrows the most that it has held.
fn bytes_a_tick(count: usize) -> usize {
    let mut world = World::new(Catalog::builtin(), &Setup::new("swarm").count(count)).unwrap();
    let ticks = (0..100).map(|_| {
        let region = Region::new(ALLOCATOR);
        world.step().unwrap();
        region.change().bytes_allocated
    });
    let mut bytes = ticks.collect::<Vec<_>>().split_off(60);
    bytes.sort_unstable();
    bytes[bytes.len() / 2]
}

#[test]
fn a_steady_swarm_tick_allocates_the_same_at_any_size() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let [small, large] = pool.install(|| [5_000, 250_000].map(bytes_a_tick));
    assert!(large < 2 * small && large < 64 << 10, "{small} bytes at 5,000 and {large} at 250,000");
}
