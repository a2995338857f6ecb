//! The records of a segment, and their bytes.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::change::Change;
use crate::protocol::Dialect;

/// How a segment starts. It has the format's version.
pub const MAGIC: &[u8] = b"throng journal 1\n";
/// The length of the rest, and its CRC-32.
pub const FRAME_BYTES: usize = 8;
/// With the tick, the time, the connection and the kind.
pub const HEADER_BYTES: usize = FRAME_BYTES + 25;
const NO_CONNECTION: u64 = u64::MAX;

pub struct Record<C = Change> {
    /// How many ticks had run.
    pub tick: u64,
    pub time: SystemTime,
    pub connection: Option<u64>,
    pub body: Body<C>,
}

pub enum Body<C = Change> {
    /// The first of each segment.
    Begin(Begin),
    /// A change that is made again by running it.
    Edit(C),
    /// The change whose outcome is this segment's checkpoint.
    Loaded(C),
    Pace(Pace),
    /// The world has come this far, and perhaps had this hash.
    Reached(Option<u64>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Begin {
    pub release: String,
    pub hash: u64,
    pub epoch: u64,
    pub pace: Pace,
    /// Whether its world is the one that the segment before it ends with.
    pub follows: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub paused: bool,
    /// Without one, as fast as it goes.
    pub speed: Option<f64>,
    /// Whether the last tick has failed.
    #[serde(default)]
    pub faulted: bool,
}

impl Record<&Change> {
    pub fn write(&self, output: &mut Vec<u8>) {
        let (start, micros) =
            (output.len(), self.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros());
        output.extend([0; FRAME_BYTES]);
        for number in [self.tick, micros as u64, self.connection.unwrap_or(NO_CONNECTION)] {
            output.extend(number.to_le_bytes());
        }
        let mut add = |kind: u8, bytes: &[u8]| {
            output.push(kind);
            output.extend_from_slice(bytes);
        };
        let is_native = |change: &Change| change.dialect == Dialect::Native;
        match &self.body {
            Body::Begin(begin) => add(b'B', &serde_json::to_vec(begin).unwrap_or_default()),
            Body::Edit(change) => add(if is_native(change) { b'E' } else { b'e' }, &change.bytes),
            Body::Loaded(change) => add(if is_native(change) { b'L' } else { b'l' }, &change.bytes),
            Body::Pace(pace) => add(b'P', &serde_json::to_vec(pace).unwrap_or_default()),
            Body::Reached(Some(hash)) => add(b'R', &hash.to_le_bytes()),
            Body::Reached(None) => add(b'R', &[]),
        }
        let (frame, rest) = output[start..].split_at_mut(FRAME_BYTES);
        frame[..4].copy_from_slice(&(rest.len() as u32).to_le_bytes());
        frame[4..].copy_from_slice(&crc32fast::hash(rest).to_le_bytes());
    }
}

impl Record {
    /// That of the whole record which starts with these bytes.
    pub fn length(start: &[u8]) -> Option<usize> {
        Some(FRAME_BYTES + u32::from_le_bytes(*start.first_chunk()?) as usize)
    }

    /// `None` unless `bytes` start with a whole one.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let (header, body) = bytes.get(..Self::length(bytes)?)?.split_at_checked(HEADER_BYTES)?;
        let checked = &bytes[FRAME_BYTES..HEADER_BYTES + body.len()];
        if header[4..FRAME_BYTES] != crc32fast::hash(checked).to_le_bytes() {
            return None;
        }
        let (&[tick, micros, connection], &[kind]) = header[FRAME_BYTES..].as_chunks() else {
            return None;
        };
        let [tick, micros, connection] = [tick, micros, connection].map(u64::from_le_bytes);
        let dialect = if kind.is_ascii_uppercase() { Dialect::Native } else { Dialect::Robosim };
        let body = match kind {
            b'B' => Body::Begin(serde_json::from_slice(body).ok()?),
            b'E' | b'e' => Body::Edit(Change { dialect, bytes: body.into() }),
            b'L' | b'l' => Body::Loaded(Change { dialect, bytes: body.into() }),
            b'P' => Body::Pace(serde_json::from_slice(body).ok()?),
            b'R' => Body::Reached(body.try_into().ok().map(u64::from_le_bytes)),
            _ => return None,
        };
        /// A date has four digits for its year.
        const MICROS_MAX: u64 = 250_000_000_000_000_000;
        let time = UNIX_EPOCH + Duration::from_micros(micros.min(MICROS_MAX));
        Some(Self {
            tick,
            time,
            connection: Some(connection).filter(|it| *it != NO_CONNECTION),
            body,
        })
    }
}
