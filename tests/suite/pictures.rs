//! The camera, and what screenshots show.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::*;

const RED: &str = "#ff0000";
const GREEN: &str = "#00ff00";
const BLUE: &str = "#0000ff";

fn ball(position: Value, radius: f64, color: &str) -> Value {
    json!({"Transform": {"position": position}, "Sphere": {"radius": radius}, "Material": {"color": color}})
}

/// From the front, with the origin at pixel (512, 384).
fn face_on(client: &mut Client, zoom: f64) -> Value {
    client.call("camera.set", json!({"position": [0, 0, 50], "look_at": [0, 0, 0], "zoom": zoom}))
}

#[track_caller]
fn assert_span(image: &Image, tint: Tint, expected: Value) {
    assert_near(&json!(image.span(tint)), expected, 1.0);
}

#[test]
fn entities_are_at_the_pixels_that_the_camera_implies() {
    let (_server, mut client) = paused();
    client.spawn(ball(json!([-4, 2, 0]), 1.0, RED));
    let turned = json!({"position": [3, -1, 5], "rotation": [0, 0, std::f64::consts::FRAC_PI_2]});
    client.spawn(
        json!({"Transform": turned, "Box": {"size": [4, 1, 1]}, "Material": {"color": GREEN}}),
    );
    client.spawn(json!({"Transform": {"position": [0, -5, 0], "scale": [4, 1, 1]}, "Sphere": {}, "Unit": {"team": "Blue"}}));
    let visible = json!({"min": [-10.24, -7.68, 0], "max": [10.24, 7.68, 0]});
    let expected =
        json!({"position": [0, 0, 50], "zoom": 50, "center": [0, 0, 0], "visible": visible});
    assert_holds(&face_on(&mut client, 50.0), expected);

    let image = client.screenshot(1024);
    assert_eq!(image.height(), 768);
    assert_span(&image, Tint::Red, json!([[262, 361], [234, 333]]));
    assert_span(&image, Tint::Green, json!([[637, 686], [334, 533]]));
    assert_span(&image, Tint::Blue, json!([[412, 611], [609, 658]]));
    assert_eq!((image.tint(268, 240), image.tint(640, 337)), (Tint::Neutral, Tint::Green));
    assert_span(&client.screenshot(256), Tint::Red, json!([[65, 90], [58, 83]]));

    client.call("camera.set", json!({"position": [0, 50, 0]}));
    assert_span(&client.screenshot(1024), Tint::Green, json!([[637, 686], [609, 658]]));
}

#[test]
fn a_capsule_has_round_ends_at_any_proportions() {
    for (radius, length, stretch) in
        [(1.0, 0.0, 1.0), (2.0, 1.0, 1.0), (0.3, 12.0, 1.0), (1.0, 2.0, 3.0)]
    {
        let (_server, mut client) = paused();
        client.spawn(json!({
            "Transform": {"rotation": [0, 0, 1], "scale": [1, stretch, 1]},
            "Capsule": {"radius": radius, "length": length},
            "Material": {"color": RED},
        }));
        face_on(&mut client, 50.0);
        let image = client.screenshot(1024);
        let (radius, half_length) =
            (50.0 * radius, 50.0 * (stretch * (radius + length / 2.0) - radius));
        let (sine, cosine) = 1f64.sin_cos();
        for (x, y) in (0..1024).flat_map(|x| (0..768).step_by(3).map(move |y| (x, y))) {
            let (right, down) = (x as f64 - 511.5, y as f64 - 383.5);
            let beyond_end = ((right * sine + down * cosine).abs() - half_length).max(0.0);
            let outside = beyond_end.hypot(right * cosine - down * sine) - radius;
            let is_drawn = image.tint(x, y) == Tint::Red;
            assert!(is_drawn == (outside < 0.0) || outside.abs() < 1.0, "({x}, {y}) of {length}");
        }
    }
}

#[test]
fn the_nearest_is_seen_unless_it_is_behind_the_camera_or_a_wall() {
    let (_server, mut client) = paused();
    for (z, radius, color) in [(0, 3.0, RED), (10, 1.0, GREEN), (60, 5.0, BLUE), (-20, 0.001, BLUE)]
    {
        client.spawn(ball(json!([0, 0, z]), radius, color));
    }
    client.spawn(
        json!({"Transform": {"position": [0, 0, 20]}, "Box": {"size": [9, 9, 1]}, "Collider": {}}),
    );
    face_on(&mut client, 50.0);
    let image = client.screenshot(1024);
    assert_eq!((image.tint(512, 384), image.tint(412, 384)), (Tint::Green, Tint::Red));
    assert_eq!(image.span(Tint::Blue), None);
}

#[test]
fn from_far_away_teams_keep_their_colours_and_a_crowd_is_brighter() {
    let (_server, mut client) = paused();
    for (team, count, left) in [("Red", 60_000, -400), ("Blue", 60_000, -100), ("Blue", 6_000, 200)]
    {
        let position = json!({"$uniform": [[left, -100, 0], [left + 200, 100, 0]]});
        let components =
            json!({"Transform": {"position": position}, "Sphere": {}, "Unit": {"team": team}});
        client.call("entities.spawn", json!({"count": count, "components": components}));
    }
    client.spawn(ball(json!([0.5, 300.5, 0]), 0.01, GREEN));
    face_on(&mut client, 1.0);
    let image = client.screenshot(1024);
    assert_span(&image, Tint::Red, json!([[112, 311], [284, 483]]));
    assert_span(&image, Tint::Blue, json!([[412, 911], [284, 483]]));
    assert_eq!(image.span(Tint::Green), Some([[512, 512], [83, 83]]));
    let blueness = |left| (left..left + 200).map(|x| u32::from(image.at(x, 384)[2])).sum::<u32>();
    assert!(blueness(412) > 2 * blueness(712));
}

