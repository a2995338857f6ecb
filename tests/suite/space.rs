//! Contacts, rays and neighbours.

use serde_json::{Value, json};

use crate::harness::*;

fn ball(at: [f64; 3], radius: f64) -> Value {
    json!({"Sphere": {"radius": radius}, "Collider": {}, "Transform": {"position": at}})
}

#[test]
fn contacts_are_those_of_the_last_tick_and_come_in_pages() {
    let (_server, mut client) = paused();
    let mut sensor = ball([0.0; 3], 1.0);
    (sensor["Collider"], sensor["Motion"]) = (json!({"sensor": true}), json!({}));
    let left = client.spawn(ball([-1.25, 0.0, 0.0], 0.5));
    let middle = client.spawn(sensor);
    let above = client.spawn(ball([0.0, 1.4, 0.0], 0.5));
    assert_eq!(client.get("contacts.list"), json!({"total": 0, "contacts": []}));
    client.step(1);
    let first = json!({"a": left, "b": middle, "normal": [1, 0, 0], "depth": 0.25});
    let second = json!({"a": middle, "b": above, "normal": [0, 1, 0], "depth": 0.1});
    for (params, expected) in [
        (json!({}), json!({"total": 2, "contacts": [first, second]})),
        (json!({"offset": 1, "limit": 5}), json!({"total": 2, "contacts": [second]})),
        (json!({"entity": left}), json!({"total": 1, "contacts": [first]})),
        (json!({"where": "Transform.position.1 > 1"}), json!({"total": 1, "contacts": [second]})),
        (
            json!({"entities": [above, middle], "limit": 1}),
            json!({"total": 2, "contacts": [first]}),
        ),
        (json!({"entity": middle, "entities": [left]}), json!({"total": 1, "contacts": [first]})),
        (json!({"with": "Tag"}), json!({"total": 0, "contacts": []})),
    ] {
        assert_near(&client.call("contacts.list", params), expected, 1e-5);
    }
    assert_near(&client.get("contacts.list")["contacts"][0]["point"], json!([-0.875, 0, 0]), 0.13);
    client.refused("contacts.list", json!({"entity": 99}), "not_found", "99");
}

#[test]
fn a_ray_hits_a_box_within_its_reach_and_its_mask() {
    let (_server, mut client) = paused();
    let transform = json!({"position": [0, 0, -10]});
    let wall = client.spawn(
        json!({"Box": {"size": [4, 4, 2]}, "Collider": {"layer": 2}, "Transform": transform}),
    );
    client.spawn(json!({"Sphere": {}, "Transform": {"position": [1, 0, -5]}}));
    let ray =
        |key: &str, value: Value| json!({"origin": [1, 0, 0], "direction": [0, 0, -3], key: value});
    let hit = json!({"entity": wall, "distance": 9, "point": [1, 0, -9], "normal": [0, 0, 1]});
    assert_near(&client.call("space.raycast", ray("mask", json!(6))), hit, 1e-5);
    assert_eq!(client.call("space.raycast", ray("mask", json!(1))), json!(null));
    assert_eq!(client.call("space.raycast", ray("max_distance", json!(8.9))), json!(null));
    client.refused("space.raycast", ray("direction", json!([0, 0, 0])), "invalid", "direction");
}

#[test]
fn a_ray_hits_the_sphere_that_trying_each_one_finds() {
    let (_server, mut client) = paused();
    let dot = |a: [f64; 3], b: [f64; 3]| (0..3).map(|axis| a[axis] * b[axis]).sum::<f64>();
    for mut random in seeds(5) {
        client.get("world.reset");
        let mut point = |reach: f64| [(); 3].map(|()| (2.0 * random.f64() - 1.0) * reach);
        let spheres: Vec<_> = (0..150).map(|_| (point(10.0), 0.7 + point(0.5)[0])).collect();
        spheres.iter().for_each(|&(center, radius)| _ = client.spawn(ball(center, radius)));
        for _ in 0..40 {
            let ([x, y, _], target) = (point(10.0), point(10.0));
            let (origin, direction) = ([x, y, 20.0], [target[0] - x, target[1] - y, -20.0]);
            let unit = direction.map(|it| it / dot(direction, direction).sqrt());
            let hits = spheres.iter().enumerate().filter_map(|(entity, (center, radius))| {
                let offset = std::array::from_fn(|axis| center[axis] - origin[axis]);
                let along = dot(offset, unit);
                let half_chord_squared = radius * radius - dot(offset, offset) + along * along;
                (half_chord_squared >= 0.0).then(|| (along - half_chord_squared.sqrt(), entity))
            });
            let first = hits.min_by(|a, b| a.0.total_cmp(&b.0));
            let expected =
                first.map(|(distance, entity)| json!({"entity": entity, "distance": distance}));
            let hit =
                client.call("space.raycast", json!({"origin": origin, "direction": direction}));
            assert_near(&hit, json!(expected), 1e-2);
        }
    }
}

