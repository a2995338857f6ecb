//! Builds a world from a scene, an entry at a time, by the calls that the wire makes.

use std::fmt;
use std::path::Path;

use serde_json::Value;
use throng_engine::internal::{Provenance, find_name};
use throng_engine::{EntityId, World};

use super::entry::Entry;
use super::format::VERSION;
use super::outline::Outline;
use crate::files::jsonc;
use crate::json::{Json, Parser, Raw, Untyped, UntypedMap, unquote_numbers};
use crate::protocol::REQUEST_BYTES_MAX;
use crate::refusal::{Refusal, Result, at_most};

/// Fills `world`, which has no entities yet, from the bytes of the file at `path`.
pub fn load(path: &Path, bytes: &[u8], mut world: World) -> Result<World> {
    let filled =
        jsonc::decode(bytes).and_then(|text| Reader::new(Some(&text)).fill(&text, &mut world));
    filled.map(|()| world).map_err(|refusal| refusal.in_file(path))
}

/// Like [`load`], for a scene that came in a request.
pub fn fill(scene: &Value, mut world: World) -> Result<World> {
    Reader::new(None).fill(&scene.to_string(), &mut world).map(|()| world)
}

struct Reader<'a> {
    /// The text, if its lines mean something to the user.
    file: Option<&'a str>,
    parser: Parser,
}

impl<'a> Reader<'a> {
    fn new(file: Option<&'a str>) -> Self {
        Self { file, parser: Parser::default() }
    }

    fn fill(mut self, text: &'a str, world: &mut World) -> Result<()> {
        let Outline { members, stray, entries } = Outline::of(text)?;
        if let Some((refusal, value)) = stray {
            return Err(self.with_line(refusal, value));
        }
        let mut member = |key, read: &mut dyn FnMut(Json) -> Result<()>| {
            members.get(key).map_or(Ok(()), |raw| self.parse(key, *raw, read))
        };
        let mut despawned: Vec<EntityId> = Vec::new();
        member("version", &mut check_version)?;
        member("omitted_components", &mut refuse_omissions)?;
        member("resources", &mut |json| set_resources(json, world))?;
        member("despawned", &mut |json| json.read().map(|ids| despawned = ids))?;

        // Entries that name their ids go first, so that no other takes their slots.
        let mut unnamed = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            self.parse(format_args!("entities.{index}"), *entry, |json| {
                if names_its_id(json) {
                    return spawn(json, world);
                }
                unnamed.push(index);
                Ok(())
            })?;
        }
        world.state_mut().retire_ids(despawned)?;
        for index in unnamed {
            self.parse(format_args!("entities.{index}"), entries[index], |it| spawn(it, world))?;
        }
        world.state().grid()?;
        // A field that names no entity must not come to name a later one.
        let dangling = world.state().dangling_ids();
        Ok(world.state_mut().retire_ids(dangling)?)
    }

    fn parse(
        &mut self,
        place: impl fmt::Display,
        raw: Raw,
        read: impl FnOnce(Json) -> Result<()>,
    ) -> Result<()> {
        let text = raw.bytes();
        let Err(refusal) = at_most("its length in bytes", text.len(), REQUEST_BYTES_MAX)
            .and_then(|_| self.parser.parse(text, |json, _| read(json))?)
        else {
            return Ok(());
        };
        let line = self.line(&refusal, raw);
        Err(refusal.at(format_args!("{line}{place}")))
    }

    fn with_line(&self, refusal: Refusal, raw: Raw) -> Refusal {
        Refusal::new(refusal.code, self.line(&refusal, raw) + &refusal.message)
    }

    /// What goes before a message about this part.
    fn line(&self, refusal: &Refusal, part: Raw) -> String {
        let line = self.file.map(|file| jsonc::line_of(file, part, &refusal.message));
        line.map(|line| format!("line {line}: ")).unwrap_or_default()
    }
}

fn check_version(json: Json) -> Result<()> {
    let Untyped(mut version) = json.read()?;
    unquote_numbers(&mut version);
    match Json::with(&version, |json| json.read())? {
        VERSION => Ok(()),
        other => {
            Err(Refusal::invalid(format!("this release reads version {VERSION}, not {other}")))
        }
    }
}

fn refuse_omissions(json: Json) -> Result<()> {
    let names = json.read::<Vec<&str>>()?.join(", ");
    let advice = "use world.save, or delete this key to do without";
    Err(Refusal::invalid(format!("this state lacks the values of {names}; {advice}")))
}

fn set_resources(json: Json, world: &mut World) -> Result<()> {
    let UntypedMap(mut resources) = json.read::<Option<_>>()?.unwrap_or_default();
    world.catalog().registry().normalize_resources(&mut resources)?;
    Ok(resources
        .iter()
        .try_for_each(|(name, value)| world.state_mut().set_resource(name, value).map(drop))?)
}

fn names_its_id(entry: Json) -> bool {
    let mut members = entry.members().into_iter().flatten();
    members.any(|(key, id)| find_name(key, ["entity", "entity_id"]).is_some() && !id.is_null())
}

fn spawn(entry: Json, world: &mut World) -> Result<()> {
    Entry::new(entry.read::<UntypedMap>()?.0)?.spawn(world, Provenance::Stored).map(drop)
}
