//! How many steps code may take.

use super::trouble::Trouble;
use crate::ir::Site;
use crate::limits::*;
use throng_engine::Error;

pub struct Budget {
    pub spent: u64,
    pub max: u64,
}

impl Budget {
    pub fn sequential(entities: usize) -> Self {
        Self { spent: 0, max: SEQUENTIAL_STEPS_MAX + SEQUENTIAL_STEPS_AN_ENTITY * entities as u64 }
    }

    pub fn of_one_entity() -> Self {
        Self { spent: 0, max: ENTITY_STEPS_MAX.into() }
    }

    pub fn of_all(entities: usize) -> Self {
        Self { spent: 0, max: PARALLEL_STEPS_MAX + PARALLEL_STEPS_AN_ENTITY * entities as u64 }
    }

    #[inline(always)]
    pub fn spend(&mut self, steps: u32, site: Site) -> Result<(), Trouble> {
        self.spent += u64::from(steps);
        if self.spent > self.max { Err(Trouble { site, error: self.exceeded() }) } else { Ok(()) }
    }

    #[cold]
    pub fn exceeded(&self) -> Error {
        Error::limit(format!(
            "this has run past its budget of {} steps, and may never end",
            self.max
        ))
    }
}
