//! `perf.trace` and `run --trace`, checked against Chrome's Trace Event Format.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::*;

struct Trace {
    json: Value,
    /// By the track's name, each slice as its ancestors' names and its own: `tick/motion`.
    tracks: BTreeMap<String, Vec<(String, Value)>>,
}

impl Trace {
    /// Expects well-formed events, small thread ids, and slices that nest on every track.
    fn read(path: &Path) -> Self {
        let json = read_json(path);
        let (mut names, mut tracks) = (BTreeMap::new(), BTreeMap::<String, Vec<_>>::new());
        let mut stacks = BTreeMap::<u64, Vec<(String, f64, f64)>>::new();
        for event in items(&json["traceEvents"]) {
            assert!(event["pid"] == 1 && event["name"].is_string(), "{event}");
            let name = event["name"].as_str().unwrap();
            match (event["ph"].as_str().unwrap(), name) {
                ("M", "process_name") => assert!(event["args"]["name"].is_string()),
                ("M", "thread_name") => {
                    names.insert(whole(&event["tid"]), &event["args"]["name"]);
                }
                ("C", _) => assert!(number(&event["ts"]) >= 0.0 && event["args"]["count"].is_u64()),
                ("X", _) => {
                    let (tid, start) = (whole(&event["tid"]), number(&event["ts"]));
                    let (end, stack) =
                        (start + number(&event["dur"]), stacks.entry(tid).or_default());
                    assert!(tid < 100 && start >= 0.0 && end >= start, "{event}");
                    assert!(
                        stack.last().is_none_or(|last| last.1 <= start),
                        "{event} is out of order"
                    );
                    stack.retain(|open| open.2 > start);
                    assert!(stack.iter().all(|open| end <= open.2), "{event} outlasts {stack:?}");
                    stack.push((name.into(), start, end));
                    let lineage: Vec<_> = stack.iter().map(|open| &open.0[..]).collect();
                    let track = tracks.entry(names[&tid].as_str().unwrap().into()).or_default();
                    track.push((lineage.join("/"), event.clone()));
                }
                _ => panic!("{event} is of no known kind"),
            }
        }
        Self { json, tracks }
    }

    /// The slices with this lineage, on the tracks whose names begin so.
    fn slices(&self, track: &str, lineage: &str) -> Vec<&Value> {
        let tracks = self.tracks.iter().filter(|(name, _)| name.starts_with(track));
        tracks.flat_map(|(_, slices)| slices).filter(|it| it.0 == lineage).map(|it| &it.1).collect()
    }

    fn counter(&self, name: &str) -> Vec<u64> {
        let events = items(&self.json["traceEvents"]).iter();
        let samples = events.filter(|event| event["ph"] == "C" && event["name"] == name);
        samples.map(|event| whole(&event["args"]["count"])).collect()
    }
}

fn total(slices: &[&Value], of: impl Fn(&Value) -> f64) -> f64 {
    slices.iter().map(|slice| of(slice)).sum()
}

#[test]
fn a_run_traces_its_ticks_stages_workers_and_counters_in_microseconds() {
    let sandbox = Sandbox::new();
    let run = "run swarm --count 20k --ticks 12 --threads 2 --trace out/trace.json --json";
    let summary = sandbox.run(run).last_line();
    let trace = Trace::read(&sandbox.path("out/trace.json"));
    for lineage in ["tick", "tick/boids", "tick/motion", "tick/detect", "tick/resolve"] {
        assert_eq!(trace.slices("loop", lineage).len(), 12, "{lineage}");
    }
    assert!(
        trace.slices("worker-", "sweep").len() >= 12 && !trace.slices("loop", "apply").is_empty()
    );
    assert_eq!(trace.counter("entities"), [20_000; 12]);
    let numbers = trace.slices("loop", "tick").into_iter().map(|it| whole(&it["args"]["tick"]));
    assert!(numbers.eq(1..=12) && trace.counter("resident bytes")[0] > 20_000 * 100);
    assert!(trace.counter("contacts").iter().all(|contacts| *contacts > 0));
    // Two readings of the same ticks, which a wrong unit would put a thousand times apart.
    let traced_ms = total(&trace.slices("loop", "tick"), |it| number(&it["dur"])) / 12e3;
    let ratio = traced_ms / number(&summary["tick_ms"]["avg"]);
    assert!((0.03..30.0).contains(&ratio), "{ratio}");
}

