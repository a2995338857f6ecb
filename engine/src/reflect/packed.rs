//! JSON on its way in, in the one form that edits are compiled from.
//!
//! A `serde_json::Value` is an allocation for each key and list. Made on one thread and freed on
//! another, those cost more than all the rest of an edit. This is two flat buffers, which lie in
//! the value itself while it is small.

use compact_str::CompactString;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use smallvec::SmallVec;
use std::fmt;

/// Enough for a named vector of six numbers.
const INLINE_NODES: usize = 9;

/// A JSON value of any shape.
#[derive(Debug)]
pub struct PackedJson {
    /// Each value comes before those inside it, and each key before its value.
    nodes: SmallVec<[Node; INLINE_NODES]>,
    /// All the keys and strings.
    text: CompactString,
}

/// Numbers are kept as bytes, so that their alignment does not make every node a third larger.
#[derive(Clone, Copy, Debug)]
enum Node {
    Null,
    Bool(bool),
    Unsigned([u8; 8]),
    Signed([u8; 8]),
    Float([u8; 8]),
    Text { start: u32, end: u32 },
    Array { len: u32, nodes_inside: u32 },
    Object { len: u32, nodes_inside: u32 },
}

impl PackedJson {
    pub(crate) fn root(&self) -> JsonRef<'_> {
        JsonRef { packed: self, place: 0 }
    }

    #[inline]
    fn without_nodes() -> Self {
        Self { nodes: SmallVec::new(), text: CompactString::default() }
    }

    #[inline]
    fn push_text(&mut self, text: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        self.nodes.push(Node::Text { start, end: start + text.len() as u32 });
    }

    /// Keeps a place for an array or an object, which is filled in once its size is known.
    #[inline]
    fn open(&mut self) -> usize {
        self.nodes.push(Node::Null);
        self.nodes.len() - 1
    }

    #[inline]
    fn close_array(&mut self, place: usize, len: usize) {
        self.nodes[place] = Node::Array { len: len as u32, nodes_inside: self.nodes_after(place) };
    }

    #[inline]
    fn close_object(&mut self, place: usize, len: usize) {
        self.nodes[place] = Node::Object { len: len as u32, nodes_inside: self.nodes_after(place) };
    }

    #[inline]
    fn nodes_after(&self, place: usize) -> u32 {
        (self.nodes.len() - place - 1) as u32
    }

    fn push_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.nodes.push(Node::Null),
            Value::Bool(truth) => self.nodes.push(Node::Bool(*truth)),
            Value::Number(number) => {
                let node = (number.as_u64().map(|it| Node::Unsigned(it.to_ne_bytes())))
                    .or_else(|| number.as_i64().map(|it| Node::Signed(it.to_ne_bytes())))
                    .or_else(|| number.as_f64().map(|it| Node::Float(it.to_ne_bytes())));
                self.nodes.push(node.unwrap_or(Node::Null));
            }
            Value::String(text) => self.push_text(text),
            Value::Array(items) => {
                let place = self.open();
                items.iter().for_each(|item| self.push_value(item));
                self.close_array(place, items.len());
            }
            Value::Object(members) => self.push_members(members),
        }
    }

    fn push_members(&mut self, members: &Map<String, Value>) {
        let place = self.open();
        for (key, value) in members {
            self.push_text(key);
            self.push_value(value);
        }
        self.close_object(place, members.len());
    }
}

impl From<&Value> for PackedJson {
    fn from(value: &Value) -> Self {
        let mut packed = Self::without_nodes();
        packed.push_value(value);
        packed
    }
}

impl From<&Map<String, Value>> for PackedJson {
    fn from(members: &Map<String, Value>) -> Self {
        let mut packed = Self::without_nodes();
        packed.push_members(members);
        packed
    }
}

/// It is for the deserializer to refuse a key that is given twice.
impl<'de> de::Deserialize<'de> for PackedJson {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut packed = Self::without_nodes();
        Packer(&mut packed).deserialize(deserializer)?;
        Ok(packed)
    }
}

/// Appends one value.
struct Packer<'a>(&'a mut PackedJson);

