//! What a contact test finds.

use crate::geometry::shape::Shape;
use crate::lanes::{LANES, Lanes, Vec3Lanes, splat};
use glam::Vec3;

pub const POINTS_MAX: usize = 4;

/// The first and the second shape of each of eight pairs, all of one kind.
pub type ShapePairs<'a> = [[&'a Shape; 2]; LANES];

/// How far apart two shapes are. Moving the second along `normal` widens `gap` at the same rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    /// Negative when they overlap. Between two boxes that are apart it may be as little as 1/√3
    /// of the distance, but there is always a slab this thick between them.
    pub gap: f32,
    /// A unit vector, from the first to the second.
    pub normal: Vec3,
}

/// Eight [`Separation`]s.
#[derive(Clone, Copy)]
pub struct SeparationLanes {
    pub gap: Lanes,
    pub normal: Vec3Lanes,
}

impl SeparationLanes {
    #[inline(always)]
    pub fn select(condition: Lanes, then: Self, otherwise: Self) -> Self {
        Self {
            gap: condition.select(then.gap, otherwise.gap),
            normal: Vec3Lanes::select(condition, then.normal, otherwise.normal),
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Separation {
        Separation { gap: self.gap.as_array()[lane], normal: self.normal.lane(lane) }
    }
}

/// The points at which each of eight pairs touch.
#[derive(Clone, Copy, Default)]
pub struct ManifoldLanes {
    pub normal: Vec3Lanes,
    pub count: Lanes,
    /// From the first's centre to its surface.
    pub arms: [Vec3Lanes; POINTS_MAX],
    pub gaps: [Lanes; POINTS_MAX],
    /// The shapes are surely no farther apart than this.
    pub distance_max: Lanes,
}

impl ManifoldLanes {
    #[inline(always)]
    pub fn single(SeparationLanes { gap, normal }: SeparationLanes, arm: Vec3Lanes) -> Self {
        let (arms, gaps) = ([arm; POINTS_MAX], [gap; POINTS_MAX]);
        Self { normal, count: splat(1.0), arms, gaps, distance_max: gap }
    }
}
