//! The programs in the manual run, and print what it says.

use std::fs;

use throng_language::{builtin_functions, description};

use crate::support::*;

const TICKS: usize = 2;

/// A `kj` block, and the `text` block that follows it at once, if one does.
pub struct Example {
    pub source: String,
    printed: Option<String>,
}

pub fn examples() -> Vec<Example> {
    let pages = ["README.md", "docs/language.md", "docs/tutorial.md"];
    let pages = pages.map(|it| fs::read_to_string(repository().join(it)).unwrap()).concat()
        + &description();
    let blocks = pages.split("```kj\n").skip(1).map(|rest| {
        let (source, rest) = rest.split_once("```").unwrap();
        let printed =
            rest.trim_start().strip_prefix("```text\n").and_then(|it| it.split("```").next());
        Example { source: source.into(), printed: printed.map(String::from) }
    });
    blocks.collect()
}

#[test]
fn every_example_runs_and_prints_what_is_shown() {
    assert!(examples().len() > 10);
    for Example { source, printed } in examples() {
        let found = output(&source, TICKS);
        printed.inspect(|it| assert_eq!(found, Vec::from_iter(it.lines()).join("|"), "{source}"));
    }
}

/// `THRONG_UPDATE=1` rewrites it.
#[test]
fn the_generated_table_of_functions_is_current() {
    const HEAD: &str = "| Function | What it does |\n|---|---|\n";
    let path = repository().join("docs/language.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(HEAD).unwrap();
    let after = String::from_iter(rest.split_inclusive('\n').skip_while(|it| it.starts_with('|')));
    let rows = String::from_iter(
        builtin_functions().map(|(usage, about)| format!("| `{usage}` | {about} |\n")),
    );
    let current = [before, HEAD, &rows, &after].concat();
    if std::env::var_os("THRONG_UPDATE").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), current);
}
