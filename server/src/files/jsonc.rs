//! JSON as people type it into files: with comments, trailing commas, and names in any case.
//!
//! A request may name any file, so no error here quotes what a file holds.

use std::collections::HashMap;

use throng_engine::internal::find_name;
use throng_engine::memory;

use super::whole;
use crate::json::Raw;
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Refusal, Result};

/// Keys that are there for editors and for readers.
const REMARKS: [&str; 2] = ["$schema", "$comment"];

/// Plain JSON, with every value on the line that it had.
pub fn decode(bytes: &[u8]) -> Result<String> {
    memory::claim(bytes.len())?;
    let typed = whole::text(bytes)?;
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

/// The value that a decoded file is.
pub fn root(text: &str) -> Result<Raw<'_>> {
    Raw::new(text.as_bytes()).map_err(|error| Refusal::invalid(format!("not JSON: {error}")))
}

/// The members of an object, each still as text.
#[derive(Default)]
pub struct Members<'a> {
    pub known: HashMap<&'static str, Raw<'a>>,
    /// The first whose key is unknown or repeated.
    pub stray: Option<(String, Raw<'a>)>,
}

impl<'a> Members<'a> {
    /// `None` if it is no object.
    pub fn of(object: Raw<'a>, keys: &[&'static str]) -> Option<Self> {
        let mut members = Self::default();
        for (key, value) in object.members()? {
            match find_name(&key, keys.iter().copied()) {
                Some(key) if !members.known.contains_key(key) => {
                    members.known.insert(key, value);
                }
                _ if REMARKS.contains(&key.as_str()) => {}
                _ => _ = members.stray.get_or_insert((key, value)),
            }
        }
        Some(members)
    }
}

/// The line of `text` that a message about `part` of it is about. Messages name the way to a field
/// from the outside in, so each name in turn that `part` holds leads further into it.
pub fn line_of(text: &str, part: Raw, message: &str) -> usize {
    // Looking inside takes many times a part's length in memory.
    let message = if part.bytes().len() > REQUEST_BYTES_MAX { "" } else { message };
    let subject = message.split("; ").next().unwrap_or_default();
    let paths = subject.split(|it: char| !it.is_alphanumeric() && !"._$".contains(it));
    // A number is an index only after a dot.
    let paths = paths.filter(|path| !path.starts_with(|it: char| it.is_ascii_digit()));
    let names = paths.flat_map(|path| path.split('.'));
    let field = names.fold(part, |part, name| inside(part, name).unwrap_or(part));
    line_at(text, field.bytes().as_ptr().addr() - text.as_ptr().addr())
}

fn inside<'a>(json: Raw<'a>, name: &str) -> Option<Raw<'a>> {
    /// Messages leave these out of a path.
    const WRAPPERS: [&str; 3] = ["components", "data", "native"];
    if let Ok(index) = name.parse::<usize>() {
        return json.items()?.nth(index);
    }
    let members: HashMap<String, Raw> = json.members()?.collect();
    let member = |name| Some(members[find_name(name, members.keys().map(String::as_str))?]);
    member(name).or_else(|| WRAPPERS.into_iter().find_map(|it| inside(member(it)?, name)))
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}
