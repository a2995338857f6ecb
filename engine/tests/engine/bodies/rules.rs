//! Each rule that involves a body refuses with `invalid`, and changes nothing.

use super::*;
use serde_json::{Value, json};

fn spawn(world: &mut World, components: &Value) -> Result<EntityId> {
    world.state_mut().spawn(components.as_object().unwrap())
}

#[track_caller]
fn assert_refused<T>(
    world: &mut World,
    complaint: &str,
    edit: impl FnOnce(&mut World) -> Result<T>,
) {
    let before = world.hash();
    let error = edit(world).err().unwrap_or_else(|| panic!("{complaint}: it was accepted"));
    assert!(error.code == ErrorCode::Invalid && error.message.contains(complaint), "{error}");
    assert_eq!(world.hash(), before);
}

#[test]
fn a_body_that_breaks_a_rule_is_not_made() {
    let with_body = |body| json!({"Box": {}, "RigidBody": body});
    for (components, complaint) in [
        (json!({"Transform": {}, "RigidBody": {}}), "needs a Sphere, a Box or a Capsule"),
        (json!({"Box": {}, "RigidBody": {}, "Motion": {}}), "both"),
        (json!({"Box": {}, "RigidBody": {}, "Boid": {}}), "both"),
        (json!({"Sphere": {}, "RigidBody": {}, "Transform": {"scale": [1, 2, 1]}}), "uniform"),
        (json!({"Box": {}, "Force": {}}), "dynamic"),
        (json!({"Box": {}, "RigidBody": {"kind": "fixed"}, "Force": {}}), "dynamic"),
        (json!({"Box": {}, "RigidBody": {"kind": "kinematic"}, "Impulse": {}}), "dynamic"),
        (with_body(json!({"kind": "fixed", "linear_velocity": [1, 0, 0]})), "no velocity"),
        (with_body(json!({"kind": "fixed", "angular_velocity": [1, 0, 0]})), "no velocity"),
        (with_body(json!({"mass": 0})), "mass"),
        (with_body(json!({"friction": -1})), "friction"),
        (with_body(json!({"restitution": 1.5})), "restitution"),
        (with_body(json!({"linear_damping": -1})), "linear_damping"),
        (with_body(json!({"linear_velocity": [1e39, 0, 0]})), "linear_velocity"),
    ] {
        assert_refused(&mut empty(), complaint, |world| spawn(world, &components));
    }
}

#[test]
fn an_edit_that_breaks_a_rule_is_not_made() {
    let mut world = empty();
    let ball = spawn(&mut world, &json!({"Sphere": {}, "RigidBody": {}, "Force": {}})).unwrap();
    for (component, value, complaint) in [
        ("Transform", json!({"position": [0, 1, 0]}), "teleport"),
        ("Transform", json!({"rotation": [0, 1, 0]}), "teleport"),
        ("Transform", json!({"scale": [1, 1, 2]}), "uniform"),
        ("RigidBody", json!({"kind": "kinematic"}), "dynamic"),
        ("Motion", json!({}), "both"),
        ("Box", json!({}), "both"),
    ] {
        assert_refused(&mut world, complaint, |world| {
            world.state_mut().set(ball, component, &value, false)
        });
    }
    for (component, complaint) in
        [("RigidBody", "dynamic"), ("Sphere", "needs a Sphere"), ("Transform", "must stay")]
    {
        assert_refused(&mut world, complaint, |world| world.state_mut().remove(ball, component));
    }
    assert_refused(&mut world, "teleport", |world| {
        world.update_all(|it: &mut Transform| it.position.x += 1.0)
    });
    assert_refused(&mut world, "substeps", |world| {
        world.state_mut().set_resource("Physics", &json!({"substeps": 0}))
    });
}

#[test]
fn a_dynamic_body_may_be_teleported_or_scaled() {
    let mut world = weightless();
    let cube = add_cube(&mut world, Transform::default(), thrown(Vec3::X * 60.0));
    world.state_mut().set(cube, "Transform", &json!({"scale": [1, 2, 3]}), false).unwrap();
    world.state_mut().set(cube, "Transform", &json!({"position": [0, 7, 0]}), true).unwrap();
    run(&mut world, 1);
    assert_near(position(&world, cube), Vec3::new(1.0, 7.0, 0.0), 1e-5);
}

#[test]
fn a_body_that_becomes_fixed_stops() {
    let mut world = empty();
    let cube = add_cube(&mut world, Transform::default(), thrown(Vec3::X));
    run(&mut world, 10);
    world.state_mut().set(cube, "RigidBody", &json!({"kind": "fixed"}), false).unwrap();
    let before = world.hash();
    run(&mut world, 10);
    assert_eq!((body(&world, cube), world.hash()), (RigidBody::fixed(), before));
}

#[test]
fn a_pose_that_is_read_and_written_back_is_no_teleport() {
    let mut world = weightless();
    let spinning = RigidBody { angular_velocity: Vec3::new(1.0, 2.0, 3.0), ..RigidBody::default() };
    let cube = add_cube(&mut world, at(0.0, 0.0, 0.0), spinning);
    for _ in 0..20 {
        run(&mut world, 1);
        let (before, read) = (world.hash(), world.state().get(cube).unwrap().to_json());
        world.state_mut().set(cube, "Transform", &read["Transform"], false).unwrap();
        assert_eq!(world.hash(), before);
    }
}
