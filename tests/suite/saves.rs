//! Binary saves: exact resumption, damaged files, and writes that do not finish.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn an_edited_world_resumes_in_another_process_with_the_same_future_and_the_same_ids() {
    let (server, mut original) = serving("swarm --count 3000 --paused --threads 1");
    original.step(30);
    original.call("entities.despawn", json!({"where": "Unit.hp < 20"}));
    original.spawn_many(100, json!({"Box": {}, "Collider": {}, "Tag": "rock", "Transform": {"position": {"$uniform": [-9, 9]}}}));
    original.call(
        "entities.set",
        json!({"where": "Unit.hp > 90", "component": "Motion", "value": {"physics_level": 1}}),
    );
    original.step(7);
    original.call("entities.despawn", json!({"where": "Unit.hp > 99"}));
    let saved = original.call("world.save", json!({"path": "edited"}));
    let bytes = server.sandbox.read("edited").len();
    assert_holds(&saved, json!({"tick": 37, "entities": original.population(), "bytes": bytes}));

    let second = server.sandbox.serve("edited --paused --threads 3");
    let mut resumed = second.client();
    let [expected, found] = [&mut original, &mut resumed].map(|client| {
        let contacts = client.get("contacts.list");
        client.step(300);
        (
            contacts,
            client.spawn_many(5, json!({"Unit": {"hp": {"$uniform": [0, 1]}}})),
            client.get("world.hash"),
        )
    });
    assert_eq!(found, expected);
}

#[test]
fn every_scenario_saved_amid_its_run_ends_as_the_unbroken_run_does() {
    let sandbox = Sandbox::new();
    for world in SCENARIOS {
        sandbox.run(&format!("run {world} --ticks 90 --save middle.throng")).text();
        let resumed = sandbox.run("run middle.throng --ticks 270 --threads 1 --json").last_line();
        let unbroken = sandbox.run(&format!("run {world} --ticks 360 --json")).last_line();
        assert_holds(&resumed, json!({"tick": 360, "hash": unbroken["hash"]}));
    }
}

#[test]
fn a_pile_has_the_same_events_in_the_same_order_on_any_thread_count_and_across_a_save() {
    let sandbox = Sandbox::new();
    sandbox.run("run pile --count 5k --ticks 20 --save falling").text();
    let future = |arguments: &str, ticks_before| {
        let server = sandbox.serve(&format!("{arguments} --paused"));
        let mut client = server.client();
        client.step(ticks_before);
        client.call("events.subscribe", json!({"capacity": 1e6}));
        client.step(40);
        (client.get("world.hash"), client.get("events.take"))
    };
    let expected = future("pile --count 5k --threads 2", 20);
    assert!(items(&expected.1["events"]).len() > 1_000);
    assert!(
        future("falling --threads 1", 0) == expected
            && future("falling --threads 7", 0) == expected
    );
}

#[test]
fn a_load_goes_back_and_keeps_pause_and_speed() {
    let (_server, mut client) = serving("battle --count 200 --paused --speed 4");
    client.step(10);
    client.call("world.save", json!({"path": "then"}));
    let then = client.hash();
    client.step(200);
    assert_holds(
        &client.call("world.load", json!({"path": "then"})),
        json!({"entities": 200, "tick": 10}),
    );
    assert_eq!(client.hash(), then);
    assert_holds(&client.get("info"), json!({"paused": true, "speed": 4}));
}

#[test]
fn a_damaged_or_foreign_save_says_which_and_leaves_the_world_alone() {
    let (server, mut client) = serving("swarm --count 100 --paused");
    let sandbox = &server.sandbox;
    client.call("world.save", json!({"path": "good"}));
    client.step(1);
    let good = sandbox.read("good");
    let altered = |offset: usize| {
        let mut bytes = good.clone();
        bytes[offset] ^= 0x40;
        bytes
    };
    let rigged = Sandbox::rigged();
    rigged.run("run secrets --ticks 0 --save foreign").text();
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (good[..good.len() / 2].to_vec(), "cut short"),
        (good[..good.len() - 1].to_vec(), "cut short"),
        (altered(good.len() / 2), "checksum"),
        (altered(throng::Snapshot::MAGIC.len()), "version"),
        (br#"{"format": "throng-scene", "entities": []}"#.to_vec(), "not a"),
        (rigged.read("foreign"), "unknown component \"Secret\""),
    ] {
        sandbox.write("bad.throng", bytes);
        let refusal =
            client.refused_whole("world.load", json!({"path": "bad.throng"}), "invalid", cause);
        assert!(refusal["error"].as_str().unwrap().contains("bad.throng"));
        sandbox.run("run bad.throng").failed(1, cause);
    }
}

#[test]
fn a_model_with_more_components_opens_a_stock_save() {
    let (stock, rigged) = (Sandbox::new(), Sandbox::rigged());
    stock.run("run battle --count 100 --ticks 5 --save world").text();
    rigged.write("world", stock.read("world"));
    let [expected, found] =
        [stock, rigged].map(|it| it.serve("world --paused").client().column("Transform"));
    assert_eq!(found, expected);
}

#[test]
fn a_kill_amid_saves_leaves_a_whole_file() {
    let mut server = Server::start("swarm --count 50k --paused");
    let (sandbox, mut client) = (server.sandbox.clone(), server.client());
    let params = json!({"path": "world", "overwrite": true});
    client.call("world.save", params.clone());
    let hash = client.hash();
    (0..10_000).for_each(|_| _ = client.send("world.save", params.clone()));
    wait_until("a save to be half written", || fs::read_dir(sandbox.path("")).unwrap().count() > 1);
    server.kill();
    assert_eq!(sandbox.run("run world --ticks 0 --json").last_line()["hash"], hash);
}

#[test]
fn a_failed_write_is_an_error_and_leaves_the_previous_file() {
    let sandbox = Sandbox::new();
    let server = sandbox.launch(sandbox.after_shell("ulimit -f 100", "serve --paused"));
    let mut client = server.client();
    client.call("world.save", json!({"path": "world"}));
    let previous = sandbox.read("world");
    client.spawn_many(50_000, json!({"Transform": {"position": {"$uniform": [0, 1]}}}));
    client.refused_whole(
        "world.save",
        json!({"path": "world", "overwrite": true}),
        "io",
        "too large",
    );
    assert_eq!(sandbox.read("world"), previous);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}
