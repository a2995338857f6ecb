//! Scenes and prefabs: JSON that people edit.

use std::fs;

use serde_json::json;

use crate::harness::*;

const SCENE: &str = r#"{
  "format": "throng-scene",
  "version": 1,
  "resources": {"Physics": {"substeps": 2}},
  "entities": [
    {"components": {"Tag": "café", "Sphere": {}}},
    {"count": 3, "seed": 5, "components": {"Unit": {"hp": {"$uniform": [1, 9]}}}},
    {"components": ["HasTag"], "data": {"tag": "crate"}},
    {"entity": 4294967296, "components": {"Tag": "named"}}
  ]
}
"#;

fn load(server: &Server, content: impl AsRef<[u8]>) -> Client {
    server.sandbox.write("assets/scene.json", content);
    let mut client = server.client();
    client.call("scene.load", json!({"path": "scene.json"}));
    client
}

#[test]
fn a_scene_makes_its_entities_as_the_same_requests_would() {
    let server = Server::start("swarm --count 20 --paused");
    server.client().step(3);
    let mut client = load(&server, SCENE);
    assert_eq!(client.column("Tag"), json!(["named", "café", null, null, null, "crate"]));
    assert_eq!(client.entity(1 << 32), json!({"Tag": "named"}));
    assert_holds(
        &client.get("resources.list"),
        json!({"Physics": {"substeps": 2}, "Bounds": null}),
    );
    client
        .call("entities.spawn", SCENE.parse::<serde_json::Value>().unwrap()["entities"][1].take());
    let hit_points = client.column("Unit.hp");
    assert_eq!(items(&hit_points)[2..5], items(&hit_points)[6..]);
}

#[test]
fn a_scene_has_one_future_whether_it_is_run_or_loaded_or_reset_to() {
    let (server, mut client) = serving("battle --count 200 --paused --set Physics.substeps=9");
    let sandbox = &server.sandbox;
    client.call("scene.save", json!({"path": "battle.json"}));
    sandbox.write("assets/drones.json", fs::read(repository().join("scenes/drones.json")).unwrap());
    for name in ["drones.json", "battle.json"] {
        let run = sandbox.run(&format!("run assets/{name} --ticks 200 --json")).last_line();
        for (method, params) in [
            ("scene.load", json!({"path": name})),
            ("world.reset", json!({"world": name})),
            ("world.reset", json!({"world": format!("assets/{name}")})),
        ] {
            client.call("world.reset", json!({"world": "swarm", "count": 20}));
            client.step(3);
            client.call(method, params);
            client.step(200);
            assert_eq!(client.get("world.hash"), json!({"tick": 200, "hash": run["hash"]}));
        }
    }
    client.call("world.save", json!({"path": "late"}));
    assert_eq!(client.call("world.reset", json!({"world": "late"}))["tick"], 200);
    client.refused_whole("world.reset", json!({"world": "late", "seed": 2}), "invalid", "seed");
    client.refused_whole("world.reset", json!({"world": "../late"}), "forbidden", "outside");
}

#[test]
fn a_target_that_was_despawned_stays_gone_after_a_scene() {
    let (server, mut client) = serving("spinners --paused");
    let (counter, button) = (json!({"entity": 4}), json!({"entity": 5}));
    client.call("entity.despawn", counter);
    client.call("scene.save", json!({"path": "saved.json"}));
    let saved = read_json(&server.sandbox.path("assets/saved.json"));
    let (mut unlisted, mut extended) = (saved.clone(), saved.clone());
    unlisted.as_object_mut().unwrap().shift_remove("despawned");
    extended["entities"].as_array_mut().unwrap().push(json!({"components": {"Counter": {}}}));
    for scene in [saved, unlisted, extended] {
        let mut client = load(&server, scene.to_string());
        assert!(!client.spawn_many(3, json!({"Counter": {}})).contains(&4));
        client.refused_whole("control.invoke", button.clone(), "fault", "does not exist");
    }
}

