//! A scene: resources and entities, as JSON that people edit.

mod entry;
mod outline;
mod read;
mod schema;
mod write;

use std::collections::BTreeSet;
use std::path::Path;

use throng_engine::World;

use super::{Kind, jsonc};
use crate::refusal::{Refusal, Result};
pub use entry::Entry;
use outline::Outline;
pub use read::{fill, load};
pub use schema::schemas;
pub use write::Draft;

const FORMAT: &str = "throng-scene";
const VERSION: u64 = 1;
/// About two million movers. Larger worlds belong in saves.
const FILE_BYTES_MAX: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path.is_file() && Kind::Save.describes(path) {
        return Err(Refusal::invalid("a save, and not a scene; use world.load").in_file(path));
    }
    super::read(path, FILE_BYTES_MAX)
}

/// Whether a file has the outline of a scene, whatever may be wrong inside it.
pub(super) fn is_one(path: &Path) -> bool {
    let text = read(path).and_then(|bytes| jsonc::decode(&bytes));
    text.is_ok_and(|text| Outline::of(&text).is_ok_and(|it| it.is_surely_ours()))
}

/// The unreflected components that some entity has, which only a save can hold.
pub fn omitted_components(world: &World) -> Vec<&'static str> {
    let summary = world.summary();
    let present = summary.archetypes.into_iter().flat_map(|archetype| archetype.components);
    let omitted = present.filter(|name| !summary.reflected_components.contains(name));
    omitted.collect::<BTreeSet<_>>().into_iter().collect()
}
