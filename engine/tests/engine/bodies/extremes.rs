//! The very small, the very fast, the very far and the very crowded.

use super::*;

#[test]
fn a_centimetre_ball_dropped_ten_metres_rests_on_a_thin_slab() {
    let mut world = empty();
    world.create((Cuboid { size: Vec3::new(1.0, 0.02, 1.0) }, Collider::default())).unwrap();
    let ball =
        world.create((at(0.0, 10.0, 0.0), Sphere { radius: 0.01 }, RigidBody::default())).unwrap();
    run(&mut world, 200);
    assert_near(position(&world, ball), Vec3::Y * 0.02, 5e-4);
}

#[test]
fn nothing_under_200_metres_a_second_leaves_a_room_with_thin_walls() {
    for center in [Vec3::ZERO, Vec3::splat(570.0)] {
        let (mut world, turn) = (empty(), Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.7)));
        for outward in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let place = Transform { rotation: turn, ..Transform::at(center + turn * outward) };
            let size = Vec3::splat(2.1) - outward.abs() * 2.099;
            world.create((place, Cuboid { size }, Collider::default())).unwrap();
        }
        let shot = |random: &mut Random| {
            let place = Transform::at(center + point_in(random, 0.5));
            let body = RigidBody {
                restitution: random.uniform(0.0..1.0),
                angular_velocity: point_in(random, 100.0),
                ..thrown(point_in(random, 1.0).normalize() * 199.0)
            };
            (Transform { rotation: any_rotation(random), ..place }, body)
        };
        for size in [Vec3::splat(0.01), Vec3::new(0.01, 0.01, 0.3)] {
            let each = |_, random: &mut Random| {
                let (place, body) = shot(random);
                (place, body, Cuboid { size })
            };
            world.create_many(60, each).unwrap();
        }
        let each = |_, random: &mut Random| {
            let (place, body) = shot(random);
            (place, body, Sphere { radius: 0.005 })
        };
        world.create_many(100, each).unwrap();
        run(&mut world, 120);
        for entity in dynamic_bodies(&world) {
            let local = turn.inverse() * (position(&world, entity) - center);
            assert!(local.abs().max_element() < 1.0, "{entity} is at {local}");
            assert!(body(&world, entity).linear_velocity.length() < 200.0);
        }
    }
}

#[test]
fn a_light_ball_is_not_crushed_through_a_thin_floor() {
    let mut world = empty();
    world.create((Cuboid { size: Vec3::new(50.0, 0.01, 50.0) }, Collider::default())).unwrap();
    let ball =
        world.create((at(0.0, 0.055, 0.0), Sphere { radius: 0.05 }, RigidBody::default())).unwrap();
    add_cube(&mut world, at(0.0, 3.0, 0.0), RigidBody { mass: 1e6, ..thrown(Vec3::NEG_Y * 50.0) });
    for _ in 0..60 {
        run(&mut world, 1);
        assert!(position(&world, ball).y > 0.0);
    }
}

#[test]
fn a_bullet_strikes_a_thin_dynamic_plate() {
    let mut world = weightless();
    let plate =
        world.create((Cuboid { size: Vec3::new(0.01, 1.0, 1.0) }, RigidBody::default())).unwrap();
    world.create((at(-5.0, 0.0, 0.0), Sphere { radius: 0.005 }, thrown(Vec3::X * 190.0))).unwrap();
    run(&mut world, 5);
    assert_near(body(&world, plate).linear_velocity, Vec3::X * 95.0, 0.1);
}

#[test]
fn two_bodies_at_one_point_part_gently() {
    for (first, second) in [(0, 0), (0, 1), (1, 1)] {
        let mut world = weightless();
        let [a, b] = [first, second].map(|shape| {
            [add_ball, add_cube][shape](&mut world, Transform::default(), RigidBody::default())
        });
        run(&mut world, 120);
        assert!(position(&world, a).distance(position(&world, b)) > 0.99);
        assert_near(body(&world, a).linear_velocity, Vec3::ZERO, 0.1);
    }
}

#[test]
fn a_heap_at_one_point_has_bounded_contacts_and_keeps_those_with_the_floor() {
    const COUNT: usize = 20_000;
    let (mut world, floor) = floored();
    world
        .create_many(COUNT, |_, _| (at(0.0, 0.5, 0.0), Sphere::default(), RigidBody::default()))
        .unwrap();
    run(&mut world, 1);
    assert_eq!(contacts_of(&world, floor), COUNT);
    for _ in 0..3 {
        assert!(world.contacts_dropped() > 0 && world.contact_count() < 41 * COUNT);
        run(&mut world, 1);
    }
    assert!(dynamic_bodies(&world).into_iter().all(|it| position(&world, it).y > 0.0));
}

