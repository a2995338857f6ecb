//! The worlds and questions that several benchmarks share.

use crate::comparison::Stopwatch;
use throng_engine::internal::{Selector, StatsQuery};
use throng_engine::{Catalog, EntityId, Motion, Random, Reflect, Setup, Transform, Vec3, World};
use throng_language::{EXAMPLES, Program};

/// By this tick the swarm has left the overlaps that it starts with.
pub const SETTLED: usize = 120;

pub fn compile(source: &str) -> Program {
    Program::compile("bench.kj", source).unwrap_or_else(|error| panic!("{error}"))
}

pub fn start(program: &Program, count: usize) -> World {
    program.start(&Setup::new("").count(count)).expect("its set-up does not fail")
}

/// A model of the gallery, after some ticks.
pub fn example(name: &str, setup: &Setup, ticks: usize) -> World {
    let source = EXAMPLES.iter().find(|it| it.name == name).expect("it is built in").source;
    let mut world = compile(source).start(setup).expect("its set-up does not fail");
    (0..ticks).for_each(|_| step(&mut world));
    world
}

/// A built-in scenario, after some ticks.
pub fn scenario(setup: &Setup, ticks: usize) -> World {
    let mut world = World::new(Catalog::builtin(), setup).expect("the scenario is built in");
    (0..ticks).for_each(|_| step(&mut world));
    world
}

pub fn swarm(count: usize, ticks: usize) -> World {
    scenario(&Setup::new("swarm").count(count), ticks)
}

/// A swarm that has lost its bounds after some ticks, for a peer that does not wrap.
pub fn unbounded_swarm(count: usize, ticks: usize) -> World {
    let mut world = swarm(count, ticks);
    let removal = world.state_mut().set_resource("Bounds", &serde_json::Value::Null);
    removal.expect("bounds can be removed");
    world
}

/// A point in the box from `-corner` to `corner`.
pub fn point_in(random: &mut Random, corner: Vec3) -> Vec3 {
    Vec3::from(corner.to_array().map(|half| random.uniform(-half..half)))
}

/// The swarm's movers with nothing to collide by and no bounds, so that a tick is the law alone.
pub fn free_movers(count: usize) -> World {
    let (swarm, mut world) = (swarm(count, 0), scenario(&Setup::new("empty"), 0));
    let movers: Vec<(Transform, Motion)> =
        swarm.entities().map(|it| (component(&swarm, it), component(&swarm, it))).collect();
    world.create_many(count, |place, _| movers[place]).expect("they were valid in the swarm");
    world
}

/// Three fields of the twentieth of a swarm that is weakest.
pub fn stats_query() -> StatsQuery {
    StatsQuery::new(
        &["Unit.hp", "Transform.position", "Unit.team"],
        Selector::matching("Unit.hp < 5"),
    )
}

pub fn step(world: &mut World) {
    world.step().expect("a benchmark's tick does not fail");
}

/// One turn of a comparison: `count` ticks, each a sample.
pub fn ticks(world: &mut World, count: usize) -> impl FnMut(&mut Stopwatch) {
    move |watch| (0..count).for_each(|_| watch.time(|| step(world)))
}

pub fn component<T: Reflect>(world: &World, entity: EntityId) -> T {
    world.component(entity).expect("the scenario gave it one")
}

/// The last tick's time in one stage.
pub fn stage_ms(world: &World, name: &str) -> f64 {
    world.timings().iter().find(|it| it.name == name).expect("the stage has run").last_ms
}
