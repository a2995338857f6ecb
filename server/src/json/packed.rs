//! Params that the engine reads for itself, once they have the right shape on the outside.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use throng_engine::internal::PackedJson;

pub struct PackedList(pub PackedJson);

pub struct PackedObject(pub PackedJson);

impl<'de> Deserialize<'de> for PackedList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(AnyList).map(Self)
    }
}

impl<'de> Deserialize<'de> for PackedObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AnyObject).map(Self)
    }
}

struct AnyList;

impl<'de> Visitor<'de> for AnyList {
    type Value = PackedJson;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<PackedJson, A::Error> {
        PackedJson::deserialize(SeqAccessDeserializer::new(items))
    }
}

struct AnyObject;

impl<'de> Visitor<'de> for AnyObject {
    type Value = PackedJson;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<PackedJson, A::Error> {
        PackedJson::deserialize(MapAccessDeserializer::new(members))
    }
}
