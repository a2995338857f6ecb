//! Each model of the gallery, held to an answer from outside.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::{PI, SQRT_2};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use throng_engine::internal::{Readout, Selector};
use throng_engine::{Catalog, EntityId, Setup, World};
use throng_language::{EXAMPLES, Program};

use crate::support::*;

/// `settings` are an object of paths into resources.
fn begin(program: &Program, count: usize, seed: u64, settings: &Json) -> World {
    let mut setup = Setup::new("").count(count);
    setup.seed = seed;
    setup.settings.extend(settings.as_object().unwrap().clone());
    program.start(&setup).unwrap()
}

fn run(world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| world.step().unwrap());
}

/// Steps until the model calls `stop()`.
fn finish(mut world: World) -> World {
    while !world.state_mut().take_output().wants_stop {
        assert!(world.tick() < 20_000, "it does not stop");
        run(&mut world, 1);
    }
    world
}

fn resource(world: &World, path: &str) -> f64 {
    let value = world.state().resource(path).unwrap().to_json();
    value.as_f64().unwrap_or_else(|| value.as_bool().unwrap().into())
}

/// A field of each entity that has the component `with`.
fn field<T: DeserializeOwned>(world: &World, with: &str, path: &str) -> Vec<(EntityId, T)> {
    let mut selector = Selector::default();
    selector.with = vec![with.into()];
    let read =
        Readout::of(world.state(), &[path.into()], &selector, None, 0, Some(1 << 19)).unwrap();
    let values = read.fields[path].iter().map(|it| serde_json::from_value(it.to_json()).unwrap());
    read.entities.iter().copied().zip(values).collect()
}

fn column<T: DeserializeOwned>(world: &World, path: &str) -> Vec<T> {
    field(world, path.split('.').next().unwrap(), path).into_iter().map(|it| it.1).collect()
}

fn set(world: &mut World, entity: EntityId, component: &str, value: Json) {
    world.state_mut().set(entity, component, &value, false).unwrap();
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / count
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

#[test]
fn every_model_has_one_hash_on_any_threads_and_across_a_save() {
    for it in EXAMPLES {
        let program = compile(it.source);
        let hashes = [(1, false), (2, false), (7, false), (2, true)].map(|(threads, is_saved)| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                // Enough for several blocks, and for a system to run in the order of its index.
                let mut world = begin(&program, 5000, 7, &json!({}));
                run(&mut world, 6);
                if is_saved {
                    let mut save = Vec::new();
                    world.snapshot().write_to(&mut save).unwrap();
                    world = Program::load(Arc::new(Catalog::new()), &save, 1 << 20).unwrap();
                }
                run(&mut world, 6);
                world.hash()
            })
        });
        assert_eq!(hashes, [hashes[0]; 4], "{}", it.name);
    }
}

#[test]
fn a_glider_moves_one_cell_in_four_ticks_round_the_edges_too() {
    const SIDE: usize = 40;
    let glider = |shift: usize| {
        let cells = [[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]];
        BTreeSet::from(cells.map(|[x, y]| (y + shift) % SIDE * SIDE + (x + shift) % SIDE))
    };
    let mut world = begin(&example("life"), SIDE * SIDE, 1, &json!({"Start.density": 0}));
    for cell in glider(0).into_iter().map(|it| id(&world, it)).collect::<Vec<_>>() {
        set(&mut world, cell, "Life", json!({"alive": 1}));
    }
    for tick in 1..=4 * SIDE {
        run(&mut world, 1);
        let cells = column::<u8>(&world, "Life.alive").into_iter().enumerate();
        let living = BTreeSet::from_iter(cells.filter(|it| it.1 == 1).map(|it| it.0));
        assert_eq!(living == glider(tick / 4), tick % 4 == 0, "tick {tick}");
    }
}

