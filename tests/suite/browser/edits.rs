//! The form of the selected entity.

use serde_json::{Value, json};

use super::{inspect, select};
use crate::harness::*;

const X: &str = "[name='Transform.position.0']";
const Y: &str = "[name='Transform.position.1']";
const Z: &str = "[name='Transform.position.2']";

fn position(client: &mut Client, entity: u64) -> Value {
    client.entity(entity)["Transform"]["position"].take()
}

#[test]
fn the_same_value_can_be_typed_again_once_the_body_has_fallen() {
    let (server, mut client) = paused();
    let body = client.spawn(json!({"Sphere": {}, "RigidBody": {}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, body);
    // It keeps its speed, so it falls further the second time.
    for height in ["28.", "26."] {
        browser.type_into(Y, "30");
        wait_until("the edit", || position(&mut client, body)[1] == 30.0);
        client.step(30);
        browser.wait_for(Y, height);
    }
}

#[test]
fn each_axis_is_sent_alone_however_slow_the_replies_are() {
    let (server, mut client) = paused();
    let entity = client.spawn(json!({"Transform": {}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, entity);
    browser.hold("entities.write reply");
    browser.start_typing(X, "1");
    for text in ["2", "3"] {
        browser.press("Tab");
        browser.write(text);
    }
    browser.press("Enter");
    assert_eq!([X, Y, Z].map(|it| browser.read(it)), ["1", "2", "3"]);
    browser.release("entities.write reply");
    wait_until("all three", || position(&mut client, entity) == json!([1.0, 2.0, 3.0]));

    browser.hold("entities.write");
    browser.type_into(X, "4");
    client.set(entity, "Transform", json!({"position": [1, 8, 9]}));
    browser.release("entities.write");
    wait_until("one axis", || position(&mut client, entity) == json!([4.0, 8.0, 9.0]));
}

#[test]
fn a_half_typed_value_is_never_sent_and_escape_drops_it() {
    let (server, mut client) = paused();
    let entity = client.spawn(json!({"Unit": {"hp": 5}, "Spinner": {}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, entity);
    browser.start_typing("[name='Unit.hp']", "12");
    client.set(entity, "Sphere", json!({}));
    browser.wait_for("[name='Sphere.radius']", "0.5");
    browser.write("3");
    assert_eq!(browser.read("[name='Unit.hp']"), "123");
    browser.press("Escape");
    browser.wait_for_exactly("[name='Unit.hp']", "5");

    browser.start_typing("[name='Spinner.speed']", "7");
    client.call("component.remove", json!({"entity": entity, "component": "Spinner"}));
    wait_until("the field to go", || !browser.has("[name='Spinner.speed']"));
    client.set(entity, "Spinner", json!({}));
    browser.wait_for_exactly("[name='Spinner.speed']", "1");
    assert_eq!(browser.sent("entities.write"), [] as [Value; 0]);
    assert_eq!(browser.read("#entity"), entity.to_string());
}

#[test]
fn a_refusal_marks_its_field_and_is_shown_beside_it() {
    const FIELD: &str = "[name='RigidBody.angular_damping']";
    let (server, mut client) = paused();
    let body = client.spawn(json!({"Box": {}, "RigidBody": {}, "Collider": {}, "Model": {}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, body);
    browser.type_into(FIELD, "-1");
    browser.wait_for(&format!(".field:has({FIELD}[aria-invalid=true]) .error"), "got -1");
    browser.wait_until(
        "((it) => it.top >= 0 && it.bottom <= innerHeight + 1)(
            document.querySelector('.field .error').getBoundingClientRect())",
    );
    browser.settle();
    assert_eq!(browser.read(FIELD), "-1");
    browser.click(FIELD);
    browser.press("Enter");
    wait_until("a second try", || browser.sent("entities.write").len() == 2);
    browser.settle();
    browser.type_into(FIELD, "2");
    wait_until("the edit", || client.entity(body)["RigidBody"]["angular_damping"] == 2.0);
    assert!(!browser.has("[aria-invalid=true], .field .error"));
}

#[test]
fn components_are_added_edited_and_removed() {
    let (server, mut client) = paused();
    let entity = client.spawn(json!({"Sphere": {}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, entity);
    let offered = browser.read_all("#add option");
    let is_offered = |name| offered.iter().any(|it| it == name);
    assert_eq!(["Tag", "Button", "Slider", "Joint"].map(is_offered), [true, false, false, false]);
    browser.choose("#add", "Box");
    browser.wait_for("#add-error", "Sphere");
    browser.choose("#add", "Collider");
    browser.click("[name='Collider.sensor']");
    browser.choose("[name='Collider.kind']", "aabb");
    wait_until("the edits", || client.entity(entity)["Collider"]["kind"] == "aabb");
    assert_eq!(client.entity(entity)["Collider"]["sensor"], true);

    browser.click("[aria-label='Remove Collider']");
    wait_until("the removal", || !browser.has("[name='Collider.kind']"));
    assert_eq!(client.entity(entity).get("Collider"), None);
    browser.click("[aria-label='Remove Transform']");
    browser
        .wait_for("#components section:has([aria-label='Remove Transform']) .error", "Transform");
}

#[test]
fn an_edit_that_is_on_its_way_does_not_reach_a_new_world() {
    let (server, mut client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, 0);
    browser.hold("entities.write");
    browser.type_into(Y, "5");
    browser.wait_until_held("entities.write");
    client.call("world.reset", json!({"world": "spinners"}));
    browser.release("entities.write");
    browser.wait_for("#toast", "The world was replaced");
    assert_eq!(position(&mut client, 0)[1], 0.0);
}

#[test]
fn numbers_are_whole_and_fit_their_fields_on_a_desk_and_on_a_phone() {
    let (server, mut client) = paused();
    let entity = client.spawn(json!({
        "Transform": {"position": [-6.0811e-9, 123456, -1.234_567_8e-20]},
        "Counter": {"clicks": u32::MAX, "value": 16_777_216},
    }));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, entity);
    assert_eq!([X, Y, Z].map(|it| browser.read(it)), ["-6.0811e-9", "123456", "-1.2346e-20"]);
    assert_eq!(browser.read("[name='Counter.clicks']"), "4294967295");
    assert_eq!(browser.read("[name='Counter.value']"), "16777216");
    let clipped = "[...document.querySelectorAll('#right :is(input, button)')]
        .filter((it) => it.scrollWidth > it.clientWidth || it.getBoundingClientRect().right > innerWidth)
        .map((it) => it.name || it.id)";
    assert_eq!(browser.evaluate(clipped), json!([]));
    browser.become_a_phone();
    assert_eq!(browser.evaluate(clipped), json!([]));
    assert!(number(&browser.evaluate("entity.clientWidth")) > 130.0);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 390);
}
