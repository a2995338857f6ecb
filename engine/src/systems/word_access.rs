//! Kernels that name single words of components, and copy them out for many entities at a time.

use super::access_set::{AccessSet, Block, Place};
use crate::entity::EntityId;
use crate::lanes::LANES;
use crate::reflect::Texts;
use crate::state::State;
use crate::store::{BLOCK_ROWS, ComponentId, ComponentSet, WordAddress};

/// The entities that a kernel runs for, and the words of their records that it reads and writes.
pub struct WordAccess {
    pub(crate) columns: AccessSet,
    read: Vec<Place>,
    written: Vec<Place>,
}

impl WordAccess {
    /// A kernel that `reads_others` is given the whole state, as it was before the pass. It
    /// must write only finite numbers and valid values to a type that was made at run time.
    pub fn new(
        state: &State,
        [with, without]: [ComponentSet; 2],
        [read, written]: [&[(ComponentId, usize)]; 2],
        reads_others: bool,
    ) -> Self {
        let mut columns = AccessSet::new(&state.registry);
        (columns.required, columns.excluded, columns.reads_others) = (with, without, reads_others);
        columns.checks_own_types = true;
        let address = |&(component, word): &(ComponentId, usize)| -> WordAddress {
            state.store.layout().locate(component, word)
        };
        let written = written.iter().map(|it| columns.place(address(it), true)).collect();
        let read = read.iter().map(|it| columns.place(address(it), false)).collect();
        Self { columns, read, written }
    }

    /// How many entities fit it.
    pub fn count(&self, state: &State) -> usize {
        self.columns.count(state)
    }

    /// Copies out the `nth` word that is read, from the row `first` on, which begins a group. What
    /// lies past the block's last row is left as it is.
    #[inline]
    pub fn load(&self, block: &Block, nth: usize, first: usize, words: &mut [u32]) {
        let place = self.read[nth];
        let (packs, mut at) = (place.packs(block), first / LANES * place.width + place.word);
        for to in words.as_chunks_mut().0 {
            let Some(from) = packs.get(at) else { break };
            (*to, at) = (*from, at + place.width);
        }
    }

    /// The reverse, for the `nth` word that is written.
    #[inline]
    pub fn store(&self, block: &mut Block, nth: usize, first: usize, words: &[u32]) {
        let Place { column, width, word, .. } = self.written[nth];
        let (packs, mut at) = (&mut *block.written[column], first / LANES * width + word);
        for from in words.as_chunks().0 {
            let Some(to) = packs.get_mut(at) else { break };
            (*to, at) = (*from, at + width);
        }
    }
}

impl<'a> Block<'a> {
    /// How many entities it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Of its first entity, as [`Members`](crate::state::Members) has it.
    pub fn address(&self) -> usize {
        self.number * BLOCK_ROWS
    }

    /// Of one of them.
    #[inline]
    pub fn id(&self, row: usize) -> EntityId {
        let [slots, generations] = &self.ids[row / LANES];
        EntityId::new(slots[row % LANES], generations[row % LANES])
    }

    /// Like [`WordAccess::load`], for the low or the high `half` of the ids.
    #[inline]
    pub fn load_ids(&self, half: usize, first: usize, words: &mut [u32]) {
        let groups = words.as_chunks_mut().0.iter_mut().zip(&self.ids[first / LANES..]);
        groups.for_each(|(to, from)| *to = from[half]);
    }

    /// The world's.
    pub fn texts(&self) -> &'a Texts {
        self.texts
    }

    /// Only for a kernel that reads others.
    pub fn state(&self) -> Option<&'a State> {
        self.state
    }
}
