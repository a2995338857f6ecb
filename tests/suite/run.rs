//! `throng run`, and the flags that it shares with `throng serve`.

use std::fs::File;
use std::io::{BufRead, BufReader};

use rustix::process::Signal;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn the_last_line_of_json_sums_up_the_run() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run("run --count 1k --threads 3 --json").last_line();
    assert_holds(
        &summary,
        json!({"world": "swarm", "entities": 1_000, "ticks": 600, "threads": 3}),
    );
    let times = ["p50", "p95", "p99", "max"].map(|key| number(&summary["tick_ms"][key]));
    assert!(times.is_sorted() && number(&summary["tick_ms"]["avg"]) > 0.0, "{summary}");
    assert!(
        summary["simd"].is_string() && whole(&summary["peak_rss_bytes"]) > 1 << 20,
        "{summary}"
    );

    let hash = summary["hash"].as_str().unwrap();
    assert!(hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok(), "{hash}");
    let for_people = sandbox.run("run --count 1_000");
    assert_eq!(for_people.stderr, "", "there is no progress bar off a terminal");
    assert!(for_people.text().contains(hash));
    assert!(!sandbox.registry().exists(), "no endpoint was opened");
}

#[test]
fn a_terminal_shows_a_progress_bar() {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let terminal = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.after_shell(&format!("exec 2> {terminal}"), "run empty --ticks 1e9");
    let mut running = command.env("TERM", "xterm").spawn().unwrap();
    let mut frames =
        BufReader::new(File::from(screen)).split(b'\r').map_while(Result::ok).take(100);
    let has_bar = frames.any(|frame| String::from_utf8_lossy(&frame).contains("/1000000000, "));
    running.kill().and_then(|()| running.wait()).unwrap();
    assert!(has_bar);
}

#[test]
fn every_scenario_has_one_hash_on_any_thread_count() {
    let sandbox = Sandbox::new();
    for world in SCENARIOS {
        let hash = |threads| {
            sandbox.run(&format!("run {world} --ticks 60 --threads {threads} --json")).last_line()["hash"].take()
        };
        assert_eq!([hash(2), hash(7)], [(); 2].map(|()| hash(1)), "{world}");
    }
}

#[test]
fn the_seed_is_1_unless_another_is_given() {
    let hash = |flag| {
        Sandbox::new().run(&format!("run --count 50 --ticks 0 --json {flag}")).last_line()["hash"]
            .take()
    };
    assert_eq!(hash(""), hash("--seed 1"));
    assert_ne!(hash(""), hash("--seed 2"));
}

#[test]
fn settings_are_in_force_before_the_scenario_is_populated() {
    let flags = "--set Flocking.min_speed=40 --set Flocking.max_speed=50 --set Bounds.mode=clamp";
    let (_server, mut client) = serving(&format!("boids --count 20 --paused {flags}"));
    assert_holds(
        &client.get("resources.list"),
        json!({"Flocking": {"max_speed": 50}, "Bounds": {"mode": "clamp"}}),
    );
    for velocity in items(&client.column("Boid.velocity")) {
        assert!(
            (number(&velocity[0]).hypot(number(&velocity[2])) - 40.0).abs() < 1e-3,
            "{velocity}"
        );
    }
}

#[test]
fn stats_are_sampled_at_the_start_and_after_every_nth_tick() {
    let run = r#"run spinners --ticks 65 --stats '{"fields": "Spinner.angle"}' --every 30 --json"#;
    let mut lines = Sandbox::new().run(run).lines();
    assert_eq!(lines.pop().unwrap()["ticks"], 65);
    let sample = |tick, max| json!({"tick": tick, "fields": {"Spinner.angle": {"max": max}}});
    assert_near(
        &Value::from(lines),
        json!([sample(0, 0.0), sample(30, 0.8), sample(60, 1.6)]),
        1e-4,
    );
}

#[test]
fn a_bad_command_line_names_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/file", "");
    for (arguments, status, cause) in [
        ("run swam", 1, "swarm"),
        ("run --count many", 2, "--count"),
        ("run --count 1e15", 1, "limit"),
        ("run --count 100 --max-entities 99", 1, "99"),
        ("run --threads 0", 2, "--threads"),
        ("run empty --every 5", 2, "--stats"),
        ("run empty --set Physics", 2, "--set"),
        ("run empty --set Physics.gravty=1", 1, "\"gravity\""),
        ("run empty --stats {", 1, "--stats"),
        (r#"run empty --stats '{"fields": "Unit.hpp"}'"#, 1, "\"hp\""),
        ("run empty --save folder", 1, "--save"),
        ("run folder", 1, "not a regular file"),
        ("serve --speed=-1", 2, "--speed"),
        ("serve --autosave 0", 2, "--autosave"),
        ("run empty --set Bounds.min.0=-5 --set Bounds.max.0=5", 1, "Bounds.min is required"),
        ("serve --io ring", 2, "uring"),
        ("serve --data-dir folder/file", 1, "folder/file"),
    ] {
        sandbox.run(arguments).failed(status, cause);
    }
}

