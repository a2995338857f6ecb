//! Worlds that outgrow the memory that the process may have.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

fn limited(ulimit: &str, arguments: &str) -> (Server, Client) {
    let sandbox = Sandbox::new();
    let serve = format!("serve --paused --autosave 3600 {arguments}");
    let server = sandbox.launch(sandbox.after_shell(ulimit, &serve));
    let mut client = server.client();
    client.tick();
    (server, client)
}

#[track_caller]
fn assert_resumes_after_exit(mut server: Server, mut client: Client, ulimit: &str) {
    let hash = client.hash();
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), Some(0));
    let resume = server.sandbox.after_shell(ulimit, "serve --resume --max-entities 100M");
    let resumed = server.sandbox.launch(resume);
    assert_eq!(resumed.client().hash(), hash);
}

#[test]
fn a_tick_that_would_not_fit_faults_and_the_world_is_saved_and_can_be_mended() {
    for (ulimit, world) in [
        ("ulimit -v 700000", "pyramid --count 770 --threads 1"),
        ("ulimit -d 400000", "pyramid --count 600 --threads 2"),
        (
            "ulimit -v 500000",
            "swarm --count 600k --set 'Bounds={\"min\":[0,0,0],\"max\":[48,48,48]}'",
        ),
    ] {
        let (server, mut client) = limited(ulimit, world);
        client.refused("sim.step", json!({"ticks": 5}), "fault", "out of memory");
        client.refused_whole("sim.step", json!({}), "fault", "out of memory");
        client.call("world.save", json!({"path": "whole"}));
        client.call("entities.despawn", json!({"where": "Transform.position.1 > 5"}));
        assert_eq!(client.step(2)["ran"], 2, "{world}");
        assert_resumes_after_exit(server, client, ulimit);
    }
}

#[test]
fn spawns_and_edits_are_refused_while_the_world_can_still_be_saved() {
    let ulimit = "ulimit -v 400000";
    let (server, mut client) = limited(ulimit, "--max-entities 100M");
    let movers = |count: u32| json!({"count": count, "components": {"Box": {}, "Motion": {}}});
    client.refused_whole("entities.spawn", movers(50_000_000), "limit", "out of memory");
    client.refused_whole("world.reset", json!({"world": "swarm", "count": 9e6}), "limit", "memory");
    let mut replies = (0..100).map(|_| client.reply_to("entities.spawn", movers(50_000)));
    assert!(replies.any(|reply| reply["code"] == "limit"));
    assert!(client.population() >= 500_000);
    let add = json!({"all": true, "component": "Spinner", "value": {}, "add": true});
    client.refused_whole("entities.set", add, "limit", "out of memory");
    assert_resumes_after_exit(server, client, ulimit);
}

#[test]
fn crowds_of_every_kind_fault_or_run_and_never_end_the_process() {
    let crowd = |count: u32, side: u32, kind: &str, value: Value, is_sensor: bool| {
        json!({"count": count, "components": {
            "Sphere": {"radius": 0.5}, "Collider": {"sensor": is_sensor}, kind: value,
            "Transform": {"position": {"$uniform": [0, side]}},
        }})
    };
    for spawn in [
        crowd(80_000, 20, "Motion", json!({}), false),
        crowd(110_000, 24, "Motion", json!({}), true),
        crowd(200_000, 30, "RigidBody", json!({"kind": "kinematic"}), false),
    ] {
        let ulimit = "ulimit -v 300000";
        let (server, mut client) = limited(ulimit, "--threads 1");
        client.call("entities.spawn", spawn);
        client.call("events.subscribe", json!({"types": "ContactStarted"}));
        client.refused_whole("sim.step", json!({}), "fault", "out of memory");
        assert_resumes_after_exit(server, client, ulimit);
    }
}

#[test]
fn a_picture_that_would_not_fit_is_refused() {
    let ulimit = "ulimit -v 400000";
    let (server, mut client) = limited(ulimit, "swarm --count 500k --threads 1");
    client.step(1);
    let large = json!({"path": "large.png", "max_size": 4096});
    client.refused_whole("screenshot", large, "limit", "out of memory");
    assert_resumes_after_exit(server, client, ulimit);
}

/// The file that holds the memory limit of this process's own cgroup, if that is a nested one.
fn own_limit_file() -> Option<PathBuf> {
    let cgroups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let version_1 = cgroups.lines().find_map(|line| line.split_once(":memory:/"));
    let version_2 = || cgroups.lines().find_map(|line| line.strip_prefix("0::/"));
    let (name, file) = match version_1 {
        Some((_, name)) => (name, format!("memory/{name}/memory.limit_in_bytes")),
        None => version_2().map(|name| (name, format!("{name}/memory.max")))?,
    };
    Some(PathBuf::from("/sys/fs/cgroup").join(file)).filter(|it| !name.is_empty() && it.exists())
}

#[test]
fn the_limit_of_a_nested_cgroup_is_heeded() {
    let sandbox = Sandbox::new();
    sandbox.write("limit", "800000000\n");
    // In a mount namespace of its own, the instance alone sees another limit.
    let confined = |file: &PathBuf, command: &str| {
        let mut unshare = sandbox.other_command("unshare");
        let script = format!("mount --bind limit {file:?} && exec {command}");
        unshare.args(["--mount", "sh", "-c", &script, sandbox.program]);
        unshare
    };
    let works =
        |file: &PathBuf| confined(file, "true").output().is_ok_and(|it| it.status.success());
    let Some(file) = own_limit_file().filter(works) else {
        return eprintln!("skipped: this needs a nested cgroup and the right to mount");
    };
    let server = sandbox.launch(confined(&file, "\"$0\" serve"));
    assert_eq!(server.client().get("info")["max_entities"], 1_000_000);
}
