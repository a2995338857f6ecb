//! `--require`: what a load must show, or else it fails.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use throng_engine::internal::{Condition, Demand, Operator, Percentile};

use super::report::Report;
use crate::cli::values::scaled;
use crate::refusal::unknown;

#[derive(Clone)]
pub struct Requirement {
    text: String,
    /// With one, it is about that method's requests alone.
    method: Option<String>,
    measure: Measure,
    operator: Operator,
    /// In the unit of its measure.
    limit: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    /// In milliseconds, at this share of the requests.
    Latency(f64),
    MeanLatency,
    Errors,
    ErrorPercent,
    Rate,
    Ticks,
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).map_err(|error: Error| error.to_string())
    }
}

impl Requirement {
    fn parse(text: &str) -> Result<Self> {
        const FORM: &str =
            "expected a condition such as p99<100ms, errors<1%, rate>50k or ticks>=59";
        let compact = text.replace(char::is_whitespace, "");
        let Ok(Condition { path, demand: Demand::Compare(operator, value), .. }) =
            Condition::parse(&compact)
        else {
            bail!(FORM);
        };
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        let (method, name) =
            path.split_once(':').map_or((None, path), |(it, name)| (Some(it.into()), name));
        let (measure, value) = match (name, value.strip_suffix('%')) {
            ("max", _) => (Measure::Latency(1.0), &*value),
            ("mean", _) => (Measure::MeanLatency, &*value),
            ("errors", Some(percent)) => (Measure::ErrorPercent, percent),
            ("errors", None) => (Measure::Errors, &*value),
            ("rate" | "requests_per_s", _) => (Measure::Rate, value.trim_end_matches("/s")),
            ("ticks" | "ticks_per_s", _) => (Measure::Ticks, value.trim_end_matches("/s")),
            _ => (Measure::Latency(Percentile::parse(name).context(FORM)?.share()), &*value),
        };
        let limit = match measure {
            Measure::Latency(_) | Measure::MeanLatency => {
                milliseconds(value).context("a latency needs a unit: us, ms or s")?
            }
            _ => scaled(value).context(FORM)?,
        };
        Ok(Self { text: text.into(), method, measure, operator, limit })
    }

    /// Refuses one about a method that is never sent.
    pub fn check_method(&self, methods: &[String]) -> Result<()> {
        let Some(method) = &self.method else { return Ok(()) };
        ensure!(
            methods.contains(method),
            "--require: in this mix, {}",
            unknown("method", method, methods.iter().map(String::as_str))
        );
        Ok(())
    }

    fn failure(&self, report: &Report) -> Option<String> {
        let text = &self.text;
        let Some(figures) =
            self.method.as_ref().map_or(Some(&report.all), |it| report.methods.get(it))
        else {
            return Some(format!("{text} is not met: no such request was sent"));
        };
        let (found, unit) = match self.measure {
            Measure::Latency(share) => (figures.latency_ms.at(share), " ms"),
            Measure::MeanLatency => (figures.latency_ms.mean(), " ms"),
            Measure::Errors => (figures.errors as f64, ""),
            Measure::ErrorPercent => {
                (figures.errors as f64 * 1e2 / figures.requests.max(1) as f64, "%")
            }
            Measure::Rate => (figures.requests_per_s, " a second"),
            Measure::Ticks => (report.ticks_per_s, " a second"),
        };
        let cause = report.commonest_error.as_ref().filter(|_| self.is_about_errors());
        let cause = cause.map(|it| format!("; the commonest is {it}")).unwrap_or_default();
        let shown = (found * 1e3).round() / 1e3;
        (!self.operator.holds(found, self.limit))
            .then(|| format!("{text} is not met: it is {shown}{unit}{cause}"))
    }

    fn is_about_errors(&self) -> bool {
        matches!(self.measure, Measure::Errors | Measure::ErrorPercent)
    }
}

/// Any error is one, unless a requirement says how many there may be.
pub fn failures(requirements: &[Requirement], report: &Report) -> Vec<String> {
    let allowing = || requirements.iter().filter(|it| it.is_about_errors());
    let is_allowed = |method: &&String| allowing().any(|it| it.method.as_ref() == Some(*method));
    let allowed: u64 =
        report.methods.iter().filter(|it| is_allowed(&it.0)).map(|it| it.1.errors).sum();
    let (errors, requests) = (report.all.errors, report.all.requests);
    let cause = report
        .commonest_error
        .as_ref()
        .filter(|_| errors > allowed && allowing().all(|it| it.method.is_some()));
    let failed = cause
        .map(|it| format!("{errors} of {requests} requests failed; the commonest cause is {it}"));
    failed.into_iter().chain(requirements.iter().filter_map(|it| it.failure(report))).collect()
}

fn milliseconds(text: &str) -> Option<f64> {
    let units = [("us", 1e-3), ("µs", 1e-3), ("ms", 1.0), ("s", 1e3)];
    let (number, factor) =
        units.into_iter().find_map(|(unit, factor)| Some((text.strip_suffix(unit)?, factor)))?;
    number.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| it * factor)
}
