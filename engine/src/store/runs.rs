//! Copies some words of many entities out of their columns, or into them.
//!
//! Lists of ids mostly follow the rows, so they are first cut into runs of neighbouring rows.

use super::Store;
use super::block::BLOCK_GROUPS;
use super::layout::WordAddress;
use super::slots::Location;
use super::table::TableId;
use crate::entity::EntityId;
use crate::lanes::{LANES, WordPack};
use rayon::prelude::*;
use std::collections::BTreeSet;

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
                let table = store.table(first.table);
                let (ids, rows) =
                    (table.ids().packs().as_chunks::<2>().0, first.row()..table.len());
                let id = |row: usize| {
                    EntityId::new(
                        ids[row / LANES][0][row % LANES],
                        ids[row / LANES][1][row % LANES],
                    )
                };
                let len =
                    rest.iter().zip(rows).take_while(|(entity, row)| **entity == id(*row)).count();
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
                for (nth, address) in addresses.iter().enumerate() {
                    let Some(column) = store.table(first.table).column(address.column) else {
                        continue;
                    };
                    let stored =
                        &column.packs()[first.row() / LANES * column.width() + address.word..];
                    let (mut packs, mut targets) =
                        (stored.iter().step_by(column.width()), &mut records[nth..]);
                    let mut lanes =
                        packs.next().map_or(&[][..], |pack| &pack[first.row() % LANES..]);
                    loop {
                        targets.chunks_mut(width).zip(lanes).for_each(|(to, from)| to[0] = *from);
                        let Some((pack, later)) =
                            packs.next().zip(targets.get_mut(lanes.len() * width..))
                        else {
                            break;
                        };
                        (lanes, targets) = (pack, later);
                    }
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
        let (head, rest) =
            words.split_at(words.len().min((first.next_multiple_of(LANES) - first) * width));
        let (body, tail) = rest.split_at(rest.len() - rest.len() % (LANES * width));
        self.write_rows(first, head);
        self.write_rows(first + (head.len() + body.len()) / width, tail);
        if body.is_empty() {
            return;
        }
        let blocks =
            self.packs[first.div_ceil(LANES) * stride..].par_chunks_mut(BLOCK_GROUPS * stride);
        blocks.zip(body.par_chunks(BLOCK_GROUPS * LANES * width)).for_each(|(packs, words)| {
            for (group, words) in
                packs.chunks_exact_mut(stride).zip(words.chunks_exact(LANES * width))
            {
                for (nth, pack) in group[word..][..width].iter_mut().enumerate() {
                    *pack = std::array::from_fn(|lane| words[lane * width + nth]);
                }
            }
        });
    }

    fn write_rows(&mut self, first: usize, words: &[u32]) {
        for (row, words) in (first..).zip(words.chunks_exact(self.width)) {
            let group = &mut self.packs[row / LANES * self.stride + self.word..];
            group.iter_mut().zip(words).for_each(|(pack, word)| pack[row % LANES] = *word);
        }
    }
}
