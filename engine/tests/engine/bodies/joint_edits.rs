//! Joints among edits, sleep, saves and failed ticks.

use super::*;
use JointKind::{Ball, Distance, Hinge, Slider, Weld};

#[derive(Clone, Copy)]
struct Scene {
    beam: EntityId,
    upper: EntityId,
    lower: EntityId,
    joints: [EntityId; 2],
}

/// Two cubes asleep, one under the other, under a kinematic beam.
fn hanging() -> (World, Scene) {
    let mut world = empty();
    let beam = add_cube(&mut world, Transform::default(), kinematic(Vec3::ZERO));
    let [upper, lower] =
        [-2.0, -4.0].map(|y| add_cube(&mut world, at(0.0, y, 0.0), RigidBody::default()));
    let joints = [(upper, beam), (lower, upper)]
        .map(|(a, b)| join(&mut world, Joint::new(Distance, a, Some(b))));
    run(&mut world, 90);
    assert!(sleeps_through_a_tick(&mut world));
    (world, Scene { beam, upper, lower, joints })
}

type Edit = (&'static str, fn(&mut World, Scene));

#[test]
fn whatever_changes_a_joint_wakes_all_that_it_holds() {
    let edits: [Edit; 9] = [
        ("cut", |world, it| assert!(world.despawn(it.joints[0]))),
        ("lengthen", |world, it| {
            world.update(it.joints[0], |it: &mut Joint| it.length = 3.0).unwrap()
        }),
        ("no beam", |world, it| assert!(world.despawn(it.beam))),
        ("no body", |world, it| assert!(world.remove::<RigidBody>(it.upper).unwrap())),
        ("raise", |world, it| world.insert(it.beam, at(0.0, 1.0, 0.0)).unwrap()),
        ("drive", |world, it| world.insert(it.beam, kinematic(Vec3::Y)).unwrap()),
        ("drop", |world, it| world.insert(it.beam, RigidBody::default()).unwrap()),
        ("strike", |world, _| _ = add_ball(world, at(-2.0, -2.0, 0.0), thrown(Vec3::X * 20.0))),
        ("tow", |world, it| {
            let tug = add_ball(world, at(9.0, -4.0, 0.0), thrown(Vec3::X * 9.0));
            join(world, Joint::new(Distance, tug, Some(it.lower)));
        }),
    ];
    for (name, edit) in edits {
        let (mut world, scene) = hanging();
        edit(&mut world, scene);
        let mut copy = reloaded(&world);
        run(&mut world, 30);
        run(&mut copy, 30);
        assert!(position(&world, scene.lower).distance(Vec3::NEG_Y * 4.0) > 0.2, "{name}");
        assert_eq!(world.hash(), copy.hash(), "{name}");
    }
}

#[test]
fn turning_a_sleeping_wheel_wakes_its_spring() {
    let mut world = weightless();
    let wheel = add_ball(&mut world, Transform::default(), RigidBody::default());
    join(&mut world, Joint { stiffness: 10.0, damping: 2.0, ..Joint::new(Hinge, wheel, None) });
    run(&mut world, 40);
    assert!(sleeps_through_a_tick(&mut world));
    world
        .teleport(wheel, Transform { rotation: Quat::from_rotation_y(1.0), ..Transform::default() })
        .unwrap();
    run(&mut world, 120);
    assert_near(rotation(&world, wheel).to_scaled_axis(), Vec3::ZERO, 1e-3);
}

#[test]
fn any_valid_joint_steps_or_faults_and_leaves_a_world_that_can_be_saved() {
    for seed in 0..60 {
        let (mut world, mut random) = (empty(), Random::keyed(&[seed]));
        let mut power = |low, high| 10f32.powf(random.uniform(low..high));
        let bodies = [(); 2].map(|()| {
            let body = RigidBody { mass: power(-11.0, 17.0), ..thrown(Vec3::X * power(-9.0, 9.0)) };
            cuboid(
                &mut world,
                Vec3::Y * power(-3.0, 2.0),
                Vec3::new(power(-3.9, 6.9), 1.0, power(-3.9, 6.9)),
                body,
            )
        });
        for kind in [Ball, Hinge, Slider, Distance] {
            let joint = Joint {
                anchor_a: Vec3::X * power(-30.0, 6.9),
                axis: Vec3::new(power(-44.0, 38.0), power(-44.0, 38.0), 0.0),
                limits: [0.0, power(-30.0, 1.0)],
                stiffness: power(-30.0, 38.0),
                damping: power(-30.0, 38.0),
                motor_speed: power(-30.0, 38.0),
                motor_max: power(-30.0, 38.0),
                ..Joint::new(kind, bodies[0], Some(bodies[1]))
            };
            join(&mut world, joint);
        }
        for _ in 0..3 {
            let before = world.hash();
            if let Err(fault) = world.step() {
                assert!(fault.message.contains("no longer finite"), "{seed}: {fault}");
                assert_eq!(world.hash(), before);
            }
            assert_eq!(reloaded(&world).hash(), world.hash());
        }
    }
}

#[test]
fn a_joint_goes_with_its_body_unless_the_tick_fails() {
    let (mut world, scene) = hanging();
    world.despawn(scene.lower);
    let runaway = add_ball(&mut world, at(0.0, 9.0, 0.0), thrown(Vec3::X * 3e38));
    let rod = join(&mut world, Joint::new(Distance, scene.upper, None));
    let forced = Force { vector: Vec3::X * 3e38, ..Force::default() };
    world
        .update(runaway, |it: &mut RigidBody| it.mass = 1e-6)
        .and(world.insert(runaway, forced))
        .unwrap();
    let before = world.hash();
    assert!(world.step().is_err());
    assert_eq!(world.hash(), before);
    world.despawn(runaway);
    run(&mut world, 1);
    assert_eq!(Vec::from_iter(world.entities()), [scene.beam, scene.upper, scene.joints[0], rod]);
    assert_close(world.component::<Joint>(rod).unwrap().length, 2.0, 1e-3);
    world.despawn(scene.beam);
    world.despawn(scene.upper);
    run(&mut world, 1);
    assert_eq!(world.len(), 0);
}

#[test]
fn joined_bodies_collide_only_if_they_are_asked_to() {
    for kind in [BodyKind::Fixed, BodyKind::Dynamic] {
        for collide in [false, true] {
            let mut world = weightless();
            let post = add_cube(
                &mut world,
                Transform::default(),
                RigidBody { kind, mass: 1e3, ..RigidBody::default() },
            );
            let bead = ball(&mut world, Vec3::NEG_Y * 2.0, 0.2, thrown(Vec3::Y * 4.0));
            join(&mut world, Joint { collide, ..Joint::new(Slider, bead, Some(post)) });
            let contacts = greatest(&mut world, 60, |it| it.contact_count() as f32);
            assert_close(position(&world, bead).y, if collide { -0.7 } else { 2.0 }, 0.01);
            assert_eq!(contacts, f32::from(collide));
        }
    }
}

#[test]
fn a_joint_that_makes_no_sense_is_refused() {
    let (mut world, Scene { upper, .. }) = hanging();
    let of = |kind| Joint::new(kind, upper, None);
    for (joint, complaint) in [
        (Joint::new(Ball, upper, Some(upper)), "the same entity"),
        (Joint { axis: Vec3::ZERO, ..of(Hinge) }, "axis has no direction"),
        (Joint { limits: [1.0, -1.0], ..of(Slider) }, "the greater first"),
        (Joint { limits: [-45.0, 45.0], ..of(Hinge) }, "radians"),
        (Joint { motor_max: 1.0, ..of(Weld) }, "a weld has no"),
        (Joint { length: 1.0, ..of(Ball) }, "only a distance joint"),
        (Joint { swing: 1.0, ..of(Hinge) }, "only a ball joint"),
    ] {
        let message = world.create((joint,)).unwrap_err().message;
        assert!(message.contains(complaint), "{message}");
    }
    assert!(world.insert(upper, of(Ball)).unwrap_err().message.contains("cannot have both"));

    let wall = world.create((Cuboid::default(), Collider::default())).unwrap();
    let joint = join(&mut world, Joint::new(Ball, upper, Some(wall)));
    let fault = world.step().unwrap_err();
    assert!(fault.entity == Some(joint) && fault.message.contains("has no RigidBody"), "{fault}");
}

#[test]
fn a_model_keeps_a_joint_of_its_own() {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
    #[throng(name = "Joint")]
    struct Knee {
        angle: f32,
    }

    let mut catalog = Catalog::builtin();
    catalog.component::<Knee>();
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    let leg = world.create((Sphere::default(), RigidBody::default(), Knee { angle: 2.0 })).unwrap();
    join(&mut world, Joint::new(Weld, leg, None));
    run(&mut world, 10);
    let mut world = reloaded(&world);
    run(&mut world, 10);
    assert_eq!(world.component(leg), Ok(Knee { angle: 2.0 }));
    assert_near(position(&world, leg), Vec3::ZERO, 1e-3);
}

/// A pile in which every body has a joint of some kind to another.
fn tangle(count: usize) -> World {
    let (mut world, mut random) = (scenario("pile", count), Random::keyed(&[1]));
    for (place, &[a, b]) in
        dynamic_bodies(&world).array_windows().enumerate().filter(|(place, _)| place % 4 > 0)
    {
        let kind = [Ball, Hinge, Slider, Weld, Distance][random.below(5) as usize];
        let half = 0.5 * (position(&world, b) - position(&world, a));
        let anchor_a = if kind == Distance { Vec3::ZERO } else { half };
        let mut joint = Joint {
            anchor_a,
            anchor_b: -anchor_a,
            axis: point_in(&mut random, 1.0),
            ..Joint::new(kind, a, Some(b))
        };
        if kind != Weld && place % 3 == 0 {
            joint = Joint {
                limits: [0.0, 2.5],
                stiffness: 30.0,
                motor_speed: 1.0,
                motor_max: 2.0,
                swing: f32::from(kind == Ball),
                ..joint
            };
        }
        join(&mut world, joint);
    }
    world
}

#[test]
fn joints_have_one_future_whatever_the_threads_the_rows_and_the_caches() {
    let [one, three] = [1, 3].map(|threads| {
        on_threads(threads, || {
            let mut world = tangle(2000);
            run(&mut world, 30);
            world.hash()
        })
    });
    assert_eq!(one, three);

    let (mut kept, mut world, mut random) = (tangle(60), tangle(60), Random::keyed(&[2]));
    for _ in 0..100 {
        for entity in world.entities().filter(|_| random.below(9) == 0).collect::<Vec<_>>() {
            world.insert(entity, Tag::default()).unwrap();
            assert!(world.remove::<Tag>(entity).unwrap());
        }
        run(&mut kept, 1);
        run(&mut world, 1);
        world = reloaded(&world);
    }
    assert_eq!(world.hash(), kept.hash());
}

#[test]
fn joints_that_cannot_all_hold_shake_their_bodies_and_do_not_run_away() {
    for seed in 0..20 {
        let (mut world, mut random) = (empty(), Random::keyed(&[seed]));
        let bodies = [(); 4].map(|()| {
            let body =
                RigidBody { mass: 10f32.powf(random.uniform(-1.0..1.0)), ..RigidBody::default() };
            cuboid(&mut world, point_in(&mut random, 3.0), point_in(&mut random, 0.45) + 0.5, body)
        });
        for place in 0..6 {
            let kind = [Ball, Hinge, Slider, Weld, Distance][random.below(5) as usize];
            let b = Some(bodies[(place + 1) % 4]).filter(|_| place < 4);
            let [anchor_a, anchor_b, axis] = [(); 3].map(|()| point_in(&mut random, 1.0));
            join(
                &mut world,
                Joint { anchor_a, anchor_b, axis, ..Joint::new(kind, bodies[place % 4], b) },
            );
        }
        run(&mut world, 240);
        let speed = greatest(&mut world, 60, |it| {
            bodies.map(|id| body(it, id).linear_velocity.length()).into_iter().fold(0.0, f32::max)
        });
        assert!(speed < 1000.0, "{seed}: {speed}");
    }
}
