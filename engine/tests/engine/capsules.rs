//! Capsules as bodies, movers, statics and sensors.

use crate::support::*;
use serde_json::json;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use throng::*;

const G: f32 = 9.81;
const ROD: Capsule = Capsule { radius: 0.1, length: 2.0 };
const PERSON: Capsule = Capsule { radius: 0.25, length: 1.3 };

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::at(Vec3::new(x, y, z))
}

/// Along the world's X.
fn lying_at(x: f32, y: f32, z: f32) -> Transform {
    Transform { rotation: Quat::from_rotation_z(FRAC_PI_2), ..at(x, y, z) }
}

fn add_block(world: &mut World, place: Transform, size: Vec3) -> EntityId {
    world.create((place, Cuboid { size }, RigidBody::fixed())).unwrap()
}

/// Nothing sleeps in it, so that sleep hides no rocking.
fn wakeful() -> World {
    let mut world = empty();
    world.insert_resource(Physics { sleep: false, ..Physics::default() }).unwrap();
    world
}

/// Its top is at y = 0.
fn add_floor(world: &mut World) {
    add_block(world, at(0.0, -0.5, 0.0), Vec3::new(200.0, 1.0, 200.0));
}

fn body(world: &World, entity: EntityId) -> RigidBody {
    world.component(entity).unwrap()
}

fn axis(world: &World, entity: EntityId) -> Vec3 {
    world.component::<Transform>(entity).unwrap().rotation * Vec3::Y
}

#[track_caller]
fn assert_rests(world: &mut World, entity: EntityId, expected: Vec3) {
    run(world, 120);
    for _ in 0..300 {
        run(world, 1);
        assert_near(body(world, entity).linear_velocity, Vec3::ZERO, 1e-3);
        assert_near(body(world, entity).angular_velocity, Vec3::ZERO, 2e-3);
    }
    assert_near(position(world, entity), expected, 3e-3);
}

#[test]
fn it_lies_or_stands_on_a_floor_at_any_size() {
    for capsule in
        [ROD, PERSON, Capsule { radius: 0.01, length: 1.0 }, Capsule { length: 0.0, ..ROD }]
    {
        let to_tip = capsule.radius + 0.5 * capsule.length;
        for place in [lying_at(3.0, capsule.radius, 1.0), at(3.0, to_tip, 1.0)] {
            let mut world = wakeful();
            add_floor(&mut world);
            let raised = Transform { position: place.position + Vec3::Y * 0.05, ..place };
            let entity = world.create((raised, capsule, RigidBody::default())).unwrap();
            assert_rests(&mut world, entity, place.position);
        }
    }
}

#[test]
fn it_topples_and_then_lies_still() {
    let mut world = wakeful();
    add_floor(&mut world);
    let leaning = Transform { rotation: Quat::from_rotation_z(0.3), ..at(0.0, 1.2, 0.0) };
    let entity = world.create((leaning, ROD, RigidBody::default())).unwrap();
    run(&mut world, 180);
    let fallen = position(&world, entity).with_y(0.1);
    assert_rests(&mut world, entity, fallen);
    assert_near(axis(&world, entity), Vec3::NEG_X, 1e-3);
}

#[test]
fn it_rests_across_a_narrow_box_until_its_middle_overhangs() {
    for (aside, stays) in [(0.0, true), (0.12, true), (0.18, false)] {
        let mut world = wakeful();
        add_block(&mut world, at(0.0, -0.5, 0.0), Vec3::new(0.3, 1.0, 5.0));
        let entity = world.create((lying_at(aside, 0.12, 0.0), ROD, RigidBody::default())).unwrap();
        if stays {
            assert_rests(&mut world, entity, Vec3::new(aside, 0.1, 0.0));
        } else {
            run(&mut world, 240);
            assert!(position(&world, entity).y < -1.0);
        }
    }
}

#[test]
fn it_rests_in_the_groove_between_two_capsules_or_two_edges() {
    let height = (0.2f32 * 0.2 - 0.12 * 0.12).sqrt();
    let mut world = wakeful();
    for z in [-0.12, 0.12] {
        world.create((lying_at(0.0, 0.0, z), ROD, Collider::default())).unwrap();
    }
    let entity = world.create((lying_at(0.4, 0.2, 0.0), ROD, RigidBody::default())).unwrap();
    assert_rests(&mut world, entity, Vec3::new(0.4, height, 0.0));

    let mut world = wakeful();
    for z in [-0.56, 0.56] {
        add_block(&mut world, at(0.0, -0.5, z), Vec3::new(5.0, 1.0, 1.0));
    }
    let entity = world.create((lying_at(0.0, 0.1, 0.0), ROD, RigidBody::default())).unwrap();
    assert_rests(&mut world, entity, Vec3::Y * 0.08);
}

