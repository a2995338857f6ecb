//! Feeds of events.

use serde_json::{Value, json};

use crate::harness::*;

/// A mover that passes through a sensor, touching it from about tick 30 to tick 90.
fn fly_by(client: &mut Client) -> Value {
    let sensor = client.spawn(json!({"Sphere": {}, "Collider": {"sensor": true}}));
    let motion =
        json!({"physics_level": 1, "motion_input": [1, 0, 0, 0, 0, 0], "hold_input": true});
    let transform = json!({"position": [-2, 0, 0]});
    let mover = client
        .spawn(json!({"Sphere": {}, "Collider": {}, "Transform": transform, "Motion": motion}));
    json!({"a": sensor, "b": mover})
}

#[test]
fn a_feed_outlives_its_connection_and_gives_each_event_once() {
    let (server, mut client) = paused();
    let pair = fly_by(&mut client);
    assert_eq!(server.client().get("events.subscribe")["capacity"], 1_000);
    client.step(120);
    let started = json!({"tick": 30, "type": "ContactStarted"});
    let taken = client.call("events.take", json!({"limit": 1}));
    assert_near(&taken, json!({"events": [started], "remaining": 1}), 1.0);
    assert_eq!(taken["events"][0]["data"], pair);
    assert_near(
        &client.get("events.take"),
        json!({"events": [{"tick": 91, "type": "ContactEnded"}]}),
        1.0,
    );
    assert_eq!(client.get("events.take"), json!({"events": [], "dropped": 0}));
    assert_eq!(client.get("events.unsubscribe"), true);
    assert_eq!(client.get("events.unsubscribe"), false);
    client.refused("events.take", json!({}), "not_found", "events.subscribe");
}

#[test]
fn each_feed_keeps_its_own_types_and_its_newest_events() {
    let (_server, mut client) = paused();
    fly_by(&mut client);
    let starts =
        client.call("events.subscribe", json!({"feed": "starts", "types": "ContactStarted"}));
    assert_eq!(starts, json!({"types": ["ContactStarted"], "capacity": 1_000}));
    let listed = |started: u8, ended: u8| {
        json!([
            {"name": "ContactStarted", "subscribed": true, "kept": started},
            {"name": "ContactEnded", "subscribed": ended > 0, "kept": ended},
        ])
    };
    assert_holds(&items(&client.get("events.list"))[..2].into(), listed(0, 0));
    client.call("events.subscribe", json!({"feed": "last", "capacity": 1}));
    client.step(120);
    assert_holds(&items(&client.get("events.list"))[..2].into(), listed(1, 1));
    let mut take = |feed| client.call("events.take", json!({"feed": feed}));
    assert_holds(&take("last"), json!({"events": [{"type": "ContactEnded"}], "dropped": 1}));
    assert_holds(&take("starts"), json!({"events": [{"type": "ContactStarted"}], "dropped": 0}));
}

#[test]
fn the_events_that_go_with_a_world_are_counted() {
    let (_server, mut client) = paused();
    client.get("events.subscribe");
    client.call("world.save", json!({"path": "empty"}));
    client.call("scene.save", json!({"path": "empty"}));
    let file = json!({"path": "empty"});
    for (method, params) in
        [("world.reset", json!({})), ("world.load", file.clone()), ("scene.load", file)]
    {
        fly_by(&mut client);
        client.step(120);
        client.call(method, params);
        assert_eq!(client.get("events.take"), json!({"events": [], "dropped": 2}));
    }
}

#[test]
fn a_battle_tells_of_the_fallen_and_keeps_the_score() {
    let (_server, mut client) = serving("battle --count 400 --paused");
    client.call("events.subscribe", json!({"types": ["Fallen"]}));
    client.step(120);
    let fallen = pluck(&client.get("events.take")["events"], "data");
    assert!(!items(&fallen).is_empty());
    client.refused("entity.get", json!({"entity": fallen[0]["entity"]}), "not_found", "not exist");
    let alive = |team| 200 - items(&fallen).iter().filter(|it| it["team"] == team).count();
    let score = client.call("resource.get", json!({"resource": "Score"}));
    assert_eq!(score, json!({"alive": {"Red": alive("Red"), "Blue": alive("Blue")}}));
}
