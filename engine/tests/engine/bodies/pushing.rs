//! Kinematic bodies and movers push dynamic ones, and are not pushed back.

use super::*;

#[test]
fn a_kinematic_body_follows_its_velocities_and_accepts_a_pose() {
    let (mut world, _) = floored();
    let driven = RigidBody { angular_velocity: Vec3::Y, ..kinematic(Vec3::new(1.0, -3.0, 0.0)) };
    let cube = add_cube(&mut world, at(0.0, 1.0, 0.0), driven);
    run(&mut world, 60);
    assert_near(position(&world, cube), Vec3::new(1.0, -2.0, 0.0), 1e-4);
    assert!(rotation(&world, cube).abs_diff_eq(Quat::from_rotation_y(1.0), 1e-5));
    world.insert(cube, at(0.0, 9.0, 0.0)).unwrap();
    run(&mut world, 20);
    assert_near(position(&world, cube), Vec3::new(1.0 / 3.0, 8.0, 0.0), 1e-4);
    assert_eq!(body(&world, cube), driven);
}

#[test]
fn a_mover_pushes_as_a_kinematic_body_does() {
    let pushed_by = |add_pusher: fn(&mut World) -> EntityId| {
        let (mut world, _) = floored();
        let cube = add_cube(
            &mut world,
            at(0.0, 0.5, 0.0),
            RigidBody { mass: 1000.0, ..RigidBody::default() },
        );
        let pusher = add_pusher(&mut world);
        run(&mut world, 120);
        assert_near(position(&world, pusher), Vec3::new(2.0, 0.6, 0.0), 1e-3);
        assert_eq!(contacts_of(&world, pusher), 1);
        position(&world, cube)
    };
    let by_body = pushed_by(|world| add_cube(world, at(-2.0, 0.6, 0.0), kinematic(Vec3::X * 2.0)));
    let by_mover = pushed_by(|world| {
        world
            .create((
                at(-2.0, 0.6, 0.0),
                Cuboid::default(),
                Collider::default(),
                coasting(Vec3::X * 2.0),
            ))
            .unwrap()
    });
    assert_near(by_body, Vec3::new(3.0, 0.5, 0.0), 0.01);
    assert_near(by_mover, by_body, 1e-3);
}

#[test]
fn a_turntable_carries_a_box_round_however_slowly() {
    for speed in [0.002, 0.5] {
        let (mut world, floor) = floored();
        world
            .insert(floor, RigidBody { angular_velocity: Vec3::Y * speed, ..kinematic(Vec3::ZERO) })
            .unwrap();
        let cube = add_cube(&mut world, at(2.0, 0.5, 0.0), RigidBody::default());
        run(&mut world, 60);
        let start = position(&world, cube);
        run(&mut world, 180);
        assert_near(
            position(&world, cube),
            Quat::from_rotation_y(3.0 * speed) * start,
            0.1 * speed,
        );
    }
}

#[test]
fn a_bat_gives_an_elastic_ball_twice_its_speed() {
    let mut world = weightless();
    add_cube(&mut world, at(-5.0, 0.0, 0.0), kinematic(Vec3::X * 40.0));
    let ball = add_ball(
        &mut world,
        Transform::default(),
        RigidBody { restitution: 1.0, ..RigidBody::default() },
    );
    run(&mut world, 20);
    assert_near(body(&world, ball).linear_velocity, Vec3::X * 80.0, 0.01);
}

#[test]
fn a_crate_stays_where_it_is_on_a_turntable() {
    for (distance, speed, edge) in [(2.0, 1.0, 1.0), (0.3, 3.0, 0.1), (20.0, 0.3, 1.0)] {
        for kind in [BodyKind::Kinematic, BodyKind::Dynamic] {
            let (mut world, floor) = floored();
            world.insert(floor, smooth(RigidBody::fixed())).unwrap();
            let rough = RigidBody {
                friction: 1.0,
                angular_velocity: Vec3::Y * speed,
                ..RigidBody::default()
            };
            let size = Vec3::new(3.0 * distance, 1.0, 3.0 * distance);
            let table = cuboid(
                &mut world,
                Vec3::Y * 2.0,
                size,
                RigidBody { kind, mass: 1e9, gravity_scale: 0.0, ..rough },
            );
            let start = Vec3::new(distance, 2.5 + 0.5 * edge, 0.0);
            let carried = RigidBody { linear_velocity: Vec3::NEG_Z * speed * distance, ..rough };
            let load = cuboid(&mut world, start, Vec3::splat(edge), carried);
            run(&mut world, 3600);
            assert_near(rotation(&world, table).inverse() * position(&world, load), start, 0.05);
        }
    }
}
