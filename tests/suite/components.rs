//! Components and resources: their defaults, their rules, and edits of one entity.

use serde_json::json;

use crate::harness::*;

#[test]
fn omitted_fields_take_their_defaults() {
    let (_server, mut client) = paused();
    let zero = [0; 3];
    let defaults = [
        json!({
            "Sphere": {"radius": 0.5},
            "Transform": {"position": zero, "rotation": zero, "scale": [1, 1, 1]},
            "Material": {"color": "#cccccc"},
            "Model": {"model_path": "", "texture_path": "", "scale": 1},
            "Motion": {
                "physics_level": 2, "motion_input": vec![0; 6], "hold_input": false, "velocity": vec![0; 6],
                "max_velocities": vec![2; 6], "max_accelerations": vec![10; 6], "drag_coefficient": 3.5,
            },
            "Collider": {"kind": "shape", "layer": 1, "mask": u32::MAX, "sensor": false},
            "Unit": {"team": "Red", "hp": 10},
        }),
        json!({
            "Box": {"size": [1, 1, 1]},
            "RigidBody": {
                "kind": "dynamic", "linear_velocity": zero, "angular_velocity": zero, "mass": 1,
                "friction": 0.5, "restitution": 0, "linear_damping": 0, "angular_damping": 0,
                "gravity_scale": 1,
            },
            "Force": {"vector": zero},
            "Impulse": {"vector": zero},
        }),
        json!({"Capsule": {"radius": 0.5, "length": 1}}),
        json!({"Boid": {"velocity": zero}, "Spinner": {"angle": 0, "speed": 1}, "Counter": {"clicks": 0, "value": 0}}),
    ];
    for expected in defaults {
        let entity = client
            .spawn(expected.as_object().unwrap().keys().map(|name| (name, json!({}))).collect());
        assert_holds(&client.entity(entity), expected);
    }
    let flocking = json!({
        "visual_range": 12, "protected_range": 2, "separation": 20, "alignment": 3, "cohesion": 1.8,
        "min_speed": 5, "max_speed": 15,
    });
    let physics = json!({"gravity": [0, -9.81, 0], "substeps": 4, "sleep": true});
    assert_holds(
        &client.get("resources.list"),
        json!({"Physics": physics, "Bounds": null, "Flocking": flocking}),
    );
}

#[test]
fn an_edit_merges_adds_what_is_missing_and_returns_the_whole_value() {
    let (_server, mut client) = paused();
    let entity = client.spawn(json!({"Unit": {"team": "Blue"}}));
    assert_eq!(client.set(entity, "Unit", json!({"hp": 2.5})), json!({"team": "Blue", "hp": 2.5}));
    assert_eq!(client.set(entity, "Tag", json!("scout")), "scout");
    client.set(entity, "Box", json!({}));
    let listed =
        json!({"entity": entity, "components": client.entity(entity), "other_components": []});
    assert_holds(&client.get("entities.list"), json!({"total": 1, "entities": [listed]}));
    assert_holds(&client.entity(entity), json!({"Tag": "scout", "Transform": {}, "Material": {}}));
    let tag = json!({"entity": entity, "component": "Tag"});
    assert_eq!(client.call("component.remove", tag.clone()), true);
    assert_eq!(client.call("component.remove", tag), false);
}

#[test]
fn a_rotation_reads_back_nearest_zero_and_has_a_quaternion() {
    let (_server, mut client) = paused();
    let entity = client.spawn(json!({"Transform": {"rotation": [0, 2.5, 0]}}));
    assert_near(&client.column("Transform.rotation"), json!([[0, 2.5, 0]]), 1e-5);
    assert_near(
        &client.column("Transform.quaternion"),
        json!([[0, 1.25f64.sin(), 0, 1.25f64.cos()]]),
        1e-6,
    );
    let turned =
        client.set(entity, "Transform", json!({"quaternion": [0.5f64.sin(), 0, 0, 0.5f64.cos()]}));
    assert_near(&turned["rotation"], json!([1, 0, 0]), 1e-5);
    assert_eq!(turned.get("quaternion"), None);
}

