//! What bodies report, against an answer that is found another way.

use super::*;
use std::collections::BTreeSet;

/// The point of an entity's solid that is nearest to `point`.
fn nearest_in(world: &World, entity: EntityId) -> impl Fn(Vec3) -> Vec3 + use<> {
    let Transform { position, rotation, .. } = world.component(entity).unwrap();
    let (ball, cuboid) =
        (world.component::<Sphere>(entity).ok(), world.component::<Cuboid>(entity).ok());
    move |point| {
        let local = rotation.inverse() * (point - position);
        let in_ball = ball.map(|it| local.clamp_length_max(it.radius));
        position
            + rotation
                * in_ball.or(cuboid.map(|it| local.clamp(it.size * -0.5, it.size * 0.5))).unwrap()
    }
}

/// By stepping from one convex solid to the other.
fn distance(first: &impl Fn(Vec3) -> Vec3, second: &impl Fn(Vec3) -> Vec3) -> f32 {
    let mut point = first(Vec3::ZERO);
    for _ in 0..20_000 {
        let next = first(second(point));
        if std::mem::replace(&mut point, next).distance(next) < 1e-6 {
            break;
        }
    }
    point.distance(second(point))
}

fn scatter(count: usize) -> World {
    let (mut world, mut random) = (weightless(), Random::keyed(&[count as u64]));
    for _ in 0..count {
        let position = point_in(&mut random, 0.45 * (count as f32).cbrt());
        let place = Transform { rotation: any_rotation(&mut random), ..Transform::at(position) };
        let size =
            (point_in(&mut random, 0.45) + 0.5) * if random.below(50) == 0 { 3.0 } else { 1.0 };
        let entity = match random.below(2) {
            0 => world.create((place, Sphere { radius: 0.5 * size.x })),
            _ => world.create((place, Cuboid { size })),
        };
        let (entity, [layer, mask]) =
            (entity.unwrap(), [(); 2].map(|()| 1 + random.below(7) as u32));
        world
            .insert(
                entity,
                Collider { layer, mask, sensor: random.below(9) == 0, ..Collider::default() },
            )
            .unwrap();
        let bodies = [
            RigidBody::fixed(),
            kinematic(Vec3::ZERO),
            RigidBody::default(),
            thrown(position * 3.0),
        ];
        if let Some(body) = bodies.get(random.below(5) as usize) {
            world.insert(entity, *body).unwrap();
        }
    }
    world
}

#[test]
fn the_contacts_are_those_of_testing_all_against_all() {
    for count in [1, 7, 9, 1003] {
        let mut world = scatter(count);
        // With nothing moving, no contact is made in the course of the tick.
        world.update_all(|it: &mut RigidBody| it.linear_velocity = Vec3::ZERO).unwrap();
        world.update_all(|it: &mut Collider| it.sensor = true).unwrap();
        let describe = |it| {
            let moves = world.component::<RigidBody>(it).is_ok_and(|it| it.kind != BodyKind::Fixed);
            (
                it,
                moves,
                world.component::<Collider>(it).unwrap(),
                position(&world, it),
                nearest_in(&world, it),
            )
        };
        let all: Vec<_> = world.entities().map(describe).collect();
        let (mut surely, mut perhaps) = (BTreeSet::new(), BTreeSet::new());
        for (index, (a, a_moves, a_filter, a_center, in_a)) in all.iter().enumerate() {
            for (b, b_moves, b_filter, b_center, in_b) in &all[index + 1..] {
                let meet =
                    a_filter.layer & b_filter.mask != 0 && b_filter.layer & a_filter.mask != 0;
                if (a_moves | b_moves) && meet && a_center.distance(*b_center) < 5.0 {
                    let distance = distance(in_a, in_b);
                    surely.extend((distance < 0.0098).then_some((*a, *b)));
                    perhaps.extend((distance < 0.0102).then_some((*a, *b)));
                }
            }
        }
        run(&mut world, 1);
        let found: BTreeSet<_> = contacts(&world).iter().map(|it| (it.a, it.b)).collect();
        assert_eq!(
            (surely.difference(&found).next(), found.difference(&perhaps).next()),
            (None, None)
        );
        assert_eq!((found.len(), world.contacts_dropped()), (world.contact_count(), 0));
        assert!(count < 1000 || found.len() > 300);
    }
}

