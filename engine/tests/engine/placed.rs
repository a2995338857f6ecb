//! Colliders that a model moves: by a velocity of its own, or by writing their poses.

use crate::support::*;
use throng::internal::Boid;
use throng::*;

#[derive(Clone, Copy, Default, Reflect)]
struct Cart {
    load: f32,
    velocity: Vec3,
}

/// A world whose system puts each `Cart` a tick's travel further on, at once or by a deferred edit.
fn yard(defers: bool) -> World {
    let mut catalog = Catalog::new();
    catalog.component::<Cart>().system("haul", move |tick| {
        tick.for_each::<(&mut Transform, &Cart)>(|entity, (transform, cart)| {
            let (id, moved) = (entity.id(), Transform::at(transform.position + cart.velocity * DT));
            match defers {
                true if moved != *transform => entity.defer(move |world| world.insert(id, moved)),
                _ => *transform = moved,
            }
        })
    });
    watched(World::new(catalog, &Setup::new("empty")).unwrap())
}

fn cart(world: &mut World, at: Vec3, velocity: Vec3) -> EntityId {
    let cart = Cart { load: 1.0, velocity };
    world.create((Transform::at(at), Sphere::default(), Collider::default(), cart)).unwrap()
}

#[test]
fn a_boid_stops_at_a_wall_with_an_event() {
    for (speed, size) in [(5.0, 1.0), (15.0, 0.1)] {
        let mut world = watched(empty());
        let wall = slab(&mut world, Vec3::X * 5.025, Vec3::new(0.05, 100.0, 100.0));
        let flier = (
            Sphere { radius: size / 2.0 },
            Collider::default(),
            Boid { velocity: Vec3::X * speed },
        );
        let boid = world.create(flier).unwrap();
        run(&mut world, 120);
        assert_near(position(&world, boid), Vec3::X * (5.0 - size / 2.0), 1e-3);
        assert_eq!(started(&mut world), [(wall, boid)]);
    }
}

#[test]
fn a_models_own_velocity_slides_and_is_shared_as_a_movers_is() {
    let mut catalog = Catalog::new();
    catalog.component::<Cart>().move_by("Cart.velocity");
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    slab(&mut world, Vec3::NEG_Y, Vec3::new(100.0, 1.0, 100.0));
    let carts = [(0.0, Vec3::new(4.0, -1.0, 0.0)), (2.0, Vec3::ZERO)]
        .map(|(x, it)| cart(&mut world, Vec3::X * x, it));
    world.update(carts[0], |it: &mut Transform| it.rotation = Quat::from_rotation_z(1.0)).unwrap();
    run(&mut world, 60);
    for (entity, x) in carts.into_iter().zip([2.5, 3.5]) {
        let Cart { load, velocity } = world.component(entity).unwrap();
        assert_near(position(&world, entity), Vec3::X * x, 2e-3);
        assert_near(velocity, Vec3::X * 2.0, 1e-3);
        assert_eq!(load, 1.0);
    }
}

#[test]
fn only_a_models_own_vector_can_move_an_entity() {
    for path in ["Cart.load", "Transform.position", "Box.size"] {
        let error = Catalog::new().component::<Cart>().move_by(path).check().unwrap_err();
        assert!(error.message.contains(path), "{error}");
    }
}

#[test]
fn a_collider_that_a_system_moves_reports_all_that_it_passes_through() {
    for defers in [false, true] {
        let mut world = yard(defers);
        let moved = cart(&mut world, Vec3::ZERO, Vec3::X * 6.0);
        let wall = slab(&mut world, Vec3::X * 2.0, Vec3::ONE);
        // These two overlap, and no system has brought them together.
        let parked = cart(&mut world, Vec3::X * 2.5, Vec3::ZERO);
        let bodies = [(4.0, BodyKind::Fixed), (6.0, BodyKind::Kinematic)].map(|(x, kind)| {
            let body = RigidBody { kind, ..RigidBody::default() };
            world.create((Transform::at(Vec3::X * x), Cuboid::default(), body)).unwrap()
        });
        let oncoming = cart(&mut world, Vec3::X * 18.0, Vec3::X * -6.0);
        for _ in 0..100 {
            run(&mut world, 1);
            assert!(pairs(&world).is_sorted_by(|a, b| a < b), "a pair is there twice");
        }
        let met = [wall, parked, bodies[0], bodies[1], oncoming].map(|it| (moved, it));
        assert_eq!(started(&mut world), met);
        assert_near(position(&world, moved), Vec3::X * 10.0, 1e-4);
        assert_eq!(world.contact_count(), 0);
    }
}

#[test]
fn a_collider_that_a_system_moves_outside_the_bounds_meets_nothing_inside() {
    let mut world = yard(false);
    world.insert_resource(bounded(Vec3::splat(9.0)).get_resource::<Bounds>().unwrap()).unwrap();
    slab(&mut world, Vec3::ZERO, Vec3::splat(2.0));
    cart(&mut world, Vec3::X * 18.0, Vec3::X);
    run(&mut world, 1);
    assert_eq!(world.contact_count(), 0);
}

#[test]
fn a_contact_that_a_system_made_lasts_until_the_two_part() {
    let partings: [fn(&mut World, EntityId); 3] = [
        |world, wall| assert!(world.despawn(wall)),
        |world, wall| world.insert(wall, Transform::at(Vec3::Y * 5.0)).unwrap(),
        |world, wall| world.update(wall, |it: &mut Collider| it.mask = 2).unwrap(),
    ];
    for part in partings {
        let mut world = yard(false);
        world
            .insert_resource(Bounds {
                min: Vec3::splat(-9.0),
                max: Vec3::splat(9.0),
                ..Bounds::default()
            })
            .unwrap();
        let moved = cart(&mut world, Vec3::X * 7.8, Vec3::X);
        let wall = slab(&mut world, Vec3::X * -8.5, Vec3::ONE);
        run(&mut world, 60);
        let made = contacts(&world);
        assert!((made[0].depth - 0.3).abs() < 1e-4);
        world.insert(moved, Cart::default()).unwrap();
        for _ in 0..2 {
            run(&mut world, 3);
            assert_eq!(contacts(&world), made);
            world = reloaded(&world);
        }
        part(&mut world, wall);
        run(&mut world, 1);
        assert_eq!(world.contact_count(), 0);
    }
}
