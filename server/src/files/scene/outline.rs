//! The top level of a scene. Until that has shown a file to be one, no error quotes the file.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use throng_engine::{find_name, nearest_name};

use super::FORMAT;
use crate::files::jsonc::Members;
use crate::refusal::{Refusal, Result, unknown};

const KEYS: [&str; 5] = ["format", "version", "resources", "entities", "despawned"];
/// A reply of robosim's `sim_get_state` has these too. Its scene is its `world`.
const STATE_KEYS: [&str; 5] = ["world", "omitted_components", "robots", "state", "timestamp"];
/// More than fit in a file, unless they are nearly empty.
const ENTRIES_MAX: usize = 16_000_000;

pub struct Outline<'a> {
    pub members: HashMap<&'static str, &'a RawValue>,
    /// What is wrong with the first key that does not belong, and its value.
    pub stray: Option<(Refusal, &'a RawValue)>,
    /// Each still as text: parsed all at once, they would take many times the file's size.
    pub entries: Vec<&'a RawValue>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Result<Self> {
        let Members { known: members, stray } = members(text)?;
        let has_format = match members.get("format").map(|it| serde_json::from_str(it.get())) {
            None => false,
            Some(Ok(FORMAT)) => true,
            Some(_) => return Err(foreign(format_args!("its `format` is not {FORMAT:?}"))),
        };
        let Some(entities) = members.get("entities") else {
            let misspelt = stray.filter(|(key, _)| nearest_name(key, ["entities"]).is_some());
            return Err(match misspelt {
                Some((key, _)) => stray_key(&key),
                None => foreign("`entities` is required"),
            });
        };
        let entries = serde_json::Deserializer::from_str(entities.get()).deserialize_seq(Entries);
        let entries = entries.map_err(|_| {
            foreign(format_args!("`entities` must be a list of at most {ENTRIES_MAX} entries"))
        })?;
        let has_components = |entry: &&RawValue| {
            let members = Members::of(entry.get(), &["components"]).ok().flatten();
            members.is_some_and(|members| !members.known.is_empty())
        };
        if !has_format && !entries.first().map_or(stray.is_none(), has_components) {
            return Err(foreign("the first of its `entities` has no `components`"));
        }
        Ok(Self { members, stray: stray.map(|(key, value)| (stray_key(&key), value)), entries })
    }
}

/// With those of a `world` among them.
fn members(text: &str) -> Result<Members<'_>> {
    let keys = [KEYS, STATE_KEYS].concat();
    let object = |text| Members::of(text, &keys)?.ok_or_else(|| foreign("expected an object"));
    let mut members = object(text)?;
    if let Some(world) = members.known.remove("world") {
        let Members { known, stray } = object(world.get())?;
        members.stray = members.stray.or(stray);
        for (key, value) in known {
            if members.known.insert(key, value).is_some() {
                members.stray = Some((key.into(), value));
            }
        }
    }
    Ok(members)
}

fn stray_key(key: &str) -> Refusal {
    Refusal::invalid(match find_name(key, [KEYS, STATE_KEYS].concat()) {
        Some(key) => format!("`{key}` is given twice"),
        None => unknown("key", key, KEYS),
    })
}

fn foreign(why: impl fmt::Display) -> Refusal {
    Refusal::invalid(format!("not a scene: {why}"))
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    /// A list that is left unfinished is an error to the deserializer.
    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| entries.next_element().transpose()).take(ENTRIES_MAX).collect()
    }
}