#[test]
fn a_contact_has_its_point_normal_and_depth() {
    for add_first in [add_ball, add_cube] {
        for add_second in [add_ball, add_cube] {
            for first in [RigidBody::default(), RigidBody::fixed()] {
                let mut world = weightless();
                let a = add_first(&mut world, at(1.0, 2.0, 3.0), first);
                let b = add_second(&mut world, at(1.0, 2.0, 3.9), RigidBody::default());
                run(&mut world, 1);
                let [contact] = contacts(&world)[..] else { panic!("there is not just one") };
                assert_eq!((contact.a, contact.b), (a, b));
                assert_near(contact.normal.into(), Vec3::Z, 1e-6);
                assert_near(contact.point.into(), Vec3::new(1.0, 2.0, 3.45), 1e-5);
                assert_close(contact.depth, 0.1, 1e-5);
            }
        }
    }
}

#[test]
fn crossed_edges_meet_at_one_point() {
    let mut world = weightless();
    let eighth = std::f32::consts::FRAC_PI_4;
    add_cube(
        &mut world,
        Transform { rotation: Quat::from_rotation_x(eighth), ..at(0.0, 0.0, 0.0) },
        RigidBody::fixed(),
    );
    add_cube(
        &mut world,
        Transform { rotation: Quat::from_rotation_z(eighth), ..at(0.2, 1.4, 0.1) },
        RigidBody::default(),
    );
    run(&mut world, 1);
    let [contact] = contacts(&world)[..] else { panic!("there is not just one") };
    assert_near(contact.normal.into(), Vec3::Y, 1e-5);
    assert_near(contact.point.into(), Vec3::new(0.2, 0.7, 0.0), 1e-5);
    assert_close(contact.depth, 2f32.sqrt() - 1.4, 1e-5);
}

fn event_names(world: &mut World, ticks: usize) -> Vec<internal::Name> {
    world.state_mut().subscribe("", None, 1000).unwrap();
    run(world, ticks);
    world
        .state_mut()
        .take_events("", None)
        .unwrap()
        .events
        .into_iter()
        .map(|event| event.name)
        .collect()
}

#[test]
fn a_bounce_within_one_tick_starts_and_ends_a_contact() {
    let (mut world, _) = floored();
    add_ball(
        &mut world,
        at(0.0, 5.0, 0.0),
        RigidBody { restitution: 1.0, ..thrown(Vec3::NEG_Y * 100.0) },
    );
    assert_eq!(event_names(&mut world, 10), ["ContactStarted", "ContactEnded"]);
}

#[test]
fn a_contact_lasts_through_sleep_and_ends_with_the_last_body() {
    let mut world = empty();
    world.create((at(0.0, -0.5, 0.0), Cuboid::default(), Collider::default())).unwrap();
    let cube = add_cube(&mut world, at(0.0, 1.0, 0.0), RigidBody::default());
    assert_eq!(event_names(&mut world, 200), ["ContactStarted"]);
    assert_eq!(world.raycast(Vec3::Y * 5.0, Vec3::NEG_Y, 9.0, !0).unwrap().unwrap().entity, cube);
    world.despawn(cube);
    assert_eq!(event_names(&mut world, 1), ["ContactEnded"]);
}

#[test]
fn a_sensor_reports_a_body_and_lets_it_through() {
    let (mut world, floor) = floored();
    world.insert(floor, Collider { sensor: true, ..Collider::default() }).unwrap();
    let ball = add_ball(&mut world, at(0.0, 1.0, 0.0), RigidBody::default());
    assert_eq!(event_names(&mut world, 60), ["ContactStarted", "ContactEnded"]);
    assert_near(body(&world, ball).linear_velocity, Vec3::NEG_Y * G, 1e-3);
}

