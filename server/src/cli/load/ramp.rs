//! The search for the highest rate that meets the requirements.

use std::ops::RangeInclusive;

/// Rates rise by this factor until one fails.
const STEP: f64 = 4.0;
/// The search then narrows, until the highest that was met is this near to the lowest that failed.
const RESOLUTION: f64 = 1.05;

pub struct Ramp {
    rates: RangeInclusive<f64>,
    pub highest_met: Option<f64>,
    lowest_failed: Option<f64>,
}

impl Ramp {
    pub fn new(rates: RangeInclusive<f64>) -> Self {
        Self { rates, highest_met: None, lowest_failed: None }
    }

    pub fn next_rate(&self) -> Option<f64> {
        match (self.highest_met, self.lowest_failed) {
            (None, None) => Some(*self.rates.start()),
            (None, Some(_)) => None,
            (Some(met), None) => {
                (met < *self.rates.end()).then(|| self.rates.end().min(met * STEP))
            }
            (Some(met), Some(failed)) => (failed > met * RESOLUTION).then(|| (met * failed).sqrt()),
        }
    }

    pub fn note(&mut self, rate: f64, is_met: bool) {
        *if is_met { &mut self.highest_met } else { &mut self.lowest_failed } = Some(rate);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_just_below_any_limit() {
        for limit in [0.5, 1.0, 7.0, 123_456.0, 1e6, 1e9] {
            let (mut ramp, mut steps) = (Ramp::new(1.0..=1e6), 0);
            while let Some(rate) = ramp.next_rate() {
                ramp.note(rate, rate <= limit);
                steps += 1;
            }
            let best = limit.min(1e6);
            assert_eq!(ramp.highest_met.is_some(), limit >= 1.0);
            assert!(
                steps <= 16
                    && ramp.highest_met.is_none_or(|it| (best / RESOLUTION..=best).contains(&it))
            );
        }
    }
}
