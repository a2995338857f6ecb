//! A program's grid and resources, as clients see them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;

/// The west half is red. The north-east quarter is green, and the rest blue.
pub const FLAG: &str = "
enum Side { West, East }
type Land { side: Side; height: Number; }
resource Map { width: Int = 40; height: Int = 30; wind: Vec3; days: Int; is_wet: Bool; }
grid(Map.width, Map.height, false, Land {}, Material {});
system Paint of (land: Land, place: Cell, look: Material) {
  func start() {
    if place.x >= Map.width / 2 { land.side = Side.East; }
    land.height = place.y;
    look.color = if land.side == Side.West { \"red\" } else if place.y < Map.height / 2 { \"lime\" } else { \"blue\" };
  }
}
system Day { func frame(dt: Number) { Map.days += 2; } }
";

pub fn serving_program(source: &str, arguments: &str) -> (Server, Client) {
    let sandbox = Sandbox::new();
    sandbox.write("m.kj", source);
    let server = sandbox.serve(&format!("m.kj --paused {arguments}"));
    let client = server.client();
    (server, client)
}

fn pixels(client: &mut Client, params: Value) -> Vec<[u8; 3]> {
    let image = client.call("grid.image", params);
    let bytes = BASE64_STANDARD.decode(image["packed"].as_str().unwrap()).unwrap();
    assert_eq!(bytes.len() as u64, 3 * whole(&image["width"]) * whole(&image["height"]));
    bytes.as_chunks().0.into()
}

#[test]
fn a_screenshot_shows_a_grid_of_any_size_from_any_side() {
    for [width, height] in [[2, 2], [40, 30], [1600, 1200]] {
        let (_server, mut client) =
            serving_program(FLAG, &format!("--set Map.width={width} --set Map.height={height}"));
        let image = client.screenshot(400);
        let tints = [[150, 75], [250, 75], [250, 225], [1, 1]].map(|[x, y]| image.tint(x, y));
        assert_eq!(tints, [Tint::Red, Tint::Green, Tint::Blue, Tint::Neutral], "{width}");

        // Four cells of 100 pixels meet in the middle, however many there are.
        let corner = [width, 1, height].map(|it| f64::from(it) / 2.0 - 0.5);
        client.call("camera.set", json!({"look_at": corner, "zoom": 256}));
        let image = client.screenshot(400);
        let tints = [[199, 149], [200, 149], [200, 150]].map(|[x, y]| image.tint(x, y));
        assert_eq!(tints, [Tint::Red, Tint::Green, Tint::Blue], "{width}");

        client.call("camera.set", json!({"position": [corner[0], 500.0, corner[2] - 500.0]}));
        assert_eq!(client.screenshot(400).tint(190, 160), Tint::Green, "{width}");
    }
}

#[test]
fn an_image_has_a_pixel_for_each_cell_or_their_mean() {
    let (_server, mut client) = serving_program(FLAG, "");
    let [red, green, blue, dark] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0x10, 0x14, 0x1c]];
    assert_eq!(pixels(&mut client, json!({})).len(), 1200);
    assert_eq!(pixels(&mut client, json!({"max_size": 2})), [red, green, red, blue]);
    assert_eq!(pixels(&mut client, json!({"max_size": 1})), [[128, 64, 64]]);
    assert_eq!(
        pixels(&mut client, json!({"from": [19, 14], "to": [21, 16]})),
        [red, green, red, blue]
    );
    assert_eq!(pixels(&mut client, json!({"from": [39, 29], "to": [99, 99]})), [blue]);
    assert!(pixels(&mut client, json!({"from": [50, 0]})).is_empty());
    assert_eq!(
        pixels(&mut client, json!({"max_size": 2, "where": "Land.height >= 15"})),
        [dark, dark, red, blue]
    );
    client.refused("grid.image", json!({"from": [2, 2], "to": [1, 3]}), "invalid", "comes before");
    client.refused("grid.image", json!({"max_size": 5000}), "limit", "2048");
    assert_eq!(paused().1.get("grid.image"), Value::Null);
}

