//! A blocking client of the native dialect, for the command-line tools.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};

use super::token_file;
use crate::json::Raw;
use crate::methods;
use crate::protocol::StreamId;
use crate::refusal::Refusal;
use crate::registry::{self, Entry};

#[derive(clap::Args, Clone)]
pub struct InstanceChoice {
    /// Which instance, when several are running
    #[arg(long, value_name = "NAME|PID|PORT")]
    instance: Option<String>,
    /// Reach an instance here, as through a tunnel, and not by the registry
    #[arg(long, value_name = "HOST:PORT", requires = "token_file", conflicts_with = "instance")]
    address: Option<String>,
    /// Take the token from this file
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl InstanceChoice {
    pub fn find(&self) -> Result<Entry> {
        let Some(token) = self.token_file.as_deref().map(token_file::read).transpose()? else {
            return registry::find(self.instance.as_deref());
        };
        let address = match &self.address {
            // An instance listens on IPv4 alone, though `localhost` has both.
            Some(address) => address.to_socket_addrs().ok().and_then(|it| it.min_by_key(SocketAddr::is_ipv6)).with_context(|| format!("--address: expected a host and a port, such as 127.0.0.1:9300, got {address:?}"))?,
            None => registry::find(self.instance.as_deref())?.address(),
        };
        Ok(Entry::at(address, token))
    }
}

pub struct Client {
    stream: BufReader<TcpStream>,
    token: String,
    timeout: Option<Duration>,
}

/// One line from an instance.
pub struct Answer {
    pub stream: Option<StreamId>,
    /// A result is as the instance wrote it.
    pub outcome: Result<String, Refusal>,
}

impl Client {
    /// `timeout` bounds each wait for the instance.
    pub fn connect(entry: &Entry, timeout: Option<Duration>) -> Result<Self> {
        let listing = &entry.listing;
        let stream = entry
            .connect()
            .with_context(|| format!("cannot reach {} on port {}", listing.name, listing.port))?;
        stream.set_read_timeout(timeout)?;
        stream.set_write_timeout(timeout)?;
        Ok(Self { stream: BufReader::new(stream), token: entry.tokens.token.clone(), timeout })
    }

    /// Another end of the same connection, so that one thread can send while another receives.
    pub fn try_clone(&self) -> Result<Self> {
        let stream = BufReader::new(self.stream.get_ref().try_clone()?);
        Ok(Self { stream, token: self.token.clone(), ..*self })
    }

    /// Every reply so far must have been received.
    pub fn into_stream(self) -> TcpStream {
        self.stream.into_inner()
    }

    /// Sends what the instance answers even while a tick is stuck.
    pub fn ping(&mut self) -> Result<()> {
        self.call("logs.get", json!({"lines": 0})).map(|IgnoredAny| ())
    }

    pub fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T> {
        self.send(method, params)?;
        Ok(serde_json::from_str(&self.receive()?.outcome?)?)
    }

    /// `params` must print as JSON.
    pub fn send(&mut self, method: &str, params: impl Display) -> Result<()> {
        let line = request_line(&self.token, None, method, params);
        self.stream.get_mut().write_all(&line).map_err(|error| self.explain(error))
    }

    /// An error is the connection's.
    pub fn receive(&mut self) -> Result<Answer> {
        let mut text = String::new();
        self.stream.read_line(&mut text).map_err(|error| self.explain(error))?;
        ensure!(text.ends_with('\n'), "the instance closed the connection");
        read_reply(&text)
    }

    fn explain(&self, error: io::Error) -> anyhow::Error {
        match (error.kind(), self.timeout) {
            (ErrorKind::WouldBlock | ErrorKind::TimedOut, Some(timeout)) => silence(timeout),
            _ => anyhow!(error).context("the connection to the instance broke"),
        }
    }
}

pub fn silence(timeout: Duration) -> anyhow::Error {
    anyhow!("timed out: the instance did not answer within {} s", timeout.as_secs_f64())
}

/// An error is for a line that is no reply.
pub fn read_reply(text: &str) -> Result<Answer> {
    let reply = Raw::new(text.as_bytes())?;
    let outcome = match reply.get("result") {
        Some(result) => Ok(str::from_utf8(result.bytes())?.into()),
        None => Err(serde_json::from_str(text)?),
    };
    Ok(Answer { outcome, stream: reply.get("stream").and_then(Raw::read) })
}

/// The one of these params that asks for a stream, if any does.
pub fn stream_param(method: &str, params: &Map<String, Value>) -> Option<&'static str> {
    let can_stream = methods::table()
        .find(method)
        .is_ok_and(|it| it.params_schema()["properties"]["when"].is_object());
    ["every", "when"]
        .into_iter()
        .find(|name| can_stream && params.get(*name).is_some_and(|it| !it.is_null()))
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
