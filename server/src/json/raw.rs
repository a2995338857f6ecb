//! JSON that is taken apart and passed on as the text that it is.
//!
//! serde_json's `RawValue` would do this, but the feature that brings it makes one key special.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The text of one valid value, with no white space round it.
#[derive(Clone, Copy)]
pub struct Raw<'a>(&'a [u8]);

impl<'a> Raw<'a> {
    /// Checks only the syntax, so any depth and any number will do.
    pub fn new(text: &'a [u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(text).map(|IgnoredAny| Self(text.trim_ascii()))
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub fn read<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_slice(self.0).ok()
    }

    /// `None` if it is no list.
    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        self.0.strip_prefix(b"[").map(values)
    }

    /// `None` if it is no object. A key that is no valid text is given as an empty one.
    pub fn members(self) -> Option<impl Iterator<Item = (String, Self)>> {
        let mut values = values(self.0.strip_prefix(b"{")?);
        let member = move || Some((values.next()?.read().unwrap_or_default(), values.next()?));
        Some(std::iter::from_fn(member))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members()?.find_map(|(name, value)| (name == key).then_some(value))
    }
}

/// Those before the bracket that closes a valid list or object. A key counts as one.
fn values(mut rest: &[u8]) -> impl Iterator<Item = Raw<'_>> {
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(|byte| !b",: \t\r\n".contains(byte))?..];
        let mut parser = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        parser.next()?.ok()?;
        rest.split_off(..parser.byte_offset()).map(Raw)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_the_text_that_was_written() {
        let text = br#" {"a\u0062" :1e999,"c": [ "],:" ,{"d":[]},-0,null ] , "": true}"#;
        let object = Raw::new(text).unwrap();
        let keys: Vec<_> = object.members().unwrap().map(|(key, _)| key).collect();
        assert_eq!(keys, ["ab", "c", ""]);
        assert_eq!(object.get("ab").unwrap().bytes(), b"1e999");
        let items: Vec<_> = object.get("c").unwrap().items().unwrap().map(Raw::bytes).collect();
        assert_eq!(items, [&br#""],:""#[..], br#"{"d":[]}"#, b"-0", b"null"]);
        assert!(object.items().is_none() && Raw::new(b"[1,]").is_err());
    }
}
