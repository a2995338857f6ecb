//! The last tick's contacts in order, and those of some entities among them.

use super::contacts::Contact;
use crate::entity::EntityId;
use crate::error::Result;
use crate::memory;
use rayon::prelude::*;
use std::sync::OnceLock;

/// Looking one entity up takes about as long as a pass over this many contacts.
const CONTACTS_A_LOOKUP: usize = 32;
/// The end of a chain.
const END: u32 = u32::MAX;

pub struct ContactList {
    /// By ascending `a`, then `b`.
    sorted: Vec<Contact>,
    by_b: OnceLock<Chains>,
}

/// A hash table of places in the list.
struct Chains {
    /// For each bucket, of which there is a power of two.
    first: Vec<u32>,
    /// For each contact.
    next: Vec<u32>,
}

impl ContactList {
    pub fn new(mut contacts: Vec<Contact>) -> Self {
        contacts.par_sort_unstable_by_key(Contact::pair);
        Self { sorted: contacts, by_b: OnceLock::new() }
    }

    pub fn all(&self) -> &[Contact] {
        &self.sorted
    }

    /// The contacts that have one of `entities` on either side, in order. Those must be distinct,
    /// and by ascending slot.
    pub fn of(&self, entities: &[EntityId]) -> Result<Vec<&Contact>> {
        if entities.len() * CONTACTS_A_LOOKUP > self.sorted.len() {
            memory::claim(self.sorted.len() * size_of::<&Contact>())?;
            let is_listed = |id: EntityId| {
                let place = entities.binary_search_by_key(&id.slot(), |it| it.slot());
                place.is_ok_and(|place| entities[place] == id)
            };
            let all = self.sorted.par_iter().with_min_len(4096);
            return Ok(all.filter(|it| is_listed(it.a) || is_listed(it.b)).collect());
        }
        if self.by_b.get().is_none() {
            memory::claim(3 * self.sorted.len() * size_of::<u32>())?;
        }
        let by_b = self.by_b.get_or_init(|| Chains::new(&self.sorted));
        let mut places = Vec::new();
        for &entity in entities {
            let start = self.sorted.partition_point(|it| it.a < entity);
            let len = self.sorted[start..].iter().take_while(|it| it.a == entity).count();
            places.extend(start..start + len);
            places.extend(by_b.chain(entity).filter(|place| self.sorted[*place].b == entity));
        }
        places.sort_unstable();
        places.dedup();
        Ok(places.into_iter().map(|place| &self.sorted[place]).collect())
    }
}

impl Chains {
    fn new(contacts: &[Contact]) -> Self {
        let mut first = vec![END; contacts.len().next_power_of_two()];
        let next = contacts.iter().enumerate().map(|(place, contact)| {
            let bucket = bucket(contact.b, first.len());
            std::mem::replace(&mut first[bucket], place as u32)
        });
        Self { next: next.collect(), first }
    }

    /// The places in an entity's bucket, which others may share.
    fn chain(&self, entity: EntityId) -> impl Iterator<Item = usize> {
        let place = |link: u32| (link != END).then_some(link as usize);
        let first = place(self.first[bucket(entity, self.first.len())]);
        std::iter::successors(first, move |it| place(self.next[*it]))
    }
}

fn bucket(entity: EntityId, buckets: usize) -> usize {
    entity.slot() as usize & (buckets - 1)
}
