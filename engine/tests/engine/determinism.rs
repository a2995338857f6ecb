//! One hash, whatever the threads, the rows and the caches.

use crate::support::*;
use throng::internal::{Boid, Spinner};
use throng::*;

/// A swarm with something on every path: statics, boxes, a giant, a heap, bullets, boids, a paddle,
/// and a file that pushes on a wall.
fn motley() -> World {
    let mut world = scenario("swarm", 6000);
    let motion = Motion {
        motion_input: [1.0, 0.0, 0.3, 0.5, 0.2, 0.0],
        hold_input: true,
        ..Motion::default()
    };
    let anywhere = |random: &mut Random| Transform::at(point_in(random, 19.0));
    world
        .create_many(200, |_, random| (anywhere(random), Cuboid::default(), Collider::default()))
        .unwrap();
    world
        .create_many(300, |_, random| {
            (anywhere(random), Cuboid::default(), Collider::default(), motion)
        })
        .unwrap();
    world.create_many(1500, |_, _| (Sphere::default(), Collider::default(), motion)).unwrap();
    world
        .create((
            Transform::at(Vec3::splat(12.0)),
            Sphere { radius: 6.0 },
            Collider::default(),
            motion,
        ))
        .unwrap();
    let (small, solid) = (Sphere { radius: 0.1 }, Collider::default());
    world
        .create_many(200, |_, random| {
            (anywhere(random), small, solid, steered(point_in(random, 100.0)))
        })
        .unwrap();
    world.create_many(100, |_, random| (anywhere(random), small, solid, Boid::default())).unwrap();
    let paddle = slab(&mut world, Vec3::splat(-18.0), Vec3::new(8.0, 3.0, 0.05));
    let turning = RigidBody {
        kind: BodyKind::Kinematic,
        angular_velocity: Vec3::Y * 9.0,
        ..RigidBody::default()
    };
    world.insert(paddle, turning).unwrap();
    slab(&mut world, Vec3::new(-1.0, -12.0, 0.0), Vec3::ONE);
    for place in 0..15 {
        mover(&mut world, 0, 1.0, Vec3::new(place as f32, -12.0, 0.0), steered(Vec3::X * -4.0));
    }
    // The system of `Spinner` turns these.
    world
        .create_many(100, |_, random| {
            (anywhere(random), Cuboid { size: Vec3::splat(2.0) }, solid, Spinner::default())
        })
        .unwrap();
    world
}

/// Far from the origin, and with a heap that is past the budget.
fn far_heap() -> World {
    let (mut world, at) = (empty(), Vec3::new(9000.0, 0.0, -700.0));
    slab(&mut world, at - Vec3::Y * 3.0, Vec3::new(200.0, 1.0, 200.0));
    let ball = |random: &mut Random| {
        (Transform::at(at), Sphere::default(), coasting(point_in(random, 1.0)))
    };
    for entity in world.create_many(4000, |_, random| ball(random)).unwrap().into_iter().skip(1000)
    {
        world.insert(entity, Collider::default()).unwrap();
    }
    world
}

const WORLDS: [fn() -> World; 2] = [motley, far_heap];

const TICKS: usize = 20;

fn outcome(mut world: World) -> (u64, Vec<Contact>) {
    run(&mut world, TICKS);
    (world.hash(), contacts(&world))
}

#[test]
fn threads_change_nothing() {
    for make in WORLDS {
        let [one, two, seven] = [1, 2, 7].map(|threads| on_threads(threads, || outcome(make())));
        assert!(one == two && one == seven);
    }
}

#[test]
fn the_order_of_rows_and_tables_changes_nothing() {
    for make in WORLDS {
        let (mut world, mut random) = (make(), Random::keyed(&[5]));
        // A detour through another table leaves an entity in another row.
        for entity in world.entities().filter(|_| random.below(3) == 0).collect::<Vec<_>>() {
            world.insert(entity, Tag::default()).unwrap();
            assert!(world.remove::<Tag>(entity).unwrap());
        }
        assert!(outcome(world) == outcome(make()));
    }
}

#[test]
fn throwing_every_cache_away_changes_nothing() {
    for make in WORLDS {
        let mut world = make();
        for _ in 0..TICKS {
            run(&mut world, 1);
            world = reloaded(&world);
        }
        assert!((world.hash(), contacts(&world)) == outcome(make()));
    }
}

#[test]
fn plain_spheres_fare_as_they_would_on_another_layer() {
    let outcome_on = |layer| {
        let mut world = scenario("swarm", 20_000);
        world.update_all(|it: &mut Collider| it.layer = layer).unwrap();
        run(&mut world, 30);
        world.update_all(|it: &mut Collider| it.layer = 1).unwrap();
        (world.hash(), contacts(&world))
    };
    assert!(outcome_on(1) == outcome_on(2));
}

#[test]
fn contacts_keep_their_ids_when_rows_move_before_they_are_read() {
    let [mut edited, mut left_alone] = [(); 2].map(|()| scenario("swarm", 5000));
    for world in [&mut edited, &mut left_alone] {
        run(world, 2);
        let first = world.entities().next().unwrap();
        assert!(world.despawn(first));
        run(world, 1);
    }
    edited
        .entities()
        .step_by(2)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|it| assert!(edited.despawn(it)));
    assert!(contacts(&edited).len() > 100 && contacts(&edited) == contacts(&left_alone));
}
