//! `throng bench`.

use serde_json::json;

use crate::harness::*;

#[test]
fn every_round_runs_the_same_ticks_on_each_number_of_threads() {
    let sandbox = Sandbox::new();
    let bench = "bench pile --count 200 --seed 3 --warmup 5 --ticks 4 --rounds 3 --threads 1,2";
    let report = sandbox.run(&format!("{bench} --json")).last_line();
    let plain = sandbox.run("run pile --count 200 --seed 3 --ticks 9 --json").last_line();
    assert_holds(
        &report,
        json!({"hash": plain["hash"], "first_tick": 6, "entities": plain["entities"]}),
    );
    assert_eq!(pluck(&report["runs"], "threads"), json!([1, 2]));
    for run in items(&report["runs"]) {
        let stages: f64 = items(&run["stages"]).iter().map(|it| number(&it["mean_ms"])).sum();
        let [min, mean, max] = ["min_ms", "mean_ms", "max_ms"].map(|it| number(&run["tick"][it]));
        assert!(0.0 < stages && stages <= mean && [min, mean, max].is_sorted(), "{run}");
    }
    sandbox
        .write("brief.kj", "system End { func frame(dt: Number) { if tick() == 9 { stop(); } } }");
    sandbox.run("bench brief.kj").failed(1, "stops at tick 9");
}

#[test]
fn a_build_that_is_surely_slower_than_another_fails() {
    let sandbox = Sandbox::new();
    let against = |other: &str| {
        sandbox.run(&format!("bench swarm --count 500 --set Physics.substeps=2 --warmup 2 --ticks 3 --rounds 8 --threads 1 --json --against {other}"))
    };
    let claim = |ms| {
        sandbox.write(
            "other",
            format!("#!/bin/sh\necho '{}'", json!({"hash": "0", "tick_ms": {"avg": ms}})),
        );
        sandbox.set_mode("other", 0o755);
        against("./other")
    };
    claim(1e-9).failed(1, "past the tolerance of 5%");
    let faster = &claim(1e6).last_line()["against"][0];
    assert!(
        ["low", "ratio", "high"].map(|it| number(&faster[it])).is_sorted()
            && number(&faster["high"]) < 1.0
    );
    assert_holds(faster, json!({"other_ms": 1e6, "same_hash": false}));
    let itself = against(&format!("{} --tolerance 1000000%", sandbox.program)).last_line();
    assert_eq!(itself["against"][0]["same_hash"], true);
    against("./missing").failed(1, "cannot run ./missing");
}
