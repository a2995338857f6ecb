//! The commands on robots: movers of level 1 or 2, each of which one connection may steer.

use std::array::from_fn;
use std::collections::HashSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_engine::internal::{DrawList, Readout, Selector};
use throng_engine::{EntityId, Motion, Transform, World};

use super::status::Status;
use crate::instance::Instance;
use crate::journal::Change;
use crate::protocol::{Binary, ConnectionId};
use crate::refusal::{Code, Refusal, Result};
use crate::robosim_data::pose::{self, Pose};
use crate::work::{BackgroundJob, Job, NoParams, Progress};

/// Pixels. Clients ask for sixty pictures a second, which are drawn on the CPU.
const CAMERA_WIDTH: u32 = 320;

#[derive(Clone, Copy, Serialize)]
enum Level {
    #[serde(rename = "UAVLevel1")]
    Velocity,
    #[serde(rename = "UAVLevel2")]
    Acceleration,
}

#[derive(Serialize)]
pub struct Identity {
    id: EntityId,
    #[serde(rename = "type")]
    level: Level,
}

#[derive(Serialize)]
pub struct Robot {
    #[serde(flatten)]
    identity: Identity,
    pose: Pose,
    velocity: [f32; 6],
    max_velocities: [f32; 6],
    max_accelerations: [f32; 6],
    drag_coefficient: f32,
}

impl Robot {
    fn of(id: EntityId, world: &World) -> Result<Self> {
        let (transform, motion): (Transform, Motion) = (world.component(id)?, world.component(id)?);
        let level = match motion.physics_level {
            1 => Level::Velocity,
            2 => Level::Acceleration,
            _ => return Err(Refusal::invalid(format!("entity {id} idles, so it is no robot"))),
        };
        let Motion { velocity, max_velocities, max_accelerations, drag_coefficient, .. } = motion;
        let (identity, pose) = (Identity { id, level }, pose::of(&transform));
        Ok(Self { identity, pose, velocity, max_velocities, max_accelerations, drag_coefficient })
    }
}

/// Up to `count` robots, by ascending slot.
pub fn first(world: &World, count: usize) -> Result<Vec<Identity>> {
    let mut robots = Selector::matching("Motion.physics_level in [1, 2]");
    robots.with.push("Transform".into());
    let ids = Readout::of(world.state(), &[], &robots, None, 0, Some(count))?.entities;
    ids.into_iter().map(|id| Ok(Robot::of(id, world)?.identity)).collect()
}

#[derive(Serialize)]
pub struct Connected {
    status: &'static str,
    id: EntityId,
}

pub fn connect(_: NoParams) -> Job<Connected> {
    Job::for_caller(|Instance { world, robots, .. }, caller| {
        let own = robots.get(&caller.peer.id).copied().filter(|id| Robot::of(*id, world).is_ok());
        let id = match own {
            Some(id) => id,
            None => {
                let taken: HashSet<_> = robots.values().collect();
                let mut ids = first(world, taken.len() + 1)?.into_iter().map(|robot| robot.id);
                let cause = "no robot is free; spawn an entity with HasPose and HasMotion";
                ids.find(|id| !taken.contains(id)).ok_or(Refusal::new(Code::NotFound, cause))?
            }
        };
        robots.insert(caller.peer.id, id);
        Ok(Progress::done(Connected { status: "connected", id }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    control_input: [f32; 6],
}

pub fn steer(Move { control_input }: Move) -> Job<Status> {
    Job::for_caller(move |instance, caller| {
        let id = Choice { robot_id: None }.id(instance, caller.peer.id)?;
        let robot = Robot::of(id, &instance.world)?;
        let maxima = match robot.identity.level {
            Level::Velocity => robot.max_velocities,
            Level::Acceleration => robot.max_accelerations,
        };
        let motion_input: [f32; 6] = from_fn(|axis| match maxima[axis] {
            0.0 => 0.0,
            max => (control_input[axis] / max).clamp(-1.0, 1.0),
        });
        let value = json!({"motion_input": motion_input, "hold_input": false});
        let change = Change::of(
            "component.set",
            json!({"entity": id, "component": "Motion", "value": value}),
        );
        instance.edit(Some(&change), caller.peer.id, |world| {
            Ok(world.state_mut().set(id, "Motion", &value, false)?)
        })?;
        Ok(Progress::done(Status { status: format!("Moved robot {id}") }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// By default, the connection's own.
    robot_id: Option<EntityId>,
}

impl Choice {
    fn id(&self, instance: &Instance, caller: ConnectionId) -> Result<EntityId> {
        let id = self.robot_id.or(instance.robots.get(&caller).copied());
        id.ok_or_else(|| Refusal::invalid("this connection has no robot; send `connect` first"))
    }
}

#[derive(Serialize)]
pub struct RobotState {
    robot: Robot,
}

pub fn get_state(choice: Choice) -> Job<RobotState> {
    Job::for_caller(move |instance, caller| {
        let robot = Robot::of(choice.id(instance, caller.peer.id)?, &instance.world)?;
        Ok(Progress::done(RobotState { robot }))
    })
}

/// Its `fpv_compressed` is binary.
#[derive(Serialize)]
pub struct RobotView {
    robot: Robot,
    fpv_shape: [u32; 3],
    fpv_frame_id: u64,
}

pub fn get_state_with_camera(choice: Choice) -> Job<RobotView> {
    Job::background_for_caller(move |instance, caller| {
        let id = choice.id(instance, caller)?;
        let robot = Robot::of(id, &instance.world)?;
        let draw_list = DrawList::first_person(instance.world.state(), id, CAMERA_WIDTH)?;
        instance.robot_frames += 1;
        let fpv_frame_id = instance.robot_frames;
        Ok(BackgroundJob::with_binary(move || {
            let picture = draw_list.paint()?;
            let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
            let bytes = zlib.write_all(picture.pixels.as_flattened()).and_then(|()| zlib.finish());
            let bytes = bytes.expect("a vector takes every write");
            let fpv_shape = [picture.height, picture.width, 3];
            Ok((
                RobotView { robot, fpv_shape, fpv_frame_id },
                Binary { key: "fpv_compressed", bytes },
            ))
        }))
    })
}
