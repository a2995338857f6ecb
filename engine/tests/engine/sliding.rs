//! Movers against what they cannot push.

use crate::support::*;
use throng::*;

#[test]
fn a_mover_stops_at_a_wall_and_slides_along_it() {
    for shape in 0..3 {
        let mut world = empty();
        let wall = slab(&mut world, Vec3::X * 2.5, Vec3::new(1.0, 100.0, 100.0));
        let entity = mover(&mut world, shape, 1.0, Vec3::ZERO, coasting(Vec3::new(3.0, 0.0, 1.0)));
        run(&mut world, 120);
        assert_near(position(&world, entity), Vec3::new(1.5, 0.0, 2.0), 2e-3);
        assert_near(linear(&world, entity), Vec3::Z, 1e-5);
        assert_eq!(
            contacts(&world).iter().map(|it| (it.a, it.b)).collect::<Vec<_>>(),
            [(wall, entity)]
        );
    }
}

#[test]
fn a_mover_pressed_on_tiles_catches_on_no_seam() {
    for (shape, pressure) in
        [0, 1, 2].into_iter().flat_map(|shape| [0.01, 1.0, 20.0].map(|it| (shape, it)))
    {
        let mut world = empty();
        (0..30).for_each(|tile| _ = slab(&mut world, Vec3::new(tile as f32, -0.5, 0.0), Vec3::ONE));
        let entity =
            mover(&mut world, shape, 1.0, Vec3::Y * 0.5, steered(Vec3::new(2.03, -pressure, 0.0)));
        run(&mut world, 600);
        assert_near(position(&world, entity), Vec3::new(20.3, 0.5, 0.0), 0.01);
    }
}

#[test]
fn a_box_that_meets_the_top_and_the_side_of_a_tile_at_once_goes_on() {
    for way in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let mut world = empty();
        for tile in [1.0, 0.0] {
            slab(&mut world, way * tile - Vec3::Y * 0.5, Vec3::ONE);
        }
        let entity = mover(&mut world, 1, 1.0, Vec3::Y * 0.5, coasting(way - Vec3::Y));
        run(&mut world, 30);
        assert_near(position(&world, entity), way * 0.5 + Vec3::Y * 0.5, 0.01);
    }
}

#[test]
fn a_corner_holds_a_mover_still() {
    for shape in 0..3 {
        let mut world = empty();
        for axis in Vec3::AXES {
            slab(&mut world, axis * 2.5, Vec3::splat(20.0) - axis * 19.0);
        }
        let entity = mover(&mut world, shape, 1.0, Vec3::ZERO, steered(Vec3::new(9.0, 2.0, 30.0)));
        run(&mut world, 90);
        assert_near(position(&world, entity), Vec3::splat(1.5), 2e-3);
        assert_near(linear(&world, entity), Vec3::ZERO, 1e-4);
    }
}

#[test]
fn nothing_small_and_fast_leaves_a_thin_tilted_room() {
    for seed in 0..40 {
        let mut random = Random::keyed(&[seed]);
        let (mut world, center) = (empty(), point_in(&mut random, 570.0));
        let rotation = Quat::from_scaled_axis(point_in(&mut random, 2.0));
        for (axis, side) in Vec3::AXES.into_iter().flat_map(|axis| [(axis, -2.0), (axis, 2.0)]) {
            let wall =
                slab(&mut world, center + rotation * axis * side, Vec3::splat(5.0) - axis * 4.999);
            world.update(wall, |it: &mut Transform| it.rotation = rotation).unwrap();
        }
        let movers = (0..9).map(|index| {
            let mut motion = steered(point_in(&mut random, 115.0));
            motion.max_velocities[3..].copy_from_slice(&point_in(&mut random, 8.0).to_array());
            mover(&mut world, index % 3, 0.01, center + point_in(&mut random, 1.0), motion)
        });
        let movers: Vec<EntityId> = movers.collect();
        for tick in 0..120 {
            run(&mut world, 1);
            for entity in &movers {
                let inside = rotation.inverse() * (position(&world, *entity) - center);
                assert!(
                    inside.abs().max_element() < 2.0,
                    "seed {seed}, tick {tick}: {entity} is at {inside}"
                );
            }
        }
    }
}

