//! The registry, and how an instance starts and ends.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::*;

#[test]
fn an_instance_registers_where_only_its_user_can_read() {
    let server = Server::start("--name first");
    let entry = &server.entry;
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&server.entry_path), mode(&server.sandbox.registry())), (0o600, 0o700));
    assert!(server.entry_path.ends_with(format!("{}-{}.json", server.pid(), entry["port"])));
    let expected = json!({"name": "first", "pid": server.pid(), "headless": true, "engine_version": env!("CARGO_PKG_VERSION")});
    assert_holds(entry, expected);
    assert_eq!(Path::new(entry["cwd"].as_str().unwrap()), server.sandbox.path(""));
    assert_eq!(
        Path::new(entry["exe"].as_str().unwrap()),
        fs::canonicalize(server.sandbox.program).unwrap()
    );
    assert!(
        whole(&entry["started"]).abs_diff(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs())
            < PATIENCE.as_secs()
    );
    let tokens = ["token", "read_token"].map(|key| entry[key].as_str().unwrap());
    assert!(
        tokens.iter().all(|token| token.len() == 32 && u128::from_str_radix(token, 16).is_ok())
    );
    assert_ne!(tokens[0], tokens[1]);
    assert_eq!(entry.get("robosim_port"), None);
}

#[test]
fn the_registry_is_in_the_home_directory_by_default() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve("");
    fs::create_dir(sandbox.path(".throng")).unwrap();
    std::os::unix::fs::symlink(sandbox.registry(), sandbox.path(".throng/instances")).unwrap();
    let mut command = sandbox.command("ctl info");
    command.env_remove("THRONG_INSTANCES_DIR").env("HOME", sandbox.path(""));
    assert_eq!(Finished::of(command, "").last_line()["pid"], server.pid());
}

#[test]
fn a_quit_or_a_signal_ends_it_cleanly() {
    for driver in drivers() {
        for signal in [None, Some(Signal::INT), Some(Signal::TERM)] {
            let mut server = Server::start(&format!("--paused --io {driver}"));
            let (mut stepper, mut client) = (server.client(), server.client());
            stepper.send("sim.step", json!({"ticks": 1e15}));
            wait_until("the step to start", || client.tick() > 0);
            match signal {
                Some(signal) => server.signal(signal),
                None => assert_eq!(client.get("game.quit"), true),
            }
            assert_holds(
                &stepper.receive_rest().into(),
                json!([{"result": {"queued_ticks": 1e15}}]),
            );
            assert_eq!(server.exit_code(), Some(0));
            assert!(!server.entry_path.exists());
        }
    }
}

#[test]
fn a_port_is_the_one_asked_for_and_a_taken_one_is_an_error() {
    let first = Server::start("");
    let port = &first.entry["port"];
    for flag in ["--port", "--robosim-port"] {
        first
            .sandbox
            .run(&format!("serve {flag} {port}"))
            .failed(1, &format!("cannot listen on port {port}"));
    }
    assert_eq!(fs::read_dir(first.sandbox.registry()).unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn both_dialects_listen_on_loopback_only() {
    let server = Server::start("--robosim-port 0");
    let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
    for key in ["port", "robosim_port"] {
        let listening = format!(" 0100007F:{:04X} 00000000:0000 0A ", whole(&server.entry[key]));
        assert!(sockets.contains(&listening), "{key}");
    }
}

#[test]
fn instances_lists_the_living_and_never_a_token() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("instances --json").last_line(), json!([]));
    let (alive, mut killed) = (sandbox.serve("--name alive"), sandbox.serve("--name killed"));
    killed.kill();
    fs::write(sandbox.registry().join("junk.json"), "{").unwrap();

    let listed = json!([{"name": "alive", "pid": alive.pid(), "port": alive.entry["port"]}]);
    assert_holds(&sandbox.run("instances --json").last_line(), listed);
    for printed in ["instances", "instances --json"].map(|arguments| sandbox.run(arguments).text())
    {
        assert!(printed.contains("alive") && !printed.contains("killed"), "{printed}");
        assert!(
            ["token", "read_token"]
                .iter()
                .all(|key| !printed.contains(alive.entry[key].as_str().unwrap()))
        );
    }
}

#[test]
fn a_killed_instance_stays_dead_when_another_process_has_its_id() {
    let mut killed = Server::start("--name killed");
    let sandbox = killed.sandbox.clone();
    killed.kill();
    killed.entry["pid"] = std::process::id().into();
    fs::write(&killed.entry_path, killed.entry.to_string()).unwrap();
    assert_eq!(sandbox.run("instances --json").last_line(), json!([]));
    let _alive = sandbox.serve("--name alive");
    assert_eq!(sandbox.run("ctl info").last_line()["name"], "alive");
    assert!(!killed.entry_path.exists());
}

#[test]
fn tools_pick_an_instance_by_name_pid_or_port() {
    let sandbox = Sandbox::new();
    sandbox.run("ctl info").failed(1, "no instance is running");
    let (_left, right) = (sandbox.serve("--name left"), sandbox.serve("--name right"));
    for arguments in ["ctl info", "load", "ctl info --instance middle"] {
        let ambiguous = sandbox.run(arguments);
        ["left", "right"].iter().for_each(|name| ambiguous.failed(1, name));
    }
    for choice in ["right".into(), right.pid().to_string(), right.entry["port"].to_string()] {
        assert_eq!(
            sandbox.run(&format!("ctl --instance {choice} info")).last_line()["name"],
            "right"
        );
    }
}
