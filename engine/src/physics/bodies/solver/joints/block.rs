//! The rows of eight joints. A *row* is one relative motion of the two bodies.
//!
//! The locked rows are solved together and exactly, by an LDLᵀ factorisation. One at a time, they
//! would take hundreds of iterations to agree on a small body at the end of a long arm.

use crate::lanes::{Lanes, MinMax, Vec3Lanes, inverse_or_zero, splat};
use crate::physics::bodies::solver::velocities::{AngularJacobian, VelocityPairs};

pub const LOCKED_MAX: usize = 6;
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

pub struct Block {
    /// The locked rows, and then the free ones.
    pub rows: Vec<Row>,
    pub locked: usize,
    /// L: for each row, a number for each locked row, of which those before it count.
    couplings: Vec<Lanes>,
}

impl Block {
    pub fn new(locked: usize, free: usize) -> Self {
        let rows = locked + free;
        Self {
            rows: vec![Row::default(); rows],
            locked,
            couplings: vec![Lanes::ZERO; rows * locked],
        }
    }

    #[inline(always)]
    pub fn factorise(&mut self, pair: &VelocityPairs) {
        let Self { rows, locked, couplings } = self;
        for place in 0..rows.len() {
            let motion = rows[place].motion;
            let whole = motion.response(&motion, pair);
            let (mut response, mut shared) = (whole, [Lanes::ZERO; LOCKED_MAX]);
            for other in 0..place.min(*locked) {
                let earlier = shared.iter().zip(&couplings[other * *locked..][..other]);
                shared[other] = earlier
                    .fold(motion.response(&rows[other].motion, pair), |left, (a, b)| {
                        left - *a * *b
                    });
                let coupling = shared[other] * rows[other].mass;
                couplings[place * *locked + other] = coupling;
                response -= coupling * shared[other];
            }
            let response = response.greater(whole * splat(RESPONSE_SHARE_MIN));
            (rows[place].response, rows[place].mass) = (response, inverse_or_zero(response));
        }
    }

    /// Brings each locked row's speed and `bias` to zero, and keeps `firmness` of the impulses.
    #[inline(always)]
    pub fn solve(
        &mut self,
        pair: &mut VelocityPairs,
        bias: impl Fn(&Row) -> Lanes,
        firmness: Lanes,
    ) {
        let (mut speeds, mut changes) = ([Lanes::ZERO; LOCKED_MAX], [Lanes::ZERO; LOCKED_MAX]);
        for (place, row) in self.rows[..self.locked].iter().enumerate() {
            let earlier = speeds.iter().zip(&self.couplings[place * self.locked..][..place]);
            speeds[place] =
                earlier.fold(row.motion.speed(pair) + bias(row), |left, (a, b)| left - *a * *b);
            // What gives is the row's own share, and not what merely balances the rows after it.
            let later = self.rows.iter().enumerate().skip(place + 1);
            let own = later.fold(row.impulse, |sum, (other, it)| {
                sum + self.couplings[other * self.locked + place] * it.impulse
            });
            changes[place] = own * (firmness - Lanes::ONE) - speeds[place] * row.mass * firmness;
        }
        self.substitute_back(&mut changes);
        for (row, change) in self.rows[..self.locked].iter_mut().zip(changes) {
            row.add_impulse(pair, change);
        }
    }

    /// Adds to a free row's impulse, and to those of the locked rows so that they feel nothing.
    #[inline(always)]
    pub fn push_free(&mut self, pair: &mut VelocityPairs, place: usize, change: Lanes) {
        let mut changes = [Lanes::ZERO; LOCKED_MAX];
        let couplings = &self.couplings[place * self.locked..][..self.locked];
        changes.iter_mut().zip(couplings).for_each(|(it, coupling)| *it = -*coupling * change);
        self.substitute_back(&mut changes);
        self.rows[place].add_impulse(pair, change);
        self.rows[..self.locked]
            .iter_mut()
            .zip(changes)
            .for_each(|(row, it)| row.add_impulse(pair, it));
    }

    /// Of all its impulses.
    #[inline(always)]
    pub fn sum(&self) -> Wrench {
        self.rows.iter().fold(Wrench::default(), |sum, row| sum.plus(&row.motion, row.impulse))
    }

    #[inline(always)]
    fn substitute_back(&self, changes: &mut [Lanes; LOCKED_MAX]) {
        for place in (1..self.locked).rev() {
            let (change, couplings) =
                (changes[place], &self.couplings[place * self.locked..][..place]);
            changes.iter_mut().zip(couplings).for_each(|(it, coupling)| *it -= *coupling * change);
        }
    }
}

impl Row {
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
