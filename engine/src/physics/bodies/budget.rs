//! A bound on the neighbours that rigid bodies have in all, which is shared between threads.

use crate::error::Fault;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Neighbours that any world may have: enough for one body on a million tiles.
const NEIGHBOURS_MAX: usize = 1 << 20;
/// Further ones for each body.
const NEIGHBOURS_A_BODY: usize = 64;
/// Tests of a pair that count for as much as one neighbour.
pub const TESTS_A_NEIGHBOUR: usize = 16;

/// Whether it runs out depends only on the total, and so not on who spends first.
pub struct Budget {
    limit: usize,
    spent: AtomicUsize,
}

impl Budget {
    pub fn for_bodies(bodies: usize) -> Self {
        Self { limit: NEIGHBOURS_MAX + NEIGHBOURS_A_BODY * bodies, spent: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn spend(&self, neighbours: usize) {
        if neighbours > 0 {
            self.spent.fetch_add(neighbours, Relaxed);
        }
    }

    #[inline]
    pub fn is_exceeded(&self) -> bool {
        self.spent.load(Relaxed) > self.limit
    }

    /// Fails the `stage` of the tick if it is exceeded.
    pub fn check(&self, stage: &'static str) -> Result<(), Fault> {
        if !self.is_exceeded() {
            return Ok(());
        }
        let complaint = format!(
            "too many colliders are within 2 cm of rigid bodies or their paths: this world's may have {} such \
             neighbours; spread them out, make tiny ones larger, or keep them apart with Collider.layer and mask",
            self.limit
        );
        Err(Fault::new(stage, None, complaint))
    }
}