#[test]
fn a_fast_near_miss_is_a_miss() {
    for add in [add_ball, add_cube] {
        let mut world = weightless();
        add(&mut world, Transform::default(), RigidBody::fixed());
        let ball = add_ball(&mut world, at(-8.4, 1.03, 0.0), thrown(Vec3::X * 190.0));
        assert!(event_names(&mut world, 10).is_empty());
        assert_eq!(body(&world, ball).linear_velocity, Vec3::X * 190.0);
    }
}

#[test]
fn a_thin_sensor_counts_every_body_that_crosses_it_and_none_that_is_stopped_short() {
    for (speed, is_walled) in [(30.0, false), (199.0, false), (3.0, false), (199.0, true)] {
        let mut world = weightless();
        let sheet = Cuboid { size: Vec3::new(0.05, 9.0, 300.0) };
        world.create((sheet, Collider { sensor: true, ..Collider::default() })).unwrap();
        if is_walled {
            world
                .create((at(-0.2, 0.0, 0.0), sheet, Collider { layer: 2, ..Collider::default() }))
                .unwrap();
        }
        for place in 0..100 {
            let start = Vec3::new(-1.0 - 0.0013 * speed * place as f32, 0.0, place as f32);
            match place % 2 {
                0 => ball(&mut world, start, 0.1, thrown(Vec3::X * speed)),
                _ => cuboid(&mut world, start, Vec3::splat(0.1), thrown(Vec3::X * speed)),
            };
        }
        let started = event_names(&mut world, 60).into_iter().filter(|it| *it == "ContactStarted");
        // With the wall or with the sensor, and never both.
        assert_eq!(started.count(), 100, "at {speed} m/s");
    }
}

#[test]
fn a_sensor_counts_a_ball_that_is_struck_through_it() {
    let mut world = weightless();
    let (sheet, gate) = (
        Cuboid { size: Vec3::new(0.01, 1.0, 1.0) },
        Collider { sensor: true, ..Collider::default() },
    );
    let gate = world.create((at(0.2, 0.0, 0.0), sheet, gate)).unwrap();
    let struck = ball(&mut world, Vec3::ZERO, 0.03, elastic(RigidBody::default()));
    ball(&mut world, Vec3::NEG_X * 0.2, 0.03, elastic(thrown(Vec3::X * 60.0)));
    run(&mut world, 1);
    assert!(position(&world, struck).x > 0.5);
    assert_eq!((contacts_of(&world, gate), contacts_of(&world, struck)), (1, 2));
    assert_eq!(contacts(&reloaded(&world)), contacts(&world));
}

#[test]
fn moving_sensors_on_a_grid_have_all_their_contacts() {
    let place = |index: usize| Vec3::new((index % 20) as f32, 0.0, (index / 20) as f32) * 1.03;
    let pairs = (0..400).flat_map(|a| (0..a).map(move |b| place(a).distance(place(b))));
    let expected = pairs.filter(|distance| *distance <= 10.01).count();
    for moving in [thrown, kinematic] {
        let mut world = weightless();
        let sensor = Collider { sensor: true, ..Collider::default() };
        let each = |index, _: &mut Random| {
            (Transform::at(place(index)), Sphere { radius: 5.0 }, sensor, moving(Vec3::Y))
        };
        world.create_many(400, each).unwrap();
        run(&mut world, 2);
        assert_eq!((contacts(&world).len(), world.contacts_dropped()), (expected, 0));
    }
}

#[test]
fn a_thin_sensor_counts_every_kinematic_body_that_crosses_it() {
    let mut world = empty();
    let sheet = Cuboid { size: Vec3::new(0.05, 9.0, 300.0) };
    world.create((sheet, Collider { sensor: true, ..Collider::default() })).unwrap();
    for place in 0..100 {
        let start = Vec3::new(-1.0 - 0.039 * place as f32, 0.0, place as f32);
        ball(&mut world, start, 0.1, kinematic(Vec3::X * (30 + place) as f32));
    }
    let names = event_names(&mut world, 20);
    assert_eq!(
        (names.iter().filter(|it| **it == "ContactStarted").count(), names.len()),
        (100, 200)
    );
}
