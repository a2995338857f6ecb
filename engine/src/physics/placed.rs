//! Statics and fixed bodies that a system has moved, and their contacts with others of their kind.
//!
//! They go wherever they are put, and are not swept, since a system may as well mean a jump as a
//! step. Whatever moves by itself reports its own contacts with them.

use super::contacts::{CONTACT_DISTANCE, Contact, ContactBudget, Pair};
use super::obstacles::{Obstacle, Obstacles, collider_columns, has_bodies};
use super::surroundings::Surroundings;
use crate::components::{BodyKind, Builtin, COLLIDING, Motion, RigidBody};
use crate::entity::EntityId;
use crate::error::{Fault, Result};
use crate::geometry::{MovingSolid, Solid};
use crate::lanes::{self, LANES};
use crate::memory;
use crate::store::{BLOCK_ROWS, ComponentSet, OldBlock, Store, Table};
use glam::Vec3;
use rayon::prelude::*;

pub const STAGE: &str = "static contacts";
/// Searches that are worth handing to another thread.
const SEARCHES_PER_JOB_MIN: usize = 256;

/// The colliders whose pose, size or filter this tick's systems have written, in no order. The undo
/// log knows, so those that are left alone cost nothing.
#[derive(Default)]
pub struct Placed {
    entities: Vec<EntityId>,
    /// How many of the logged blocks it has been through.
    blocks_seen: usize,
}

impl Placed {
    /// Must be called after each pass, before any edit has moved a row.
    pub fn add_written(&mut self, store: &Store) -> Result<()> {
        let seen = std::mem::replace(&mut self.blocks_seen, store.logged_blocks().len());
        for OldBlock { table, column, block, packs } in &store.logged_blocks()[seen..] {
            let table = store.table(*table);
            if !may_be_placed(table) || collider_columns().all(|it| it != *column) {
                continue;
            }
            let (width, new) = (table[*column].width(), table[*column].block_packs(*block));
            for (group, (old, new)) in packs.chunks(width).zip(new.chunks(width)).enumerate() {
                let live = lanes::set_lanes(lanes::live_lanes(table.rows_in(*block), group));
                live.filter(|lane| old.iter().zip(new).any(|(old, new)| old[*lane] != new[*lane]))
                    .try_for_each(|lane| {
                        self.add(table, block * BLOCK_ROWS + group * LANES + lane)
                    })?;
            }
        }
        Ok(())
    }

    /// Adds those that edits have written.
    pub fn add_edited(&mut self, store: &Store) -> Result<()> {
        let shaping = ComponentSet::from_iter(collider_columns().map(|it| it.component));
        let any_may_be = store.tables().any(|(_, table)| may_be_placed(table));
        for (entity, _) in
            store.logged_values().take_while(|_| any_may_be).filter(|it| shaping.has(it.1))
        {
            let Some(location) = store.locate(entity) else { continue };
            let table = store.table(location.table);
            if may_be_placed(table) {
                self.add(table, location.row())?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// Their contacts, and those of the last tick's that still hold.
    pub fn contacts(
        mut self,
        obstacles: &Obstacles,
        last: &[Contact],
        budget: &ContactBudget,
    ) -> Result<Vec<Contact>, Fault> {
        self.entities.par_sort_unstable();
        self.entities.dedup();
        let placed = self.entities.par_iter().with_min_len(SEARCHES_PER_JOB_MIN);
        let found =
            placed.filter_map(|id| obstacles.unmoving(*id)).fold(Vec::new, |mut pairs, it| {
                self.add_pairs(it, obstacles, budget, &mut pairs);
                pairs
            });
        let found: Vec<Vec<Pair>> = found.collect();
        let lasting =
            last.iter().map(Contact::pair).filter(|(a, b)| !self.has(*a) && !self.has(*b));
        budget.spend_contacts(lasting.clone().count());
        budget.check(STAGE)?;

        let count = last.len() + found.iter().map(Vec::len).sum::<usize>();
        memory::or_fail_tick(memory::claim(count * (size_of::<Pair>() + 2 * size_of::<Contact>())));
        let pairs: Vec<Pair> = found.into_iter().flatten().chain(lasting).collect();
        let pairs = pairs.into_par_iter().with_min_len(SEARCHES_PER_JOB_MIN);
        let contact = |(a, b)| obstacles.contact(obstacles.unmoving(a)?, obstacles.unmoving(b)?);
        Ok(pairs.filter_map(contact).collect())
    }

    fn add(&mut self, table: &Table, row: usize) -> Result<()> {
        if !has_bodies(table)
            || RigidBody::kind_at(&table[RigidBody::COLUMN], row) == BodyKind::Fixed
        {
            memory::reserve(&mut self.entities, 1)?;
            self.entities.push(table.id(row));
        }
        Ok(())
    }

    fn has(&self, entity: EntityId) -> bool {
        self.entities.binary_search(&entity).is_ok()
    }

    /// Of two that were both placed, the lower id adds the pair.
    fn add_pairs(
        &self,
        &Obstacle { id, solid, filter }: &Obstacle,
        obstacles: &Obstacles,
        budget: &ContactBudget,
        pairs: &mut Vec<Pair>,
    ) {
        let (tests, before) = (budget.tests_left(), pairs.len());
        let mut surroundings = Surroundings::new(obstacles, solid.center, filter, tests);
        let solid = Solid { center: Vec3::ZERO, ..solid };
        surroundings.look(&MovingSolid::straight(solid, Vec3::ZERO), CONTACT_DISTANCE, |other| {
            let pair = (id.min(other.id), id.max(other.id));
            let is_ours = id < other.id || !self.has(other.id);
            if is_ours && pairs.last() != Some(&pair) && Contact::exists(&solid, &other.solid) {
                memory::push_or_fail_tick(pairs, pair);
            }
        });
        budget.spend_tests(tests - surroundings.tests_left);
        budget.spend_contacts(pairs.len() - before);
    }
}

fn may_be_placed(table: &Table) -> bool {
    table.components().has_any(COLLIDING) && !table.has(Motion::ID)
}
