//! Eight manifolds and their bodies, gathered to be made into constraints.

use super::bodies::SolverBodies;
use super::frames::Frames;
use super::schedule::BodyIndices;
use super::velocities::VelocityPairs;
use crate::lanes::{LANES, Lanes, Vec3Lanes, gather};
use crate::physics::bodies::manifold::Manifold;

/// Eight manifolds, with the bodies on their two sides.
pub struct BatchInput<'a> {
    pub manifolds: &'a [&'a Manifold; LANES],
    pub pair: VelocityPairs,
    pub normal: Vec3Lanes,
    pub point_counts: Lanes,
    pub frames: Frames,
}

impl<'a> BatchInput<'a> {
    #[inline(always)]
    pub fn new(
        manifolds: &'a [&'a Manifold; LANES],
        indices: &BodyIndices,
        bodies: &SolverBodies,
    ) -> Self {
        Self {
            manifolds,
            pair: VelocityPairs::gather(indices, |body| bodies.velocities[body as usize]),
            normal: gather::vectors(manifolds, |it| it.normal),
            point_counts: gather::numbers(manifolds, |it| it.point_count.into()),
            frames: Frames::gather(indices, &bodies.frames),
        }
    }
}
