//! What contacts do to movers. A mover's pushes come from any worker in any order, and their sum
//! must not show it.

use super::index::MoverNumber;
use crate::lanes::{LANES, Lanes, MinMax, Vec3Lanes, splat};
use crate::store::{BLOCK_GROUPS, BLOCK_ROWS};
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;
use wide::u32x8;

/// One contact's effect on one mover, in the world's frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Push {
    pub shift: Vec3,
    /// In its block.
    row: u32,
    /// The change in velocity.
    pub kick: Vec3,
    /// 1 if the two were closing, and else 0.
    kicks: f32,
}

impl Push {
    #[inline(always)]
    pub fn new(mover: MoverNumber, shift: Vec3, kick: Vec3) -> Self {
        Self { shift, row: mover.row() as u32, kick, kicks: f32::from(kick != Vec3::ZERO) }
    }

    /// [`Self::new`], for eight movers by their numbers.
    #[inline(always)]
    pub fn eight(movers: u32x8, shift: Vec3Lanes, kick: Vec3Lanes) -> [Self; LANES] {
        let rows = cast(movers & u32x8::splat(BLOCK_ROWS as u32 - 1));
        let is_kicked = kick.map(|it| it.simd_ne(Lanes::ZERO));
        let kicks = Lanes::ONE & (is_kicked.x | is_kicked.y | is_kicked.z);
        cast(Lanes::transpose([shift.x, shift.y, shift.z, rows, kick.x, kick.y, kick.z, kicks]))
    }

    /// In its block.
    pub fn row(&self) -> usize {
        self.row as usize
    }

    /// With a count of one in place of the row.
    #[inline(always)]
    fn term(&self) -> Lanes {
        const IS_ROW: Lanes =
            Lanes::from_array([0.0, 0.0, 0.0, f32::from_bits(!0), 0.0, 0.0, 0.0, 0.0]);
        IS_ROW.select(Lanes::ONE, cast(*self))
    }
}

/// The sum of the pushes on each mover of a block.
pub struct PushSums([[Lanes; LANES]; BLOCK_GROUPS]);

/// The joint effect of their pushes on eight movers.
pub struct Pushed {
    pub is_pushed: Lanes,
    pub shift: Vec3Lanes,
    pub kick: Vec3Lanes,
}

impl PushSums {
    pub const EMPTY: Self = Self([[Lanes::ZERO; LANES]; BLOCK_GROUPS]);

    pub fn add_up<'a>(&mut self, lists: impl Iterator<Item = &'a [Push]> + Clone) {
        let sums = self.0.as_flattened_mut();
        let row = |push: &Push| push.row as usize % BLOCK_ROWS;
        lists.clone().flatten().for_each(|push| sums[row(push)] += push.term());

        // Two floats have the same sum either way round. More are added again, in a fixed order.
        let mut many: Vec<&Push> =
            lists.flatten().filter(|push| sums[row(push)].as_array()[3] > 2.0).collect();
        // The sign of a zero tells which of the two found the other, so it is added away.
        many.sort_unstable_by_key(|push| {
            (push.row, cast::<_, [u32; 8]>(push.term() + Lanes::ZERO))
        });
        for pushes in many.chunk_by(|a, b| a.row == b.row) {
            sums[row(pushes[0])] = pushes.iter().fold(Lanes::ZERO, |sum, push| sum + push.term());
        }
    }

    #[inline(always)]
    pub fn group(&self, index: usize) -> Pushed {
        let [x, y, z, count, kick_x, kick_y, kick_z, kicks] = Lanes::transpose(self.0[index]);
        // A lone contact is resolved in full. Many that agree would overshoot if each were.
        let sharing = count.sqrt().greater(count * splat(0.25)).greater(Lanes::ONE);
        Pushed {
            is_pushed: count.simd_gt(Lanes::ZERO),
            shift: Vec3Lanes { x, y, z } * (Lanes::ONE / sharing),
            kick: Vec3Lanes { x: kick_x, y: kick_y, z: kick_z }
                * (Lanes::ONE / kicks.greater(Lanes::ONE)),
        }
    }
}
