//! Movers that push on each other, against the room that they must take up.

use crate::support::*;
use std::f32::consts::PI;
use throng::*;

fn places(world: &World, crowd: &[EntityId]) -> Vec<Vec3> {
    crowd.iter().map(|it| position(world, *it)).collect()
}

fn least_distance(places: &[Vec3]) -> f32 {
    let distances =
        (1..places.len()).flat_map(|b| places[..b].iter().map(move |a| a.distance(places[b])));
    distances.fold(f32::INFINITY, f32::min)
}

fn flat() -> World {
    let (mut world, corner) = (empty(), Vec3::new(400.0, 0.0, 400.0));
    world.insert_resource(Bounds { min: -corner, max: corner, mode: BoundsMode::Clamp }).unwrap();
    world
}

/// It pushes at level 2, and would reach this velocity.
fn accelerated(velocity: Vec3) -> Motion {
    let max_accelerations = coasting(velocity * Motion::default().drag_coefficient).velocity;
    Motion { physics_level: 2, max_accelerations, ..steered(velocity) }
}

#[test]
fn a_file_that_pushes_on_a_wall_keeps_its_length_and_stands_still() {
    let cases =
        [(15, 1.0, 2.0), (2, 1.0, 10.0), (15, 1.0, 10.0), (100, 0.4, 1.34), (15, 0.2, 30.0)];
    for (count, size, speed) in cases {
        for (kind, (motion, shape)) in
            [(steered as fn(_) -> _, 0), (accelerated, 0), (steered, 1)].into_iter().enumerate()
        {
            let mut world = empty();
            slab(&mut world, Vec3::X * -0.5, Vec3::new(1.0, 9.0, 9.0));
            let at = |place| Vec3::X * size * (1.0 + 1.05 * place as f32);
            let file = Vec::from_iter(
                (0..count)
                    .map(|it| mover(&mut world, shape, size, at(it), motion(Vec3::X * -speed))),
            );
            run(&mut world, 300);
            let before = places(&world, &file);
            run(&mut world, 1);
            let after = places(&world, &file);
            let least = after.windows(2).map(|it| (it[1].x - it[0].x) / size).fold(1.0, f32::min);
            let moved = before.iter().zip(&after).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            assert!(
                least > 0.9 && moved < 1e-3 * size,
                "{count} at {speed} m/s, kind {kind}: {least}, {moved}"
            );
        }
    }
}

#[test]
fn a_crowd_in_a_corridor_does_not_merge() {
    for (speed, is_flat, motion) in [
        (2.0, true, steered as fn(_) -> _),
        (2.0, false, steered),
        (6.0, true, steered),
        (3.0, true, accelerated),
    ] {
        let (mut world, mut random) = (if is_flat { flat() } else { empty() }, Random::keyed(&[3]));
        slab(&mut world, Vec3::X * -0.5, Vec3::new(1.0, 9.0, 9.0));
        for side in [Vec3::Y * 1.2, Vec3::NEG_Y * 1.2, Vec3::Z * 2.2, Vec3::NEG_Z * 2.2] {
            slab(&mut world, side, Vec3::new(200.0, 9.0, 9.0) - side.normalize().abs() * 8.0);
        }
        let crowd = Vec::from_iter((0..99).map(|it| {
            let at = Vec3::new(1.0 + 1.2 * (it / 3) as f32, 0.0, 1.1 * (it % 3 - 1) as f32);
            mover(&mut world, 0, 1.0, at + point_in(&mut random, 0.04), motion(Vec3::X * -speed))
        }));
        let least = (0..60).map(|_| {
            run(&mut world, 10);
            least_distance(&places(&world, &crowd))
        });
        let least = Vec::from_iter(least);
        assert!(least[59] > 0.9, "at {speed} m/s: {least:?}");
    }
}

