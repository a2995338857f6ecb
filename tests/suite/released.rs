//! Files that released versions wrote. Each folder of `tests/released/` has a save, a scene and a
//! prefab of one world, and what that release said of it. None of them may ever change.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

fn for_each_release(test: impl Fn(&mut Client, Value)) {
    let folders = fs::read_dir(repository().join("tests/released")).unwrap();
    let folders: Vec<PathBuf> = folders.map(|it| it.unwrap().path()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let (server, mut client) = paused();
        for (name, home) in
            [("world.throng", ""), ("scene.json", "assets/"), ("prefab.json", "assets/")]
        {
            server.sandbox.write(&format!("{home}{name}"), fs::read(folder.join(name)).unwrap());
        }
        test(&mut client, read_json(&folder.join("expected.json")));
    }
}

fn assert_has_the_world(client: &mut Client, expected: &Value) {
    let entities = expected["entities"].as_object().unwrap();
    assert_eq!(client.population(), entities.len() as u64);
    for (id, components) in entities {
        assert_holds(&client.entity(id.parse().unwrap()), components.clone());
    }
    assert_holds(&client.get("resources.list"), expected["resources"].clone());
}

#[test]
fn a_released_save_opens_whole_and_runs_on() {
    for_each_release(|client, expected| {
        client.call("world.load", json!({"path": "world.throng"}));
        assert_has_the_world(client, &expected);
        assert_eq!(client.tick(), expected["tick"]);
        assert_holds(&client.get("contacts.list"), expected["contacts"].clone());
        assert_eq!(client.spawn(json!({"Tag": "next"})), expected["next_entity"]);
        client.step(10);
    });
}

#[test]
fn a_released_scene_opens_whole() {
    for_each_release(|client, expected| {
        client.call("scene.load", json!({"path": "scene.json"}));
        assert_has_the_world(client, &expected);
    });
}

#[test]
fn a_released_prefab_opens_whole() {
    for_each_release(|client, expected| {
        let at = &expected["prefab"]["Transform"]["position"];
        let spawned = client.call("prefab.spawn", json!({"path": "prefab.json", "at": at}));
        assert_holds(&client.entity(whole(&spawned["entity"])), expected["prefab"].clone());
    });
}
