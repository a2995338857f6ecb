//! Stacks stand, and piles settle.

use super::*;

fn never_sleeping(mut world: World) -> World {
    world.insert_resource(Physics { sleep: false, ..Physics::default() }).unwrap();
    world
}

fn farthest_moved_in(world: &mut World, ticks: usize) -> Vec3 {
    let before: Vec<_> = world.entities().map(|it| (it, position(world, it))).collect();
    run(world, ticks);
    before
        .into_iter()
        .map(|(it, start)| (position(world, it) - start).abs())
        .fold(Vec3::ZERO, Vec3::max)
}

#[test]
fn an_untidy_stack_stands_for_a_minute() {
    for height in [10, 20] {
        let mut world = never_sleeping(floored().0);
        let untidy = |level: usize, random: &mut Random| {
            let position = point_in(random, 0.02).with_y(0.5 + level as f32);
            let rotation = Quat::from_rotation_y(random.uniform(-0.3..0.3));
            (
                Transform { rotation, ..Transform::at(position) },
                Cuboid::default(),
                RigidBody::default(),
            )
        };
        world.create_many(height, untidy).unwrap();
        assert_near(farthest_moved_in(&mut world, 3600), Vec3::ZERO, 0.004 * height as f32);
        assert_eq!(world.contact_count(), height);
    }
}

#[test]
fn the_pyramid_stands() {
    let mut world = never_sleeping(scenario("pyramid", 100));
    assert_eq!(world.len(), 5050 + 1);
    assert_near(farthest_moved_in(&mut world, 600), Vec3::ZERO, 0.5);
}

#[test]
fn a_pile_gains_no_energy_and_falls_asleep() {
    let mut world = scenario("pile", 250);
    let bodies = dynamic_bodies(&world);
    let energy_of = |world: &World, entity| {
        let inertia = if world.component::<Sphere>(entity).is_ok() { 0.1 } else { 1.0 / 6.0 };
        let RigidBody { linear_velocity: linear, angular_velocity: angular, .. } =
            body(world, entity);
        G * position(world, entity).y
            + 0.5 * (linear.length_squared() + inertia * angular.length_squared())
    };
    let energy = |world: &World| bodies.iter().map(|it| energy_of(world, *it)).sum::<f32>() / 250.0;
    let mut lowest = energy(&world);
    while !sleeps_through_a_tick(&mut world) {
        run(&mut world, 9);
        // Bodies that land a little way into each other are lifted out again.
        assert!(energy(&world) < lowest + G * 0.01, "at tick {}", world.tick());
        lowest = lowest.min(energy(&world));
        assert!(world.tick() < 3600, "it is still awake");
    }
    let asleep = (world.hash(), contacts(&world));
    assert!((0..100).all(|_| sleeps_through_a_tick(&mut world)));
    assert!(asleep == (world.hash(), contacts(&world)) && asleep.1.len() > 400);
    assert!(bodies.iter().all(|it| body(&world, *it).linear_velocity == Vec3::ZERO));
}

#[test]
fn none_of_ten_thousand_bodies_leaves_the_pit_in_twenty_seconds() {
    let mut world = scenario("pile", 10_000);
    run(&mut world, 1200);
    for position in dynamic_bodies(&world).into_iter().map(|it| position(&world, it)) {
        assert!(position.y > 0.48 && position.abs().max_element() < 18.2, "{position}");
    }
    assert_eq!(world.contacts_dropped(), 0);
}

#[test]
fn a_plate_carries_more_boxes_than_there_are_colours() {
    let (mut world, _) = floored();
    let plate = (
        Cuboid { size: Vec3::new(30.0, 1.0, 30.0) },
        RigidBody { mass: 400.0, ..RigidBody::default() },
    );
    world.create((at(0.0, 0.5, 0.0), plate.0, plate.1)).unwrap();
    let on_plate =
        |place: usize| at((place % 14) as f32 * 2.0 - 13.0, 1.5, (place / 14) as f32 * 2.0 - 13.0);
    world
        .create_many(196, |place, _| (on_plate(place), Cuboid::default(), RigidBody::default()))
        .unwrap();
    assert_near(farthest_moved_in(&mut world, 120), Vec3::ZERO, 5e-3);
    assert_eq!((world.contact_count(), world.contacts_dropped()), (197, 0));
}

#[test]
fn a_box_slides_over_the_joints_of_a_tiled_floor() {
    let mut world = empty();
    let tile = |place: usize| (at(place as f32, -0.5, 0.0), Cuboid::default(), Collider::default());
    world.create_many(30, |place, _| tile(place)).unwrap();
    let cube = add_cube(
        &mut world,
        at(0.0, 0.5, 0.0),
        RigidBody { friction: 0.0, ..thrown(Vec3::X * 8.0) },
    );
    run(&mut world, 240);
    assert_near(position(&world, cube), Vec3::new(64.0 / (0.5 * G), 0.5, 0.0), 0.3);
}

