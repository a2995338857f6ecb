//! The questions that a stream can repeat, and their results.

use std::num::NonZeroU64;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::World;
use throng_engine::internal::{Datum, Stats, StatsQuery};

use super::perf::{Perf, Performance};
use crate::refusal::{Result, unless_it_panics};

pub enum Question {
    Stats(Box<StatsQuery>),
    Performance,
    /// With its path.
    Resource(String),
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Stats(Arc<Stats>),
    Performance(Box<Performance>),
    Resource { value: Datum },
}

/// What can be asked about.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub world: &'a World,
    pub epoch: u64,
    pub perf: &'a Perf,
    pub is_running: bool,
    pub has_hud: bool,
}

/// An answer at one tick.
#[derive(Serialize, JsonSchema)]
pub struct Sample<T> {
    /// The world's tick.
    tick: u64,
    /// In a stream, the time in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// In a stream, `info.epoch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epoch: Option<u64>,
    /// True if a load or a reset has replaced the world since the stream's last result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<bool>,
    /// Whether the stream's `when` holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<bool>,
    #[serde(flatten)]
    answer: T,
    /// True in the last result of a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<bool>,
    /// How many results a slow reader of a stream skipped before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<NonZeroU64>,
}

impl<T> Sample<T> {
    pub fn new(world: &World, answer: T) -> Self {
        let (time, epoch, replaced, when, done, missed) = Default::default();
        Self { tick: world.tick(), time, epoch, replaced, when, answer, done, missed }
    }
}

impl Readings<'_> {
    pub fn performance(&self) -> Performance {
        self.perf.performance(self.world, self.is_running, self.has_hud)
    }

    pub fn answer(&self, question: &Question) -> Result<Answer> {
        unless_it_panics(|| {
            Ok(match question {
                Question::Stats(query) => {
                    Answer::Stats(Stats::of(self.world.state(), query)?.into())
                }
                Question::Performance => Answer::Performance(self.performance().into()),
                Question::Resource(path) => {
                    Answer::Resource { value: self.world.state().resource(path)? }
                }
            })
        })
    }

    /// Answers the first question, and as many of the next as share a pass over the world with it.
    pub fn answer_first(&self, questions: &[&Question]) -> Vec<Result<Answer>> {
        let queries = questions.iter().map_while(|question| match question {
            Question::Stats(query) => Some(&**query),
            _ => None,
        });
        let queries = Vec::from_iter(queries);
        let shared = (!queries.is_empty())
            .then(|| unless_it_panics(|| Ok(Stats::of_first(self.world.state(), &queries))));
        match shared {
            Some(Ok(answers)) => answers.into_iter().map(|it| Ok(Answer::Stats(it?))).collect(),
            // Only the question that causes a panic is refused for it.
            _ => questions.iter().take(1).map(|it| self.answer(it)).collect(),
        }
    }
}
