//! One entry of a scene: an entity, or many alike.

use serde::Deserialize;
use serde_json::{Map, Value};
use throng_engine::internal::{Provenance, normalize_keys};
use throng_engine::{EntityId, Setup, World};

use crate::json::{Json, unquote_numbers};
use crate::refusal::{Refusal, Result, unknown};
use crate::robosim_data;

const KEYS: [&str; 8] =
    ["components", "entity", "count", "seed", "ids", "entity_id", "data", "native"];

pub struct Entry {
    components: Map<String, Value>,
    pub entity: Option<EntityId>,
    pub count: Option<usize>,
    seed: Option<u64>,
}

/// All of an entry but its components.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(alias = "entity_id")]
    entity: Option<EntityId>,
    count: Option<usize>,
    seed: Option<u64>,
    /// Means nothing in a file, but lets a request's params be pasted in.
    #[serde(rename = "ids")]
    _ids: Option<bool>,
}

impl Entry {
    /// From the params of `entity.spawn` and an id, those of `entities.spawn`, or robosim's form.
    pub fn new(mut members: Map<String, Value>) -> Result<Self> {
        normalize_keys(&mut members, KEYS)?;
        if let Some(key) = members.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(Refusal::invalid(unknown("field", key, KEYS)));
        }
        let components = match members.shift_remove("components") {
            Some(Value::Object(components)) => Some(components),
            Some(names @ Value::Array(_)) => Some(robosim_data::translate(names, &mut members)?),
            _ => None,
        };
        members.values_mut().for_each(unquote_numbers);
        let Options { entity, count, seed, .. } = Json::with(&members.into(), |json| json.read())?;
        let components = components
            .ok_or_else(|| Refusal::invalid("`components` is required, as an object of values"))?;
        if entity.is_some() && count.is_some() {
            return Err(Refusal::invalid("give `entity` or `count`, not both"));
        }
        Ok(Self { components, entity, count, seed })
    }

    /// Returns the new ids. Only a stored entry may name its own.
    pub fn spawn(self, world: &mut World, provenance: Provenance) -> Result<Vec<EntityId>> {
        let Self { mut components, entity, count, seed } = self;
        world.catalog().registry().normalize_components(&mut components)?;
        let seed = seed.map(|seed| varied(seed, world.seed()));
        Ok(match entity {
            Some(_) => vec![world.state_mut().spawn_stored(entity, &components)?],
            None => {
                world.state_mut().spawn_many(count.unwrap_or(1), &components, seed, provenance)?
            }
        })
    }
}

/// An entry's seed in a world of another seed. In one of the default seed it is as it was written.
fn varied(seed: u64, world_seed: u64) -> u64 {
    /// Odd and large, so that no two worlds' small seeds meet.
    const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;
    seed.wrapping_add(world_seed.wrapping_sub(Setup::DEFAULT_SEED).wrapping_mul(STRIDE))
}
