//! `throng replay`: a journal's run, again.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use throng_engine::{Catalog, World};

use super::values::count;
use super::world_flags::Threads;
use crate::files::{Destination, Existing, Location, save};
use crate::journal::Folder;
use crate::memory;
use crate::replay::{Checkpoint, Replay, Replayed};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  throng replay journal --to 3600 --save then.throng")]
pub struct Args {
    /// The folder of `serve --journal`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Stop at this tick, after its changes
    #[arg(long, value_name = "TICK", value_parser = count)]
    to: Option<usize>,
    /// Save the world here afterwards; replaces only a save
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    /// Print the report as one JSON line
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args, catalog: Arc<Catalog>) -> Result<ExitCode> {
    memory::guard();
    let destination = args
        .save
        .as_ref()
        .map(|it| Destination::new(&Location::unconfined(it), save::KIND, Existing::Replace));
    let destination = destination.transpose().context("--save")?;
    let (folder, to) = (&Folder { path: args.folder.clone() }, args.to.map(|it| it as u64));
    if let Some((file, folder)) = destination.as_ref().zip(args.folder.canonicalize().ok()) {
        ensure!(
            !file.path().starts_with(folder),
            "--save: a journal's folder is for its own files"
        );
    }
    args.threads.pool()?.install(|| {
        let replayed = Replay { folder, catalog, max_entities: World::ENTITIES_MAX, to }.run(Checkpoint::Oldest)?;
        let Replayed { mut world, first_tick, changes, hashes, difference, .. } =
            replayed.with_context(|| format!("{} has no journal", args.folder.display()))?;
        let (tick, hash) = (world.tick(), format!("{:016x}", world.hash()));
        if let Some(to) = to.filter(|it| *it != tick && difference.is_none()) {
            bail!("the journal is never at tick {to}; it starts at {first_tick}, and ends at {tick}");
        }
        if let Some(destination) = &destination {
            save::write(destination, &save::snapshot(&mut world)?).context("--save")?;
        }
        let report = match args.json {
            true => json!({"first_tick": first_tick, "tick": tick, "entities": world.len(), "hash": hash,
                "changes": changes, "hashes": hashes, "difference": difference}).to_string(),
            false => format!("ran      from tick {first_tick} to {tick}\nchanges  {changes}\nchecked  {hashes} of its hashes\nhash     {hash}"),
        };
        let printed = writeln!(io::stdout(), "{report}");
        difference.map_or(Ok(printed.map(|()| ExitCode::SUCCESS)?), |it| bail!("{it}"))
    })
}
