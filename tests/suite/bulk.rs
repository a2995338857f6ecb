//! Spawning, reading, editing and removing many entities at once.

use serde_json::{Value, json};

use crate::harness::*;

fn spawn_seeded(client: &mut Client, count: usize, components: &Value, seed: Option<u64>) -> Value {
    client.call("entities.despawn", json!({"all": true}));
    let params = json!({"count": count, "components": components, "seed": seed, "ids": true});
    let ids = &client.call("entities.spawn", params)["ids"];
    client.call("entities.read", json!({"entities": ids, "fields": "Unit.hp"}))["fields"]["Unit.hp"]
        .take()
}

#[test]
fn generators_have_the_distributions_that_they_name() {
    let (_server, mut client) = paused();
    let components = json!({
        "Unit": {"hp": {"$normal": [50, 4]}, "team": {"$choice": ["Red", "Blue", "Blue", "Blue"]}},
        "Transform": {"position": {"$uniform": [[0, -6, 3], [12, 6, 3]]}},
    });
    let spawned = client
        .call("entities.spawn", json!({"count": 40_000, "components": components, "seed": 1}));
    assert_eq!(spawned, json!({"entities": 40_000}));
    let fields = &client
        .call("entities.stats", json!({"fields": ["Unit", "Transform"], "also": "stddev"}))["fields"];
    assert_near(&fields["Unit.hp"], json!({"mean": 50, "stddev": 4}), 0.1);
    assert_near(&fields["Unit.team"]["values"], json!({"Red": 10_000, "Blue": 30_000}), 400.0);
    let spread = 12f64.sqrt();
    let position = json!({"min": [0, -6, 3], "max": [12, 6, 3], "mean": [6, 0, 3], "stddev": [spread, spread, 0]});
    assert_near(&fields["Transform.position"], position, 0.1);
}

#[test]
fn a_grid_fills_x_first() {
    let (_server, mut client) = paused();
    let grid = json!({"$grid": {"origin": [1, 0, 0], "step": [2, 3, 4], "counts": [2, 2, 2]}});
    client.spawn_many(5, json!({"Transform": {"position": grid}}));
    let expected = json!([[1, 0, 0], [3, 0, 0], [1, 3, 0], [3, 3, 0], [1, 0, 4]]);
    assert_holds(&client.column("Transform.position"), expected);
}

#[test]
fn a_seeded_value_depends_only_on_the_seed_the_path_and_the_place() {
    let (_server, mut client) = paused();
    let alone = json!({"Unit": {"hp": {"$uniform": [0, 100]}}});
    let mut with_more = alone.clone();
    with_more["Sphere"] = json!({"radius": {"$uniform": [1, 2]}});
    let first = spawn_seeded(&mut client, 5, &alone, Some(7));
    assert_eq!(items(&spawn_seeded(&mut client, 9, &with_more, Some(7)))[..5], *items(&first));
    assert_ne!(spawn_seeded(&mut client, 5, &alone, Some(8)), first);

    let mut draw_twice = || {
        client.get("world.reset");
        [(); 2].map(|()| spawn_seeded(&mut client, 5, &alone, None))
    };
    let unseeded = draw_twice();
    assert_ne!(unseeded[0], unseeded[1]);
    assert_eq!(draw_twice(), unseeded);
}

#[test]
fn a_set_skips_those_without_the_component_unless_it_adds() {
    let (_server, mut client) = paused();
    client.spawn_many(2, json!({"Unit": {"hp": 1}, "Tag": "a"}));
    client.spawn(json!({"Tag": "a"}));
    client.spawn(json!({"Unit": {"hp": 2}, "Tag": "b"}));
    let mut params =
        json!({"where": "Tag == a", "component": "Unit", "value": {"hp": {"$choice": [7]}}});
    assert_eq!(client.call("entities.set", params.clone()), json!({"entities": 2}));
    assert_holds(&client.column("Unit.hp"), json!([7, 7, null, 2]));
    params["add"] = json!(true);
    assert_eq!(client.call("entities.set", params), json!({"entities": 3}));
    assert_holds(&client.column("Unit.hp"), json!([7, 7, 7, 2]));
}

#[test]
fn changing_everything_has_to_be_meant() {
    let (_server, mut client) = paused();
    client.spawn_many(3, json!({"Unit": {}}));
    client.refused_whole(
        "entities.set",
        json!({"component": "Unit", "value": {"hp": 0}}),
        "invalid",
        "all",
    );
    for selector in [json!({}), json!({"with": [], "where": []}), json!({"all": false})] {
        client.refused_whole("entities.despawn", selector, "invalid", "all");
    }
    assert_eq!(client.call("entities.despawn", json!({"entities": []})), json!({"entities": 0}));
    assert_eq!(client.call("entities.despawn", json!({"all": true})), json!({"entities": 3}));
}

