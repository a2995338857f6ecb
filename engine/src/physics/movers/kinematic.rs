//! Movers as rigid bodies see them.

use super::Movers;
use super::block::Block;
use super::boundary::Boundary;
use super::index::MoverBlock;
use crate::components::{Colliders, stored_pose};
use crate::entity::EntityId;
use crate::geometry::{AabbLanes, Filter, Solid};
use crate::lanes::{self, LANES};
use crate::physics::remainders::Remainders;
use crate::space::Bvh;
use crate::store::{BLOCK_ROWS, Store};
use crate::time::DT;
use glam::Vec3;
use rayon::prelude::*;

/// A colliding mover over one tick.
#[derive(Clone, Copy, Debug)]
pub struct KinematicMover {
    pub id: EntityId,
    /// At the start of the tick.
    pub solid: Solid,
    /// What rounding took from the centre of `solid`.
    pub remainder: Vec3,
    pub filter: Filter,
    /// In the world's frame. The velocity takes it to where obstacles and walls let it go.
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Movers {
    /// The predicted movers whose paths overlap an item of `near`, by ascending slot.
    pub fn kinematic_movers(
        &self,
        store: &Store,
        remainders: &Remainders,
        near: &Bvh,
    ) -> Vec<KinematicMover> {
        let blocks = self.mover_index.blocks.par_iter();
        let mut kinematic_movers: Vec<_> = blocks
            .flat_map_iter(|block| in_block(store, block, self.boundary, remainders, near))
            .collect();
        kinematic_movers.par_sort_unstable_by_key(|mover| mover.id.slot());
        kinematic_movers
    }
}

fn in_block(
    store: &Store,
    block: &MoverBlock,
    boundary: Boundary,
    remainders: &Remainders,
    near: &Bvh,
) -> Vec<KinematicMover> {
    let table = store.table(block.table);
    let Some(colliders) = Colliders::of(table) else { return Vec::new() };
    let (movers, shapes) =
        (Block::new(table, block.drive, block.in_table), colliders.block(block.in_table));
    let (remainders, mut kinematic_movers) =
        (remainders.of_block(block.table, block.in_table), Vec::new());
    for index in 0..movers.len() {
        let (step, spheres) = (movers.step(index), shapes.spheres(index));
        let reach = spheres.radius + step.path.length_squared().sqrt();
        let regions = AabbLanes::around_spheres(step.start, reach);
        let live = lanes::live_lanes(table.rows_in(block.in_table), index);
        for lane in lanes::set_lanes(near.lanes_near(&regions, &spheres.masks, None, live, |_| !0))
        {
            let (row, start, free_path) =
                (index * LANES + lane, step.start.lane(lane), step.path.lane(lane));
            let remainder = remainders.positions(index, step.start).remainder.lane(lane);
            let within_walls = |offset| boundary.within_walls(start, offset);
            let path = match block.stop(row) {
                Some(stop) => stop.arrival.path,
                None => within_walls(remainder + free_path) - within_walls(remainder),
            };
            // A jump in from outside the bounds, or out of a heap, pushes nothing.
            let path = Some(path)
                .filter(|it| it.length() <= 2.0 * free_path.length())
                .unwrap_or(free_path);
            let row = block.in_table * BLOCK_ROWS + row;
            let (_, facing) = stored_pose(table, row);
            kinematic_movers.push(KinematicMover {
                id: table.id(row),
                solid: colliders.solid(row, start, facing),
                remainder,
                filter: colliders.filter(row),
                linear: path / DT,
                angular: facing * step.angular.lane(lane),
            });
        }
    }
    kinematic_movers
}
