//! Indexes that the systems of one tick share, for as long as their entities stay where they are.

use crate::error::Result;
use crate::store::Stamp;
use parking_lot::Mutex;
use std::sync::Arc;

const KEPT_MAX: usize = 4;

/// Each has the stamp of its entities' positions, and a plan with all else that it depends on. The
/// newest is last.
pub struct SharedIndexes<Plan, Index>(Mutex<Vec<(Stamp, Plan, Arc<Index>)>>);

impl<Plan: PartialEq, Index> SharedIndexes<Plan, Index> {
    pub fn get(
        &self,
        stamp: Stamp,
        plan: Plan,
        build: impl FnOnce() -> Result<Index>,
    ) -> Result<Arc<Index>> {
        let mut kept = self.0.lock();
        if let Some((.., index)) = kept.iter().find(|it| it.0 == stamp && it.1 == plan) {
            return Ok(index.clone());
        }
        kept.retain(|(old, ..)| *old == stamp || !old.has_tables_of(&stamp));
        let excess = (kept.len() + 1).saturating_sub(KEPT_MAX);
        kept.drain(..excess);
        drop(kept);
        let index = Arc::new(build()?);
        self.0.lock().push((stamp, plan, index.clone()));
        Ok(index)
    }
}

impl<Plan, Index> Default for SharedIndexes<Plan, Index> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
