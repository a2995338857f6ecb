//! What contacts do to movers. A mover's pushes come from any worker in any order, and their sum
//! must not show it.

use super::index::MoverNumber;
use crate::lanes::{self, LANES, Lanes, MinMax, Vec3Lanes, splat};
use crate::store::{BLOCK_GROUPS, BLOCK_ROWS};
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;
use wide::u32x8;

/// One contact's effect on one mover, in the world's frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Push {
    pub shift: Vec3,
    /// Its [`MoverNumber`].
    mover: u32,
    /// The change in velocity.
    pub kick: Vec3,
    /// 1 if the two were closing, and else 0.
    kicks: f32,
}

impl Push {
    #[inline(always)]
    pub fn new(mover: MoverNumber, shift: Vec3, kick: Vec3) -> Self {
        Self { shift, mover: mover.0, kick, kicks: f32::from(kick != Vec3::ZERO) }
    }

    /// [`Self::new`], for eight movers by their numbers.
    #[inline(always)]
    pub fn eight(movers: u32x8, shift: Vec3Lanes, kick: Vec3Lanes) -> [Self; LANES] {
        let movers = cast(movers);
        let is_kicked = kick.map(|it| it.simd_ne(Lanes::ZERO));
        let kicks = Lanes::ONE & (is_kicked.x | is_kicked.y | is_kicked.z);
        cast(Lanes::transpose([shift.x, shift.y, shift.z, movers, kick.x, kick.y, kick.z, kicks]))
    }

    #[inline(always)]
    pub fn mover(&self) -> MoverNumber {
        MoverNumber(self.mover)
    }

    /// With a count of one in place of the mover.
    #[inline(always)]
    fn term(&self) -> Lanes {
        const IS_MOVER: Lanes =
            Lanes::from_array([0.0, 0.0, 0.0, f32::from_bits(!0), 0.0, 0.0, 0.0, 0.0]);
        IS_MOVER.select(Lanes::ONE, cast(*self))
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
        for list in lists.clone() {
            (0..list.len()).step_by(2).for_each(|place| lanes::prefetch(list, place));
        }
        let (sums, mut counts) = (self.0.as_flattened_mut(), [0u8; BLOCK_ROWS]);
        let row = |push: &Push| push.mover().row();
        for list in lists.clone() {
            for push in list {
                sums[row(push)] += push.term();
                counts[row(push)] = counts[row(push)].saturating_add(1);
            }
        }

        // Two floats have the same sum either way round. More are added again, in a fixed order.
        let mut many: Vec<&Push> = Vec::new();
        for list in lists {
            many.extend(list.iter().filter(|push| counts[row(push)] > 2));
        }
        // The sign of a zero tells which of the two found the other, so it is added away.
        many.sort_unstable_by_key(|push| {
            (push.mover, cast::<_, [u32; 8]>(push.term() + Lanes::ZERO))
        });
        for pushes in many.chunk_by(|a, b| a.mover == b.mover) {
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
