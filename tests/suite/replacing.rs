//! Which files a writer may replace, and what it keeps of them.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::*;

const WRITERS: [&str; 5] = ["world.save", "scene.save", "prefab.save", "screenshot", "perf.trace"];

/// Has `method` write `assets/NAME`, and returns its reply.
fn write(server: &Server, method: &str, name: &str, overwrite: bool) -> Value {
    let path = server.sandbox.path(&format!("assets/{name}"));
    let (mut client, mut params) = (server.client(), json!({"path": path, "overwrite": overwrite}));
    match method {
        "prefab.save" => params["entity"] = json!(0),
        "screenshot" => params["max_size"] = json!(16),
        "perf.trace" => params["frames"] = json!(1),
        _ => {}
    }
    let before = fs::read(&path).ok();
    let reply = client.reply_to(method, params);
    client.step(1);
    if method == "perf.trace" && reply.get("result").is_some() {
        wait_until("the trace", || fs::read(&path).ok() != before);
    }
    reply
}

#[track_caller]
fn assert_kept(server: &Server, method: &str, name: &str, overwrite: bool, cause: &str) {
    let read = || server.sandbox.read(&format!("assets/{name}"));
    let (before, reply) = (read(), write(server, method, name, overwrite));
    let has_cause = reply["error"].as_str().is_some_and(|it| it.contains(cause));
    assert!(reply["code"] == "conflict" && has_cause, "{method} over {name}: {reply}");
    assert!(read() == before);
}

#[test]
fn a_request_replaces_only_a_file_of_its_own_kind_and_only_when_asked_to() {
    let server = Server::start("spinners --paused");
    let name = |method: &str| method.replace('.', "-");
    WRITERS.iter().for_each(|method| _ = write(&server, method, &name(method), false));
    let foreign = [
        ("thesis", r"\documentclass{book}"),
        ("package", r#"{"name": "mine", "version": 1}"#),
        ("people", r#"{"entities": [{"name": "Ada"}]}"#),
        ("openapi", r#"{"openapi": "3.1.0", "components": {}}"#),
        ("fragment", r#"{"components": {"schemas": {}}}"#),
        ("level", r#"{"entities": [{"components": [{"type": "Sprite"}]}]}"#),
        ("map", r#"{"entities": [{"components": {}}], "tiles": []}"#),
    ];
    foreign.iter().for_each(|(name, text)| server.sandbox.write(&format!("assets/{name}"), text));
    for method in WRITERS {
        let others = WRITERS.into_iter().filter(|other| *other != method).map(name);
        for other in others.chain(foreign.map(|(name, _)| name.into())) {
            assert_kept(&server, method, &other, true, "so it is not replaced");
        }
        let own = format!("assets/{}", name(method));
        assert_kept(&server, method, &name(method), false, "overwrite");
        server.sandbox.set_mode(&own, 0o444);
        assert_kept(&server, method, &name(method), true, "read-only");
        server.sandbox.set_mode(&own, 0o666);
        assert!(write(&server, method, &name(method), true).get("result").is_some(), "{method}");
        assert_eq!(server.sandbox.mode(&own), 0o666);
    }
    server.sandbox.write("assets/typed", "// Mine.\n{\"entities\": [{\"components\": {}},]}");
    assert_holds(&write(&server, "scene.save", "typed", true), json!({"result": {"entities": 7}}));
}

#[test]
fn a_run_checks_its_files_before_its_first_tick() {
    let sandbox = Sandbox::new();
    let scene = fs::read(repository().join("scenes/drones.json")).unwrap();
    sandbox.write("scene.json", &scene);
    sandbox.run("run spinners --ticks 1 --save kept.throng").text();
    sandbox.set_mode("kept.throng", 0o444);
    for (arguments, cause) in [
        ("--trace scene.json", "is not a trace"),
        ("scene.json --save scene.json", "is not a save"),
        ("--save kept.throng", "read-only"),
        ("--save both --trace ./both", "the same file"),
    ] {
        // A run that began would last for days.
        let run = sandbox.after_shell("ulimit -t 20", &format!("run {arguments} --ticks 1e12"));
        Finished::of(run, "").failed(1, cause);
    }
    assert!(sandbox.read("scene.json") == scene);
}

#[test]
fn a_save_goes_through_a_link_keeps_the_mode_and_may_fill_an_empty_file() {
    let sandbox = Sandbox::new();
    sandbox.write("shared/world", "");
    sandbox.set_mode("shared/world", 0o664);
    symlink("shared/world", sandbox.path("link")).unwrap();
    symlink("shared/new", sandbox.path("dangling")).unwrap();
    for link in ["link", "dangling"] {
        let run = sandbox.after_shell("umask 077", &format!("run jump --ticks 3 --save {link}"));
        Finished::of(run, "").text();
        assert!(sandbox.path(link).is_symlink());
    }
    assert_eq!(["shared/world", "shared/new"].map(|it| sandbox.mode(it)), [0o664, 0o600]);
    assert_eq!(sandbox.summary_of("shared/world")["tick"], 3);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_system_that_cannot_sync_takes_saves_and_one_whose_sync_fails_does_not() {
    use rustix::io::Errno;
    let sandbox = Sandbox::new();
    for (ticks, error) in [(1, Errno::INVAL), (2, Errno::NOSYS), (3, Errno::OPNOTSUPP)] {
        with_failing_call(libc::SYS_fsync, error, || {
            sandbox.run(&format!("run jump --ticks {ticks} --save world")).text();
        });
    }
    with_failing_call(libc::SYS_fsync, Errno::IO, || {
        sandbox.run("run jump --ticks 4 --save world").failed(1, "Input/output error");
    });
    assert_eq!(sandbox.summary_of("world")["tick"], 3);
}

#[test]
fn a_picture_is_not_written_under_the_name_of_another_format() {
    let (server, mut client) = paused();
    for path in ["x.mp4", "x.jpg", "x.png.gif"] {
        client.refused("screenshot", json!({"path": path}), "invalid", ".png");
        assert!(!server.sandbox.path(path).exists());
    }
    client.call("screenshot", json!({"path": "X.PNG", "max_size": 16}));
}
