//! The entities that one task of a parallel system runs for, and where their words are.

use crate::compiled::Parallel;
use crate::ir::Strip;
use throng_engine::EntityId;
use throng_engine::internal::{Block, Entry, MemberWord, State, WordAccess};

pub trait Batch {
    fn rows(&self) -> usize;

    fn id(&self, row: usize) -> EntityId;

    /// One input of the routine, from the row `first` on: a half of the id, or a word that is read.
    fn load(&self, input: usize, first: usize, strip: &mut Strip);

    fn store(&mut self, output: usize, first: usize, strip: &Strip);
}

/// Rows as they are stored.
pub struct Stored<'a, 'b> {
    pub block: &'a mut Block<'b>,
    pub access: &'a WordAccess,
}

impl Batch for Stored<'_, '_> {
    fn rows(&self) -> usize {
        self.block.rows()
    }

    #[inline]
    fn id(&self, row: usize) -> EntityId {
        self.block.id(row)
    }

    #[inline]
    fn load(&self, input: usize, first: usize, strip: &mut Strip) {
        match input.checked_sub(2) {
            Some(nth) => self.access.load(self.block, nth, first, &mut strip.0),
            None => self.block.load_ids(input, first, &mut strip.0),
        }
    }

    #[inline]
    fn store(&mut self, output: usize, first: usize, strip: &Strip) {
        self.access.store(self.block, output, first, &strip.0);
    }
}

/// Entities that are near each other, so that their searches find the same ones in the cache.
pub struct Sorted<'a> {
    pub system: &'a Parallel,
    pub entries: &'a [Entry],
    /// For each word that is read.
    pub words: &'a [MemberWord<'a>],
    /// For each entity, the words that are written.
    pub outputs: &'a mut [u32],
}

impl Batch for Sorted<'_> {
    fn rows(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn id(&self, row: usize) -> EntityId {
        self.entries[row].id()
    }

    fn load(&self, input: usize, first: usize, strip: &mut Strip) {
        let each = strip.0.iter_mut().zip(&self.entries[first..]);
        match input.checked_sub(2).map(|nth| (self.system.read[nth], &self.words[nth])) {
            None if input == 0 => each.for_each(|(to, entry)| *to = entry.slot),
            None => each.for_each(|(to, entry)| *to = entry.generation),
            Some(((State::TRANSFORM, axis @ 0..3), _)) => {
                each.for_each(|(to, entry)| *to = entry.words[axis])
            }
            Some((_, word)) => each.for_each(|(to, entry)| *to = word.get(entry.address)),
        }
    }

    fn store(&mut self, output: usize, first: usize, strip: &Strip) {
        let width = self.system.written.len();
        let spots = self.outputs[first * width + output..].iter_mut().step_by(width);
        spots.zip(&strip.0).for_each(|(to, word)| *to = *word);
    }
}