#[test]
fn any_field_colours_cells_and_entities_as_its_legend_says() {
    let (_server, mut client) = serving_program(FLAG, "");
    let hex = |[r, g, b]: [u8; 3]| json!(format!("#{r:02x}{g:02x}{b:02x}"));
    for (params, values, ends) in [
        (json!({"color_by": "Land.side"}), json!(["West", "East"]), [0, 1]),
        (json!({"color_by": "Land.height"}), json!([0.0, 7.25, 14.5, 21.75, 29.0]), [0, 4]),
        (
            json!({"color_by": "Cell.y", "color_range": [-29, 29]}),
            json!([-29, -15, 0, 15, 29]),
            [2, 4],
        ),
    ] {
        let (keys, pixels) = (
            client.call("grid.image", params.clone())["legend"]["keys"].take(),
            pixels(&mut client, params),
        );
        assert_eq!(pluck(&keys, "value"), values);
        assert_eq!([pixels[0], pixels[1199]].map(hex), ends.map(|it| keys[it]["color"].clone()));
        assert_ne!(pixels[0], pixels[1199]);
    }

    client.spawn(json!({"Land": {"side": "East"}, "Transform": {}, "Tag": "a"}));
    let sample = client.call("entities.sample", json!({"color_by": "Land.side"}));
    let bytes = BASE64_STANDARD.decode(sample["packed"].as_str().unwrap()).unwrap();
    assert_eq!(hex([bytes[40], bytes[41], bytes[42]]), sample["legend"]["keys"][1]["color"]);
    assert_eq!(sample["grid"], json!([40, 30]));
    for field in ["Tag", "Transform.position", "Transform.rotation.1", "Material.color"] {
        assert_eq!(
            client.call(
                "screenshot",
                json!({"color_by": field, "max_size": 8, "path": "a.png", "overwrite": true})
            )["legend"]["field"],
            field
        );
    }
    for (params, cause) in [
        (json!({"color_by": "Land.sid"}), "side"),
        (json!({"color_by": "Land"}), "several parts"),
        (json!({"color_by": "Land.side", "color_range": [0, 1]}), "takes no range"),
        (json!({"color_by": "Land.height", "color_range": [1, 1]}), "low end"),
        (json!({"color_range": [0, 1]}), "needs `color_by`"),
    ] {
        client.refused("screenshot", params, "invalid", cause);
    }
}

#[test]
fn cells_with_no_material_show_their_first_field() {
    let (_server, mut client) = serving_program(
        "type Mark {} type Land { is_wet: Bool; } grid(2, 1, false, Mark {}, Land {});",
        "",
    );
    client.set(1, "Land", json!({"is_wet": true}));
    assert_eq!(client.get("grid.image")["legend"]["field"], "Land.is_wet");
    assert_eq!(pixels(&mut client, json!({})), [[0x39, 0x41, 0x52], [0xff, 0xc5, 0x3d]]);
}

#[test]
fn no_request_takes_a_cell_from_the_grid_and_saves_and_scenes_keep_it() {
    let (server, mut client) = serving_program(FLAG, "");
    for (method, params) in [
        ("entity.despawn", json!({"entity": 5})),
        ("entities.despawn", json!({"with": "Land"})),
        ("component.remove", json!({"entity": 5, "component": "Land"})),
        ("component.set", json!({"entity": 5, "component": "Tag", "value": "a"})),
        ("component.set", json!({"entity": 5, "component": "Cell", "value": {"x": 9}})),
        ("entities.set", json!({"with": "Land", "component": "Cell", "value": {"x": 9}})),
        ("entities.write", json!({"entities": [5], "field": "Cell.x", "values": [9]})),
        ("entity.spawn", json!({"components": {"Cell": {}}})),
        ("entities.spawn", json!({"count": 2, "components": {"Cell": {}}})),
    ] {
        client.refused_whole(method, params, "invalid", "grid");
    }
    let before = (client.hash(), client.get("grid.image"));
    for (kind, path) in [("world", "flag.throng"), ("scene", "flag.json")] {
        client.call(&format!("{kind}.save"), json!({"path": path}));
        client.set(5, "Material", json!({"color": "white"}));
        client.call(&format!("{kind}.load"), json!({"path": path}));
        assert_eq!((client.hash(), client.get("grid.image")), before, "{kind}");
    }
    server.sandbox.write(
        "assets/odd.json",
        r#"{"entities": [{"entity": 0, "components": {"Cell": {"x": 3, "y": 3}}}]}"#,
    );
    client.refused_whole("scene.load", json!({"path": "odd.json"}), "invalid", "make no grid");
}

#[test]
fn resources_are_read_set_and_streamed_by_path() {
    let (server, mut client) = serving_program(FLAG, "");
    assert_eq!(
        client.call("resource.set", json!({"resource": "Map.wind.2", "value": 3}))["wind"],
        json!([0.0, 0.0, 3.0])
    );
    assert_eq!(client.call("resource.get", json!({"resource": "Map.wind.2"})), 3.0);
    client.refused_whole(
        "resource.set",
        json!({"resource": "Bounds.min", "value": null}),
        "invalid",
        "Bounds.min",
    );
    client.refused(
        "entities.stats",
        json!({"fields": "Map.days"}),
        "invalid",
        "name it in `resources`",
    );
    client.refused("entities.stats", json!({"resources": "Map.day"}), "invalid", "days");
    assert_eq!(client.get("program.get")["resources"], json!(["Map"]));

    let mut reader = server.read_only_client();
    reader.call("entities.stats", json!({"resources": ["Map.days", "Map.wind"], "every": 2}));
    client.step(2);
    assert_eq!(
        reader.receive()["result"]["resources"],
        json!({"Map.days": 4, "Map.wind": [0.0, 0.0, 3.0]})
    );

    let run = r#"run m.kj --ticks 4 --every 2 --json --stats '{"resources": "Map.days"}'"#;
    let lines = server.sandbox.run(run).lines();
    assert_eq!(
        Vec::from_iter(lines[..3].iter().map(|it| whole(&it["resources"]["Map.days"]))),
        [0, 4, 8]
    );
}
