//! Copies some words of many entities out of their columns, or into them.
//!
//! Lists of ids mostly follow the rows, so they are first cut into runs of neighbouring rows.

use super::Store;
use super::block::BLOCK_GROUPS;
use super::layout::WordAddress;
use super::slots::Location;
use super::table::{Table, TableId};
use crate::entity::EntityId;
use crate::lanes::{LANES, WordPack};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;

/// What a task copies stays in the L2 cache.
const ENTITIES_A_TASK: usize = 4_096;

/// Rows of one table that follow each other.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: Location,
    pub len: usize,
}

/// Where each of a list of entities is, by task.
pub struct Runs(Vec<Vec<Run>>);

impl Runs {
    /// The error is the first that does not exist.
    pub fn of(store: &Store, entities: &[EntityId]) -> Result<Self, EntityId> {
        let tasks = entities.par_chunks(ENTITIES_A_TASK).map(|mut rest| {
            let mut runs = Vec::new();
            while let Some(entity) = rest.first() {
                let first = store.locate(*entity).ok_or(*entity)?;
                let len = run_len(store.table(first.table), first.row(), rest);
                runs.push(Run { first, len });
                rest = &rest[len..];
            }
            Ok(runs)
        });
        tasks.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>().map(Self)
    }

    pub fn iter(&self) -> impl Iterator<Item = Run> + Clone {
        self.0.iter().flatten().copied()
    }

    pub fn locations(&self) -> impl Iterator<Item = Location> {
        self.iter().flat_map(|run| {
            (0..run.len).map(move |it| Location::new(run.first.table, run.first.row() + it))
        })
    }

    pub fn tables(&self) -> BTreeSet<TableId> {
        let mut tables = BTreeSet::new();
        tables.extend(self.iter().map(|run| run.first.table));
        tables
    }

    /// `words` has room for each entity's `addresses`, and is left alone where its table lacks them.
    pub fn gather(&self, store: &Store, addresses: &[WordAddress], words: &mut [u32]) {
        let width = addresses.len();
        words.par_chunks_mut(ENTITIES_A_TASK * width).zip(&self.0).for_each(|(mut rest, runs)| {
            for Run { first, len } in runs {
                let records = rest.split_off_mut(..len * width).expect("there is room for each");
                let mut offset = 0;
                for part in addresses.chunk_by(|a, b| a.column == b.column && a.word + 1 == b.word)
                {
                    if let Some(column) = store.table(first.table).column(part[0].column) {
                        let (packs, stride) = (&column.packs()[part[0].word..], column.width());
                        let source = Source { packs, stride };
                        // With these as constants, the compiler turns the copy into shuffles.
                        match (part.len(), width) {
                            (1, 1) => source.read(first.row(), 0..1, 1, records),
                            (3, 3) => source.read(first.row(), 0..3, 3, records),
                            (len, _) => {
                                source.read(first.row(), offset..offset + len, width, records)
                            }
                        }
                    }
                    offset += part.len();
                }
            }
        });
    }

    /// Each entity gets `width` words, from the address on, all in that one column. Nothing is logged for undo.
    pub fn scatter(
        &self,
        store: &mut Store,
        WordAddress { column, word }: WordAddress,
        width: usize,
        words: &[u32],
    ) {
        // Each with the place of its first entity.
        let (mut joined, mut place) = (Vec::<(Run, usize)>::new(), 0);
        for run in self.iter() {
            match joined.last_mut() {
                Some((last, _))
                    if run.first
                        == Location::new(last.first.table, last.first.row() + last.len) =>
                {
                    last.len += run.len
                }
                _ => joined.push((run, place)),
            }
            place += run.len;
        }
        for table in self.tables() {
            let column = &mut store.table_mut(table).columns_of_mut(column.component)
                [usize::from(column.part)];
            let mut target =
                Target { stride: column.width(), packs: column.packs_mut(), word, width };
            for (run, place) in joined.iter().filter(|it| it.0.first.table == table) {
                target.write(run.first.row(), &words[place * width..][..run.len * width]);
            }
        }
    }
}