#[test]
fn a_scene_reads_the_same_however_an_editor_saved_it() {
    let server = Server::start("--paused");
    let clean = load(&server, SCENE).hash();
    let utf16: Vec<u8> =
        format!("\u{feff}{SCENE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(&server, utf16).hash(), clean);
    for variant in [
        format!("\u{feff}{SCENE}"),
        SCENE.replace('\n', "\r\n"),
        SCENE.replace('\n', "").replace("  ", "\t"),
        SCENE.replace('é', r"\u00e9").replace("\"count\": 3", "\"count\": 3.0"),
        SCENE.replace("\"format\": \"throng-scene\"", "\"$schema\": \"scene.json\""),
    ] {
        assert_eq!(load(&server, &variant).hash(), clean, "{variant}");
    }
}

#[test]
fn a_bad_scene_names_the_file_the_line_and_the_path_and_changes_nothing() {
    let (server, mut client) = serving("spinners --paused");
    let mut refused = |content: &[u8], code, cause| {
        server.sandbox.write("assets/bad.json", content);
        let refusal = client.refused_whole("scene.load", json!({"path": "bad.json"}), code, cause);
        assert!(refusal["error"].as_str().unwrap().contains("bad.json"), "{refusal}");
        server.sandbox.run("run assets/bad.json").failed(1, cause);
    };
    for (from, to, cause) in [
        ("\"Sphere\": {}", "\"Sphere\": {\"radius\": -1}", "line 6: entities.0: Sphere.radius"),
        ("\"hp\"", "\"hpp\"", "line 7: entities.1: Unit"),
        ("\"count\"", "\"cuont\"", "\"count\""),
        ("\"substeps\": 2", "\"substeps\": \"two\"", "line 4: resources: Physics.substeps"),
        ("\"version\": 1", "\"version\": 2", "version 1, not 2"),
        ("throng-scene", "other", "format"),
        ("\"entities\"", "\"entites\"", "did you mean \"entities\""),
        ("\"named\"}}", "\"named\"}},,", "line 9"),
        ("\"version\": 1,", "/ no comment", "line 3"),
    ] {
        refused(SCENE.replace(from, to).as_bytes(), "invalid", cause);
    }
    refused(b"", "invalid", "line 1");
    refused(b"{}", "invalid", "`entities` is required");
    refused(b"{\"entities\": [{\"components\": {\"Tag\": \"caf\xe9\"}}]}", "invalid", "UTF-8");
    let twice =
        json!({"entities": [{"entity": 1, "components": {}}, {"entity": 1, "components": {}}]});
    refused(twice.to_string().as_bytes(), "conflict", "entities.1");
}

#[test]
fn a_world_written_as_a_scene_and_read_back_loses_nothing() {
    for world in
        ["swarm --count 200", "battle --count 100", "boids --count 100", "spinners", "jump"]
    {
        let (server, mut client) = serving(&format!("{world} --paused"));
        client.step(20);
        let doomed = client.spawn(json!({}));
        client.call("entity.despawn", json!({"entity": doomed}));
        client
            .spawn(json!({"Tag": "\"\\\n\u{0}é", "Model": {"scale": 1e-4}, "Unit": {"hp": -0.0}}));
        let saved = client.call("scene.save", json!({"path": "first.json"}));
        assert_eq!(saved["entities"], client.population());

        let second = server.sandbox.serve("assets/first.json --paused");
        second.client().call("scene.save", json!({"path": "second.json"}));
        assert!(
            server.sandbox.read("assets/first.json") == server.sandbox.read("assets/second.json"),
            "{world}"
        );
        assert_eq!(second.client().hash(), client.hash(), "{world}");
    }
}

#[test]
fn a_scene_says_which_components_it_cannot_hold() {
    let server = Sandbox::rigged().serve("secrets --paused");
    assert_eq!(
        server.client().call("scene.save", json!({"path": "s"}))["omitted_components"],
        json!(["Secret"])
    );
}

#[test]
fn a_prefab_is_spawned_where_it_is_asked_for() {
    let (server, mut client) = paused();
    let transform = json!({"position": [1, 2, 3], "rotation": [0.1, 0.2, 0.3]});
    let original =
        client.spawn(json!({"Box": {}, "RigidBody": {"mass": 4}, "Transform": transform}));
    client.call("prefab.save", json!({"entity": original, "path": "crate.json"}));
    for (at, position) in [(json!([7, 8, 9]), [7.0, 8.0, 9.0]), (json!([7, 8]), [7.0, 8.0, 3.0])] {
        let copy =
            whole(&client.call("prefab.spawn", json!({"path": "crate.json", "at": at}))["entity"]);
        let mut expected = client.entity(original);
        expected["Transform"]["position"] = json!(position);
        assert_eq!(client.entity(copy), expected);
    }
    client.refused_whole("prefab.spawn", json!({"path": "crate.json", "at": [1]}), "invalid", "at");
    client.refused("prefab.save", json!({"entity": 99, "path": "none.json"}), "not_found", "99");
    server.sandbox.write("assets/bad.json", "\u{feff}{\"components\":\r\n{\"Spehre\": {}}}");
    client.refused_whole(
        "prefab.spawn",
        json!({"path": "bad.json", "at": [0, 0]}),
        "invalid",
        "\"Sphere\"",
    );
}

#[test]
fn the_example_scenes_run_and_something_in_each_moves() {
    let examples: Vec<_> =
        fs::read_dir(repository().join("scenes")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(examples.len() >= 3);
    for scene in examples {
        let (_server, mut client) = serving(&format!("{scene:?} --paused"));
        let start = client.column("Transform.position");
        client.step(120);
        assert_ne!(client.column("Transform.position"), start, "{scene:?}");
    }
}

/// The positions of the entities with a tag, after so many ticks of an example scene.
fn example_after(name: &str, ticks: u64) -> impl FnMut(&str) -> Vec<Vec<f64>> {
    let scene = repository().join(format!("scenes/{name}.json"));
    let (_server, mut client) = serving(&format!("{scene:?} --paused"));
    client.step(ticks);
    let [tags, positions] = ["Tag", "Transform.position"].map(|it| client.column(it));
    move |tag| {
        let tagged = items(&tags).iter().zip(items(&positions)).filter(|(it, _)| *it == tag);
        tagged.map(|(_, position)| serde_json::from_value(position.clone()).unwrap()).collect()
    }
}

#[test]
fn the_examples_of_joints_do_what_they_say() {
    let distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    let weight = &example_after("chain", 75)("weight")[0];
    assert!(weight[1] < 2.5 && distance(weight, &[0.0, 7.0, 0.0]) < 5.5, "{weight:?}");

    let mut ragdoll = example_after("ragdoll", 600);
    let (head, hips) = (&ragdoll("head")[0], &ragdoll("hips")[0]);
    assert!(
        head[1] < 0.6 && head[2] < -1.0 && (0.55..0.7).contains(&distance(head, hips)),
        "{head:?}"
    );

    let mut car = example_after("car", 600);
    let chassis = &car("chassis")[0];
    assert!(chassis[2] < -45.0 && (0.6..0.8).contains(&chassis[1]), "{chassis:?}");
    assert!(
        car("wheel").iter().all(|it| (it[1] - 0.4).abs() < 0.01 && distance(it, chassis) < 1.6)
    );

    let mut flight = example_after("hanging_load", 600);
    let (drone, load) = (&flight("drone")[0], &flight("load")[0]);
    assert!(
        (4.0..6.0).contains(&drone[1]) && (2.2..2.3).contains(&distance(drone, load)),
        "{drone:?}"
    );
}

#[test]
fn a_scene_keeps_how_its_joints_were_made() {
    let (server, mut client) =
        serving(&format!("{:?} --paused", repository().join("scenes/ragdoll.json")));
    client.step(40);
    let joints = client.column("Joint");
    client.call("scene.save", json!({"path": "falling.json"}));
    assert!(
        String::from_utf8(server.sandbox.read("assets/falling.json")).unwrap().contains("hinge")
    );
    client.call("scene.load", json!({"path": "falling.json"}));
    client.step(1);
    assert_eq!(client.column("Joint"), joints);
}
