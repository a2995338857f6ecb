//! A small JSON value that crosses threads without touching the heap.
//!
//! A `serde_json::Value` is an allocation for each key and list. Made on the I/O thread and freed
//! on the loop, those cost more than all the rest of a `component.set`.

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use smallvec::SmallVec;

use super::Untyped;

/// Enough for a named vector of six floats.
const INLINE_BYTES: usize = 72;

/// The value as MessagePack.
pub struct Packed(SmallVec<[u8; INLINE_BYTES]>);

impl Packed {
    pub fn unpack(&self) -> Value {
        rmp_serde::from_slice::<Untyped>(&self.0).expect("it was packed from JSON").0
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = SmallVec::new();
        let packing =
            serde_transcode::transcode(deserializer, &mut rmp_serde::Serializer::new(&mut bytes));
        packing.map(|()| Self(bytes)).map_err(serde::de::Error::custom)
    }
}
