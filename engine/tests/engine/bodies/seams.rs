//! A floor of abutting tiles acts as one slab does.

use super::*;

/// Level, and at two attitudes that no axis lines up with.
fn attitudes() -> [Quat; 3] {
    [Vec3::ZERO, Vec3::Y * 0.7, Vec3::new(0.3, 0.5, -0.9)].map(Quat::from_scaled_axis)
}

/// Tiles round the origin, whose top is at y = 0 before all is turned. One is centred there.
fn tiled(edge: f32, turn: Quat, tile: RigidBody) -> World {
    let (mut world, side) = (empty(), (12.0 / edge) as i32);
    set_gravity(&mut world, turn * Vec3::NEG_Y * G);
    for (x, z) in (-1..=side).flat_map(|x| (-1..=side).map(move |z| (x, z))) {
        let position = turn * Vec3::new(x as f32 * edge, -0.25, z as f32 * edge);
        let place = Transform { rotation: turn, ..Transform::at(position) };
        world.create((place, Cuboid { size: Vec3::new(edge, 0.5, edge) }, tile)).unwrap();
    }
    world
}

#[test]
fn a_ball_rolls_over_seams_without_a_hop() {
    for (radius, speed, edge) in
        [(0.1, 5.0, 2.0), (0.02, 1.0, 0.5), (0.5, 20.0, 1.0), (2.0, 4.0, 0.5)]
    {
        for (turn, heading) in attitudes().into_iter().zip([0.0, 0.4, 0.785f32]) {
            let mut world = tiled(edge, turn, RigidBody::fixed());
            let (up, velocity) =
                (turn * Vec3::Y, turn * Vec3::new(heading.cos(), 0.0, heading.sin()) * speed);
            let rolling =
                RigidBody { angular_velocity: up.cross(velocity) / radius, ..thrown(velocity) };
            let ball = ball(&mut world, up * radius, radius, rolling);
            let ticks = (10.0 / speed / DT) as usize;
            let hop = greatest(&mut world, ticks, |it| (position(it, ball).dot(up) - radius).abs());
            assert!(hop < 1e-3, "radius {radius}, heading {heading}: {hop}");
            assert_near(body(&world, ball).linear_velocity, velocity, 0.005 * speed + 0.02);
        }
    }
}

#[test]
fn a_ball_bounces_beside_a_seam_as_it_does_on_a_slab() {
    for (radius, height, drift) in
        [(0.5, 4.5, 0.0), (0.05, 1.0, 0.0), (0.5, 0.5, 6.0), (0.1, 20.0, -0.5)]
    {
        for (turn, step) in
            attitudes().into_iter().flat_map(|it| (-8..8).map(move |step| (it, step)))
        {
            let mut world = tiled(2.0, turn, smooth(RigidBody::fixed()));
            let fall = (2.0 * height / G).sqrt();
            let landing = Vec3::new(
                3.0 + step as f32 * 0.135 * radius,
                0.0,
                1.0 + (step % 3) as f32 * 0.1 * radius,
            );
            let start = landing + Vec3::new(-drift * fall, height + radius, 0.0);
            let bouncy = RigidBody { restitution: 0.8, ..smooth(thrown(turn * Vec3::X * drift)) };
            let ball = ball(&mut world, turn * start, radius, bouncy);
            run(&mut world, (fall / DT) as usize + 5);
            let velocity = turn.inverse() * body(&world, ball).linear_velocity;
            assert_near(velocity.with_y(0.0), Vec3::X * drift, 1e-3 * G * fall);
            assert!(velocity.y > 0.8 * G * fall - 1.0, "{velocity}");
        }
    }
}

#[test]
fn a_smooth_cube_keeps_its_speed_over_seams() {
    for (edge, speed, yaw) in [(0.1, 2.0, 0.0), (0.03, 0.5, 0.0), (0.1, 15.0, 0.5), (2.5, 6.0, 0.2)]
    {
        for (turn, start) in
            attitudes().into_iter().flat_map(|it| [0.024, 0.0, 0.31].map(|x| (it, x)))
        {
            let mut world = tiled(1.0, turn, smooth(RigidBody::fixed()));
            let velocity = turn * Vec3::new(speed, 0.0, speed * yaw);
            let cube = cuboid(&mut world, Vec3::ZERO, Vec3::splat(edge), smooth(thrown(velocity)));
            let position = turn * Vec3::new(start, 0.5 * edge, 0.0);
            let rotation = turn * Quat::from_rotation_y(yaw);
            world.teleport(cube, Transform { rotation, ..Transform::at(position) }).unwrap();
            run(&mut world, ((9.0 / speed / DT) as usize).min(300));
            assert_near(body(&world, cube).linear_velocity, velocity, 0.01 * speed);
        }
    }
}

#[test]
fn a_real_step_and_a_real_gap_are_still_felt() {
    for (rise, gap) in [(0.01, 0.0), (0.0, 0.05)] {
        let mut world = empty();
        let size = Vec3::new(2.0, 1.0, 2.0);
        cuboid(&mut world, Vec3::new(0.0, -0.5, 0.0), size, RigidBody::fixed());
        cuboid(&mut world, Vec3::new(2.0 + gap, rise - 0.5, 0.0), size, RigidBody::fixed());
        let ball = ball(&mut world, Vec3::Y * 0.1, 0.1, smooth(thrown(Vec3::X)));
        assert!(greatest(&mut world, 100, |it| body(it, ball).linear_velocity.y) > 0.1);
    }
}

#[test]
fn a_cube_slides_off_a_ramp_and_along_the_floor() {
    for angle in [0.1, 0.35f32] {
        let (mut world, turn) = (empty(), Quat::from_rotation_z(-angle));
        let (size, slab) = (Vec3::new(8.0, 1.0, 2.0), smooth(RigidBody::fixed()));
        cuboid(&mut world, Vec3::new(4.0, -0.5, 0.0), size, slab);
        let on_ramp =
            |x, y| Transform { rotation: turn, ..Transform::at(turn * Vec3::new(x, y, 0.0)) };
        world.create((on_ramp(-4.0, -0.5), Cuboid { size }, slab)).unwrap();
        let small = Cuboid { size: Vec3::splat(0.1) };
        let cube =
            world.create((on_ramp(-2.0, 0.05), small, smooth(RigidBody::default()))).unwrap();
        let speed = greatest(&mut world, 170, |it| {
            body(it, cube).linear_velocity.x * f32::from(position(it, cube).x > 0.5)
        });
        assert_close(speed, (4.0 * G * angle.sin()).sqrt() * angle.cos(), 0.3);
    }
}
