//! A selector, with the bounds that it puts on single values taken out of it.

use super::plan::Plan;
use crate::query::attribute::{Place, Source};
use crate::query::selection::Selector;
use crate::query::test::{Accepted, Test};
use crate::reflect::Scalar;
use crate::state::State;
use crate::store::WordAddress;

/// A selector with more is left whole, so that its limits are checked on all of it.
const SPLIT_CONDITIONS_MAX: usize = 16;

pub struct Filter {
    /// No two are on the same value.
    pub intervals: Vec<Interval>,
    /// All else, with any mistake that the selector has.
    pub rest: Selector,
}

/// What a value of one word may be. Both ends are included.
#[derive(Clone)]
pub struct Interval {
    pub address: WordAddress,
    scalar: Scalar,
    pub low: f64,
    pub high: f64,
}

impl Filter {
    pub fn new(state: &State, selector: &Selector, plan: &Plan) -> Self {
        let (mut intervals, mut rest) = (Vec::<Interval>::new(), selector.clone());
        // An expression might fail on the rows that wider bounds let in.
        if rest.condition_count() <= SPLIT_CONDITIONS_MAX
            && plan.formulas.is_empty()
            && rest.expression_count(state) == 0
        {
            rest.conditions.retain(|any| {
                let Some(new) = Interval::of(state, any) else { return true };
                match intervals.iter_mut().find(|it| it.address == new.address) {
                    Some(old) => {
                        (old.low, old.high) = (old.low.max(new.low), old.high.min(new.high))
                    }
                    None => intervals.push(new),
                }
                false
            });
        }
        Self { intervals, rest }
    }
}

impl Interval {
    fn of(state: &State, alternatives: &[String]) -> Option<Self> {
        let [condition] = alternatives else { return None };
        match Test::compile(state, condition).ok()? {
            Test::Value {
                column,
                word,
                scalar,
                accepted: Accepted::Interval { low, high, is_negated: false },
            } if scalar.words() == 1 => {
                Some(Self { address: WordAddress { column, word }, scalar, low, high })
            }
            _ => None,
        }
    }

    pub fn widen_to_hold(&mut self, other: &Self) {
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
    }

    pub fn holds(&self, other: &Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn accepted(&self) -> Accepted {
        Accepted::Interval { low: self.low, high: self.high, is_negated: false }
    }

    pub fn source(&self) -> Source {
        Source { place: Place::Stored(self.address), scalar: self.scalar.clone() }
    }

    pub fn test(&self) -> Test {
        let (WordAddress { column, word }, scalar) = (self.address, self.scalar.clone());
        Test::Value { column, word, scalar, accepted: self.accepted() }
    }
}
