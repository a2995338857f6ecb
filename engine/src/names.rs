//! Names, and messages about those that are not known.

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

/// The name of a type, a field or a variant. A short one is copied without allocating.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Name(CompactString);

impl Name {
    /// As text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    #[inline]
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl<T: AsRef<str> + ?Sized> PartialEq<&T> for Name {
    #[inline]
    fn eq(&self, text: &&T) -> bool {
        self.as_str() == text.as_ref()
    }
}

impl JsonSchema for Name {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// Says that `name` is no known `kind` of thing, and what it might have been.
pub fn unknown_name<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LISTED_MAX: usize = 10;
    let known: Vec<&str> = known.into_iter().collect();
    let advice = match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("; did you mean {nearest:?}?"),
        None if (1..=LISTED_MAX).contains(&known.len()) => format!("; expected one of {known:?}"),
        None => String::new(),
    };
    format!("unknown {kind} {:?}{advice}", excerpt(name))
}

/// The candidate that `name` is most likely a slip for, whatever the case: one that is at most an
/// edit away for every three letters, or else one that it is short for.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LETTERS_AN_EDIT: usize = 3;
    let name = excerpt(name).to_lowercase();
    let close = candidates.into_iter().filter_map(|candidate| {
        let known = candidate.to_lowercase();
        let edits = strsim::osa_distance(&name, &known);
        let is_misspelt = edits <= name.len().max(known.len()) / LETTERS_AN_EDIT;
        let is_shortened = name.len() >= LETTERS_AN_EDIT && known.contains(&name);
        (is_misspelt || is_shortened).then_some(((edits, !is_shortened), candidate))
    });
    close.min_by_key(|(edits, _)| *edits).map(|(_, candidate)| candidate)
}

/// The index that `x`, `y` or `z` stands for.
pub fn axis(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|it| *it == name)
}

/// As much of a user's text as belongs in a message.
pub fn excerpt(text: &str) -> &str {
    const BYTES_MAX: usize = 120;
    &text[..text.floor_char_boundary(BYTES_MAX)]
}
