//! The broad phase beside parry's bounding volume hierarchy.

use super::rapier::vector;
use crate::comparison::{Goal, Turns};
use crate::row::{Finding, Mode};
use crate::worlds::{SETTLED, component, stage_ms, step, unbounded_swarm};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy, BvhLeafUpdateStatus, BvhWorkspace};
use std::cell::RefCell;
use std::time::Duration;
use throng_engine::{Transform, Vec3, World};

pub fn broad_phase(mode: Mode) -> Vec<Finding> {
    let world = unbounded_swarm(mode.million(), mode.pick(1, 30, SETTLED));
    let mut tree = MovingTree::new(&Vec::from_iter(boxes(&world).map(|(aabb, ..)| aabb)));
    let world = RefCell::new(world);
    let turns = Turns::take(
        mode.pick(1, 10, 60),
        |watch| {
            let world = &mut world.borrow_mut();
            step(world);
            watch.add(Duration::from_secs_f64(
                (stage_ms(world, "motion") + stage_ms(world, "detect")) / 1e3,
            ));
        },
        |watch| {
            let updates: Vec<_> = boxes(&world.borrow()).collect();
            let pairs =
                watch.time(|| tree.update(&updates).traverse_bvtt_single_tree_parallel::<false>());
            assert!(!pairs.is_empty());
        },
    );
    let method = "The same moving spheres on each tick. parry updates its leaves, refits and lists overlapping boxes, all in \
                  parallel. Our time is the `motion` and `detect` stages whole, so it also has the law and the narrow phase.";
    let comparison = turns.compare("Broad phase", ["Throng", "parry3d"], Goal::Faster(8.0));
    vec![comparison.method(method).hash(world.borrow().hash()).into()]
}

/// A tree that follows its leaves from tick to tick. None may wrap: a leaf that crossed the world
/// would spoil it.
pub struct MovingTree {
    tree: Bvh,
    workspace: BvhWorkspace,
    statuses: Vec<BvhLeafUpdateStatus>,
}

impl MovingTree {
    pub fn new(leaves: &[Aabb]) -> Self {
        let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, leaves);
        Self { tree, workspace: BvhWorkspace::default(), statuses: Vec::new() }
    }

    /// Takes each leaf's box, number and margin.
    pub fn update(&mut self, updates: &[(Aabb, u32, f32)]) -> &Bvh {
        self.tree.insert_or_update_batch_partially_parallel(updates, &mut self.statuses);
        self.tree.refit_parallel(&mut self.workspace);
        &self.tree
    }

    /// Makes it as good as new.
    pub fn rebuild(&mut self) {
        self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
        self.tree.refit_parallel(&mut self.workspace);
    }
}

fn boxes(world: &World) -> impl Iterator<Item = (Aabb, u32, f32)> {
    world.entities().map(|entity| {
        let Transform { position, .. } = component(world, entity);
        (Aabb::from_half_extents(vector(position), vector(Vec3::splat(0.505))), entity.slot(), 0.0)
    })
}