#[test]
fn it_rolls_down_a_slope_as_its_inertia_says() {
    for Capsule { radius, length } in [ROD, PERSON, Capsule { length: 0.0, ..ROD }] {
        let (mut world, slope) = (wakeful(), 0.2f32);
        let gravity = Vec3::new(0.0, -slope.cos(), slope.sin()) * G;
        world.insert_resource(Physics { gravity, ..Physics::default() }).unwrap();
        add_floor(&mut world);
        let parts = (lying_at(0.0, radius, 0.0), Capsule { radius, length }, RigidBody::default());
        let entity = world.create(parts).unwrap();
        run(&mut world, 120);
        let (cylinder, ball) = (PI * length, 4.0 / 3.0 * PI * radius);
        let inertia = (cylinder / 2.0 + ball * 2.0 / 5.0) / (cylinder + ball);
        let speed = 2.0 * gravity.z / (1.0 + inertia);
        assert_near(body(&world, entity).linear_velocity, Vec3::Z * speed, 0.005 * speed);
        assert_near(body(&world, entity).angular_velocity * radius, Vec3::X * speed, 0.01 * speed);
    }
}

#[test]
fn a_fast_one_does_not_pass_through_a_thin_wall() {
    for turn in [0.0, FRAC_PI_4, FRAC_PI_2] {
        let mut world = empty();
        add_block(&mut world, at(10.0, 0.0, 0.0), Vec3::new(0.02, 500.0, 500.0));
        let thrown = RigidBody { linear_velocity: Vec3::X * 150.0, ..RigidBody::default() };
        let place = Transform { rotation: Quat::from_rotation_z(turn), ..Transform::default() };
        let entity = world.create((place, ROD, thrown)).unwrap();
        run(&mut world, 30);
        assert!(position(&world, entity).x < 9.9, "{turn}");
    }
}

fn mixed_pile() -> World {
    let (mut world, mut random) = (empty(), Random::keyed(&[3]));
    add_floor(&mut world);
    for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        add_block(&mut world, Transform::at(side * 2.0), 40.0 - side.abs() * 39.0);
    }
    for index in 0..120 {
        let cell = Vec3::new((index % 2) as f32, (index / 4) as f32, (index / 2 % 2) as f32);
        let place = Transform {
            rotation: Quat::from_scaled_axis(point_in(&mut random, 3.0)),
            ..Transform::at(cell * 1.3 + Vec3::new(-0.65, 0.7, -0.65))
        };
        let made = match index % 5 {
            0 => world.create((place, Sphere { radius: 0.3 }, RigidBody::default())),
            1 => world.create((place, Cuboid { size: Vec3::splat(0.6) }, RigidBody::default())),
            _ => world.create((place, Capsule { radius: 0.2, length: 0.8 }, RigidBody::default())),
        };
        made.unwrap();
    }
    world
}

#[test]
fn a_pile_of_all_three_shapes_settles() {
    let mut world = mixed_pile();
    run(&mut world, 1200);
    for (_, (place, body)) in world.query::<(&Transform, &RigidBody)>().unwrap() {
        assert_eq!(body.linear_velocity, Vec3::ZERO);
        let is_in_pit = place.position.abs().cmplt(Vec3::new(1.31, 5.0, 1.31)).all();
        assert!(body.kind == BodyKind::Fixed || is_in_pit && place.position.y > 0.19);
    }
    assert!(contacts(&world).iter().all(|it| it.depth < 0.02));
}

#[test]
fn a_pile_has_one_future_on_any_threads_and_across_saves() {
    let mut world = mixed_pile();
    let mut twin = world.clone();
    on_threads(1, || run(&mut world, 200));
    for _ in 0..20 {
        on_threads(3, || run(&mut twin, 10));
        twin = reloaded(&twin);
    }
    assert_eq!(twin.hash(), world.hash());
}

#[test]
fn a_mover_stops_at_each_shape_where_its_surface_says() {
    type Add = fn(&mut World) -> Result<EntityId>;
    let obstacles: [Add; 3] = [
        |it| it.create((at(5.5, 0.3, 0.0), Sphere::default(), Collider::default())),
        |it| it.create((at(5.5, 0.3, 0.0), Cuboid::default(), Collider::default())),
        |it| it.create((at(5.5, 0.3, 0.0), Capsule::default(), Collider::default())),
    ];
    for (add, speed) in obstacles.into_iter().flat_map(|add| [(add, 4.0), (add, 200.0)]) {
        let mut world = empty();
        add(&mut world).unwrap();
        let parts = (PERSON, Collider::default(), coasting(Vec3::X * speed));
        let mover = world.create(parts).unwrap();
        run(&mut world, 90);
        assert_near(position(&world, mover), Vec3::X * 4.75, 2e-3);
        let [contact] = contacts(&world)[..] else { panic!("{:?}", contacts(&world)) };
        assert_near(contact.normal.into(), Vec3::NEG_X, 1e-3);
        assert_near(contact.point.into(), Vec3::new(5.0, 0.25, 0.0), 0.06);
    }
}

