//! Replies, and their encoding in either dialect.

use std::io::{self, Write};
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use smallbox::{SmallBox, smallbox};
use throng_engine::internal::{Cells, PrintedJson, excerpt};
use throng_engine::memory;

use super::arrays::write_array;
use super::{REQUEST_BYTES_MAX, RequestId, write_robosim_frame};
use crate::json::UntypedMap;
use crate::refusal::{Code, Refusal, unless_it_panics};

/// Output this short is written even when memory is short. Any refusal fits, with any id.
const UNCLAIMED_BYTES_MAX: usize = REQUEST_BYTES_MAX + (1 << 20);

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

impl ReplyTo {
    /// The request's id, cut short if it is long.
    pub fn shown_id(&self) -> Value {
        match self {
            Self::Native(RequestId::Counter(counter)) => (*counter).into(),
            Self::Native(RequestId::Verbatim(text)) => excerpt(text.trim_matches('"')).into(),
            Self::Native(RequestId::Null) | Self::Robosim => Value::Null,
        }
    }
}

pub enum Reply {
    Result(Payload),
    StreamResult(StreamId, Payload),
    Refused(Refusal),
    StreamRefused(StreamId, Refusal),
}

/// A result of any type, not yet encoded.
pub struct Payload {
    result: SmallBox<dyn Encode, Encoded>,
    beside: Option<Box<Beside>>,
    /// After which a change took effect.
    tick: Option<u64>,
}

/// What a result has that JSON cannot carry.
enum Beside {
    Robosim(Binary),
    Arrays(Vec<Cells>),
}

/// A further member of a result, which only MessagePack can carry.
pub struct Binary {
    pub key: &'static str,
    pub bytes: Vec<u8>,
}

impl Payload {
    pub fn new(result: impl Serialize + Send + 'static) -> Self {
        Self { result: smallbox!(result), beside: None, tick: None }
    }

    pub fn printed(PrintedJson(text): PrintedJson) -> Self {
        Self { result: smallbox!(Encoded(text)), beside: None, tick: None }
    }

    pub fn with_binary(self, binary: Binary) -> Self {
        Self { beside: Some(Beside::Robosim(binary).into()), ..self }
    }

    pub fn with_arrays(self, arrays: Vec<Cells>) -> Self {
        Self { beside: Some(Beside::Arrays(arrays).into()), ..self }
    }

    /// Its JSON and its arrays, for a caller in this process.
    pub fn into_parts(self) -> io::Result<(Vec<u8>, Vec<Cells>)> {
        let mut json = Vec::new();
        encode_within(&self, &mut json, usize::MAX)?;
        Ok((
            json,
            if let Some(Beside::Arrays(arrays)) = self.beside.map(|it| *it) {
                arrays
            } else {
                Vec::new()
            },
        ))
    }
}

impl From<Result<Payload, Refusal>> for Reply {
    fn from(outcome: Result<Payload, Refusal>) -> Self {
        outcome.map_or_else(Self::Refused, Self::Result)
    }
}

impl Reply {
    /// For the reply to a change.
    #[inline]
    pub fn note_tick(&mut self, tick: u64) {
        if let Self::Result(payload) = self {
            payload.tick = Some(tick);
        }
    }

    pub fn refusal_code(&self) -> Option<Code> {
        match self {
            Self::Refused(refusal) | Self::StreamRefused(_, refusal) => Some(refusal.code),
            Self::Result(_) | Self::StreamResult(..) => None,
        }
    }

    /// Appends the reply to `output`, or a refusal in its place if it cannot be encoded.
    pub fn encode(&self, to: &ReplyTo, output: &mut Vec<u8>) {
        if let Err(refusal) = self.try_encode(to, output, usize::MAX) {
            // On its own, so that it is too short to be refused in its turn.
            let mut line = Vec::new();
            Self::Refused(refusal).try_encode(to, &mut line, usize::MAX).ok();
            output.append(&mut line);
        }
    }

    /// Appends the reply if it takes at most about `bytes_max`; else leaves `output` as it was.
    pub fn try_encode(
        &self,
        to: &ReplyTo,
        output: &mut Vec<u8>,
        bytes_max: usize,
    ) -> Result<(), Refusal> {
        let start = output.len();
        let mut capped = Capped { output, length_max: start.saturating_add(bytes_max) };
        let written = unless_it_panics(|| {
            let written = match to {
                ReplyTo::Native(id) => self.write_line(id, &mut capped),
                ReplyTo::Robosim => self.write_frame(&mut capped),
            };
            written.map_err(|error| Refusal::limit(format!("the result cannot be sent: {error}")))
        });
        written.inspect_err(|_| output.truncate(start))
    }

