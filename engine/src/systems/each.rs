//! From a block's columns to one entity at a time.

use super::access::{Access, Cursor, ReadOnly};
use super::access_set::{AccessSet, Block};
use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes::{self, LANES};
use crate::memory;
use crate::state::State;

/// Runs `each` for every entity of a block.
#[inline(always)]
pub fn for_each_in<A: Access>(block: &mut Block, mut each: impl FnMut(EntityId, A::Item<'_>)) {
    let (whole_groups, rest) = (block.rows / LANES, block.rows % LANES);
    // With a constant count of lanes, the compiler turns a simple `each` into vector code.
    for group in 0..whole_groups {
        run_group::<A>(block, group, LANES, &mut each);
    }
    if rest > 0 {
        run_group::<A>(block, whole_groups, rest, &mut each);
    }
}

/// Runs `each` for the first `lanes` entities of a group.
#[inline(always)]
fn run_group<A: Access>(
    block: &mut Block,
    group: usize,
    lanes: usize,
    each: &mut impl FnMut(EntityId, A::Item<'_>),
) {
    let ([slots, generations], mut packs) =
        (block.ids[group], A::fetch(block, &mut Cursor::at(group)));
    for lane in 0..lanes {
        let mut value = A::load(&packs, lane, block.texts);
        each(EntityId::new(slots[lane], generations[lane]), A::lend(&mut value));
        A::store(&value, &mut packs, lane, block.texts);
    }
    A::put(&packs, block, &mut Cursor::at(group));
}

/// Copies out the values of every entity that fits `A`, by ascending slot.
pub fn copy_all<A: ReadOnly>(state: &State) -> Result<Vec<(EntityId, A::Value)>> {
    let (access, mut found) = (AccessSet::of::<A>(&state.registry)?, Vec::new());
    memory::reserve(&mut found, access.count(state))?;
    for (_, table) in state.store.tables().filter(|(_, table)| access.fits(table)) {
        for index in table.blocks() {
            let block = Block::to_read(state, table, index, &access);
            for (group, [slots, generations]) in block.ids.iter().enumerate() {
                let packs = A::fetch(&block, &mut Cursor::at(group));
                found.extend(lanes::set_lanes(lanes::live_lanes(block.rows, group)).map(|lane| {
                    (
                        EntityId::new(slots[lane], generations[lane]),
                        A::load(&packs, lane, block.texts),
                    )
                }));
            }
        }
    }
    found.sort_unstable_by_key(|(entity, _)| entity.slot());
    Ok(found)
}
