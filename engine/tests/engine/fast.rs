//! What moves further in a tick than it is thick, against closed forms.

use crate::support::*;
use std::f32::consts::FRAC_PI_2;
use throng::*;

const SENSOR: Collider = Collider { kind: ColliderKind::Shape, layer: 1, mask: 1, sensor: true };

fn kinematic(linear_velocity: Vec3, angular_velocity: Vec3) -> RigidBody {
    RigidBody {
        kind: BodyKind::Kinematic,
        linear_velocity,
        angular_velocity,
        ..RigidBody::default()
    }
}

/// A hundred movers 0.2 m across, a metre apart in y and z, and at all distances up to 4 m in x.
fn hundred(world: &mut World, motion: Motion) -> Vec<EntityId> {
    let place = |it: usize| Vec3::new(-1.0 - 0.03 * it as f32, (it / 10) as f32, (it % 10) as f32);
    (0..100).map(|it| mover(world, it % 3, 0.2, place(it), motion)).collect()
}

#[test]
fn two_that_fly_head_on_meet_and_stop() {
    let mut random = Random::keyed(&[1]);
    for speed in [3.0, 6.5, 30.0, 200.0] {
        for case in 0..36 {
            let (shape, size) = (case % 3, [0.02, 0.2, 2.0][case / 3 % 3]);
            // Boxes meet face to face. Spheres that go on pushing would slip past on any rounding.
            let way = if shape == 0 && case < 18 {
                point_in(&mut random, 1.0).normalize()
            } else {
                Vec3::AXES[case % 2]
            };
            let (mut world, apart) = (watched(empty()), size + speed * random.uniform(0.01..0.1));
            let motion = [coasting, steered][case / 18];
            let [a, b] = [-1.0, 1.0].map(|it| {
                mover(&mut world, shape, size, way * it * apart / 2.0, motion(way * -it * speed))
            });
            run(&mut world, 4);
            assert_eq!(started(&mut world), [(a, b)], "case {case} at {speed} m/s");
            assert_near(position(&world, b), way * size / 2.0, 0.02 * size);
            assert_near(position(&world, a), way * -size / 2.0, 0.02 * size);
            assert_near(linear(&world, a), Vec3::ZERO, 0.02 * speed);
        }
    }
}

#[test]
fn a_glancing_blow_takes_the_velocity_along_the_line_of_centres() {
    for speed in [30.0, 200.0] {
        for aside in [0.0, 0.03, 0.1, 0.17, 0.195, 0.22] {
            let mut world = watched(empty());
            let struck = mover(&mut world, 0, 0.2, Vec3::ZERO, coasting(Vec3::ZERO));
            let bullet =
                mover(&mut world, 0, 0.2, Vec3::new(-4.1, aside, 0.0), coasting(Vec3::X * speed));
            run(&mut world, 12);
            let (sine, hits) = (aside / 0.2, aside < 0.2);
            let normal =
                if hits { Vec3::new((1.0 - sine * sine).sqrt(), -sine, 0.0) } else { Vec3::ZERO };
            let shared = normal * normal.x * speed / 2.0;
            assert_eq!(started(&mut world).len(), usize::from(hits), "{aside} m aside");
            assert_near(linear(&world, struck), shared, 0.03 * speed);
            assert_near(linear(&world, bullet) + linear(&world, struck), Vec3::X * speed, 1e-3);
        }
    }
}

#[test]
fn two_meet_across_a_wrapping_edge() {
    for (speed, half) in [(30.0, 10.0), (200.0, 10.0), (200.0, 2.0)] {
        let mut world = watched(bounded(Vec3::splat(half)));
        let [a, b] = [-1.0, 1.0].map(|it| {
            mover(&mut world, 0, 0.2, Vec3::X * it * (half - 1.3), coasting(Vec3::X * it * speed))
        });
        run(&mut world, 10);
        assert_eq!(started(&mut world), [(a, b)]);
        assert_near(position(&world, b), Vec3::X * (half - 0.1), 0.005);
    }
}

