//! The robosim dialect, and `throng ncat`.

use std::net::Shutdown;

use serde_json::{Value, json};

use crate::harness::*;

const ARGUMENTS: &str = "--paused --robosim-port 0";

/// A quarter turn about y, at (1, 2, 3).
fn pose() -> Value {
    json!([[0, 0, 1, 1], [0, 1, 0, 2], [-1, 0, 0, 3], [0, 0, 0, 1]])
}

fn drone() -> Value {
    json!({
        "components": ["HasTag", "HasPose", "HasModel", "HasCollision", "HasMotion"],
        "data": {
            "tag": "drone", "pose": pose(), "model_path": "drone.obj", "texture_path": "drone.png",
            "scale": [0.1], "collider_kind": "AABB", "physics_level": 1,
            "motion_input": [0.5, 0, 0, 0, 0, 0], "hold_input": true, "velocity": [0, 1, 0, 0, 0, 0],
            "max_velocities": [1, 2, 3, 4, 5, 6], "max_accelerations": [6, 5, 4, 3, 2, 1],
            "drag_coefficient": 0.3,
        },
    })
}

#[test]
fn what_a_spawn_takes_is_what_the_state_returns_and_the_native_dialect_sees() {
    on_each_driver(ARGUMENTS, |server| {
        let (mut robosim, mut client) = (server.robosim(), server.client());
        let spawned = robosim.call("entity_spawn", drone());
        assert_holds(
            &spawned,
            json!({"status": "Added a new entity to the world", "entity_id": 0}),
        );
        let timestamp = spawned["timestamp"].as_str().unwrap();
        assert!(
            timestamp.starts_with("20") && &timestamp[10..11] == "T" && timestamp.ends_with('Z')
        );
        let state = robosim.call("sim_get_state", json!({}));
        assert_near(&state["world"]["entities"], json!([drone()]), 1e-6);
        assert_eq!(state["world"]["entities"][0]["data"]["scale"], json!([0.1]));

        client.step(60);
        let transform =
            json!({"position": [1, 2, 2.5], "rotation": [0, std::f64::consts::FRAC_PI_2, 0]});
        let ours = json!({"Tag": "drone", "Transform": transform, "Collider": {"kind": "aabb"}, "Model": {"scale": 0.1}});
        assert_near(&client.entity(0), ours, 1e-3);
        assert_holds(
            &robosim.call("sim_get_info", json!({})),
            json!({"control_loop_rate_hz": 60, "tick": 60, "entities": 1}),
        );
    });
}

#[test]
fn components_come_and_go_with_robosim_s_own_words() {
    let server = Server::start(ARGUMENTS);
    let mut robosim = server.robosim();
    robosim.call("entity_spawn", json!({"components": ["HasPose"], "data": {}}));
    let motion = json!({"entity_id": 0, "component": "HasMotion"});
    assert_eq!(
        robosim.call("entity_add_component", motion.clone())["status"],
        "Added component HasMotion to entity 0"
    );
    robosim.call(
        "entity_set_data",
        json!({"entity_id": 0, "component": "HasMotion", "data": {"physics_level": 1}}),
    );
    assert_holds(
        &server.client().entity(0)["Motion"],
        json!({"physics_level": 1, "drag_coefficient": 3.5}),
    );
    assert_eq!(
        robosim.call("entity_remove_component", motion)["status"],
        "Component HasMotion removed from entity 0"
    );
    assert_eq!(
        robosim.call("entity_destroy", json!({"entity_id": 0}))["status"],
        "Entity 0 destroyed"
    );
    assert_eq!(server.client().population(), 0);
    assert_eq!(items(&robosim.call("help", json!({}))["commands"]).len(), 15);
}

