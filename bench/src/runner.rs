//! Runs the rows that were asked for, prints what they find, and files it in a report.

use crate::report;
use crate::row::{ENDPOINT_ROWS, Finding, Mode, Row, refuse};
use crate::rows::ROWS;
use std::env;
use throng_engine::internal::unknown_name;

/// The `main` of a benchmark target. Arguments pick rows by name, `THRONG_BENCH=full` runs them in
/// full, and `THRONG_REPORT=NAME` files them in `perf-reports/NAME`.
pub fn main(rows: &[Row]) {
    let (flags, names): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|it| it.starts_with('-'));
    if let Some(name) = names.iter().find(|name| !is_row(name)) {
        refuse(&unknown_name("row", name, row_names()));
    }
    let mode = match env::var("THRONG_BENCH").as_deref() {
        // Without this flag, it is `cargo test` that runs the target.
        _ if !flags.iter().any(|it| it == "--bench") => Mode::Tiny,
        Ok("full") => Mode::Full,
        Ok("quick") | Err(_) => Mode::Quick,
        Ok(other) => panic!("THRONG_BENCH is \"quick\" or \"full\", not {other:?}"),
    };
    for row in
        rows.iter().filter(|row| names.is_empty() || names.iter().any(|name| name == row.name))
    {
        let findings = match (row.run)(mode) {
            Ok(findings) => findings,
            Err(why) => {
                println!("skipped {}: {why}\n", row.name);
                continue;
            }
        };
        for finding in &findings {
            match finding {
                Finding::Comparison(comparison) => println!("{comparison}"),
                Finding::Table(table) => println!("{}\n{table}", table.title),
            }
        }
        if let Ok(machine) = env::var("THRONG_REPORT") {
            report::file(&machine, row.name, mode, findings).expect("the report can be written");
        }
    }
}

/// Whether any target has a row of this name.
pub fn is_row(name: &str) -> bool {
    row_names().any(|it| it == name)
}

fn row_names<'a>() -> impl Iterator<Item = &'a str> {
    ROWS.iter().map(|it| it.name).chain(ENDPOINT_ROWS)
}
