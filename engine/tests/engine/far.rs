//! Movers far from the origin, where a tick's path is smaller than one step of a float.

use crate::support::*;
use throng::internal::Boid;
use throng::*;

const MAP: Vec3 = Vec3::new(500_000.0, 0.0, 4_600_000.0);

/// Within one step of a float on each axis, or a tenth of a millimetre.
#[track_caller]
fn assert_has_gone(world: &World, entity: EntityId, start: Vec3, path: Vec3) {
    let (at, expected) = (position(world, entity), start.as_dvec3() + path.as_dvec3());
    let step = at.abs().map(|it| (it.next_up() - it).max(1e-4)).as_dvec3();
    assert!((at.as_dvec3() - expected).abs().cmple(step).all(), "{at} is not {expected}");
}

fn walker(world: &mut World, at: Vec3, velocity: Vec3) -> EntityId {
    world.create((Transform::at(at), Sphere::default(), steered(velocity))).unwrap()
}

#[test]
fn a_mover_covers_its_distance_at_any_speed_and_place() {
    let starts = [MAP, Vec3::X * 1000.0, Vec3::Y * -10_000.0, Vec3::splat(-6.4e6)];
    for (start, collides) in starts.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        for speed in [0.001, 0.05, 1.4, 16.0] {
            let mut world = empty();
            let far = start.abs().cmpgt(Vec3::ZERO);
            let velocity = Vec3::select(far, Vec3::new(-0.3, 0.7, 1.0) * speed, Vec3::ZERO);
            let entity = walker(&mut world, start, velocity);
            if collides {
                world.insert(entity, Collider::default()).unwrap();
            }
            run(&mut world, 600);
            assert_has_gone(&world, entity, start, velocity * 10.0);
        }
    }
}

#[test]
fn a_mover_slides_over_a_floor_and_stops_at_a_wall_at_map_coordinates() {
    let mut world = empty();
    slab(&mut world, MAP - Vec3::Y, Vec3::new(100.0, 1.0, 100.0));
    slab(&mut world, MAP + Vec3::Z * 21.0, Vec3::new(100.0, 9.0, 1.0));
    let entity = walker(&mut world, MAP, Vec3::new(0.1, -1.0, 1.4));
    world.insert(entity, Collider::default()).unwrap();
    run(&mut world, 600);
    assert_has_gone(&world, entity, MAP, Vec3::new(1.0, 0.0, 14.0));
    run(&mut world, 600);
    assert_has_gone(&world, entity, MAP, Vec3::new(2.0, 0.0, 20.0));
    assert_eq!(contacts_of(&world, entity), 2);
}

#[test]
fn one_mover_pushes_another_at_map_coordinates() {
    let mut world = empty();
    let [pusher, pushed] = [(0.0, 1.0), (4.0, 0.0)].map(|(z, speed)| {
        let entity = walker(&mut world, MAP + Vec3::Z * z, Vec3::Z * speed);
        world.insert(entity, Sphere { radius: 2.0 }).unwrap();
        world.insert(entity, Collider::default()).unwrap();
        entity
    });
    run(&mut world, 1200);
    assert_has_gone(&world, pusher, MAP, Vec3::Z * 10.0);
    assert_has_gone(&world, pushed, MAP, Vec3::Z * 14.0);
}

#[test]
fn a_boid_flies_at_map_coordinates() {
    let (mut world, velocity) = (empty(), Vec3::new(0.5, 0.0, 6.0));
    let boid = world.create((Transform::at(MAP), Boid { velocity })).unwrap();
    run(&mut world, 600);
    assert_has_gone(&world, boid, MAP, velocity * 10.0);
}

#[test]
fn bounds_wrap_and_clamp_at_map_coordinates() {
    for (mode, path) in [(BoundsMode::Wrap, -6.0), (BoundsMode::Clamp, 10.0)] {
        let mut world = empty();
        world.insert_resource(Bounds { min: MAP - 10.0, max: MAP + 10.0, mode }).unwrap();
        let entity = walker(&mut world, MAP, Vec3::Z * 1.4);
        run(&mut world, 600);
        assert_has_gone(&world, entity, MAP, Vec3::Z * path);
    }
}

#[test]
fn a_remainder_lasts_through_a_save_a_clone_and_a_fault() {
    let mut world = empty();
    let entity = walker(&mut world, MAP, Vec3::Z * 1.4);
    for _ in 0..300 {
        run(&mut world, 1);
        world = reloaded(&world).clone();
        let runaway = (Transform::at(Vec3::X * f32::MAX), coasting(Vec3::X * f32::MAX));
        let runaway = world.create(runaway).unwrap();
        assert!(world.step().is_err() && world.despawn(runaway));
    }
    assert_has_gone(&world, entity, MAP, Vec3::Z * 7.0);
}

#[test]
fn a_remainder_goes_with_a_teleport_or_a_despawn() {
    // Ten ticks leave 0.23 m, and ten more would round up to the next half metre.
    let edits: [fn(&mut World, EntityId) -> EntityId; 2] = [
        |world, entity| {
            world.insert(entity, Transform::at(MAP + Vec3::Z * 8.0)).unwrap();
            entity
        },
        |world, entity| {
            assert!(world.despawn(entity));
            walker(world, MAP, Vec3::Z * 1.4)
        },
    ];
    for edit in edits {
        let mut world = empty();
        let entity = walker(&mut world, MAP, Vec3::Z * 1.4);
        run(&mut world, 10);
        let entity = edit(&mut world, entity);
        let start = position(&world, entity);
        run(&mut world, 10);
        assert_eq!(position(&world, entity), start);
        run(&mut world, 1);
        assert_eq!(position(&world, entity), start + Vec3::Z * 0.5);
    }
}

#[test]
fn remainders_follow_movers_that_change_rows_and_tables() {
    let (mut world, mut random) = (empty(), Random::keyed(&[5]));
    let spawn = |world: &mut World, place: u16| {
        let start = MAP + Vec3::Y * 9.0 * f32::from(place);
        let velocity = Vec3::Z * (0.5 + f32::from(place % 11));
        (walker(world, start, velocity), start, velocity, world.tick())
    };
    let mut walkers = Vec::from_iter((0..2500).map(|place| spawn(&mut world, place)));
    for _ in 0..120 {
        for _ in 0..20 {
            let [gone, changed] = [(); 2].map(|()| random.below(2500) as usize);
            assert!(world.despawn(walkers[gone].0));
            walkers[gone] = spawn(&mut world, gone as u16);
            world.insert(walkers[changed].0, Collider::default()).unwrap();
        }
        run(&mut world, 1);
    }
    for (entity, start, velocity, born) in walkers {
        assert_has_gone(&world, entity, start, velocity * ((world.tick() - born) as f32 / 60.0));
    }
}