    fn write_line(&self, id: &RequestId, line: &mut Capped) -> io::Result<()> {
        if let Self::Result(Payload { beside: Some(beside), .. }) = self
            && let Beside::Arrays(arrays) = &**beside
        {
            arrays.iter().try_for_each(|cells| write_array(cells, line))?;
        }
        line.write_all(br#"{"id":"#)?;
        match id {
            RequestId::Null => line.write_all(b"null")?,
            RequestId::Counter(counter) => counter.encode(line)?,
            RequestId::Verbatim(text) => line.write_all(text.as_bytes())?,
        }
        if let Self::StreamResult(StreamId(stream), _) | Self::StreamRefused(StreamId(stream), _) =
            self
        {
            write!(line, r#","stream":{stream}"#)?;
        }
        match self {
            Self::Result(result) | Self::StreamResult(_, result) => {
                line.write_all(br#","result":"#)?;
                result.result.encode(line)?;
                if let Some(tick) = result.tick {
                    line.write_all(br#","tick":"#)?;
                    tick.encode(line)?;
                }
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
        let binary = match self {
            Self::Result(payload) | Self::StreamResult(_, payload) => {
                payload.result.encode(frame)?;
                if let Some(Beside::Robosim(binary)) = payload.beside.as_deref() {
                    Some(binary)
                } else {
                    None
                }
            }
            Self::Refused(refusal) | Self::StreamRefused(_, refusal) => {
                refusal.encode(frame).map(|()| None)?
            }
        };
        let UntypedMap(mut members) = serde_json::from_slice(&frame.output[start..])?;
        let now = humantime::format_rfc3339_micros(SystemTime::now());
        members.insert("timestamp".into(), now.to_string().into());
        frame.output.truncate(start);
        write_robosim_frame(&FrameBody { members, binary }, frame.output);
        Ok(())
    }
}

struct FrameBody<'a> {
    members: Map<String, Value>,
    binary: Option<&'a Binary>,
}

impl Serialize for FrameBody<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let len = self.members.len() + usize::from(self.binary.is_some());
        let mut map = serializer.serialize_map(Some(len))?;
        self.members.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        if let Some(Binary { key, bytes }) = self.binary {
            map.serialize_entry(key, serde_bytes::Bytes::new(bytes))?;
        }
        map.end()
    }
}

/// Appends `result` as JSON, unless that would make `output` longer than `length_max`.
pub fn encode_within(result: &Payload, output: &mut Vec<u8>, length_max: usize) -> io::Result<()> {
    result.result.encode(&mut Capped { output, length_max })
}

trait Encode: Send {
    fn encode(&self, output: &mut Capped) -> io::Result<()>;
}

impl<T: Serialize + Send> Encode for T {
    fn encode(&self, output: &mut Capped) -> io::Result<()> {
        Ok(serde_json::to_writer(output, self)?)
    }
}

struct Encoded(Vec<u8>);

impl Encode for Encoded {
    fn encode(&self, output: &mut Capped) -> io::Result<()> {
        output.write_all(&self.0)
    }
}

struct Capped<'a> {
    output: &'a mut Vec<u8>,
    length_max: usize,
}

impl Capped<'_> {
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, bytes: usize) -> io::Result<()> {
        match self.output.len() + bytes {
            length if length > self.length_max => Err(io::ErrorKind::StorageFull.into()),
            length if length > UNCLAIMED_BYTES_MAX => {
                memory::reserve(self.output, bytes).map_err(io::Error::other)
            }
            _ => Ok(()),
        }
    }
}

impl Write for Capped<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    /// Most writes are a byte or a few, so this is kept small enough to be inlined.
    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.output.len() + bytes.len() > self.length_max.min(self.output.capacity()) {
            self.make_room(bytes.len())?;
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_panics_as_it_is_written_becomes_a_refusal() {
        struct Panics;
        impl Serialize for Panics {
            fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
                panic!("on purpose")
            }
        }
        let mut output = Vec::from("earlier\n");
        let to = ReplyTo::Native(RequestId::Counter(7));
        Reply::Result(Payload::new((1, Panics))).encode(&to, &mut output);
        let refusal = r#"{"id":7,"error":"the request panicked; see logs.get","code":"fault"}"#;
        assert_eq!(String::from_utf8(output).unwrap(), format!("earlier\n{refusal}\n"));
    }
}
