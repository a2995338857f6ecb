//! Streams with `when`, and streams of `perf.get` and `resource.get`.

use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::harness::*;

/// Its one entity is red while the tick, modulo 10, is from 3 to 5.
const BLINKER: &str = "enum Hue { Red, Blue } type Lamp { hue: Hue = Hue.Blue; level: Number; } resource Dial { at: Int; }
    spawn(Lamp {});
    system Blink of (lamp: Lamp) { func frame(dt: Number) {
      lamp.hue = if tick() % 10 >= 3 && tick() % 10 <= 5 { Hue.Red } else { Hue.Blue };
      lamp.level = if lamp.hue == Hue.Red { 0.1 } else { 0 };
      Dial.at = tick() % 10;
    } }";

fn blinker() -> (Server, Client) {
    let sandbox = Sandbox::new();
    sandbox.write("blinker.kj", BLINKER);
    let server = sandbox.serve("blinker.kj --paused");
    let mut client = server.client();
    client.get("info");
    (server, client)
}

fn results(client: &mut Client, count: usize) -> Value {
    (0..count).map(|_| client.receive()["result"].take()).collect()
}

#[test]
fn a_stream_with_when_reports_only_as_that_turns_true_or_false() {
    let (server, mut client) = blinker();
    for (method, mut params) in [
        ("entities.stats", json!({"where": "Lamp.hue == Red", "when": "entities > 0"})),
        (
            "entities.stats",
            json!({"where": "Lamp.hue == Red", "fields": "Lamp.level", "also": "p99.9", "when": "Lamp.level.p99.9 == 0.1"}),
        ),
        (
            "entities.stats",
            json!({"fields": "Lamp.level * 10 > 0.5", "when": "fields.Lamp.level * 10 > 0.5.values.true>=1"}),
        ),
        ("entities.stats", json!({"group_by": "Lamp.hue", "when": "groups.Blue.entities == 0"})),
        (
            "entities.stats",
            json!({"resources": "Dial", "when": ["Dial.at >= 3", ["Dial.at < 5", "resources.Dial.at == 5"]]}),
        ),
        (
            "entities.stats",
            json!({"fields": "Lamp.hue", "when": "Lamp.hue.values.Red > 0 && entities == 1 || entities > 1"}),
        ),
        ("resource.get", json!({"resource": "Dial", "when": "Dial.at in [3, 4, 5]"})),
        ("resource.get", json!({"resource": "Dial.at", "when": ["value > 2", "value < 6"]})),
    ] {
        client.get("world.reset");
        params["count"] = 4.into();
        let mut listener = server.client();
        assert_holds(&listener.call(method, params.clone()), json!({"tick": 0, "when": false}));
        client.step(20);
        let later = results(&mut listener, 3);
        assert_eq!(
            (pluck(&later, "tick"), pluck(&later, "when")),
            (json!([3, 6, 13]), json!([true, false, true])),
            "{params}"
        );
        assert_eq!(later[2]["done"], true);
    }
    let stats = r#"{"where": "Lamp.hue == Red", "when": "entities > 0"}"#;
    let lines =
        server.sandbox.run(&format!("run blinker.kj --ticks 14 --json --stats '{stats}'")).lines();
    assert_eq!(pluck(&lines[..4].into(), "tick"), json!([0, 3, 6, 13]));
}

#[test]
fn a_when_that_could_never_hold_is_refused_at_once() {
    let (_server, mut client) = blinker();
    for (when, cause) in [
        ("entites > 0", "did you mean \"entities\""),
        ("Lamp.level.maen > 0", "did you mean \"mean\""),
        ("Lamp.level.p99 > 0", "p99"),
        ("Lamp.level > 0", "not one value"),
        ("entities > many", "cannot be compared"),
        ("entities", "expected =="),
    ] {
        client.refused(
            "entities.stats",
            json!({"fields": "Lamp.level", "when": when}),
            "invalid",
            cause,
        );
    }
}

#[test]
fn results_carry_the_time_and_say_when_the_world_was_replaced() {
    let (server, mut client) = blinker();
    let before = UNIX_EPOCH.elapsed().unwrap().as_secs_f64().floor();
    let mut listeners = [
        ("perf.get", json!({"every": 1})),
        ("resource.get", json!({"resource": "Dial.at", "every": 1})),
    ]
    .map(|(method, params)| {
        let mut listener = server.client();
        listener.call(method, params);
        listener
    });
    client.step(1);
    client.get("world.reset");
    client.step(2);
    let [performance, dial] = listeners.each_mut().map(|it| results(it, 3));
    for stream in [&performance, &dial] {
        assert_eq!(
            (pluck(stream, "tick"), pluck(stream, "epoch")),
            (json!([1, 1, 2]), json!([0, 1, 1]))
        );
        assert_eq!(pluck(stream, "replaced"), json!([null, true, null]));
        assert!(
            (before..=UNIX_EPOCH.elapsed().unwrap().as_secs_f64())
                .contains(&number(&stream[2]["time"]))
        );
    }
    assert_eq!(pluck(&dial, "value"), json!([1, 1, 2]));
    assert!(
        number(&performance[2]["cpu_ms"]["streams"]) > 0.0
            && number(&performance[2]["interval_ms"]["max"]) > 0.0
    );
}