/// How many of `entities` lie in the rows from `first` on, one after another.
fn run_len(table: &Table, first: usize, entities: &[EntityId]) -> usize {
    let (ids, len_max) = (table.ids().packs().as_chunks::<2>().0, table.len() - first);
    let entities = &entities[..entities.len().min(len_max)];
    let id =
        |[slots, generations]: &[WordPack; 2], lane| EntityId::new(slots[lane], generations[lane]);
    let is_in_place =
        |it: &usize| entities[*it] == id(&ids[(first + it) / LANES], (first + it) % LANES);
    let head = head_len(first, entities.len());
    let mut len = (0..head).take_while(is_in_place).count();
    if len == head {
        let groups =
            entities[head..].as_chunks::<LANES>().0.iter().zip(&ids[first.div_ceil(LANES)..]);
        let same = groups.take_while(|(given, stored)| {
            (0..LANES).fold(true, |all, lane| all & (given[lane] == id(stored, lane)))
        });
        len += LANES * same.count();
        len += (len..entities.len()).take_while(is_in_place).count();
    }
    len
}

/// How many of `len` rows from `first` on come before the first whole group.
fn head_len(first: usize, len: usize) -> usize {
    len.min(first.next_multiple_of(LANES) - first)
}

/// The words of each row of a column, from some word on.
#[derive(Clone, Copy)]
struct Source<'a> {
    packs: &'a [WordPack],
    stride: usize,
}

impl Source<'_> {
    /// Fills the words `part` of each of some records of `width` words, from the row `first` on.
    #[inline(always)]
    fn read(self, first: usize, part: Range<usize>, width: usize, records: &mut [u32]) {
        let rows = records.len() / width;
        let (head, tail) = (head_len(first, rows), (first + rows) % LANES);
        let body = head..rows.saturating_sub(tail).max(head);
        for place in (0..body.start).chain(body.end..rows) {
            let (row, record) = (first + place, &mut records[place * width..][part.clone()]);
            let group = &self.packs[row / LANES * self.stride..];
            record.iter_mut().zip(group).for_each(|(word, pack)| *word = pack[row % LANES]);
        }
        let groups = records[body.start * width..body.end * width].chunks_exact_mut(LANES * width);
        for (group, records) in (first.div_ceil(LANES)..).zip(groups) {
            let packs = &self.packs[group * self.stride..][..part.len()];
            for lane in 0..LANES {
                for (nth, pack) in packs.iter().enumerate() {
                    records[lane * width + part.start + nth] = pack[lane];
                }
            }
        }
    }
}

/// Some words of each row of a column.
struct Target<'a> {
    packs: &'a mut [WordPack],
    stride: usize,
    word: usize,
    width: usize,
}

impl Target<'_> {
    fn write(&mut self, first: usize, words: &[u32]) {
        let Self { stride, word, width, .. } = *self;
        let (head, rest) = words.split_at(head_len(first, words.len() / width) * width);
        let (body, tail) = rest.split_at(rest.len() - rest.len() % (LANES * width));
        self.write_rows(first, head);
        self.write_rows(first + (head.len() + body.len()) / width, tail);
        if body.is_empty() {
            return;
        }
        let blocks =
            self.packs[first.div_ceil(LANES) * stride..].par_chunks_mut(BLOCK_GROUPS * stride);
        blocks.zip(body.par_chunks(BLOCK_GROUPS * LANES * width)).for_each(|(packs, words)| {
            let mut block = Target { packs, stride, word, width };
            match width {
                1 => block.write_groups(1, words),
                3 => block.write_groups(3, words),
                _ => block.write_groups(width, words),
            }
        });
    }

    /// From its first row on. `width` is its own, which is quicker as a constant.
    #[inline(always)]
    fn write_groups(&mut self, width: usize, words: &[u32]) {
        let groups = self.packs.chunks_exact_mut(self.stride);
        for (group, words) in groups.zip(words.chunks_exact(LANES * width)) {
            for (nth, pack) in group[self.word..][..width].iter_mut().enumerate() {
                *pack = std::array::from_fn(|lane| words[lane * width + nth]);
            }
        }
    }

    fn write_rows(&mut self, first: usize, words: &[u32]) {
        for (row, words) in (first..).zip(words.chunks_exact(self.width)) {
            let group = &mut self.packs[row / LANES * self.stride + self.word..];
            group.iter_mut().zip(words).for_each(|(pack, word)| pack[row % LANES] = *word);
        }
    }
}