/// The threshold of site percolation on the square lattice is 0.5927.
#[test]
fn a_fire_crosses_half_of_all_forests_at_the_threshold_and_wind_helps_it() {
    let fire = example("fire");
    let crossed = |density: f64, wind: i32| {
        let settings = json!({"Forest.density": density, "Forest.wind": wind});
        let worlds = (0..40).map(|seed| finish(begin(&fire, 100 * 100, seed, &settings)));
        mean(worlds.map(|world| {
            let ash = column::<String>(&world, "Patch.tree").into_iter().filter(|it| it == "Ash");
            assert_eq!(ash.count() as f64, resource(&world, "Forest.burnt"));
            resource(&world, "Forest.is_crossed")
        }))
    };
    assert_near(crossed(0.56, 0), 0.0, 0.1);
    assert_near(crossed(0.593, 0), 0.5, 0.2);
    assert_near(crossed(0.625, 0), 1.0, 0.1);
    assert_near(crossed(0.56, 1), 1.0, 0.1);
}

/// Each purse is a queue with Poisson arrivals and one departure a tick. For its mean length to be
/// 1, it must be empty for a share of √2 − 1.
#[test]
fn exchange_conserves_money_and_ends_as_unequal_as_a_queue() {
    let mut world = begin(&example("wealth"), 100 * 100, 1, &json!({}));
    run(&mut world, 300);
    let coins = column::<f64>(&world, "Purse.coins");
    assert_eq!(coins.iter().sum::<f64>(), 10_000.0);
    assert_near(mean(coins.iter().map(|it| f64::from(*it == 0.0))), SQRT_2 - 1.0, 0.015);
    let gini = mean(coins.iter().flat_map(|a| coins.iter().map(move |b| (a - b).abs()))) / 2.0;
    assert_near(resource(&world, "Economy.gini"), gini, 1e-6);
    assert_near(gini, 0.6, 0.1);
}

/// If each is ill for one tick, the epidemic is bond percolation, whose threshold with eight
/// neighbours is 0.2504.
#[test]
fn an_epidemic_on_the_grid_takes_off_at_the_threshold_of_percolation() {
    let sir = example("sir_grid");
    let share = |infection: f64| {
        let settings = json!({"Epidemic.infection": infection, "Epidemic.recovery": 1, "Epidemic.first_cases": 0.0002});
        resource(&finish(begin(&sir, 300 * 300, 1, &settings)), "Epidemic.immune") / 90_000.0
    };
    assert_near(share(0.22), 0.0, 0.05);
    assert_near(share(0.28), 0.75, 0.15);

    let mut world = begin(&sir, 300 * 300, 1, &json!({"Epidemic.first_cases": 0.1}));
    run(&mut world, 1);
    let ill = 0.1 * 0.95 + 0.9 * (1.0 - (1.0 - 0.1 * 0.3_f64).powi(8));
    assert_near(resource(&world, "Epidemic.ill") / 90_000.0, ill, 0.006);
}

#[test]
fn a_well_mixed_epidemic_meets_the_final_size_equation() {
    let (people, first, ticks_ill) = (10_000.0, 100.0, 12.0);
    for infection in [6.0, 8.0, 13.0] {
        let settings = json!({
            "Epidemic.speed": 3000, "Epidemic.infection": infection,
            "Epidemic.duration": ticks_ill / 60.0, "Epidemic.first_cases": 100,
        });
        let worlds =
            (0..4).map(|seed| finish(begin(&example("sir_people"), 10_000, seed, &settings)));
        let found = mean(worlds.map(|it| resource(&it, "Epidemic.immune") / people));
        let within_reach = PI * 2.0 * 2.0 / 10.0;
        let r0 = within_reach * (1.0 - f64::exp(-infection / 60.0)) * ticks_ill;
        let size =
            (0..500).fold(1.0, |size, _| 1.0 - (1.0 - first / people) * f64::exp(-r0 * size));
        assert_near(found, size, 0.025);
    }
}

