//! When the next tick is due.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, Instant};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::journal::Pace;
use crate::json::Untyped;
use crate::metrics;

pub const TICKS_PER_SECOND: u32 = 60;

/// Simulated seconds to each real one. Infinite is as fast as the machine goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed(f64);

pub struct Clock {
    paused: bool,
    speed: Speed,
    /// The next tick is due one period after this.
    last_due: Instant,
}

impl Clock {
    pub fn new(paused: bool, speed: Speed, now: Instant) -> Self {
        Self { paused, speed, last_due: now }
    }

    /// `None` while time stands still.
    pub fn next_tick(&self) -> Option<Instant> {
        self.last_due.checked_add(self.speed.period().filter(|_| !self.paused)?)
    }

    /// Moves on by one period. Returns whether the next is already overdue.
    pub fn count_tick(&mut self, now: Instant) -> bool {
        self.last_due = self.next_tick().unwrap_or(now);
        let lost = self.skip_lost_time(now);
        let is_late = !lost.is_zero() && self.speed != Speed::MAX;
        if is_late {
            metrics::with(|it| it.lag_seconds.inc_by(lost.as_secs_f64()));
        }
        is_late
    }

    pub fn set_paused(&mut self, paused: bool, now: Instant) {
        self.paused = paused;
        self.skip_lost_time(now);
    }

    pub fn set_speed(&mut self, speed: Speed, now: Instant) {
        self.speed = speed;
        self.skip_lost_time(now);
    }

    /// Lost time is never made up: at worst, the next tick is due now.
    fn skip_lost_time(&mut self, now: Instant) -> Duration {
        let overdue = self.next_tick().map_or(Duration::ZERO, |due| now.duration_since(due));
        self.last_due += overdue;
        overdue
    }

    pub fn pace(&self, faulted: bool) -> Pace {
        Pace { paused: self.paused, speed: Some(self.speed.0).filter(|it| it.is_finite()), faulted }
    }

    pub fn at_pace(Pace { paused, speed, .. }: Pace, now: Instant) -> Self {
        Self::new(paused, speed.and_then(Speed::finite).unwrap_or(Speed::MAX), now)
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn speed(&self) -> Speed {
        self.speed
    }
}

impl Speed {
    pub const MAX: Self = Self(f64::INFINITY);
    const EXPECTED: &str = "expected a number, 0 or more, or \"max\"";

    fn finite(factor: f64) -> Option<Self> {
        (factor >= 0.0 && factor.is_finite()).then_some(Self(factor.abs()))
    }

    fn period(self) -> Option<Duration> {
        Duration::try_from_secs_f64(1.0 / (self.0 * f64::from(TICKS_PER_SECOND))).ok()
    }
}

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "max" => Ok(Self::MAX),
            number => number.parse().ok().and_then(Self::finite).ok_or(Self::EXPECTED),
        }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::MAX { formatter.write_str("max") } else { self.0.fmt(formatter) }
    }
}

impl Serialize for Speed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::MAX { "max".serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Speed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Untyped::deserialize(deserializer)?.0 {
            word if word == "max" => Ok(Self::MAX),
            other => other.as_f64().and_then(Self::finite).ok_or(de::Error::custom(Self::EXPECTED)),
        }
    }
}

impl JsonSchema for Speed {
    fn schema_name() -> Cow<'static, str> {
        "Speed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "pattern": "^max$"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tick every 100 ms.
    const SLOW: Speed = Speed(1.0 / 6.0);

    #[test]
    fn a_late_wake_up_keeps_the_beat_and_a_slow_tick_leaves_no_backlog() {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut clock = Clock::new(false, SLOW, start);
        assert!(!clock.count_tick(at(130)));
        assert_eq!(clock.next_tick(), Some(at(200)));
        assert!(clock.count_tick(at(900)));
        assert_eq!(clock.next_tick(), Some(at(900)));
        assert!(!clock.count_tick(at(910)));
        assert_eq!(clock.next_tick(), Some(at(1000)));
    }

    #[test]
    fn a_pause_is_not_made_up_afterwards() {
        let start = Instant::now();
        let later = start + Duration::from_secs(60);
        let mut clock = Clock::new(true, SLOW, start);
        assert_eq!(clock.next_tick(), None);
        clock.set_paused(false, later);
        assert_eq!(clock.next_tick(), Some(later));
    }

    #[test]
    fn a_speed_at_or_near_zero_never_ticks() {
        for speed in ["0", "-0", "1e-300"] {
            assert_eq!(Clock::new(false, speed.parse().unwrap(), Instant::now()).next_tick(), None);
        }
    }
}
