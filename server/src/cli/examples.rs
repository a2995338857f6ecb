//! `throng examples`: the programs that are built in.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use throng_language::EXAMPLES;

use crate::refusal::unknown;

const USAGE: &str = "Examples:
  throng examples
  throng examples kettle > mine.kj";

#[derive(clap::Args)]
#[command(after_help = USAGE)]
pub struct Args {
    /// The one to print [default: list them all]
    name: Option<String>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let names = EXAMPLES.iter().map(|it| it.name);
    let text = match args.name.as_deref().map(|it| it.trim_end_matches(".kj")) {
        Some(name) => {
            let example = EXAMPLES.iter().find(|it| it.name == name);
            example.with_context(|| unknown("example", name, names))?.source.to_owned()
        }
        None => {
            let width = names.map(str::len).max().unwrap_or(0);
            EXAMPLES.iter().map(|it| format!("{:width$}  {}\n", it.name, it.about())).collect()
        }
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
