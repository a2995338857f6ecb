//! The work that the searches of one request may take.

use crate::error::{Error, Result};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A step is about as much work as testing one node of a tree, so this is a second or two.
const STEPS_MAX: usize = 1 << 28;
/// Threads that paid for every search would wait on each other.
const UNPAID_STEPS_MAX: usize = 1 << 14;

/// Threads share it. Whether it is exceeded depends only on the total, and not on who spends first.
#[derive(Default)]
pub struct Budget(AtomicUsize);

/// One task's use of a [`Budget`].
pub struct Meter<'a> {
    budget: &'a Budget,
    unpaid_steps: usize,
}

impl Budget {
    pub fn meter(&self) -> Meter<'_> {
        Meter { budget: self, unpaid_steps: 0 }
    }
}

impl Meter<'_> {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.unpaid_steps += steps;
        if self.unpaid_steps < UNPAID_STEPS_MAX { Ok(()) } else { self.pay() }
    }

    #[cold]
    fn pay(&mut self) -> Result<()> {
        let steps = std::mem::take(&mut self.unpaid_steps);
        if self.budget.0.fetch_add(steps, Relaxed) + steps <= STEPS_MAX {
            return Ok(());
        }
        Err(Error::limit(format!(
            "the searches would take over {STEPS_MAX} steps, because they reach far or pass \
             entities that are heaped up; ask for fewer at once, or limit their distance"
        )))
    }
}
