//! A scene: resources and entities, as JSON that people edit.

mod read;
mod schema;
mod write;

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use throng_engine::World;

pub use read::read;
pub use schema::schemas;
pub use write::Draft;

const FORMAT: &str = "throng-scene";
const VERSION: u64 = 1;
/// About two million movers. Larger worlds belong in saves.
const FILE_BYTES_MAX: u64 = 1 << 30;

/// A world that was built from a scene.
pub struct Scene {
    pub world: World,
    /// The resources that the scene gave. The others are at their defaults.
    pub named_resources: Vec<String>,
}

/// Every reflected resource; null for one that is absent.
pub fn resources_of(world: &World) -> Map<String, Value> {
    match world.resources().to_json() {
        Value::Object(resources) => resources,
        _ => unreachable!("resources are listed by name"),
    }
}

/// The components that some entity has, other than those in `kept`.
pub fn components_beyond(world: &World, kept: &[&str]) -> Vec<&'static str> {
    let present = world.summary().archetypes.into_iter().flat_map(|archetype| archetype.components);
    let beyond: BTreeSet<_> = present.filter(|name| !kept.contains(name)).collect();
    beyond.into_iter().collect()
}
