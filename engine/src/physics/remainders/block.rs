//! The remainders of one block of movers, by row.

use super::fine::{FineLanes, FinePosition};
use crate::entity::EntityId;
use crate::lanes::{self, LANES, LaneBits, Vec3Lanes, WordPack};
use crate::store::{BLOCK_GROUPS, BLOCK_ROWS};

/// Where a tick left an entity.
pub type Remainder = (EntityId, FinePosition);

/// It ends after the last group that has a remainder.
#[derive(Clone, Default)]
pub struct BlockRemainders(Vec<Group>);

#[derive(Clone, Copy, Default)]
struct Group {
    /// Of those that were in these rows when their positions were noted.
    ids: [WordPack; 2],
    positions: FineLanes,
}

impl BlockRemainders {
    pub const NONE: &Self = &Self(Vec::new());
    pub const BYTES_MAX: usize = BLOCK_GROUPS * size_of::<Group>();

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where a group is whose `Transform`s have the positions `stored`. An edit of a coordinate
    /// discards its remainder.
    #[inline(always)]
    pub fn positions(&self, group: usize, stored: Vec3Lanes) -> FineLanes {
        lanes::prefetch(&self.0, group + 8);
        self.0.get(group).map_or(FineLanes::exactly(stored), |it| it.positions.placed(stored))
    }

    /// Notes the remainders of the `live` lanes of a group, which follows any noted before.
    #[inline(always)]
    pub fn append(&mut self, group: usize, ids: &[WordPack; 2], ends: &FineLanes, live: LaneBits) {
        if lanes::to_bits(ends.has_remainder()) & live != 0 {
            let remainder = ends.remainder.map(|it| it & lanes::from_bits(live));
            self.0.reserve_exact(BLOCK_GROUPS - self.0.len());
            self.0.resize(group, Group::default());
            self.0.push(Group { ids: *ids, positions: FineLanes { remainder, ..*ends } });
        }
    }

    pub fn insert(&mut self, row: usize, (id, position): Remainder) {
        let (index, lane) = (row % BLOCK_ROWS / LANES, row % LANES);
        self.0.resize(self.0.len().max(index + 1), Group::default());
        let Group { ids: [slots, generations], positions } = &mut self.0[index];
        (slots[lane], generations[lane]) = (id.slot(), id.generation());
        positions.set_lane(lane, position);
    }

    pub fn iter(&self) -> impl Iterator<Item = Remainder> {
        self.0.iter().flat_map(|it| lanes::set_lanes(it.kept()).map(|lane| it.lane(lane)))
    }

    /// Takes out those that have left their rows, given the `ids` of the block's `rows` now.
    pub fn take_moved(&mut self, ids: &[[WordPack; 2]], rows: usize, moved: &mut Vec<Remainder>) {
        for (index, group) in self.0.iter_mut().enumerate() {
            let live = lanes::live_lanes(rows, index);
            if live == !0 && ids[index] == group.ids {
                continue;
            }
            for lane in lanes::set_lanes(group.kept()) {
                let is_there = live >> lane & 1 == 1
                    && [0, 1].iter().all(|word| ids[index][*word][lane] == group.ids[*word][lane]);
                if !is_there {
                    moved.push(group.lane(lane));
                    group.positions.set_lane(lane, FinePosition::default());
                }
            }
        }
    }
}

impl Group {
    fn kept(&self) -> LaneBits {
        lanes::to_bits(self.positions.has_remainder())
    }

    fn lane(&self, lane: usize) -> Remainder {
        (EntityId::new(self.ids[0][lane], self.ids[1][lane]), self.positions.lane(lane))
    }
}