#[test]
fn the_camera_frames_the_whole_world_until_it_is_set() {
    let (_server, mut client) = paused();
    client.spawn(ball(json!([1000, 0, 0]), 1.0, RED));
    client.spawn(ball(json!([1030, 9, -7]), 1.0, GREEN));
    let framed = client.get("camera.get");
    assert_holds(&framed, json!({"center": [1015, 4.5, -3.5]}));
    let image = client.screenshot(1024);
    let [[left, _], _] = image.span(Tint::Red).unwrap();
    let [[_, right], _] = image.span(Tint::Green).unwrap();
    assert!(left > 0 && right < 1023 && right - left > 600, "from {left} to {right}");

    let panned = client.call("camera.set", json!({"look_at": [15, 4.5, -3.5]}));
    let position =
        [0, 1, 2].map(|axis| number(&framed["position"][axis]) - [1000.0, 0.0, 0.0][axis]);
    assert_near(&panned, json!({"position": position, "zoom": framed["zoom"]}), 1e-3);
    client.spawn(ball(json!([1015, 0, 0]), 1.0, BLUE));
    assert_eq!(client.get("camera.get"), panned);
    client.refused("camera.set", json!({"zoom": 0}), "invalid", "zoom");
    client.refused(
        "camera.set",
        json!({"position": [15, 4.5, -3.5], "zoom": 3}),
        "invalid",
        "same point",
    );
    assert_eq!(client.get("camera.get"), panned);
    assert_eq!(client.call("camera.set", json!({"reset": true})), framed);
}

#[test]
fn every_scenario_has_the_same_picture_on_any_number_of_threads() {
    for world in SCENARIOS {
        let [one, three] = [1, 3].map(|threads| {
            let (_server, mut client) = serving(&format!("{world} --paused --threads {threads}"));
            client.step(10);
            client.screenshot(400)
        });
        let painted = one.pixels.iter().filter(|pixel| **pixel != one.pixels[0]).count();
        assert!(one == three && (painted > 2_000) == (*world != "empty"), "{world}: {painted}");
    }
}

#[test]
fn extreme_worlds_and_views_are_drawn() {
    let (_server, mut client) = paused();
    client.call(
        "entities.spawn",
        json!({"count": 200_000, "components": ball(json!([0, 0, 0]), 1.0, RED)}),
    );
    assert_eq!(client.screenshot(256).tint(110, 80), Tint::Red);
    client.call("entities.despawn", json!({"all": true}));
    client.spawn(ball(json!([3e38, -3e38, 3e38]), 1e-4, RED));
    client.spawn(
        json!({"Box": {"size": [1e7, 1e-4, 1e7]}, "Transform": {"scale": [1e7, 1e-4, 1e7]}}),
    );
    client.call(
        "resource.set",
        json!({"resource": "Bounds", "value": {"min": [0, 0, 0], "max": [3e38, 0, 1]}}),
    );
    for change in [json!({}), json!({"zoom": 1e8}), json!({"zoom": 1e-9, "look_at": [-3e38, 0, 0]})]
    {
        assert!(!client.call("camera.set", change).to_string().contains("null"));
        assert_eq!([1, 2, 99].map(|width| client.screenshot(width).height()), [1, 2, 74]);
    }
    client.refused("screenshot", json!({"max_size": 4097}), "limit", "max_size");
    client.refused("screenshot", json!({"max_size": 0}), "invalid", "max_size");
}

#[test]
fn the_hud_covers_a_corner_while_it_is_on() {
    let (_server, mut client) = serving("spinners --paused");
    let plain = client.screenshot(512);
    assert_eq!(client.call("perf.hud", json!({"on": true})), true);
    let labelled = client.screenshot(512);
    let has_ink = |image: &Image| (0..150).any(|x| (0..24).any(|y| image.at(x, y)[0] > 200));
    assert!(has_ink(&labelled) && !has_ink(&plain) && client.get("perf.get")["hud"] == true);
    assert_eq!(labelled.pixels[200 * 512..], plain.pixels[200 * 512..]);
    assert_eq!(client.screenshot(20).width, 20);
    assert_eq!(client.call("perf.hud", json!({"on": false})), false);
    assert!(client.screenshot(512) == plain);
}

#[test]
fn files_stay_in_the_data_directory_or_else_go_to_a_private_folder() {
    let sandbox = Sandbox::new();
    let server =
        sandbox.launch(sandbox.after_shell("export TMPDIR=$PWD", "serve --paused --data-dir data"));
    let mut client = server.client();
    sandbox.write("data/taken", "mine");
    for method in ["screenshot", "perf.trace"] {
        client.refused(method, json!({"path": "../outside"}), "forbidden", "outside");
        client.refused(method, json!({"path": "taken"}), "conflict", "overwrite");
        let result = client.get(method);
        let path = Path::new(result["path"].as_str().unwrap());
        let folder = path.parent().unwrap();
        assert_eq!(folder.parent().unwrap(), sandbox.path(""));
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        client.step(120);
        wait_until("the file", || path.exists());
    }
    assert_eq!(sandbox.read("data/taken"), b"mine");
}

#[test]
fn an_inline_picture_is_in_the_reply_and_in_no_file() {
    let (_server, mut client) = serving("spinners --paused");
    let taken = client.call("screenshot", json!({"max_size": 96, "inline": true}));
    assert_eq!(taken.get("path"), None);
    assert!(Image::from_base64(&taken["png"]) == client.screenshot(96));
}