/// `mesa.json` is what `bench/src/peers/mesa_examples.py` prints. Each mean over as many seeds must
/// be within 3.5 standard errors of Mesa's.
fn assert_agrees_with_mesa(
    case: &str,
    start: impl Fn(u64) -> World,
    lag: u64,
    measure: impl Fn(&World, &str) -> f64,
) {
    let mesa: Json = serde_json::from_str(include_str!("../mesa.json")).unwrap();
    let seeds = mesa["seeds"].as_u64().unwrap();
    let mut worlds = Vec::from_iter((0..seeds).map(start));
    for row in mesa[case].as_array().unwrap() {
        let tick = row["steps"].as_u64().unwrap() + lag;
        worlds.iter_mut().for_each(|it| run(it, (tick - it.tick()) as usize));
        let values =
            Vec::from_iter(worlds.iter().map(|it| measure(it, row["of"].as_str().unwrap())));
        let ours = mean(values.iter().copied());
        let variance = mean(values.iter().map(|it| (it - ours).powi(2)));
        let [theirs, deviation] = ["mean", "deviation"].map(|it| row[it].as_f64().unwrap());
        let error = ((variance + deviation * deviation) / seeds as f64).sqrt();
        println!("{case}, {row}: {ours}, {:.1} errors off", (ours - theirs) / error);
        assert_near(ours, theirs, 3.5 * error);
    }
}

#[test]
fn both_towns_of_schelling_agree_with_mesa() {
    for program in ["schelling", "schelling_in_turn"].map(example) {
        let unhappy = |world: &World, _: &str| {
            let residents =
                column::<String>(world, "Home.resident").into_iter().filter(|it| it != "Nobody");
            assert_eq!(residents.count() as f64, resource(world, "Town.residents"));
            resource(world, "Town.unhappy") / resource(world, "Town.residents")
        };
        // Our residents judge at the start of a tick, and Mesa's at the end of the step before.
        assert_agrees_with_mesa(
            "schelling, side 50",
            |seed| begin(&program, 50 * 50, seed, &json!({})),
            1,
            unhappy,
        );
    }
}

#[test]
fn both_meadows_of_wolves_and_sheep_agree_with_mesa() {
    for program in ["wolf_sheep", "wolf_sheep_in_turn"].map(example) {
        for (case, side, wolves) in
            [("wolf_sheep, side 40", 40, 0.025), ("wolf_sheep, Mesa's defaults", 20, 0.125)]
        {
            let start =
                |seed| begin(&program, side * side, seed, &json!({"Meadow.wolves": wolves}));
            assert_agrees_with_mesa(case, start, 0, |world, kind| {
                field::<f64>(world, kind, "Animal.energy").len() as f64
            });
        }
    }
}

#[test]
fn a_certain_virus_goes_one_link_a_tick_as_a_breadth_first_search_does() {
    let mut world =
        begin(&example("virus"), 3000, 1, &json!({"Virus.infection": 1, "Virus.recovery": 0}));
    let links = Vec::from_iter(column::<EntityId>(&world, "Link.a").into_iter().zip(column::<
        EntityId,
    >(
        &world, "Link.b",
    )));
    // Nodes at the edges have a few less.
    assert_near(2.0 * links.len() as f64 / 3000.0, 5.87, 0.2);
    let mut reached = BTreeSet::from_iter((0..3).map(|nth| id(&world, nth)));
    for _ in 0..25 {
        run(&mut world, 1);
        let ill =
            field::<String>(&world, "Node", "Node.health").into_iter().filter(|it| it.1 == "Ill");
        assert_eq!(BTreeSet::from_iter(ill.map(|it| it.0)), reached);
        let touched = links.iter().filter(|(a, b)| reached.contains(a) || reached.contains(b));
        reached.extend(Vec::from_iter(touched.flat_map(|(a, b)| [*a, *b])));
    }
    assert!(reached.len() > 500, "{}", reached.len());
}