#[test]
fn a_bullet_touches_nothing_behind_the_first_thing_that_it_hits() {
    let mut world = watched(empty());
    let idle = Motion { physics_level: 0, ..Motion::default() };
    let bullet = mover(&mut world, 0, 0.2, Vec3::ZERO, coasting(Vec3::X * 200.0));
    let [_, first] = [1.5, 1.0].map(|x| mover(&mut world, 0, 0.2, Vec3::X * x, idle));
    let gate = slab(&mut world, Vec3::X * 2.0, Vec3::new(0.05, 2.0, 2.0));
    world.insert(gate, SENSOR).unwrap();
    slab(&mut world, Vec3::X * 3.0, Vec3::ONE);
    run(&mut world, 3);
    assert_eq!(started(&mut world), [(bullet, first)]);
    assert_near(position(&world, bullet), Vec3::X * 0.8, 0.005);
}

#[test]
fn a_fast_file_keeps_its_order_in_a_pipe() {
    for motion in [coasting, steered] {
        let (mut world, mut random) = (empty(), Random::keyed(&[2]));
        for side in [Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
            slab(&mut world, side * 0.62, Vec3::new(4000.0, 1.0, 1.0));
        }
        let file = Vec::from_iter((0..20).map(|place| {
            let at = point_in(&mut random, 0.02).with_x(place as f32);
            mover(&mut world, 0, 0.2, at, motion(Vec3::X * random.uniform(-200.0..200.0)))
        }));
        for tick in 0..60 {
            run(&mut world, 1);
            let places = Vec::from_iter(file.iter().map(|it| position(&world, *it).x));
            assert!(places.is_sorted(), "at tick {tick}: {places:?}");
        }
    }
}

#[test]
fn fast_sensors_report_what_all_against_all_does() {
    for (seed, speed, wraps) in [(0, 20.0, true), (1, 60.0, false), (2, 115.0, true)] {
        let mut world = if wraps { bounded(Vec3::splat(8.0)) } else { empty() };
        let mut random = Random::keyed(&[seed]);
        let movers = Vec::from_iter((0..1200).map(|_| {
            let (at, velocity) = (point_in(&mut random, 8.0), point_in(&mut random, speed));
            let id = mover(&mut world, 0, 0.3, at, coasting(velocity));
            world.insert(id, SENSOR).unwrap();
            (id, at, velocity * DT)
        }));
        run(&mut world, 1);
        let (found, mut met) = (pairs(&world), 0);
        for (index, &(b, second, its_path)) in movers.iter().enumerate() {
            for &(a, first, path) in &movers[..index] {
                let (offset, path) = (second - first, its_path - path);
                let offset = offset - (offset / 16.0).round() * if wraps { 16.0 } else { 0.0 };
                let nearest = (-offset.dot(path) / path.length_squared()).clamp(0.0, 1.0);
                let least = (offset + path * nearest).length() - 0.3;
                let is_found = found.binary_search(&(a, b)).is_ok();
                assert!(is_found || least > -0.01, "{a} and {b} were missed");
                assert!(!is_found || least < 0.011, "{a} and {b} stay {least} apart");
                met += usize::from(is_found);
            }
        }
        assert!(met > 10, "only {met} met");
    }
}

#[test]
fn all_that_cross_a_thin_sensor_are_counted_once() {
    let gates: [fn(&mut World, EntityId, Vec3); 3] = [
        |_, _, _| {},
        |world, gate, velocity| world.insert(gate, coasting(velocity)).unwrap(),
        |world, gate, velocity| world.insert(gate, kinematic(velocity, Vec3::ZERO)).unwrap(),
    ];
    for (kind, make) in gates.into_iter().enumerate() {
        for (speed, gate_speed) in
            [(8.0, 0.0), (30.0, 0.0), (200.0, 5.0), (30.0, 30.0), (0.0, 50.0)]
        {
            let mut world = watched(empty());
            let gate = slab(&mut world, Vec3::ZERO, Vec3::new(0.05, 30.0, 30.0));
            world.insert(gate, SENSOR).unwrap();
            make(&mut world, gate, Vec3::NEG_X * gate_speed);
            hundred(&mut world, coasting(Vec3::X * speed));
            run(&mut world, 40);
            let crossings = if kind == 0 && speed == 0.0 { 0 } else { 100 };
            assert_eq!(
                started(&mut world).len(),
                crossings,
                "gate {kind} at {gate_speed}, and {speed} m/s"
            );
        }
    }
}

