//! One hash, whatever the threads, the rows, the caches and the instruction set.

use super::*;

/// A pile with something on every path, some of which is asleep by tick 60.
fn motley() -> World {
    let mut world = scenario("pile", 150);
    let bouncy = RigidBody { restitution: 0.7, ..thrown(Vec3::NEG_Y * 30.0) };
    world.create((at(0.0, 40.0, 0.0), Cuboid { size: Vec3::new(0.3, 1.0, 2.0) }, bouncy)).unwrap();
    add_cube(
        &mut world,
        at(-9.0, 0.6, 0.0),
        RigidBody { angular_velocity: Vec3::Y, ..kinematic(Vec3::X * 5.0) },
    );
    world
        .create_many(60, |_, _| (at(0.0, 14.0, 0.0), Sphere { radius: 0.2 }, RigidBody::default()))
        .unwrap();
    world
        .create((
            at(30.0, -0.5, 0.0),
            Cuboid { size: Vec3::new(20.0, 1.0, 9.0) },
            Collider::default(),
        ))
        .unwrap();
    for (x, y) in [(30.0, 0.5), (30.0, 1.5), (33.0, 0.5)] {
        add_cube(&mut world, at(x, y, 0.0), RigidBody::default());
    }
    world
        .create((
            at(25.0, 0.7, 0.0),
            Sphere::default(),
            Collider::default(),
            coasting(Vec3::X * 3.0),
        ))
        .unwrap();
    world
}

fn outcome(mut world: World, ticks: usize) -> (u64, Vec<Contact>, u64) {
    run(&mut world, ticks);
    (world.hash(), contacts(&world), world.contacts_dropped())
}

#[test]
fn threads_change_neither_the_hash_nor_the_order_of_events() {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        on_threads(threads, || {
            let mut world = scenario("pile", 5000);
            run(&mut world, 70);
            world.state_mut().subscribe("", None, 1_000_000).unwrap();
            run(&mut world, 10);
            let events = world.state_mut().take_events("", None).unwrap().events;
            (
                world.hash(),
                events.into_iter().map(|it| (it.tick, it.name, it.data)).collect::<Vec<_>>(),
            )
        })
    });
    assert!(one == two && one == seven && one.1.len() > 1000);
}

#[test]
fn a_save_amid_impacts_has_the_same_future() {
    let mut world = scenario("pile", 1000);
    run(&mut world, 90);
    assert!(outcome(reloaded(&world), 270) == outcome(world, 270));
}

#[test]
fn throwing_every_cache_away_changes_nothing() {
    let (mut kept, mut world) = (motley(), motley());
    for _ in 0..150 {
        run(&mut kept, 1);
        run(&mut world, 1);
        world = reloaded(&world);
        assert_eq!(
            (world.contact_count(), world.contacts_dropped()),
            (kept.contact_count(), kept.contacts_dropped())
        );
    }
    assert!(outcome(world, 0) == outcome(kept, 0));
}

#[test]
fn the_order_of_rows_and_tables_changes_nothing() {
    let (mut world, mut random) = (motley(), Random::keyed(&[5]));
    for _ in 0..15 {
        // A detour through another table leaves an entity in another row.
        for entity in world.entities().filter(|_| random.below(3) == 0).collect::<Vec<_>>() {
            world.insert(entity, Tag::default()).unwrap();
            assert!(world.remove::<Tag>(entity).unwrap());
        }
        run(&mut world, 10);
    }
    assert!(outcome(world, 0) == outcome(motley(), 150));
}

#[test]
fn a_failed_tick_names_the_lowest_slot_and_leaves_the_future_as_it_was() {
    let futures = [false, true].map(|is_tried| {
        let mut world = motley();
        run(&mut world, 60);
        let runaway =
            serde_json::json!({"Sphere": {}, "RigidBody": {"linear_velocity": [3e38, 0, 0]}});
        let runaways = [(); 2].map(|()| stored(&mut world, Vec3::X * f32::MAX, runaway.clone()));
        let intruder = add_ball(&mut world, at(33.0, 1.0, 0.0), RigidBody::default());
        if is_tried {
            let before = (world.hash(), contacts(&world));
            assert_eq!(world.step().unwrap_err().entity, Some(runaways[0]));
            assert!(before == (world.hash(), contacts(&world)));
        }
        assert!(runaways.into_iter().chain([intruder]).all(|it| world.despawn(it)));
        outcome(world, 60)
    });
    assert!(futures[0] == futures[1]);
}

#[test]
fn a_save_that_is_altered_and_sealed_again_is_refused_or_runs() {
    const CHECKSUM: std::ops::Range<usize> = 20..24;
    let (mut world, _) = floored();
    for x in [0.0, 1.0, 5.0, 6.0] {
        add_cube(&mut world, at(x, if x < 3.0 { 0.5 } else { 2.0 }, 0.0), RigidBody::default());
    }
    run(&mut world, 50);
    let (whole, mut loaded) = (save(&world), 0);
    for place in CHECKSUM.end..whole.len() {
        for change in [0x01, 0x7f] {
            let mut altered = whole.clone();
            altered[place] ^= change;
            let checksum = crc32fast::hash(&altered[CHECKSUM.end..]);
            altered[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
            if let Ok(mut world) = World::load(world.catalog().clone(), &altered, 100) {
                assert_eq!(contacts(&world).len(), world.contact_count());
                loaded += usize::from(world.step().is_ok());
            }
        }
    }
    assert!(loaded > 500);
}
