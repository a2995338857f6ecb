//! The entities that one task of a parallel system runs for, and where their words are.

use super::lanes::Mask;
use crate::ir::{STRIP_LANES, Strip};
use throng_engine::EntityId;
use throng_engine::internal::{Block, Entry, FormulaBlock, Grid, MemberWord, WordAccess};

pub trait Batch {
    fn rows(&self) -> usize;

    fn id(&self, row: usize) -> EntityId;

    /// The number of its first entity, if they are cells of the grid.
    fn first_cell(&self) -> Option<usize> {
        None
    }

    /// The rows from `first` on that are to be run.
    fn lanes(&self, first: usize) -> Mask {
        Mask::MAX >> (STRIP_LANES - STRIP_LANES.min(self.rows() - first))
    }

    /// One input of the routine, from the row `first` on: a half of the id, or a word that is read.
    fn load(&self, input: usize, first: usize, strip: &mut Strip);

    fn store(&mut self, output: usize, first: usize, strip: &Strip);
}

/// Rows as they are stored.
pub struct Stored<'a, 'b> {
    block: &'a mut Block<'b>,
    access: &'a WordAccess,
    /// The grid and the first one's number, if they are its cells. Their ids then need not be read.
    cells: Option<(&'a Grid, usize)>,
}

impl<'a, 'b> Stored<'a, 'b> {
    pub fn new(block: &'a mut Block<'b>, access: &'a WordAccess, grid: Option<&'a Grid>) -> Self {
        let cells = grid.and_then(|it| Some((it, it.number_of_cell(block.id(0))?)));
        Self { block, access, cells }
    }
}

impl Batch for Stored<'_, '_> {
    fn rows(&self) -> usize {
        self.block.rows()
    }

    #[inline]
    fn id(&self, row: usize) -> EntityId {
        self.cells.map_or_else(|| self.block.id(row), |(grid, first)| grid.id(first + row))
    }

    fn first_cell(&self) -> Option<usize> {
        self.cells.map(|it| it.1)
    }

    #[inline]
    fn load(&self, input: usize, first: usize, strip: &mut Strip) {
        match (input.checked_sub(2), self.cells) {
            (Some(nth), _) => self.access.load(self.block, nth, first, &mut strip.0),
            (None, Some((grid, cell))) => {
                let ids = (cell + first..).map(|it| grid.id(it).to_bits());
                strip.0.iter_mut().zip(ids).for_each(|(to, id)| *to = (id >> (32 * input)) as u32);
            }
            (None, None) => self.block.load_ids(input, first, &mut strip.0),
        }
    }

    #[inline]
    fn store(&mut self, output: usize, first: usize, strip: &Strip) {
        self.access.store(self.block, output, first, &strip.0);
    }
}

/// The rows that a query has selected.
impl Batch for FormulaBlock<'_> {
    fn rows(&self) -> usize {
        self.rows()
    }

    fn id(&self, row: usize) -> EntityId {
        self.id(row)
    }

    #[inline]
    fn lanes(&self, first: usize) -> Mask {
        self.selected(first).first_chunk().map_or(0, |bytes| Mask::from_le_bytes(*bytes))
    }

    #[inline]
    fn load(&self, input: usize, first: usize, strip: &mut Strip) {
        match input.checked_sub(2) {
            Some(nth) => self.load(nth, first, &mut strip.0),
            None => self.load_ids(input, first, &mut strip.0),
        }
    }

    #[inline]
    fn store(&mut self, output: usize, first: usize, strip: &Strip) {
        self.store(output, first, &strip.0);
    }
}

/// Entities that are near each other, so that their searches find the same ones in the cache.
pub struct Sorted<'a> {
    pub entries: &'a [Entry],
    /// The first one's place in the index.
    pub place: usize,
    pub inputs: &'a [Input<'a>],
    /// For each entity, the `width` words that are written.
    pub outputs: &'a mut [u32],
    pub width: usize,
}

/// Where a sorted batch finds one input of the routine.
pub enum Input<'a> {
    /// By place, in records of so many words: the index's own entries, or a search's.
    Sorted(&'a [u32], usize),
    Stored(MemberWord<'a>),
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
        match &self.inputs[input] {
            Input::Sorted(words, width) => {
                let words = words[(self.place + first) * width..].iter().step_by(*width);
                strip.0.iter_mut().zip(words).for_each(|(to, word)| *to = *word);
            }
            Input::Stored(word) => {
                let entries = &self.entries[first..];
                entries.iter().take(STRIP_LANES).for_each(|it| word.prefetch(it.address));
                strip
                    .0
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(to, entry)| *to = word.get(entry.address));
            }
        }
    }

    fn store(&mut self, output: usize, first: usize, strip: &Strip) {
        let width = self.width;
        let spots = self.outputs[first * width + output..].iter_mut().step_by(width);
        spots.zip(&strip.0).for_each(|(to, word)| *to = *word);
    }
}
