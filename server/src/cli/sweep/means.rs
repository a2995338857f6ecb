//! The means of what a sweep has collected, for its summary and its chart.

use serde_json::Value;
use throng_engine::internal::CellKind;

use crate::sweep::{Estimate, Row, Run, Sweep};

/// How many are kept apart.
const SETTINGS_MAX: usize = 5_000;
/// A chart over time has lines for so many settings, of so many points at most.
pub const LINES_MAX: usize = 12;
const POINTS_MAX: usize = 500;

/// An estimate for each of the columns.
pub type Estimates = Vec<Estimate>;

pub struct Means<'a> {
    pub sweep: &'a Sweep,
    /// The collected numbers and booleans; if there are none, the tick.
    pub columns: Vec<usize>,
    /// Of each run's last row.
    pub all: Estimates,
    pub settings: Vec<Setting>,
    /// The rows that the points of a line stand for.
    pub points: Vec<usize>,
    pub runs: u64,
    pub failures: u64,
    pub first_failure: Option<(u64, String)>,
}

pub struct Setting {
    number: u64,
    /// Any one of its rows.
    pub row: Row,
    pub at_end: Estimates,
    /// A run that has stopped keeps its last values, or the mean would be of survivors.
    pub over_time: Vec<Estimates>,
}

impl<'a> Means<'a> {
    pub fn new(sweep: &'a Sweep, rows_max: usize) -> Self {
        let is_number = |it: &usize| sweep.headings[*it].kind != CellKind::Label;
        let mut columns = Vec::from_iter(sweep.collected_columns().filter(is_number));
        columns.extend(columns.is_empty().then(|| sweep.tick_column()));
        let rows = if sweep.plan.every.is_some() { rows_max } else { 0 };
        let points = (0..rows).step_by(rows.div_ceil(POINTS_MAX).max(1)).collect();
        let (all, (settings, runs, failures, first_failure)) =
            (vec![Estimate::default(); columns.len()], Default::default());
        Self { sweep, columns, all, settings, points, runs, failures, first_failure }
    }

    /// They come in order.
    pub fn add(&mut self, run: &Run) {
        self.runs += 1;
        let Some(last) = run.rows.last() else { return };
        let (number, none) =
            (run.number / self.sweep.plan.repeats, vec![Estimate::default(); self.columns.len()]);
        if self.settings.len() < SETTINGS_MAX
            && self.settings.last().is_none_or(|it| it.number != number)
        {
            let points = if self.settings.len() < LINES_MAX { self.points.len() } else { 0 };
            let over_time = vec![none.clone(); points];
            self.settings.push(Setting {
                number,
                row: run.rows[0].clone(),
                at_end: none,
                over_time,
            });
        }
        if let Some(error) = run.error() {
            self.failures += 1;
            self.first_failure.get_or_insert_with(|| (run.number, error.into()));
            return;
        }
        let add = |estimates: &mut Estimates, row: &Row| {
            for (estimate, column) in estimates.iter_mut().zip(&self.columns) {
                as_number(&row[*column]).inspect(|it| estimate.add(*it));
            }
        };
        add(&mut self.all, last);
        if let Some(setting) = self.settings.last_mut().filter(|it| it.number == number) {
            add(&mut setting.at_end, last);
            for (estimates, row) in setting.over_time.iter_mut().zip(&self.points) {
                add(estimates, run.rows.get(*row).unwrap_or(last));
            }
        }
    }

    pub fn name(&self, column: usize) -> &str {
        &self.sweep.headings[column].name
    }
}

pub fn as_number(cell: &Value) -> Option<f64> {
    cell.as_f64().or(cell.as_bool().map(f64::from))
}
