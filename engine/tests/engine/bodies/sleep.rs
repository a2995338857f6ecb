//! Whatever could move a sleeper wakes it, and nothing else does.

use super::*;

/// Two cubes asleep, one on the other.
#[derive(Clone, Copy)]
struct Scene {
    floor: EntityId,
    lower: EntityId,
    upper: EntityId,
}

fn asleep(make_floor: fn(&mut World, EntityId)) -> (World, Scene) {
    let (mut world, floor) = floored();
    make_floor(&mut world, floor);
    let [lower, upper] =
        [0.5, 1.5].map(|y| add_cube(&mut world, at(0.0, y, 0.0), RigidBody::default()));
    run(&mut world, 90);
    assert!(sleeps_through_a_tick(&mut world));
    (world, Scene { floor, lower, upper })
}

const FLOORS: [fn(&mut World, EntityId); 4] = [
    |_, _| (),
    |world, floor| world.insert(floor, kinematic(Vec3::ZERO)).unwrap(),
    make_static,
    |world, floor| {
        make_static(world, floor);
        world.insert(floor, Motion::default()).unwrap();
    },
];

fn make_static(world: &mut World, entity: EntityId) {
    world.remove::<RigidBody>(entity).unwrap();
    world.insert(entity, Collider::default()).unwrap();
}

