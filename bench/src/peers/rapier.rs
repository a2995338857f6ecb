//! Whole ticks beside rapier3d.

use crate::comparison::{Goal, Turns};
use crate::row::{Finding, Mode};
use crate::worlds::{self, SETTLED, component, ticks};
use rapier3d::prelude::*;
use throng_engine::{Motion, Transform, Vec3, World};

pub fn swarm(mode: Mode) -> Vec<Finding> {
    let mut ours =
        worlds::swarm(mode.pick(1000, 100_000, 1_000_000), mode.pick(1, SETTLED, SETTLED));
    let mut theirs = free_balls(&ours);
    (0..5).for_each(|_| theirs.step());
    let turns = Turns::take(mode.pick(1, 10, 30), ticks(&mut ours, 20), |watch| {
        watch.time(|| theirs.step())
    });
    let method = format!(
        "{} movers, ticks {SETTLED} to {}, with one step of rapier3d after every 20. It has as many free balls, which \
         start where ours are at tick {SETTLED} and as fast, with no gravity or sleep and five steps to warm up. \
         rapier3d solves more than a swarm needs: mass, friction and spin.",
        ours.len(),
        ours.tick()
    );
    let mean =
        turns.compare("Swarm tick beside rapier3d", ["Throng", "rapier3d"], Goal::Faster(45.0));
    vec![mean.method(method).hash(ours.hash()).into()]
}

fn free_balls(swarm: &World) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::ZERO;
    for entity in swarm.entities() {
        let (Transform { position, rotation, .. }, Motion { velocity, .. }) =
            (component(swarm, entity), component(swarm, entity));
        let [linear, angular] =
            [0, 3].map(|axis| vector(rotation * Vec3::from_slice(&velocity[axis..])));
        let body = RigidBodyBuilder::dynamic()
            .translation(vector(position))
            .linvel(linear)
            .angvel(angular);
        world.insert(body.can_sleep(false), ColliderBuilder::ball(0.5));
    }
    world
}

/// The peers use another version of glam.
pub fn vector(ours: Vec3) -> Vector {
    Vector::from_array(ours.to_array())
}