#[test]
fn under_request_load_slices_nest_and_every_request_is_in_one() {
    on_each_driver("swarm --count 2k --paused --name a\\\"b", |server| {
        let (mut client, path) = (server.client(), server.sandbox.path("trace.json"));
        let reply = client.call("perf.trace", json!({"path": "trace.json", "frames": 21}));
        assert_eq!(reply, json!({"path": path, "frames": 21}));
        client.refused("perf.trace", json!({}), "conflict", "21 more ticks");
        client.call("sim.step", json!({"ticks": 20, "wait": false}));
        std::thread::scope(|scope| {
            for mut client in [(); 4].map(|()| server.client()) {
                scope.spawn(move || {
                    for method in ["entity.get", "entity.get", "entity.despawn"].repeat(200) {
                        client.send(method, json!({"entity": 1 + method.len()}));
                    }
                    (0..600).for_each(|_| assert!(client.receive().get("result").is_some()));
                });
            }
        });
        client.screenshot(64);
        assert!(!path.exists());
        client.step(5);
        wait_until("the trace", || path.exists());

        let trace = Trace::read(&path);
        let requests = |slice: &Value| slice["args"]["count"].as_f64().unwrap_or(1.0);
        let names = ["apply/entity.get", "apply/entity.despawn", "apply/short requests"];
        assert_eq!(total(&names.map(|it| trace.slices("loop", it)).concat(), requests), 2_400.0);
        assert!(trace.counter("batch size").iter().sum::<u64>() >= 2_400);
        assert_eq!(trace.slices("loop", "tick").len(), 21);
        assert!(!trace.slices("io", "exchange/decode").is_empty());
        assert_eq!(trace.slices("background-", "screenshot").len(), 1);
        assert_eq!(trace.json["traceEvents"][0]["args"]["name"], "a\"b");
    });
}

#[test]
fn a_stall_in_a_flood_is_in_a_trace_of_the_coming_ticks_and_in_one_of_the_past() {
    let (server, mut client) = serving("swarm --count 300k --paused");
    client.call("perf.trace", json!({"path": "coming.json", "frames": 2}));
    let pair =
        client.line("entity.get", json!({"entity": 0})) + &client.line("events.list", json!({}));
    for _ in 0..260 {
        client.write(pair.repeat(500));
        (0..1_000).for_each(|_| drop(client.receive_text()));
    }
    let set = json!({"method": "entities.set", "params": {"component": "Unit", "value": {"hp": {"$uniform": [1, 9]}}, "all": true}});
    let id = client.send("batch", json!({"requests": vec![set; 6]}));
    client.receive();
    client.step(2);
    let slow = client.get("perf.slow");
    let stall = items(&slow).iter().find(|it| it["method"] == "batch").unwrap();
    assert!(
        stall["tick"] == 0 && number(&stall["ms"]) > 10.0 && number(&stall["time"]) > 1.7e9,
        "{stall}"
    );
    client.call("perf.trace", json!({"path": "past.json", "last": 60}));
    wait_until("the trace", || server.sandbox.path("coming.json").exists());

    for name in ["past.json", "coming.json"] {
        let trace = Trace::read(&server.sandbox.path(name));
        let [batch] = trace.slices("loop", "apply/batch")[..] else {
            panic!("{name} lacks the stall")
        };
        assert_holds(
            &batch["args"],
            json!({"id": id, "connection": stall["connection"], "entities": 1_800_000}),
        );
        assert!(
            number(&batch["args"]["wait_ms"]) >= 0.0
                && number(&batch["dur"]) <= number(&stall["ms"]) * 1e3
        );
        assert_eq!(trace.slices("loop", "apply/batch/entities.set").len(), 6);
        assert_eq!(trace.slices("loop", "tick").len(), 2);
        assert!(!trace.slices("loop (merged)", "short slices").is_empty());
        assert!(items(&trace.json["traceEvents"]).len() < 300_000);
        assert!(trace.json["otherData"]["started"].as_str().unwrap().ends_with('Z'));
        assert_opens_in_perfetto(&server.sandbox.path(name));
    }
}

