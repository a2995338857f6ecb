//! Buttons and sliders, in the scenarios that have them.

use serde_json::{Value, json};

use crate::harness::*;

fn control(client: &mut Client, label: &str) -> Value {
    let controls = client.get("controls.list");
    items(&controls).iter().find(|control| control["label"] == label).unwrap().clone()
}

fn press(client: &mut Client, label: &str) {
    let entity = &control(client, label)["entity"];
    assert_eq!(client.call("control.invoke", json!({"entity": entity})), true);
}

/// The values of the entities that have the field.
fn present(client: &mut Client, field: &str) -> Value {
    items(&client.column(field)).iter().filter(|value| !value.is_null()).cloned().collect()
}

#[test]
fn two_presses_of_count_are_two_clicks() {
    let (_server, mut client) = serving("spinners --paused");
    assert_eq!(control(&mut client, "Count")["kind"], "button");
    press(&mut client, "Count");
    press(&mut client, "Count");
    assert_eq!(present(&mut client, "Counter.clicks"), json!([2]));
}

#[test]
fn value_sets_the_counter_and_the_slider_together_or_neither() {
    let (_server, mut client) = serving("spinners --paused");
    let entity = control(&mut client, "Value")["entity"].take();
    client.call("control.invoke", json!({"entity": entity, "value": 42.5}));
    assert_holds(
        &control(&mut client, "Value"),
        json!({"kind": "slider", "value": 42.5, "min": 0, "max": 100}),
    );
    assert_eq!(present(&mut client, "Counter.value"), json!([42.5]));
    client.refused_whole(
        "control.invoke",
        json!({"entity": entity, "value": 101}),
        "invalid",
        "101",
    );
    client.refused_whole("control.invoke", json!({"entity": entity}), "invalid", "value");

    let counter =
        client.call("entities.list", json!({"with": "Counter"}))["entities"][0]["entity"].take();
    client.call("component.remove", json!({"entity": counter, "component": "Counter"}));
    client.refused_whole(
        "control.invoke",
        json!({"entity": entity, "value": 7}),
        "fault",
        "Counter",
    );
}

#[test]
fn spinners_turn_at_their_speeds_and_reverse_turns_them_back() {
    let (_server, mut client) = serving("spinners --paused");
    client.step(30);
    assert_near(&present(&mut client, "Spinner.angle"), json!([0.4, 0.6, 0.8]), 1e-5);
    let boxes = client.call("entities.read", json!({"with": "Spinner", "fields": "Transform"}));
    let first = json!({"position": [-1.2, 0, 0], "rotation": [0.2, 0.4, 0]});
    assert_near(&boxes["fields"]["Transform"][0], first, 1e-5);
    press(&mut client, "Reverse");
    client.set(whole(&boxes["entities"][0]), "Spinner", json!({"speed": -1.6}));
    client.step(30);
    assert_near(&present(&mut client, "Spinner.angle"), json!([-0.4, 0, 0]), 1e-5);
}

#[test]
fn jump_lifts_the_resting_ball_once() {
    let (_server, mut client) = serving("jump --paused");
    let ball =
        whole(&client.call("entities.list", json!({"with": "Sphere"}))["entities"][0]["entity"]);
    let height = |client: &mut Client, ticks| {
        client.step(ticks);
        number(&client.entity(ball)["Transform"]["position"][1])
    };
    let resting = height(&mut client, 600);
    press(&mut client, "Jump");
    assert!(height(&mut client, 10) > resting + 0.1);
    assert_holds(&client.entity(ball)["Impulse"], json!({"vector": [0, 0, 0]}));
    assert!((height(&mut client, 600) - resting).abs() < 0.02);

    client.call("entity.despawn", json!({"entity": ball}));
    let button = control(&mut client, "Jump")["entity"].take();
    client.refused_whole("control.invoke", json!({"entity": button}), "fault", "does not exist");
}

#[test]
fn an_action_must_exist_and_be_of_the_right_kind() {
    let (_server, mut client) = serving("spinners --paused");
    let for_a_slider = present(&mut client, "Slider.action")[0].take();
    for (action, cause) in [(json!("nope"), "unknown action"), (for_a_slider, "slider's action")] {
        let components = json!({"Button": {"label": "Mine", "action": action}});
        client.refused_whole("entity.spawn", json!({"components": components}), "invalid", cause);
    }
    let plain = client.spawn(json!({}));
    client.refused("control.invoke", json!({"entity": plain}), "invalid", "no Button");
}