#[test]
fn a_queue_of_movers_presses_none_into_the_wall() {
    let mut world = empty();
    slab(&mut world, Vec3::X * -0.01, Vec3::new(0.02, 100.0, 100.0));
    let queue = (0..40).map(|place| {
        mover(&mut world, 0, 1.0, Vec3::X * (1.0 + place as f32), steered(Vec3::X * -10.0))
    });
    let queue: Vec<EntityId> = queue.collect();
    for _ in 0..240 {
        run(&mut world, 1);
        assert!(queue.iter().all(|entity| position(&world, *entity).x > 0.49));
    }
}

#[test]
fn a_mover_that_starts_inside_a_static_leaves_by_the_nearest_face() {
    let mut world = empty();
    slab(&mut world, Vec3::ZERO, Vec3::splat(4.0));
    let entity = mover(&mut world, 0, 1.0, Vec3::new(0.2, 0.1, -1.5), Motion::default());
    run(&mut world, 1);
    assert_near(position(&world, entity), Vec3::new(0.2, 0.1, -2.5), 1e-4);
}

#[test]
fn a_static_that_is_moved_or_unmasked_stops_nothing() {
    let edits: [fn(&mut World, EntityId); 3] = [
        |world, wall| world.update(wall, |it: &mut Transform| it.position.y = 9.0).unwrap(),
        |world, wall| world.update(wall, |it: &mut Collider| it.mask = 2).unwrap(),
        |world, wall| assert!(world.despawn(wall)),
    ];
    for edit in edits {
        let mut world = empty();
        let wall = slab(&mut world, Vec3::X * 2.0, Vec3::ONE);
        let entity = mover(&mut world, 0, 1.0, Vec3::ZERO, steered(Vec3::X * 2.0));
        run(&mut world, 60);
        edit(&mut world, wall);
        run(&mut world, 60);
        assert_near(position(&world, entity), Vec3::X * 3.0, 2e-3);
    }
}

#[test]
fn a_mover_without_its_motion_is_static() {
    let mut world = empty();
    let frozen = mover(&mut world, 0, 1.0, Vec3::X * 2.0, steered(Vec3::X));
    let entity = mover(&mut world, 0, 1.0, Vec3::ZERO, steered(Vec3::X));
    assert!(world.remove::<Motion>(frozen).unwrap());
    run(&mut world, 120);
    assert_eq!(position(&world, frozen), Vec3::X * 2.0);
    assert_near(position(&world, entity), Vec3::X, 2e-3);
}

#[test]
fn a_mover_that_wraps_stops_at_a_wall_beyond_the_edge() {
    for (wall, thickness, velocity) in
        [(-9.0, 0.5, Vec3::X * 180.0), (-9.95, 0.1, Vec3::X * 5.0), (-9.0, 0.5, Vec3::splat(110.0))]
    {
        let mut world = bounded(Vec3::splat(10.0));
        slab(&mut world, Vec3::X * wall, Vec3::new(thickness, 30.0, 30.0));
        let entity = mover(&mut world, 0, 0.2, Vec3::new(9.5, 9.9, 9.0), steered(velocity));
        for _ in 0..60 {
            run(&mut world, 1);
            let x = position(&world, entity).x;
            assert!(x < wall || x > 9.4, "it is at {x}, past the wall at {wall}");
        }
    }
}

