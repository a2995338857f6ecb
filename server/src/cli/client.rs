//! A blocking client of the native dialect, for the command-line tools.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::json::Raw;
use crate::protocol::StreamId;
use crate::refusal::Refusal;
use crate::registry::{self, Entry};

#[derive(clap::Args, Clone)]
pub struct InstanceChoice {
    /// Which instance, when several are running
    #[arg(long, value_name = "NAME|PID|PORT")]
    instance: Option<String>,
}

impl InstanceChoice {
    pub fn find(&self) -> Result<Entry> {
        registry::find(self.instance.as_deref())
    }
}

pub struct Client {
    stream: BufReader<TcpStream>,
    token: String,
}

/// One result, as the instance wrote it.
pub struct Answer {
    pub result: String,
    pub stream: Option<StreamId>,
}

impl Client {
    pub fn connect(entry: &Entry) -> Result<Self> {
        let listing = &entry.listing;
        let stream = entry
            .connect()
            .with_context(|| format!("cannot reach {} on port {}", listing.name, listing.port))?;
        Ok(Self { stream: BufReader::new(stream), token: entry.tokens.token.clone() })
    }

    pub fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T> {
        self.send(method, params)?;
        Ok(serde_json::from_str(&self.receive()??.result)?)
    }

    /// `params` must print as JSON.
    pub fn send(&mut self, method: &str, params: impl Display) -> Result<()> {
        let line = request_line(&self.token, None, method, params);
        self.stream.get_mut().write_all(&line).context("the instance closed the connection")
    }

    /// The outer error is the connection's, and the inner one the request's.
    pub fn receive(&mut self) -> Result<Result<Answer, Refusal>> {
        let mut text = String::new();
        self.stream.read_line(&mut text).context("the connection to the instance broke")?;
        ensure!(text.ends_with('\n'), "the instance closed the connection");
        read_reply(&text)
    }
}

/// The outer error is for a line that is no reply.
pub fn read_reply(text: &str) -> Result<Result<Answer, Refusal>> {
    let reply = Raw::new(text.as_bytes())?;
    let Some(result) = reply.get("result") else { return Ok(Err(serde_json::from_str(text)?)) };
    let result = str::from_utf8(result.bytes())?.into();
    Ok(Ok(Answer { result, stream: reply.get("stream").and_then(Raw::read) }))
}

/// A request, with its newline. Replies come in order, so every id is 1. With an `epoch`, it is
/// refused once that world has been replaced.
pub fn request_line(
    token: &str,
    epoch: Option<u64>,
    method: &str,
    params: impl Display,
) -> Vec<u8> {
    let (token, method) = (json!(token), json!(method));
    let epoch = epoch.map_or(String::new(), |epoch| format!(r#""epoch":{epoch},"#));
    let line = format!(r#"{{"id":1,"token":{token},{epoch}"method":{method},"params":{params}}}"#);
    let mut line = line.into_bytes();
    // Params that a user typed may span lines. In JSON, a raw newline is only ever white space.
    line.retain(|byte| *byte != b'\n');
    line.push(b'\n');
    line
}

/// The `NAME` and the `JSON`, if any, of a line of standard input. Blank lines and `#` comments
/// have neither.
pub fn split_command(line: &str) -> Option<(&str, Option<&str>)> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() || line.starts_with('#') {
        return None;
    }
    let end = line.find(|next: char| next.is_whitespace() || next == '{').unwrap_or(line.len());
    let (name, json) = line.split_at(end);
    Some((name, Some(json).filter(|json| !json.is_empty())))
}
