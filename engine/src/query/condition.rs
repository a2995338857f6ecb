//! The syntax of a condition: `PATH OP VALUE`, or `PATH in [VALUES]`.

use crate::error::{Error, Result};
use crate::names::excerpt;
use serde_json::Value as Json;

/// Once read, its values take up to a hundred times as much.
const TEXT_BYTES_MAX: usize = 1 << 20;

/// A path, and what its value must be.
#[derive(Debug, PartialEq)]
pub struct Condition<'a> {
    /// As it was written.
    pub path: &'a str,
    /// All that follows it.
    pub demand: Demand,
    /// What it is compared with, if that is neither JSON nor in quotes.
    pub(super) bare_word: Option<&'a str>,
}

/// What a value must be.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Demand {
    Compare(Operator, Json),
    In(Vec<Json>),
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Equal,
    NotEqual,
    AtMost,
    AtLeast,
    Below,
    Above,
}

/// Each comes before any that it begins with.
const SYMBOLS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Below),
    (">", Operator::Above),
];

impl Operator {
    /// Whether two numbers compare so.
    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::AtMost => left <= right,
            Self::AtLeast => left >= right,
            Self::Below => left < right,
            Self::Above => left > right,
        }
    }
}

impl<'a> Condition<'a> {
    /// Reads all of `text`.
    pub fn parse(text: &'a str) -> Result<Self> {
        if text.len() > TEXT_BYTES_MAX {
            return Err(Error::limit(format!("a condition is at most {TEXT_BYTES_MAX} bytes")));
        }
        let text = text.trim_start();
        let ends_path = |it: char| it.is_whitespace() || "=!<>".contains(it);
        let (path, rest) = text.split_at(text.find(ends_path).unwrap_or(text.len()));
        let (mut rest, mut bare_word) = (Cursor(rest), None);
        let demand = if let Some((_, operator)) = SYMBOLS.iter().find(|(it, _)| rest.take(it)) {
            let (written, value) = (rest.0.trim(), rest.value()?);
            bare_word = (value == written).then_some(written);
            Demand::Compare(*operator, value)
        } else if rest.take("in") {
            Demand::In(rest.list()?)
        } else {
            return Err(rest.expected("==, !=, <, <=, >, >= or in"));
        };
        match rest.0.trim() {
            "" => Ok(Self { path, demand, bare_word }),
            _ => Err(rest.expected(
                "the end (quote a string that has spaces, and list conditions one by one)",
            )),
        }
    }
}

/// What is left to read.
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn take(&mut self, symbol: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(symbol).map(|rest| self.0 = rest).is_some()
    }

    fn list(&mut self) -> Result<Vec<Json>> {
        if !self.take("[") {
            return Err(self.expected("a list in [ ]"));
        }
        let mut values = Vec::new();
        while !self.take("]") {
            if !values.is_empty() && !self.take(",") {
                return Err(self.expected(", or ]"));
            }
            values.push(self.value()?);
        }
        Ok(values)
    }

    fn value(&mut self) -> Result<Json> {
        if self.take("'") {
            let (text, rest) =
                self.0.split_once('\'').ok_or_else(|| Cursor("").expected("a closing '"))?;
            self.0 = rest;
            return Ok(text.into());
        }
        if self.0.starts_with(['"', '[', '{']) {
            let mut values = serde_json::Deserializer::from_str(self.0).into_iter::<Json>();
            let value = values.next().and_then(Result::ok).ok_or_else(|| self.expected("JSON"))?;
            self.0 = &self.0[values.byte_offset()..];
            return Ok(value);
        }
        let ends_word = |it: char| it.is_whitespace() || ",]=<>".contains(it);
        match self.0.split_at(self.0.find(ends_word).unwrap_or(self.0.len())) {
            ("", _) => Err(self.expected("a value")),
            (word, rest) => {
                self.0 = rest;
                Ok(serde_json::from_str(word).unwrap_or_else(|_| word.into()))
            }
        }
    }

    fn expected(&self, wanted: &str) -> Error {
        Error::invalid(match self.0.trim() {
            "" => format!("expected {wanted}, but the condition ends"),
            found => format!("expected {wanted}, got {:?}", excerpt(found)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn reads_each_way_to_write_a_value() {
        let compare = |operator, value| Demand::Compare(operator, value);
        for (text, demand) in [
            ("A.b<5", compare(Operator::Below, json!(5))),
            ("  A.b  >=  -0.5 ", compare(Operator::AtLeast, json!(-0.5))),
            ("A.b==Red", compare(Operator::Equal, json!("Red"))),
            ("A.b != 'two words'", compare(Operator::NotEqual, json!("two words"))),
            (r#"A.b == "a \" <""#, compare(Operator::Equal, json!("a \" <"))),
            ("A.b in[]", Demand::In(vec![])),
            (
                r#"A.b in [x, 'y,]',"z", 1]"#,
                Demand::In(vec![json!("x"), json!("y,]"), json!("z"), json!(1)]),
            ),
        ] {
            let read = Condition::parse(text).map(|it| (it.path, it.demand));
            assert_eq!(read, Ok(("A.b", demand)), "{text}");
        }
    }

    #[test]
    fn says_what_is_missing() {
        for (text, complaint) in [
            ("", "expected =="),
            ("A.b = 5", "expected =="),
            ("A.b === 5", "expected a value"),
            ("A.b <", "expected a value"),
            ("A.b == 'open", "closing '"),
            ("A.b == two words", "quote a string"),
            ("A.b in 5", "a list"),
            ("A.b in [1 2]", ", or ]"),
            ("A.b in [1,", "a value"),
        ] {
            let message = Condition::parse(text).unwrap_err().message;
            assert!(message.contains(complaint), "{text}: {message}");
        }
    }
}