#[test]
fn movers_that_overlap_part_within_a_flat_world() {
    let crossed = Transform { rotation: Quat::from_rotation_x(FRAC_PI_2), ..at(0.8, 0.0, 0.0) };
    for places in [[at(0.0, 0.0, 0.0); 2], [lying_at(0.0, 0.0, 0.0), crossed]] {
        let mut world = empty();
        let max = Vec3::new(9.0, 0.0, 9.0);
        world.insert_resource(Bounds { min: -max, max, mode: BoundsMode::Clamp }).unwrap();
        let [a, b] = places.map(|place| {
            world.create((place, ROD, Collider::default(), Motion::default())).unwrap()
        });
        run(&mut world, 10);
        let expected = if places[0] == places[1] { 0.2 } else { 1.2 };
        assert_near((position(&world, b) - position(&world, a)).abs(), Vec3::X * expected, 1e-3);
    }
}

#[test]
fn a_sensor_has_round_ends_and_an_aabb_has_corners() {
    for (kind, expected) in [(ColliderKind::Shape, 1), (ColliderKind::Aabb, 2)] {
        let mut world = empty();
        let sensor = Collider { kind, sensor: true, ..Collider::default() };
        let sensor = world.create((Capsule::default(), sensor)).unwrap();
        for place in [at(0.0, 1.0, 0.0), at(0.48, 0.98, 0.48), at(0.0, 1.1, 0.0)] {
            let parts = (place, Sphere { radius: 0.03 }, Collider::default(), Motion::default());
            world.create(parts).unwrap();
        }
        run(&mut world, 1);
        assert_eq!(contacts_of(&world, sensor), expected);
    }
}

#[test]
fn rays_meet_its_side_and_its_ends_at_its_scale() {
    let mut world = empty();
    let place = Transform { scale: Vec3::splat(2.0), ..lying_at(0.0, 0.0, 0.0) };
    world.create((place, Capsule::default(), Collider::default())).unwrap();
    let distance = |origin, direction| {
        world.raycast(origin, direction, f32::INFINITY, !0).unwrap().map(|hit| hit.distance)
    };
    let cases = [
        (Vec3::new(0.9, 5.0, 0.0), Vec3::NEG_Y, 4.0),
        (Vec3::new(1.6, 5.0, 0.0), Vec3::NEG_Y, 4.2),
        (Vec3::new(-5.0, 0.0, 0.0), Vec3::X, 3.0),
    ];
    for (origin, direction, expected) in cases {
        assert!((distance(origin, direction).unwrap() - expected).abs() < 1e-5, "{origin}");
    }
    assert_eq!(distance(Vec3::new(1.8, 5.0, 0.8), Vec3::NEG_Y), None);
}

#[test]
fn only_one_that_does_not_collide_may_be_stretched() {
    let mut world = empty();
    let stretched = Transform { scale: Vec3::new(1.0, 2.0, 1.0), ..Transform::default() };
    let (drawn, solid) = (world.create((stretched, ROD)), world.create((ROD, RigidBody::fixed())));
    let refusals = [
        world.create((stretched, ROD, Collider::default())).map(drop),
        world.insert(drawn.unwrap(), RigidBody::default()),
        world.insert(solid.unwrap(), stretched),
    ];
    for refusal in refusals {
        assert!(refusal.unwrap_err().message.contains("Capsule needs a uniform scale"));
    }
    assert!(world.create(Capsule { length: -1.0, ..ROD }).is_err());
    assert!(world.create((ROD, Sphere::default())).unwrap_err().message.contains("both"));
}

#[test]
fn a_model_keeps_a_capsule_of_its_own() {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
    struct Capsule {
        crew: u32,
    }

    let mut catalog = Catalog::builtin();
    catalog.component::<Capsule>();
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    let own = json!({"Capsule": {"crew": 3}, "Sphere": {}, "RigidBody": {}});
    let own = world.state_mut().spawn(own.as_object().unwrap()).unwrap();
    let builtin = world.create((at(9.0, 0.0, 0.0), ROD, RigidBody::default())).unwrap();
    run(&mut world, 2);
    let world = reloaded(&world);
    assert_eq!(world.component(own), Ok(Capsule { crew: 3 }));
    assert_eq!(world.state().get(builtin).unwrap().to_json()["throng::Capsule"]["length"], 2.0);
}