#[test]
fn every_refusal_is_an_error_that_changes_nothing() {
    let (server, mut client) = serving(ARGUMENTS);
    let mut robosim = server.robosim();
    robosim.call("entity_spawn", json!({"components": ["HasPose", "HasMotion"]}));
    client.spawn(json!({"Unit": {}}));
    let before = client.hash();
    let edit = |component, data| json!({"entity_id": 0, "component": component, "data": data});
    let posed = |row: usize, column: usize, entry: f64| {
        let mut pose = pose();
        pose[row][column] = json!(entry);
        edit("HasPose", json!({"pose": pose}))
    };
    for (command, arguments, cause) in [
        ("entity_spwan", json!({}), "\"entity_spawn\""),
        ("entity_spawn", json!({"components": ["HasTags"]}), "\"HasTag\""),
        ("entity_spawn", json!({"components": ["HasTag"], "data": {"pose": pose()}}), "HasPose"),
        (
            "entity_spawn",
            json!({"components": ["HasCollision"], "data": {"collider_kind": "OBB"}}),
            "AABB",
        ),
        ("entity_add_component", edit("HasMotion", json!({})), "already has"),
        ("entity_add_component", json!({"entity_id": 9, "component": "HasTag"}), "does not exist"),
        ("entity_set_data", edit("HasTag", json!({"tag": "x"})), "has no HasTag"),
        (
            "entity_set_data",
            edit("HasMotion", json!({"physics_level": 1, "velocity": [1]})),
            "velocity",
        ),
        ("entity_set_data", edit("HasMotion", json!({"velocty": vec![0; 6]})), "\"velocity\""),
        ("entity_set_data", posed(1, 1, 1.01), "not rigid"),
        ("entity_set_data", posed(1, 1, -1.0), "not rigid"),
        ("entity_set_data", posed(3, 0, 5.0), "last row"),
        (
            "entity_remove_component",
            json!({"entity_id": 0, "component": "HasModel"}),
            "has no HasModel",
        ),
        ("entity_destroy", json!({"entity_id": 9}), "does not exist"),
        ("entity_spawn", json!({"components": {}, "count": 2}), "one entity"),
        ("mission_start", json!({}), "unknown command"),
        (
            "sim_load_state",
            json!({"state": {"world": {"entities": [drone(), {"components": ["No"]}]}}}),
            "entities.1",
        ),
    ] {
        robosim.refused(command, arguments, cause);
        assert_eq!(client.hash(), before, "{command}");
    }
    robosim.call("entity_set_data", posed(1, 1, 1.0005));
    client.call("entities.spawn", json!({"count": 99_999, "components": {}}));
    robosim.refused("sim_get_state", json!({}), "100000");
}

#[test]
fn a_state_can_be_saved_loaded_and_reset() {
    let (server, mut client) = serving(ARGUMENTS);
    let mut robosim = server.robosim();
    (0..3).for_each(|_| _ = robosim.call("entity_spawn", drone()));
    robosim.call("entity_destroy", json!({"entity_id": 1}));
    let (state, hash) = (robosim.call("sim_get_state", json!({})), client.hash());
    let saved = robosim.call("sim_save_state", json!({}));

    robosim.call("sim_reset", json!({}));
    assert_eq!(client.population(), 0);
    robosim.call("sim_load_state", json!({"state": state}));
    assert_near(&robosim.call("sim_get_state", json!({}))["world"], state["world"].clone(), 1e-6);
    client.call("scene.load", json!({"path": saved["path"]}));
    assert_eq!(client.hash(), hash);
}

#[test]
fn what_the_dialect_writes_it_reads_whole() {
    let scenes = repository().join("scenes");
    let released = repository().join("tests/released/0.1.0/scene.json");
    for world in [scenes.join("drones.json"), scenes.join("dominoes.json"), released] {
        let (server, mut client) = serving(&format!("{world:?} {ARGUMENTS}"));
        let mut robosim = server.robosim();
        client.step(45);
        let (state, hash) = (robosim.call("sim_get_state", json!({})), client.hash());
        let saved = robosim.call("sim_save_state", json!({}));
        let saved = read_json(saved["path"].as_str().unwrap().as_ref());
        for state in [&state, &saved] {
            client.call("world.reset", json!({"world": "swarm", "count": 5}));
            robosim.call("sim_load_state", json!({"state": state}));
            assert_eq!(client.hash(), hash, "{world:?}");
        }
        server.sandbox.write("dump.json", state.to_string());
        assert_eq!(server.sandbox.summary_of("dump.json")["hash"], hash, "{world:?}");

        for (entries, id) in
            [(&state["world"]["entities"], "entity_id"), (&saved["entities"], "entity")]
        {
            for entry in items(entries) {
                let copy = whole(&robosim.call("entity_spawn", entry.clone())["entity_id"]);
                assert_eq!(client.entity(copy), client.entity(whole(&entry[id])));
            }
        }
    }
}

