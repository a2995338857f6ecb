//! JSON text to typed Rust values, by way of simd-json's tape.

mod packed;
mod raw;
mod typed;
mod untyped;
mod value_count;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use simd_json::{Buffers, ErrorType, Node, StaticNode, Tape};

pub use packed::{PackedList, PackedObject};
pub use raw::Raw;
pub use untyped::{Untyped, UntypedMap, unquote_numbers};
pub use value_count::ValueCount;

use crate::refusal::{Code, Refusal, Result};

pub const NESTING_MAX: usize = 64;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A parser's buffers grow to many times the text, so those of a longer text are not kept.
const KEPT_TEXT_BYTES_MAX: usize = 256 << 10;

/// Parses one text after another in the same buffers.
pub struct Parser {
    /// simd-json unescapes strings in place, so it is given a copy.
    text: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
}

impl Default for Parser {
    fn default() -> Self {
        let buffers = Buffers::with_max_depth(0, NESTING_MAX);
        Self { text: Vec::new(), buffers, tape: Tape(Vec::new()) }
    }
}

impl Parser {
    /// Parses `text` and lends the value to `read`, with the count of all that is in it.
    pub fn parse<T>(&mut self, text: &[u8], read: impl FnOnce(Json, ValueCount) -> T) -> Result<T> {
        self.text.clear();
        self.text.extend_from_slice(text);
        self.text.extend_from_slice(&[b' '; simd_json::INPUT_PADDING]);
        let mut tape = std::mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let value_count =
            simd_json::fill_tape_padded(&mut self.text, text.len(), &mut self.buffers, &mut tape)
                .map_err(|error| explain(text, &error))
                .and_then(|()| ValueCount::of_tape(&tape.0));
        let outcome = value_count.map(|value_count| read(Json(&tape.0), value_count));
        self.tape = tape.reset();
        if text.len() > KEPT_TEXT_BYTES_MAX {
            *self = Self::default();
        }
        outcome
    }
}

/// simd-json's errors name its own internals, so serde_json is asked for the line and the cause.
fn explain(text: &[u8], error: &simd_json::Error) -> Refusal {
    if *error.error() == ErrorType::DepthLimitExceeded {
        return Refusal::limit(format!("JSON may nest at most {NESTING_MAX} levels deep"));
    }
    if let Err(cause) = std::str::from_utf8(text) {
        return Refusal::new(Code::Parse, format!("the text is not UTF-8: {cause}"));
    }
    if let Err(cause) = serde_json::from_slice::<IgnoredAny>(text) {
        return not_json(text, &cause);
    }
    if let Err(refusal) = ValueCount::of(&mut serde_json::Deserializer::from_slice(text)) {
        return refusal;
    }
    let mut strict = serde_json::Deserializer::from_slice(text);
    match serde_path_to_error::deserialize::<_, Untyped>(&mut strict) {
        Err(cause) => Refusal::invalid(cause.to_string()),
        Ok(_) => Refusal::new(Code::Parse, format!("not JSON: {error}")),
    }
}

/// Says what stands where `text` stops being JSON.
fn not_json(text: &[u8], error: &serde_json::Error) -> Refusal {
    const QUOTED_BYTES_MAX: usize = 20;
    let lines = text.split_inclusive(|byte| *byte == b'\n').take(error.line().saturating_sub(1));
    let place = lines.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, rest) = text.split_at(place.min(text.len()));
    let found = match (before.trim_ascii_end(), rest) {
        _ if error.is_eof() => String::new(),
        ([.., b','], [b']' | b'}', ..]) => "; no comma may follow the last item".into(),
        (_, [b'/' | b'#', ..]) => "; JSON has no comments".into(),
        _ => {
            format!(", at {:?}", String::from_utf8_lossy(&rest[..rest.len().min(QUOTED_BYTES_MAX)]))
        }
    };
    Refusal::new(Code::Parse, format!("not JSON: {error}{found}"))
}

/// One value on a tape: its own node, then those of everything inside it.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a [Node<'a>]);

impl<'a> Json<'a> {
    pub const EMPTY_OBJECT: Json<'static> = Json(&[Node::Object { len: 0, count: 0 }]);

    /// Lends a value that came by another way to `read`, so that it is read by the same rules.
    pub fn with<T>(value: &Value, read: impl FnOnce(Json) -> T) -> T {
        let mut nodes = Vec::new();
        flatten(value, &mut nodes);
        read(Json(&nodes))
    }

    /// Reads a typed value. An error starts with the path to the offending part.
    pub fn read<T: Deserialize<'a>>(self) -> Result<T> {
        Ok(T::deserialize(self)?)
    }

    pub fn is_null(self) -> bool {
        matches!(self.0[0], Node::Static(StaticNode::Null))
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self.0[0] {
            Node::String(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if it is above zero and was written as plain digits.
    pub fn as_positive_integer(self) -> Option<u64> {
        match self.0[0] {
            Node::Static(StaticNode::U64(number @ 1..)) => Some(number),
            Node::Static(StaticNode::I64(number @ 1..)) => Some(number.unsigned_abs()),
            _ => None,
        }
    }

    pub fn items(self) -> Option<Items<'a>> {
        match self.0[0] {
            Node::Array { len, .. } => Some(Items { nodes: &self.0[1..], left: len }),
            _ => None,
        }
    }

    pub fn members(self) -> Option<Members<'a>> {
        match self.0[0] {
            Node::Object { len, .. } => Some(Members(Items { nodes: &self.0[1..], left: 2 * len })),
            _ => None,
        }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members()?.find_map(|(name, value)| (name == key).then_some(value))
    }
}

