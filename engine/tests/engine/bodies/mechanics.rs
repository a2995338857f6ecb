//! Closed forms from a mechanics textbook. `docs/bodies.md` lists these tolerances.

use super::*;

#[test]
fn free_fall_is_a_parabola_whose_error_shrinks_with_the_substep() {
    for substeps in [1, 4, 16] {
        let mut world = empty();
        world.insert_resource(Physics { substeps, ..Physics::default() }).unwrap();
        let ball = add_ball(&mut world, at(0.0, 0.0, 0.0), thrown(Vec3::new(3.0, 5.0, 0.0)));
        run(&mut world, 120);
        let error = G * DT / substeps as f32;
        assert_near(position(&world, ball), Vec3::new(6.0, 10.0 - 2.0 * G, 0.0), error + 1e-3);
        assert_near(body(&world, ball).linear_velocity, Vec3::new(3.0, 5.0 - 2.0 * G, 0.0), 2e-3);
    }
}

#[test]
fn gravity_scale_multiplies_gravity() {
    let mut world = empty();
    let balloon = RigidBody { gravity_scale: -0.5, ..RigidBody::default() };
    let balloon = add_ball(&mut world, Transform::default(), balloon);
    run(&mut world, 60);
    assert_near(body(&world, balloon).linear_velocity, Vec3::Y * 0.5 * G, 1e-3);
}

#[test]
fn a_force_acts_every_tick_and_an_impulse_once() {
    let mut world = weightless();
    let cube =
        add_cube(&mut world, Transform::default(), RigidBody { mass: 4.0, ..RigidBody::default() });
    world.insert(cube, Force { vector: Vec3::X * 8.0, ..Force::default() }).unwrap();
    world.insert(cube, Impulse { vector: Vec3::Z * 2.0, ..Impulse::default() }).unwrap();
    run(&mut world, 1);
    assert_eq!(world.component::<Impulse>(cube).unwrap().vector, Vec3::ZERO);
    run(&mut world, 59);
    assert_near(body(&world, cube).linear_velocity, Vec3::new(2.0, 0.0, 0.5), 1e-4);
    assert_near(position(&world, cube), Vec3::new(1.0, 0.0, 0.5), 5e-3);
    assert_eq!(rotation(&world, cube), Quat::IDENTITY);
}

#[test]
fn damping_is_an_exponential_decay() {
    let mut world = weightless();
    let damped = RigidBody {
        linear_damping: 1.0,
        angular_damping: 2.0,
        angular_velocity: Vec3::Y,
        ..thrown(Vec3::X)
    };
    let ball = add_ball(&mut world, Transform::default(), damped);
    run(&mut world, 60);
    assert_close(body(&world, ball).linear_velocity.x, (-1f32).exp(), 2e-3);
    assert_close(body(&world, ball).angular_velocity.y, (-2f32).exp(), 2e-3);
}

#[test]
fn a_bounce_keeps_the_square_of_the_restitution_of_its_height() {
    for (restitution, height) in [(0.0, 2.0), (0.5, 1.0), (0.5, 7.3), (0.8, 5.0), (1.0, 3.1)] {
        for add in [add_ball, add_cube] {
            let (mut world, _) = floored();
            let bouncy = RigidBody { restitution, ..RigidBody::default() };
            let dropped = add(&mut world, at(0.0, 0.5 + height, 0.0), bouncy);
            let fall_ticks = ((2.0 * height / G).sqrt() / DT) as usize;
            run(&mut world, fall_ticks + 2);
            let heights = (0..fall_ticks + 2).map(|_| {
                run(&mut world, 1);
                position(&world, dropped).y - 0.5
            });
            assert_close(
                heights.fold(0.0, f32::max),
                restitution * restitution * height,
                0.02 * height,
            );
        }
    }
}

