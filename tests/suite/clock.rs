//! Pausing, stepping, pace, resets and timings.

use std::time::Instant;

use serde_json::json;

use crate::harness::*;

/// More ticks than any test lasts.
const ENDLESS: u64 = 1 << 50;

#[test]
fn a_pause_stops_the_ticks_and_a_step_pauses() {
    let (_server, mut client) = serving("");
    wait_until("the first ticks", || client.tick() > 2);
    let stopped = client.get("sim.pause");
    let tick = whole(&stopped["tick"]);
    assert_eq!(stopped["paused"], true);
    assert_eq!(client.get("sim.step"), json!({"queued_ticks": 1, "ran": 1, "tick": tick + 1}));
    assert_eq!(client.step(0), json!({"queued_ticks": 0, "ran": 0, "tick": tick + 1}));
    assert_eq!(client.get("sim.resume"), json!({"paused": false, "tick": tick + 1}));
    let stepped = client.step(10);
    assert_holds(&client.get("info"), json!({"paused": true, "tick": stepped["tick"]}));
}

#[test]
fn steps_queue_and_need_not_be_waited_for() {
    let (_server, mut client) = paused();
    let queued = client.call("sim.step", json!({"ticks": 500, "wait": false}));
    assert_eq!(queued, json!({"queued_ticks": 500, "ran": 0, "tick": 0}));
    assert_eq!(client.step(7), json!({"queued_ticks": 7, "ran": 7, "tick": 507}));
}

#[test]
fn a_step_holds_up_only_its_own_connection_until_another_drops_the_rest() {
    on_each_driver("--paused", |server| {
        let (mut stepper, mut other) = (server.client(), server.client());
        other.call("world.save", json!({"path": "start"}));
        for (method, params) in [
            ("sim.pause", json!({})),
            ("world.load", json!({"path": "start"})),
            ("world.reset", json!({})),
            ("sim.resume", json!({})),
        ] {
            let start = other.tick();
            stepper.send("sim.step", json!({"ticks": ENDLESS}));
            wait_until("the step to start", || other.tick() > start);
            other.call(method, params);
            let stepped = stepper.receive()["result"].take();
            assert_eq!(stepped["queued_ticks"], ENDLESS);
            assert_eq!(whole(&stepped["ran"]), whole(&stepped["tick"]) - start, "{method}");
        }
    });
}

#[test]
fn ticks_never_run_ahead_of_the_pace() {
    let (_server, mut client) = serving("--paused --speed 0");
    client.get("sim.resume");
    for (speed, ticks) in [(1.0, 12), (10.0, 120)] {
        let (first, start) = (client.tick(), Instant::now());
        assert_holds(&client.call("sim.speed", json!({"speed": speed})), json!({"speed": speed}));
        wait_until("ticks", || client.tick() >= first + ticks);
        client.call("sim.speed", json!({"speed": 0}));
        let allowed = 2.0 + start.elapsed().as_secs_f64() * 60.0 * speed;
        assert!((client.tick() - first) as f64 <= allowed);
    }
    assert_eq!(client.call("sim.speed", json!({"speed": "max"})), json!({"speed": "max"}));
    wait_until("far more ticks than real time allows", || client.tick() > 10_000);
    for speed in [json!(-1), json!("fast"), json!(null)] {
        client.refused("sim.speed", json!({"speed": speed}), "invalid", "speed");
    }
}

#[test]
fn a_reset_starts_as_the_instance_did_and_keeps_pause_and_speed() {
    let (server, mut client) = serving("swarm --count 300 --seed 9 --paused --speed 3");
    let start = client.hash();
    client.step(5);
    client.spawn(json!({"Tag": "extra"}));
    assert_eq!(client.get("world.reset"), json!({"entities": 300, "tick": 0}));
    assert_eq!(client.hash(), start);
    assert_holds(&client.get("info"), json!({"paused": true, "speed": 3}));

    client.call("world.reset", json!({"world": "boids", "count": 40, "seed": 2}));
    let boids = server.sandbox.run("run boids --count 40 --seed 2 --ticks 0 --json").last_line();
    assert_eq!(client.hash(), boids["hash"]);
    client.refused_whole("world.reset", json!({"count": 1u64 << 40}), "limit", "limit");
}

#[test]
fn timings_cover_the_recent_ticks() {
    let (_server, mut client) = serving("swarm --count 2000");
    let perf = eventually("a tick rate", || {
        Some(client.call("perf.get", json!({"meshes": true}))).filter(|it| number(&it["fps"]) > 0.0)
    });
    let frame = ["p50", "p95", "p99", "max"].map(|key| number(&perf["frame_ms"][key]));
    assert!(frame[0] > 0.0 && frame.is_sorted(), "{perf}");
    assert!(number(&perf["cpu_ms"]["systems"]) > 0.0 && perf["contacts_dropped"] == 0, "{perf}");
    client.get("sim.pause");
    assert_eq!(client.get("perf.get")["contacts"], client.get("contacts.list")["total"]);
    let timings = client.get("systems.timings");
    assert!(items(&timings).iter().any(|it| number(&it["avg_ms"]) > 0.0), "{timings}");
    assert_eq!(pluck(&timings, "name"), pluck(&perf["systems"], "name"));
}

#[test]
fn reads_streams_and_feeds_leave_the_future_as_it_is() {
    let (server, mut client) = serving("swarm --count 3000 --paused");
    let mut watcher = server.client();
    watcher.call("entities.stats", json!({"fields": ["Unit", "Transform"], "every": 1}));
    client.get("events.subscribe");
    for _ in 0..30 {
        client.step(10);
        client.get("events.take");
        client.get("contacts.list");
        client.column("Transform.rotation");
        client.call("space.nearest", json!({"point": [0, 0, 0], "k": 5}));
        client.call("space.raycast", json!({"origin": [0, 0, 0], "direction": [1, 2, 3]}));
        client.call("world.save", json!({"path": "watched", "overwrite": true}));
    }
    let unwatched = server.sandbox.run("run swarm --count 3000 --ticks 300 --json").last_line();
    assert_eq!(client.hash(), unwatched["hash"]);
}
