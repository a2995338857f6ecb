//! `throng ctl`: one request from the arguments, or many from standard input.
//!
//! One thread sends each request as soon as it is read, another receives, and this one prints.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};

use super::client::{Answer, Client, InstanceChoice, silence, split_command};
use super::failure;
use super::values::seconds;
use crate::json::Raw;
use crate::protocol::StreamId;
use crate::refusal::Refusal;
use crate::registry::Entry;

const EXAMPLES: &str = r#"Examples:
  throng ctl methods
  throng ctl entities.stats '{"fields": "Unit.hp", "where": "Unit.team == Red"}'
  throng ctl entities.stats '{"fields": "Unit.hp", "when": "Unit.hp.mean < 50"}'
  throng ctl --instance corral --timeout 5 < requests.txt"#;

/// After so long with no reply, the instance has as long again to show that it is alive.
const PING_TIME: Duration = Duration::from_secs(4);
/// With more, the instance sees a slow reader of our output later.
const QUEUED_EVENTS_MAX: usize = 64;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Such as `info`; `methods` lists them. Without one, each `METHOD [JSON]` line of stdin is sent
    method: Option<String>,
    /// The method's params
    json: Option<String>,
    /// Give up after waiting this long for the next result [default: wait while the instance is alive]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    instance: InstanceChoice,
}

/// Of standard input, counted from 1. The arguments' request has none.
type Line = Option<usize>;

/// The stream that a request stops. That then sends no last line.
type Stops = Option<StreamId>;

enum Event {
    /// A request is about to be sent, or is not fit to be.
    Read(Line, Result<Stops>),
    InputEnded,
    Received(Answer),
    Broke(Error),
}

#[derive(Default)]
struct Printer {
    /// Oldest first. One that was not sent waits here too, so that errors keep their order.
    awaited: VecDeque<(Line, Result<Stops>)>,
    streams: Vec<(StreamId, Line)>,
    has_input_ended: bool,
    has_failed: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let entry = Arc::new(args.instance.find()?);
    let (events, inbox) = mpsc::sync_channel(QUEUED_EVENTS_MAX);
    let mut sender = Sender { entry: entry.clone(), client: None, events };
    let only = args.method.clone().map(|method| (method, args.json.clone()));
    thread::Builder::new().name("send".into()).spawn(move || {
        let sent = match only {
            Some((method, json)) => sender.send(None, &method, json.as_deref()),
            None => sender.send_input(),
        };
        sender.events.send(sent.map_or_else(Event::Broke, |()| Event::InputEnded)).ok();
    })?;
    Printer::default().run(&inbox, &entry, args.timeout)
}

/// Connects on first use, since an instance waits only briefly for a connection's first request.
struct Sender {
    entry: Arc<Entry>,
    client: Option<Client>,
    events: SyncSender<Event>,
}

impl Sender {
    fn send_input(&mut self) -> Result<()> {
        for (number, line) in (1..).zip(io::stdin().lines()) {
            match line.context("cannot read stdin") {
                Ok(line) => split_command(&line)
                    .map_or(Ok(()), |(method, json)| self.send(Some(number), method, json))?,
                Err(error) => {
                    self.events.send(Event::Read(Some(number), Err(error))).ok();
                    break;
                }
            }
        }
        Ok(())
    }

    fn send(&mut self, line: Line, method: &str, json: Option<&str>) -> Result<()> {
        let params = json.unwrap_or("null");
        let stops = |params: Raw| params.get("stream").filter(|_| method == "stream.stop")?.read();
        let checked = Raw::new(params.as_bytes()).map(stops).context("the params are not JSON");
        let is_fit = checked.is_ok();
        self.events.send(Event::Read(line, checked)).ok();
        if is_fit {
            // If the connection has broken, the receiver says so, after the replies that did come.
            self.client()?.send(method, params).ok();
        }
        Ok(())
    }