#[test]
fn head_on_collisions_follow_newtons_law_of_restitution() {
    for (restitution, mass, speed) in
        [(0.0, 1.0, 4.0), (1.0, 1.0, 0.3), (1.0, 3.0, 50.0), (0.5, 0.1, 4.0)]
    {
        for add in [add_ball, add_cube] {
            let mut world = weightless();
            let striker = RigidBody { restitution, ..thrown(Vec3::X * speed) };
            let striker = add(&mut world, at(-1.1 - 0.2 * speed, 0.0, 0.0), striker);
            let target =
                add(&mut world, Transform::default(), RigidBody { mass, ..RigidBody::default() });
            run(&mut world, 45);
            let common = speed / (1.0 + mass);
            let expected = [common * (1.0 - restitution * mass), common * (1.0 + restitution)];
            for (entity, expected) in [striker, target].into_iter().zip(expected) {
                assert_near(body(&world, entity).linear_velocity, Vec3::X * expected, 0.01 * speed);
            }
        }
    }
}

#[test]
fn a_cloud_that_falls_together_keeps_its_momentum() {
    let mut world = weightless();
    let inward = |place: usize, random: &mut Random| {
        let position =
            Vec3::from([place % 4, place / 4 % 4, place / 16].map(|it| it as f32 * 2.0 - 3.0));
        let mass = random.uniform(0.5..5.0);
        let body = RigidBody { mass, restitution: 0.3, ..thrown(point_in(random, 1.0) - position) };
        (Transform { rotation: any_rotation(random), ..Transform::at(position) }, body)
    };
    for place in 0..64 {
        let (transform, body) = inward(place, &mut Random::keyed(&[place as u64]));
        [add_ball, add_cube][place % 2](&mut world, transform, body);
    }
    let sum = |world: &World, each: fn(RigidBody) -> Vec3| -> Vec3 {
        world.entities().map(|it| each(body(world, it))).sum()
    };
    let momentum = |world: &World| sum(world, |it| it.linear_velocity * it.mass);
    let energy =
        |world: &World| sum(world, |it| it.linear_velocity.powf(2.0) * it.mass).element_sum();
    let before = (momentum(&world), energy(&world));
    run(&mut world, 120);
    assert_near(momentum(&world), before.0, 5e-3);
    assert!(energy(&world) < 0.5 * before.1, "they never met");
}

#[test]
fn a_sliding_box_stops_where_the_mean_friction_says() {
    for (friction, heading) in [(0.1, Vec3::X), (0.5, Vec3::new(0.6, 0.0, -0.8)), (0.9, Vec3::Z)] {
        let (mut world, _) = floored();
        let cube = add_cube(
            &mut world,
            at(0.0, 0.5, 0.0),
            RigidBody { friction, ..thrown(heading * 5.0) },
        );
        run(&mut world, 150);
        let distance = 25.0 / ((friction + 0.5) * G);
        assert_near(position(&world, cube), heading * distance + Vec3::Y * 0.5, 0.02 * distance);
    }
}

/// A floor under gravity that leans by `angle` is a slope that falls towards +x.
fn slope(angle: f32) -> World {
    let (mut world, _) = floored();
    set_gravity(&mut world, Vec3::new(angle.sin(), -angle.cos(), 0.0) * G);
    world
}

#[test]
fn a_box_holds_on_a_slope_up_to_the_angle_of_friction() {
    for angle in [0.3, 0.45, 0.48, 0.7f32] {
        let mut world = slope(angle);
        let cube = add_cube(&mut world, at(0.0, 0.5, 0.0), RigidBody::default());
        run(&mut world, 120);
        let acceleration = (G * (angle.sin() - 0.5 * angle.cos())).max(0.0);
        assert_close(
            body(&world, cube).linear_velocity.x,
            2.0 * acceleration,
            0.01 + 0.02 * acceleration,
        );
        assert!(acceleration > 0.0 || position(&world, cube).x.abs() < 2e-3);
    }
}