type Edit = (&'static str, fn(&mut World, Scene) -> Result<()>);

/// Each edit moves the upper cube, and to the same place whether or not the world is reloaded.
fn assert_each_wakes(make_floor: fn(&mut World, EntityId), edits: &[Edit]) {
    for (name, edit) in edits {
        let (mut world, scene) = asleep(make_floor);
        edit(&mut world, scene).unwrap();
        let (start, mut copy) = (position(&world, scene.upper), reloaded(&world));
        run(&mut world, 40);
        run(&mut copy, 40);
        assert!(position(&world, scene.upper).distance(start) > 0.05, "{name} left it asleep");
        assert_eq!(world.hash(), copy.hash(), "{name}");
    }
}

fn despawn(world: &mut World, entity: EntityId) -> Result<()> {
    assert!(world.despawn(entity));
    Ok(())
}

#[test]
fn a_change_to_any_kind_of_floor_wakes_what_lies_on_it() {
    let edits: [Edit; 7] = [
        ("despawn", |world, it| despawn(world, it.floor)),
        ("lower", |world, it| world.insert(it.floor, at(0.0, -3.0, 0.0))),
        ("raise", |world, it| world.insert(it.floor, at(0.0, -0.3, 0.0))),
        ("thin", |world, it| world.update(it.floor, |it: &mut Cuboid| it.size.y = 0.1)),
        ("scale", |world, it| world.update(it.floor, |it: &mut Transform| it.scale.y = 0.1)),
        ("mask", |world, it| world.insert(it.floor, Collider { mask: 2, ..Collider::default() })),
        ("sensor", |world, it| {
            world.insert(it.floor, Collider { sensor: true, ..Collider::default() })
        }),
    ];
    FLOORS.into_iter().for_each(|floor| assert_each_wakes(floor, &edits));
}

#[test]
fn a_change_to_a_sleeper_wakes_its_island() {
    assert_each_wakes(
        FLOORS[0],
        &[
            ("despawn", |world, it| despawn(world, it.lower)),
            ("replace", |world, it| {
                despawn(world, it.lower)?;
                world.create((at(9.0, 0.5, 0.0), Cuboid::default(), RigidBody::default())).map(drop)
            }),
            ("teleport", |world, it| world.teleport(it.lower, at(5.0, 0.5, 0.0))),
            ("shrink", |world, it| world.insert(it.lower, Cuboid { size: Vec3::splat(0.7) })),
            ("layer", |world, it| {
                world.insert(it.lower, Collider { layer: 0, ..Collider::default() })
            }),
            ("no body", |world, it| world.state_mut().remove(it.lower, "RigidBody").map(drop)),
            ("kinematic", |world, it| world.insert(it.lower, kinematic(Vec3::Y))),
            ("velocity", |world, it| world.insert(it.upper, thrown(Vec3::X * 2.0))),
            ("force", |world, it| {
                world.insert(it.upper, Force { vector: Vec3::Y * 20.0, ..Force::default() })
            }),
            ("impulse", |world, it| {
                world.insert(it.upper, Impulse { vector: Vec3::X * 2.0, ..Impulse::default() })
            }),
            ("weight", |world, it| {
                world.update(it.upper, |it: &mut RigidBody| it.gravity_scale = -1.0)
            }),
        ],
    );
}

#[test]
fn a_change_round_a_sleeper_wakes_it() {
    assert_each_wakes(
        FLOORS[0],
        &[
            ("dynamic floor", |world, it| world.insert(it.floor, RigidBody::default())),
            ("sinking floor", |world, it| world.insert(it.floor, kinematic(Vec3::NEG_Y))),
            ("gravity", |world, _| {
                world.insert_resource(Physics { gravity: Vec3::Y, ..Physics::default() })
            }),
            ("new static", |world, _| {
                world.create((at(0.8, 1.5, 0.0), Sphere::default(), Collider::default())).map(drop)
            }),
            ("bullet", |world, _| {
                world
                    .create((at(-9.0, 1.5, 0.0), Sphere::default(), thrown(Vec3::X * 150.0)))
                    .map(drop)
            }),
            ("kinematic", |world, _| {
                world
                    .create((at(-2.0, 1.6, 0.0), Sphere::default(), kinematic(Vec3::X * 3.0)))
                    .map(drop)
            }),
            ("mover", |world, _| {
                world
                    .create((
                        at(-2.0, 1.6, 0.0),
                        Sphere::default(),
                        Collider::default(),
                        coasting(Vec3::X * 3.0),
                    ))
                    .map(drop)
            }),
        ],
    );
}

#[test]
fn losing_friction_wakes_a_box_on_a_slope() {
    let (mut world, floor) = floored();
    set_gravity(&mut world, Vec3::new(3.0, -G, 0.0));
    let cube = add_cube(&mut world, at(0.0, 0.5, 0.0), RigidBody::default());
    run(&mut world, 90);
    assert!(sleeps_through_a_tick(&mut world));
    world.update(floor, |it: &mut RigidBody| it.friction = 0.0).unwrap();
    run(&mut world, 60);
    assert!(position(&world, cube).x > 0.2);
}

#[test]
fn edits_that_cannot_move_a_sleeper_leave_it_asleep() {
    let edits: [Edit; 4] = [
        ("tag", |world, it| world.insert(it.lower, Tag("crate".into()))),
        ("no force", |world, it| world.insert(it.upper, Force::default())),
        ("far static", |world, _| {
            world.create((at(9.0, 2.0, 0.0), Cuboid::default(), Collider::default())).map(drop)
        }),
        ("far kinematic", |world, _| {
            world.create((at(0.0, 9.0, 0.0), Cuboid::default(), kinematic(Vec3::Y))).map(drop)
        }),
    ];
    for make_floor in FLOORS {
        let (mut world, scene) = asleep(make_floor);
        for (name, edit) in edits {
            edit(&mut world, scene).unwrap();
            assert!(sleeps_through_a_tick(&mut world), "{name}");
            assert!(sleeps_through_a_tick(&mut reloaded(&world)), "{name}");
            assert_eq!(world.contact_count(), 2);
        }
    }
}

#[test]
fn one_island_sleeps_on_while_another_moves() {
    let (mut world, scene) = asleep(FLOORS[0]);
    let before = world.component::<Transform>(scene.upper).unwrap();
    add_ball(&mut world, at(3.0, 2.0, 0.0), thrown(Vec3::X));
    for _ in 0..60 {
        assert!(!sleeps_through_a_tick(&mut world));
        assert_eq!(
            (world.component(scene.upper).unwrap(), body(&world, scene.upper)),
            (before, RigidBody::default())
        );
    }
    assert_eq!(world.contact_count(), 3);
}

#[test]
fn a_stack_that_is_woken_carries_on_where_it_was() {
    let (mut world, scene) = asleep(FLOORS[0]);
    let before = position(&world, scene.upper);
    world.insert_resource(Physics { sleep: false, ..Physics::default() }).unwrap();
    assert!(!sleeps_through_a_tick(&mut world));
    assert_near(position(&world, scene.upper), before, 1e-5);
}

#[test]
fn a_slow_drift_through_empty_space_is_not_rest() {
    let mut world = weightless();
    let ball = add_ball(&mut world, Transform::default(), thrown(Vec3::X * 1e-3));
    run(&mut world, 600);
    assert_near(position(&world, ball), Vec3::X * 0.01, 1e-6);
}