    fn client(&mut self) -> Result<&mut Client> {
        let client = match self.client.take() {
            Some(client) => client,
            None => {
                let client = Client::connect(&self.entry, None)?;
                let (mut receiver, events) = (client.try_clone()?, self.events.clone());
                thread::Builder::new().name("receive".into()).spawn(move || {
                    loop {
                        match receiver.receive() {
                            Ok(answer) => _ = events.send(Event::Received(answer)),
                            Err(error) => return drop(events.send(Event::Broke(error))),
                        }
                    }
                })?;
                client
            }
        };
        Ok(self.client.insert(client))
    }
}

impl Printer {
    fn run(
        mut self,
        inbox: &Receiver<Event>,
        entry: &Entry,
        timeout: Option<Duration>,
    ) -> Result<ExitCode> {
        // A connection that ends, as after `game.quit`, is a failure only if more is wanted of it.
        let (mut broken, mut since) = (None, Instant::now());
        while !(self.has_input_ended && self.is_idle()) {
            if let Some(error) = broken.take_if(|_| !self.is_idle()) {
                return Err(error);
            }
            let patience = timeout.unwrap_or(PING_TIME).saturating_sub(since.elapsed());
            let event = if self.is_idle() {
                inbox.recv().map_err(RecvTimeoutError::from)
            } else {
                inbox.recv_timeout(patience)
            };
            let is_progress =
                self.is_idle() || !matches!(event, Ok(Event::Read(..) | Event::InputEnded));
            match (event, timeout) {
                (Ok(Event::Read(line, checked)), _) => self.awaited.push_back((line, checked)),
                (Ok(Event::InputEnded), _) => self.has_input_ended = true,
                (Ok(Event::Received(answer)), _) => self.print(answer)?,
                (Ok(Event::Broke(error)), _) => broken = Some(error),
                (Err(RecvTimeoutError::Disconnected), _) => {
                    return Err(broken.unwrap_or_else(|| anyhow!("the input broke off")));
                }
                (Err(RecvTimeoutError::Timeout), Some(timeout)) => return Err(silence(timeout)),
                (Err(RecvTimeoutError::Timeout), None) => check_alive(entry)?,
            }
            while let Some((line, Err(error))) = self.awaited.pop_front_if(|it| it.1.is_err()) {
                self.fail(line, error);
            }
            since = if is_progress { Instant::now() } else { since };
        }
        Ok(if self.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn is_idle(&self) -> bool {
        self.awaited.is_empty() && self.streams.is_empty()
    }

    fn print(&mut self, Answer { stream, outcome }: Answer) -> Result<()> {
        let line = match self.streams.iter().position(|it| Some(it.0) == stream) {
            Some(place) => self.streams.swap_remove(place).1,
            None => self.awaited.pop_front().and_then(|(line, stops)| {
                let stopped = stops.ok().flatten().filter(|_| outcome.is_ok());
                self.streams.retain(|it| Some(it.0) != stopped);
                line
            }),
        };
        let mut result = match outcome {
            Ok(result) => result,
            Err(refusal) => {
                self.fail(line, refusal.into());
                return Ok(());
            }
        };
        if let Some(stream) = stream {
            if Raw::new(result.as_bytes())?.get("done").is_none() {
                self.streams.push((stream, line));
            }
            // Or the results of several streams could not be told apart.
            line.inspect(|line| result.insert_str(result.len() - 1, &format!(r#","line":{line}"#)));
        }
        Ok(writeln!(io::stdout(), "{result}")?)
    }

    fn fail(&mut self, line: Line, error: Error) {
        failure::print(
            &line.into_iter().fold(error, |error, line| error.context(format!("line {line}"))),
        );
        self.has_failed = true;
    }
}

/// Any reply will do, even one that says that there are too many connections.
fn check_alive(entry: &Entry) -> Result<()> {
    match Client::connect(entry, Some(PING_TIME))?.ping() {
        Err(error) if !error.is::<Refusal>() => {
            Err(error.context("the instance seems to be stopped"))
        }
        _ => Ok(()),
    }
}
