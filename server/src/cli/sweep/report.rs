//! What a sweep prints at its end.

use std::path::Path;

use super::means::{Estimates, Means};
use crate::sweep::Estimate;

const SETTINGS_SHOWN_MAX: usize = 50;

pub fn text(means: &Means, table: &Path) -> String {
    let (varied, settings) = (means.sweep.varied_columns(), &means.settings);
    let line = |start: Vec<String>, estimates: &Estimates| {
        Vec::from_iter(start.into_iter().chain(estimates.iter().map(shown)))
    };
    let names = varied.clone().chain(means.columns.iter().copied());
    let mut lines = vec![Vec::from_iter(names.map(|it| means.name(it).escape_debug().to_string()))];
    let is_short = settings.len() <= SETTINGS_SHOWN_MAX;
    for setting in settings.iter().filter(|_| is_short) {
        let values = setting.row[varied.clone()].iter().map(ToString::to_string);
        lines.push(line(values.collect(), &setting.at_end));
    }
    lines.extend((!is_short).then(|| line(vec!["any".into(); varied.len()], &means.all)));
    let widths = Vec::from_iter(
        (0..lines[0].len())
            .map(|nth| lines.iter().map(|it| it[nth].chars().count()).max().unwrap_or(0)),
    );
    let mut text = String::new();
    for line in lines {
        let cells = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}"));
        text += &(Vec::from_iter(cells).join("  ") + "\n");
    }
    let (runs, table) = (means.runs, table.display());
    text += &format!(
        "These are means at the end of a run, with 95% intervals. All {runs} runs are in {table}.\n"
    );
    if let Some((run, error)) = &means.first_failure {
        let (failures, error) = (means.failures, error.replace(char::is_control, " "));
        text += &format!(
            "{failures} of them failed, and are in no mean. The first was run {run}: {error}\n"
        );
    }
    text
}

/// With the digits that its interval warrants.
fn shown(estimate: &Estimate) -> String {
    match estimate.margin() {
        _ if estimate.count == 0 => "-".into(),
        Some(margin) if margin > 0.0 => {
            let decimals = (1.0 - margin.log10().floor()).max(0.0) as usize;
            format!("{:.decimals$} ± {margin:.decimals$}", estimate.mean)
        }
        Some(_) => format!("{} ± 0", estimate.mean),
        None => estimate.mean.to_string(),
    }
}
