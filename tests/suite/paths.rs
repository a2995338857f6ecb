//! Where requests may read and write files.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::*;

const WRITERS: [&str; 3] = ["world.save", "scene.save", "prefab.save"];
const READERS: [&str; 3] = ["world.load", "scene.load", "prefab.spawn"];

fn params(method: &str, path: impl Into<Value>) -> Value {
    match method {
        "prefab.save" => json!({"path": path.into(), "entity": 0}),
        "prefab.spawn" => json!({"path": path.into(), "at": [0, 0]}),
        _ => json!({"path": path.into()}),
    }
}

#[test]
fn no_path_leaves_the_data_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/secret", "{}");
    sandbox.write("data/assets/.keep", "");
    for folder in ["data", "data/assets"] {
        for (link, target) in
            [("door", "outside"), ("file", "outside/secret"), ("dangling", "outside/new")]
        {
            symlink(sandbox.path(target), sandbox.path(&format!("{folder}/{link}"))).unwrap();
        }
        symlink("loop", sandbox.path(&format!("{folder}/loop"))).unwrap();
    }
    let server = sandbox.serve("spinners --paused --data-dir data --robosim-port 0");
    let mut client = server.client();
    let [absolute, sibling] =
        ["outside/new", "data-too/new"].map(|it| sandbox.path(it).display().to_string());
    for path in [
        "../../new",
        "a/../../../new",
        "door/new",
        "door/../new",
        "missing/../door/new",
        "file",
        "dangling",
        "loop",
        &absolute,
        &sibling,
    ] {
        for method in WRITERS.into_iter().chain(READERS) {
            client.refused_whole(method, params(method, path), "forbidden", "path");
        }
    }
    client.call("world.reset", json!({"world": "empty"}));
    server.robosim().refused(
        "sim_save_state",
        json!({"path": "door/new"}),
        "outside the data directory",
    );
    server.robosim().refused("sim_save_state", json!({"path": "../new"}), "assets/");
    let count = |folder| fs::read_dir(sandbox.path(folder)).unwrap().count();
    assert_eq!((count(""), count("outside")), (2, 1));
}

#[test]
fn folders_are_made_and_the_returned_path_is_absolute() {
    let (server, mut client) = serving("spinners --paused --data-dir made/here");
    for (writer, reader, place) in [
        ("world.save", "world.load", "deep/er/world.save"),
        ("scene.save", "scene.load", "assets/deep/er/scene.save"),
        ("prefab.save", "prefab.spawn", "assets/deep/er/prefab.save"),
    ] {
        let saved = client.call(writer, params(writer, format!("deep/er/{writer}")));
        assert_eq!(saved["path"], json!(server.sandbox.path(&format!("made/here/{place}"))));
        client.call(reader, params(reader, saved["path"].clone()));
    }
}

#[test]
fn a_file_is_replaced_only_on_request() {
    let (server, mut client) = serving("spinners --paused");
    server.sandbox.write("assets/kept", "");
    let path = server.sandbox.path("assets/kept");
    for method in WRITERS {
        fs::write(&path, "precious").unwrap();
        let mut params = params(method, path.to_str());
        client.refused(method, params.clone(), "conflict", "overwrite");
        assert_eq!(fs::read(&path).unwrap(), b"precious");
        params["overwrite"] = json!(true);
        client.call(method, params);
        assert_ne!(fs::read(&path).unwrap(), b"precious");
    }
}

#[test]
fn what_is_no_file_is_an_error_and_never_a_wait() {
    let (server, mut client) = serving("spinners --paused");
    server.sandbox.write("assets/folder/file", "");
    assert!(server.sandbox.other_command("mkfifo").arg("assets/pipe").status().unwrap().success());
    let place = |name| json!(server.sandbox.path(&format!("assets/{name}")));
    for method in READERS {
        client.refused_whole(method, params(method, "missing"), "not_found", "missing");
        client.refused_whole(method, params(method, ""), "invalid", "path");
        for name in ["folder", "pipe"] {
            client.refused_whole(
                method,
                params(method, place(name)),
                "invalid",
                "not a regular file",
            );
        }
    }
    for method in WRITERS {
        client.refused(method, params(method, place("pipe")), "conflict", "not a regular file");
        client.refused(method, params(method, place("folder/file/below")), "io", "below");
    }
}
