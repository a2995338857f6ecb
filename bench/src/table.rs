//! Figures that are not a ratio of two.

use crate::comparison::figure;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Named rows of numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// How it was measured.
    pub method: String,
    /// For the rows' names, and then for each number.
    pub headings: Vec<String>,
    /// Each row's name and numbers.
    pub rows: Vec<(String, Vec<f64>)>,
    /// How to draw it, if at all.
    pub chart: Option<Chart>,
}

/// A picture of a [`Table`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chart {
    /// The first two columns against the rows' names, which are counts, on logarithmic axes.
    Scaling,
    /// The first two columns, as a pair of bars for each row.
    Bars,
}

impl Table {
    /// With no rows and no chart.
    pub fn new(title: &str, method: impl Into<String>, headings: &[&str]) -> Self {
        let headings = headings.iter().map(|it| (*it).into()).collect();
        Self { title: title.into(), method: method.into(), headings, rows: Vec::new(), chart: None }
    }
}

/// As Markdown.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| {} |\n|---|{}",
            self.headings.join(" | "),
            "--:|".repeat(self.headings.len() - 1)
        )?;
        self.rows.iter().try_for_each(|(name, numbers)| {
            writeln!(
                f,
                "| {name} | {} |",
                numbers.iter().map(|it| figure(*it)).collect::<Vec<_>>().join(" | ")
            )
        })
    }
}
