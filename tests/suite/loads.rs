//! `throng load`.

use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

/// Runs a load, and once that is under way calls `meanwhile`.
fn during(server: &Server, flags: &str, meanwhile: impl FnOnce()) -> Finished {
    let mut client = server.client();
    thread::scope(|scope| {
        let load =
            scope.spawn(|| server.sandbox.run(&format!("load --json --connections 4 {flags}")));
        let moved = json!({"where": "Transform.position.y == 1.5"});
        wait_until("the load", || client.call("entities.stats", moved.clone())["entities"] != 0);
        meanwhile();
        load.join().unwrap()
    })
}

fn report(finished: &Finished) -> Value {
    finished.stdout.parse().unwrap()
}

#[test]
fn load_reports_its_rate_and_leaves_only_what_was_there() {
    on_each_driver("swarm --count 300 --paused", |server| {
        let mut client = server.client();
        let everything = json!({"fields": ["Transform", "Motion", "Unit"]});
        let before = client.call("entities.read", everything.clone());
        let load =
            "load --connections 3 --pipeline 8 --seconds 0.2 --mix set,get,stats,spawn --json";
        let report = server.sandbox.run(load).last_line();
        assert_holds(&report, json!({"errors": 0, "ticks_per_s": 0}));
        assert!(
            number(&report["requests_per_s"]) > 0.0 && whole(&report["requests"]) >= 24,
            "{report}"
        );
        assert!(["p50", "p99", "max"].map(|key| number(&report["latency_ms"][key])).is_sorted());
        assert_eq!(client.call("entities.read", everything), before);
    });
}

#[test]
fn load_ends_at_a_reset_and_touches_nothing_of_the_new_world() {
    let (server, mut client) = paused();
    let sandbox = server.sandbox.clone();
    let load = "load --connections 4 --seconds 20 --mix set,spawn";
    let load = std::thread::spawn(move || sandbox.run(load));
    wait_until("the load", || number(&client.get("perf.get")["requests_per_s"]) > 1_000.0);
    client.call("world.reset", json!({"world": "swarm", "count": 3_000}));
    let finished = load.join().unwrap();
    assert_eq!(client.hash(), server.sandbox.summary_of("swarm --count 3000")["hash"]);
    finished.failed(1, "replaced the world");
}

#[test]
fn a_stall_shows_in_the_percentiles_with_and_without_a_schedule() {
    for flags in ["--seconds 3", "--seconds 3 --pipeline 16", "--seconds 3 --rate 2k"] {
        let server = Server::start("--paused");
        let finished =
            during(&server, &format!("{flags} --timeout 60 --require p99<500ms"), || {
                server.signal(Signal::STOP);
                thread::sleep(Duration::from_millis(1_200));
                server.signal(Signal::CONT);
            });
        finished.failed(1, "p99<500ms is not met");
        let report = report(&finished);
        assert!(number(&report["latency_ms"]["p99"]) > 900.0, "{flags}: {report}");
        let shares: f64 = items(&report["histogram"]).iter().map(|it| number(&it["share"])).sum();
        assert!((shares - 1.0).abs() < 1e-9, "{report}");
    }
}

#[test]
fn a_load_ends_though_the_instance_is_stopped() {
    let server = Server::start("--paused");
    // More than the sockets hold, so that some are never sent.
    let finished =
        during(&server, "--seconds 2 --timeout 1 --rate 200k", || server.signal(Signal::STOP));
    finished.failed(1, "requests failed");
    assert_eq!(report(&finished)["requests"], 400_000);
    server.sandbox.run("load --timeout 0.2").failed(1, "did not answer within 0.2 s");
}

#[test]
fn errors_fail_a_run_and_are_named_unless_a_requirement_allows_them() {
    let server = Server::start("--max-entities 1000 --paused");
    let load = |flags| {
        server
            .sandbox
            .run(&format!("load --seconds 0.1 --rate 1k --mix spawn,get,get,get --json {flags}"))
    };
    let finished = load("");
    finished.failed(1, "25 of 100 requests failed; the commonest cause is entity.spawn: ");
    assert_holds(&report(&finished)["methods"]["entity.get"], json!({"requests": 75, "errors": 0}));
    load("--require errors<20%").failed(1, "errors<20% is not met: it is 25%");
    load("--require entity.get:errors==0").failed(1, "25 of 100");
    load("--require entity.spawn:errors<=25 --require 'p99.9 < 60s'").text();
    load("--require errors<26% --require rate>1.1k").failed(1, "rate>1.1k is not met");
    load("--require errors<26% --require ticks>0").failed(1, "ticks>0 is not met: it is 0");
    load("--require entity.gte:p50<1s").failed(1, "did you mean \"entity.get\"");
    load("--require p99<100").failed(2, "needs a unit");
    load("--require speed<1").failed(2, "expected a condition");
}

#[test]
fn a_file_of_requests_is_sent_by_its_weights_to_random_entities() {
    let (server, mut client) = paused();
    client.spawn_many(50, json!({"Tag": "bystander"}));
    client.spawn_many(20, json!({"Counter": {}}));
    let mix = "\u{feff}# Mostly reads.\r\n\r\n3 entity.get {\"entity\": \"$entity\"}\r\n0 game.quit\r\n\
        component.set{\"entity\": {\"$entity\": {\"with\": \"Counter\"}}, \"component\": \"Counter\", \"value\": {\"clicks\": 7}}\r\n";
    server.sandbox.write("mix.txt", mix);
    let load = "load --requests mix.txt --rate 4k --seconds 0.5 --warmup 0.1 --json";
    let report = server.sandbox.run(load).last_line();
    let sets = whole(&report["methods"]["component.set"]["requests"]);
    assert!(report["requests"] == 2_000 && (400..600).contains(&sets), "{report}");
    let clicks = [vec![Value::Null; 50], vec![json!(7); 20]].concat();
    assert_eq!(client.column("Counter.clicks"), json!(clicks));

    for (line, cause) in [
        ("info\nentity.gte", "line 2: unknown method"),
        ("-1 info", "expected a weight"),
        ("entity.get {\"entity\": $entity}", "in quotes"),
        ("entities.stats {\"every\": 1}", "no streams"),
        ("entity.get {\"entity\": {\"$entity\": {\"with\": \"Boid\"}}}", "no entity to choose"),
        ("# nothing", "no request"),
    ] {
        server.sandbox.write("mix.txt", line);
        server.sandbox.run(load).failed(1, cause);
    }
}

#[test]
fn a_ramp_finds_the_highest_rate_that_meets_its_requirements() {
    let server = Server::start("--max-entities 1000 --paused");
    // Every request fails, so the limit on errors is one on the rate that no machine's speed moves.
    let ramp = |rates| {
        server.sandbox.run(&format!("load --ramp {rates} --seconds 0.5 --connections 2 --mix spawn --require errors<=100 --json"))
    };
    let found = report(&ramp("20..100k"));
    let is_past_limit = |step: &&Value| number(&step["rate"]) > 200.0;
    assert!(
        items(&found["steps"]).iter().filter(is_past_limit).all(|it| it["failures"] != json!([]))
    );
    // A busy machine may fail a lower rate too, by falling behind.
    let has_kept_up = !found.to_string().contains("did not keep up");
    assert!(!has_kept_up || (190.0..=200.0).contains(&number(&found["highest_rate"])), "{found}");
    ramp("1k..2k").failed(1, "even the lowest rate fails");
    ramp("2k..1k").failed(2, "the lower rate comes first");
}