#[test]
fn a_thin_plate_pushes_all_that_it_sweeps() {
    for speed in [2.0, 8.0, 50.0, 200.0] {
        for motion in [Motion::default(), steered(Vec3::X * 30.0)] {
            let mut world = watched(empty());
            let plate = slab(&mut world, Vec3::ZERO, Vec3::new(0.05, 30.0, 30.0));
            world.insert(plate, kinematic(Vec3::NEG_X * speed, Vec3::ZERO)).unwrap();
            let movers = hundred(&mut world, motion);
            run(&mut world, 130);
            let face = position(&world, plate).x - 0.125;
            for entity in movers {
                let x = position(&world, entity).x;
                assert!((x - face).abs() < 2e-3, "at {speed} m/s, {x} is not on {face}");
            }
            assert_eq!(started(&mut world).len(), 100);
        }
    }
}

#[test]
fn a_turning_blade_keeps_a_mover_ahead_of_it() {
    for (rate, is_body) in [3.0, 12.0, 45.0].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for (radius, angle) in [(1.0, 0.4), (2.5, 0.6), (3.5, 0.9)] {
            let mut world = watched(empty());
            let blade = slab(&mut world, Vec3::ZERO, Vec3::new(12.0, 2.0, 0.05));
            let spin = Motion { velocity: [0.0, 0.0, 0.0, 0.0, rate, 0.0], ..coasting(Vec3::ZERO) };
            match is_body {
                true => world.insert(blade, kinematic(Vec3::ZERO, Vec3::Y * rate)).unwrap(),
                false => world.insert(blade, spin).unwrap(),
            }
            let at = Quat::from_rotation_y(angle) * Vec3::X * radius;
            let ball = mover(&mut world, 0, 0.2, at, Motion::default());
            run(&mut world, (FRAC_PI_2 / rate / DT) as usize);
            let pose: Transform = world.component(blade).unwrap();
            let seen = pose.rotation.inverse() * (position(&world, ball) - pose.position);
            assert!(
                seen.z < -0.08,
                "at {rate} rad/s, the blade (a body: {is_body}) sees it at {seen}"
            );
            assert!(started(&mut world).contains(&(blade, ball)));
        }
    }
}

#[test]
fn a_plank_that_turns_into_a_post_is_pushed_back_by_it() {
    for rate in [3.0, 12.0, 45.0] {
        let mut world = watched(empty());
        let at = Quat::from_rotation_y(0.4) * Vec3::X * 1.5;
        let post = slab(&mut world, at, Vec3::new(0.05, 4.0, 0.05));
        let plank = slab(&mut world, Vec3::ZERO, Vec3::new(4.0, 0.2, 0.1));
        let spin = Motion { velocity: [0.0, 0.0, 0.0, 0.0, rate, 0.0], ..coasting(Vec3::ZERO) };
        world.insert(plank, spin).unwrap();
        run(&mut world, (0.76 / rate / DT) as usize);
        let pose: Transform = world.component(plank).unwrap();
        let seen = pose.rotation.inverse() * (at - pose.position);
        assert!((-0.1..-0.07).contains(&seen.z), "at {rate} rad/s, the plank sees it at {seen}");
        assert_eq!(started(&mut world), [(post, plank)]);
    }
}

#[test]
fn a_plate_keeps_a_whole_block_of_movers_ahead_of_it() {
    for speed in [1.0, 8.0, 100.0] {
        let (mut world, mut random) = (empty(), Random::keyed(&[6]));
        let plate = slab(&mut world, Vec3::ZERO, Vec3::new(0.05, 90.0, 90.0));
        world.insert(plate, kinematic(Vec3::X * speed, Vec3::ZERO)).unwrap();
        let block = Vec::from_iter((0..125).map(|it| {
            let at = Vec3::from([1 + it / 25, it / 5 % 5, it % 5].map(|it| it as f32 * 0.25));
            mover(&mut world, 0, 0.2, at + point_in(&mut random, 0.02), Motion::default())
        }));
        for _ in 0..120 {
            run(&mut world, 1);
            let face = position(&world, plate).x + 0.12;
            assert!(block.iter().all(|it| position(&world, *it).x > face), "at {speed} m/s");
        }
        let deepest = contacts(&world)
            .iter()
            .filter(|it| it.a != plate)
            .map(|it| it.depth)
            .fold(0.0, f32::max);
        assert!(deepest < 0.04, "at {speed} m/s, two are {deepest} m deep in each other");
    }
}

