//! A running swarm under `throng load`, streams, churn and autosave, all at once.
//!
//! It is small and brief unless `THRONG_SOAK_SECONDS` is set, which also makes it a million strong.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::*;

const STREAMS: u64 = 8;
const CHURN: usize = 100;

struct Reading {
    resident_bytes: u64,
    descriptors: usize,
}

/// Each stream gives every result once and in order, or counts it as missed.
fn watch(server: &Server, until: Instant) {
    let mut client = server.client();
    let query =
        json!({"fields": ["Unit", "Transform.position"], "where": "Unit.hp < 5", "every": 2});
    (0..STREAMS).for_each(|_| _ = client.send("entities.stats", query.clone()));
    let mut last_ticks = [None; STREAMS as usize];
    while Instant::now() < until {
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

#[test]
fn memory_and_descriptors_stay_flat_and_the_last_autosave_loads() {
    let long = std::env::var("THRONG_SOAK_SECONDS").ok().map(|it| it.parse::<f64>().unwrap());
    let (seconds, count, autosave) = long.map_or((3.0, 5_000, 0.3), |it| (it, 1_000_000, 15.0));
    let (mut server, mut client) = serving(&format!("swarm --count {count} --autosave {autosave}"));
    client.get("events.subscribe");
    let (descriptors, until) =
        (server.descriptors(), Instant::now() + Duration::from_secs_f64(seconds));
    let mut readings = Vec::new();
    let load = thread::scope(|scope| {
        let load =
            format!("load --seconds {seconds} --connections 8 --mix set,set,get,spawn --json");
        let sandbox = &server.sandbox;
        let load = scope.spawn(move || sandbox.run(&load).last_line());
        scope.spawn(|| watch(&server, until));
        for round in (0..).take_while(|round| *round < 8 || Instant::now() < until) {
            churn(&server, round);
            readings.push(Reading {
                resident_bytes: server.resident_bytes(),
                descriptors: server.descriptors(),
            });
        }
        load.join().unwrap()
    });
    assert_eq!(load["errors"], 0);
    wait_until("the descriptors to be closed", || server.descriptors() <= descriptors);

    // The least of each quarter leaves out an autosave's copy. The first quarter warms up.
    let quarters = readings.chunks(readings.len().div_ceil(4));
    let floors: Vec<_> =
        quarters.map(|it| it.iter().map(|it| it.resident_bytes).min().unwrap()).collect();
    let most_descriptors = readings.iter().map(|it| it.descriptors).max().unwrap();
    let tick = whole(&client.get("sim.pause")["tick"]);
    println!("{tick} ticks, {} rounds of churn, load {load}", readings.len());
    println!("resident bytes by quarter {floors:?}, peak {}", server.peak_resident_bytes());
    println!("descriptors {descriptors} at rest, {most_descriptors} at most");
    assert!(*floors.last().unwrap() < floors[1] + floors[1] / 10 + (16 << 20));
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
