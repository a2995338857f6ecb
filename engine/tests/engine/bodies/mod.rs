//! Rigid bodies, and the scenes that their tests share.

mod bounces;
mod contacts;
mod determinism;
mod extremes;
mod joint_edits;
mod joints;
mod mechanics;
mod pushing;
mod rules;

mod seams;
mod sleep;
mod stacks;

use crate::support::*;
use throng::*;

const G: f32 = 9.81;

fn weightless() -> World {
    let mut world = empty();
    set_gravity(&mut world, Vec3::ZERO);
    world
}

fn set_gravity(world: &mut World, gravity: Vec3) {
    world.insert_resource(Physics { gravity, ..world.get_resource().unwrap() }).unwrap();
}

/// With a fixed floor, whose top is at y = 0.
fn floored() -> (World, EntityId) {
    let mut world = empty();
    let size = Vec3::new(200.0, 1.0, 200.0);
    let floor = world.create((at(0.0, -0.5, 0.0), Cuboid { size }, RigidBody::fixed())).unwrap();
    (world, floor)
}

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::at(Vec3::new(x, y, z))
}

fn thrown(linear_velocity: Vec3) -> RigidBody {
    RigidBody { linear_velocity, ..RigidBody::default() }
}

fn kinematic(linear_velocity: Vec3) -> RigidBody {
    RigidBody { kind: BodyKind::Kinematic, ..thrown(linear_velocity) }
}

fn add_cube(world: &mut World, place: Transform, body: RigidBody) -> EntityId {
    world.create((place, Cuboid::default(), body)).unwrap()
}

fn add_ball(world: &mut World, place: Transform, body: RigidBody) -> EntityId {
    world.create((place, Sphere::default(), body)).unwrap()
}

fn body(world: &World, entity: EntityId) -> RigidBody {
    world.component(entity).unwrap()
}

fn rotation(world: &World, entity: EntityId) -> Quat {
    world.component::<Transform>(entity).unwrap().rotation
}

fn any_rotation(random: &mut Random) -> Quat {
    Quat::from_array(std::array::from_fn(|_| random.normal() as f32)).normalize()
}

fn dynamic_bodies(world: &World) -> Vec<EntityId> {
    let is_dynamic = |it: RigidBody| it.kind == BodyKind::Dynamic;
    world.entities().filter(|it| world.component(*it).is_ok_and(is_dynamic)).collect()
}

/// Runs a tick, and says whether it had no body to solve for.
fn sleeps_through_a_tick(world: &mut World) -> bool {
    run(world, 1);
    world.timings().iter().all(|it| it.name != "body solver" || it.last_ms == 0.0)
}

#[track_caller]
fn assert_close(actual: f32, expected: f32, tolerance: f32) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

fn ball(world: &mut World, position: Vec3, radius: f32, body: RigidBody) -> EntityId {
    world.create((Transform::at(position), Sphere { radius }, body)).unwrap()
}

fn cuboid(world: &mut World, position: Vec3, size: Vec3, body: RigidBody) -> EntityId {
    world.create((Transform::at(position), Cuboid { size }, body)).unwrap()
}

fn smooth(body: RigidBody) -> RigidBody {
    RigidBody { friction: 0.0, ..body }
}

fn elastic(body: RigidBody) -> RigidBody {
    RigidBody { restitution: 1.0, ..smooth(body) }
}

/// The most that `measure` gives after any of so many ticks.
fn greatest(world: &mut World, ticks: usize, mut measure: impl FnMut(&World) -> f32) -> f32 {
    let each = (0..ticks).map(|_| {
        run(world, 1);
        measure(world)
    });
    each.fold(f32::MIN, f32::max)
}

fn join(world: &mut World, joint: Joint) -> EntityId {
    world.create((joint,)).unwrap()
}

/// How far apart a joint's two anchors are.
fn anchor_gap(world: &World, joint: EntityId) -> f32 {
    let Joint { a, b, anchor_a, anchor_b, .. } = world.component(joint).unwrap();
    let anchor = |body, anchor| position(world, body) + rotation(world, body) * anchor;
    anchor(a, anchor_a).distance(b.map_or(anchor_b, |b| anchor(b, anchor_b)))
}
