//! Replies, and their encoding in either dialect.

use std::io::{self, Write};
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{RequestId, write_robosim_frame};
use crate::refusal::{Code, Refusal};

/// The number of a stream, from the `stream` key of its lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct StreamId(pub u64);

/// What a reply must say of its request.
#[derive(Clone, Debug)]
pub enum ReplyTo {
    Native(RequestId),
    Robosim,
}

pub enum Reply {
    Result(Payload),
    StreamResult(StreamId, Payload),
    Refused(Refusal),
    StreamRefused(StreamId, Refusal),
}

/// A result of any type, not yet encoded.
pub struct Payload(Box<dyn Encode>);

impl Payload {
    pub fn new(result: impl Serialize + Send + 'static) -> Self {
        Self(Box::new(result))
    }
}

impl From<Result<Payload, Refusal>> for Reply {
    fn from(outcome: Result<Payload, Refusal>) -> Self {
        outcome.map_or_else(Self::Refused, Self::Result)
    }
}

impl Reply {
    /// Appends the reply to `output`.
    pub fn encode(&self, to: &ReplyTo, output: &mut Vec<u8>) {
        if !self.try_encode(to, output, usize::MAX) {
            Self::Refused(Refusal::new(Code::Fault, "the result has no JSON form"))
                .encode(to, output);
        }
    }

    /// Appends the reply if it takes at most about `bytes_max`; else leaves `output` as it was.
    pub fn try_encode(&self, to: &ReplyTo, output: &mut Vec<u8>, bytes_max: usize) -> bool {
        let start = output.len();
        let mut capped = Capped { output, length_max: start.saturating_add(bytes_max) };
        let written = match to {
            ReplyTo::Native(id) => self.write_line(id, &mut capped),
            ReplyTo::Robosim => self.write_frame(&mut capped),
        };
        written.inspect_err(|_| output.truncate(start)).is_ok()
    }

    fn write_line(&self, id: &RequestId, line: &mut Capped) -> io::Result<()> {
        line.write_all(br#"{"id":"#)?;
        id.encode(line)?;
        if let Self::StreamResult(StreamId(stream), _) | Self::StreamRefused(StreamId(stream), _) =
            self
        {
            write!(line, r#","stream":{stream}"#)?;
        }
        match self {
            Self::Result(result) | Self::StreamResult(_, result) => {
                line.write_all(br#","result":"#)?;
                result.0.encode(line)?;
                line.write_all(b"}\n")
            }
            Self::Refused(refusal) | Self::StreamRefused(_, refusal) => {
                // The refusal's members join those of the reply: its `{` becomes a comma.
                let brace = line.output.len();
                refusal.encode(line)?;
                line.output[brace] = b',';
                line.write_all(b"\n")
            }
        }
    }

    /// Goes by way of JSON text, so that a stored 0.1 arrives as 0.1 and not as 0.10000000149.
    fn write_frame(&self, frame: &mut Capped) -> io::Result<()> {
        let start = frame.output.len();
        match self {
            Self::Result(result) | Self::StreamResult(_, result) => result.0.encode(frame)?,
            Self::Refused(refusal) | Self::StreamRefused(_, refusal) => refusal.encode(frame)?,
        }
        let mut members: Map<String, Value> = serde_json::from_slice(&frame.output[start..])?;
        let now = humantime::format_rfc3339_micros(SystemTime::now());
        members.insert("timestamp".into(), now.to_string().into());
        frame.output.truncate(start);
        write_robosim_frame(&members, frame.output);
        Ok(())
    }
}

/// Appends `result` as JSON, unless that would make `output` longer than `length_max`.
pub fn encode_within(result: &Payload, output: &mut Vec<u8>, length_max: usize) -> io::Result<()> {
    result.0.encode(&mut Capped { output, length_max })
}

trait Encode: Send {
    fn encode(&self, output: &mut Capped) -> io::Result<()>;
}

impl<T: Serialize + Send> Encode for T {
    fn encode(&self, output: &mut Capped) -> io::Result<()> {
        Ok(serde_json::to_writer(output, self)?)
    }
}

struct Capped<'a> {
    output: &'a mut Vec<u8>,
    length_max: usize,
}

impl Write for Capped<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.output.len() + bytes.len() > self.length_max {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
