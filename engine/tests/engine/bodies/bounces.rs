//! Impacts keep the energy that their restitution says.

use super::*;

#[test]
fn an_elastic_ball_keeps_its_height_for_half_a_minute() {
    for (height, radius) in [(1.0, 0.5), (0.05, 0.01), (7.0, 0.1)] {
        let (mut world, _) = floored();
        let ball =
            ball(&mut world, Vec3::Y * (height + radius), radius, elastic(RigidBody::default()));
        run(&mut world, 1800);
        let reached = greatest(&mut world, 180, |it| position(it, ball).y - radius);
        assert_close(reached / height, 1.0, 0.01);
    }
}

#[test]
fn an_elastic_gas_keeps_its_energy() {
    for (gravity, radius, speed) in
        [(0.0, 0.2, 3.0), (G, 0.2, 3.0), (0.0, 0.45, 1.0), (G, 0.05, 30.0), (0.0, 0.3, 40.0)]
    {
        let mut world = empty();
        set_gravity(&mut world, Vec3::NEG_Y * gravity);
        for outward in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let size = Vec3::splat(8.0) - outward.abs() * 7.0;
            cuboid(&mut world, outward * 3.5 + Vec3::Y * 3.0, size, smooth(RigidBody::fixed()));
        }
        let each = |place: usize, random: &mut Random| {
            let cell = Vec3::from([place % 5, place / 5 % 5, place / 25].map(|it| it as f32 - 2.0));
            let body = RigidBody {
                mass: random.uniform(0.5..2.0),
                ..elastic(thrown(point_in(random, speed)))
            };
            (Transform::at(cell + Vec3::Y * 3.0), Sphere { radius }, body)
        };
        let balls = world.create_many(125, each).unwrap();
        let energy = |world: &World| -> f32 {
            let of_ball = |it: &EntityId| {
                let RigidBody { mass, linear_velocity, .. } = body(world, *it);
                mass * (0.5 * linear_velocity.length_squared() + gravity * position(world, *it).y)
            };
            balls.iter().map(of_ball).sum()
        };
        let before = energy(&world);
        run(&mut world, 1800);
        assert_close(energy(&world) / before, 0.99, 0.02);
    }
}

#[test]
fn a_blow_passes_down_a_row_of_balls() {
    for (count, radius, gap, speed) in [
        (5, 0.5, 1e-3, 1.0),
        (5, 0.01, 1e-3, 0.2),
        (5, 0.5, 0.0, 8.0),
        (30, 0.1, 1e-3, 3.0),
        (5, 0.03, 0.05, 20.0),
    ] {
        for on_table in [false, true] {
            let (mut world, floor) = floored();
            world.insert(floor, smooth(RigidBody::fixed())).unwrap();
            set_gravity(&mut world, Vec3::NEG_Y * G * f32::from(on_table));
            let place = |index: i32| Vec3::new(index as f32 * (2.0 * radius + gap), radius, 0.0);
            let row = Vec::from_iter(
                (1..count)
                    .map(|it| ball(&mut world, place(it), radius, elastic(RigidBody::default()))),
            );
            let striker = ball(
                &mut world,
                place(0) - Vec3::X * 0.91 * speed,
                radius,
                elastic(thrown(Vec3::X * speed)),
            );
            run(&mut world, 90);
            let (last, others) = row.split_last().unwrap();
            assert_near(body(&world, *last).linear_velocity, Vec3::X * speed, 0.01 * speed);
            for other in others.iter().chain([&striker]) {
                assert_near(body(&world, *other).linear_velocity, Vec3::ZERO, 0.01 * speed);
            }
        }
    }
}

#[test]
fn a_spinning_ball_leaves_a_bounce_rolling_if_friction_allows() {
    for (radius, spin, height) in
        [(0.5, 10.0, 2.0), (0.5, 10.0, 2.03), (0.03, 100.0, 0.7), (0.5, 80.0, 1.0)]
    {
        let (mut world, _) = floored();
        let spinning = RigidBody {
            restitution: 0.8,
            angular_velocity: Vec3::NEG_Z * spin,
            ..RigidBody::default()
        };
        let ball = ball(&mut world, Vec3::Y * (radius + height), radius, spinning);
        let impact = (2.0 * G * height).sqrt();
        run(&mut world, (impact / G / DT) as usize + 5);
        let expected = (2.0 / 7.0 * radius * spin).min(0.5 * 1.8 * impact);
        assert_close(body(&world, ball).linear_velocity.x, expected, 0.01 * expected);
    }
}

#[test]
fn a_ball_leaves_an_oblique_blow_along_the_line_of_centres() {
    for (radius, speed, sine) in [(0.0285, 2.0, 0.5), (0.0285, 9.0, 0.9), (0.5, 60.0, 0.3f32)] {
        let mut world = weightless();
        let target = ball(&mut world, Vec3::ZERO, radius, elastic(RigidBody::default()));
        ball(
            &mut world,
            Vec3::new(-0.31 * speed, 0.0, -2.0 * radius * sine),
            radius,
            elastic(thrown(Vec3::X * speed)),
        );
        run(&mut world, 30);
        let cosine = (1.0 - sine * sine).sqrt();
        assert_near(
            body(&world, target).linear_velocity,
            Vec3::new(cosine, 0.0, sine) * cosine * speed,
            0.01 * speed,
        );
    }
}

#[test]
fn bullets_in_a_file_do_not_pass_each_other_at_a_wall() {
    let mut world = weightless();
    cuboid(&mut world, Vec3::X * 0.5, Vec3::ONE, RigidBody::fixed());
    let file = [0.0, 1.0, 2.0, 3.0]
        .map(|it| ball(&mut world, Vec3::NEG_X * (3.0 + 0.2 * it), 0.02, thrown(Vec3::X * 100.0)));
    for _ in 0..20 {
        run(&mut world, 1);
        assert!(file.is_sorted_by(|a, b| position(&world, *a).x > position(&world, *b).x + 0.02));
    }
}

#[test]
fn bouncy_bodies_come_to_rest() {
    for restitution in [0.3, 0.9] {
        let (mut world, _) = floored();
        let bouncy = RigidBody { restitution, ..RigidBody::default() };
        add_ball(&mut world, at(-3.0, 1.5, 0.0), bouncy);
        (0..5).for_each(|level| {
            _ = add_cube(&mut world, at(0.0, 0.5 + 1.01 * level as f32, 0.0), bouncy)
        });
        run(&mut world, 900);
        assert!(sleeps_through_a_tick(&mut world), "{restitution}");
        assert_eq!(world.contact_count(), 6);
    }
}
