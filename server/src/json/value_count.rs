//! How many values a message holds. That, and not its length, decides the memory that it takes
//! once decoded: 72 bytes a value.

use std::io::{self, Write};

use serde::Deserializer;
use serde_json::Value;
use serde_json::ser::Formatter;
use simd_json::Node;
use throng_engine::memory;

use crate::refusal::{Refusal, Result};

/// Enough to write a vector to each of a million entities.
const VALUES_MAX: usize = 1 << 23;
/// A list or an object starts with room for more than it holds.
const CONTAINER_VALUES: usize = 4;
/// A message this small is read even when memory is short, since it may be what frees some.
const UNCLAIMED_VALUES_MAX: usize = 1 << 14;

/// A count of values that is within the limit.
#[derive(Clone, Copy)]
pub struct ValueCount(usize);

impl ValueCount {
    pub fn of_tape(nodes: &[Node]) -> Result<Self> {
        let values = nodes.iter().map(|node| match node {
            Node::Array { .. } | Node::Object { .. } => CONTAINER_VALUES,
            Node::String(_) | Node::Static(_) => 1,
        });
        Self::checked(values.sum())
    }

    /// Counts up to the first mistake, which is left for the real reader to name.
    pub fn of<'de>(message: impl Deserializer<'de>) -> Result<Self> {
        let mut values = 1;
        let mut counter = serde_json::Serializer::with_formatter(io::sink(), Counter(&mut values));
        serde_transcode::transcode(message, &mut counter).ok();
        Self::checked(values)
    }

    fn checked(values: usize) -> Result<Self> {
        if values > VALUES_MAX {
            return Err(Refusal::limit(format!(
                "at most {VALUES_MAX} values fit, where a list or an object counts as {CONTAINER_VALUES}"
            )));
        }
        if values > UNCLAIMED_VALUES_MAX {
            memory::claim(values * size_of::<Value>())?;
        }
        Ok(Self(values))
    }

    /// What a text of this length counts for while it is held: its length, unless it is denser
    /// than four bytes a value.
    pub fn weight_bytes(self, text_bytes: usize) -> usize {
        text_bytes.max(4 * self.0)
    }
}

struct Counter<'a>(&'a mut usize);

impl Counter<'_> {
    fn add(&mut self, values: usize) -> io::Result<()> {
        *self.0 += values;
        Ok(())
    }
}

impl Formatter for Counter<'_> {
    fn begin_array<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.add(CONTAINER_VALUES - 1)
    }

    fn begin_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.add(CONTAINER_VALUES - 1)
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.add(1)
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.add(2)
    }
}
