//! [`Bounds`], for eight movers at a time.

use super::law::FreeStep;
use crate::components::{Bounds, BoundsMode};
use crate::lanes::{self, Lanes, Vec3Lanes};
use crate::physics::remainders::{BlockRemainders, FineLanes, FinePosition};
use glam::Vec3;

#[derive(Clone, Copy)]
pub struct Boundary {
    bounds: Option<Bounds>,
    /// The lowest and the highest position that is inside.
    inside: [Vec3; 2],
    /// Like `inside`, but open along the axes that wrap.
    walls: [Vec3; 2],
}

impl Boundary {
    pub fn new(bounds: Option<Bounds>) -> Self {
        let open = [Vec3::NEG_INFINITY, Vec3::INFINITY];
        let Some(Bounds { min, max, mode }) = bounds else {
            return Self { bounds, inside: open, walls: open };
        };
        let wraps = min.cmplt(max) & glam::BVec3::splat(mode == BoundsMode::Wrap);
        Self {
            bounds,
            inside: [min, Vec3::select(wraps, max.map(f32::next_down), max)],
            walls: [Vec3::select(wraps, open[0], min), Vec3::select(wraps, open[1], max)],
        }
    }

    /// As much of `offset` from `origin` as walls and flat axes let a mover go. It may yet have to
    /// wrap.
    #[inline]
    pub fn within_walls(&self, origin: Vec3, offset: Vec3) -> Vec3 {
        let [low, high] = self.walls.map(|wall| wall - origin);
        Vec3::select(offset.cmplt(low), low, Vec3::select(offset.cmpgt(high), high, offset))
    }

    /// The outward normal of a wall that `offset` from `origin` is beyond, and how far beyond. Flat
    /// axes do not count, since a floor may lie along one.
    pub fn wall_passed(&self, origin: Vec3, offset: Vec3) -> Option<(Vec3, f32)> {
        let beyond = offset - self.within_walls(origin, offset);
        let beyond = Vec3::select(self.walls[0].cmplt(self.walls[1]), beyond, Vec3::ZERO);
        let axis = beyond.abs().max_position();
        (beyond[axis] != 0.0)
            .then(|| (Vec3::AXES[axis] * beyond[axis].signum(), beyond[axis].abs()))
    }

    #[inline]
    pub fn hold(&self, position: FinePosition) -> FinePosition {
        self.bounds.map_or(position, |bounds| position.placed(bounds.hold(position.rounded)))
    }

    /// [`Self::hold`] for the `wanted` lanes, bit for bit.
    #[inline(always)]
    pub fn hold_lanes(&self, positions: Vec3Lanes, wanted: Lanes) -> Vec3Lanes {
        if (self.is_outside(positions) & wanted).none() {
            return positions;
        }
        std::hint::cold_path();
        // As arrays, they go through memory only on this path.
        let [x, y, z] = self.bring_in(positions.axes(), wanted);
        Vec3Lanes { x, y, z }
    }

    #[inline(always)]
    pub fn hold_fine_lanes(&self, positions: FineLanes, wanted: Lanes) -> FineLanes {
        positions.placed(self.hold_lanes(positions.rounded, wanted))
    }

    /// Where a `group` of a block ends its `step` if only the bounds are in its way. Those that start
    /// far from the origin count their `remainders`.
    #[inline(always)]
    pub fn ends(&self, step: &FreeStep, remainders: &BlockRemainders, group: usize) -> FineLanes {
        let (is_far, mut ends) =
            (FineLanes::are_far(step.start), FineLanes::exactly(step.position));
        if is_far.any() {
            let starts = remainders.positions(group, step.start);
            let far_ends = FineLanes::select(step.is_active, starts.moved(step.path), starts);
            ends = FineLanes::select(is_far, far_ends, ends);
        }
        self.hold_fine_lanes(ends, step.is_active)
    }

    /// A lane that is not a number is not.
    #[inline(always)]
    pub fn is_inside(&self, positions: Vec3Lanes) -> Lanes {
        positions.is_within(self.inside[0], self.inside[1])
    }

    #[inline(always)]
    fn is_outside(&self, positions: Vec3Lanes) -> Lanes {
        let [low, high] = self.inside.map(Vec3Lanes::splat);
        let outside = positions
            .zip(low, Lanes::simd_lt)
            .zip(positions.zip(high, Lanes::simd_gt), |a, b| a | b);
        outside.x | outside.y | outside.z
    }

    #[inline(never)]
    fn bring_in(&self, [x, y, z]: [Lanes; 3], wanted: Lanes) -> [Lanes; 3] {
        let positions = Vec3Lanes { x, y, z };
        let [low, high] = self.walls.map(Vec3Lanes::splat);
        let raised = positions.zip(low, |it, low| (it.simd_lt(low) & wanted).select(low, it));
        let mut held = raised.zip(high, |it, high| (it.simd_gt(high) & wanted).select(high, it));
        for lane in lanes::set_lanes(lanes::to_bits(self.is_outside(held) & wanted)) {
            held.set_lane(lane, self.hold(FinePosition::exactly(held.lane(lane))).rounded);
        }
        held.axes()
    }
}

impl Default for Boundary {
    fn default() -> Self {
        Self::new(None)
    }
}