#[test]
fn a_ball_rolls_down_a_slope_at_five_sevenths_of_the_acceleration() {
    let mut world = slope(0.3);
    let ball = add_ball(&mut world, at(0.0, 0.5, 0.0), RigidBody::default());
    run(&mut world, 180);
    let speed = 5.0 / 7.0 * G * 0.3f32.sin() * 3.0;
    assert_near(body(&world, ball).linear_velocity, Vec3::X * speed, 0.005 * speed);
    assert_near(body(&world, ball).angular_velocity, Vec3::NEG_Z * 2.0 * speed, 0.01 * speed);
}

#[test]
fn a_skidding_ball_ends_up_rolling_at_five_sevenths_of_its_speed() {
    let (mut world, _) = floored();
    let ball = add_ball(&mut world, at(0.0, 0.5, 0.0), thrown(Vec3::X * 7.0));
    run(&mut world, 300);
    assert_near(body(&world, ball).linear_velocity, Vec3::X * 5.0, 0.025);
    assert_near(body(&world, ball).angular_velocity, Vec3::NEG_Z * 10.0, 0.05);
}

#[test]
fn a_steady_spin_turns_by_its_angle() {
    for speed in [1.0, 100.0] {
        let mut world = weightless();
        let angular_velocity = Vec3::new(0.6, 0.0, 0.8) * speed;
        let cube = add_cube(
            &mut world,
            Transform::default(),
            RigidBody { angular_velocity, ..RigidBody::default() },
        );
        run(&mut world, 60);
        assert_eq!(body(&world, cube).angular_velocity, angular_velocity);
        assert_near(
            rotation(&world, cube) * Vec3::Y,
            Quat::from_scaled_axis(angular_velocity) * Vec3::Y,
            1e-4,
        );
    }
}

#[test]
fn a_box_spun_about_its_middle_axis_flips_and_keeps_its_angular_momentum() {
    let mut world = weightless();
    let spun = RigidBody { angular_velocity: Vec3::new(0.05, 5.0, 0.0), ..RigidBody::default() };
    let book = world.create((Cuboid { size: Vec3::new(1.0, 2.0, 3.0) }, spun)).unwrap();
    let momentum = |world: &World| {
        let turn = rotation(world, book);
        turn * (turn.inverse() * body(world, book).angular_velocity * Vec3::new(13.0, 10.0, 5.0))
    };
    let (before, mut lowest) = (momentum(&world), 1f32);
    for _ in 0..600 {
        run(&mut world, 1);
        lowest = lowest.min((rotation(&world, book) * Vec3::Y).y);
    }
    assert!(lowest < -0.99);
    assert_near(momentum(&world), before, 0.01 * before.length());
}

#[test]
fn a_blow_off_centre_spins_a_box_as_its_inertia_says() {
    let mut world = weightless();
    let smooth = RigidBody { friction: 0.0, restitution: 1.0, mass: 2.0, ..RigidBody::default() };
    let bar = world.create((Cuboid { size: Vec3::new(1.0, 4.0, 1.0) }, smooth)).unwrap();
    add_ball(&mut world, at(-1.5, 1.5, 0.0), RigidBody { friction: 0.0, ..thrown(Vec3::X * 2.0) });
    run(&mut world, 20);
    let inertia = 2.0 * 17.0 / 12.0;
    let impulse = 2.0 * 2.0 / (1.0 + 0.5 + 1.5 * 1.5 / inertia);
    assert_near(body(&world, bar).linear_velocity, Vec3::X * impulse / 2.0, 0.01);
    assert_near(body(&world, bar).angular_velocity, Vec3::NEG_Z * impulse * 1.5 / inertia, 0.01);
}

#[test]
fn a_box_tips_once_its_centre_is_past_the_edge() {
    for (overhang, falls) in [(-0.03, false), (0.03, true)] {
        let (mut world, _) = floored();
        let cube = add_cube(&mut world, at(100.0 + overhang, 0.5, 0.0), RigidBody::default());
        run(&mut world, 180);
        assert_eq!(position(&world, cube).y < 0.49, falls);
    }
}