#[test]
fn a_write_gives_each_its_own_value_or_changes_none() {
    let (_server, mut client) = paused();
    let ids = client.spawn_many(3, json!({"Sphere": {}}));
    let write =
        |ids: &[u64], values| json!({"entities": ids, "field": "Sphere.radius", "values": values});
    assert_eq!(
        client.call("entities.write", write(&[ids[2], ids[0]], json!([3, 1]))),
        json!({"entities": 2})
    );
    assert_holds(&client.column("Sphere.radius"), json!([1, 0.5, 3]));
    client.refused_whole(
        "entities.write",
        write(&ids, json!([4, 5, -6])),
        "invalid",
        "Sphere.radius",
    );
    client.refused_whole("entities.write", write(&ids, json!([4, 5])), "invalid", "values");
    client.refused_whole("entities.write", write(&[ids[0], 99], json!([4, 5])), "not_found", "99");
}

#[test]
fn bulk_edits_move_a_dynamic_body_only_by_teleport() {
    let (_server, mut client) = paused();
    client.spawn(json!({"Box": {}}));
    client.spawn(json!({"Box": {}, "RigidBody": {}}));
    for (method, mut params, expected) in [
        (
            "entities.set",
            json!({"all": true, "component": "Transform", "value": {"position": [0, 3, 0]}}),
            [3, 3],
        ),
        (
            "entities.write",
            json!({"entities": [0, 1], "field": "Transform.position.1", "values": [4, 5]}),
            [4, 5],
        ),
    ] {
        client.refused_whole(method, params.clone(), "invalid", "teleport");
        params["teleport"] = json!(true);
        client.call(method, params);
        assert_holds(&client.column("Transform.position.1"), json!(expected));
    }
}

#[test]
fn a_read_keeps_the_order_given_and_comes_in_pages() {
    let (_server, mut client) = paused();
    let ids = ["a", "b", "c"].map(|tag| client.spawn(json!({"Tag": tag})));
    let read = client
        .call("entities.read", json!({"entities": [ids[2], ids[0]], "fields": ["Tag", "Unit"]}));
    let fields = json!({"Tag": ["c", "a"], "Unit": [null, null]});
    assert_eq!(
        read,
        json!({"tick": 0, "total": 2, "entities": [ids[2], ids[0]], "fields": fields})
    );
    let page = client.call("entities.read", json!({"fields": "Tag", "offset": 1, "limit": 1}));
    assert_holds(&page, json!({"total": 3, "fields": {"Tag": ["b"]}}));
    client.refused("entities.read", json!({"entities": [99], "fields": "Tag"}), "not_found", "99");
}

#[test]
fn the_mean_of_a_million_equal_values_is_that_value_on_any_thread_count() {
    for threads in [1, 7] {
        let (_server, mut client) = serving(&format!("--paused --threads {threads}"));
        client.call(
            "entities.spawn",
            json!({"count": 1e6, "components": {"Unit": {"hp": 10_000.1}}}),
        );
        let stats = client.call("entities.stats", json!({"fields": "Unit.hp", "also": "stddev"}));
        assert_holds(
            &stats["fields"]["Unit.hp"],
            json!({"count": 1e6, "mean": 10_000.1, "stddev": 0}),
        );
    }
}

#[test]
fn a_slot_that_is_reused_past_its_generations_never_gives_an_unsafe_id() {
    const PAIRS: u64 = 5_000;
    let (_server, mut client) = serving("--paused --trace-history 1");
    let mut living = client.spawn(json!({}));
    let mut resident = Vec::new();
    for _ in 0..2_200_000 / PAIRS {
        let mut lines = String::new();
        let mut expected = Vec::new();
        for _ in 0..PAIRS {
            let token = &client.token;
            let mut add = |method, params: &str| {
                lines += &format!(
                    "{{\"token\":\"{token}\",\"method\":\"{method}\",\"params\":{params}}}\n"
                );
            };
            add("entity.despawn", &format!("{{\"entity\":{living}}}"));
            add("entity.spawn", r#"{"components":{}}"#);
            let next = living + (1 << 32);
            living = if next < 1 << 53 { next } else { 1 };
            expected.push(living);
        }
        client.write(lines);
        for entity in expected {
            assert!(client.receive_text().unwrap().contains("\"result\":true"));
            assert!(client.receive_text().unwrap().contains(&format!(":{entity}}}")));
        }
        resident.push(whole(&client.get("info")["rss_bytes"]));
    }
    assert_eq!(living as u32, 1, "the first slot is retired");
    client.refused("entity.get", json!({"entity": 0}), "not_found", "does not exist");
    assert!(resident[resident.len() - 1] < resident[20] + (8 << 20), "{resident:?}");
}