#[derive(Clone)]
pub struct Items<'a> {
    nodes: &'a [Node<'a>],
    left: usize,
}

impl<'a> Iterator for Items<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        self.left = self.left.checked_sub(1)?;
        let inside = match self.nodes[0] {
            Node::Array { count, .. } | Node::Object { count, .. } => count,
            Node::String(_) | Node::Static(_) => 0,
        };
        self.nodes.split_off(..=inside).map(Json)
    }
}

#[derive(Clone)]
pub struct Members<'a>(Items<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Json<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?.as_str()?, self.0.next()?))
    }
}

fn flatten<'a>(value: &'a Value, nodes: &mut Vec<Node<'a>>) {
    let start = nodes.len();
    nodes.push(Node::Static(StaticNode::Null));
    nodes[start] = match value {
        Value::Null => return,
        Value::Bool(truth) => Node::Static(StaticNode::Bool(*truth)),
        Value::Number(number) => {
            let whole = number.as_u64().map(StaticNode::U64);
            Node::Static(whole.or(number.as_f64().map(StaticNode::F64)).unwrap_or_default())
        }
        Value::String(text) => Node::String(text),
        Value::Array(items) => {
            items.iter().for_each(|item| flatten(item, nodes));
            Node::Array { len: items.len(), count: nodes.len() - start - 1 }
        }
        Value::Object(members) => {
            for (key, member) in members {
                nodes.push(Node::String(key));
                flatten(member, nodes);
            }
            Node::Object { len: members.len(), count: nodes.len() - start - 1 }
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        ticks: u32,
        point: [f32; 3],
        inner: Vec<Sample>,
    }

    fn read(text: &str) -> Result<Sample> {
        Parser::default().parse(text.as_bytes(), |json, _| json.read())?
    }

    #[test]
    fn a_whole_float_is_an_integer() {
        assert_eq!(read(r#"{"ticks": 3.0}"#).unwrap().ticks, 3);
        assert_eq!(read(r#"{"ticks": 1e3}"#).unwrap().ticks, 1000);
    }

    #[test]
    fn errors_name_the_path_and_the_cause() {
        for (text, code, expected) in [
            (r#"{"ticks": 3.5}"#, Code::Invalid, "ticks: expected a whole number"),
            (r#"{"ticks": -1}"#, Code::Invalid, "ticks: expected a whole number"),
            (r#"{"inner": [{}, {"point": [5, {}, 0]}]}"#, Code::Invalid, "inner.1.point.1: "),
            (r#"{"point": [1e39, 0, 0]}"#, Code::Invalid, "point.0: 1e39 is not finite"),
            (r#"{"point": [1e999, 0, 0]}"#, Code::Invalid, "point[0]: number out of range"),
            (r#"{"point": [1, 2, 3, 4]}"#, Code::Invalid, "point: expected 3 items, found 4"),
            (r#"{"tiks": 1}"#, Code::Invalid, "did you mean \"ticks\"?"),
            ("[1]", Code::Invalid, "expected an object, found a list"),
            ("{\n\"ticks\": }", Code::Parse, "line 2"),
            ("{\"inner\": [{},\n]}", Code::Parse, "no comma may follow"),
            ("{\n  // one\n}", Code::Parse, "JSON has no comments"),
            (r#"{"ticks": NaN}"#, Code::Parse, r#"at "NaN}""#),
        ] {
            let refusal = read(text).unwrap_err();
            assert_eq!(refusal.code, code, "{text}");
            assert!(refusal.message.contains(expected), "{text}: {refusal}");
        }
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| {
            let text = format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
            Parser::default().parse(text.as_bytes(), |_, _| ()).map_err(|refusal| refusal.code)
        };
        assert_eq!(nested(NESTING_MAX), Ok(()));
        assert_eq!(nested(NESTING_MAX + 1), Err(Code::Limit));
        assert_eq!(nested(1_000_000), Err(Code::Limit));
    }

    #[test]
    fn a_key_may_be_given_only_once() {
        let refusal = read(r#"{"inner": [{"ticks": 1, "ticks": 2}]}"#).unwrap_err();
        assert_eq!(refusal.message, r#"inner.0: "ticks" is given twice"#);
        for others in [0, 100] {
            let others: String = (0..others).map(|key| format!(r#""{key}": 0, "#)).collect();
            let text = format!(r#"{{"a": {{"b": 1, {others}"b": 2}}}}"#);
            let refusal =
                Parser::default().parse(text.as_bytes(), |json, _| json.read::<Untyped>());
            assert_eq!(refusal.unwrap().unwrap_err().message, r#"a: "b" is given twice"#);
        }
    }

    #[test]
    fn a_value_survives_the_tape() {
        let value = serde_json::json!({"a": [1, -2, 0.5, {"b": null}, []], "c": "d", "e": true});
        assert_eq!(Json::with(&value, |json| json.read::<Untyped>()).unwrap().0, value);
    }
}
