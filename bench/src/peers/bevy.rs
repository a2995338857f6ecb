//! The motion law beside a bevy_ecs query, with glam's own vector maths.

use super::rapier::vector;
use crate::comparison::{Goal, Turns};
use crate::row::{Finding, Mode, threads};
use crate::worlds::{component, free_movers, ticks};
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use rapier3d::glamx::{Quat, Vec3A};
use throng_engine::{DT, Motion, Transform};

#[derive(Component)]
struct Pose {
    position: Vec3A,
    rotation: Quat,
}

/// Each of these is linear, then angular.
#[derive(Component)]
struct Velocity([Vec3A; 2]);

#[derive(Component)]
struct Drive {
    input: [Vec3A; 2],
    max_accelerations: [Vec3A; 2],
    drag: f32,
}

pub fn law(mode: Mode) -> Vec<Finding> {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads()).build());
    let (mut ours, mut theirs) = (free_movers(mode.million()), World::new());
    let twist = |axes: [f32; 6]| [0, 3].map(|axis| Vec3A::from_slice(&axes[axis..]));
    let movers = ours.entities().map(|entity| {
        let (transform, motion): (Transform, Motion) =
            (component(&ours, entity), component(&ours, entity));
        let (input, max_accelerations) =
            (twist(motion.motion_input), twist(motion.max_accelerations));
        let pose = Pose { position: vector(transform.position).into(), rotation: Quat::IDENTITY };
        (
            pose,
            Velocity(twist(motion.velocity)),
            Drive { input, max_accelerations, drag: motion.drag_coefficient },
        )
    });
    let twins: Vec<Entity> = theirs.spawn_batch(movers).collect();
    let mut query = theirs.query::<(&mut Pose, &mut Velocity, &Drive)>();
    let turns = Turns::take(mode.pick(1, 5, 30), ticks(&mut ours, 10), |watch| {
        for _ in 0..10 {
            watch.time(|| {
                query.par_iter_mut(&mut theirs).for_each(|(mut pose, mut velocity, drive)| {
                    advance(&mut pose, &mut velocity, drive)
                })
            });
        }
    });
    for (entity, twin) in ours.entities().zip(twins) {
        let theirs = theirs.get::<Pose>(twin).expect("it was spawned with one").position;
        let ours = vector(component::<Transform>(&ours, entity).position);
        assert!(
            ours.distance(theirs.into()) < 0.01,
            "the two sides do different work: {ours} and {theirs}"
        );
    }
    let method = "Level-2 movers with held input on six axes. Ours is a whole tick, with the check that makes it a \
                  transaction. bevy_ecs runs `par_iter_mut` with glam's SIMD types, and checks nothing. Both end in the same places.";
    let comparison = turns.compare("Motion law", ["Throng", "bevy_ecs"], Goal::Faster(4.0));
    vec![comparison.method(method).hash(ours.hash()).into()]
}

#[inline]
fn advance(pose: &mut Pose, Velocity(velocity): &mut Velocity, drive: &Drive) {
    for (index, velocity) in velocity.iter_mut().enumerate() {
        let input = drive.input[index].clamp(Vec3A::NEG_ONE, Vec3A::ONE);
        *velocity += (input * drive.max_accelerations[index] - *velocity * drive.drag) * DT;
    }
    let [advance, spin] = velocity.map(|it| it * DT);
    let angle = spin.length().max(1e-6);
    let ((sine, cosine), axis) = ((angle / 2.0).sin_cos(), spin / angle);
    let aside = axis.cross(advance);
    let shift = advance
        + aside * (2.0 * sine * sine / angle)
        + axis.cross(aside) * (1.0 - 2.0 * sine * cosine / angle);
    pose.position += pose.rotation * shift;
    pose.rotation = (pose.rotation * Quat::from_vec4((axis * sine).extend(cosine))).normalize();
}
