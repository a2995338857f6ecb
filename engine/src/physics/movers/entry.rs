//! A colliding mover, as the broad phase carries it.

use super::index::MoverNumber;
use crate::geometry::length;
use crate::lanes::{self, LaneBits, Lanes, Vec3Lanes};
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;
use wide::u32x8;

/// All that most contacts need of a mover, in half a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Entry {
    pub position: Vec3,
    /// Of a sphere round it, or round its whole path if it is fast.
    pub radius: f32,
    /// In the world's frame.
    pub velocity: Vec3,
    /// Its [`MoverNumber`], under three flags.
    tag: u32,
}

impl Entry {
    const PLAIN: u32 = 1 << MoverNumber::BITS;
    /// For each axis across: this is a copy, and the mover's home is one cell lower.
    pub const GHOST: [u32; 2] = [2 << MoverNumber::BITS, 4 << MoverNumber::BITS];

    #[inline(always)]
    pub fn number(&self) -> MoverNumber {
        MoverNumber(self.tag % Self::PLAIN)
    }

    /// Whether a lower pencil has both too. A pair belongs to the lowest pencil that it shares.
    #[inline(always)]
    pub fn are_both_ghosts(&self, other: &Self) -> bool {
        self.tag & other.tag & (Self::GHOST[0] | Self::GHOST[1]) != 0
    }

    #[inline(always)]
    pub fn flagged(self, flags: u32) -> Self {
        cast(cast::<_, u32x8>(self) | u32x8::from_array([0, 0, 0, 0, 0, 0, 0, flags]))
    }
}

/// Eight entries, number by number.
#[derive(Clone, Copy)]
pub struct EntryLanes {
    pub position: Vec3Lanes,
    pub radius: Lanes,
    pub velocity: Vec3Lanes,
    tags: u32x8,
}

impl EntryLanes {
    /// `first` is the number of the first lane, and the others follow. A mover is plain if it is
    /// exactly its sphere, is not idle, and pushes every other plain mover.
    #[inline(always)]
    pub fn new(
        first: MoverNumber,
        is_plain: Lanes,
        position: Vec3Lanes,
        radius: Lanes,
        velocity: Vec3Lanes,
    ) -> Self {
        let numbers = u32x8::splat(first.0) + u32x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]);
        let flags = cast::<_, u32x8>(is_plain) & u32x8::splat(Entry::PLAIN);
        Self { position, radius, velocity, tags: numbers | flags }
    }

    #[inline(always)]
    pub fn of(entries: &[Entry; lanes::LANES]) -> Self {
        let [x, y, z, radius, along_x, along_y, along_z, tags] = Lanes::transpose(cast(*entries));
        let velocity = Vec3Lanes { x: along_x, y: along_y, z: along_z };
        Self { position: Vec3Lanes { x, y, z }, radius, velocity, tags: cast(tags) }
    }

    /// Makes one lane a sphere round all that its mover passes through on a `path` to where it is.
    pub fn sweep(&mut self, lane: usize, path: Vec3) {
        let end = self.position.lane(lane);
        self.position.set_lane(lane, (end - path * 0.5).clamp(Vec3::MIN, Vec3::MAX));
        self.radius.as_mut_array()[lane] +=
            0.5 * length(path) + end.abs().max_element() * f32::EPSILON;
        self.tags.as_mut_array()[lane] &= !Entry::PLAIN;
    }

    #[inline(always)]
    pub fn numbers(&self) -> u32x8 {
        self.tags & u32x8::splat(Entry::PLAIN - 1)
    }

    #[inline(always)]
    pub fn plain(&self) -> LaneBits {
        lanes::to_bits(lanes::equals(&cast(self.tags & u32x8::splat(Entry::PLAIN)), Entry::PLAIN))
    }

    #[inline(always)]
    pub fn entries(&self) -> [Entry; lanes::LANES] {
        let (Self { position, radius, velocity, .. }, tags) = (*self, cast(self.tags));
        cast(Lanes::transpose([
            position.x, position.y, position.z, radius, velocity.x, velocity.y, velocity.z, tags,
        ]))
    }
}