#[test]
fn boxes_of_any_shape_and_attitude_come_to_rest_on_a_face() {
    let (mut world, _) = floored();
    let tossed = |place: usize, random: &mut Random| {
        let size = point_in(random, 0.9) + 1.0;
        let body = RigidBody { angular_velocity: point_in(random, 8.0), ..RigidBody::default() };
        let place = at((place % 10) as f32 * 15.0 - 70.0, 3.0, (place / 10) as f32 * 15.0 - 70.0);
        (Transform { rotation: any_rotation(random), ..place }, Cuboid { size }, body)
    };
    let boxes = world.create_many(100, tossed).unwrap();
    run(&mut world, 900);
    assert!(sleeps_through_a_tick(&mut world));
    for entity in boxes {
        let up = (rotation(&world, entity).inverse() * Vec3::Y).abs();
        assert_close(up.max_element(), 1.0, 1e-4);
        assert_close(
            position(&world, entity).y,
            0.5 * up.dot(world.component::<Cuboid>(entity).unwrap().size),
            2e-3,
        );
    }
}

#[test]
fn a_stack_stands_whatever_its_size_and_masses() {
    let growing = [1.0, 4.0, 16.0, 64.0, 256.0, 1024.0];
    let stacks: [(f32, &[f32]); 8] = [
        (1.0, &[1.0, 1500.0]),
        (0.02, &[1.0; 10]),
        (0.005, &[1e-4; 10]),
        (0.1, &[1.0; 30]),
        (0.2, &[1.0, 100.0]),
        (1.0, &[0.1, 1e3]),
        (1.0, &growing),
        (1.0, &[500.0, 1.0, 500.0, 1.0, 500.0]),
    ];
    for (edge, masses) in stacks {
        let (mut world, mut random) = (never_sleeping(floored().0), Random::keyed(&[3]));
        for (level, mass) in masses.iter().enumerate() {
            let position = point_in(&mut random, 0.02).with_y(0.5 + level as f32) * edge;
            cuboid(
                &mut world,
                position,
                Vec3::splat(edge),
                RigidBody { mass: *mass, ..RigidBody::default() },
            );
        }
        let moved = farthest_moved_in(&mut world, 600) / (edge * masses.len() as f32);
        assert!(moved.max_element() < 0.03, "{edge} m and {masses:?} kg moved by {moved}");
    }
}

#[test]
fn a_light_cube_stops_a_heavy_one_that_is_dropped_on_it() {
    for (mass, edge) in [(3.0, 1.0), (100.0, 0.1), (1500.0, 1.0), (3000.0, 1.0)] {
        let (mut world, _) = floored();
        let (size, heavy) = (Vec3::splat(edge), RigidBody { mass, ..RigidBody::default() });
        let light = cuboid(&mut world, Vec3::Y * 0.5 * edge, size, RigidBody::default());
        let heavy = cuboid(&mut world, Vec3::new(0.1, 1.5, 0.0) * edge + Vec3::Y, size, heavy);
        let rebound = greatest(&mut world, 600, |it| body(it, heavy).linear_velocity.y);
        // To 2% of the height that it fell from.
        assert!(rebound * rebound < 0.02 * 2.0 * G, "{mass} kg rose at {rebound} m/s");
        assert_near(position(&world, light) / edge, Vec3::Y * 0.5, 0.03);
        assert_near(position(&world, heavy) / edge, Vec3::new(0.1, 1.5, 0.0), 0.06);
        assert!(sleeps_through_a_tick(&mut world), "{mass} kg");
    }
}

#[test]
fn an_island_that_takes_more_substeps_changes_nothing_for_the_rest() {
    let (mut plain, mut world) = (scenario("pile", 100), scenario("pile", 100));
    for (y, body) in [
        (0.0, RigidBody::fixed()),
        (1.0, RigidBody::default()),
        (2.0, RigidBody { mass: 1500.0, ..RigidBody::default() }),
    ] {
        add_cube(&mut world, at(50.0, y, 0.0), body);
    }
    run(&mut world, 120);
    run(&mut plain, 120);
    assert!(plain.entities().all(|it| position(&plain, it) == position(&world, it)));
}

#[test]
fn grains_far_smaller_than_the_margin_pile_up_without_merging() {
    let (mut world, radius) = (floored().0, 0.002);
    for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        cuboid(&mut world, side * (0.5 + 7.0 * radius), 2.0 - side.abs(), RigidBody::fixed());
    }
    let each = |place: usize, random: &mut Random| {
        let cell = Vec3::new(
            (place % 5) as f32 - 2.0,
            (place / 25) as f32 + 0.5,
            (place / 5 % 5) as f32 - 2.0,
        );
        (
            Transform::at((cell * 2.6 + point_in(random, 0.25)) * radius),
            Sphere { radius },
            RigidBody::default(),
        )
    };
    let grains = world.create_many(200, each).unwrap();
    run(&mut world, 40);
    let places = Vec::from_iter(grains.iter().map(|it| position(&world, *it)));
    for (index, place) in places.iter().enumerate() {
        assert!(places[..index].iter().all(|it| it.distance(*place) > 1.9 * radius));
    }
}
