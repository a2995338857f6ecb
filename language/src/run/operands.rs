//! One entity's words for a request, wherever its interpreter keeps them.

use crate::compiled::PROVISIONAL_ID;
use crate::ir::{Request, Word};
use throng_engine::{EntityId, Error, Result};

pub trait Operands {
    fn request(&self) -> &Request;

    fn get(&self, index: usize) -> u32;

    fn set(&mut self, index: usize, word: u32);

    /// Those that it is given, from `first` on.
    #[inline]
    fn rest(&self, first: usize) -> impl ExactSizeIterator<Item = u32> {
        (first..self.request().from.len()).map(|index| self.get(index))
    }

    #[inline]
    fn floats<const N: usize>(&self, first: usize) -> [f32; N] {
        std::array::from_fn(|index| f32::from_bits(self.get(first + index)))
    }

    /// The first two words.
    #[inline]
    fn maybe_entity(&self) -> Option<EntityId> {
        EntityId::from_bits(u64::read(&[self.get(0), self.get(1)]))
    }

    #[inline(always)]
    fn entity(&self) -> Result<EntityId> {
        refuse_provisional([self.get(0), self.get(1)])?;
        self.maybe_entity().ok_or_else(|| Error::invalid("the entity is `none`"))
    }

    /// Gives as many of `words` as are wanted.
    #[inline]
    fn give(&mut self, words: &[u32]) {
        (0..self.request().to.len()).for_each(|index| self.set(index, words[index]));
    }
}

#[inline]
pub fn refuse_provisional([low, high]: [u32; 2]) -> Result<()> {
    match high == PROVISIONAL_ID[1] && low & PROVISIONAL_ID[0] != 0 {
        true => Err(Error::invalid(
            "an entity that a parallel system spawns cannot be read, or put in a string, until the system ends",
        )),
        false => Ok(()),
    }
}
