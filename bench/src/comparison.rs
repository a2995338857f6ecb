//! Two pieces of work, timed in turns.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::{Duration, Instant};

/// Collects one side's samples.
#[derive(Default)]
pub struct Stopwatch {
    samples_ms: Vec<f64>,
}

impl Stopwatch {
    /// Takes `work` as one sample. Its result is dropped off the clock.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        self.add(start.elapsed());
        result
    }

    /// Takes a sample that was timed elsewhere.
    pub fn add(&mut self, duration: Duration) {
        self.samples_ms.push(duration.as_secs_f64() * 1e3);
    }

    /// Runs one turn, and returns the mean of the samples that it took.
    pub fn turn(&mut self, work: &mut impl FnMut(&mut Self)) -> f64 {
        let before = self.samples_ms.len();
        work(self);
        mean(&self.samples_ms[before..])
    }

    /// The samples so far, under a name.
    pub fn side(&self, label: &str) -> Side {
        let [p50_ms, p99_ms] = percentiles(&self.samples_ms, [0.5, 0.99]);
        Side {
            label: label.into(),
            samples: self.samples_ms.len(),
            mean_ms: mean(&self.samples_ms),
            p50_ms,
            p99_ms,
        }
    }
}

/// The samples of two sides that took turns.
pub struct Turns {
    ours: Stopwatch,
    other: Stopwatch,
    /// For each round, the other side's mean over ours.
    speedups: Vec<f64>,
}

impl Turns {
    /// Each function takes one or more samples whenever it is its turn.
    pub fn take(
        rounds: usize,
        mut ours: impl FnMut(&mut Stopwatch),
        mut other: impl FnMut(&mut Stopwatch),
    ) -> Self {
        let mut turns =
            Self { ours: Stopwatch::default(), other: Stopwatch::default(), speedups: Vec::new() };
        for _ in 0..rounds {
            let ours = turns.ours.turn(&mut ours);
            turns.speedups.push(turns.other.turn(&mut other) / ours);
        }
        turns
    }

    /// Compares the means. `labels` are for our side and the other.
    pub fn compare(&self, title: &str, labels: [&str; 2], goal: Goal) -> Comparison {
        let (ours, other) = (self.ours.side(labels[0]), self.other.side(labels[1]));
        let ratios: Vec<f64> = self.speedups.iter().map(|speedup| goal.ratio(*speedup)).collect();
        let (ratio, spread) =
            (goal.ratio(other.mean_ms / ours.mean_ms), Some(percentiles(&ratios, [0.1, 0.9])));
        Comparison {
            title: title.into(),
            statistic: Statistic::Mean,
            method: String::new(),
            ours,
            other,
            goal,
            ratio,
            spread,
            hash: None,
        }
    }

    /// Compares our 99th percentile with our own mean.
    pub fn compare_tail(&self, title: &str, goal: Goal) -> Comparison {
        let means = self.compare(title, ["Throng", ""], goal);
        Comparison {
            ratio: goal.ratio(means.ours.mean_ms / means.ours.p99_ms),
            statistic: Statistic::P99,
            spread: None,
            other: self.ours.side("its own mean"),
            ..means
        }
    }
}

/// What a ratio is meant to be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The other side's time over ours is at least this.
    Faster(f64),
    /// Our time over the other side's is at most this.
    Within(f64),
    /// Our time over the other side's is only reported.
    Cost,
}

impl Goal {
    fn ratio(self, speedup: f64) -> f64 {
        if matches!(self, Self::Faster(_)) { speedup } else { speedup.recip() }
    }
}

/// Which figure of our side a ratio is of. The other side's is always its mean.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Statistic {
    #[default]
    Mean,
    P99,
}

/// One side's times.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Side {
    pub label: String,
    pub samples: usize,
    pub mean_ms: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
}

/// One ratio, and what it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub(crate) title: String,
    pub(crate) method: String,
    pub(crate) ours: Side,
    pub(crate) other: Side,
    #[serde(default)]
    statistic: Statistic,
    goal: Goal,
    pub(crate) ratio: f64,
    /// The 10th and 90th percentiles of the ratio, round by round.
    spread: Option<[f64; 2]>,
    pub(crate) hash: Option<String>,
}

impl Comparison {
    /// Says what was timed, well enough for a reader to doubt it.
    #[must_use]
    pub fn method(self, method: impl Into<String>) -> Self {
        Self { method: method.into(), ..self }
    }

    /// Adds the hash of the world that our side ended with.
    #[must_use]
    pub fn hash(self, hash: u64) -> Self {
        Self { hash: Some(format!("{hash:016x}")), ..self }
    }

    /// Our time, as the ratio takes it.
    pub(crate) fn ours_ms(&self) -> f64 {
        match self.statistic {
            Statistic::Mean => self.ours.mean_ms,
            Statistic::P99 => self.ours.p99_ms,
        }
    }

    pub(crate) fn result(&self) -> String {
        let words = if matches!(self.goal, Goal::Faster(_)) { "as fast" } else { "the time" };
        format!("{}× {words}", figure(self.ratio))
    }

    pub(crate) fn spread(&self) -> String {
        self.spread
            .map(|[low, high]| format!("{} to {}", figure(low), figure(high)))
            .unwrap_or_default()
    }

    pub(crate) fn verdict(&self) -> String {
        let word = |is_met| if is_met { "met" } else { "missed" };
        match self.goal {
            Goal::Faster(goal) => format!("{goal}× or more: {}", word(self.ratio >= goal)),
            Goal::Within(goal) => format!("{goal}× or less: {}", word(self.ratio <= goal)),
            Goal::Cost => "none".into(),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mean, p50, p99] = [self.mean_ms, self.p50_ms, self.p99_ms].map(figure);
        write!(
            f,
            "{}: mean {mean} ms, median {p50}, p99 {p99}, {} samples",
            self.label, self.samples
        )
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {} (target {})", self.title, self.result(), self.verdict())?;
        writeln!(f, "    {}\n    {}", self.ours, self.other)?;
        self.hash.iter().try_for_each(|hash| writeln!(f, "    hash {hash}"))
    }
}

/// To three significant digits, or as a whole number.
pub fn figure(number: f64) -> String {
    let decimals =
        if number.is_normal() { (2.0 - number.abs().log10().floor()).max(0.0) } else { 0.0 };
    format!("{number:.*}", decimals as usize)
}

fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

fn percentiles<const N: usize>(samples: &[f64], shares: [f64; N]) -> [f64; N] {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    shares.map(|share| sorted[((sorted.len() - 1) as f64 * share).round() as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_shown_for_our_side_is_the_one_in_the_ratio() {
        let add_ms = |watch: &mut Stopwatch, ms| watch.add(Duration::from_millis(ms));
        let ours =
            |watch: &mut Stopwatch| [250, 250, 1_000].into_iter().for_each(|it| add_ms(watch, it));
        let turns = Turns::take(1, ours, |watch| add_ms(watch, 4_000));
        let mean = turns.compare("", ["", ""], Goal::Faster(1.0));
        let tail = turns.compare_tail("", Goal::Within(1.0));
        assert_eq!([mean, tail].map(|it| (it.ours_ms(), it.ratio)), [(500.0, 8.0), (1_000.0, 2.0)]);
    }
}
