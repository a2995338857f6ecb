//! A few hundred movers, which stand for all when the grid is planned.

use crate::components::Colliders;
use crate::geometry::length;
use crate::lanes::{self, LANES};
use crate::physics::movers::block::Block;
use crate::physics::movers::course::SLOW_TRAVEL_MAX;
use crate::physics::movers::index::{MoverIndex, MoverNumber};
use crate::space::Sampler;
use crate::store::{Stamp, Store};
use crate::time::DT;
use glam::Vec3;
use rayon::prelude::*;

/// Picking them reads every id, so the choice is kept until the rows change.
#[derive(Default)]
pub struct Sample {
    rows: Stamp,
    movers: Vec<MoverNumber>,
}

impl Sample {
    /// Their positions and radii, in no particular order. A fast one's radius takes in its path.
    pub fn spheres(&mut self, store: &Store, index: &MoverIndex) -> (Vec<Vec3>, Vec<f32>) {
        let tables = index.blocks.iter().filter(|it| it.in_table == 0).map(|it| it.table);
        let rows = Stamp::new(store, tables, &[]);
        if rows != self.rows {
            *self = Self { rows, movers: pick(store, index) };
        }
        let spheres = self.movers.iter().filter_map(|mover| {
            let (block, group, lane) =
                (&index.blocks[mover.block()], mover.row() / LANES, mover.row() % LANES);
            let table = store.table(block.table);
            let movers = Block::new(table, block.drive, block.in_table);
            let [position, velocity] =
                movers.positions_and_velocities(group).map(|it| it.lane(lane));
            let radius =
                Colliders::of(table)?.block(block.in_table).spheres(group).radius.as_array()[lane];
            let path = length(velocity * DT);
            let is_fast = path > SLOW_TRAVEL_MAX * radius && path.is_finite();
            Some((position, if is_fast { radius + 0.5 * path } else { radius }))
        });
        spheres.unzip()
    }
}

fn pick(store: &Store, index: &MoverIndex) -> Vec<MoverNumber> {
    let sampler = Sampler::among(index.movers);
    let blocks = index.blocks.par_iter().enumerate().with_min_len(64);
    let picks = blocks.flat_map_iter(|(place, block)| {
        let table = store.table(block.table);
        let (ids, rows) = (table.ids().block::<2>(block.in_table), table.rows_in(block.in_table));
        ids.iter().enumerate().flat_map(move |(group, [slots, _])| {
            lanes::set_lanes(sampler.picks(slots) & lanes::live_lanes(rows, group))
                .map(move |lane| MoverNumber::new(place, group * LANES + lane))
        })
    });
    picks.collect()
}