#[test]
fn a_run_can_be_controlled_and_can_start_paused() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("run spinners --ticks 50 --json");
    command.env("THRONG_START_PAUSED", "1");
    assert_eq!(
        Finished::of(command, "").last_line()["ticks"],
        50,
        "with no endpoint, nothing could resume it"
    );

    let mut command = sandbox.command("run spinners --ticks 50 --json");
    command.env("THRONG_START_PAUSED", "1").env("THRONG_CONTROL", "1");
    let mut server = sandbox.launch(command);
    let mut client = server.client();
    assert_holds(&client.get("info"), json!({"tick": 0, "paused": true}));
    client.step(20);
    client.get("sim.resume");
    assert_eq!(server.exit_code(), Some(0));
    assert!(server.output().contains(r#""ticks":50"#) && !server.entry_path.exists());

    let mut command = sandbox.command("serve");
    command.env("THRONG_START_PAUSED", "1");
    assert_holds(&sandbox.launch(command).client().get("info"), json!({"tick": 0, "paused": true}));
}

#[test]
fn an_interrupted_run_still_saves_and_sums_up() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::XCPU, Signal::USR1] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("run spinners --ticks 1e15 --save cut.throng");
        command.env("THRONG_CONTROL", "1");
        let mut server = sandbox.launch(command);
        server.signal(signal);
        assert_eq!(server.exit_code(), Some(128 + signal.as_raw()));
        let (saved, output) = (sandbox.summary_of("cut.throng"), server.output());
        assert!(output.contains(saved["hash"].as_str().unwrap()) && output.contains("ended early"));
    }
}

#[test]
fn a_slow_reader_gets_every_sample_and_one_that_leaves_costs_no_save() {
    let sandbox = Sandbox::new();
    let piped = |reader: &str| {
        let run = "run spinners --ticks 5000 --stats '{}' --every 1 --json --save end.throng";
        let mut shell = sandbox.other_command("bash");
        shell.args(["-c", &format!("THRONG_CONTROL=1 \"$0\" {run} | {reader}"), sandbox.program]);
        Finished::of(shell, "").lines().len()
    };
    assert_eq!(piped("head -1"), 1);
    assert_eq!(sandbox.run("run end.throng --ticks 0 --json").last_line()["tick"], 5000);
    assert_eq!(piped("(sleep 3; cat)"), 5002);
}

#[test]
fn a_far_outlier_costs_no_memory_and_a_heap_no_more_than_its_share() {
    let sandbox = Sandbox::new();
    let peak = |entries: Value| {
        sandbox.write("scene.json", json!({"entities": entries}).to_string());
        number(&sandbox.run("run scene.json --ticks 3 --json").last_line()["peak_rss_bytes"])
    };
    let movers = |count: u32, position: Value| {
        let place = json!({"position": position});
        json!({"count": count, "components": {"Sphere": {}, "Collider": {}, "Motion": {}, "Transform": place}})
    };
    let swarm = movers(100_000, json!({"$uniform": [-50, 50]}));
    assert!(peak(json!([swarm, movers(1, json!([1e9, 1e9, 1e9]))])) < 1.2 * peak(json!([swarm])));
    let [small, large] =
        [20_000, 200_000].map(|count| peak(json!([movers(count, json!([0, 0, 0]))])));
    assert!(large < 10.0 * small, "{small} bytes, and then {large}");
}

#[test]
fn a_run_that_ends_early_saves_its_last_good_world_says_so_and_fails() {
    let sandbox = Sandbox::new();
    let runaway = json!({"velocity": [3e38, 0, 0, 0, 0, 0], "drag_coefficient": 0});
    let entry = json!({"components": {"Transform": {"position": [3e38, 0, 0]}, "Motion": runaway}});
    sandbox.write("runaway.json", json!({"entities": [entry]}).to_string());
    let watch = r#"--every 1 --stats '{"entities": [0], "fields": "Unit.hp"}'"#;
    for (world, flags, cause) in [
        ("battle --count 100", format!("--ticks 3600 {watch}"), "does not exist"),
        ("runaway.json", "--ticks 9".into(), "tick 9 failed"),
    ] {
        let run = sandbox.run(&format!("run {world} {flags} --save end.throng"));
        let saved = sandbox.summary_of("end.throng");
        run.failed(1, cause);
        run.failed(1, &format!("ended early; its world at tick {} is saved", saved["tick"]));
        let whole = sandbox.run(&format!("run {world} --ticks {} --json", saved["tick"]));
        assert!(saved["tick"] != 0 && whole.last_line()["hash"] == saved["hash"]);
    }
    let kept = sandbox.read("end.throng");
    sandbox.run(r#"run jump --stats '{"fields": "Typo"}' --save end.throng"#).failed(1, "Typo");
    assert!(sandbox.read("end.throng") == kept, "a run that never began replaced a save");
}

#[test]
fn a_hang_up_is_ignored_under_nohup() {
    let sandbox = Sandbox::new();
    let server = sandbox.launch(sandbox.after_shell("trap '' HUP", "serve"));
    server.signal(Signal::HUP);
    wait_until("it to go on", || server.client().tick() > 30);
}

#[test]
fn no_flag_is_ignored() {
    let sandbox = Sandbox::new();
    sandbox.run("run jump --ticks 0 --save world.throng").text();
    for (arguments, status, cause) in [
        ("spinners --count 50", 1, "takes no count"),
        ("jump --count 2", 1, "takes no count"),
        ("empty --count 1", 1, "takes no count"),
        ("world.throng --seed 2", 1, "its own seed"),
        ("jump --max-entities 1e9", 2, "268435456"),
    ] {
        sandbox.run(&format!("run {arguments} --ticks 0")).failed(status, cause);
    }
    let entry =
        json!({"count": 9, "seed": 5, "components": {"Unit": {"hp": {"$uniform": [1, 9]}}}});
    sandbox.write("seeded.json", json!({"entities": [entry]}).to_string());
    let [none, one, two, three] = ["", "--seed 1", "--seed 2", "--seed 3"]
        .map(|flag| sandbox.summary_of(&format!("seeded.json {flag}"))["hash"].take());
    assert!(none == one && one != two && two != three);
}
