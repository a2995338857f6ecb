//! Joints against closed forms. `docs/joints.md` lists these tolerances.

use super::*;
use JointKind::{Ball, Distance, Hinge, Slider, Weld};
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// The mean time between the moments when `measure` rises through zero.
fn period(world: &mut World, ticks: usize, measure: impl Fn(&World) -> f32) -> f32 {
    let (mut last, mut crossings) = (measure(world), Vec::new());
    for tick in 0..ticks {
        run(world, 1);
        let now = measure(world);
        crossings
            .extend((last < 0.0 && now >= 0.0).then(|| (tick as f32 + last / (last - now)) * DT));
        last = now;
    }
    (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f32
}

/// By the arithmetic-geometric mean, for any amplitude.
fn pendulum_period(length: f32, amplitude: f32) -> f32 {
    let means = (0..6).fold((1.0, (0.5 * amplitude).cos()), |(a, b): (f32, f32), _| {
        (0.5 * (a + b), (a * b).sqrt())
    });
    TAU * (length / G).sqrt() / means.0
}

#[test]
fn a_pendulum_has_its_period_and_keeps_its_energy() {
    for (length, radius, amplitude) in [
        (1.0, 0.1, 0.2),
        (2.0, 0.05, FRAC_PI_2),
        (0.2, 0.02, 1.0),
        (5.0, 0.5, 2.8),
        (1.0, 0.1, 0.004),
    ] {
        for (kind, is_rope) in
            [(Ball, false), (Hinge, false), (Distance, false), (Distance, amplitude < 1.5)]
        {
            let (mut world, start) =
                (empty(), Vec3::new(amplitude.sin(), -amplitude.cos(), 0.0) * length);
            let bob = ball(&mut world, start, radius, RigidBody::default());
            let anchor_a = if kind == Distance { Vec3::ZERO } else { -start };
            let limits = [0.0, length * f32::from(is_rope)];
            join(
                &mut world,
                Joint { anchor_a, axis: Vec3::Z, limits, ..Joint::new(kind, bob, None) },
            );
            let inertia = if kind == Distance { 0.0 } else { 0.4 * radius * radius };
            let expected = pendulum_period(length + inertia / length, amplitude);
            let found = period(&mut world, 1800, |it| position(it, bob).x);
            let angle =
                greatest(&mut world, 700, |it| position(it, bob).x.atan2(-position(it, bob).y));
            let kept = ((0.5 * angle).sin() / (0.5 * amplitude).sin()).powi(2);
            assert_close(found / expected, 1.0, 0.01);
            assert_close(kept, 1.0, 0.02);
        }
    }
}

#[test]
fn a_rod_that_swings_in_a_cone_keeps_its_energy() {
    let mut world = empty();
    let turn = Quat::from_rotation_z(1.0);
    let center = turn * Vec3::NEG_Y * 0.5;
    let circling =
        RigidBody { angular_velocity: Vec3::Y * 4.0, ..thrown((Vec3::Y * 4.0).cross(center)) };
    let size = Vec3::new(0.05, 1.0, 0.05);
    let rod = world
        .create((Transform { rotation: turn, ..Transform::at(center) }, Cuboid { size }, circling))
        .unwrap();
    join(&mut world, Joint { anchor_a: Vec3::Y * 0.5, ..Joint::new(Ball, rod, None) });
    let energy = |world: &World| {
        let RigidBody { linear_velocity, angular_velocity, .. } = body(world, rod);
        let own = rotation(world, rod).inverse() * angular_velocity;
        let turning = own.dot(own * (size.length_squared() - size * size) / 12.0);
        0.5 * (linear_velocity.length_squared() + turning) + G * (position(world, rod).y + 0.5)
    };
    let before = energy(&world);
    run(&mut world, 1800);
    assert_close(energy(&world) / before, 1.0, 0.01);
}

#[test]
fn a_spring_has_its_frequency_and_keeps_its_amplitude() {
    for (kind, hertz, mass) in
        [(Distance, 1.0, 1.0), (Distance, 14.0, 0.01), (Slider, 0.4, 900.0), (Hinge, 3.0, 2.0f32)]
    {
        let mut world = weightless();
        let rate = TAU * hertz;
        let (along, about) = if kind == Hinge { (0.0, 0.1 * rate) } else { (0.1 * rate, 0.0) };
        let kicked =
            RigidBody { mass, angular_velocity: Vec3::Y * about, ..thrown(Vec3::Y * along) };
        let bob = add_ball(&mut world, Transform::default(), kicked);
        let stiffness = rate * rate * mass * if kind == Hinge { 0.1 } else { 1.0 };
        let anchor_b = Vec3::NEG_Y * f32::from(kind == Distance);
        join(&mut world, Joint { stiffness, anchor_b, ..Joint::new(kind, bob, None) });
        let coordinate = |it: &World| position(it, bob).y + rotation(it, bob).to_scaled_axis().y;
        assert_close(period(&mut world, 900, coordinate) * hertz, 1.0, 0.01);
        assert_close(greatest(&mut world, 300, coordinate), 0.1, 0.002);
    }
}

#[test]
fn a_damped_spring_settles_where_it_bears_the_weight_however_stiff() {
    for (stiffness, damping) in [(100.0, 20.0), (1e5, 10.0), (1e12, 0.0)] {
        let mut world = empty();
        let bob = add_ball(&mut world, at(0.0, -2.0, 0.0), RigidBody::default());
        join(
            &mut world,
            Joint { stiffness, damping, length: 1.5, ..Joint::new(Distance, bob, None) },
        );
        run(&mut world, 300);
        assert_near(position(&world, bob), Vec3::NEG_Y * (1.5 + G / stiffness), 1e-3);
        assert!(sleeps_through_a_tick(&mut world));
    }
}

#[test]
fn a_motor_gives_no_more_than_its_limit_and_then_holds_its_speed() {
    for (kind, arm, motor_speed) in [(Hinge, 0.0, 300.0), (Hinge, 5.0, -2.0), (Slider, 0.0, 6.0f32)]
    {
        let mut world = weightless();
        let wheel = add_ball(&mut world, at(arm, 0.0, 0.0), RigidBody::default());
        let inertia = if kind == Hinge { 0.1 + arm * arm } else { 1.0 };
        // It takes two seconds to reach its speed.
        let motor_max = 0.5 * inertia * motor_speed.abs();
        let joint = Joint {
            motor_speed,
            motor_max,
            anchor_a: Vec3::NEG_X * arm,
            ..Joint::new(kind, wheel, None)
        };
        join(&mut world, joint);
        for share in [0.5, 1.0, 1.0] {
            run(&mut world, 60);
            let RigidBody { linear_velocity, angular_velocity, .. } = body(&world, wheel);
            assert_close((linear_velocity.y + angular_velocity.y) / motor_speed, share, 0.005);
        }
    }
}

#[test]
fn a_motor_lifts_only_what_its_torque_can() {
    for (share, lifts) in [(0.97, false), (1.03, true)] {
        let mut world = empty();
        let weight = ball(&mut world, Vec3::X * 2.0, 0.1, RigidBody::default());
        let joint =
            Joint { anchor_a: Vec3::NEG_X * 2.0, axis: Vec3::Z, ..Joint::new(Hinge, weight, None) };
        join(&mut world, Joint { motor_speed: 0.1, motor_max: share * 2.0 * G, ..joint });
        run(&mut world, 60);
        assert_close(position(&world, weight).y, if lifts { 0.13 } else { -0.147 }, 0.01);
    }
}

/// Capsules in a line along `direction` from the origin, and a load on the last.
fn chain(world: &mut World, pitch: f32, direction: Vec3, load: f32) -> Vec<EntityId> {
    let (rotation, end) = (Quat::from_rotation_arc(Vec3::Y, direction), Vec3::Y * 0.5 * pitch);
    let place = |index: usize| Transform {
        rotation,
        ..Transform::at(direction * pitch * (index as f32 + 0.5))
    };
    let shape = Capsule { radius: 0.1 * pitch, length: 0.8 * pitch };
    let mut links =
        world.create_many(100, |index, _| (place(index), shape, RigidBody::default())).unwrap();
    let heavy = RigidBody { mass: load, ..RigidBody::default() };
    links.push(world.create((place(100), Sphere { radius: 0.5 * pitch }, heavy)).unwrap());
    let joint = |index: usize, _: &mut Random| {
        let above = index.checked_sub(1).map(|it| links[it]);
        (Joint {
            anchor_a: -end,
            anchor_b: above.map_or(Vec3::ZERO, |_| end),
            ..Joint::new(Ball, links[index], above)
        },)
    };
    world.create_many(101, joint).unwrap()
}

#[test]
fn a_chain_of_a_hundred_links_holds_its_load() {
    for (pitch, direction, load) in [
        (1.0, Vec3::NEG_Y, 10.0),
        (0.1, Vec3::NEG_Y, 10.0),
        (0.2, Vec3::X, 10.0),
        (0.02, Vec3::new(0.6, -0.8, 0.0), 10.0),
        (0.5, Vec3::NEG_Y, 1000.0),
    ] {
        let mut world = empty();
        let joints = chain(&mut world, pitch, direction, load);
        let stretch = greatest(&mut world, 400, |it| {
            joints.iter().map(|joint| anchor_gap(it, *joint)).sum::<f32>() / (100.0 * pitch)
        });
        assert!(stretch < 0.02, "links of {pitch} m along {direction}: {stretch}");
    }
}

#[test]
fn limits_stop_a_hinge_a_slider_and_a_ball() {
    let arm = Vec3::NEG_X * 2.0;
    let cases = [
        (Joint { kind: Hinge, limits: [-0.5, 0.1], axis: Vec3::Z, ..Joint::default() }, 0.5f32),
        (Joint { kind: Hinge, limits: [-4.0, 1.2], axis: Vec3::NEG_Z, ..Joint::default() }, 1.2),
        (Joint { kind: Ball, swing: 0.7, axis: Vec3::X, ..Joint::default() }, 0.7),
        (Joint { kind: Ball, limits: [-0.3, 0.3], axis: Vec3::Z, ..Joint::default() }, 0.3),
        (Joint { kind: Weld, ..Joint::default() }, 0.0),
    ];
    for (joint, angle) in cases {
        let mut world = empty();
        let bob = ball(&mut world, -arm, 0.2, RigidBody::default());
        join(&mut world, Joint { a: bob, anchor_a: arm, ..joint });
        assert_close(greatest(&mut world, 120, |it| -position(it, bob).y), 2.0 * angle.sin(), 0.03);
        assert_near(position(&world, bob), Vec3::new(angle.cos(), -angle.sin(), 0.0) * 2.0, 0.03);
    }
    let mut world = empty();
    let cube = add_cube(&mut world, Transform::default(), RigidBody::default());
    join(
        &mut world,
        Joint {
            limits: [-3.0, 0.0],
            axis: Vec3::new(3.0, 4.0, 0.0),
            ..Joint::new(Slider, cube, None)
        },
    );
    run(&mut world, 30);
    assert_near(body(&world, cube).linear_velocity, Vec3::new(0.6, 0.8, 0.0) * -0.4 * G, 0.01);
    run(&mut world, 90);
    assert_near(position(&world, cube), Vec3::new(-1.8, -2.4, 0.0), 2e-3);
}

#[test]
fn a_rope_is_slack_until_it_is_straight() {
    let mut world = empty();
    let bob = add_ball(&mut world, at(0.0, 1.0, 0.0), RigidBody::default());
    join(
        &mut world,
        Joint { limits: [0.0, 3.0], anchor_b: Vec3::X * 0.1, ..Joint::new(Distance, bob, None) },
    );
    run(&mut world, 45);
    assert_close(body(&world, bob).linear_velocity.y, -0.75 * G, 1e-3);
    assert_close(greatest(&mut world, 60, |it| -position(it, bob).y), 3.0, 5e-3);
}

#[test]
fn joined_bodies_keep_their_momentum_and_their_anchors_however_they_are_turned() {
    for (seed, kind) in (0..).zip([Ball, Hinge, Slider, Weld, Distance].repeat(4)) {
        let (mut world, mut random) = (weightless(), Random::keyed(&[seed]));
        let bodies = [-1.0, 1.0].map(|x| {
            let place = Transform { rotation: any_rotation(&mut random), ..at(x, 0.0, 0.0) };
            let (mass, angular_velocity) = (random.uniform(0.3..3.0), point_in(&mut random, 3.0));
            let body = RigidBody { mass, angular_velocity, ..thrown(point_in(&mut random, 1.0)) };
            world.create((place, Cuboid { size: point_in(&mut random, 0.4) + 0.6 }, body)).unwrap()
        });
        let pivot = point_in(&mut random, 0.5);
        let [anchor_a, anchor_b] =
            bodies.map(|it| rotation(&world, it).inverse() * (pivot - position(&world, it)));
        let (axis, length) = (point_in(&mut random, 1.0), 0.5 * f32::from(kind == Distance));
        let joint = join(
            &mut world,
            Joint {
                anchor_a,
                anchor_b,
                axis,
                length,
                ..Joint::new(kind, bodies[0], Some(bodies[1]))
            },
        );
        let relative =
            |world: &World| rotation(world, bodies[1]).inverse() * rotation(world, bodies[0]);
        let momenta = |world: &World| {
            let each = bodies.map(|it| {
                let (RigidBody { mass, linear_velocity, angular_velocity, .. }, turn) =
                    (body(world, it), rotation(world, it));
                let size = world.component::<Cuboid>(it).unwrap().size;
                let own = turn
                    * (turn.inverse() * angular_velocity * (size.length_squared() - size * size)
                        / 12.0);
                [linear_velocity * mass, (own + position(world, it).cross(linear_velocity)) * mass]
            });
            [each[0][0] + each[1][0], each[0][1] + each[1][1]]
        };
        let start = relative(&world);
        run(&mut world, 30);
        let before = momenta(&world);
        run(&mut world, 300);
        assert_near(momenta(&world)[0], before[0], 1e-3);
        assert_near(momenta(&world)[1], before[1], 2e-3);
        assert!(kind == Slider || (anchor_gap(&world, joint) - length).abs() < 5e-3, "{kind:?}");
        let held = match kind {
            Hinge => vec![axis.normalize()],
            Slider | Weld => Vec3::AXES.to_vec(),
            _ => Vec::new(),
        };
        held.into_iter().for_each(|it| assert_near(relative(&world) * it, start * it, 0.01));
    }
}

#[test]
fn a_kinematic_body_carries_what_is_welded_to_it() {
    let mut world = empty();
    let crane = add_cube(
        &mut world,
        Transform::default(),
        RigidBody { angular_velocity: Vec3::Y, ..kinematic(Vec3::Y) },
    );
    let load = add_cube(&mut world, at(3.0, 0.0, 0.0), RigidBody::default());
    join(&mut world, Joint { anchor_a: Vec3::X * 3.0, ..Joint::new(Weld, crane, Some(load)) });
    run(&mut world, 120);
    assert_near(position(&world, load), Vec3::new(3.0 * 2f32.cos(), 2.0, -3.0 * 2f32.sin()), 0.03);
}

#[test]
fn limits_and_springs_count_whole_turns() {
    let driven = Joint { motor_speed: 9.0, motor_max: 5.0, ..Joint::default() };
    for (joint, angle) in [
        (Joint { limits: [-PI, PI], ..driven }, PI),
        (Joint { limits: [0.0, TAU], ..driven }, TAU),
        (Joint { limits: [-1.0, 11.0], ..driven }, 11.0),
        (Joint { stiffness: 10.0, damping: 2.0, target: -8.0, ..Joint::default() }, -8.0),
    ] {
        let (mut world, mut turned) = (weightless(), 0.0);
        let wheel = add_ball(&mut world, Transform::default(), RigidBody::default());
        join(&mut world, Joint { kind: Hinge, a: wheel, ..joint });
        for _ in 0..200 {
            let before = rotation(&world, wheel);
            run(&mut world, 1);
            turned += (rotation(&world, wheel) * before.inverse()).to_scaled_axis().y;
            world = reloaded(&world);
        }
        assert_close(turned, angle, 0.02);
    }
}

#[test]
fn welded_balls_bounce_as_one_body_does() {
    for (restitution, mass) in [(0.8, 1.0), (1.0, 1.0), (0.5, 30.0)] {
        let (mut world, _) = floored();
        let lower = add_ball(
            &mut world,
            at(0.0, 2.5, 0.0),
            RigidBody { restitution, ..RigidBody::default() },
        );
        let upper =
            add_ball(&mut world, at(0.0, 3.5, 0.0), RigidBody { mass, ..RigidBody::default() });
        join(&mut world, Joint { anchor_a: Vec3::Y, ..Joint::new(Weld, lower, Some(upper)) });
        run(&mut world, 42);
        let height = greatest(&mut world, 50, |it| position(it, lower).y - 0.5);
        assert_close(height, 2.0 * restitution * restitution, 0.04);
    }
}

#[test]
fn a_cradle_on_strings_passes_its_swing_on() {
    let mut world = empty();
    let balls = [0.0, 1.0, 2.0, 3.0, 4.0].map(|place| {
        let (hook, speed) = (Vec3::X * 0.101 * place, if place == 0.0 { 1.0 } else { 0.0 });
        let ball = ball(&mut world, hook - Vec3::Y, 0.05, elastic(thrown(Vec3::X * speed)));
        join(&mut world, Joint { anchor_b: hook, ..Joint::new(Distance, ball, None) });
        ball
    });
    assert_close(greatest(&mut world, 40, |it| position(it, balls[4]).y + 1.0), 0.5 / G, 0.001);
}

#[test]
fn a_closed_linkage_of_hinges_runs_true() {
    let mut world = empty();
    let cranks = [0.0, 2.0].map(|x| {
        cuboid(&mut world, Vec3::new(x, -0.5, 0.0), Vec3::new(0.1, 1.0, 0.1), RigidBody::default())
    });
    let bar = cuboid(
        &mut world,
        Vec3::new(1.0, -1.0, 0.0),
        Vec3::new(2.0, 0.1, 0.1),
        thrown(Vec3::X * 3.0),
    );
    let hinge = |a, b, anchor_a, anchor_b| Joint {
        anchor_a,
        anchor_b,
        axis: Vec3::Z,
        ..Joint::new(Hinge, a, b)
    };
    for (crank, x) in cranks.into_iter().zip([0.0, 2.0]) {
        join(&mut world, hinge(crank, None, Vec3::Y * 0.5, Vec3::X * x));
        join(&mut world, hinge(crank, Some(bar), Vec3::Y * -0.5, Vec3::X * (x - 1.0)));
    }
    let height = |it: &World| position(it, bar).y + 1.0;
    let first = greatest(&mut world, 120, height);
    assert!(greatest(&mut world, 1200, |it| rotation(it, bar).to_scaled_axis().length()) < 0.005);
    assert_close(greatest(&mut world, 120, height) / first, 1.0, 0.02);
}
