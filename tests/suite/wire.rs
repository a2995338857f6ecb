//! The shape of requests and replies, tokens, and errors.

use serde_json::json;

use crate::harness::*;

#[test]
fn an_id_comes_back_exactly_as_it_was_written() {
    on_each_driver("--paused", |server| {
        let mut client = server.client();
        let ids =
            ["7", "0", "-3", "1.50", "1e2", "18446744073709551616", r#""a\u00e9""#, "[1, {}]"];
        for id in ids.into_iter().chain(["null", "true"]) {
            let token = &client.token;
            client.write(format!("{{\"id\": {id}, \"token\": {token:?}, \"method\": \"info\"}}\n"));
            let line = client.receive_text().unwrap();
            assert!(line.starts_with(&format!("{{\"id\":{id},\"result\":")), "{line}");
        }
        let nameless = client.exchange(r#"{"token": "TOKEN", "method": "world.hash"}"#);
        assert_holds(&nameless, json!({"id": null, "result": {"tick": 0}}));
    });
}

#[test]
fn params_may_be_absent_null_or_empty() {
    let (_server, mut client) = paused();
    for method in ["world.hash", "entities.list", "entities.stats", "sim.pause", "methods"] {
        let replies = ["", r#", "params": null"#, r#", "params": {}"#].map(|params| {
            client.exchange(&format!(r#"{{"token": "TOKEN", "method": "{method}"{params}}}"#))
        });
        assert!(replies[0].get("result").is_some(), "{}", replies[0]);
        assert!(replies.iter().all(|reply| *reply == replies[0]), "{replies:?}");
    }
}

#[test]
fn a_first_request_without_a_valid_token_gets_one_line_and_the_end() {
    on_each_driver("--paused", |server| {
        let wrong = format!(r#"{{"id": 1, "token": "{}", "method": "game.quit"}}"#, "0".repeat(32));
        for (first, code) in [
            (r#"{"id": 1, "method": "info"}"#, "unauthorized"),
            (r#"{"id": 1, "token": 5, "method": "info"}"#, "unauthorized"),
            (&wrong, "unauthorized"),
            ("GET / HTTP/1.1", "parse"),
        ] {
            let mut client = server.client();
            let second = client.line("game.quit", json!({}));
            client.write(format!("{first}\n{second}"));
            assert_eq!(pluck(&client.receive_rest().into(), "code"), json!([code]));
        }
        assert_eq!(server.client().tick(), 0);
    });
}

#[test]
fn later_errors_leave_the_connection_open() {
    on_each_driver("--paused", |server| {
        let mut client = server.client();
        client.get("info");
        for (line, id, code) in [
            (r#"{"id": 2, "method": "info"}"#, json!(2), "unauthorized"),
            (r#"{"id": 3, "token": "TOKEN""#, json!(null), "parse"),
            ("[1, 2]", json!(null), "parse"),
            (r#"{"id": 4, "token": "TOKEN", "method": "inf"}"#, json!(4), "unknown_method"),
            (r#"{"id": 5, "token": "TOKEN"}"#, json!(5), "invalid"),
            (r#"{"id": 6, "token": "TOKEN", "method": "info", "parms": {}}"#, json!(6), "invalid"),
            (r#"{"id": 7, "token": "TOKEN", "method": "info", "params": 3}"#, json!(7), "invalid"),
        ] {
            assert_holds(&client.exchange(line), json!({"id": id, "code": code}));
        }
        client.write(b"\xff\xfe\0\n");
        assert_eq!(client.receive()["code"], "parse");
        assert_eq!(client.tick(), 0);
    });
}

#[test]
fn a_misspelt_name_gets_the_nearest_real_one() {
    let (_server, mut client) = paused();
    client.refused("entity.gte", json!({}), "unknown_method", "\"entity.get\"");
    for (method, params, nearest) in [
        ("entities.stats", json!({"with": ["Unti"]}), "\"Unit\""),
        ("entities.stats", json!({"fields": "Transform.pos"}), "did you mean \"position\""),
        ("entities.stats", json!({"where": ["Unit.hpp < 5"]}), "\"hp\""),
        ("entities.stats", json!({"wher": ["Unit.hp < 5"]}), "\"where\""),
        ("entities.stats", json!({"where": "Unit.team == Rde"}), "\"Red\""),
        ("entities.stats", json!({"also": "stdev"}), "\"stddev\""),
        ("entity.spawn", json!({"components": {"Sphere": {"radios": 1}}}), "\"radius\""),
        ("resource.get", json!({"resource": "physics"}), "\"Physics\""),
        ("events.subscribe", json!({"types": "ContactStart"}), "\"ContactStarted\""),
        ("world.reset", json!({"world": "swam"}), "\"swarm\""),
        ("schema", json!({"name": "Transfrom"}), "\"Transform\""),
    ] {
        client.refused_whole(method, params, "invalid", nearest);
    }
}

#[test]
fn a_bad_number_is_refused_with_its_path_and_changes_nothing() {
    let (_server, mut client) = paused();
    let entity = client.spawn(json!({"Transform": {"position": [1, 2, 3]}}));
    for position in
        [json!([5, {}, 0]), json!([5, 1e39, 0]), json!([5, "1", 0]), json!([5, null, 0])]
    {
        let params =
            json!({"entity": entity, "component": "Transform", "value": {"position": position}});
        client.refused_whole("component.set", params, "invalid", "Transform.position.1");
    }
    let beyond_f64 =
        r#"{"id": 9, "token": "TOKEN", "method": "sim.speed", "params": {"speed": 1e999}}"#;
    assert_holds(&client.exchange(beyond_f64), json!({"id": 9, "code": "invalid"}));
    assert_holds(&client.entity(entity), json!({"Transform": {"position": [1, 2, 3]}}));
}

#[test]
fn line_ends_blank_lines_and_a_byte_order_mark_make_no_difference() {
    on_each_driver("--paused", |server| {
        let mut client = server.client();
        let lines = [(); 3].map(|()| client.line("sim.step", json!({"ticks": 3.0})));
        let [first, second, third] = lines.each_ref().map(|line| line.trim_end());
        client.write(format!("\u{feff}{first}\r\n\r\n\n  \n{second}\r\n{third}"));
        client.end_input();
        let results = pluck(&client.receive_rest().into(), "result");
        assert_eq!(pluck(&results, "tick"), json!([3, 6, 9]));
    });
}

#[test]
fn a_stored_float_prints_in_its_shortest_form() {
    let (_server, mut client) = paused();
    let entity = client.spawn(json!({"Unit": {"hp": 0.1}}));
    for (method, params) in [
        ("entity.get", json!({"entity": entity})),
        ("entities.read", json!({"fields": "Unit.hp"})),
        ("entities.stats", json!({"fields": "Unit.hp"})),
        ("batch", json!({"requests": [{"method": "entity.get", "params": {"entity": entity}}]})),
    ] {
        client.send(method, params);
        let line = client.receive_text().unwrap();
        assert!(line.contains("0.1") && !line.contains("0.10"), "{line}");
    }
}

#[test]
fn an_id_may_be_a_decimal_string_and_a_dead_one_stays_dead() {
    let (_server, mut client) = paused();
    let first = client.spawn(json!({"Tag": "first"}));
    assert_eq!(client.call("entity.despawn", json!({"entity": first.to_string()})), true);
    assert_eq!(client.call("entity.despawn", json!({"entity": first})), false);
    let second = client.spawn(json!({"Tag": "second"}));
    assert_eq!(second, first + (1 << 32));
    assert_eq!(client.call("entity.get", json!({"entity": second.to_string()}))["Tag"], "second");
    client.refused("entity.get", json!({"entity": first}), "not_found", "does not exist");
    for entity in [json!(-1), json!(1.5), json!(1u64 << 53), json!("seven")] {
        client.refused("entity.get", json!({"entity": entity}), "invalid", "entity");
    }
}

#[test]
fn the_read_token_admits_only_the_read_only_methods() {
    let server = Server::start("--paused");
    let mut reader = server.read_only_client();
    for method in items(&reader.get("methods")) {
        let reply = reader.reply_to(method["name"].as_str().unwrap(), json!({}));
        assert_eq!(reply["code"] != "forbidden", method["read_only"] == true, "{method}: {reply}");
    }
    assert_holds(&reader.get("info"), json!({"tick": 0, "paused": true}));
}

#[test]
fn info_describes_the_instance() {
    let (server, mut client) = serving("spinners --paused --name top --threads 3 --speed 2");
    client.step(30);
    let info = client.get("info");
    let expected = json!({
        "name": "top", "pid": server.pid(), "engine_version": env!("CARGO_PKG_VERSION"),
        "headless": true, "tick": 30, "sim_time": 0.5, "paused": true, "speed": 2, "fps": 0,
        "render": null, "threads": 3, "fault": null,
    });
    assert_holds(&info, expected);
    assert!(info["simd"].is_string() && whole(&info["rss_bytes"]) > 1 << 20, "{info}");
    assert_eq!(info["entities"], client.get("world.summary")["entities"]);
}

#[test]
fn a_name_that_is_near_no_other_gets_no_suggestion() {
    let (_server, mut client) = paused();
    for (method, params, code, cause) in [
        ("entity.spawn", json!({"components": {"Wheel": {}}}), "invalid", "\"Wheel\""),
        ("entities.stats", json!({"fields": "Unit.speed"}), "invalid", r#"one of ["team", "hp"]"#),
        ("render", json!({}), "unknown_method", "\"render\""),
    ] {
        let refusal = client.refused(method, params, code, cause);
        assert!(!refusal.to_string().contains("did you mean"), "{refusal}");
    }
}

#[test]
fn no_key_is_special() {
    const KEY: &str = "$serde_json::private::RawValue";
    let (server, mut client) = serving("swarm --count 5 --paused --robosim-port 0");
    for value in [json!(1), json!("{}"), json!("max"), json!("[")] {
        let odd = json!({KEY: value});
        server.sandbox.write("assets/prefab", json!({"components": {"Unit": odd}}).to_string());
        let scene = json!({"entities": [{"components": {"Unit": odd}}]});
        server.sandbox.write("assets/scene", scene.to_string());
        let set = json!({"entity": 0, "component": "Unit", "value": odd});
        for (method, params) in [
            ("batch", json!({"requests": [odd]})),
            ("batch", json!({"requests": [{"method": "component.set", "params": set}]})),
            ("component.set", set),
            ("entity.spawn", json!({"components": {"Unit": odd}})),
            ("entities.spawn", json!({"count": 1, "components": {"Unit": odd}})),
            ("entities.set", json!({"all": true, "component": "Unit", "value": odd})),
            ("entities.write", json!({"entities": [0], "field": "Unit", "values": [odd]})),
            ("resource.set", json!({"resource": "Physics", "value": odd})),
            ("sim.speed", json!({"speed": {KEY: "2"}})),
            ("prefab.spawn", json!({"path": "prefab", "at": [0, 0]})),
            ("scene.load", json!({"path": "scene"})),
        ] {
            client.refused_whole(method, params, "invalid", "");
        }
        server.robosim().refused("entity_spawn", json!({"components": [], "data": odd}), KEY);
    }
    client.spawn(json!({"Tag": KEY}));
    let stats = json!({"method": "entities.stats", "params": {"group_by": "Tag"}});
    let results = client.call("batch", json!({"requests": [stats]}));
    assert_eq!(results[0]["groups"][KEY]["entities"], 1);
    let line = json!({"token": "TOKEN", "id": {KEY: "1"}, "method": "info"}).to_string();
    assert_eq!(client.exchange(&line)["id"], json!({KEY: "1"}));
    let printed = server.sandbox.run(r#"ctl entities.stats '{"group_by": "Tag"}'"#).last_line();
    assert_eq!(printed["groups"][KEY]["entities"], 1);
}

#[test]
fn a_request_with_an_epoch_is_refused_once_its_world_is_replaced() {
    let (server, mut client) = serving("spinners --paused");
    let despawn = |epoch: &serde_json::Value| {
        let request = json!({"token": "TOKEN", "epoch": epoch, "method": "entity.despawn", "params": {"entity": 0}});
        request.to_string()
    };
    let first = client.get("info")["epoch"].take();
    assert_eq!(client.exchange(&despawn(&first))["result"], true);
    client.get("world.reset");
    assert_eq!(client.exchange(&despawn(&first))["code"], "conflict");
    let second = client.get("info")["epoch"].take();
    assert_eq!(client.exchange(&despawn(&second))["result"], true);

    let stream = json!({"token": "TOKEN", "epoch": second, "method": "entities.stats", "params": {"every": 1}});
    assert_eq!(client.exchange(&stream.to_string())["stream"], 1);
    server.client().get("world.reset");
    assert_holds(&client.receive(), json!({"stream": 1, "code": "conflict"}));
}

#[test]
fn the_forms_that_other_tools_send_are_taken() {
    let (_server, mut client) = paused();
    [json!(0), json!(20), json!(true)].into_iter().for_each(|meshes| {
        assert!(client.call("perf.get", json!({"meshes": meshes}))["fps"].is_number());
    });
    client.refused("perf.get", json!({"meshes": "all"}), "invalid", "meshes");
    client.call("camera.set", json!({"position": [0, 0, 9], "look_at": [0, 0, -1]}));
    let moved = client.call("camera.set", json!({"position": [3, 4], "look_at": [3, 4]}));
    assert_holds(&moved, json!({"position": [3, 4, 9], "center": [3, 4, -1]}));
    client.refused("camera.set", json!({"look_at": [1]}), "invalid", "look_at");
}
