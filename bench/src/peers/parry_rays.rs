//! Many rays beside parry's bounding volume hierarchy.

use super::parry::MovingTree;
use super::rapier::vector;
use crate::comparison::{Goal, Turns};
use crate::row::{Finding, Mode};
use crate::worlds::{SETTLED, component, point_in, step, unbounded_swarm};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::math::Vector;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::parry::shape::Ball;
use rayon::prelude::*;
use std::cell::RefCell;
use throng_engine::internal::{Hits, Raycast};
use throng_engine::{EntityId, Random, Sphere, Transform, Vec3, World};

const RAYS_A_MOVER: usize = 16;
/// Metres. It is about four times as far as a ray of the swarm gets on average.
const MAX_DISTANCE: f32 = 50.0;

pub fn rays(mode: Mode) -> Vec<Finding> {
    let world = unbounded_swarm(mode.pick(1000, 100_000, 100_000), mode.pick(1, 30, SETTLED));
    let casters = world.entities().step_by(20).flat_map(|it| [Some(it); RAYS_A_MOVER]);
    let (exclude, mut random) = (Vec::from_iter(casters), Random::keyed(&[1]));
    let directions =
        exclude.iter().map(|_| point_in(&mut random, Vec3::ONE).normalize().to_array());
    let (directions, ball) = (Vec::from_iter(directions), Ball::new(Sphere::default().radius));
    let boxes = |centers: &[Vector]| {
        Vec::from_iter(
            centers.iter().map(|it| Aabb::from_half_extents(*it, Vector::splat(ball.radius))),
        )
    };
    let mut tree = MovingTree::new(&boxes(&centers(&world)));
    let (world, ours) = (RefCell::new(world), RefCell::new(None));
    let turns = Turns::take(
        mode.pick(1, 10, 60),
        |watch| {
            let world = &mut world.borrow_mut();
            step(world);
            let origins =
                Vec::from_iter(exclude.iter().flatten().map(|it| position(world, *it).into()));
            let cast = Raycast { max_distance: MAX_DISTANCE, mask: !0 };
            let hits =
                watch.time(|| cast.many(world.state(), &origins, &directions, Some(&exclude)));
            ours.replace(Some(hits.expect("it is within the limits")));
        },
        |watch| {
            let centers = centers(&world.borrow());
            let updates = Vec::from_iter(
                boxes(&centers).into_iter().zip(0..).map(|(it, slot)| (it, slot, 0.0)),
            );
            let theirs: Vec<_> = watch.time(|| {
                let tree = tree.update(&updates);
                let rays = exclude.par_iter().zip(&directions);
                rays.map(|(own, direction)| {
                    cast(tree, &centers, &ball, own.as_ref()?.slot(), *direction)
                })
                .collect()
            });
            // A tree that is only refitted gets slower from tick to tick.
            tree.rebuild();
            check_agreement(&ours.take().expect("we went first"), &theirs);
        },
    );
    let method = format!(
        "{} rays of {MAX_DISTANCE} m among {} movers, with no wrapping, after each tick. Every twentieth \
         mover casts {RAYS_A_MOVER}, which pass through itself. We build our tree afresh. parry updates and \
         refits the last tick's, which is quicker than building one, and casts in parallel. Its tree \
         is rebuilt off the clock, so that it never wears.",
        exclude.len(),
        world.borrow().len()
    );
    let comparison = turns.compare("Many rays", ["Throng", "parry3d"], Goal::Faster(2.0));
    vec![comparison.method(method).hash(world.borrow().hash()).into()]
}

/// The slot that a ray from a mover hits, the distance and the normal.
type ParryHit = Option<(u32, f32, Vector)>;

fn cast(tree: &Bvh, centers: &[Vector], ball: &Ball, own: u32, direction: [f32; 3]) -> ParryHit {
    let ray = Ray::new(centers[own as usize], Vector::from_array(direction));
    let (slot, distance) = tree.cast_ray(&ray, MAX_DISTANCE, |slot, nearest| {
        let local = Ray::new(ray.origin - centers[slot as usize], ray.dir);
        if slot == own { None } else { ball.cast_local_ray(&local, nearest, true) }
    })?;
    Some((slot, distance, (ray.point_at(distance) - centers[slot as usize]) / ball.radius))
}

/// parry works in 32 bits, so it may differ about a ray that grazes a sphere.
fn check_agreement(ours: &Hits, theirs: &[ParryHit]) {
    let differs = |ray: &usize| match (ours.entities[*ray].zip(ours.distances[*ray]), theirs[*ray])
    {
        (Some((entity, ours)), Some((slot, theirs, _))) => {
            entity.slot() != slot || (ours - theirs).abs() > 0.01
        }
        (ours, theirs) => ours.is_some() != theirs.is_some(),
    };
    let differing = (0..theirs.len()).filter(differs).count();
    assert!(differing <= theirs.len().div_ceil(1000), "parry differs on {differing} rays");
}

/// By slot.
fn centers(world: &World) -> Vec<Vector> {
    world.entities().map(|entity| vector(position(world, entity))).collect()
}

fn position(world: &World, entity: EntityId) -> Vec3 {
    component::<Transform>(world, entity).position
}