#[test]
fn an_entity_that_would_break_a_rule_is_not_made() {
    let (server, mut client) = paused();
    for (components, cause) in [
        (json!({"Sphere": {}, "Box": {}}), "both"),
        (json!({"Sphere": {"radius": 0}}), "Sphere.radius"),
        (json!({"Sphere": {"radius": 2e7}}), "Sphere.radius"),
        (json!({"Box": {"size": [1, 1e-5, 1]}}), "Box.size.1"),
        (json!({"Transform": {"scale": [1, 1, -1]}}), "Transform.scale.2"),
        (json!({"Transform": {"position": [1, 2]}}), "Transform.position"),
        (json!({"Box": {}, "RigidBody": {"mass": 0}}), "RigidBody.mass"),
        (json!({"Motion": {"drag_coefficient": 61}}), "Motion.drag_coefficient"),
        (json!({"Motion": {"physics_level": 1.5}}), "Motion.physics_level"),
        (json!({"Material": {"color": "reddish"}}), "Material.color"),
        (json!({"RigidBody": {}}), "needs a Sphere, a Box or a Capsule"),
        (json!({"Collider": {}}), "needs a Sphere, a Box or a Capsule"),
        (json!({"Sphere": {}, "Collider": {}, "Transform": {"scale": [1, 2, 1]}}), "uniform"),
        (json!({"Force": {}}), "dynamic"),
        (json!({"Box": {}, "RigidBody": {"kind": "kinematic"}, "Impulse": {}}), "dynamic"),
        (json!({"Box": {}, "RigidBody": {"kind": "fixed", "linear_velocity": [1, 0, 0]}}), "fixed"),
        (json!({"Box": {}, "RigidBody": {}, "Motion": {}}), "both"),
        (json!({"Box": {}, "RigidBody": {}, "Boid": {}}), "both"),
        (json!({"Motion": {}, "Boid": {}}), "both"),
    ] {
        client.refused_whole("entity.spawn", json!({"components": components}), "invalid", cause);
        client.refused_whole(
            "entities.spawn",
            json!({"count": 3, "components": components}),
            "invalid",
            cause,
        );
        let scene = json!({"entities": [{"components": components}]});
        server.sandbox.write("assets/bad.json", scene.to_string());
        client.refused_whole("scene.load", json!({"path": "bad.json"}), "invalid", cause);
    }
}

#[test]
fn an_edit_that_would_break_a_rule_is_not_made() {
    let (_server, mut client) = paused();
    let body = json!({"linear_velocity": [1, 0, 0]});
    let entity = client.spawn(json!({"Sphere": {}, "RigidBody": body, "Force": {}}));
    for component in ["Transform", "Material", "Sphere", "RigidBody"] {
        client.refused_whole(
            "component.remove",
            json!({"entity": entity, "component": component}),
            "invalid",
            "",
        );
    }
    let mut moved =
        json!({"entity": entity, "component": "Transform", "value": {"position": [0, 5, 0]}});
    client.refused_whole("component.set", moved.clone(), "invalid", "teleport");
    moved["teleport"] = json!(true);
    assert_holds(&client.call("component.set", moved), json!({"position": [0, 5, 0]}));

    let fixed = json!({"entity": entity, "component": "RigidBody", "value": {"kind": "fixed"}});
    client.refused_whole("component.set", fixed.clone(), "invalid", "Force");
    client.call("component.remove", json!({"entity": entity, "component": "Force"}));
    assert_holds(&client.call("component.set", fixed), json!({"linear_velocity": [0, 0, 0]}));
}

#[test]
fn resources_merge_and_bounds_can_come_and_go() {
    let (_server, mut client) = paused();
    let set = |resource, value| json!({"resource": resource, "value": value});
    let physics = client.call("resource.set", set("Physics", json!({"substeps": 8.0})));
    assert_holds(&physics, json!({"substeps": 8, "sleep": true}));
    assert_eq!(client.call("resource.get", json!({"resource": "Physics"})), physics);
    client.refused_whole("resource.set", set("Physics", json!(null)), "invalid", "Physics");
    client.refused_whole(
        "resource.set",
        set("Bounds", json!({"min": [0, 0, 0]})),
        "invalid",
        "max",
    );
    let bounds =
        client.call("resource.set", set("Bounds", json!({"min": [0, 0, 0], "max": [9, 0, 9]})));
    assert_eq!(bounds["mode"], "wrap");
    assert_eq!(client.call("resource.set", set("Bounds", json!(null))), json!(null));
    assert_eq!(client.call("resource.get", json!({"resource": "Bounds"})), json!(null));
}

#[test]
fn a_mover_steered_every_tick_follows_its_law() {
    let (_server, mut client) = paused();
    let mover = client.spawn(json!({"Transform": {}, "Motion": {}}));
    let (mut velocity, mut position) = (0.0, 0.0);
    for _ in 0..108 {
        client.set(mover, "Motion", json!({"motion_input": [0.5, 0, 0, 0, 0, 0]}));
        client.step(1);
        velocity += (0.5 * 10.0 - 3.5 * velocity) / 60.0;
        position += velocity / 60.0;
    }
    let motion = json!({"motion_input": vec![0; 6], "velocity": [velocity, 0, 0, 0, 0, 0]});
    assert_near(
        &client.entity(mover),
        json!({"Transform": {"position": [position, 0, 0]}, "Motion": motion}),
        1e-4,
    );
}

#[test]
fn the_summary_counts_each_kind_of_entity_and_hides_no_component() {
    let server = Sandbox::rigged().serve("secrets --count 3 --paused");
    let mut client = server.client();
    client.spawn_many(5, json!({"Unit": {}}));
    let summary = client.get("world.summary");
    let kinds = json!([{"components": ["Unit"], "entities": 5}, {"components": ["Tag", "Secret"], "entities": 3}]);
    assert_holds(&summary, json!({"entities": 8, "archetypes": kinds}));
    assert!(!items(&summary["reflected_components"]).contains(&json!("Secret")));
    assert!(items(&summary["reflected_resources"]).contains(&json!("Rig")));
    let listed = client.call("entities.list", json!({"offset": 2, "limit": 1}));
    let third = json!({"entity": 2, "components": {"Tag": "spy"}, "other_components": ["Secret"]});
    assert_eq!(listed, json!({"total": 8, "offset": 2, "entities": [third]}));
}
