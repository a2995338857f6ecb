//! The default mask has every layer.

use crate::support::*;
use throng::*;

#[test]
fn a_wall_on_any_layer_stops_movers_bodies_and_rays() {
    for layer in [1, 1 << 15, 1 << 16, 1 << 31] {
        let mut world = empty();
        let size = Vec3::new(1.0, 100.0, 100.0);
        let collider = Collider { layer, ..Collider::default() };
        let wall = world.create((Transform::at(Vec3::X * 3.0), Cuboid { size }, collider)).unwrap();
        let ball = |z: f32| (Transform::at(Vec3::Z * z), Sphere::default());
        let [mover, body, bare_body] = [0.0, 5.0, 10.0].map(|z| world.create(ball(z)).unwrap());
        world.insert(mover, coasting(Vec3::X * 5.0)).unwrap();
        for entity in [mover, body] {
            world.insert(entity, Collider::default()).unwrap();
        }
        for entity in [body, bare_body] {
            let thrown = RigidBody { linear_velocity: Vec3::X * 5.0, ..RigidBody::default() };
            world.insert(entity, thrown).unwrap();
        }
        run(&mut world, 60);
        for entity in [mover, body, bare_body] {
            assert!((position(&world, entity).x - 2.0).abs() < 0.05, "{entity} on layer {layer}");
        }
        let hit = world.raycast(Vec3::NEG_Z * 5.0, Vec3::X, 9.0, Collider::default().mask);
        assert_eq!(hit.unwrap().map(|it| it.entity), Some(wall));
    }
}

#[test]
fn a_save_keeps_the_mask_that_it_holds() {
    let mut world = empty();
    let narrow = Collider { mask: 0xffff, ..Collider::default() };
    let entity = world.create((Sphere::default(), narrow)).unwrap();
    assert_eq!(reloaded(&world).component(entity), Ok(narrow));
}
