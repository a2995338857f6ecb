//! Colliders that are too small for how far from the origin they are, on the wire and in files.

use serde_json::{Value, json};

use crate::harness::*;

const ON_MAP: [f64; 3] = [500_000.0, 0.0, 4_600_000.0];
const MEND: &str = "move the origin nearer";

fn ball(position: [f64; 3], radius: f64) -> Value {
    json!({"Sphere": {"radius": radius}, "Collider": {}, "Transform": {"position": position}})
}

#[test]
fn no_request_makes_one() {
    let (server, mut client) = serving("empty --paused --robosim-port 0");
    let (near, far) = (client.spawn(ball([0.0; 3], 0.01)), client.spawn(ball(ON_MAP, 0.2)));
    client.call("prefab.save", json!({"entity": near, "path": "tiny.json"}));
    for (method, params) in [
        ("entity.spawn", json!({"components": ball(ON_MAP, 0.01)})),
        ("entities.spawn", json!({"count": 3, "components": ball(ON_MAP, 0.01)})),
        ("component.set", json!({"entity": far, "component": "Sphere", "value": {"radius": 0.01}})),
        (
            "entities.set",
            json!({"all": true, "component": "Transform", "value": {"position": ON_MAP}}),
        ),
        (
            "entities.write",
            json!({"entities": [near], "field": "Transform.position", "values": [ON_MAP]}),
        ),
        ("prefab.spawn", json!({"path": "tiny.json", "at": ON_MAP})),
    ] {
        client.refused_whole(method, params, "invalid", MEND);
    }
    let pose = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, ON_MAP[2]], [0, 0, 0, 1]]);
    let data = json!({"pose": pose, "scale": [0.02]});
    let drone = json!({"components": ["HasPose", "HasModel", "HasCollision"], "data": data});
    server.robosim().refused("entity_spawn", drone, MEND);
}

#[test]
fn files_that_hold_one_open_whole() {
    let (server, mut client) = paused();
    let tiny = ball(ON_MAP, 0.01);
    let entities = json!([{"entity": 5, "components": tiny}, {"count": 2, "components": tiny}]);
    server
        .sandbox
        .write("assets/far.json", json!({"version": 1, "entities": entities}).to_string());
    client.call("scene.load", json!({"path": "far.json"}));
    client.call("prefab.save", json!({"entity": 5, "path": "tiny.json"}));
    client.call("prefab.spawn", json!({"path": "tiny.json", "at": ON_MAP}));
    client.set(5, "Collider", json!({"sensor": true}));
    client.step(1);
    let hash = client.hash();
    for (save, load, path) in
        [("world.save", "world.load", "far.throng"), ("scene.save", "scene.load", "again.json")]
    {
        client.call(save, json!({"path": path}));
        client.call(load, json!({"path": path}));
        assert_eq!((client.population(), client.hash()), (4, hash.clone()));
    }
}
