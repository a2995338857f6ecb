//! What a program has edited, and may break a rule.

use super::program::Origin;
use crate::entity::EntityId;
use crate::error::Result;
use crate::memory;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Unsettled {
    pub entities: Vec<Edited>,
    /// How many there were when they were last made distinct.
    distinct: usize,
    pub resources: BTreeMap<usize, Origin>,
    pub unchecked_words: usize,
}

pub struct Edited {
    pub entity: EntityId,
    /// The last edit's.
    pub origin: Origin,
    pub is_new: bool,
}

impl Unsettled {
    pub fn add(&mut self, edited: Edited) -> Result<()> {
        const REPEATS_MIN: usize = 1 << 16;
        if self.entities.len() > 4 * self.distinct + REPEATS_MIN {
            // The sort takes a copy.
            memory::claim(size_of_val(&*self.entities))?;
            self.make_distinct();
        }
        memory::reserve(&mut self.entities, 1)?;
        self.entities.push(edited);
        Ok(())
    }

    /// Also sorts them by slot.
    pub fn make_distinct(&mut self) {
        self.entities.sort_by_key(|it| (it.entity.slot(), it.entity));
        self.entities.dedup_by(|later, kept| {
            let is_same = later.entity == kept.entity;
            kept.origin = if is_same { later.origin } else { kept.origin };
            is_same
        });
        self.distinct = self.entities.len();
    }
}
