//! What is recorded.

use serde_json::Value as Json;
use std::time::{Duration, Instant};

/// What a span or a count is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A tick, a system or a stage of physics.
    Stage,
    /// One thread's piece of a parallel loop.
    Work,
    /// Serving a client.
    Request,
}

/// One span, or a run of like ones.
#[derive(Clone, Debug)]
pub struct Slice {
    /// What it is about.
    pub kind: Kind,
    /// What was being done.
    pub name: &'static str,
    /// When the first span began.
    pub start: Instant,
    /// When the last one ended.
    pub end: Instant,
    /// How many spans it stands for.
    pub pieces: u64,
    /// How many entities its requests were about.
    pub entities: u64,
    /// Its further arguments.
    pub notes: Vec<(&'static str, Json)>,
    /// How many stages had ended before it did.
    pub(super) stage: u64,
}

impl Slice {
    pub(super) fn new(kind: Kind, name: &'static str, start: Instant) -> Self {
        Self { kind, name, start, end: start, pieces: 1, entities: 0, notes: Vec::new(), stage: 0 }
    }

    pub(super) fn duration(&self) -> Duration {
        self.end - self.start
    }
}

/// A counter's value at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// The counter.
    pub name: &'static str,
    /// The moment.
    pub at: Instant,
    /// The value.
    pub value: usize,
}