#[test]
fn many_rays_give_columns_and_pass_through_whom_they_exclude() {
    let (_server, mut client) = paused();
    let [own, other] = [0.0, 4.0].map(|x| client.spawn(ball([x, 0.0, 0.0], 1.0)));
    let rays = json!({
        "origins": [[0, 0, 0], [0, 0, 0], [0, 0, 0]],
        "directions": [[2, 0, 0], [0, 1, 0], [0, 1, 0]],
        "exclude": [own, own, null],
    });
    let hits = json!({
        "entities": [other, null, own],
        "distances": [3, null, 0],
        "normals": [[-1, 0, 0], null, [0, -1, 0]],
    });
    assert_near(&client.call("space.raycasts", rays.clone()), hits, 1e-6);
    let one = json!({"origin": [0, 0, 0], "direction": [1, 0, 0], "exclude": own});
    assert_eq!(client.call("space.raycast", one)["entity"], json!(other));
    let changed = |key: &str, value: Value| {
        let mut rays = rays.clone();
        rays[key] = value;
        rays
    };
    for (key, value) in [("max_distance", json!(2.9)), ("mask", json!(2))] {
        assert_eq!(client.call("space.raycasts", changed(key, value))["entities"][0], json!(null));
    }
    for (key, value, code, cause) in [
        ("directions", json!([[1, 0, 0]]), "invalid", "one for each of the 3 origins"),
        ("directions", json!([[1, 0, 0], [0, 0, 0], [0, 0, 0]]), "invalid", "directions.1"),
        ("exclude", json!([]), "invalid", "exclude"),
        ("exclude", json!([own, own, 99]), "not_found", "exclude.2"),
        ("max_distance", json!(-1), "invalid", "max_distance"),
    ] {
        client.refused("space.raycasts", changed(key, value), code, cause);
    }
}

#[test]
fn each_asker_gets_a_list_of_its_neighbours_without_itself() {
    let (_server, mut client) = paused();
    let [a, b, c] = [0.0, 1.0, 3.0].map(|x| client.spawn(ball([x, 0.0, 0.0], 0.1)));
    let nowhere = client.spawn(json!({"Tag": "nowhere"}));
    for (params, entities, distances) in [
        (json!({"entities": [c, a], "k": 5}), json!([[b, a], [b, c]]), json!([[2, 3], [1, 3]])),
        (json!({"entities": [c, a], "k": 5, "radius": 1}), json!([[], [b]]), json!([[], [1]])),
        (json!({"points": [[2, 0, 0]], "k": 2}), json!([[b, c]]), json!([[1, 1]])),
        (json!({"points": [], "k": 2}), json!([]), json!([])),
        (
            json!({"entities": [a], "k": 1, "among": {"where": "Transform.position.0 > 2"}}),
            json!([[c]]),
            json!([[3]]),
        ),
    ] {
        let expected = json!({"entities": entities, "distances": distances});
        assert_near(&client.call("space.neighbours", params), expected, 0.0);
    }
    for (params, code, cause) in [
        (json!({"k": 1}), "invalid", "either"),
        (json!({"k": 1, "entities": [], "points": []}), "invalid", "either"),
        (json!({"k": 1, "entities": [a, nowhere]}), "invalid", "entities.1"),
        (json!({"k": 1, "entities": [99]}), "not_found", "99"),
        (json!({"k": 1, "entities": [a], "radius": -1}), "invalid", "radius"),
        (json!({"k": 1, "entities": [a], "among": {"with": "Sphear"}}), "invalid", "among"),
    ] {
        client.refused("space.neighbours", params, code, cause);
    }
}

#[test]
fn a_batch_that_is_too_large_is_refused() {
    let (_server, mut client) = paused();
    client.call("entities.spawn", json!({"count": 5_000, "components": {"Transform": {}}}));
    let points = |count| vec![[0; 3]; count];
    for (method, params, cause) in [
        ("space.neighbours", json!({"points": [], "k": 10_001}), "10000"),
        ("space.neighbours", json!({"points": points(4_000), "k": 4_001}), "16000000"),
        ("space.neighbours", json!({"entities": vec![0; 1_000_001], "k": 1}), "1000000"),
        ("space.raycasts", json!({"origins": points(500_001), "directions": []}), "500000"),
    ] {
        client.refused(method, params, "limit", cause);
    }
}
