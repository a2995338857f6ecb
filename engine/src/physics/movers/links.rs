//! Contacts that push, and the sign that a crowd is pressed.

use super::index::MoverNumber;
use crate::lanes::{self, LaneBits, Lanes, splat};
use crate::time::DT;
use glam::Vec3;

/// As shares of a link's size. One push parts a lone pair wholly, so two that
/// start a tick this deep are being held together,
const START_DEPTH_SHARE: f32 = 0.03;
/// and two that end it this deep would be too deep if the push failed.
const END_DEPTH_SHARE: f32 = 0.15;

/// How two solid movers in contact lie, before they are pushed apart.
#[derive(Clone, Copy)]
pub struct Link {
    /// From the lower id to the higher.
    pub normal: Vec3,
    pub depth: f32,
    /// The thickness of the thinner of the two.
    pub size: f32,
}

pub type LinkedPair = ([MoverNumber; 2], Link);

impl Link {
    #[inline]
    pub fn is_deep(&self, closing: f32) -> bool {
        are_deep(splat(self.depth), splat(self.size), splat(closing)) != 0
    }
}

/// Which of eight links, whose movers close at these speeds, are deep. One is *strained* if it is
/// deep, and something still drives its movers together.
#[inline(always)]
pub fn are_deep(depth: Lanes, size: Lanes, closing: Lanes) -> LaneBits {
    let start_depth = depth - closing * splat(DT);
    lanes::to_bits(
        start_depth.simd_gt(size * splat(START_DEPTH_SHARE))
            | depth.simd_gt(size * splat(END_DEPTH_SHARE)),
    )
}