/// A flat world of movers 0.4 m across, which head for where `goal` says, and start on a grid.
fn walkers(count: usize, goal: fn(Vec3) -> Vec3) -> (World, Vec<EntityId>) {
    let mut catalog = Catalog::new();
    catalog.system("head", move |tick| {
        tick.for_each::<(&Transform, &mut Motion)>(|_, (transform, motion)| {
            let heading = (goal(transform.position) - transform.position).normalize_or_zero();
            motion.motion_input[..3].copy_from_slice(&heading.to_array());
        })
    });
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    world.insert_resource(flat().get_resource::<Bounds>().unwrap()).unwrap();
    let (mut random, files) = (Random::keyed(&[4]), (2 * count).isqrt());
    let crowd = Vec::from_iter((0..count).map(|it| {
        let at =
            Vec3::new(-1.0 - (it / files) as f32, 0.0, (it % files) as f32 - files as f32 / 2.0);
        mover(
            &mut world,
            0,
            0.4,
            at * 0.5 + point_in(&mut random, 0.04),
            steered(Vec3::splat(1.34)),
        )
    }));
    (world, crowd)
}

/// Within two metres of `center`, as a share of how densely discs pack.
fn density(places: &[Vec3], center: Vec3) -> f32 {
    let count = places.iter().filter(|it| it.distance(center) < 2.0).count();
    count as f32 / (4.0 * PI) * (2.0 * 3f32.sqrt() * 0.2 * 0.2)
}

#[test]
fn a_crowd_at_a_door_is_no_denser_than_discs_pack_and_goes_on_passing() {
    let (mut world, crowd) =
        walkers(2000, |at| if at.x < 0.0 { Vec3::X * 0.3 } else { at + Vec3::X });
    for side in [-1.0, 1.0] {
        slab(&mut world, Vec3::new(0.1, 0.0, side * 50.6), Vec3::new(0.2, 2.0, 100.0));
    }
    let mut passed = 0;
    for _ in 0..10 {
        run(&mut world, 120);
        let places = places(&world, &crowd);
        let before = std::mem::replace(&mut passed, places.iter().filter(|it| it.x > 0.2).count());
        let (density, each_second) =
            (density(&places, Vec3::X * -2.2), (passed - before) as f32 / 2.0);
        // Packed discs at a full walk would pass at 11.6 a second.
        assert!(
            density < 1.15 && (3.0..13.4).contains(&each_second),
            "{density}, and {each_second} a second"
        );
    }
}

#[test]
fn a_crowd_that_heads_for_one_point_is_no_denser_than_discs_pack() {
    let (mut world, crowd) = walkers(600, |_| Vec3::X * -4.0);
    run(&mut world, 600);
    let places = places(&world, &crowd);
    let (density, least) = (density(&places, Vec3::X * -4.0), least_distance(&places) / 0.4);
    assert!((0.8..1.15).contains(&density) && least > 0.9, "{density} and {least}");
}

#[test]
fn a_heap_keeps_its_common_velocity_as_it_spreads() {
    let mut world = empty();
    let heap = Vec::from_iter(
        (0..200).map(|_| mover(&mut world, 0, 1.0, Vec3::ZERO, coasting(Vec3::X * 5.0))),
    );
    run(&mut world, 120);
    heap.iter().for_each(|it| assert_near(linear(&world, *it), Vec3::X * 5.0, 1e-3));
    assert!(least_distance(&places(&world, &heap)) > 0.95);
}

#[test]
fn a_queued_mover_touches_the_sensors_where_it_stands() {
    let mut world = empty();
    let wall = slab(&mut world, Vec3::X * -0.5, Vec3::new(1.0, 9.0, 9.0));
    let file = Vec::from_iter((0..6).map(|it| {
        mover(&mut world, 0, 1.0, Vec3::X * (0.5 + it as f32), steered(Vec3::X * -10.0))
    }));
    run(&mut world, 60);
    let (queued, at) = (file[3], position(&world, file[3]));
    // One is 10 cm ahead of it, and the other is 5 cm deep in its back.
    let [ahead, behind] = [-0.61, 0.46].map(|x| {
        let gate = slab(&mut world, at + Vec3::X * x, Vec3::new(0.02, 2.0, 2.0));
        world.update(gate, |it: &mut Collider| it.sensor = true).unwrap();
        gate
    });
    for _ in 0..3 {
        run(&mut world, 1);
        assert_near(position(&world, queued), at, 1e-3);
        let found = pairs(&world);
        assert!(!found.contains(&(queued, ahead)) && found.contains(&(queued, behind)));
        assert!(found.contains(&(wall, file[0])) && found.is_sorted_by(|a, b| a < b));
        assert!(file.windows(2).all(|it| found.contains(&(it[0], it[1]))));
    }
}
