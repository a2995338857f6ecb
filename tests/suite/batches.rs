//! Several requests as one transaction.

use serde_json::{Value, json};

use crate::harness::*;

fn batch(calls: &[(&str, Value)]) -> Value {
    let requests = calls.iter().map(|(method, params)| json!({"method": method, "params": params}));
    json!({"requests": requests.collect::<Value>()})
}

#[test]
fn each_request_sees_those_before_it_and_no_tick_comes_between() {
    let (_server, mut client) = serving("--speed max");
    let mut calls = vec![
        ("entity.spawn", json!({"components": {"Unit": {}}})),
        ("component.set", json!({"entity": 0, "component": "Unit", "value": {"hp": 3}})),
    ];
    calls.resize(500, ("entities.stats", json!({"where": "Unit.hp == 3"})));
    let results = client.call("batch", batch(&calls));
    assert_holds(&items(&results)[..2].into(), json!([{"entity": 0}, {"hp": 3}]));
    assert_eq!(results[2]["entities"], 1);
    assert_eq!(items(&results)[2..], vec![results[2].clone(); 498]);
    assert_eq!(client.call("batch", batch(&[])), json!([]));
}

#[test]
fn a_failed_batch_names_the_request_and_leaves_no_trace() {
    let (server, mut client) = serving("swarm --count 200 --paused");
    let calls = [
        (
            "entities.spawn",
            json!({"count": 50, "components": {"Unit": {"hp": {"$uniform": [0, 1]}}}}),
        ),
        ("entities.despawn", json!({"where": "Unit.team == Blue"})),
        ("entities.set", json!({"all": true, "component": "Tag", "value": "x", "add": true})),
        ("resource.set", json!({"resource": "Bounds", "value": null})),
        ("entity.get", json!({"entity": 5_000})),
    ];
    assert_eq!(client.refused_whole("batch", batch(&calls), "not_found", "5000")["index"], 4);
    client.step(20);
    assert_eq!(
        client.hash(),
        server.sandbox.run("run swarm --count 200 --ticks 20 --json").last_line()["hash"]
    );
    assert_eq!(client.spawn(json!({})), 200);
}

#[test]
fn a_batch_takes_only_calls_on_entities_and_resources() {
    let (_server, mut client) = paused();
    for (method, params, code) in [
        ("sim.step", json!({}), "invalid"),
        ("batch", json!({"requests": []}), "invalid"),
        ("entities.stats", json!({"every": 1}), "invalid"),
        ("entity.get", json!({"entiti": 1}), "invalid"),
        ("entity.nope", json!({}), "unknown_method"),
    ] {
        let calls = [("entity.spawn", json!({"components": {}})), (method, params)];
        assert_eq!(client.refused_whole("batch", batch(&calls), code, "requests.1")["index"], 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_batch_that_edits_the_same_values_over_and_over_remembers_each_once() {
    let (server, mut client) = serving("swarm --count 50k --paused");
    let steer = |drag: u32| {
        let value = json!({"drag_coefficient": drag % 60});
        ("entities.set", json!({"all": true, "component": "Motion", "value": value}))
    };
    let mut calls: Vec<_> = (0..200).map(steer).collect();
    let before = server.peak_resident_bytes();
    client.call("batch", batch(&calls));
    assert_eq!(client.entity(7)["Motion"]["drag_coefficient"], 19.0);
    assert!(server.peak_resident_bytes() < before + (100 << 20));

    // Rows move, and slots change hands, between the edits.
    calls.truncate(6);
    calls.insert(2, ("entities.despawn", json!({"where": "Unit.hp < 30"})));
    calls.insert(4, ("entities.spawn", json!({"count": 9, "components": {"Motion": {}}})));
    calls.insert(
        6,
        ("entities.set", json!({"all": true, "component": "Tag", "value": "", "add": true})),
    );
    calls.push(("entity.get", json!({"entity": 99_999})));
    client.refused_whole("batch", batch(&calls), "not_found", "99999");
}
