//! Hands out ids, and knows which row each entity is in.
//!
//! A new entity takes the lowest free slot. The next id thus follows from the generations alone:
//! there is no free list whose order a save or a rollback would have to keep.

use super::table::TableId;
use crate::entity::EntityId;
use crate::lanes;

/// Where an entity's components are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub table: TableId,
    row: u32,
}

impl Location {
    const NOWHERE: Self = Self { table: TableId::new(u32::MAX as usize), row: 0 };

    pub fn new(table: TableId, row: usize) -> Self {
        Self { table, row: row as u32 }
    }

    pub fn row(self) -> usize {
        self.row as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Slot {
    /// Of the entity that is here, or else of the next one.
    generation: u32,
    location: Location,
}

#[derive(Clone, Default)]
pub struct Slots {
    slots: Vec<Slot>,
    /// A bit for each slot that is empty and not worn out.
    free: Vec<u64>,
    /// No word of `free` before this one has a bit set.
    first_free_word: usize,
    living: usize,
}

impl Slots {
    pub const SLOT_BYTES: usize = size_of::<Slot>();

    /// Empty slots, whose next entities will have these generations.
    pub fn with_generations(generations: impl ExactSizeIterator<Item = u32>) -> Self {
        let mut slots = Self::default();
        slots.grow_to(generations.len());
        generations.enumerate().for_each(|(slot, generation)| slots.empty(slot, generation));
        slots
    }

    pub fn generations(&self) -> impl ExactSizeIterator<Item = u32> {
        self.slots.iter().map(|slot| slot.generation)
    }

    pub fn living(&self) -> usize {
        self.living
    }

    /// Every living entity, by ascending slot.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, Location)> {
        let occupied =
            self.slots.iter().zip(0..).filter(|(it, _)| it.location != Location::NOWHERE);
        occupied.map(|(slot, index)| (EntityId::new(index, slot.generation), slot.location))
    }

    #[inline]
    pub fn locate(&self, entity: EntityId) -> Option<Location> {
        let slot = self.slots.get(entity.slot() as usize)?;
        let is_here = slot.generation == entity.generation() && slot.location != Location::NOWHERE;
        is_here.then_some(slot.location)
    }

    /// The entity in a slot that is known to have one.
    #[inline]
    pub fn occupant(&self, slot: u32) -> (EntityId, Location) {
        let Slot { generation, location } = self.slots[slot as usize];
        (EntityId::new(slot, generation), location)
    }

    /// Whether a new entity may have this id: its slot is empty, and nobody had it before.
    pub fn is_unused(&self, entity: EntityId) -> bool {
        self.slots.get(entity.slot() as usize).is_none_or(|slot| {
            slot.location == Location::NOWHERE && slot.generation <= entity.generation()
        })
    }

    /// Whether this is the very id that an empty slot would hand out.
    pub fn is_next(&self, entity: EntityId) -> bool {
        let next = Slot { generation: entity.generation(), location: Location::NOWHERE };
        next.generation < EntityId::GENERATION_END
            && self.slots.get(entity.slot() as usize) == Some(&next)
    }

    /// The id for the next entity.
    pub fn next_id(&mut self) -> EntityId {
        while self.free.get(self.first_free_word) == Some(&0) {
            self.first_free_word += 1;
        }
        let Some(word) = self.free.get(self.first_free_word) else {
            return EntityId::new(self.slots.len() as u32, 0);
        };
        let slot = self.first_free_word * 64 + word.trailing_zeros() as usize;
        EntityId::new(slot as u32, self.slots[slot].generation)
    }

    /// Those that [`Self::next_id`] would give, one after another.
    pub fn next_ids(&self) -> impl Iterator<Item = EntityId> {
        let words = self.free.iter().enumerate().skip(self.first_free_word);
        let free =
            words.flat_map(|(index, word)| lanes::set_bits(*word).map(move |it| index * 64 + it));
        let reused = free.map(|slot| EntityId::new(slot as u32, self.slots[slot].generation));
        reused.chain((self.slots.len() as u32..).map(|slot| EntityId::new(slot, 0)))
    }

    /// No entity has had this slot, or any after it.
    pub fn first_untouched(&self) -> u32 {
        let untouched = Slot { generation: 0, location: Location::NOWHERE };
        self.slots.iter().rposition(|it| *it != untouched).map_or(0, |last| last as u32 + 1)
    }

    /// Starts to load what [`Self::locate`] will read.
    #[inline]
    pub fn prefetch(&self, entity: EntityId) {
        lanes::prefetch(&self.slots, entity.slot() as usize);
    }

    /// Records that an entity, new or not, is now at `location`.
    pub fn place(&mut self, entity: EntityId, location: Location) {
        let index = entity.slot() as usize;
        self.grow_to(index + 1);
        self.living += usize::from(self.slots[index].location == Location::NOWHERE);
        self.slots[index] = Slot { generation: entity.generation(), location };
        self.free[index / 64] &= !(1 << (index % 64));
    }

    /// Frees an entity's slot. Its id is never handed out again.
    pub fn retire(&mut self, entity: EntityId) {
        self.living -= 1;
        self.empty(entity.slot() as usize, entity.generation() + 1);
    }

    /// Passes over an id, if a new entity could have had it.
    pub fn retire_unused(&mut self, entity: EntityId) {
        if self.is_unused(entity) {
            self.grow_to(entity.slot() as usize + 1);
            self.empty(entity.slot() as usize, entity.generation() + 1);
        }
    }

    /// Frees an entity's slot as if the entity had never been.
    pub fn take_back(&mut self, entity: EntityId) {
        self.living -= 1;
        self.empty(entity.slot() as usize, entity.generation());
    }

    fn empty(&mut self, index: usize, generation: u32) {
        self.slots[index] = Slot { generation, location: Location::NOWHERE };
        if generation < EntityId::GENERATION_END {
            self.free[index / 64] |= 1 << (index % 64);
            self.first_free_word = self.first_free_word.min(index / 64);
        } else {
            self.free[index / 64] &= !(1 << (index % 64));
        }
    }

    fn grow_to(&mut self, len: usize) {
        let old_len = self.slots.len();
        if len > old_len {
            self.slots.resize(len, Slot { generation: 0, location: Location::NOWHERE });
            self.free.resize(len.div_ceil(64), 0);
            (old_len..len).for_each(|index| self.empty(index, 0));
        }
    }
}
