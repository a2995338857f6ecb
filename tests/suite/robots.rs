//! The commands of robosim's own client: connecting to a robot, steering it, and its camera.

use std::io::Read;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::*;

const ARGUMENTS: &str = "--paused --robosim-port 0";

fn robot(level: u8) -> Value {
    let motion = json!({
        "physics_level": level, "hold_input": true, "drag_coefficient": 0,
        "max_velocities": [2, 4, 8, 0, 1, 1], "max_accelerations": [10, 20, 40, 0, 1, 1],
    });
    json!({"Sphere": {"radius": 0.2}, "Motion": motion})
}

#[derive(Deserialize)]
struct View {
    robot: Value,
    fpv_compressed: serde_bytes::ByteBuf,
    fpv_shape: [usize; 3],
    fpv_frame_id: u64,
}

impl View {
    fn of(robot: u64, robosim: &mut Robosim) -> Self {
        robosim.write(&Robosim::frame("robot_get_state_with_camera", json!({"robot_id": robot})));
        robosim.receive_as().unwrap()
    }

    fn image(&self) -> Image {
        let mut bytes = Vec::new();
        flate2::read::ZlibDecoder::new(&self.fpv_compressed[..]).read_to_end(&mut bytes).unwrap();
        assert_eq!(bytes.len(), self.fpv_shape.iter().product::<usize>());
        Image { width: self.fpv_shape[1], pixels: bytes.as_chunks().0.into() }
    }
}

#[test]
fn each_connection_gets_a_robot_of_its_own_until_it_closes() {
    on_each_driver(ARGUMENTS, |server| {
        let mut client = server.client();
        [0, 1, 2].iter().for_each(|level| _ = client.spawn(robot(*level)));
        let [mut first, mut second, mut third] = [(); 3].map(|()| server.robosim());
        let stamped = json!({"timestamp": "2026-01-01T00:00:00"});
        for _ in 0..2 {
            assert_holds(
                &first.call("connect", stamped.clone()),
                json!({"status": "connected", "id": 1}),
            );
        }
        assert_eq!(second.call("connect", json!({}))["id"], 2);
        third.refused("connect", json!({}), "no robot is free");
        third.refused("move", json!({"control_input": vec![0; 6]}), "connect");
        let robots = json!([{"id": 1, "type": "UAVLevel1"}, {"id": 2, "type": "UAVLevel2"}]);
        assert_holds(
            &third.call("sim_get_state", stamped),
            json!({"robots": robots, "state": "paused"}),
        );
        drop(first);
        let freed = eventually("the robot to be free", || {
            third.write(&Robosim::frame("connect", json!({})));
            third.receive().unwrap()["id"].as_u64()
        });
        assert_eq!(freed, 1);
    });
}

#[test]
fn a_move_is_in_absolute_units_and_lasts_one_tick() {
    // A velocity moves it for one tick. An acceleration leaves it gliding.
    for (level, name, seconds) in [(1, "UAVLevel1", 1.0 / 60.0), (2, "UAVLevel2", 10.0 / 3600.0)] {
        let (server, mut client) = serving(ARGUMENTS);
        client.spawn(robot(level));
        let mut robosim = server.robosim();
        robosim.call("connect", json!({}));
        robosim.call("move", json!({"control_input": [1, -2, 6, 5, 0, 0]}));
        let candidates =
            json!({"candidate_velocity": vec![9; 6], "candidate_acceleration": vec![9; 6]});
        robosim.call(
            "entity_set_data",
            json!({"entity_id": 0, "component": "HasMotion", "data": candidates}),
        );
        client.step(10);
        let [x, y, z] = [1.0, -2.0, 6.0].map(|input| input * seconds);
        let expected = json!({
            "type": name, "pose": [[1, 0, 0, x], [0, 1, 0, y], [0, 0, 1, z], [0, 0, 0, 1]],
            "max_velocities": [2, 4, 8, 0, 1, 1], "max_accelerations": [10, 20, 40, 0, 1, 1],
            "drag_coefficient": 0,
        });
        let state = server.robosim().call("robot_get_state", json!({"robot_id": 0}));
        assert_near(&state["robot"], expected, 1e-6);
    }
}

#[test]
fn the_camera_looks_along_the_robot_s_z_in_perspective() {
    let (server, mut client) = serving(ARGUMENTS);
    let id = client.spawn(robot(1));
    // Facing +Z with +Y up, +X is to the left. Each shows the robot a square of 2 m.
    for (position, color) in [([3, 0, 10], "red"), ([0, 6, 20], "lime"), ([0, 0, -10], "blue")] {
        let (size, transform) = (json!({"size": [2, 2, 0.01]}), json!({"position": position}));
        client.spawn(json!({"Box": size, "Transform": transform, "Material": {"color": color}}));
    }
    let mut robosim = server.robosim();
    let ahead = View::of(id, &mut robosim);
    assert_eq!((ahead.fpv_shape, &ahead.robot["type"]), ([240, 320, 3], &json!("UAVLevel1")));
    let focal = 120.0 / 30f64.to_radians().tan();
    let square = |x: f64, y: f64, z: f64| {
        let span =
            |middle: f64, at: f64| [at + 1.0, at - 1.0].map(|it| middle - 0.5 - it * focal / z);
        json!([span(160.0, x), span(120.0, y)])
    };
    let image = ahead.image();
    assert_near(&json!(image.span(Tint::Red)), square(3.0, 0.0, 10.0), 1.0);
    assert_near(&json!(image.span(Tint::Green)), square(0.0, 6.0, 20.0), 1.0);
    assert_eq!(image.span(Tint::Blue), None);

    client.set(id, "Transform", json!({"rotation": [0, std::f64::consts::PI, 0]}));
    let behind = View::of(id, &mut robosim);
    assert!(behind.fpv_frame_id > ahead.fpv_frame_id && behind.image().span(Tint::Red).is_none());
    assert_near(&json!(behind.image().span(Tint::Blue)), square(0.0, 0.0, 10.0), 1.0);
}

#[test]
fn a_floor_that_passes_under_the_camera_reaches_from_the_bottom_to_the_horizon() {
    let (server, mut client) = serving(ARGUMENTS);
    let id = client.spawn(robot(1));
    let (size, transform) = (json!({"size": [4e3, 1, 4e3]}), json!({"position": [0, -2, 0]}));
    client.spawn(json!({"Box": size, "Transform": transform, "Material": {"color": "lime"}}));
    let floor = View::of(id, &mut server.robosim()).image().span(Tint::Green);
    assert_near(&json!(floor), json!([[0, 319], [120, 239]]), 1.0);
}
