//! Ticks that fail or never end, and the log that tells of them.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::*;

#[test]
fn a_failed_tick_is_undone_pauses_the_instance_and_shows_until_one_succeeds() {
    for (mode, cause) in [("Fail", "rigged to fail"), ("Panic", "rigged to panic")] {
        let server = Sandbox::rigged().serve("swarm --count 500 --paused");
        let mut client = server.client();
        client.get("events.subscribe");
        client.step(5);
        client.get("events.take");
        client.rig(mode);
        client.refused_whole("sim.step", json!({"ticks": 3}), "fault", cause);
        client.get("sim.resume");
        wait_until("the instance to pause", || client.get("info")["paused"] == true);
        assert_holds(
            &client.get("info"),
            json!({"tick": 5, "fault": {"tick": 6, "system": "rig"}}),
        );
        assert_eq!(client.get("events.take")["events"], json!([]));
        wait_until("the cause to be logged", || client.get("logs.get").to_string().contains(cause));

        client.rig("Calm");
        client.step(15);
        assert_eq!(client.get("info")["fault"], json!(null));
        let untried = server
            .sandbox
            .run("run swarm --count 500 --ticks 20 --set Rig.mode=Calm --json")
            .last_line();
        assert_eq!(client.hash(), untried["hash"]);
    }
}

#[test]
fn a_value_that_stops_being_finite_fails_the_tick_and_names_its_entity() {
    let (_server, mut client) = paused();
    client.spawn(json!({"Transform": {}, "Motion": {"velocity": [1, 0, 0, 0, 0, 0]}}));
    let motion = json!({"velocity": [3e38, 0, 0, 0, 0, 0], "drag_coefficient": 0});
    let runaway =
        client.spawn(json!({"Transform": {"position": [3.4e38, 0, 0]}, "Motion": motion}));
    client.refused_whole("sim.step", json!({}), "fault", &format!("entity {runaway}"));
    assert_holds(&client.get("info")["fault"], json!({"tick": 1, "entity": runaway}));
    client.call("entity.despawn", json!({"entity": runaway}));
    assert_eq!(client.step(1)["tick"], 1);
}

#[test]
fn a_failed_tick_ends_a_run_with_status_1() {
    Sandbox::rigged().run("run empty --set Rig.mode=Fail").failed(1, "rigged to fail");
}

#[test]
fn the_log_is_answered_while_a_tick_is_stuck_and_the_terminal_has_it_too() {
    for driver in drivers() {
        let server = Sandbox::rigged().serve(&format!("--io {driver}"));
        server.jam();
        let mut fresh = server.read_only_client();
        for line in ["jammed, says stdout", "jammed, says stderr", "jammed, says another program"] {
            wait_until(line, || items(&fresh.get("logs.get")["lines"]).contains(&json!(line)));
            wait_until(line, || server.output().contains(line));
        }
        let all = fresh.get("logs.get");
        assert_eq!(
            fresh.call("logs.get", json!({"lines": 1}))["lines"][0],
            *items(&all["lines"]).last().unwrap()
        );
        let rest = fresh.call("logs.get", json!({"since": all["next"]}));
        assert_eq!(rest, json!({"lines": [], "next": all["next"], "missed": 0}));
        for token in ["token", "read_token"].map(|key| server.entry[key].as_str().unwrap()) {
            assert!(!server.output().contains(token));
        }
    }
}

#[test]
fn a_second_signal_ends_an_instance_whose_tick_is_stuck() {
    let mut server = Sandbox::rigged().serve("");
    server.jam();
    server.signal(Signal::INT);
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), None);
    assert!(!server.entry_path.exists());
}

#[test]
fn a_name_cannot_forge_a_line_of_the_log() {
    let (_server, mut client) = serving("--name 'one\ntwo\u{1b}[2J'");
    let logged =
        eventually("the first line", || items(&client.get("logs.get")["lines"]).last().cloned());
    assert!(logged.as_str().unwrap().starts_with(r"one\ntwo\u{1b}[2J"), "{logged}");
}
