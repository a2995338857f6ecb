//! Which charts show a sweep: one for each collected number.

use super::chart::{Chart, Line};
use super::means::{LINES_MAX, Means, Setting, as_number};
use crate::sweep::Variation;

const CHARTS_MAX: usize = 6;

pub fn charts(means: &Means) -> Vec<Chart> {
    let chart = |nth: usize| {
        let (x, mut lines) =
            if means.points.is_empty() { at_end(means, nth) } else { over_time(means, nth) };
        let shown = if lines.len() > LINES_MAX
            || lines.len() < means.settings.len() && !means.points.is_empty()
        {
            format!(" (the first {LINES_MAX} lines)")
        } else {
            String::new()
        };
        lines.truncate(LINES_MAX);
        let title = format!("{}: mean and 95% interval{shown}", means.name(means.columns[nth]));
        let is_joined = !means.points.is_empty() || means.sweep.plan.samples.is_none();
        Chart { title, x, lines, is_joined }
    };
    (0..means.columns.len().min(CHARTS_MAX)).map(chart).collect()
}

fn over_time(means: &Means, nth: usize) -> (String, Vec<Line>) {
    let (plan, tick) = (&means.sweep.plan, means.sweep.tick_column());
    let line = |setting: &Setting| {
        let first = as_number(&setting.row[tick]).unwrap_or(0.0);
        let ran = |row: usize| (row as u64 * plan.every.map_or(0, u64::from)).min(plan.ticks);
        let points = means.points.iter().zip(&setting.over_time);
        Line {
            name: name(means, setting, means.sweep.varied_columns()),
            points: points.map(|(row, it)| (first + ran(*row) as f64, it[nth])).collect(),
        }
    };
    (means.name(tick).into(), means.settings.iter().take(LINES_MAX).map(line).collect())
}

/// Along the first range, or else the first number that is varied, with a line for each setting of the rest.
fn at_end(means: &Means, nth: usize) -> (String, Vec<Line>) {
    let varied = means.sweep.varied_columns().zip(&means.sweep.plan.vary);
    let is_range = |it: &Variation| matches!(it, Variation::Range(..));
    let is_number = |column: usize| means.settings.iter().all(|it| it.row[column].is_number());
    let x = varied
        .clone()
        .filter(|it| is_number(it.0))
        .min_by_key(|it| !is_range(&it.1.1))
        .map(|it| it.0);
    let others = varied.filter(|it| Some(it.0) != x && !is_range(&it.1.1)).map(|it| it.0);
    let mut lines = Vec::<Line>::new();
    for (place, setting) in means.settings.iter().enumerate() {
        let name = name(means, setting, others.clone());
        let point = (
            x.and_then(|it| setting.row[it].as_f64()).unwrap_or(place as f64),
            setting.at_end[nth],
        );
        match lines.iter_mut().find(|it| it.name == name) {
            Some(line) => line.points.push(point),
            None => lines.push(Line { name, points: vec![point] }),
        }
    }
    lines.iter_mut().for_each(|it| it.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    (x.map_or("setting", |it| means.name(it)).into(), lines)
}

fn name(means: &Means, setting: &Setting, columns: impl Iterator<Item = usize>) -> String {
    Vec::from_iter(columns.map(|it| format!("{} = {}", means.name(it), setting.row[it]))).join(", ")
}