#[test]
fn too_many_contacts_with_statics_fail_the_tick() {
    let mut world = empty();
    world.create_many(1100, |_, _| (Sphere::default(), Collider::default())).unwrap();
    world.create_many(1100, |_, _| (Sphere::default(), RigidBody::default())).unwrap();
    let before = world.hash();
    assert!(world.step().unwrap_err().message.contains("such neighbours"));
    assert_eq!(world.hash(), before);
}

#[test]
fn far_fast_and_giant_bodies_change_nothing_for_the_rest() {
    let (mut plain, mut world) = (scenario("pile", 200), scenario("pile", 200));
    stored(&mut world, Vec3::X * 1e9, serde_json::json!({"Sphere": {}, "RigidBody": {}}));
    let wild = RigidBody { angular_velocity: Vec3::splat(1e30), ..thrown(Vec3::splat(1e30)) };
    add_cube(&mut world, at(0.0, 90.0, 0.0), wild);
    world.create((at(0.0, -2e6, 0.0), Sphere { radius: 1e6 }, RigidBody::default())).unwrap();
    run(&mut world, 60);
    run(&mut plain, 60);
    assert!(plain.entities().all(|it| position(&plain, it) == position(&world, it)));
}

#[test]
fn a_floor_two_million_metres_wide_holds_a_box_level() {
    let mut world = empty();
    world
        .create((
            at(0.0, -0.5, 0.0),
            Cuboid { size: Vec3::new(2e6, 1.0, 2e6) },
            Collider::default(),
        ))
        .unwrap();
    let place = Transform {
        rotation: Quat::from_scaled_axis(Vec3::new(0.1, 0.7, 0.0)),
        ..at(900.0, 1.0, 0.0)
    };
    let cube = add_cube(&mut world, place, RigidBody::default());
    run(&mut world, 180);
    assert_close(position(&world, cube).y, 0.5, 1e-3);
    assert!(sleeps_through_a_tick(&mut world));
}

#[test]
fn slow_motion_is_kept_far_from_the_origin() {
    for (z, speed) in [(1e3, 1e-3), (1e4, 0.02), (4.6e6, 1.4), (4.6e6, 16.0), (-1e6, 0.1f32)] {
        for moving in [thrown, kinematic] {
            let mut world = weightless();
            let ball = add_ball(&mut world, at(5e5, 0.0, z), moving(Vec3::Z * speed));
            run(&mut world, 300);
            let mut world = reloaded(&world);
            run(&mut world, 300);
            assert_close(position(&world, ball).z - z, 10.0 * speed, z.abs().next_up() - z.abs());
        }
    }
}

#[test]
fn crates_collide_and_sleep_at_map_coordinates_as_they_do_at_the_origin() {
    let [near, far] = [Vec3::ZERO, Vec3::new(5e5, 0.0, 4.6e6)].map(|origin| {
        let mut world = empty();
        cuboid(&mut world, origin - Vec3::Y * 0.5, Vec3::new(99.0, 1.0, 99.0), RigidBody::fixed());
        let crates = [(0.0, 6.0), (2.0, 0.0), (3.5, 0.0)].map(|(z, speed)| {
            cuboid(&mut world, origin + Vec3::new(0.0, 0.5, z), Vec3::ONE, thrown(Vec3::Z * speed))
        });
        run(&mut world, 200);
        assert!(sleeps_through_a_tick(&mut world));
        world.update(crates[0], |it: &mut RigidBody| it.linear_velocity.z = 8.0).unwrap();
        run(&mut world, 10);
        crates.map(|it| (position(&world, it) - origin, body(&world, it).linear_velocity))
    });
    for (near, far) in near.into_iter().zip(far) {
        assert_near(far.0, near.0, 0.26);
        assert_near(far.1, near.1, 0.02);
    }
}

