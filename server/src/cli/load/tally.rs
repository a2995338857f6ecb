//! What became of each request.

use std::collections::HashMap;
use std::time::Duration;

use hdrhistogram::Histogram;

use crate::refusal::Refusal;

const SIGNIFICANT_DIGITS: u8 = 3;
/// Further ones are still counted as errors.
const CAUSES_MAX: usize = 1_000;

pub enum Outcome {
    Answered,
    Refused(Refusal),
    Unanswered,
}

pub struct Tally {
    pub timeout: Duration,
    /// By the method's place.
    pub methods: Vec<Counts>,
    /// Those of the schedule for which no connection ever had room.
    pub unsent: u64,
    /// Why the instance could not be asked for its tick afterwards.
    pub silence: Option<anyhow::Error>,
    /// By the method's place and the message without its digits: how often, and the first message.
    causes: HashMap<(usize, String), (u64, String)>,
}

#[derive(Clone)]
pub struct Counts {
    /// From when each request was due, to its reply or the end of the run.
    pub latency_us: Histogram<u64>,
    pub errors: u64,
    pub unanswered: u64,
}

impl Default for Counts {
    fn default() -> Self {
        let latency_us = Histogram::new(SIGNIFICANT_DIGITS).expect("up to 5 digits are valid");
        Self { latency_us, errors: 0, unanswered: 0 }
    }
}

impl Tally {
    pub fn new(methods: usize, timeout: Duration) -> Self {
        let methods = vec![Counts::default(); methods];
        Self { timeout, methods, unsent: 0, silence: None, causes: HashMap::new() }
    }

    pub fn count(&mut self, method: usize, latency: Duration, outcome: Outcome) {
        let counts = &mut self.methods[method];
        counts.latency_us.record(latency.as_micros() as u64).expect("the histogram grows to fit");
        counts.unanswered += u64::from(matches!(outcome, Outcome::Unanswered));
        let message = match outcome {
            Outcome::Refused(refusal) => refusal.message,
            _ if latency > self.timeout => {
                format!("timed out after {} s", self.timeout.as_secs_f64())
            }
            Outcome::Unanswered => "no reply by the end of the run".into(),
            Outcome::Answered => return,
        };
        counts.errors += 1;
        let cause = (method, message.replace(|it: char| it.is_ascii_digit(), ""));
        if self.causes.len() < CAUSES_MAX || self.causes.contains_key(&cause) {
            self.causes.entry(cause).or_insert((0, message)).0 += 1;
        }
    }

    /// How often it occurred, the place of its method, and one of its messages.
    pub fn commonest_error(&self) -> Option<(u64, usize, &str)> {
        self.causes
            .iter()
            .map(|((method, _), (count, message))| (*count, *method, &**message))
            .max()
    }
}
