//! The rows of eight joints. A *row* is one relative motion of the two bodies.
//!
//! The locked rows are solved together and exactly, by an LDLᵀ factorisation. One at a time, they
//! would take hundreds of iterations to agree on a small body at the end of a long arm.

use crate::lanes::{Lanes, MinMax, Vec3Lanes, inverse_or_zero, splat};
use crate::physics::bodies::solver::velocities::{AngularJacobian, VelocityPairs};

/// A row keeps at least this share of its response, because any less would be rounding.
const RESPONSE_SHARE_MIN: f32 = 1e-5;

#[derive(Clone, Copy, Default)]
pub struct Row {
    pub motion: Wrench,
    /// Metres or radians. A locked row is right at zero.
    pub position: Lanes,
    /// What turning will add to its mean speed in the next substep. Without this, each substep
    /// would take a little of the energy of a swing.
    pub drift: Lanes,
    /// Of the present substep.
    pub impulse: Lanes,
    /// The speed that a unit impulse gives it while the locked rows before it hold, and the inverse.
    pub response: Lanes,
    pub mass: Lanes,
}

/// What a unit impulse along a row does to the two bodies, or any sum of such.
#[derive(Clone, Copy, Default)]
pub struct Wrench {
    pub linear: Vec3Lanes,
    pub angular: AngularJacobian,
}

/// It has so many `LOCKED` rows, which lets its loops be unrolled.
pub struct Block<const LOCKED: usize> {
    pub locked: [Row; LOCKED],
    /// L: for each locked row, a number for each of those before it.
    couplings: [[Lanes; LOCKED]; LOCKED],
    /// Each with its row of L.
    pub free: Vec<(Row, [Lanes; LOCKED])>,
}

impl<const LOCKED: usize> Block<LOCKED> {
    #[inline(always)]
    pub fn new(free: usize) -> Self {
        let (row, couplings) = (Row::default(), [Lanes::ZERO; LOCKED]);
        Self {
            locked: [row; LOCKED],
            couplings: [couplings; LOCKED],
            free: vec![(row, couplings); free],
        }
    }

    #[inline(always)]
    pub fn factorise(&mut self, pair: &VelocityPairs) {
        for place in 0..LOCKED {
            let (earlier, rest) = self.locked.split_at_mut(place);
            self.couplings[place] = rest[0].couple(earlier, &self.couplings, pair);
        }
        for (row, couplings) in &mut self.free {
            *couplings = row.couple(&self.locked, &self.couplings, pair);
        }
    }

    /// Brings each locked row's speed and `bias` to zero, and keeps `firmness` of the impulses.
    #[inline(always)]
    pub fn push(
        &mut self,
        pair: &mut VelocityPairs,
        bias: impl Fn(&Row) -> Lanes,
        firmness: Lanes,
    ) {
        let mut changes = self.stopping(pair, bias);
        for (place, change) in changes.iter_mut().enumerate() {
            // What gives is the row's own share, and not what merely balances the rows after it.
            let mut own = self.locked[place].impulse;
            (place + 1..LOCKED)
                .for_each(|later| own += self.couplings[later][place] * self.locked[later].impulse);
            self.free.iter().for_each(|(row, couplings)| own += couplings[place] * row.impulse);
            *change = *change * firmness + own * (firmness - Lanes::ONE);
        }
        self.add_impulses(pair, changes);
    }

    /// Brings each locked row's speed to zero.
    #[inline(always)]
    pub fn relax(&mut self, pair: &mut VelocityPairs) {
        self.add_impulses(pair, self.stopping(pair, |_| Lanes::ZERO));
    }

    /// Adds to a free row's impulse, and to those of the locked rows so that they feel nothing.
    #[inline(always)]
    pub fn push_free(&mut self, pair: &mut VelocityPairs, place: usize, change: Lanes) {
        let (row, couplings) = &mut self.free[place];
        row.add_impulse(pair, change);
        let changes = couplings.map(|coupling| -coupling * change);
        self.add_impulses(pair, changes);
    }

    /// Of all its impulses.
    #[inline(always)]
    pub fn sum(&self) -> Wrench {
        let mut sum = Wrench::default();
        self.locked.iter().for_each(|row| sum = sum.plus(&row.motion, row.impulse));
        self.free.iter().for_each(|(row, _)| sum = sum.plus(&row.motion, row.impulse));
        sum
    }

    /// What stops each locked row while those before it hold.
    #[inline(always)]
    fn stopping(&self, pair: &VelocityPairs, bias: impl Fn(&Row) -> Lanes) -> [Lanes; LOCKED] {
        let (mut speeds, mut changes) = ([Lanes::ZERO; LOCKED], [Lanes::ZERO; LOCKED]);
        for (place, row) in self.locked.iter().enumerate() {
            speeds[place] = row.motion.speed(pair) + bias(row);
            for earlier in 0..place {
                speeds[place] -= speeds[earlier] * self.couplings[place][earlier];
            }
            changes[place] = -speeds[place] * row.mass;
        }
        changes
    }

    /// Each of `changes` comes with what makes the rows before it hold.
    #[inline(always)]
    fn add_impulses(&mut self, pair: &mut VelocityPairs, mut changes: [Lanes; LOCKED]) {
        for place in (0..LOCKED).rev() {
            for earlier in 0..place {
                changes[earlier] -= self.couplings[place][earlier] * changes[place];
            }
            self.locked[place].add_impulse(pair, changes[place]);
        }
    }
}

impl Row {
    /// Finds its response, and returns its row of L, given the rows before it and theirs.
    #[inline(always)]
    fn couple<const LOCKED: usize>(
        &mut self,
        earlier: &[Self],
        theirs: &[[Lanes; LOCKED]; LOCKED],
        pair: &VelocityPairs,
    ) -> [Lanes; LOCKED] {
        let whole = self.motion.response(&self.motion, pair);
        let (mut response, mut shared, mut couplings) =
            (whole, [Lanes::ZERO; LOCKED], [Lanes::ZERO; LOCKED]);
        for (place, other) in earlier.iter().enumerate() {
            shared[place] = self.motion.response(&other.motion, pair);
            for before in 0..place {
                shared[place] -= shared[before] * theirs[place][before];
            }
            couplings[place] = shared[place] * other.mass;
            response -= couplings[place] * shared[place];
        }
        self.response = response.greater(whole * splat(RESPONSE_SHARE_MIN));
        self.mass = inverse_or_zero(self.response);
        couplings
    }
    #[inline(always)]
    fn add_impulse(&mut self, pair: &mut VelocityPairs, change: Lanes) {
        self.impulse += change;
        self.motion.apply(pair, change);
    }
}

impl Wrench {
    #[inline(always)]
    pub fn speed(&self, pair: &VelocityPairs) -> Lanes {
        pair.linear().dot(self.linear) + pair.turning(&self.angular)
    }

    #[inline(always)]
    pub fn apply(&self, pair: &mut VelocityPairs, times: Lanes) {
        pair.push(self.linear * times);
        pair.turn(&self.angular, times);
    }

    #[inline(always)]
    #[must_use]
    pub fn plus(self, other: &Self, times: Lanes) -> Self {
        let (AngularJacobian { first, second }, more) = (self.angular, other.angular);
        let angular = AngularJacobian {
            first: first + more.first * times,
            second: second + more.second * times,
        };
        Self { linear: self.linear + other.linear * times, angular }
    }

    #[inline(always)]
    pub fn response(&self, other: &Self, pair: &VelocityPairs) -> Lanes {
        pair.linear_response() * self.linear.dot(other.linear)
            + pair.turning_response(&self.angular, &other.angular)
    }
}
