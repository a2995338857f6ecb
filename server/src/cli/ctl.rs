//! `throng ctl`: one request from the arguments, or many from standard input.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::client::{Client, InstanceChoice, split_command};
use super::failure;
use crate::json::Raw;
use crate::registry::Entry;

const EXAMPLES: &str = r#"Examples:
  throng ctl methods
  throng ctl entities.stats '{"fields": "Unit.hp", "where": "Unit.team == Red"}'
  throng ctl --instance corral < requests.txt"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Such as `info`; `methods` lists them. Without one, each `METHOD [JSON]` line of stdin is sent
    method: Option<String>,
    /// The method's params
    json: Option<String>,
    #[command(flatten)]
    instance: InstanceChoice,
}

/// Connects on first use, since an instance waits only briefly for a connection's first request.
struct Session {
    entry: Entry,
    client: Option<Client>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let mut session = Session { entry: args.instance.find()?, client: None };
    if let Some(method) = &args.method {
        session.call(method, args.json.as_deref())??;
        return Ok(ExitCode::SUCCESS);
    }
    let mut status = ExitCode::SUCCESS;
    for (index, line) in io::stdin().lines().enumerate() {
        let line = line.context("cannot read stdin")?;
        if let Some((method, json)) = split_command(&line)
            && let Err(error) = session.call(method, json)?
        {
            failure::print(&error.context(format!("line {}", index + 1)));
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

impl Session {
    /// Prints each result. The outer error ends the session, and the inner one only this request.
    fn call(&mut self, method: &str, json: Option<&str>) -> Result<Result<()>> {
        #[derive(Deserialize)]
        struct Progress {
            #[serde(default)]
            done: bool,
        }
        let params = json.unwrap_or("null");
        if let Err(error) = Raw::new(params.as_bytes()) {
            return Ok(Err(error).context("the params are not JSON"));
        }
        let client = match &mut self.client {
            Some(client) => client,
            None => self.client.insert(Client::connect(&self.entry)?),
        };
        client.send(method, params)?;
        loop {
            let answer = match client.receive()? {
                Ok(answer) => answer,
                Err(refusal) => return Ok(Err(refusal.into())),
            };
            let result = &answer.result;
            writeln!(io::stdout(), "{result}")?;
            if answer.stream.is_none() || serde_json::from_str::<Progress>(result)?.done {
                return Ok(Ok(()));
            }
        }
    }
}
