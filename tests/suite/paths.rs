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
fn no_request_reaches_a_hidden_file_or_folder() {
    let (server, mut client) = serving("spinners --paused --robosim-port 0");
    client.call("scene.save", json!({"path": "plain"}));
    let sandbox = &server.sandbox;
    sandbox.write(".git/HEAD", "ref: refs/heads/main");
    sandbox.write("assets/.scene", sandbox.read("assets/plain"));
    symlink(sandbox.path(".git"), sandbox.path("assets/visible")).unwrap();
    for path in [".git/HEAD", ".new", "assets/.scene", "assets/visible/new", "a/.b/../c"] {
        let path = json!(sandbox.path(path));
        for method in WRITERS.into_iter().chain(READERS).chain(["screenshot", "perf.trace"]) {
            client.refused_whole(method, params(method, path.clone()), "forbidden", "hidden");
        }
        client.refused_whole("world.reset", json!({"world": path}), "forbidden", "hidden");
    }
    let head = json!({"path": "../.git/HEAD", "overwrite": true});
    client.refused("scene.save", head, "forbidden", "hidden");
    server.robosim().refused("sim_save_state", json!({"path": ".state"}), "hidden");
    assert_eq!(fs::read_dir(sandbox.path(".git")).unwrap().count(), 1);
}

#[test]
fn no_error_quotes_a_file_that_is_not_ours() {
    let (server, mut client) = paused();
    let path = json!(server.sandbox.path("private"));
    for text in [
        "SECRET=1",
        "\"SECRET\"",
        "[\"SECRET\"]",
        r#"{"SECRET": 1}"#,
        r#"{"key": SECRET}"#,
        r#"{"format": "SECRET"}"#,
        r#"{"version": "SECRET", "entities": ["SECRET"]}"#,
        r#"{"entities": [{"SECRET": 1}]}"#,
        r#"{"entities": [], "SECRET": 1}"#,
        r#"{"entities": [{"components": [{"type": "SECRET"}]}], "SECRET": 1}"#,
        r#"{"components": {"aSECRET": {}}}"#,
        r#"{"world": "SECRET"}"#,
        r#"{"components": "SECRET"}"#,
        r#"{"openapi": 3, "components": {"SECRET": 1}}"#,
    ] {
        server.sandbox.write("private", text);
        let readers = READERS.map(|method| (method, params(method, path.clone())));
        for (method, params) in readers.into_iter().chain([("world.reset", json!({"world": path}))])
        {
            let refusal = client.refused(method, params, "invalid", "private");
            assert!(!refusal.to_string().contains("SECRET"), "{method} of {text}: {refusal}");
        }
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