#[test]
fn a_mover_pushes_a_crate_as_smoothly_at_map_coordinates_as_at_the_origin() {
    let [near, far] = [Vec3::ZERO, Vec3::new(5e5, 0.0, 4.6e6)].map(|origin| {
        let mut world = empty();
        cuboid(&mut world, origin - Vec3::Y * 0.5, Vec3::new(99.0, 1.0, 99.0), RigidBody::fixed());
        let pushed =
            cuboid(&mut world, origin + Vec3::new(0.0, 0.5, 1.5), Vec3::ONE, RigidBody::default());
        let pose = Transform::at(origin + Vec3::Y * 0.6);
        world.create((pose, Cuboid::default(), Collider::default(), coasting(Vec3::Z))).unwrap();
        [(); 12].map(|()| {
            run(&mut world, 13);
            body(&world, pushed).linear_velocity
        })
    });
    assert_near(near[11], Vec3::Z, 0.02);
    near.into_iter().zip(far).for_each(|(near, far)| assert_near(far, near, 0.02));
}

/// The greatest mass, times the greatest speed of any surface, times the longest lever.
fn momentum_max(world: &World) -> f64 {
    let boxes = world.query::<(&RigidBody, &Cuboid)>().unwrap().into_iter();
    let each = boxes.map(|(_, (body, Cuboid { size }))| {
        let [linear, angular, size] =
            [body.linear_velocity, body.angular_velocity, size].map(|it| it.as_dvec3().length());
        [body.mass.into(), linear + angular * size, size]
    });
    each.fold([1.0; 3], |most: [f64; 3], it| std::array::from_fn(|at| most[at].max(it[at])))
        .iter()
        .product()
}

#[test]
fn any_sizes_masses_and_speeds_step_unless_a_float_cannot_hold_them() {
    let (mut steps_within_range, mut faults) = (0, 0);
    // The first two hundred grow from ordinary numbers to the most extreme.
    for (seed, spread) in
        (0..200).map(|it| (it, it as f32 / 200.0)).chain((0..200).map(|it| (it, 1.0)))
    {
        let (mut world, mut random) = (floored().0, Random::keyed(&[seed]));
        let mut power = |low, high| 10f32.powf(spread * random.uniform(low..high));
        for place in 0..12 {
            let body = RigidBody {
                kind: if place % 5 == 4 { BodyKind::Kinematic } else { BodyKind::Dynamic },
                mass: power(-11.9, 17.9),
                friction: power(-9.0, 38.0),
                restitution: power(-2.0, 0.0),
                angular_velocity: Vec3::new(power(-9.0, 12.0), power(-9.0, 12.0), 0.0),
                ..thrown(Vec3::NEG_ONE * power(-9.0, seed as f32 * 0.19))
            };
            let size = Vec3::from([(); 3].map(|()| power(-3.9, 6.9)));
            let place = at(power(-3.0, 3.0), power(-3.0, 3.0), 0.0);
            world.create((place, Cuboid { size }, body)).unwrap();
            world.create((place, Sphere { radius: size.x }, body)).unwrap();
        }
        for _ in 0..5 {
            let (before, may_overflow) = (world.hash(), momentum_max(&world) > 1e30);
            steps_within_range += usize::from(!may_overflow);
            let Err(fault) = world.step() else { continue };
            assert!(may_overflow && fault.message.contains("no longer finite"), "{seed}: {fault}");
            assert_eq!(world.hash(), before);
            faults += 1;
        }
        assert_eq!(reloaded(&world).hash(), world.hash(), "a tick left what no save may hold");
    }
    assert!(steps_within_range > 500 && faults > 0, "{steps_within_range} and {faults}");
}

#[test]
fn a_crowd_of_kinematic_bodies_keeps_its_contacts_with_a_fixed_floor() {
    let mut world = empty();
    let slab = Cuboid { size: Vec3::new(50.0, 1.0, 50.0) };
    let floor = world.create((at(10.0, -1.0, 10.0), slab, RigidBody::fixed())).unwrap();
    (0..200).for_each(|it| {
        _ = add_ball(&mut world, at(it as f32 * 1e-3, 0.0, 0.0), kinematic(Vec3::ZERO))
    });
    run(&mut world, 1);
    assert_eq!(contacts(&world).iter().filter(|it| it.a == floor).count(), 200);
}

#[test]
fn a_force_too_great_for_a_float_leaves_a_save_that_loads() {
    let (mut world, _) = floored();
    world.insert_resource(Physics { substeps: 1, ..Physics::default() }).unwrap();
    add_ball(&mut world, at(0.0, 0.5, 0.0), RigidBody { mass: 1e18, ..thrown(Vec3::NEG_Y * 1e19) });
    run(&mut world, 1);
    assert_eq!(reloaded(&world).hash(), world.hash());
}
