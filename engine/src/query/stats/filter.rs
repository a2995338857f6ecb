//! A selector, with the bounds that it puts on single values taken out of it.

use super::plan::Source;
use crate::query::selection::Selector;
use crate::query::test::{Accepted, Test};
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
    pub source: Source,
    pub low: f64,
    pub high: f64,
}

impl Filter {
    pub fn new(state: &State, selector: &Selector) -> Self {
        let (mut intervals, mut rest) = (Vec::<Interval>::new(), selector.clone());
        if rest.conditions.iter().map(|any| any.len().max(1)).sum::<usize>() <= SPLIT_CONDITIONS_MAX
        {
            rest.conditions.retain(|any| {
                let Some(new) = Interval::of(state, any) else { return true };
                match intervals.iter_mut().find(|it| it.source.address == new.source.address) {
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
            } if scalar.words() == 1 => Some(Self {
                source: Source { address: WordAddress { column, word }, scalar },
                low,
                high,
            }),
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

    pub fn test(&self) -> Test {
        let Source { address: WordAddress { column, word }, scalar } = self.source.clone();
        Test::Value { column, word, scalar, accepted: self.accepted() }
    }
}