#[test]
fn a_mover_stops_at_a_fixed_or_kinematic_body_and_at_the_cube_of_a_model() {
    let wall = Transform { scale: Vec3::splat(2.0), ..Transform::at(Vec3::X * 5.0) };
    for kind in [Some(BodyKind::Fixed), Some(BodyKind::Kinematic), None] {
        let mut world = empty();
        let aabb = Collider { kind: ColliderKind::Aabb, ..Collider::default() };
        let made = match kind {
            Some(kind) => world.create((
                wall,
                Cuboid { size: Vec3::splat(1.5) },
                RigidBody { kind, ..RigidBody::default() },
            )),
            None => world.create((wall, Model { scale: 1.5, ..Model::default() }, aabb)),
        };
        made.unwrap();
        let entity = mover(&mut world, 0, 1.0, Vec3::ZERO, steered(Vec3::X * 50.0));
        run(&mut world, 30);
        assert_near(position(&world, entity), Vec3::X * 3.0, 0.01);
    }
}

#[test]
fn a_kinematic_body_cannot_push_a_mover_through_a_wall() {
    let mut world = empty();
    slab(&mut world, Vec3::X, Vec3::new(0.1, 9.0, 9.0));
    let ram =
        RigidBody { kind: BodyKind::Kinematic, linear_velocity: Vec3::X, ..RigidBody::default() };
    world.create((Transform::at(Vec3::NEG_X), Cuboid::default(), ram)).unwrap();
    let entity = mover(&mut world, 0, 0.2, Vec3::ZERO, Motion::default());
    let furthest = (0..180).fold(0.0, |furthest, _| {
        run(&mut world, 1);
        position(&world, entity).x.max(furthest)
    });
    assert!((0.84..0.86).contains(&furthest), "{furthest}");
}

#[test]
fn boxes_part_sideways_in_a_flat_world_and_one_that_idles_stands_its_ground() {
    for apart in [0.0, 1.0] {
        let mut world = bounded(Vec3::new(50.0, 0.0, 50.0));
        let idle = Motion { physics_level: 0, ..Motion::default() };
        let [a, b] = [(0.0, idle), (apart, Motion::default())].map(|(x, motion)| {
            let tile = Cuboid { size: Vec3::new(2.0, 0.5, 2.0) };
            world.create((Transform::at(Vec3::X * x), tile, Collider::default(), motion)).unwrap()
        });
        run(&mut world, 2);
        assert_eq!(position(&world, a), Vec3::ZERO);
        assert!((position(&world, b).abs().max_element() - 2.0).abs() < 1e-3);
    }
}

#[test]
fn a_static_that_lies_across_an_edge_stops_movers_on_both_sides() {
    let kinds = [None, Some(BodyKind::Fixed), Some(BodyKind::Kinematic)];
    for (case, speed) in [2.0, 40.0, 200.0].into_iter().flat_map(|it| [it; 9]).enumerate() {
        let (mut world, way) = (bounded(Vec3::splat(10.0)), Vec3::AXES[case % 3]);
        let block =
            slab(&mut world, way * 9.7 + Vec3::AXES[(case + 1) % 3] * -9.9, Vec3::splat(2.0));
        if let Some(kind) = kinds[case / 3 % 3] {
            world.insert(block, RigidBody { kind, ..RigidBody::default() }).unwrap();
        }
        // Both are across a second edge from it.
        let aside = Vec3::AXES[(case + 1) % 3] * 9.6;
        let movers = [-1.0, 1.0].map(|it| {
            mover(&mut world, case % 2, 1.0, aside + way * it * 7.0, steered(way * it * speed))
        });
        run(&mut world, 60);
        assert_near(position(&world, movers[0]), aside + way * -8.8, 2e-3);
        assert_near(position(&world, movers[1]), aside + way * 8.2, 2e-3);
        assert_eq!(contacts_of(&world, block), 2);
    }
}

