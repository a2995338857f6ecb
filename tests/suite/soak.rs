//! A running swarm under pipelined requests, streams, churn and autosave, all at once.
//!
//! It does a fixed amount of work, so a slow machine takes longer and shows the same. Setting
//! `THRONG_SOAK_ROUNDS` changes that amount, and makes the swarm a million strong.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::*;

const STREAMS: u64 = 8;
const CHURN: usize = 100;
const CONNECTIONS: u64 = 8;
/// Each connection's requests in a round.
const DEPTH: u64 = 500;
/// A quarter of the smallest block that glibc's allocator hands out.
const GROWTH_BYTES_PER_REQUEST_MAX: u64 = 8;
/// The tick's buffers follow how crowded the swarm is, which drifts.
const GROWTH_BYTES_PER_ENTITY_MAX: u64 = 32;
/// By then the flight recorder has spent its first burst, and forgets as much as it learns.
const HISTORY_FULL: Duration = Duration::from_secs(4);

struct Reading {
    resident_bytes: u64,
    descriptors: usize,
}

/// Each stream gives every result once and in order, or counts it as missed.
fn watch(server: &Server, is_over: impl Fn() -> bool) {
    let mut client = server.client();
    let query =
        json!({"fields": ["Unit", "Transform.position"], "where": "Unit.hp < 5", "every": 2});
    (0..STREAMS).for_each(|_| _ = client.send("entities.stats", query.clone()));
    let mut last_ticks = [None; STREAMS as usize];
    while !is_over() || last_ticks.contains(&None) {
        let line = client.receive();
        let (tick, missed) = (whole(&line["result"]["tick"]), line["result"]["missed"].as_u64());
        if let Some(last) = last_ticks[whole(&line["id"]) as usize - 1].replace(tick) {
            assert_eq!(tick, last + 2 * (1 + missed.unwrap_or(0)));
        }
    }
}

/// Replaces and teleports some movers, with a new connection and a new string each time.
fn churn(server: &Server, round: u64) {
    let mut client = server.client();
    let place = json!({"position": {"$uniform": [-10, 10]}});
    let tag = format!("churn {round}");
    let ids = client.spawn_many(
        CHURN,
        json!({"Sphere": {}, "Collider": {}, "Motion": {}, "Transform": place, "Tag": tag}),
    );
    client.call("entities.stats", json!({"every": 1, "count": 2, "entities": ids}));
    client.receive();
    client.call("entities.set", json!({"entities": ids, "component": "Transform", "value": place}));
    assert_eq!(client.call("entities.despawn", json!({"entities": ids}))["entities"], CHURN);
    client.end_input();
    assert_eq!(client.receive_text(), None);
}

/// Edits, reads and refusals, all sent before any reply is read.
fn pipeline(clients: &mut [Client]) {
    let edit = json!({"entity": 1, "component": "Transform", "value": {"position": [1, 2, 3]}});
    let mix = [
        ("component.set", edit, "result"),
        ("entity.get", json!({"entity": 2}), "result"),
        ("camera.set", json!({"zoom": -1}), "error"),
        ("stream.stop", json!({"stream": u32::MAX}), "result"),
    ];
    let requests = || mix.iter().cycle().take(DEPTH as usize);
    for client in &mut *clients {
        let lines = requests().map(|(method, params, _)| client.line(method, params.clone()));
        let lines: String = lines.collect();
        client.write(lines);
    }
    for client in clients {
        for (method, _, key) in requests() {
            let reply = client.receive();
            assert!(reply.get(key).is_some(), "{method} gave {reply}");
        }
    }
}

fn run_rounds(server: &Server, rounds: u64) -> Vec<Reading> {
    let mut clients: Vec<_> = (0..CONNECTIONS).map(|_| server.client()).collect();
    let readings = (0..rounds).map(|round| {
        pipeline(&mut clients);
        churn(server, round);
        Reading { resident_bytes: server.resident_bytes(), descriptors: server.descriptors() }
    });
    readings.collect()
}

#[test]
fn memory_and_descriptors_stay_flat_and_the_last_autosave_loads() {
    let long = std::env::var("THRONG_SOAK_ROUNDS").ok().map(|it| it.parse::<u64>().unwrap());
    let (rounds, count, autosave) = long.map_or((160, 2_000, 0.3), |it| (it, 1_000_000, 15.0));
    let (mut server, mut client) =
        serving(&format!("swarm --count {count} --autosave {autosave} --trace-history 1"));
    // A feed grows with the ticks until it is full.
    client.call("events.subscribe", json!({"capacity": 100}));
    let descriptors = server.descriptors();
    wait_until("the first autosave", || client.get("info")["autosave"]["tick"].is_u64());
    let readings = thread::scope(|scope| {
        let work = scope.spawn(|| {
            let start = Instant::now();
            while start.elapsed() < HISTORY_FULL {
                run_rounds(&server, 1);
            }
            run_rounds(&server, rounds)
        });
        watch(&server, || work.is_finished());
        work.join().unwrap()
    });
    wait_until("the descriptors to be closed", || server.descriptors() <= descriptors);

    // The least of each quarter leaves out an autosave's copy. The first quarter warms up.
    let quarters = readings.chunks(readings.len().div_ceil(4));
    let floors: Vec<_> =
        quarters.map(|it| it.iter().map(|it| it.resident_bytes).min().unwrap()).collect();
    let most_descriptors = readings.iter().map(|it| it.descriptors).max().unwrap();
    let tick = whole(&client.get("sim.pause")["tick"]);
    println!("{tick} ticks, {} requests", rounds * CONNECTIONS * DEPTH);
    println!("resident bytes by quarter {floors:?}, peak {}", server.peak_resident_bytes());
    println!("descriptors {descriptors} at rest, {most_descriptors} at most");
    let (growth, requests) =
        (floors[3].saturating_sub(floors[1]), rounds / 2 * CONNECTIONS * DEPTH);
    let allowed = requests * GROWTH_BYTES_PER_REQUEST_MAX + count * GROWTH_BYTES_PER_ENTITY_MAX;
    assert!(growth < allowed, "it grew by {growth} bytes in {requests} requests");
    assert!(most_descriptors < descriptors + 20);
    assert_holds(&client.get("info"), json!({"entities": count, "fault": null}));

    let hash = client.hash();
    client.get("game.quit");
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(
        server.sandbox.run("run autosave.throng --ticks 0 --json").last_line()["hash"],
        hash
    );
}
