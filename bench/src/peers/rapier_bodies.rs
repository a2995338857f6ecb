//! Rigid bodies beside rapier3d, on the same scenes, substeps and threads.

use super::rapier::vector;
use crate::comparison::{Goal, Stopwatch, Turns};
use crate::row::{Finding, Mode};
use crate::worlds::{component, scenario, step, ticks};
use rapier3d::prelude::*;
use std::collections::BTreeMap;
use throng_engine::{
    self as ours, BodyKind, Joint, JointKind, Physics, Random, Setup, Sphere, Transform, Vec3,
    World,
};

const LABELS: [&str; 2] = ["Throng", "rapier3d"];
const SAME_WORK: &str = "Both start from the same scene, with four substeps and no sleep. \
    Otherwise rapier3d has its defaults, with `parallel` and `simd8`.";

pub fn pyramid(mode: Mode) -> Vec<Finding> {
    let base = mode.pick(5, 100, 100);
    let mut race = Race::from_tick(awake("pyramid", base), mode.pick(1, 30, 30));
    let turns = race.take_turns(mode.pick(1, 15, 57), 10);
    let [our_top, their_top] = race.tops();
    assert!(our_top > 0.99 * (base as f32 - 0.5), "the pyramid has fallen, to {our_top} m");
    let method = format!(
        "{} Its top box started at {} m, and ends at {our_top:.2} m here and {their_top:.2} m in rapier3d.",
        race.describe(),
        base as f32 - 0.5
    );
    let comparison = turns.compare("Pyramid tick", LABELS, Goal::Faster(1.0));
    vec![comparison.method(method).hash(race.ours.hash()).into()]
}

pub fn pile(mode: Mode) -> Vec<Finding> {
    let mut race =
        Race::from_tick(awake("pile", mode.pick(100, 10_000, 100_000)), mode.pick(1, 90, 90));
    let turns = race.take_turns(mode.pick(1, 15, 15), 2);
    let comparison = turns.compare("Pile tick", LABELS, Goal::Faster(2.0));
    vec![comparison.method(race.describe()).hash(race.ours.hash()).into()]
}

pub fn joints(mode: Mode) -> Vec<Finding> {
    vec![
        net_beside(mode, "Joints tick", 8),
        net_beside(mode, "Joints tick, beside rapier3d's default", 4),
    ]
}

/// We take as many substeps as the load needs, which for a net this large is eight at most.
fn net_beside(mode: Mode, title: &str, their_substeps: usize) -> Finding {
    let side = mode.pick(4, 100, 100);
    let mut race = Race::from_tick(net(side), 0);
    race.theirs.integration_parameters.num_solver_iterations = their_substeps;
    // The net falls, and swings through the bottom, where its load is greatest.
    let turns = race.take_turns(mode.pick(1, 60, 120), 5);
    let [ours, theirs] = race.stretches.map(|it| 100.0 * it);

    let method = format!(
        "A level net of {side} by {side} balls, 1 m apart, on ball joints, swings down from a fixed row for {} ticks, \
 with no sleep. We have our defaults. rapier3d has {their_substeps} substeps, warm-started joints, `parallel` and \
 `simd8`. The mean stretch of a joint reached {ours:.2}% here and {theirs:.2}% in rapier3d.",
        race.ours.tick()
    );
    turns.compare(title, LABELS, Goal::Faster(1.0)).method(method).hash(race.ours.hash()).into()
}

fn awake(name: &str, count: usize) -> World {
    scenario(&Setup::new(name).count(count).set("Physics.sleep", false), 0)
}

/// Each ball is joined, half way, to the next in its row and in its column.
fn net(side: usize) -> World {
    let mut world = scenario(&Setup::new("empty").set("Physics.sleep", false), 0);
    let ball = |place: usize, _: &mut Random| {
        let position = Vec3::new((place % side) as f32, 0.0, (place / side) as f32);
        let body = if place < side { ours::RigidBody::fixed() } else { Default::default() };
        (Transform::at(position), Sphere { radius: 0.4 }, body)
    };
    let balls = world.create_many(side * (side + 1), ball).expect("they are valid");
    for place in side..balls.len() {
        let neighbours =
            [Some((place - side, Vec3::Z)), (place % side > 0).then(|| (place - 1, Vec3::X))];
        for (other, direction) in neighbours.into_iter().flatten() {
            let joint = Joint::new(JointKind::Ball, balls[place], Some(balls[other]));
            world
                .create((Joint { anchor_a: -0.5 * direction, anchor_b: 0.5 * direction, ..joint },))
                .expect("it is valid");
        }
    }
    world
}

