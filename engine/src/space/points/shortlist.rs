//! The nearest of the points that have been offered so far. It defines what nearest means, for
//! scans and indexes alike.

use crate::lanes::{self, LaneBits, Lanes, MinMax, Vec3Lanes, WordPack, splat};
use glam::Vec3;
use std::collections::BinaryHeap;

/// How many of the nearest points are wanted, and from how far.
#[derive(Clone, Copy)]
pub struct Quota {
    pub k: usize,
    /// Metres, included. It may be infinite.
    pub radius: f32,
}

impl Quota {
    pub(super) fn cutoff_squared(self) -> f32 {
        if self.k == 0 { -1.0 } else { widened(splat(self.radius * self.radius)).as_array()[0] }
    }
}

/// A point and its distance. Of two that are equally near, the lower slot is less.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Found(u64);

impl Found {
    #[inline(always)]
    pub(super) fn new(distance: f32, slot: u32) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(slot))
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 as u32
    }
}

pub struct Shortlist {
    quota: Quota,
    found: BinaryHeap<Found>,
    /// Nothing beyond this can be among the nearest.
    cutoff_squared: f32,
}

impl Shortlist {
    pub fn new(quota: Quota) -> Self {
        Self { quota, found: BinaryHeap::new(), cutoff_squared: quota.cutoff_squared() }
    }

    /// Offers the `wanted` of eight points. `accepts` is asked about the slots of those that are
    /// near enough.
    #[inline(always)]
    pub fn offer(
        &mut self,
        offsets: Vec3Lanes,
        slots: &WordPack,
        wanted: LaneBits,
        mut accepts: impl FnMut(u32) -> bool,
    ) {
        let is_far = offsets.length_squared().simd_gt(splat(self.cutoff_squared));
        for lane in lanes::set_lanes(wanted & !lanes::to_bits(is_far)) {
            if accepts(slots[lane]) {
                self.add(Found::new(length(offsets.lane(lane)), slots[lane]));
            }
        }
    }

    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        other.found.into_iter().for_each(|found| self.add(found));
        self
    }

    /// The nearest first.
    pub fn into_sorted(self) -> Vec<Found> {
        let mut found = self.found.into_vec();
        found.sort_unstable();
        found
    }

    #[inline(always)]
    pub(super) fn cutoff_squared(&self) -> f32 {
        self.cutoff_squared
    }

    /// The one that a nearer point would push out.
    #[inline(always)]
    pub(super) fn last(&self) -> Option<Found> {
        self.found.peek().copied().filter(|_| self.found.len() == self.quota.k)
    }

    fn add(&mut self, found: Found) {
        if found.distance() > self.quota.radius {
            return;
        }
        if self.found.len() < self.quota.k {
            self.found.push(found);
        } else if let Some(mut last) = self.found.peek_mut().filter(|last| found < **last) {
            *last = found;
        }
        if let Some(last) = self.last() {
            self.cutoff_squared = Quota { radius: last.distance(), ..self.quota }.cutoff_squared();
        }
    }
}

/// Squared lengths, with an allowance for their rounding.
#[inline(always)]
pub fn widened(squared: Lanes) -> Lanes {
    (squared * splat(1.00001) + splat(f32::MIN_POSITIVE)).lesser(splat(f32::INFINITY))
}

/// It is worked out in 64 bits, where no square overflows.
#[inline(always)]
pub fn length(offset: Vec3) -> f32 {
    // `min` also turns the NaN of an offset that overflowed into a number.
    (offset.as_dvec3().length_squared().sqrt() as f32).min(f32::MAX)
}
