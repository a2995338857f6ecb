//! `entities.stats` with `every`.

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_stream_reports_after_every_nth_tick_until_its_count() {
    on_each_driver("spinners --paused", |server| {
        let (mut watcher, mut driver) = (server.client(), server.client());
        let params = json!({"fields": "Spinner.angle", "every": 30, "count": 3});
        let first = watcher.reply_to("entities.stats", params);
        assert_eq!(watcher.tick(), 0, "later requests are not held up");
        driver.step(200);
        for (tick, angle, done) in [(30, 0.6, json!(null)), (60, 1.2, json!(true))] {
            let line = watcher.receive();
            let result = json!({"tick": tick, "fields": {"Spinner.angle": {"mean": angle}}});
            assert_near(&line, json!({"id": 1, "stream": first["stream"], "result": result}), 1e-4);
            assert_eq!(line["result"]["done"], done);
        }
        assert_eq!(watcher.call("stream.stop", json!({"stream": first["stream"]})), false);
    });
}

#[test]
fn streams_give_what_their_requests_give_alone_also_beside_one_that_fails() {
    let (server, mut driver) = serving("swarm --count 20000 --paused");
    let (mut watcher, doomed) = (server.client(), driver.spawn(json!({"Unit": {}})));
    let below = |limit: u32| json!({"fields": ["Unit", "Transform.position"], "where": format!("Unit.hp < {limit}"), "also": "sum"});
    let queries = [below(5), json!({"entities": [doomed]}), below(5), below(2), below(20)];
    for mut params in queries.clone() {
        params["every"] = 1.into();
        watcher.call("entities.stats", params);
    }
    driver.call("entity.despawn", json!({"entity": doomed}));
    for ids in [&[1, 2, 3, 4, 5][..], &[1, 3, 4, 5]] {
        driver.step(1);
        for &id in ids {
            let alone = driver.reply_to("entities.stats", queries[id - 1].clone());
            let mut line = watcher.receive();
            if let Some(Value::Object(result)) = line.get_mut("result") {
                result.retain(|key, _| !["time", "epoch"].contains(&&**key));
            }
            assert_eq!((&line["id"], line["code"].is_null()), (&json!(id), id != 2));
            assert_eq!((&line["result"], &line["error"]), (&alone["result"], &alone["error"]));
        }
    }
}

#[test]
fn a_stream_can_be_stopped_but_not_by_another_reader() {
    let (server, mut owner) = paused();
    let stream = json!({"stream": owner.reply_to("entities.stats", json!({"every": 1}))["stream"]});
    server.read_only_client().refused("stream.stop", stream.clone(), "forbidden", "read token");
    assert_eq!(owner.call("stream.stop", stream.clone()), true);
    assert_eq!(owner.step(3)["ran"], 3);
    assert_eq!(owner.call("stream.stop", stream), false);
}

#[test]
fn at_the_end_of_input_counted_streams_finish_and_others_stop() {
    on_each_driver("", |server| {
        let mut client = server.client();
        client.send("entities.stats", json!({"every": 1_000_000}));
        client.send("entities.stats", json!({"every": 2, "count": 4}));
        client.end_input();
        let lines: Value = client.receive_rest().into();
        assert_eq!(pluck(&lines, "id"), json!([1, 2, 2, 2, 2]));
        assert_eq!(lines[4]["result"]["done"], true);
    });
}

#[test]
fn a_slow_reader_skips_results_and_is_told_how_many() {
    on_each_driver("--paused", |server| {
        let (mut slow, mut driver) = (server.client(), server.client());
        driver.spawn(json!({"Tag": "t".repeat(20_000)}));
        slow.call("entities.stats", json!({"fields": "Tag", "every": 1}));
        driver.step(3_000);
        driver.get("sim.resume");
        let (mut tick, mut missed) = (0, 0);
        while tick <= 3_000 {
            let result = slow.receive()["result"].take();
            let skipped = result["missed"].as_u64().unwrap_or(0);
            (tick, missed) = (tick + 1 + skipped, missed + skipped);
            assert_eq!(result["tick"], tick);
        }
        assert!(missed > 1_000, "{missed}");
    });
}

#[test]
fn a_bad_schedule_is_refused() {
    let (_server, mut client) = paused();
    client.refused("entities.stats", json!({"every": 0}), "invalid", "every");
    client.refused("entities.stats", json!({"every": 1, "count": 0}), "invalid", "count");
    client.refused("entities.stats", json!({"count": 2}), "invalid", "every");
}

#[test]
fn a_stream_whose_entity_is_gone_ends_with_the_error() {
    let (server, mut watcher) = paused();
    let mut driver = server.client();
    let entity = driver.spawn(json!({}));
    let first = watcher.reply_to("entities.stats", json!({"entities": [entity], "every": 1}));
    driver.call("entity.despawn", json!({"entity": entity}));
    driver.step(5);
    assert_holds(&watcher.receive(), json!({"stream": first["stream"], "code": "not_found"}));
    assert_eq!(watcher.tick(), 5);
}

/// Reads up to the first result that `is_last`. Returns how many were due by then, and the ticks
/// of those that came.
fn read_until(reader: &mut Client, is_last: impl Fn(&Value) -> bool) -> (u64, Vec<u64>) {
    let (mut due, mut ticks) = (0, Vec::new());
    loop {
        let result = reader.receive()["result"].take();
        due += 1 + result["missed"].as_u64().unwrap_or(0);
        ticks.push(whole(&result["tick"]));
        if is_last(&result) {
            return (due, ticks);
        }
    }
}

#[test]
fn a_late_reader_of_a_world_that_stands_still_gets_the_last_result_and_a_count_of_the_rest() {
    on_each_driver("--paused", |server| {
        let mut driver = server.client();
        driver.spawn(json!({"Tag": "t".repeat(5_000)}));
        let [mut counted, mut endless, mut stopped] = [json!(20_001), Value::Null, Value::Null]
            .map(|count| {
                let (mut reader, every) = (server.client(), if count.is_null() { 3 } else { 1 });
                reader.call(
                    "entities.stats",
                    json!({"fields": "Tag", "every": every, "count": count}),
                );
                reader
            });
        driver.step(20_000);
        assert_eq!(driver.call("stream.stop", json!({"stream": 3})), true);

        let (due, ticks) = read_until(&mut counted, |result| result["done"] == true);
        assert!(due == 20_000 && ticks.len() < 10_000 && ticks.ends_with(&[20_000]));
        let (due, ticks) = read_until(&mut endless, |result| result["tick"] == 19_998);
        assert!(due == 6_666 && ticks.len() < 6_000 && ticks.iter().all(|tick| tick % 3 == 0));
        assert_eq!(read_until(&mut stopped, |result| result["done"] == true).0, 6_666 + 1);
    });
}

#[test]
fn streams_whose_client_may_be_gone_make_way_and_say_so() {
    on_each_driver("--paused", |server| {
        let mut leaver = server.client();
        let counted = json!({"every": 1, "count": 2});
        (0..1_024).for_each(|_| _ = leaver.call("entities.stats", counted.clone()));
        leaver.end_input();
        let mut other = server.client();
        let mut tries = (0..1_000).map(|_| other.reply_to("entities.stats", counted.clone()));
        assert!(tries.any(|reply| reply["code"].is_null()));
        assert_holds(&leaver.receive(), json!({"stream": 1, "code": "limit"}));
        server.client().step(1);
        assert_eq!(other.receive()["result"]["done"], true);
        assert_eq!(leaver.receive_rest().len(), 1_023);
    });
}