struct Race {
    ours: World,
    theirs: PhysicsWorld,
    first_tick: usize,
    /// The most that the anchors of a joint have been apart on average, ours and theirs, in metres.
    stretches: [f32; 2],
}

impl Race {
    fn from_tick(mut ours: World, first_tick: usize) -> Self {
        let mut theirs = copy_of(&ours);
        for _ in 0..first_tick {
            step(&mut ours);
            theirs.step();
        }
        Self { ours, theirs, first_tick, stretches: [0.0; 2] }
    }

    fn take_turns(&mut self, rounds: usize, ticks_each: usize) -> Turns {
        let Self { ours, theirs, stretches: [our_most, their_most], .. } = self;
        let our_turn = |watch: &mut Stopwatch| {
            ticks(ours, ticks_each)(watch);
            *our_most = our_stretch(ours).max(*our_most);
        };
        let their_turn = |watch: &mut Stopwatch| {
            (0..ticks_each).for_each(|_| watch.time(|| theirs.step()));
            *their_most = their_stretch(theirs).max(*their_most);
        };
        Turns::take(rounds, our_turn, their_turn)
    }

    fn describe(&self) -> String {
        let (bodies, first, last) = (self.theirs.bodies.len(), self.first_tick, self.ours.tick());
        format!("{bodies} bodies, ticks {first} to {last}. {SAME_WORK}")
    }

    /// The height of the highest body, ours and theirs.
    fn tops(&self) -> [f32; 2] {
        let ours = self.ours.entities().map(|it| component::<Transform>(&self.ours, it).position.y);
        let theirs = self.theirs.bodies.iter().map(|(_, body)| body.translation().y);
        [ours.fold(0.0, f32::max), theirs.fold(0.0, f32::max)]
    }
}

fn our_stretch(world: &World) -> f32 {
    let anchor = |body, anchor| {
        let Transform { position, rotation, .. } = component(world, body);
        position + rotation * anchor
    };
    let joints = world.entities().filter_map(|it| world.component::<Joint>(it).ok());
    mean(
        joints
            .filter_map(|it| Some(anchor(it.a, it.anchor_a).distance(anchor(it.b?, it.anchor_b)))),
    )
}

fn their_stretch(world: &PhysicsWorld) -> f32 {
    let anchor = |body: RigidBodyHandle, anchor: Vector| *world.bodies[body].position() * anchor;
    mean(world.impulse_joints().map(|(_, it)| {
        anchor(it.body1(), it.data.local_anchor1())
            .distance(anchor(it.body2(), it.data.local_anchor2()))
    }))
}

fn mean(gaps: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = gaps.fold((0.0, 0.0), |(sum, count), gap| (sum + gap, count + 1.0f32));
    sum / count.max(1.0)
}

/// Of a scene whose bodies are at rest, and not turned.
fn copy_of(scene: &World) -> PhysicsWorld {
    let Physics { gravity, substeps, .. } = scene.get_resource().expect("every world has it");
    let mut world = PhysicsWorld::new();
    world.gravity = vector(gravity);
    world.integration_parameters.num_solver_iterations = substeps as usize;
    world.integration_parameters.warmstart_joints = true;
    let mut handles = BTreeMap::new();
    for entity in scene.entities() {
        let Ok(ours::RigidBody { kind, mass, friction, restitution, .. }) = scene.component(entity)
        else {
            continue;
        };
        let body = match kind {
            BodyKind::Dynamic => RigidBodyBuilder::dynamic().can_sleep(false),
            _ => RigidBodyBuilder::fixed(),
        };
        let collider = match scene.component(entity) {
            Ok(Sphere { radius }) => ColliderBuilder::ball(radius),
            Err(_) => {
                let half = 0.5 * component::<ours::Cuboid>(scene, entity).size;
                ColliderBuilder::cuboid(half.x, half.y, half.z)
            }
        };
        let (handle, _) = world.insert(
            body.translation(vector(component::<Transform>(scene, entity).position)),
            collider.mass(mass).friction(friction).restitution(restitution),
        );
        handles.insert(Some(entity), handle);
    }
    for joint in scene.entities().filter_map(|it| scene.component::<Joint>(it).ok()) {
        let anchors = SphericalJointBuilder::new()
            .local_anchor1(vector(joint.anchor_b))
            .local_anchor2(vector(joint.anchor_a));
        world.insert_impulse_joint(
            handles[&joint.b],
            handles[&Some(joint.a)],
            anchors.contacts_enabled(joint.collide),
        );
    }
    world
}
