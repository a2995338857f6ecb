//! Questions about space: neighbours beside scipy's, which is a program of its own, and one ray at
//! two sizes of world.

use crate::comparison::{Goal, Stopwatch, Turns};
use crate::python::Python;
use crate::row::{Finding, Mode, threads};
use crate::worlds::{SETTLED, component, point_in, step, swarm, unbounded_swarm};
use std::cell::RefCell;
use std::time::Duration;
use throng_engine::internal::{Askers, Neighbours, Selector};
use throng_engine::{Bounds, Random, Transform, Vec3, World};

const NEIGHBOURS: usize = 8;

pub fn neighbours(mode: Mode) -> Result<Vec<Finding>, String> {
    let count = mode.pick(1000, 100_000, 100_000);
    let mut scipy = Python::start(
        include_str!("../peers/kd_tree.py"),
        &[count, NEIGHBOURS, threads()],
        "scipy",
    )?;
    let world = RefCell::new(unbounded_swarm(count, mode.pick(1, 30, SETTLED)));
    let (askers, ours) =
        (Askers::Entities(world.borrow().entities().collect()), RefCell::new(None));
    let turns = Turns::take(
        mode.pick(1, 10, 60),
        |watch| {
            let (world, all) = (&mut world.borrow_mut(), Selector::default());
            step(world);
            let ask = || Neighbours::of(world.state(), &askers, NEIGHBOURS, f32::INFINITY, &all);
            ours.replace(Some(watch.time(ask).expect("it is within the limits")));
        },
        |watch| {
            let theirs = distances(&mut scipy, &world.borrow(), watch);
            let ours = ours.take().expect("we went first");
            let ours = Vec::from_iter(ours.lists().flatten().map(|it| f64::from(it.distance)));
            let agree = ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(agree && ours.len() == theirs.len(), "scipy finds other neighbours");
        },
    );
    let threads = threads();
    let method = format!(
        "The {NEIGHBOURS} nearest to each of {count} movers, with no wrapping, after each tick. Both \
         sides build their tree and search on {threads} threads, and find the same distances. scipy \
         {} is timed by its own clock, builds unbalanced, and asks in its tree's order.",
        scipy.version
    );
    let comparison = turns.compare("Neighbours", ["Throng", "cKDTree"], Goal::Faster(5.0));
    Ok(vec![comparison.method(method).hash(world.borrow().hash()).into()])
}

pub fn short_ray(mode: Mode) -> Vec<Finding> {
    let rays = mode.pick(100, 10_000, 10_000);
    let [large, small] = [mode.million(), 1000].map(|count| swarm(count, 1));
    let [mut in_large, mut in_small] = [&large, &small].map(|world| short_rays(world, rays));
    // This builds the indexes.
    in_large(&mut Stopwatch::default());
    in_small(&mut Stopwatch::default());
    let turns = Turns::take(mode.pick(1, 30, 200), in_large, in_small);
    let method = format!(
        "{rays} calls of `World::raycast` on one thread, in a swarm whose index is built. Each ray is \
         1 m long, and has a new random origin and direction, so little of a large index is in the cache."
    );
    let comparison =
        turns.compare("Short rays", ["among a million", "among 1,000"], Goal::Within(3.0));
    vec![comparison.method(method).hash(large.hash()).into()]
}

fn short_rays(world: &World, count: usize) -> impl FnMut(&mut Stopwatch) {
    let Bounds { max, .. } = world.get_resource().expect("a swarm has bounds");
    let mut random = Random::keyed(&[1]);
    move |watch| {
        let rays = Vec::from_iter(
            (0..count).map(|_| [max, Vec3::ONE].map(|it| point_in(&mut random, it))),
        );
        let hits = |[origin, direction]: &&[Vec3; 2]| {
            world.raycast(*origin, *direction, 1.0, !0).expect("the ray is valid").is_some()
        };
        assert!(watch.time(|| rays.iter().filter(hits).count()) > 0);
    }
}

/// To each entity's neighbours, end to end.
fn distances(scipy: &mut Python, world: &World, watch: &mut Stopwatch) -> Vec<f64> {
    let positions = world.entities().map(|it| component::<Transform>(world, it).position);
    let numbers = positions.flat_map(|it| it.as_dvec3().to_array());
    let mut reply = vec![[0; 8]; 1 + world.len() * NEIGHBOURS];
    scipy.exchange(&Vec::from_iter(numbers.flat_map(f64::to_ne_bytes)), reply.as_flattened_mut());
    let mut numbers = reply.into_iter().map(f64::from_ne_bytes);
    watch.add(Duration::from_secs_f64(numbers.next().expect("the time comes first")));
    numbers.collect()
}