#[test]
fn no_speed_or_spin_panics_or_leaves_a_world_that_cannot_be_saved() {
    for seed in 0..60 {
        let mut random = Random::keyed(&[seed]);
        let mut world = [empty, || bounded(Vec3::splat(3.0))][seed as usize % 2]();
        let mut any =
            |powers: u64| point_in(&mut random, 1.0) * 10f32.powi(random.below(powers) as i32);
        let powers = [3, 9, 39][seed as usize % 3];
        for shape in 0..12 {
            let (linear, angular, size) = (any(powers), any(powers), any(2).abs() + 0.01);
            let velocity = [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z];
            let entity = mover(
                &mut world,
                shape % 3,
                size.x,
                any(1 + powers / 9),
                Motion { velocity, ..coasting(linear) },
            );
            if shape % 4 == 0 {
                let obstacle = slab(&mut world, any(2), size);
                world.insert(obstacle, kinematic(any(3), any(3))).unwrap();
                world.update(entity, |it: &mut Collider| it.sensor = true).unwrap();
            }
        }
        for _ in 0..3 {
            let before = world.hash();
            if let Err(fault) = world.step() {
                assert!(
                    !fault.message.contains("panicked") && world.hash() == before,
                    "seed {seed}: {fault}"
                );
            }
            assert_eq!(reloaded(&world).hash(), world.hash());
        }
    }
}

#[test]
fn a_small_mover_that_cuts_the_edge_of_a_large_one_meets_it() {
    for is_sensor in [false, true] {
        for speed in [40.0, 70.0] {
            let (mut world, way) = (watched(empty()), Vec3::new(1.0, -1.0, 0.0).normalize());
            let cube = mover(&mut world, 1, 10.0, Vec3::ZERO, coasting(Vec3::ZERO));
            // It is clear of the cube at both ends of the tick, and in its edge half way.
            let at = Vec3::new(4.95, 4.95, 0.0) - way * speed * DT / 2.0;
            let drone = mover(&mut world, 0, 0.2, at, coasting(way * speed));
            world.update(drone, |it: &mut Collider| it.sensor = is_sensor).unwrap();
            run(&mut world, 1);
            assert_eq!(started(&mut world), [(cube, drone)], "at {speed} m/s");
            assert_eq!(linear(&world, cube).y < -1.0, !is_sensor);
        }
    }
}

#[test]
fn a_bullet_that_starts_in_contact_and_leaves_is_reported_once() {
    let targets: [fn(&mut World, EntityId); 3] = [
        |_, _| {},
        |world, target| world.insert(target, coasting(Vec3::ZERO)).unwrap(),
        |world, target| world.insert(target, kinematic(Vec3::Y * 6.0, Vec3::ZERO)).unwrap(),
    ];
    for (kind, make) in targets.into_iter().enumerate() {
        // The last ends its first tick inside the target, and leaves in the second.
        for (x, ticks) in [(-0.6, 1), (-0.45, 1), (0.55, 1), (0.608, 1), (-3.3, 2)] {
            let mut world = watched(empty());
            let target = slab(&mut world, Vec3::ZERO, Vec3::ONE);
            make(&mut world, target);
            let bullet = mover(&mut world, 0, 0.2, Vec3::X * x, coasting(Vec3::X * 200.0));
            world.insert(bullet, SENSOR).unwrap();
            for tick in 0..4 {
                run(&mut world, 1);
                let expected = Vec::from_iter((tick < ticks).then_some((target, bullet)));
                assert_eq!(pairs(&world), expected, "target {kind}, from {x}, tick {tick}");
            }
            let events = world.state_mut().take_events("", None).unwrap().events;
            let names = Vec::from_iter(events.iter().map(|it| it.name.as_str()));
            assert_eq!(names, ["ContactStarted", "ContactEnded"], "target {kind}, from {x}");
        }
    }
}
