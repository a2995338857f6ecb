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
