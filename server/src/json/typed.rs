//! A serde deserializer over the tape. Unlike simd-json's own, it gives errors a path, suggests
//! names, takes `3.0` for an integer, and refuses a number too large for an f32.

use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Expected, Unexpected, Visitor};
use simd_json::{Node, StaticNode};
use smallvec::SmallVec;

use super::{Items, Json, Members};
use crate::refusal::{Refusal, unknown};

/// Up to here an f64 holds every whole number.
const EXACT_INTEGER_MAX: f64 = (1u64 << 53) as f64;

impl<'de> de::Deserializer<'de> for Json<'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let nodes = &self.0[1..];
        match self.0[0] {
            Node::String(text) => visitor.visit_borrowed_str(text),
            Node::Static(StaticNode::Null) => visitor.visit_unit(),
            Node::Static(StaticNode::Bool(truth)) => visitor.visit_bool(truth),
            Node::Static(StaticNode::U64(number)) => visitor.visit_u64(number),
            Node::Static(StaticNode::I64(number)) => visit_integer(number, visitor),
            Node::Static(StaticNode::F64(number)) => match exact_integer(number) {
                Some(whole) => visit_integer(whole, visitor),
                None => visitor.visit_f64(number),
            },
            Node::Array { len, .. } => {
                let mut list = List { items: Items { nodes, left: len }, read: 0 };
                let value = visitor.visit_seq(&mut list)?;
                if list.read < len {
                    return Err(Mismatch::new(format!(
                        "expected {} items, found {len}",
                        list.read
                    )));
                }
                Ok(value)
            }
            Node::Object { len, .. } => {
                let members = Members(Items { nodes, left: 2 * len });
                if let Some(key) = repeated_key(&members) {
                    return Err(Mismatch::given_twice(key));
                }
                visitor.visit_map(Object { members, current: ("", self) })
            }
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0[0] {
            Node::Static(StaticNode::F64(number)) if (number as f32).is_infinite() => {
                Err(Mismatch::new(format!("{number:e} is not finite as a 32-bit float")))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        _fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match (self.0[0], self.members()) {
            // A struct's own visitor notices a field that is given twice.
            (_, Some(members)) => visitor.visit_map(Object { members, current: ("", self) }),
            (Node::Array { .. }, _) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.as_str() {
            Some(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f64 char str string bytes byte_buf unit unit_struct seq
        tuple tuple_struct map identifier
    }
}

#[inline]
fn repeated_key<'a>(members: &Members<'a>) -> Option<&'a str> {
    if members.0.left <= 2 {
        return None;
    }
    let mut keys: SmallVec<[&str; 8]> = members.clone().map(|(key, _)| key).collect();
    keys.sort_unstable_by_key(|key| (key.len(), *key));
    keys.array_windows().find(|[a, b]| a == b).map(|[key, _]| *key)
}

/// The same number as an integer, if nothing is lost: not even the sign of a zero.
fn exact_integer(number: f64) -> Option<i64> {
    let whole = number as i64;
    (number.abs() <= EXACT_INTEGER_MAX && (whole as f64).to_bits() == number.to_bits())
        .then_some(whole)
}

fn visit_integer<'de, V: Visitor<'de>>(number: i64, visitor: V) -> Result<V::Value, Mismatch> {
    match u64::try_from(number) {
        Ok(natural) => visitor.visit_u64(natural),
        Err(_) => visitor.visit_i64(number),
    }
}

struct List<'de> {
    items: Items<'de>,
    read: usize,
}

impl<'de> de::SeqAccess<'de> for List<'de> {
    type Error = Mismatch;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mismatch> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.read += 1;
        seed.deserialize(item).map(Some).map_err(|mismatch| mismatch.inside(self.read - 1))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.left)
    }
}

struct Object<'de> {
    members: Members<'de>,
    current: (&'de str, Json<'de>),
}

impl<'de> de::MapAccess<'de> for Object<'de> {
    type Error = Mismatch;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Mismatch> {
        let Some(member) = self.members.next() else { return Ok(None) };
        self.current = member;
        seed.deserialize(BorrowedStrDeserializer::new(member.0)).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mismatch> {
        let (key, value) = self.current;
        seed.deserialize(value).map_err(|mismatch| mismatch.inside(key))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.members.0.left / 2)
    }
}

/// A value that does not fit its type. It is boxed so that a result fits in registers.
#[derive(Debug)]
pub struct Mismatch(Box<Details>);

#[derive(Debug)]
struct Details {
    /// Innermost step first, as it is gathered on the way out.
    path: Vec<String>,
    cause: String,
}

impl Mismatch {
    #[cold]
    fn new(cause: String) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause }))
    }

    fn given_twice(key: &str) -> Self {
        Self::new(format!("{key:?} is given twice"))
    }

    #[cold]
    fn inside(mut self, step: impl ToString) -> Self {
        self.0.path.push(step.to_string());
        self
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::new(format!("expected {}, found {}", in_json_terms(expected), describe(found)))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(found: usize, expected: &dyn Expected) -> Self {
        Self::new(format!("expected {expected}, found {found} items"))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::new(unknown("field", name, known.iter().copied()))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::new(unknown("value", name, known.iter().copied()))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::given_twice(name)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(format!("`{name}` is required"))
    }
}

/// serde's visitors describe themselves by their Rust types.
fn in_json_terms(expected: &dyn Expected) -> String {
    let rust = expected.to_string();
    match rust.as_str() {
        "u32" => format!("a whole number from 0 to {}", u32::MAX),
        "u64" | "usize" => "a whole number, 0 or more".into(),
        "a nonzero u32" | "a nonzero u64" => "a whole number, 1 or more".into(),
        "f32" | "f64" => "a number".into(),
        "a sequence" => "a list".into(),
        name if name == "a map" || name.starts_with("struct ") => "an object".into(),
        _ => rust,
    }
}

fn describe(found: Unexpected) -> String {
    match found {
        Unexpected::Unit => "null".into(),
        Unexpected::Seq => "a list".into(),
        Unexpected::Map => "an object".into(),
        Unexpected::Float(number) => format!("{number:?}"),
        Unexpected::Signed(number) => number.to_string(),
        Unexpected::Unsigned(number) => number.to_string(),
        other => other.to_string(),
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (depth, step) in self.0.path.iter().enumerate().rev() {
            write!(formatter, "{step}{}", if depth == 0 { ": " } else { "." })?;
        }
        formatter.write_str(&self.0.cause)
    }
}

impl std::error::Error for Mismatch {}

impl From<Mismatch> for Refusal {
    fn from(mismatch: Mismatch) -> Self {
        Refusal::invalid(mismatch.to_string())
    }
}
