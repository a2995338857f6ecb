//! The top bar, and the times of a tick.

use serde_json::json;

use super::inspect;
use crate::harness::*;

#[test]
fn the_speed_in_the_menu_is_always_the_instances() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve("--paused --name twice");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.choose("#speed", "4");
    wait_until("the speed", || server.client().get("info")["speed"] == 4.0);
    browser.wait_for_exactly("#speed", "4");
    server.kill();
    browser.wait_for("#state", "gone");
    assert!(browser.has("#speed:disabled"));
    browser.choose("#speed", "8");
    browser.wait_for_exactly("#speed", "4");
    let _server = sandbox.serve("--paused --name twice");
    browser.wait_for("#state", "paused");
    assert_eq!(browser.read("#speed"), "1");
}

#[test]
fn an_instance_that_stands_still_does_not_read_as_running() {
    let (server, mut client) = serving("spinners");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#state", "running");
    // It may freeze during any request, and not only during `info`.
    browser.hold("controls.list reply");
    browser.wait_for("#state", "busy");
    assert_eq!(browser.read("#fps"), "–");
    browser.release("controls.list reply");
    browser.wait_for("#state", "running");
    client.call("sim.speed", json!({"speed": 0}));
    browser.wait_for("#state", "speed 0");
}

#[test]
fn a_long_step_can_be_paused() {
    let (server, mut client) = paused();
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    client.call("sim.step", json!({"ticks": 1_000_000_000, "wait": false}));
    browser.wait_for("#state", "stepping");
    assert_eq!(browser.read("#play"), "Pause");
    browser.click("#play");
    browser.wait_for("#state", "paused");
    let tick = client.tick();
    browser.settle();
    assert_eq!((client.tick(), browser.read("#play")), (tick, "Play".into()));
}

#[test]
fn the_stages_of_a_sleeping_pile_lose_their_rows() {
    let (server, mut client) = serving("pile --count 200 --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    client.step(30);
    browser.wait_for("#timings", "body solver");
    client.step(6_000);
    wait_until("the row to go", || !browser.read("#timings").contains("body solver"));
    let perf = client.get("perf.get");
    let solver = items(&perf["systems"]).iter().find(|it| it["name"] == "body solver").unwrap();
    assert_eq!(solver["avg_ms"], 0.0);
}
