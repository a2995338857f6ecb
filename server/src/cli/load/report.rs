//! The figures of one load.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;
use serde::{Serialize, Serializer};

use super::tally::{Counts, Tally};

const BAR_WIDTH: f64 = 40.0;

#[derive(Serialize)]
pub struct Report {
    /// That of the schedule.
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<f64>,
    seconds: f64,
    #[serde(flatten)]
    pub all: Figures,
    pub ticks_per_s: f64,
    pub methods: BTreeMap<String, Figures>,
    histogram: Vec<Bin>,
    pub commonest_error: Option<String>,
    /// Each requirement that was not met.
    pub failures: Vec<String>,
    /// Replies were still coming well after the last request was due.
    #[serde(skip)]
    pub has_fallen_behind: bool,
}

#[derive(Serialize)]
pub struct Figures {
    pub requests: u64,
    /// Of those that got a reply.
    pub requests_per_s: f64,
    pub errors: u64,
    pub latency_ms: Latency,
}

/// In microseconds.
pub struct Latency(Histogram<u64>);

#[derive(Serialize)]
struct Bin {
    up_to_ms: f64,
    share: f64,
}

impl Report {
    pub fn new(
        tally: Tally,
        names: &[String],
        rate: Option<f64>,
        elapsed: Duration,
        ticks_per_s: f64,
    ) -> Self {
        let seconds = elapsed.as_secs_f64();
        let mut total = Counts::default();
        for Counts { latency_us, errors, unanswered } in &tally.methods {
            total.latency_us += latency_us;
            (total.errors, total.unanswered) =
                (total.errors + errors, total.unanswered + unanswered);
        }
        // Without a schedule nothing is sent during a stall, which would then count as one slow round.
        // So the requests that would have been sent, one for each usual latency, are added.
        let usual_us = if rate.is_some() { 0 } else { total.latency_us.value_at_quantile(0.5) };
        let figures = |Counts { latency_us, errors, unanswered }: &Counts| Figures {
            requests: latency_us.len(),
            requests_per_s: (latency_us.len() - unanswered) as f64 / seconds,
            errors: *errors,
            latency_ms: Latency(latency_us.clone_correct(usual_us)),
        };
        let mut all = figures(&total);
        (all.requests, all.errors) = (all.requests + tally.unsent, all.errors + tally.unsent);
        let refused = tally
            .commonest_error()
            .map(|(count, method, message)| (count, format!("{}: {message}", names[method])));
        let unsent = (tally.unsent > 0)
            .then(|| (tally.unsent, "not sent, since earlier requests were still waiting".into()));
        let sent = names.iter().zip(&tally.methods).filter(|(_, it)| !it.latency_us.is_empty());
        Self {
            rate,
            seconds,
            ticks_per_s,
            methods: sent.map(|(name, counts)| (name.clone(), figures(counts))).collect(),
            histogram: all.latency_ms.bins(),
            all,
            commonest_error: refused.max(unsent).map(|it| it.1),
            failures: tally
                .silence
                .iter()
                .map(|error| format!("after the load: {error}"))
                .collect(),
            has_fallen_behind: false,
        }
    }

    pub fn print(&self) -> Result<()> {
        let (mut stdout, Figures { requests, requests_per_s, errors, latency_ms }) =
            (io::stdout(), &self.all);
        writeln!(
            stdout,
            "requests  {requests_per_s:.0} a second ({requests} in {:.1} s)",
            self.seconds
        )?;
        writeln!(stdout, "errors    {errors}")?;
        writeln!(stdout, "latency   {latency_ms}")?;
        let width = self.methods.keys().map(String::len).max().unwrap_or(0);
        for (name, Figures { requests_per_s, errors, latency_ms, .. }) in &self.methods {
            writeln!(
                stdout,
                "  {name:width$}  {requests_per_s:.0} a second, {errors} errors, {latency_ms}"
            )?;
        }
        for Bin { up_to_ms, share } in &self.histogram {
            let (bar, width) =
                ("█".repeat((share * BAR_WIDTH).ceil() as usize), BAR_WIDTH as usize);
            writeln!(stdout, "  {bar:width$} {:7.3}% up to {up_to_ms} ms", share * 1e2)?;
        }
        Ok(writeln!(stdout, "ticks     {:.1} a second meanwhile", self.ticks_per_s)?)
    }

    /// As one line of a ramp.
    pub fn print_step(&self) -> Result<()> {
        let (rate, p99) = (self.rate.unwrap_or(0.0), self.all.latency_ms.at(0.99));
        let verdict = self.failures.first().map_or("met", |it| it);
        Ok(writeln!(
            io::stdout(),
            "{rate:>9.0} a second: p99 {p99:.2} ms, {:.1} ticks a second; {verdict}",
            self.ticks_per_s
        )?)
    }
}

impl Latency {
    const SHOWN: [(&str, f64); 5] =
        [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)];

    /// In milliseconds.
    pub fn at(&self, share: f64) -> f64 {
        self.0.value_at_quantile(share) as f64 / 1e3
    }

    pub fn mean(&self) -> f64 {
        self.0.mean().round() / 1e3
    }

    /// Their edges go 1, 2, 5, 10, from the first that holds any to the last.
    fn bins(&self) -> Vec<Bin> {
        let edges = (1..).flat_map(|power| [1, 2, 5].map(|it| it * 10u64.pow(power)));
        let (mut bins, mut counted) = (Vec::new(), 0);
        for edge in edges {
            if counted == self.0.len() {
                break;
            }
            let count = self.0.count_between(0, edge) - counted;
            counted += count;
            bins.extend((counted > 0).then(|| Bin {
                up_to_ms: edge as f64 / 1e3,
                share: count as f64 / self.0.len() as f64,
            }));
        }
        bins
    }
}

impl Serialize for Latency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let shown = Self::SHOWN.map(|(name, share)| (name, self.at(share)));
        serializer.collect_map([("mean", self.mean())].into_iter().chain(shown))
    }
}

impl std::fmt::Display for Latency {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = Self::SHOWN.map(|(name, share)| format!("{name} {:.2} ms", self.at(share)));
        formatter.write_str(&shown.join(", "))
    }
}
