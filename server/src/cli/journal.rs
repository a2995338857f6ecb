//! `throng journal`: the changes that a journal has, as JSON lines.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use throng_engine::internal::{Cells, with_cells};

use crate::journal::{Body, Change, Folder, Pace, Reader, Record};
use crate::json::UntypedMap;
use crate::protocol::Dialect;
use crate::{logs, memory};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  throng journal journal | jq 'select(.method == \"entities.despawn\")'"
)]
pub struct Args {
    /// The folder of `serve --journal`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    memory::guard();
    let (folder, mut output) =
        (Folder { path: args.folder.clone() }, BufWriter::new(io::stdout().lock()));
    let (segments, mut last_pace) = (folder.segments()?, None);
    ensure!(!segments.is_empty(), "{} has no journal", args.folder.display());
    for segment in segments {
        let mut reader = match Reader::open(&folder.segment(segment)) {
            Err(refusal) if !folder.segment(segment).exists() => {
                logs::warn(refusal.at("the instance has just dropped its oldest changes"));
                continue;
            }
            reader => reader?,
        };
        while let Some(Record { tick, time, connection, body }) = reader.next_record()? {
            let calls = match body {
                Body::Edit(change) => vec![call(&change)?],
                Body::Loaded(change) => {
                    let name =
                        folder.checkpoint(segment).file_name().map(|it| it.display().to_string());
                    vec![
                        call(&change)?
                            .into_iter()
                            .chain([("checkpoint".into(), json!(name))])
                            .collect(),
                    ]
                }
                Body::Begin(begin) => clock_calls(last_pace.replace(begin.pace), begin.pace),
                Body::Pace(pace) => clock_calls(last_pace.replace(pace), pace),
                Body::Reached(_) => Vec::new(),
            };
            for call in calls {
                let time = humantime::format_rfc3339_micros(time).to_string();
                let start = [
                    ("tick", json!(tick)),
                    ("time", json!(time)),
                    ("connection", json!(connection)),
                ];
                writeln!(
                    output,
                    "{}",
                    Value::from_iter(
                        start.map(|it| (it.0.to_owned(), it.1)).into_iter().chain(call)
                    )
                )?;
            }
        }
    }
    output.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn call(change: &Change) -> Result<Map<String, Value>> {
    if change.dialect == Dialect::Robosim {
        let UntypedMap(mut params) = rmp_serde::from_slice(&change.bytes)?;
        return Ok(members(params.shift_remove("cmd").unwrap_or_default(), params.into()));
    }
    let (arrays, text) = change.parts();
    let UntypedMap(mut call) = serde_json::from_slice(text)?;
    let lists = Vec::from_iter(
        arrays.into_iter().map(|cells| with_cells!(cells, list => Value::from(list))),
    );
    call.extend((!lists.is_empty()).then(|| ("arrays".into(), lists.into())));
    Ok(call)
}

/// What would have done it. A fault and a program's `stop()` pause the clock too.
fn clock_calls(before: Option<Pace>, now: Pace) -> Vec<Map<String, Value>> {
    let Some(before) = before else { return Vec::new() };
    let speed = now.speed.map_or(json!("max"), Value::from);
    let pause = (now.paused != before.paused)
        .then(|| members(json!(if now.paused { "sim.pause" } else { "sim.resume" }), json!({})));
    pause
        .into_iter()
        .chain(
            (now.speed != before.speed)
                .then(|| members(json!("sim.speed"), json!({"speed": speed}))),
        )
        .collect()
}

fn members(method: Value, params: Value) -> Map<String, Value> {
    Map::from_iter([("method".into(), method), ("params".into(), params)])
}