#[test]
fn what_is_outside_a_wrapping_world_or_longer_than_it_is_not_repeated_inside() {
    let mut world = bounded(Vec3::splat(10.0));
    slab(&mut world, Vec3::Y * -12.0, Vec3::new(20.0, 4.0, 20.0));
    slab(&mut world, Vec3::new(40.0, 8.0, 0.0), Vec3::ONE);
    // Its copies from the left and the right would lie 8 m above and below it.
    let ramp = slab(&mut world, Vec3::ZERO, Vec3::new(60.0, 0.2, 60.0));
    world.update(ramp, |it: &mut Transform| it.rotation = Quat::from_rotation_z(0.38)).unwrap();
    let high = mover(&mut world, 0, 1.0, Vec3::Y * 8.0, steered(Vec3::Z * 30.0));
    let low = mover(&mut world, 1, 1.0, Vec3::Y * -9.5, steered(Vec3::new(7.0, -3.0, 5.0)));
    run(&mut world, 120);
    assert_near(position(&world, high), Vec3::Y * 8.0, 1e-3);
    assert!(
        (position(&world, low).y + 9.5).abs() < 1e-3
            && (position(&world, low).x + 6.0).abs() < 1e-3
    );
}

#[test]
fn a_mover_comes_to_rest_where_it_touches_every_wall_of_a_corner() {
    let level_2 = |velocity: Vec3| Motion {
        physics_level: 2,
        max_accelerations: coasting(velocity * 3.5).velocity,
        ..steered(velocity)
    };
    for (walls, degrees) in
        [(2, 20.0), (2, 60.0), (2, 90.0), (2, 120.0), (2, 160.0), (3, 60.0), (3, 120.0), (5, 140.0)]
    {
        for (case, speed) in [0.03, 2.0, 50.0].into_iter().flat_map(|it| [it; 4]).enumerate() {
            let mut world = empty();
            let turn = Quat::from_scaled_axis(point_in(&mut Random::keyed(&[case as u64]), 2.0));
            // The walls meet at the origin, and each leans half the angle from the x axis.
            let lean = f32::to_radians(degrees / 2.0);
            for wall in 0..walls {
                let about =
                    Quat::from_rotation_x(std::f32::consts::TAU * wall as f32 / walls as f32);
                let rotation = turn * about * Quat::from_rotation_z(-lean);
                let wall = slab(&mut world, rotation * Vec3::Y * 0.5, Vec3::new(20.0, 1.0, 20.0));
                world.update(wall, |it: &mut Transform| it.rotation = rotation).unwrap();
            }
            let rest = turn * Vec3::X * (-0.5 / lean.sin());
            let motion = [steered, level_2][case % 2](turn * Vec3::new(1.0, 0.05, 0.0) * speed);
            let entity = mover(&mut world, 0, 1.0, rest - turn * Vec3::X * 0.01, motion);
            run(&mut world, 90);
            for _ in 0..10 {
                run(&mut world, 1);
                let off = position(&world, entity).distance(rest);
                assert!(off < 1e-4, "{walls} walls at {degrees}°, case {case}: {off} m off");
            }
        }
    }
}

#[test]
fn a_mover_comes_to_rest_between_a_wall_and_the_bounds() {
    for (degrees, speed) in [20.0, 60.0].into_iter().flat_map(|it| [(it, 2.0), (it, 50.0)]) {
        let (mut world, min) = (empty(), Vec3::new(-9.0, 0.0, -9.0));
        world
            .insert_resource(Bounds { min, max: Vec3::splat(9.0), mode: BoundsMode::Clamp })
            .unwrap();
        let lean = f32::to_radians(degrees);
        let rotation = Quat::from_rotation_z(-lean);
        let wall = slab(&mut world, rotation * Vec3::Y * 0.05, Vec3::new(20.0, 0.1, 20.0));
        world.update(wall, |it: &mut Transform| it.rotation = rotation).unwrap();
        let entity = mover(&mut world, 0, 1.0, Vec3::X * -3.0, steered(Vec3::X * speed));
        run(&mut world, 120);
        assert_near(position(&world, entity), Vec3::X * (-0.5 / lean.sin()), 1e-4);
    }
}