impl<'de> DeserializeSeed<'de> for Packer<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_numbers {
    ($($method:ident: $number:ty => $node:ident),*) => {$(
        #[inline]
        fn $method<E>(self, number: $number) -> Result<(), E> {
            self.0.nodes.push(Node::$node(number.to_ne_bytes()));
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Packer<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    visit_numbers!(visit_u64: u64 => Unsigned, visit_i64: i64 => Signed, visit_f64: f64 => Float);

    fn visit_unit<E>(self) -> Result<(), E> {
        self.0.nodes.push(Node::Null);
        Ok(())
    }

    fn visit_bool<E>(self, truth: bool) -> Result<(), E> {
        self.0.nodes.push(Node::Bool(truth));
        Ok(())
    }

    #[inline]
    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push_text(text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (place, mut len) = (self.0.open(), 0);
        while items.next_element_seed(Packer(self.0))?.is_some() {
            len += 1;
        }
        self.0.close_array(place, len);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let (place, mut len) = (self.0.open(), 0);
        while members.next_key_seed(Packer(self.0))?.is_some() {
            members.next_value_seed(Packer(self.0))?;
            len += 1;
        }
        self.0.close_object(place, len);
        Ok(())
    }
}

/// One of the values in a [`PackedJson`].
#[derive(Clone, Copy)]
pub struct JsonRef<'a> {
    packed: &'a PackedJson,
    place: usize,
}

impl<'a> JsonRef<'a> {
    pub fn is_null(self) -> bool {
        matches!(self.node(), Node::Null)
    }

    pub fn as_bool(self) -> Option<bool> {
        if let Node::Bool(truth) = self.node() { Some(truth) } else { None }
    }

    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        match self.node() {
            Node::Unsigned(bytes) => Some(u64::from_ne_bytes(bytes) as f64),
            Node::Signed(bytes) => Some(i64::from_ne_bytes(bytes) as f64),
            Node::Float(bytes) => Some(f64::from_ne_bytes(bytes)),
            _ => None,
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        let Node::Text { start, end } = self.node() else { return None };
        Some(&self.packed.text[start as usize..end as usize])
    }

    /// `None` for an array or an object.
    pub fn to_scalar(self) -> Option<Value> {
        match self.node() {
            Node::Null => Some(Value::Null),
            Node::Bool(truth) => Some(truth.into()),
            Node::Unsigned(bytes) => Some(u64::from_ne_bytes(bytes).into()),
            Node::Signed(bytes) => Some(i64::from_ne_bytes(bytes).into()),
            Node::Float(bytes) => Some(f64::from_ne_bytes(bytes).into()),
            Node::Text { .. } | Node::Array { .. } | Node::Object { .. } => {
                self.as_str().map(Value::from)
            }
        }
    }

    #[inline]
    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self> + Clone> {
        let Node::Array { len, .. } = self.node() else { return None };
        let mut next = Self { place: self.place + 1, ..self };
        Some((0..len).map(move |_| next.advance()))
    }

    #[inline]
    pub fn members(self) -> Option<impl ExactSizeIterator<Item = (&'a str, Self)> + Clone> {
        let Node::Object { len, .. } = self.node() else { return None };
        let mut next = Self { place: self.place + 1, ..self };
        Some((0..len).map(move |_| (next.advance().as_str().unwrap_or(""), next.advance())))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members()?.find_map(|(name, value)| (name == key).then_some(value))
    }

    #[inline]
    fn node(self) -> Node {
        self.packed.nodes[self.place]
    }

    /// Gives this value, and moves on to the one after it.
    #[inline]
    fn advance(&mut self) -> Self {
        let inside = match self.node() {
            Node::Array { nodes_inside, .. } | Node::Object { nodes_inside, .. } => nodes_inside,
            _ => 0,
        };
        std::mem::replace(self, Self { place: self.place + 1 + inside as usize, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpacked(json: JsonRef) -> Value {
        let array = || json.items().map(|items| items.map(unpacked).collect());
        let members = || json.members().unwrap().map(|(key, it)| (key, unpacked(it))).collect();
        json.to_scalar().or_else(array).unwrap_or_else(members)
    }

    #[test]
    fn a_value_reads_back_whichever_way_it_was_packed() {
        let text = r#"{"a": [1, -2, 0.5, {"é": null}, [], 18446744073709551615], "": "a longer string than fits inline", "e": true, "f": {}}"#;
        let value: Value = serde_json::from_str(text).unwrap();
        let read: PackedJson = serde_json::from_str(text).unwrap();
        for packed in [read, (&value).into(), value.as_object().unwrap().into()] {
            assert_eq!(unpacked(packed.root()), value);
        }
    }
}
