//! Finds the entities in a small region by the index of positions.

use super::region::Region;
use crate::components::Transform;
use crate::error::Result;
use crate::geometry::WrappingBox;
use crate::lanes::{self, LANES, Vec3Lanes};
use crate::state::{State, placed_count};
use crate::store::{BLOCK_ROWS, Location};

/// A scan takes about as long for this many rows as the index does for one that it finds.
const ROWS_A_FIND: usize = 256;
/// About how many groups of rows are tested, to see whether a region holds few enough.
const SAMPLED_GROUPS: usize = 64;

/// Where the entities in `region` are, in no order. `None` if a scan is quicker.
pub fn find(state: &State, region: &Region, space: &WrappingBox) -> Result<Option<Vec<Location>>> {
    let (store, rows) = (&state.store, placed_count(&state.store));
    if rows <= 2 * BLOCK_ROWS || seems_full(state, region, space, rows) {
        return Ok(None);
    }
    let Some(index) = state.indexes.points(&state.store, 1)? else { return Ok(None) };
    let slots = index.in_box(region.bounds(), space.wrap.if_any(), rows / ROWS_A_FIND);
    Ok(slots.map(|slots| {
        let locations = slots.into_iter().map(|slot| store.slots().occupant(slot).1);
        locations.filter(|it| region.holds(store.table(it.table), it.row(), space)).collect()
    }))
}

/// A large region has to be scanned anyway, so it must not be the cause of building the index.
fn seems_full(state: &State, region: &Region, space: &WrappingBox, rows: usize) -> bool {
    let columns = state.store.tables().filter_map(|(_, table)| table.column(Transform::POSITION));
    let groups =
        columns.flat_map(|column| &column.packs().as_chunks::<3>().0[..column.len() / LANES]);
    let sample = groups.step_by(rows / LANES / SAMPLED_GROUPS);
    let inside = sample.map(|packs| lanes::to_bits(region.contains(Vec3Lanes::load(packs), space)));
    inside.map(|bits| bits.count_ones() as usize).sum::<usize>() * ROWS_A_FIND
        > SAMPLED_GROUPS * LANES
}