#[test]
fn a_trail_spreads_as_heat_does_and_leads_ants_to_food_that_is_never_lost() {
    let ants = example("ants");
    let mut world = begin(&ants, 0, 1, &json!({"Colony.diffusion": 0.2}));
    let middle = id(&world, 80 * 160 + 80);
    set(&mut world, middle, "Ground", json!({"trail": 1000}));
    run(&mut world, 50);
    let trail = column::<f64>(&world, "Ground.trail");
    let total: f64 = trail.iter().sum();
    let moments =
        trail.iter().enumerate().map(|(cell, it)| it * ((cell % 160) as f64 - 80.0).powi(2));
    assert_near(total, 1000.0 * 0.99_f64.powi(50), 0.01);
    assert_near(moments.sum::<f64>() / total, 2.0 * 0.2 * 50.0, 0.001);

    let [with_trail, without] = [1, 0].map(|scent| {
        let mut world = begin(&ants, 600, 1, &json!({"Colony.scent": scent}));
        let food = |world: &World| {
            let carried =
                column::<bool>(world, "Ant.has_food").into_iter().filter(|it| *it).count();
            column::<f64>(world, "Ground.food").iter().sum::<f64>()
                + carried as f64
                + resource(world, "Colony.stored")
        };
        let before = food(&world);
        run(&mut world, 1500);
        assert_eq!(food(&world), before);
        resource(&world, "Colony.stored")
    });
    assert!(with_trail > 1.5 * without && without > 0.0, "{with_trail} and {without}");
}

#[test]
fn boids_steer_as_all_against_all_says() {
    let mut world = begin(&example("flocking"), 2500, 1, &json!({}));
    run(&mut world, 20);
    let [places, velocities] =
        ["Transform.position", "Boid.velocity"].map(|it| column::<[f64; 3]>(&world, it));
    let side = resource(&world, "Bounds.max.0");
    run(&mut world, 1);
    for (me, found) in column::<[f64; 3]>(&world, "Boid.velocity").into_iter().enumerate() {
        let offsets = places.iter().map(|other| {
            [0, 2].map(|axis| (other[axis] - places[me][axis] + 1.5 * side) % side - side / 2.0)
        });
        let seen = Vec::from_iter(
            offsets.enumerate().filter(|(other, [x, z])| *other != me && x.hypot(*z) < 12.0),
        );
        let [x, z] = [0, 1].map(|nth| {
            let own = velocities[me][2 * nth];
            let crowding = seen.iter().filter(|(_, [x, z])| x.hypot(*z) < 2.0).map(|it| it.1[nth]);
            let pulls = seen.iter().map(|(other, offset)| {
                3.0 * (velocities[*other][2 * nth] - own) + 1.8 * offset[nth]
            });
            own + (pulls.sum::<f64>() / seen.len().max(1) as f64 - 20.0 * crowding.sum::<f64>())
                / 60.0
        });
        let scale = x.hypot(z).clamp(5.0, 15.0) / x.hypot(z);
        assert_near((found[0] - x * scale).hypot(found[2] - z * scale), 0.0, 1e-4);
    }
}

/// Returns the people a second, without the first and the last tenth.
fn evacuate(door: f64, speed: f64) -> f64 {
    let settings = json!({"Room.door": door, "Room.speed": speed});
    let (mut world, mut before, mut crossings) =
        (begin(&example("evacuation"), 144, 1, &settings), BTreeMap::new(), BTreeMap::new());
    while resource(&world, "Room.escaped") < 144.0 {
        assert!(world.tick() < 60 * 150, "{} have got out", crossings.len());
        run(&mut world, 1);
        for (walker, [x, _, z]) in field::<[f64; 3]>(&world, "Walker", "Transform.position") {
            assert!(x > 0.0 || x > -13.0 && z.abs() < 6.5, "one is outside, at {x}, {z}");
            if before.insert(walker, x).is_some_and(|it| (it > 0.0) != (x > 0.0)) {
                assert!(z.abs() < door / 2.0, "one has gone through the wall at {z}");
                crossings.insert(walker, world.tick() as f64 / 60.0);
            }
        }
    }
    let mut times = Vec::from_iter(crossings.into_values());
    times.sort_by(f64::total_cmp);
    116.0 / (times[130] - times[14])
}

#[test]
fn a_door_passes_as_many_as_real_ones_do_and_nobody_passes_a_wall() {
    for door in [1.0, 1.5, 2.0] {
        let flow = evacuate(door, 1.34) / door;
        println!("a door of {door} m passes {flow:.2} people a second for each metre");
        assert_near(flow, 1.7, 0.5);
    }
    // In a panic, too.
    evacuate(1.5, 4.0);
}
