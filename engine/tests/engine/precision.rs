//! Colliders that are too small for how far from the origin they are.

use crate::support::*;
use throng::*;

/// Along z, floats are 0.5 m apart here.
const ON_MAP: Transform = Transform::at(Vec3::new(500_000.0, 0.0, 4_600_000.0));
const TINY: Sphere = Sphere { radius: 0.01 };

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>) {
    let message = result.unwrap_err().message;
    assert!(message.contains("steps of 0.5 m") && message.contains("move the origin"), "{message}");
}

#[test]
fn a_new_collider_must_not_be_much_smaller_than_a_step() {
    let (mut world, solid) = (empty(), Collider::default());
    let aabb = Collider { kind: ColliderKind::Aabb, ..solid };
    let shrunk = Transform { scale: Vec3::splat(0.02), ..ON_MAP };
    assert_refused(world.create((ON_MAP, TINY, solid)));
    assert_refused(world.create((ON_MAP, TINY, RigidBody::default())));
    assert_refused(world.create((shrunk, Cuboid::default(), solid)));
    assert_refused(world.create((shrunk, Capsule::default(), solid)));
    assert_refused(world.create((shrunk, aabb)));
    assert_refused(world.create((ON_MAP, Model { scale: 0.02, ..Model::default() }, aabb)));
    assert_refused(world.create_many(100, |place, _| {
        (if place == 70 { ON_MAP } else { Transform::default() }, TINY, solid)
    }));
    assert_eq!(world.len(), 0);

    for radius in [0.5, 0.2] {
        world.create((ON_MAP, Sphere { radius }, solid, Motion::default())).unwrap();
    }
    world.create((ON_MAP, Cuboid { size: Vec3::new(9.0, 0.01, 9.0) }, solid)).unwrap();
    world.create((ON_MAP, Capsule { radius: 0.01, length: 2.0 }, solid)).unwrap();
    world.create((ON_MAP, TINY, Motion::default())).unwrap();
    world.create((Transform::at(Vec3::Z * 1e5), TINY, solid)).unwrap();
}

#[test]
fn no_edit_makes_one_too_small() {
    let (mut world, solid) = (empty(), Collider::default());
    let near = world.create((TINY, solid)).unwrap();
    let body = world.create((TINY, RigidBody::default())).unwrap();
    let large = world.create((ON_MAP, Sphere::default(), solid)).unwrap();
    let drawn = world.create((ON_MAP, TINY)).unwrap();
    let (model, aabb) =
        (Model { scale: 0.02, ..Model::default() }, Collider { kind: ColliderKind::Aabb, ..solid });
    let boxed = world.create((ON_MAP, Cuboid::default(), model, aabb)).unwrap();
    let before = world.hash();
    assert_refused(world.insert(near, ON_MAP));
    assert_refused(world.teleport(body, ON_MAP));
    assert_refused(world.update(large, |it: &mut Transform| it.scale = Vec3::splat(0.01)));
    assert_refused(world.update_all(|it: &mut Sphere| *it = TINY));
    assert_refused(world.insert(drawn, solid));
    assert_refused(world.insert(drawn, RigidBody::fixed()));
    assert_refused(world.remove::<Cuboid>(boxed));
    assert_eq!(world.hash(), before);
}

#[test]
fn one_that_travels_there_still_ticks_loads_and_takes_edits() {
    let mut catalog = Catalog::builtin();
    catalog.system("carry", |tick| {
        tick.for_each::<(&mut Transform, &Tag)>(|_, (place, _)| *place = ON_MAP)
    });
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    let carried = world.create((TINY, Collider::default(), Tag::default())).unwrap();
    let flown = world.create((TINY, Collider::default(), coasting(Vec3::Z * 4.6e6))).unwrap();
    run(&mut world, 60);
    let mut world = reloaded(&world);
    for entity in [carried, flown] {
        assert!(position(&world, entity).z > 4.5e6);
        world.insert(entity, Material::default()).unwrap();
        world.update(entity, |it: &mut Collider| it.layer = 2).unwrap();
        world
            .update(entity, |it: &mut Transform| it.rotation = Quat::from_rotation_y(1.0))
            .unwrap();
        world.update(entity, |it: &mut Transform| it.position.z -= 1000.0).unwrap();
    }
    run(&mut world, 1);
}
