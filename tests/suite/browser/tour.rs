//! The page's main jobs, one after another.

use serde_json::json;

use super::{MARKUP, find_in_view, inspect};
use crate::harness::*;

#[test]
fn a_user_steps_orbits_selects_edits_and_works_the_controls() {
    let (server, mut client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#state", "paused");
    browser.wait_for("#sampled", "Showing all 3");
    browser.wait_for("#logs", "spinners: 7 entities");

    browser.click("#step");
    browser.wait_for("#tick", "1");
    assert_eq!(client.tick(), 1);

    let red_is_left = |browser: &mut Browser| {
        find_in_view(browser, Tint::Red).0[0] < find_in_view(browser, Tint::Blue).0[0]
    };
    assert!(red_is_left(browser));
    let [x, y] = browser.point_in("#view", [0.05, 0.5]);
    browser.drag([x, y], [x + 400.0, y]);
    browser.drag([x, y], [x + 200.0, y]);
    wait_until("the view to come round to the back", || !red_is_left(browser));
    let (middle, size) = find_in_view(browser, Tint::Green);
    browser.scroll(middle, 300.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);

    let (red, _) = find_in_view(browser, Tint::Red);
    browser.drag(red, red);
    browser.wait_for("[name='Spinner.speed']", "0.8");
    assert_eq!(browser.read("#entity"), "0");
    browser.type_into("[name='Transform.position.1']", "0.25");
    wait_until("the edit", || {
        client.entity(0)["Transform"]["position"] == json!([-1.2, 0.25, 0.0])
    });
    browser.type_into("[name='Box.size.0']", "-1");
    browser.wait_for(".field .error", "Box.size");

    browser.click("#controls button:nth-of-type(2)");
    browser.click("#controls button:nth-of-type(2)");
    let [from, to] = [0.05, 0.75].map(|share| browser.point_in("#controls input", [share, 0.5]));
    browser.drag(from, to);
    wait_until("the slider to move", || number(&client.entity(4)["Counter"]["value"]) > 60.0);
    browser.type_into("#entity", "4");
    browser.wait_for("[name='Counter.clicks']", "2");
    let shown: f64 = browser.read("[name='Counter.value']").parse().unwrap();
    assert_near(&client.entity(4)["Counter"], json!({"clicks": 2, "value": shown}), 0.01);

    client.set(4, "Tag", json!(MARKUP));
    client.set(3, "Button", json!({"label": MARKUP}));
    browser.wait_for("[name='Tag']", MARKUP);
    browser.wait_for("#controls button", MARKUP);
    browser.choose("#field", "Tag");
    browser.wait_for("#legend", MARKUP);
    assert!(!browser.has("img[src=x], b"));

    browser.click("#play");
    browser.wait_for("#state", "running");
    assert_eq!(client.get("info")["paused"], false);
}

#[test]
fn the_page_samples_filters_shows_a_fault_and_outlives_the_instance() {
    let sandbox = Sandbox::rigged();
    let mut server = sandbox.serve("swarm --count 300 --paused --name bees");
    let inspector = sandbox.view();
    let Some(browser) = &mut Browser::open(&inspector.address) else { return };
    browser.wait_for("#sampled", "Showing all 300");

    let mut client = server.client();
    let conditions = json!(["Unit.team == Red", ["Unit.hp < 20", "Unit.hp > 90"]]);
    let matching = client.call("entities.stats", json!({"where": conditions}))["entities"].take();
    browser.type_into("#where", "Unit.hpp < 20");
    browser.wait_for("#where-error", "did you mean");
    browser.type_into("#where", "Unit.team == Red and Unit.hp < 20 or Unit.hp > 90");
    browser.wait_for("#legend", &format!("count {matching}"));
    browser.wait_for("#sampled", &format!("Showing all {matching}"));

    client.step(2);
    browser.click("#hud-switch");
    browser.wait_for("#timings", "motion");
    wait_until("the overlay", || browser.has("#hud"));
    client.rig("Fail");
    browser.click("#step");
    browser.wait_for("#fault", "rigged to fail");
    browser.settle();
    assert_eq!(browser.read_all("#banners p:not(:empty)").len(), 1);

    client.get("game.quit");
    server.exit_code();
    browser.wait_for("#gone", "The instance has gone");
    browser.choose("#limit", "5000");
    let _server = sandbox.serve("swarm --count 6k --paused --name bees");
    browser.wait_for("#state", "paused");
    browser.type_into("#where", "Unit.hp >= 0");
    browser.wait_for("#sampled", "Showing a sample");
    browser.wait_for("#sampled", "of 6,000");
    assert_eq!((browser.read("#gone"), browser.read("#fault")), (String::new(), String::new()));

    drop(inspector);
    browser.wait_for("#gone", "The inspector has stopped");
}
