//! Edits of the entities that a selector picks. An empty selector picks all.

use super::selection::{Selection, Selector};
use crate::error::Result;
use crate::reflect::PackedJson;
use crate::state::{EditOptions, State};

impl Selector {
    /// Merges `value`, which may hold generators, into a component of each entity. Counts those
    /// that it was merged into.
    pub fn set(
        &self,
        state: &mut State,
        component: &str,
        value: &PackedJson,
        options: EditOptions,
    ) -> Result<usize> {
        let component = state.registry.component_named(component)?;
        let needed = (!options.add).then_some(component).into_iter().collect();
        let entities = Selection::new(state, self)?.requiring(needed).distinct_ids_as_given();
        state.set_each(&entities, component, value.root(), options).map(|()| entities.len())
    }

    /// Removes the entities, and counts them.
    pub fn despawn(&self, state: &mut State) -> Result<usize> {
        let entities = Selection::new(state, self)?.ids();
        state.despawn_each(&entities).map(|()| entities.len())
    }
}
