//! Chooses the test for a pair of shapes.

use super::box_lanes::BoxLanes;
use super::boxes::BoxPairs;
use super::capsule_box::CapsuleBoxPairs;
use super::capsules::CapsulePairs;
use super::separation::{ManifoldLanes, Separation, SeparationLanes, ShapePairs};
use super::spheres::{SphereBoxPairs, SpherePairs};
use crate::geometry::shape::{Shape, ShapeKind, Solid};
use crate::lanes::{LANES, Lanes, Vec3Lanes, splat};
use glam::Vec3;

/// The kinds of two shapes, in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairKind {
    Spheres,
    SphereAndBox,
    Boxes,
    /// One of them may be a sphere.
    Capsules,
    CapsuleAndBox,
}

impl PairKind {
    #[inline(always)]
    pub fn of(first: &Shape, second: &Shape) -> Self {
        use ShapeKind::{Capsule, OrientedBox, Sphere};
        match (first.kind(), second.kind()) {
            (Sphere, Sphere) => Self::Spheres,
            (Sphere, OrientedBox) | (OrientedBox, Sphere) => Self::SphereAndBox,
            (OrientedBox, OrientedBox) => Self::Boxes,
            (Capsule, Capsule | Sphere) | (Sphere, Capsule) => Self::Capsules,
            (Capsule, OrientedBox) | (OrientedBox, Capsule) => Self::CapsuleAndBox,
        }
    }
}

/// Eight pairs of one kind. An `offset` leads from the first's centre to the second's.
#[expect(clippy::large_enum_variant, reason = "one lives on the stack for the length of a test")]
pub enum PairLanes {
    Spheres(SpherePairs),
    SphereAndBox(SphereBoxPairs),
    Boxes(BoxPairs),
    Capsules(CapsulePairs),
    CapsuleAndBox(CapsuleBoxPairs),
}

impl PairLanes {
    #[inline(always)]
    pub fn gather(pairs: &ShapePairs) -> Self {
        match PairKind::of(pairs[0][0], pairs[0][1]) {
            PairKind::Spheres => Self::Spheres(SpherePairs::gather(pairs)),
            PairKind::SphereAndBox => Self::SphereAndBox(SphereBoxPairs::gather(pairs)),
            PairKind::Boxes => Self::Boxes(BoxPairs::gather(pairs)),
            PairKind::Capsules => Self::Capsules(CapsulePairs::gather(pairs)),
            PairKind::CapsuleAndBox => Self::CapsuleAndBox(CapsuleBoxPairs::gather(pairs)),
        }
    }

    #[inline(always)]
    pub fn splat(first: &Shape, second: &Shape) -> Self {
        use Shape::{Capsule, OrientedBox, Sphere};

        match (*first, *second) {
            (Sphere { radius: first }, Sphere { radius: second }) => {
                Self::Spheres(SpherePairs { first: splat(first), second: splat(second) })
            }
            (Sphere { radius }, OrientedBox { half, rotation })
            | (OrientedBox { half, rotation }, Sphere { radius }) => Self::SphereAndBox(
                SphereBoxPairs::splat(radius, BoxLanes::splat(half, rotation), first),
            ),
            (
                OrientedBox { half: a, rotation: turn_a },
                OrientedBox { half: b, rotation: turn_b },
            ) => Self::Boxes(BoxPairs::new(BoxLanes::splat(a, turn_a), BoxLanes::splat(b, turn_b))),
            (Capsule { .. }, Capsule { .. } | Sphere { .. }) | (Sphere { .. }, Capsule { .. }) => {
                Self::Capsules(CapsulePairs::gather(&[[first, second]; LANES]))
            }
            (Capsule { .. }, OrientedBox { .. }) | (OrientedBox { .. }, Capsule { .. }) => {
                Self::CapsuleAndBox(CapsuleBoxPairs::gather(&[[first, second]; LANES]))
            }
        }
    }

    #[inline(always)]
    pub fn separation(&self, offset: Vec3Lanes) -> SeparationLanes {
        match self {
            Self::Spheres(pairs) => pairs.separation(offset),
            Self::SphereAndBox(pairs) => pairs.separation(offset),
            Self::Boxes(pairs) => pairs.separation(offset),
            Self::Capsules(pairs) => pairs.separation(offset),
            Self::CapsuleAndBox(pairs) => pairs.separation(offset),
        }
    }

    /// The points that are no more than `gap_max` apart.
    #[inline(always)]
    pub fn manifold(
        &self,
        offset: Vec3Lanes,
        separation: SeparationLanes,
        gap_max: Lanes,
    ) -> ManifoldLanes {
        match self {
            Self::Spheres(pairs) => pairs.manifold(separation),
            Self::SphereAndBox(pairs) => pairs.manifold(offset, separation),
            Self::Boxes(pairs) => pairs.manifold(offset, separation, gap_max),
            Self::Capsules(pairs) => pairs.manifold(offset, separation, gap_max),
            Self::CapsuleAndBox(pairs) => pairs.manifold(offset, separation, gap_max),
        }
    }
}

impl Separation {
    #[inline]
    pub fn of(first: &Solid, second: &Solid) -> Self {
        Self::of_shapes(&first.shape, &second.shape, second.center - first.center)
    }

    #[inline]
    pub fn of_shapes(first: &Shape, second: &Shape, offset: Vec3) -> Self {
        PairLanes::splat(first, second).separation(Vec3Lanes::splat(offset)).lane(0)
    }
}
