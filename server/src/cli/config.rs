//! `serve --config`: a TOML file whose keys are the flags.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches};
use toml::{Table, Value};

use crate::files::{Location, whole};
use crate::refusal::unknown;

const BYTES_MAX: u64 = 1 << 20;

/// The file as arguments of `command`, but for the flags that are `given` already.
pub fn arguments(
    path: &Path,
    command: &clap::Command,
    given: &ArgMatches,
) -> Result<Vec<OsString>> {
    let text = whole::read_text(&Location::unconfined(path), BYTES_MAX)?;
    let in_file = |error: anyhow::Error| error.context(path.display().to_string());
    let table: Table = text
        .parse()
        .map_err(|error: toml::de::Error| in_file(anyhow!("{}", error.to_string().trim_end())))?;
    let name = |flag: &'_ Arg| flag.get_long().unwrap_or(flag.get_id().as_str()).to_owned();
    let flags = Vec::from_iter(
        command.get_arguments().map(|it| (name(it), it)).filter(|it| it.0 != "config"),
    );
    let mut arguments = Vec::new();
    for (key, value) in &table {
        let wanted = key.to_lowercase().replace('_', "-");
        let Some((name, flag)) = flags.iter().find(|it| it.0 == wanted) else {
            return Err(in_file(anyhow!(unknown("key", key, flags.iter().map(|it| &*it.0)))));
        };
        if given.value_source(flag.get_id().as_str()) != Some(ValueSource::CommandLine) {
            arguments
                .extend(words(name, flag, value).map_err(|it| in_file(it.context(key.clone())))?);
        }
    }
    Ok(arguments.into_iter().map(Into::into).collect())
}

fn words(name: &str, flag: &Arg, value: &Value) -> Result<Vec<String>> {
    let values = match (flag.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_on)) => {
            return Ok(Vec::from_iter(is_on.then(|| format!("--{name}"))));
        }
        (ArgAction::SetTrue, _) => bail!("expected true or false"),
        (ArgAction::Append, Value::Array(items)) => items.iter().map(text).collect(),
        (ArgAction::Append, Value::Table(table)) => pairs("", table, name == "set")?,
        (_, Value::Array(items)) => vec![Vec::from_iter(items.iter().map(text)).join(",")],
        (_, Value::Table(_)) => bail!("expected one value"),
        _ => vec![text(value)],
    };
    let word = |value| if flag.is_positional() { value } else { format!("--{name}={value}") };
    Ok(values.into_iter().map(word).collect())
}

/// `PATH=VALUE` for each value at any depth.
fn pairs(start: &str, table: &Table, are_json: bool) -> Result<Vec<String>> {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => pairs(&format!("{start}{key}."), inner, are_json),
        _ if are_json => Ok(vec![format!("{start}{key}={}", serde_json::to_string(value)?)]),
        _ => Ok(vec![format!("{start}{key}={}", text(value))]),
    };
    Ok(table.iter().map(pair).collect::<Result<Vec<_>>>()?.concat())
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| serde_json::to_string(value).unwrap_or_default(), Into::into)
}
