//! The command line.

mod bench;
mod check;
mod client;
mod completions;
mod config;
mod ctl;
mod examples;
mod failure;
mod instances;
mod journal;
mod launch;
mod load;
mod mcp;
mod merge;
mod ncat;
mod recovery;
mod relay;
mod replay;
mod run;
mod serve;
mod signals;
mod summary;
mod sweep;
mod token_file;
mod values;
mod view;
mod world_flags;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, io};

use clap::{CommandFactory, Parser};
use throng_engine::Catalog;

const EXAMPLES: &str = "Examples:
  throng run swarm --count 250k --ticks 120
  throng serve boids --paused
  throng ctl entities.stats '{\"fields\": \"Transform.position\"}'";

/// Simulates millions of entities, and lets scripts query and steer them while they run.
#[derive(Parser)]
#[command(name = "throng", version, after_help = EXAMPLES)]
enum Command {
    /// Run a number of ticks as fast as possible, and print a summary
    Run(run::Args),
    /// Run in real time, with the control endpoint open
    Serve(Box<serve::Args>),
    /// Run a journal again, and check its hashes
    Replay(replay::Args),
    /// Print a journal's changes as JSON lines
    Journal(journal::Args),
    /// Run a world many times, with other settings and seeds, and write one table
    Sweep(Box<sweep::Args>),
    /// Join the tables of a sweep's shards
    Merge(merge::Args),
    /// Compile a program without running it, and print its errors
    Check(check::Args),
    /// List the example programs, or print one to start from
    Examples(examples::Args),
    /// Send requests to a running instance
    Ctl(ctl::Args),
    /// List the running instances
    Instances(instances::Args),
    /// Measure how many requests a running instance answers
    Load(load::Args),
    /// Time the stages of a world's tick, or compare two builds on it
    Bench(bench::Args),
    /// Serve the browser inspector of a running instance, and print its address
    View(view::Args),
    /// Offer the methods as tools to an MCP client, on stdin and stdout
    Mcp(mcp::Args),
    /// Send commands in the robosim dialect
    Ncat(ncat::Args),
    /// Print a script of tab completions for a shell
    Completions(completions::Args),
}

/// Runs the whole `throng` command line, with the components, systems and scenarios of `catalog`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     throng::main(throng::Catalog::builtin())
/// }
/// ```
pub fn main(catalog: Catalog) -> ExitCode {
    main_with(catalog, env::args_os().collect())
}

/// Adds the flags of its `--config`.
fn configured(args: serve::Args, arguments: &[OsString]) -> anyhow::Result<serve::Args> {
    let Some(path) = &args.config else { return Ok(args) };
    let (command, words) = (serve::Args::command(), &arguments[1..]);
    let added = config::arguments(path, &command, &command.clone().try_get_matches_from(words)?)?;
    serve::Args::try_parse_from([&words[..1], &added, &words[1..]].concat()).map_err(|error| {
        let message = error.to_string();
        let cause = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        anyhow::anyhow!("{}: {cause}", path.display())
    })
}

/// The same with other arguments. The first is what starts this program again.
pub fn main_with(catalog: Catalog, arguments: Vec<OsString>) -> ExitCode {
    let (catalog, command) = (Arc::new(catalog), Command::parse_from(&arguments));
    let outcome = catalog.check().map_err(anyhow::Error::from).and_then(|()| match command {
        Command::Run(args) => run::main(&args, catalog),
        Command::Serve(args) => serve::main(&configured(*args, &arguments)?, catalog),
        Command::Replay(args) => replay::main(&args, catalog),
        Command::Journal(args) => journal::main(&args),
        Command::Sweep(args) => sweep::main(&args, catalog),
        Command::Merge(args) => merge::main(&args),
        Command::Check(args) => check::main(&args),
        Command::Examples(args) => examples::main(&args),
        Command::Ctl(args) => ctl::main(&args),
        Command::Instances(args) => instances::main(&args),
        Command::Load(args) => load::main(&args),
        Command::Bench(args) => bench::main(&args, catalog, Path::new(&arguments[0])),
        Command::View(args) => view::main(&args),
        Command::Mcp(args) => mcp::main(&args),
        Command::Ncat(args) => ncat::main(&args),
        Command::Completions(args) => completions::main(&args, Command::command()),
    });
    outcome.unwrap_or_else(|error| match error.downcast_ref::<io::Error>() {
        // Our output went to a program such as `head`, which has all that it wanted.
        Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe && error.chain().len() == 1 => {
            ExitCode::SUCCESS
        }
        _ => {
            failure::print(&error);
            ExitCode::FAILURE
        }
    })
}
