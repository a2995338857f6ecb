//! When requests are sent.

use std::time::Duration;

/// With more, a connection's requests no longer fit in one batch of the instance's.
const DEPTH_MAX: f64 = 2_048.0;
const ROUND_TIME_MIN: Duration = Duration::from_millis(4);

#[derive(Clone, Copy)]
pub enum Pace {
    /// So many requests a second, whatever becomes of them.
    Scheduled(f64),
    /// Each connection sends a round of requests, and awaits all their replies.
    Rounds(Depth),
}

/// How many requests a round has.
#[derive(Clone, Copy)]
pub enum Depth {
    Fixed(usize),
    /// As many as are answered in this time.
    Filling(Duration),
}

impl Pace {
    pub fn new(rate: Option<f64>, depth: Option<usize>, tick_time: Duration) -> Self {
        let depth = depth.map_or(Depth::Filling(round_time(tick_time)), Depth::Fixed);
        rate.map_or(Self::Rounds(depth), Self::Scheduled)
    }
}

/// Requests wait for the tick to end. Rounds that took no longer than that would count ticks, and
/// not what the endpoint can do.
pub fn round_time(tick_time: Duration) -> Duration {
    ROUND_TIME_MIN.max(3 * tick_time)
}

impl Depth {
    /// `last` is the depth of the round before, if there was one, and what that took.
    pub fn next(self, last: Option<(usize, Duration)>) -> usize {
        match (self, last) {
            (Self::Fixed(depth), _) => depth,
            (Self::Filling(_), None) => 1,
            (Self::Filling(wanted), Some((depth, took))) => {
                let factor = wanted.div_duration_f64(took).clamp(0.5, 4.0);
                (depth as f64 * factor).round().clamp(1.0, DEPTH_MAX) as usize
            }
        }
    }
}
