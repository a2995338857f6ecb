//! The two bodies of each of eight contacts, and how an impulse moves them.

use super::schedule::{BodyIndices, ChunkRows};
use crate::lanes::{LANES, Lanes, Vec3Lanes, gather};

#[derive(Clone, Copy)]
pub struct VelocityPairs {
    first: VelocityLanes,
    second: VelocityLanes,
}

#[derive(Clone, Copy)]
struct VelocityLanes {
    linear: Vec3Lanes,
    spin: Vec3Lanes,
    inverse_mass: Lanes,
}

/// How much each body's spin adds to the speed in one direction at one point. It is also how an
/// impulse there changes the spin.
#[derive(Clone, Copy, Default)]
pub struct AngularJacobian {
    pub first: Vec3Lanes,
    pub second: Vec3Lanes,
}

impl VelocityPairs {
    #[inline(always)]
    pub fn load(velocities: ChunkRows, batch: usize) -> Self {
        Self {
            first: VelocityLanes::new(velocities.read(batch, 0)),
            second: VelocityLanes::new(velocities.read(batch, 1)),
        }
    }

    #[inline(always)]
    pub fn store(self, velocities: ChunkRows, batch: usize) {
        velocities.write(batch, 0, self.first.rows());
        velocities.write(batch, 1, self.second.rows());
    }

    /// From any rows that are laid out as velocities are.
    #[inline(always)]
    pub fn gather([first, second]: &BodyIndices, row: impl Fn(u32) -> Lanes) -> Self {
        Self {
            first: VelocityLanes::new(gather::each(first, |body| row(*body))),
            second: VelocityLanes::new(gather::each(second, |body| row(*body))),
        }
    }

    /// Of shifts: takes back the first `seconds` of a change of velocity, which had yet to happen.
    #[inline(always)]
    pub fn delay(&mut self, before: &Self, after: &Self, seconds: Lanes) {
        let sides = [
            (&mut self.first, before.first, after.first),
            (&mut self.second, before.second, after.second),
        ];
        for (shift, before, after) in sides {
            shift.linear -= (after.linear - before.linear) * seconds;
            shift.spin -= (after.spin - before.spin) * seconds;
        }
    }

    /// Of the two centres.
    #[inline(always)]
    pub fn linears(&self) -> [Vec3Lanes; 2] {
        [self.first.linear, self.second.linear]
    }

    /// Of the second's centre, relative to the first's.
    #[inline(always)]
    pub fn linear(&self) -> Vec3Lanes {
        self.second.linear - self.first.linear
    }

    #[inline(always)]
    pub fn spins(&self) -> [Vec3Lanes; 2] {
        [self.first.spin, self.second.spin]
    }

    /// What the spins add to the relative speed.
    #[inline(always)]
    pub fn turning(&self, jacobian: &AngularJacobian) -> Lanes {
        self.second.spin.dot(jacobian.second) - self.first.spin.dot(jacobian.first)
    }

    /// The relative speed that a unit impulse gives the centres.
    #[inline(always)]
    pub fn linear_response(&self) -> Lanes {
        self.first.inverse_mass + self.second.inverse_mass
    }

    /// What a unit impulse by `cause` adds to [`Self::turning`] by `effect`.
    #[inline(always)]
    pub fn turning_response(&self, cause: &AngularJacobian, effect: &AngularJacobian) -> Lanes {
        self.first.inverse_mass * cause.first.dot(effect.first)
            + self.second.inverse_mass * cause.second.dot(effect.second)
    }

    #[inline(always)]
    pub fn inverse_masses(&self) -> [Lanes; 2] {
        [self.first.inverse_mass, self.second.inverse_mass]
    }

    #[inline(always)]
    pub fn second_is_immovable(&self) -> Lanes {
        self.second.inverse_mass.simd_eq(Lanes::ZERO)
    }

    /// The second gets `impulse`, and the first its opposite.
    #[inline(always)]
    pub fn push(&mut self, impulse: Vec3Lanes) {
        self.first.linear -= impulse * self.first.inverse_mass;
        self.second.linear += impulse * self.second.inverse_mass;
    }

    #[inline(always)]
    pub fn turn(&mut self, jacobian: &AngularJacobian, impulse: Lanes) {
        self.first.spin -= jacobian.first * (impulse * self.first.inverse_mass);
        self.second.spin += jacobian.second * (impulse * self.second.inverse_mass);
    }
}

impl VelocityLanes {
    #[inline(always)]
    fn new(rows: [Lanes; LANES]) -> Self {
        let [x, y, z, spin @ .., inverse_mass, _] = Lanes::transpose(rows);
        let spin = Vec3Lanes::from_fn(|axis| spin[axis]);
        Self { linear: Vec3Lanes { x, y, z }, spin, inverse_mass }
    }

    #[inline(always)]
    fn rows(self) -> [Lanes; LANES] {
        let Self { linear: Vec3Lanes { x, y, z }, spin, inverse_mass } = self;
        Lanes::transpose([x, y, z, spin.x, spin.y, spin.z, inverse_mass, Lanes::ZERO])
    }
}
