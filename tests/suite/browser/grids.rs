//! A program's grid and its resources.

use serde_json::json;

use super::{find_in_view, inspect, places_in};
use crate::grids::{FLAG, serving_program};
use crate::harness::*;

#[test]
fn a_grid_is_drawn_picked_and_coloured_by_a_field() {
    let (server, _client) = serving_program(FLAG, "");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#sampled", "Showing 40 × 30 cells");
    let [red, green, blue] =
        [Tint::Red, Tint::Green, Tint::Blue].map(|it| find_in_view(browser, it).0);
    assert!(red[0] < green[0] && green[1] < blue[1], "{red:?}, {green:?}, {blue:?}");

    browser.drag(blue, blue);
    browser.wait_for("[name='Land.side']", "East");
    let [x, y] = ["x", "y"].map(|axis| browser.read(&format!("[name='Cell.{axis}']")));
    assert!(["29", "30"].contains(&&*x) && ["21", "22", "23"].contains(&&*y), "{x}, {y}");

    browser.choose("#colors", "Land.side");
    browser.wait_for("#color-key", "West");
    wait_until("the west to turn blue", || find_in_view(browser, Tint::Blue).0[0] < red[0] + 5.0);
    browser.type_into("#where", "Cell.x < 20");
    wait_until("the east to go dark", || places_in(browser, "#view", Tint::Red).len() < 200);
}

#[test]
fn a_close_look_at_a_large_grid_shows_single_cells() {
    let source = "
        grid(4001, 301, false, Material { color: \"gray\" });
        set(cell(2000, 150), Material { color: \"#ff0000\" });
        for step in [-2, -1, 1, 2] { set(cell(2000 + step, 150), Material { color: \"#00ffff\" }); }";
    let (server, _client) = serving_program(source, "");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#sampled", "Showing 4,001 × 301 cells");
    let middle = browser.point_in("#view", [0.5, 0.5]);
    wait_until("the red cell", || {
        browser.scroll(middle, -400.0);
        browser.settle();
        places_in(browser, "#view", Tint::Red).len() > 20
    });
}

#[test]
fn a_resource_is_edited_one_value_at_a_time_and_charted() {
    let (server, mut client) = serving_program(FLAG, "");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("[name='Map.width']", "40");
    browser.start_typing("[name='Map.wind.0']", "7");
    client.call("resource.set", json!({"resource": "Map", "value": {"wind": [0, 5, 0]}}));
    browser.press("Enter");
    browser.click("[name='Map.is_wet']");
    wait_until("the edits", || {
        let map = client.call("resource.get", json!({"resource": "Map"}));
        map["wind"] == json!([7.0, 5.0, 0.0]) && map["is_wet"] == true
    });
    browser.type_into("[name='Map.days']", "soon");
    browser.wait_for("#resources .error", "Map.days");
    browser.type_into("[name='Map.days']", "100");

    browser.choose("#field", "Map.days");
    browser.wait_for("#legend", "value 100");
    client.step(3);
    browser.wait_for("#legend", "value 106");
    browser.wait_for("[name='Map.days']", "106");
}
