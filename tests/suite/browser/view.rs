//! The 3D view and its camera.

use serde_json::json;

use super::{find_in_view, inspect, places_in, select};
use crate::harness::*;

#[test]
fn a_capsule_is_drawn_and_picked_with_straight_sides_and_round_ends() {
    let (server, mut client) = paused();
    let capsule = client.spawn(json!({
        "Transform": {"rotation": [0, 0, std::f64::consts::FRAC_PI_2]},
        "Capsule": {"radius": 0.5, "length": 3},
        "Material": {"color": "#ff0000"},
    }));
    let backdrop =
        client.spawn(json!({"Transform": {"position": [0, -1, 0]}, "Box": {"size": [8, 0.1, 8]}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#sampled", "Showing all 2");
    browser.click("#top");
    let square_on = || {
        let places = places_in(browser, "#view", Tint::Red);
        let [width, height] = [0, 1].map(|axis| {
            let along = places.iter().map(|at| at[axis]);
            along.clone().fold(0.0, f64::max) - along.fold(f64::MAX, f64::min) + 1.0
        });
        // Each edge may be rounded either way.
        ((width / 4.0 - height).abs() <= 2.0).then_some(width / 8.0)
    };
    let radius = eventually("the view from above", square_on);

    let ([x, y], area) = find_in_view(browser, Tint::Red);
    // A box would cover 16 of these squares, and an ellipsoid 12.6.
    assert_near(&json!(area as f64 / (radius * radius)), json!(12.0 + std::f64::consts::PI), 0.4);
    for (along, aside, entity) in
        [(3.0, 0.85, capsule), (3.85, 0.85, backdrop), (-3.85, 0.0, capsule)]
    {
        let point = [x + along * radius, y + aside * radius];
        browser.drag(point, point);
        wait_until("the pick", || browser.read("#entity") == entity.to_string());
    }
}

#[test]
fn the_camera_stays_where_the_user_put_it_while_the_page_was_still_loading() {
    let (server, _client) = serving("spinners --paused");
    let inspector = server.sandbox.view();
    let Some(browser) = &mut Browser::open_after(&inspector.address, "requests.hold('schema')")
    else {
        return;
    };
    browser.wait_for("#sampled", "Showing all 3");
    let (corner, size) = find_in_view(browser, Tint::Green);
    browser.scroll(corner, 400.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);

    browser.release("schema");
    wait_until("the controls", || !browser.read("#controls button").is_empty());
    let samples = browser.sent("entities.sample").len();
    wait_until("another sample", || browser.sent("entities.sample").len() >= samples + 2);
    assert!(find_in_view(browser, Tint::Green).1 < size / 2);
}

#[test]
fn a_new_world_inherits_neither_the_selection_nor_the_camera() {
    let (server, mut client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, 0);
    let (middle, size) = find_in_view(browser, Tint::Green);
    browser.scroll(middle, 400.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);

    // The tick stays at 0, so the clock does not give the new world away.
    client.call("world.reset", json!({"world": "spinners"}));
    browser.wait_for_exactly("#entity", "");
    wait_until("the first view", || find_in_view(browser, Tint::Green).1 > size * 3 / 4);
}

#[test]
fn a_turned_box_is_framed_whole() {
    let (server, mut client) = paused();
    client.spawn(json!({
        "Transform": {"rotation": [std::f64::consts::FRAC_PI_2, 0, 0]},
        "Box": {"size": [1, 20, 1]},
        "Material": {"color": "#ff0000"},
    }));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.click("#frame");
    browser.press("t");
    // From above it runs down the view, twenty times as long as it is wide.
    let height =
        browser.point_in("#view", [0.0, 1.0])[1] - browser.point_in("#view", [0.0, 0.0])[1];
    wait_until("the whole length to fit", || {
        let places = places_in(browser, "#view", Tint::Red);
        let across = places.iter().map(|at| at[0]);
        let width = across.clone().fold(0.0, f64::max) - across.fold(f64::MAX, f64::min);
        (0.8..1.0).contains(&(20.0 * width / height))
    });
}

#[test]
fn two_fingers_zoom_and_pan_and_select_nothing() {
    let (server, _client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.become_a_phone();
    wait_until("all three boxes", || {
        find_in_view(browser, Tint::Red).0[0] < find_in_view(browser, Tint::Blue).0[0]
    });
    let ([x, y], size) = find_in_view(browser, Tint::Green);
    let apart = |gap: f64, y: f64| [[x - gap, y], [x + gap, y]];
    browser.move_fingers(apart(40.0, y), apart(80.0, y));
    wait_until("the view to zoom in", || find_in_view(browser, Tint::Green).1 > 3 * size);
    browser.move_fingers(apart(60.0, y), apart(60.0, y + 60.0));
    wait_until("the view to pan", || {
        (find_in_view(browser, Tint::Green).0[1] - y - 60.0).abs() < 15.0
    });
    assert_eq!(browser.read("#entity"), "");
}
