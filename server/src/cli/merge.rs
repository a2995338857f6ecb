//! `throng merge`: one table from those of a sweep's shards.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::files::{Destination, Existing, Location};
use crate::sweep::{self, Merged};
use crate::{logs, memory};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  throng merge runs.csv runs.*-of-8.csv")]
pub struct Args {
    /// The CSV or Parquet file to write; it must not exist
    out: PathBuf,
    /// The tables of all the shards, in any order
    #[arg(required = true)]
    parts: Vec<PathBuf>,
}

pub fn main(Args { out, parts }: &Args) -> Result<ExitCode> {
    memory::guard();
    // Were OUT forgotten, this would be the first part.
    ensure!(!out.exists(), "{} exists; remove it, or name another file first", out.display());
    let destination = Destination::new(&Location::unconfined(out), sweep::KIND, Existing::Keep)?;
    let Merged { runs, is_plan_known } = sweep::merge(parts, &destination)?;
    if !is_plan_known {
        logs::note(format!(
            "no part has its .progress file beside it, so check that the plan had {runs} runs"
        ));
    }
    writeln!(io::stdout(), "{runs} runs are in {}", out.display())?;
    Ok(ExitCode::SUCCESS)
}
