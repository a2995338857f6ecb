//! Files each mover under the pencils that it lies in.

use super::plan::{Fold, Plan};
use crate::lanes::{self, Cell, LaneBits, Lanes, Vec3Lanes, splat};
use crate::physics::movers::recycle;
use crate::physics::movers::roster::Number;
use bytemuck::{Pod, Zeroable, cast};
use glam::Vec3;
use wide::u32x8;

/// The next cache line of a bin is asked for while this one fills.
const ENTRIES_AHEAD: usize = 2;

/// All that most contacts need of a mover, in half a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Entry {
    pub position: Vec3,
    /// Of a ball round it.
    pub radius: f32,
    /// In the world's frame.
    pub velocity: Vec3,
    /// Its [`Number`], under three flags.
    tag: u32,
}

impl Entry {
    const PLAIN: u32 = 1 << Number::BITS;
    /// For each axis across: this is a copy, and the mover's home is one cell lower.
    const GUEST: [u32; 2] = [2 << Number::BITS, 4 << Number::BITS];

    #[inline(always)]
    pub fn number(&self) -> Number {
        Number(self.tag % Self::PLAIN)
    }

    /// Whether a lower pencil has both too. A pair belongs to the lowest pencil that it shares.
    #[inline(always)]
    pub fn are_both_guests(&self, other: &Self) -> bool {
        self.tag & other.tag & (Self::GUEST[0] | Self::GUEST[1]) != 0
    }

    #[inline(always)]
    fn flagged(self, flags: u32) -> Self {
        cast(cast::<_, u32x8>(self) | u32x8::from_array([0, 0, 0, 0, 0, 0, 0, flags]))
    }
}

/// Eight entries, number by number.
#[derive(Clone, Copy)]
pub struct Sightings {
    pub position: Vec3Lanes,
    pub radius: Lanes,
    pub velocity: Vec3Lanes,
    tags: u32x8,
}

/// One worker's share of every pencil.
#[derive(Default)]
#[repr(align(128))]
pub struct Bins {
    pub pencils: Vec<Vec<Entry>>,
    /// Those that fit no pencil.
    pub giants: Vec<Entry>,
    dividers: [Divider; 2],
}

impl Bins {
    pub fn reset(&mut self, plan: &Plan) {
        // The plan wavers from tick to tick, so buffers are kept for a few more pencils than it has.
        self.pencils
            .resize_with(self.pencils.len().clamp(plan.pencils(), 2 * plan.pencils()), Vec::new);
        self.pencils.iter_mut().chain([&mut self.giants]).for_each(recycle);
        self.dividers =
            [Divider::new(plan.across[0], 1), Divider::new(plan.across[1], plan.across[0].cells)];
    }

    #[inline(always)]
    pub fn add(&mut self, plan: &Plan, seen: &Sightings, live: LaneBits) {
        let ([_, first, second], reach) = plan.place(seen.position, seen.radius);
        let fits = lanes::to_bits(reach.simd_le(splat(plan.reach_max)));
        let (first, second) =
            (self.dividers[0].divide(first, reach), self.dividers[1].divide(second, reach));
        let (entries, filed, [guest_first, guest_second]) =
            (seen.entries(), live & fits, Entry::GUEST);
        let pencil =
            |first: Lanes, second: Lanes| -> Cell { cast((first + second).fast_trunc_int()) };
        let pencils = [
            pencil(first.home, second.home),
            pencil(first.next, second.home),
            pencil(first.home, second.next),
            pencil(first.next, second.next),
        ];
        let (both, guests) = (
            first.straddles & second.straddles,
            [0, guest_first, guest_second, guest_first | guest_second],
        );
        // One loop over all the copies has one end to mispredict, where four would have four.
        let mut copies = u32::from_le_bytes([
            filed,
            filed & first.straddles,
            filed & second.straddles,
            filed & both,
        ]);
        let bins = &mut self.pencils[..];
        while copies != 0 {
            let copy = copies.trailing_zeros() as usize;
            let bin = &mut bins[pencils.as_flattened()[copy] as usize];
            lanes::prefetch(bin, bin.len() + ENTRIES_AHEAD);
            bin.push(entries[copy % lanes::LANES].flagged(guests[copy / lanes::LANES]));
            copies &= copies - 1;
        }
        lanes::set_lanes(live & !fits).for_each(|lane| self.giants.push(entries[lane]));
    }
}

impl Sightings {
    /// `first` is the number of the first lane, and the others follow. A mover is `plain` if it is
    /// exactly its ball, is not idle, and pushes every other plain mover.
    #[inline(always)]
    pub fn new(
        first: Number,
        plain: LaneBits,
        position: Vec3Lanes,
        radius: Lanes,
        velocity: Vec3Lanes,
    ) -> Self {
        let numbers = u32x8::splat(first.0) + u32x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]);
        let flags = cast::<_, u32x8>(lanes::from_bits(plain)) & u32x8::splat(Entry::PLAIN);
        Self { position, radius, velocity, tags: numbers | flags }
    }

    #[inline(always)]
    pub fn of(entries: &[Entry; lanes::LANES]) -> Self {
        let [x, y, z, radius, along_x, along_y, along_z, tags] = Lanes::transpose(cast(*entries));
        let velocity = Vec3Lanes { x: along_x, y: along_y, z: along_z };
        Self { position: Vec3Lanes { x, y, z }, radius, velocity, tags: cast(tags) }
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
    fn entries(&self) -> [Entry; lanes::LANES] {
        let (Self { position, radius, velocity, .. }, tags) = (*self, cast(self.tags));
        cast(Lanes::transpose([
            position.x, position.y, position.z, radius, velocity.x, velocity.y, velocity.z, tags,
        ]))
    }
}

/// Finds cells along one axis across the pencils. The origin is in the middle of cell 0.
#[derive(Clone, Copy, Default)]
struct Divider {
    cells_a_metre: f32,
    cells: f32,
    inverse_cells: f32,
    /// What one cell adds to the index of a pencil.
    stride: f32,
}

/// Where eight movers lie on one axis, as parts of a pencil's index.
struct Span {
    home: Lanes,
    next: Lanes,
    /// Those that reach into `next`.
    straddles: LaneBits,
}

impl Divider {
    fn new(fold: Fold, stride: usize) -> Self {
        let (cells, cells_a_metre) =
            (fold.cells as f32, if fold.cells > 1 { fold.width().recip() } else { 0.0 });
        Self { cells_a_metre, cells, inverse_cells: cells.recip(), stride: stride as f32 }
    }

    #[inline(always)]
    fn divide(&self, offset: Lanes, reach: Lanes) -> Span {
        let cell = |offset: Lanes| (offset * splat(self.cells_a_metre) + splat(0.5)).floor();
        let (low, high) = (cell(offset - reach), cell(offset + reach));
        let home =
            low - splat(self.cells) * ((low + splat(0.5)) * splat(self.inverse_cells)).floor();
        let next = (home + Lanes::ONE) & home.simd_lt(splat(self.cells - 1.0));
        let stride = splat(self.stride);
        Span {
            home: home * stride,
            next: next * stride,
            straddles: lanes::to_bits(high.simd_gt(low)),
        }
    }
}
