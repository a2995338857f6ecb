//! JSON as people type it into files: with comments, trailing commas, and names in any case.
//!
//! A request may name any file, so no error here quotes what a file holds.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use throng_engine::{find_name, memory};

use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Refusal, Result};

/// Keys that are there for editors and for readers.
const REMARKS: [&str; 2] = ["$schema", "$comment"];

/// Plain JSON, with every value on the line that it had. The bytes are UTF-8, or UTF-16 if they
/// start with that byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String> {
    memory::claim(bytes.len())?;
    let typed = match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => text,
        _ => return Err(Refusal::invalid("not UTF-8 text; save it with that encoding")),
    };
    let mut plain = Vec::from(typed.as_bytes());
    if json_strip_comments::strip_slice(&mut plain).is_err() {
        // The last byte that it blanked is the one at fault.
        let slash = plain.iter().zip(typed.bytes()).rposition(|(new, old)| *new != old);
        let line = line_at(&typed, slash.unwrap_or(0));
        return Err(Refusal::invalid(format!("not JSON: a `/` on line {line} starts no comment")));
    }
    memchr::memchr_iter(b'\n', typed.as_bytes()).for_each(|newline| plain[newline] = b'\n');
    Ok(String::from_utf8(plain).expect("whole characters were blanked"))
}

/// The members of an object, each still as text.
#[derive(Default)]
pub struct Members<'a> {
    pub known: HashMap<&'static str, &'a RawValue>,
    /// The first whose key is unknown or repeated.
    pub stray: Option<(String, &'a RawValue)>,
}

impl<'a> Members<'a> {
    /// `None` if the text is JSON, but no object.
    pub fn of(text: &'a str, keys: &[&'static str]) -> Result<Option<Self>> {
        let mut json = serde_json::Deserializer::from_str(text);
        match json.deserialize_map(Keys(keys)).and_then(|members| json.end().map(|()| members)) {
            Ok(members) => Ok(Some(members)),
            Err(error) if error.is_data() => Ok(None),
            Err(error) => Err(Refusal::invalid(format!("not JSON: {error}"))),
        }
    }
}

struct Keys<'a>(&'a [&'static str]);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = Members<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Members<'de>, A::Error> {
        let mut members = Members::default();
        while let Some((key, value)) = object.next_entry::<String, _>()? {
            match find_name(&key, self.0.iter().copied()) {
                Some(key) if !members.known.contains_key(key) => {
                    members.known.insert(key, value);
                }
                _ if REMARKS.contains(&key.as_str()) => {}
                _ => _ = members.stray.get_or_insert((key, value)),
            }
        }
        Ok(members)
    }
}

/// The line of `text` that a message about `part` of it is about. Messages name the way to a field
/// from the outside in, so each name in turn that `part` holds leads further into it.
pub fn line_of(text: &str, part: &str, message: &str) -> usize {
    // Looking inside takes many times a part's length in memory.
    let message = if part.len() > REQUEST_BYTES_MAX { "" } else { message };
    let subject = message.split("; ").next().unwrap_or_default();
    let paths = subject.split(|it: char| !it.is_alphanumeric() && !"._$".contains(it));
    // A number is an index only after a dot.
    let paths = paths.filter(|path| !path.starts_with(|it: char| it.is_ascii_digit()));
    let names = paths.flat_map(|path| path.split('.'));
    let field = names.fold(part, |part, name| inside(part, name).unwrap_or(part));
    line_at(text, field.as_ptr().addr() - text.as_ptr().addr())
}

fn inside<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    /// Messages leave these out of a path.
    const WRAPPERS: [&str; 3] = ["components", "data", "native"];
    if let Ok(index) = name.parse::<usize>() {
        return Some(serde_json::from_str::<Vec<&RawValue>>(json).ok()?.get(index)?.get());
    }
    let members: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let member = |name| Some(members[find_name(name, members.keys().map(String::as_str))?].get());
    member(name).or_else(|| WRAPPERS.into_iter().find_map(|it| inside(member(it)?, name)))
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}
