//! `throng instances`: what is running.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;

use crate::registry::{self, Listing};

const EXAMPLES: &str = "Examples:
  throng instances
  throng instances --json | jq '.[].port'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let listings: Vec<Listing> = registry::live()?.into_iter().map(|entry| entry.listing).collect();
    let mut stdout = io::stdout();
    if args.json {
        writeln!(stdout, "{}", serde_json::to_string(&listings)?)?;
    } else if listings.is_empty() {
        eprintln!("no instance is running");
    } else {
        let width = listings.iter().map(|listing| listing.name.len()).fold(4, usize::max);
        writeln!(
            stdout,
            "{:width$}  {:>7}  {:>5}  {:>12}  DIRECTORY",
            "NAME", "PID", "PORT", "UP"
        )?;
        for Listing { name, pid, port, started, cwd, .. } in &listings {
            let seconds = UNIX_EPOCH.elapsed()?.as_secs().saturating_sub(*started);
            let up = humantime::format_duration(Duration::from_secs(seconds)).to_string();
            writeln!(stdout, "{name:width$}  {pid:>7}  {port:>5}  {up:>12}  {cwd}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
