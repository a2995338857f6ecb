//! `throng check`: compiles a program, and runs none of it.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::files::{Location, program};
use crate::memory;

const EXAMPLES: &str = "Examples:
  throng check models/kettle.kj
  throng check models/kettle.kj --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The program, whose name ends in .kj
    file: PathBuf,
    /// Print {"ok", "diagnostics"} as one JSON line
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    memory::guard();
    let refusal = program::compile(&Location::unconfined(&args.file)).err();
    let line = match &refusal {
        None if args.json => json!({"ok": true, "diagnostics": []}).to_string(),
        None => format!("{} has no errors", args.file.display()),
        Some(it) if args.json => {
            json!({"ok": false, "error": it.message, "diagnostics": it.diagnostics}).to_string()
        }
        Some(refusal) => return Err(refusal.clone().into()),
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(if refusal.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
