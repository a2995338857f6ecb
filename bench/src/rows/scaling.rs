//! The swarm against itself: larger, busier, on one thread, and in awkward company.

use crate::comparison::{Goal, Stopwatch, Turns};
use crate::row::{Finding, Mode};
use crate::table::{Chart, Table};
use crate::worlds::{SETTLED, scenario, step, swarm, ticks};
use throng_engine::internal::*;
use throng_engine::*;

pub fn churn(mode: Mode) -> Vec<Finding> {
    const EACH: usize = 100;
    let [mut busy, mut quiet] = [(); 2].map(|()| swarm(mode.million(), mode.pick(1, 30, SETTLED)));
    let (mut living, mut random) = (busy.entities().collect::<Vec<_>>(), Random::keyed(&[1]));
    let Bounds { min, max, .. } = busy.get_resource().expect("the swarm has bounds");
    let racing = Motion {
        velocity: [200.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        drag_coefficient: 0.0,
        ..Motion::default()
    };
    let racer = living.swap_remove(0);
    let mut churn = |world: &mut World| -> Result<()> {
        for _ in 0..EACH {
            let [gone, moved] = [(); 2].map(|()| random.below(living.len() as u64) as usize);
            let mut anywhere = || {
                Transform::at(
                    std::array::from_fn(|axis| random.uniform(min[axis]..max[axis])).into(),
                )
            };
            let motion: Motion = world.component(living[gone])?;
            world.despawn(living[gone]);
            living[gone] = world.create((
                anywhere(),
                Sphere::default(),
                Collider::default(),
                motion,
                Unit::default(),
            ))?;
            world.teleport(living[moved], anywhere())?;
        }
        world.insert(racer, racing)
    };
    let busy_ticks = |watch: &mut Stopwatch| {
        (0..10).for_each(|_| {
            watch.time(|| churn(&mut busy).map(|()| step(&mut busy))).expect("the edits are valid")
        });
    };
    let turns = Turns::take(mode.pick(1, 5, 30), busy_ticks, ticks(&mut quiet, 10));
    let method = "Before each tick, and timed with it: 100 spawns, 100 despawns, 100 teleports, and one mover set to 200 m/s.";
    let comparison =
        turns.compare("Swarm tick under churn", ["with churn", "quiet"], Goal::Within(1.3));
    vec![comparison.method(method).hash(busy.hash()).into()]
}

pub fn tenfold(mode: Mode) -> Vec<Finding> {
    let (count, warm_up) = (mode.pick(1000, 100_000, 1_000_000), mode.pick(1, 30, SETTLED));
    let (mut large, mut small) = (swarm(10 * count, warm_up), swarm(count, warm_up));
    let turns = Turns::take(mode.pick(1, 5, 20), ticks(&mut large, 3), ticks(&mut small, 15));
    let labels = [10 * count, count].map(|count| format!("{count} movers"));
    let comparison = turns.compare(
        "Swarm tick at ten times the size",
        [&labels[0], &labels[1]],
        Goal::Within(11.5),
    );
    vec![comparison.method(format!("Both from tick {warm_up}.")).hash(large.hash()).into()]
}

pub fn outliers(mode: Mode) -> Vec<Finding> {
    let beside = |title: &str,
                  method: &str,
                  radius: f32,
                  add: fn(&mut World) -> Result<EntityId>| {
        let [mut accompanied, mut alone] =
            [(); 2].map(|()| unbounded_swarm(mode.million() / 10, radius));
        add(&mut accompanied).expect("the outlier is valid");
        let turns =
            Turns::take(mode.pick(1, 5, 20), ticks(&mut accompanied, 10), ticks(&mut alone, 10));
        turns
            .compare(title, ["with them", "alone"], Goal::Within(2.0))
            .method(method)
            .hash(accompanied.hash())
            .into()
    };
    let giants = "Movers of radius 0.05 at 5%, clear of a static floor 2e6 wide and a moving sphere of radius 500.";
    let far = "A swarm with no bounds, and one more mover at 1e9 on every axis.";
    let [mut heap, mut smaller_heap] = [mode.million(), mode.million() / 10].map(heap);
    let turns = Turns::take(3, ticks(&mut heap, 1), ticks(&mut smaller_heap, 1));
    let heaps =
        turns.compare("A heap at ten times the size", ["larger heap", "smaller heap"], Goal::Cost);
    vec![
        beside("Swarm tick beside giants", giants, 0.05, |world| {
            let floor = Cuboid { size: Vec3::new(2e6, 1.0, 2e6) };
            world.create((Transform::at(Vec3::Y * -200.0), floor, Collider::default()))?;
            world.create((Transform::at(Vec3::splat(330.0)), Sphere { radius: 500.0 }, Collider::default(), Motion::default()))
        }),
        beside("Swarm tick with a far outlier", far, 0.5, |world| {
            // Only a stored world may have so small a collider so far away.
            let outlier = r#"{"Transform": {"position": [1e9, 1e9, 1e9]}, "Sphere": {}, "Collider": {}, "Motion": {}}"#;
            world.state_mut().spawn_stored(None, &serde_json::from_str(outlier).expect("it is JSON"))
        }),
        heaps.method(format!("The first three ticks of {} colliding movers spawned at one point, and of a tenth as many.", heap.len())).hash(heap.hash()).into(),
    ]
}

fn unbounded_swarm(count: usize, radius: f32) -> World {
    let mut world = swarm(count, 0);
    let scale = radius / Sphere::default().radius;
    let shrunk = (world.state_mut().set_resource("Bounds", &serde_json::Value::Null))
        .and_then(|_| world.update_all(|it: &mut Sphere| it.radius = radius))
        .and_then(|()| world.update_all(|it: &mut Transform| it.position *= scale))
        .and_then(|()| {
            world.update_all(|it: &mut Motion| it.max_accelerations[..3].fill(10.0 * scale))
        });
    shrunk.expect("the edits are valid");
    world
}

fn heap(count: usize) -> World {
    let mut world = scenario(&Setup::new("empty"), 0);
    world
        .create_many(count, |_, _| (Sphere::default(), Collider::default(), Motion::default()))
        .expect("they are valid");
    world
}

pub fn sizes(mode: Mode) -> Vec<Finding> {
    let warm_up = mode.pick(1, 20, 20);
    let method = format!(
        "The swarm's median tick from tick {warm_up} on, with one thread and all taking turns."
    );
    let headings =
        ["Entities", "All threads, ms", "1 thread, ms", "Gain from the others", "ns an entity"];
    let mut table = Table {
        chart: Some(Chart::Scaling),
        ..Table::new("Time against entity count", method, &headings)
    };
    let counts: &[usize] = mode.pick(
        &[100, 1000],
        &[10_000, 100_000, 1_000_000],
        &[10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000],
    );
    let lone =
        rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    for &count in counts {
        let mut all = swarm(count, warm_up);
        let mut one = lone.install(|| swarm(count, warm_up));
        let each = (3_000_000 / count).clamp(1, 20);
        let turns = Turns::take(mode.pick(1, 3, 10), ticks(&mut all, each), |watch| {
            lone.install(|| ticks(&mut one, each)(watch))
        });
        let sides = turns.compare("", ["", ""], Goal::Cost);
        let (all, one) = (sides.ours.p50_ms, sides.other.p50_ms);
        table.rows.push((count.to_string(), vec![all, one, one / all, all * 1e6 / count as f64]));
    }
    vec![Finding::Table(table)]
}