#[test]
fn a_pose_that_is_edited_in_a_state_wins_over_the_exact_one_beside_it() {
    let (server, mut client) = serving(ARGUMENTS);
    let turned = json!({"rotation": {"$uniform": [-3, 3]}, "scale": [1, 2, 3]});
    client.spawn_many(20, json!({"Box": {}, "Transform": turned}));
    let mut state = server.robosim().call("sim_get_state", json!({}));
    let entries = state["world"]["entities"].as_array_mut().unwrap();
    assert!(entries.iter().any(|it| it["native"]["Transform"]["quaternion"].is_array()));
    entries.iter_mut().for_each(|entry| entry["data"]["pose"] = pose());
    server.robosim().call("sim_load_state", json!({"state": state}));
    let rotation = [0.0, std::f64::consts::FRAC_PI_2, 0.0];
    let posed = json!({"position": [1, 2, 3], "rotation": rotation, "scale": [1, 2, 3]});
    assert_near(&client.column("Transform"), json!(vec![posed; 20]), 1e-3);
}

#[test]
fn a_state_that_would_lose_a_component_is_not_saved_or_loaded() {
    let server = Sandbox::rigged().serve(&format!("secrets {ARGUMENTS}"));
    let mut robosim = server.robosim();
    robosim.refused("sim_save_state", json!({}), "Secret");
    let state = robosim.call("sim_get_state", json!({}));
    robosim.refused("sim_load_state", json!({"state": state}), "Secret");
}

#[test]
fn frames_read_the_same_split_or_joined_at_any_byte() {
    on_each_driver(ARGUMENTS, |server| {
        let spawn =
            Robosim::frame("entity_spawn", json!({"components": ["HasTag"], "data": {"tag": "é"}}));
        let stream = [spawn, Robosim::frame("sim_get_info", json!({}))].concat();
        let mut robosim = server.robosim();
        for cut in 0..stream.len() {
            robosim.write(&stream[..cut]);
            server.client().tick();
            robosim.write(&stream[cut..]);
            assert_eq!(robosim.receive().unwrap()["entity_id"], cut);
            assert_eq!(robosim.receive().unwrap()["entities"], cut + 1);
        }
    });
}

#[test]
fn a_bad_message_gets_an_error_and_a_bad_length_ends_the_connection() {
    on_each_driver(ARGUMENTS, |server| {
        let mut robosim = server.robosim();
        let deep = [vec![0x91; 10_000], vec![0]].concat();
        for body in
            [&b""[..], b"\xc1", b"\x01", b"\x80", b"\x80\x80", b"\xdf\xff\xff\xff\xff", &deep]
        {
            robosim.write(&[&(body.len() as u32).to_be_bytes(), body].concat());
            assert!(robosim.receive().unwrap()["error"].is_string());
        }
        robosim.call("help", json!({}));
        robosim.write(&((16u32 << 20) + 1).to_be_bytes());
        assert_eq!(
            (robosim.receive().unwrap()["code"].take(), robosim.receive()),
            (json!("limit"), None)
        );

        let mut cut_short = server.robosim();
        cut_short.write(b"\0\0\0\x09\x80");
        cut_short.0.shutdown(Shutdown::Write).unwrap();
        assert_eq!(
            (cut_short.receive().unwrap()["code"].take(), cut_short.receive()),
            (json!("parse"), None)
        );
    });
}

#[test]
fn ncat_prints_each_reply_as_a_line_of_json() {
    let server = Server::start(ARGUMENTS);
    let ncat = format!("ncat localhost -p {} --json", server.entry["robosim_port"]);
    let script =
        format!("entity_spawn {}\r\n\nentity_destroy {{\"entity_id\": 5}}\nsim_get_info", drone());
    let replies = server.sandbox.run_with_input(&ncat, &script).lines();
    assert_holds(
        &replies.into(),
        json!([{"entity_id": 0}, {"error": "entity 5 does not exist"}, {"entities": 1}]),
    );
    server.sandbox.run_with_input(&ncat, "help [").failed(1, "line 1");
}