#[test]
fn a_stall_between_ticks_is_in_the_interval_and_a_pause_is_not() {
    let (_server, mut client) = serving("swarm --count 100k");
    wait_until("a tick", || client.tick() > 1);
    let set = json!({"method": "entities.set", "params": {"component": "Unit", "value": {"hp": {"$uniform": [1, 9]}}, "all": true}});
    client.send("batch", json!({"requests": vec![set; 40]}));
    client.send("perf.get", json!({}));
    let [_, performance] = [(); 2].map(|()| client.receive()["result"].take());
    let slow = client.get("perf.slow");
    let stall_ms = number(&items(&slow).iter().find(|it| it["method"] == "batch").unwrap()["ms"]);
    assert!(number(&performance["interval_ms"]["max"]) >= stall_ms * 0.99, "{performance}");

    let (_server, mut client) = paused();
    client.step(1);
    client.step(1);
    assert_eq!(client.get("perf.get")["interval_ms"]["max"], 0.0);
}

#[test]
fn slices_nest_in_a_flood_of_batches() {
    let (server, mut client) = serving("spinners --paused");
    let batch = client.line(
        "batch",
        json!({"requests": vec![json!({"method": "entity.get", "params": {"entity": 1}}); 3]}),
    );
    for _ in 0..40 {
        client.write(batch.repeat(500));
        (0..500).for_each(|_| drop(client.receive_text()));
    }
    client.call("perf.trace", json!({"path": "trace.json", "last": 60}));
    let trace = Trace::read(&server.sandbox.path("trace.json"));
    assert!(!trace.slices("loop (merged)", "short slices").is_empty());
}

#[test]
fn a_cancelled_trace_writes_nothing_and_makes_way() {
    let (mut server, mut client) = serving("--paused --trace-history 5");
    let path = client.call("perf.trace", json!({"path": "trace.json"}))["path"].take();
    assert_eq!(client.call("perf.trace", json!({"cancel": true})), json!({"path": path}));
    assert_eq!(client.call("perf.trace", json!({"cancel": true})), json!({"path": null}));
    client.refused("perf.trace", json!({"last": 1, "frames": 1}), "invalid", "only one");
    client.refused("perf.trace", json!({"last": -1}), "invalid", "last");
    client.refused("perf.trace", json!({"last": 6}), "limit", "5");
    client.call("perf.trace", json!({"path": "other.json"}));
    client.get("game.quit");
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(
        ["trace.json", "other.json"].map(|it| server.sandbox.path(it).exists()),
        [false, true]
    );
}

#[test]
fn an_unfinished_trace_is_written_at_exit_and_after_a_fault() {
    let (mut server, mut client) = serving("spinners --paused");
    client.refused("perf.trace", json!({"frames": 10_001}), "limit", "frames");
    client.refused("perf.trace", json!({"frames": 0}), "invalid", "frames");
    client.call("perf.trace", json!({"path": "trace.json"}));
    client.step(3);
    client.get("game.quit");
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(Trace::read(&server.sandbox.path("trace.json")).slices("loop", "tick").len(), 3);

    let sandbox = Sandbox::rigged();
    sandbox.run("run empty --set Rig.mode=Fail --trace trace.json").failed(1, "rigged to fail");
    assert_eq!(Trace::read(&sandbox.path("trace.json")).slices("loop", "tick/rig").len(), 1);
    sandbox.run("run empty --trace trace.json/inside").failed(1, "--trace");
}

#[test]
fn the_sample_trace_is_sound() {
    let trace = Trace::read(&repository().join("perf-reports/sample-trace.json"));
    assert!(["loop", "io", "worker-0", "worker-1"].iter().all(|it| trace.tracks.contains_key(*it)));
}
