//! Builds a world from a scene, an entry at a time, by the calls that the wire makes.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::Deserialize;
use serde::de::{self, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use throng_engine::{EntityId, World};

use super::{FILE_BYTES_MAX, FORMAT, Scene, VERSION};
use crate::files::{read_text, save};
use crate::json::{Json, Parser, not_json};
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Code, Refusal, Result, at_most, unknown};
use crate::robosim;

const KEYS: [&str; 5] = ["format", "version", "resources", "entities", "$schema"];
/// More than fit in a file, unless they are nearly empty.
const ENTRIES_MAX: usize = 16_000_000;

/// The params of `entity.spawn` and an id, or those of `entities.spawn`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    components: Map<String, Value>,
    entity: Option<EntityId>,
    count: Option<usize>,
    seed: Option<u64>,
    /// Means nothing in a file, but lets a request's params be pasted in.
    #[serde(rename = "ids")]
    _ids: Option<bool>,
}

/// Fills `world`, which has no entities yet.
pub fn read(path: &Path, world: World) -> Result<Scene> {
    let text = read_text(path, FILE_BYTES_MAX).map_err(|refusal| match refusal.code {
        Code::Invalid if save::is_one(path) => {
            Refusal::invalid("a save, and not a scene; use world.load").in_file(path)
        }
        _ => refusal,
    })?;
    Reader { text: &text, parser: Parser::default() }
        .build(world)
        .map_err(|refusal| refusal.in_file(path))
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser,
}

impl<'a> Reader<'a> {
    fn build(mut self, mut world: World) -> Result<Scene> {
        let Members(members) =
            serde_json::from_str(self.text).map_err(|error| malformed(self.text, &error))?;
        self.check_header(&members)?;
        let mut named_resources = Vec::new();
        if let Some(resources) = members.get("resources") {
            self.parse("resources", resources, |json| {
                for (name, value) in json.read::<Option<Map<String, Value>>>()?.unwrap_or_default()
                {
                    world.set_resource(&name, &value)?;
                    named_resources.push(name);
                }
                Ok(())
            })?;
        }
        let entities = members.get("entities").ok_or(Refusal::invalid("`entities` is required"))?;
        let Entries(entries) = serde_json::from_str(entities.get()).map_err(|_| {
            let expected = format!("expected a list of at most {ENTRIES_MAX} entries");
            self.locate(Refusal::invalid(expected), "entities", entities)
        })?;
        self.spawn_all(&entries, &mut world)?;
        Ok(Scene { world, named_resources })
    }

    fn check_header(&mut self, members: &HashMap<&str, &'a RawValue>) -> Result<()> {
        if let Some(format) = members.get("format") {
            self.parse("format", format, |json| match json.read()? {
                FORMAT => Ok(()),
                other => Err(Refusal::invalid(format!("expected {FORMAT:?}, found {other:?}"))),
            })?;
        }
        let Some(version) = members.get("version") else { return Ok(()) };
        self.parse("version", version, |json| match json.read()? {
            VERSION => Ok(()),
            other => {
                Err(Refusal::invalid(format!("this release reads version {VERSION}, not {other}")))
            }
        })
    }

    /// Entries that name their ids go first, so that no other takes their slots.
    fn spawn_all(&mut self, entries: &[&'a RawValue], world: &mut World) -> Result<()> {
        let mut unnamed = Vec::new();
        for (index, raw) in entries.iter().enumerate() {
            self.parse(format_args!("entities.{index}"), raw, |json| {
                let has_id = |key| json.get(key).is_some_and(|id| !id.is_null());
                if has_id("entity") || has_id("entity_id") {
                    return spawn(json, world);
                }
                unnamed.push(index);
                Ok(())
            })?;
        }
        unnamed.into_iter().try_for_each(|index| {
            self.parse(format_args!("entities.{index}"), entries[index], |json| spawn(json, world))
        })
    }

    fn parse(
        &mut self,
        place: impl fmt::Display,
        raw: &RawValue,
        read: impl FnOnce(Json) -> Result<()>,
    ) -> Result<()> {
        at_most("its length in bytes", raw.get().len(), REQUEST_BYTES_MAX)
            .and_then(|_| self.parser.parse(raw.get().as_bytes(), read)?)
            .map_err(|refusal| self.locate(refusal, place, raw))
    }

    fn locate(&self, refusal: Refusal, place: impl fmt::Display, raw: &RawValue) -> Refusal {
        let offset = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        let line = 1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count();
        refusal.at(format_args!("line {line}: {place}"))
    }
}

fn spawn(json: Json, world: &mut World) -> Result<()> {
    if json.get("components").is_some_and(|components| components.items().is_some()) {
        return json.read::<robosim::Entry>()?.spawn(world).map(drop);
    }
    match json.read()? {
        Entry { entity: Some(_), count: Some(_), .. } => {
            Err(Refusal::invalid("give `entity` or `count`, not both"))
        }
        Entry { count: Some(count), components, seed, .. } => {
            Ok(world.spawn_many(count, &components, seed).map(drop)?)
        }
        Entry { entity: Some(entity), components, .. } => Ok(world.spawn_as(entity, &components)?),
        Entry { components, seed, .. } => Ok(world.spawn_many(1, &components, seed).map(drop)?),
    }
}

fn malformed(text: &str, error: &serde_json::Error) -> Refusal {
    match error.is_data() {
        true => Refusal::invalid(error.to_string()),
        false => not_json(text.as_bytes(), error),
    }
}

/// The scene's own members, each still as text.
struct Members<'a>(HashMap<&'static str, &'a RawValue>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(HashMap::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a scene: an object with `entities`")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            let Some(key) = KEYS.into_iter().find(|known| *known == key) else {
                return Err(de::Error::custom(unknown("key", &key, KEYS)));
            };
            if self.0.insert(key, members.next_value()?).is_some() {
                return Err(de::Error::duplicate_field(key));
            }
        }
        Ok(self)
    }
}

/// Each entry, still as text: parsed all at once, they would take many times the file's size.
struct Entries<'a>(Vec<&'a RawValue>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    /// A list that is left unfinished is an error to the deserializer.
    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while self.0.len() < ENTRIES_MAX
            && let Some(entry) = entries.next_element()?
        {
            self.0.push(entry);
        }
        Ok(self)
    }
}
