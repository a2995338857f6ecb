//! Between the world's frame and the spins of eight pairs of bodies.

use super::schedule::BodyIndices;
use super::velocities::{AngularJacobian, VelocityPairs};
use crate::lanes::{Axes, LANES, Vec3Lanes, gather};
use glam::Mat3;

#[derive(Clone, Copy)]
pub struct Frames([Axes; 2]);

impl Frames {
    #[inline(always)]
    pub fn gather([first, second]: &BodyIndices, all: &[Mat3]) -> Self {
        Self([frames(first, all), frames(second, all)])
    }

    /// For an impulse along `direction`, at the point that `arms` lead to from the two centres.
    #[inline(always)]
    pub fn jacobian(
        &self,
        [first, second]: [Vec3Lanes; 2],
        direction: Vec3Lanes,
    ) -> AngularJacobian {
        AngularJacobian {
            first: self.0[0].to_local(first.cross(direction)),
            second: self.0[1].to_local(second.cross(direction)),
        }
    }

    #[inline(always)]
    pub fn twist_jacobian(&self, axis: Vec3Lanes) -> AngularJacobian {
        AngularJacobian { first: self.0[0].to_local(axis), second: self.0[1].to_local(axis) }
    }

    /// In the world's frame.
    #[inline(always)]
    pub fn angular_velocities(&self, pair: &VelocityPairs) -> [Vec3Lanes; 2] {
        let [first, second] = pair.spins();
        [self.0[0].to_world(first), self.0[1].to_world(second)]
    }
}

#[inline(always)]
fn frames(side: &[u32; LANES], all: &[Mat3]) -> Axes {
    let frames = gather::each(side, |body| &all[*body as usize]);
    Axes([
        gather::vectors(&frames, |frame| frame.x_axis),
        gather::vectors(&frames, |frame| frame.y_axis),
        gather::vectors(&frames, |frame| frame.z_axis),
    ])
}