#[test]
fn a_body_with_an_aabb_collider_never_turns() {
    let (mut world, _) = floored();
    let tilted = Transform { rotation: Quat::from_rotation_z(0.5), ..at(100.3, 2.0, 0.0) };
    let cube = add_cube(
        &mut world,
        tilted,
        RigidBody { angular_velocity: Vec3::ONE, ..RigidBody::default() },
    );
    world.insert(cube, Collider { kind: ColliderKind::Aabb, ..Collider::default() }).unwrap();
    run(&mut world, 120);
    assert_near(position(&world, cube), Vec3::new(100.3, 0.5, 0.0), 2e-3);
    assert_eq!(rotation(&world, cube), tilted.rotation);
}

#[test]
fn a_ball_rolls_down_the_gentlest_slope_and_back() {
    for (degrees, radius, speed) in
        [(0.1, 0.11, 0.0), (0.01, 1.0, 0.0), (0.1, 0.02, -0.05), (0.003, 0.11, 0.005f32)]
    {
        let angle = f32::to_radians(degrees);
        let mut world = slope(angle);
        let rolling =
            RigidBody { angular_velocity: Vec3::NEG_Z * speed / radius, ..thrown(Vec3::X * speed) };
        let ball = ball(&mut world, Vec3::Y * radius, radius, rolling);
        run(&mut world, 1200);
        let distance = 20.0 * speed + 200.0 * 5.0 / 7.0 * G * angle.sin();
        assert_close(position(&world, ball).x, distance, 0.02 * distance);
    }
}

#[test]
fn a_tumbling_body_keeps_its_energy_and_its_angular_momentum() {
    for size in [
        Vec3::new(0.1, 0.1, 2.0),
        Vec3::new(0.05, 0.3, 2.0),
        Vec3::new(1.0, 2.0, 3.0),
        Vec3::new(1.0, 0.01, 1.0),
    ] {
        for angular_velocity in
            [Vec3::new(2.0, 0.0, 20.0), Vec3::new(0.3, 0.2, 0.1), Vec3::new(-40.0, 25.0, 60.0)]
        {
            let mut world = weightless();
            let tumbler = cuboid(
                &mut world,
                Vec3::ZERO,
                size,
                RigidBody { angular_velocity, ..RigidBody::default() },
            );
            let inertia = size.length_squared() - size * size;
            let measure = |world: &World| {
                let (turn, angular) =
                    (rotation(world, tumbler), body(world, tumbler).angular_velocity);
                let momentum = turn * (turn.inverse() * angular * inertia);
                (momentum, momentum.dot(angular))
            };
            let (momentum, energy) = measure(&world);
            let error = greatest(&mut world, 3600, |it| (measure(it).1 / energy - 1.0).abs());
            assert!(error < 0.01, "{size} at {angular_velocity}: {error}");
            assert_near(measure(&world).0, momentum, 0.01 * momentum.length());
        }
    }
}

#[test]
fn a_torque_and_an_angular_impulse_act_in_the_worlds_frame() {
    let mut world = weightless();
    let turned = Transform {
        rotation: Quat::from_rotation_x(std::f32::consts::FRAC_PI_2),
        ..Transform::default()
    };
    let heavy = RigidBody { mass: 12.0, ..RigidBody::default() };
    let brick = world.create((turned, Cuboid { size: Vec3::new(1.0, 2.0, 3.0) }, heavy)).unwrap();
    // The world's y is the brick's z, about which its inertia is 1 + 4.
    world.insert(brick, Impulse { angular: Vec3::Y * 10.0, ..Impulse::default() }).unwrap();
    run(&mut world, 2);
    assert_near(body(&world, brick).angular_velocity, Vec3::Y * 2.0, 1e-4);
    assert_eq!(world.component::<Impulse>(brick).unwrap(), Impulse::default());
    world.insert(brick, Force { torque: Vec3::NEG_Y * 15.0, ..Force::default() }).unwrap();
    run(&mut world, 60);
    assert_near(body(&world, brick).angular_velocity, Vec3::NEG_Y, 1e-3);
    assert_eq!(position(&world, brick), Vec3::ZERO);
}
