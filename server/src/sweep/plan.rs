//! What a sweep is asked to do, and that plan once it has been checked against its model.

use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use throng_engine::internal::CellKind;

use super::collect::Collected;
use super::rows::{ERROR, HASH, Heading, RUN, SEED};
use super::settings::{COUNT, Settings, Variation};
use crate::instance::{Origin, Source};
use crate::refusal::{Refusal, Result};
use crate::tables::TICK;

pub const RUNS_MAX: u64 = 10_000_000;
const ROWS_A_RUN_MAX: u64 = 1_000_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub vary: Vec<(String, Variation)>,
    /// The size of the Latin hypercube.
    pub samples: Option<NonZeroU32>,
    pub repeats: NonZeroU64,
    pub ticks: u64,
    pub every: Option<NonZeroU64>,
    pub collect: Vec<String>,
}

pub struct Sweep {
    pub plan: Plan,
    pub(super) origin: Origin,
    /// That of each setting's first repeat.
    pub(super) seed: u64,
    pub(super) settings: Settings,
    pub(super) collected: Vec<Collected>,
    pub headings: Vec<Heading>,
}

impl Sweep {
    /// Whatever is wrong with every run is found here.
    pub fn new(origin: Origin, plan: Plan) -> Result<Self> {
        plan.check_size()?;
        let has_count = plan.vary.iter().any(|it| it.0 == COUNT);
        let mut model =
            Origin { count: origin.count.or(has_count.then_some(0)), ..origin.clone() }.model()?;
        let (seed, repeats) = (model.seed(), plan.repeats.get());
        if repeats > 1 && matches!(origin.source, Source::Save(..)) {
            return Err(Refusal::invalid(
                "repeats: a save has its own seed, so all would be alike",
            ));
        } else if seed > i64::MAX as u64 - repeats {
            return Err(Refusal::invalid("seed: a table holds none of 2^63 or more"));
        }
        let settings =
            Settings::new(&plan.vary, plan.samples.map(NonZeroU32::get), seed, &mut model)?;
        let mut collected = Vec::<Collected>::new();
        for text in &plan.collect {
            collected.extend(Collected::parse(text, &model)?);
        }
        let whole = |name| Heading::new(name, CellKind::Whole);
        let mut headings = vec![whole(RUN), whole(SEED)];
        headings.extend(settings.headings().cloned().chain([whole(TICK)]));
        collected.retain_mut(|it| {
            if plan.vary.iter().any(|varied| varied.0 == it.heading.name) {
                it.heading.name += " (collected)";
            }
            let is_new = headings.iter().all(|known| known.name != it.heading.name);
            headings.extend(is_new.then(|| it.heading.clone()));
            is_new
        });
        headings.extend([HASH, ERROR].map(|name| Heading::new(name, CellKind::Label)));
        Ok(Self { plan, origin, seed, settings, collected, headings })
    }

    pub fn runs(&self) -> u64 {
        self.settings.count * self.plan.repeats.get()
    }

    pub fn varied_columns(&self) -> Range<usize> {
        2..self.tick_column()
    }

    pub fn tick_column(&self) -> usize {
        2 + self.plan.vary.len()
    }

    pub fn collected_columns(&self) -> Range<usize> {
        self.tick_column() + 1..self.headings.len() - 2
    }
}

impl Plan {
    fn check_size(&self) -> Result<()> {
        if let Some((path, _)) = self.vary.iter().find(|it| it.1.factor() == 0) {
            return Err(Refusal::invalid("it has no values to take").at(path));
        }
        let others = [self.repeats.get(), self.samples.map_or(1, |it| it.get().into())];
        let factors = self.vary.iter().map(|it| it.1.factor()).chain(others);
        let runs: f64 = factors.map(|it| it as f64).product();
        if runs > RUNS_MAX as f64 {
            let cause =
                format!("the plan has {runs:.0} runs, and a sweep may have {RUNS_MAX} at most");
            return Err(Refusal::limit(cause));
        } else if self.every.is_some_and(|every| self.ticks / every > ROWS_A_RUN_MAX) {
            return Err(Refusal::limit(format!(
                "every: a run may have {ROWS_A_RUN_MAX} rows at most"
            )));
        }
        Ok(())
    }
}
