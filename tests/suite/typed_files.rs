//! Scenes and prefabs as people type them.

use serde_json::json;

use crate::harness::*;

const CLEAN: &str = r##"{
  "version": 1,
  "resources": {
    "Bounds": {"min": [-9, -9, 0], "max": [9, 9, 0], "mode": "clamp"},
    "Physics": {
      "sleep": false
    }
  },
  "entities": [
    {
      "components": {
        "Tag": "0.5 // stays # text,]",
        "Sphere": {
          "radius": 0.25
        },
        "RigidBody": {"linear_velocity": [0, 2, 0]},
        "Material": {"color": "#ff0000"},
        "Transform": {
          "position": [1, 0, 0],
          "rotation": [0, 1.5, 0]
        }
      }
    },
    {
      "count": 4,
      "components": {
        "Box": {"size": [1, 3, 1]},
        "Boid": {"velocity": {"$uniform": [[-1, 0, 0], [1, 0, 0]]}},
        "Unit": {"hp": {"$normal": [5, 2]}},
        "Transform": {"position": {"$grid": {"origin": 0, "step": [2, 0, 0], "counts": [4, 1, 1]}}}
      }
    },
    {
      "components": ["HasPose", "HasMotion", "HasCollision"],
      "data": {
        "drag_coefficient": 2,
        "collider_kind": "AABB",
        "pose": [[1, 0, 0, 8], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
      }
    }
  ]
}"##;

fn run(sandbox: &Sandbox, scene: &str) -> Finished {
    sandbox.write("scene.json", scene);
    sandbox.run("run scene.json --ticks 0 --json")
}

#[test]
fn a_scene_as_it_is_typed_opens_as_the_clean_one_does() {
    let sandbox = Sandbox::new();
    let (clean, mut all) = (run(&sandbox, CLEAN).last_line()["hash"].take(), CLEAN.to_owned());
    for (from, to) in [
        ("{\n  \"version\": 1,", "// Mine.\n{ /* two\nlines */ \"Version\": \"1\", # and\n"),
        ("false\n", "\"False\",\n"),
        ("\n  ]\n}", ",\n  ],\n  \"$comment\": \"the end\",\n}"),
        ("\"entities\"", "\"Entities\""),
        ("\"Bounds\": {", "\"$comment\": 1, \"bounds\": {\"$comment\": [],"),
        ("\"clamp\"", "\"Clamp\""),
        ("\"Sphere\"", "\"$comment\": \"a ball\", \"sphere\""),
        ("\"radius\": 0.25", "\"Radius\": \"0.25\""),
        ("\"RigidBody\": {\"linear_velocity\"", "\"rigid_body\": {\"linearVelocity\""),
        ("\"#ff0000\"", "\"red\""),
        ("\"position\": [1, 0, 0]", "\"position\": {\"x\": 1}"),
        ("[0, 1.5, 0]", "{\"Y\": \" 1.5 \"}"),
        ("[1, 3, 1]", "{\"y\": 3}"),
        ("\"count\": 4", "\"$comment\": \"boxes\", \"Count\": \"4\""),
        ("[[-1, 0, 0], [1, 0, 0]]", "[{\"x\": -1}, [\"+1\", \"0\", 0]], \"$comment\": 0"),
        ("\"$normal\": [5, 2]", "\"$Normal\": [\"5\", \"2e0\"]"),
        ("[2, 0, 0], \"counts\": [4, 1, 1]", "{\"x\": 2}, \"Counts\": {\"x\": 4}"),
        ("\"drag_coefficient\": 2", "\"Drag_Coefficient\": \"2\""),
        ("HasPose", "has_pose"),
        ("AABB", "aabb"),
        ("0, 8]", "0, \"8\"]"),
    ] {
        assert!(all.contains(from), "{from}");
        assert_eq!(run(&sandbox, &CLEAN.replace(from, to)).last_line()["hash"], clean, "{to}");
        all = all.replace(from, to);
    }
    assert_eq!(run(&sandbox, &all).last_line()["hash"], clean);
}

#[test]
fn an_error_gives_the_line_of_its_own_field() {
    let sandbox = Sandbox::new();
    for (from, to, line, cause) in [
        ("false", "7", 6, "Physics.sleep"),
        ("0.25", "-1", 14, "Sphere.radius"),
        ("0.25", "\"0,25\"", 14, "expected a number"),
        ("0.25", "\"NaN\"", 14, "expected a number"),
        ("\"radius\"", "\"raduis\"", 14, "did you mean \"radius\""),
        ("\"radius\": 0.25", "\"RADIUS\": -1", 14, "Sphere.radius"),
        ("\"radius\": 0.25", "\"radius\": 1, \"Radius\": 2", 14, "given twice"),
        ("\"Material\"", "\"Matrial\"", 17, "did you mean \"Material\""),
        ("#ff0000", "#ff000080", 17, "opaque"),
        ("#ff0000", "bed", 17, "colour"),
        ("\"radius\": 0.25", "\"$grid\": {\"counts\": {\"radius\": {\"x\": 1}}}", 14, "Sphere"),
        ("[0, 1.5, 0]", "[0,\n\ntrue, 0]", 22, "Transform.rotation.1"),
        ("[0, 1.5, 0]", "{\"yaw\": 1}", 20, "unknown axis"),
        ("[5, 2]", "[5, -2]", 29, "deviation"),
        ("\"count\": 4", "\"count\": \"four\"", 25, "count"),
        ("\"drag_coefficient\": 2", "\"drag_coefficient\": 99", 36, "drag_coefficient"),
    ] {
        for (comment, lines) in [("", 0), ("/* a\nb\n*/", 2)] {
            let refused = run(&sandbox, &format!("{comment}{}", CLEAN.replace(from, to)));
            refused.failed(1, cause);
            refused.failed(1, &format!("scene.json: line {}: ", line + lines));
        }
    }
}

#[test]
fn a_prefab_is_read_as_a_scene_is() {
    let (server, mut client) = paused();
    let typed =
        "// A ball.\n{\"components\": {\n\"sphere\": {\n\"Radius\": \"2\",},}, \"$comment\": 1}";
    let spawn = json!({"path": "ball.json", "at": [0, 0]});
    server.sandbox.write("assets/ball.json", typed);
    client.call("prefab.spawn", spawn.clone());
    assert_holds(&client.entity(0), json!({"Sphere": {"radius": 2}}));
    server.sandbox.write("assets/ball.json", typed.replace('2', "-2"));
    client.refused_whole("prefab.spawn", spawn, "invalid", "line 4: Sphere.radius");
}

#[test]
fn a_slip_in_a_key_that_marks_a_scene_gets_its_line_and_a_suggestion() {
    for (scene, meant) in [
        ("{\"entities\": [],\n\"resourses\": {}}", "resources"),
        ("{\"entities\": [{\n\"componets\": {}}]}", "components"),
    ] {
        let refused = run(&Sandbox::new(), scene);
        refused.failed(1, "line 2: ");
        refused.failed(1, &format!("did you mean {meant:?}"));
    }
}
