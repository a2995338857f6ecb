//! One parallel run of a system's kernel over the blocks that fit its access set.
//!
//! A block's written columns are copied, changed in place, and then compared with the copy while
//! both are still in the cache. A column that turns out unchanged costs no check and no undo.
//!
//! A kernel that reads other entities changes the copies instead, which take the columns' places
//! when it has been through all.

use super::access_set::{AccessSet, Block};
use super::commands::{Commands, Deferred, Failure, earlier};
use super::validation::{self, ColumnCheck};
use crate::entity::EntityId;
use crate::error::{Result, catch_panic};
use crate::lanes::WordPack;
use crate::memory;
use crate::reflect::Texts;
use crate::state::{BlockPool, State};
use crate::store::{BLOCK_GROUPS, OldBlock, Table, TableId};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Pass<'a, E> {
    pub access: &'a AccessSet,
    pub system: &'static str,
    pub seed: u64,

    pub deferred: &'a mut Vec<Deferred<E>>,
}

/// What came of one block.
struct Outcome<R, E> {
    result: Result<R, Failure>,
    changed: Vec<OldBlock>,
    /// Whether a quick look at the changed columns found them all good.
    is_sound: bool,
    deferred: Vec<Deferred<E>>,
}

type Kernel<'k, R, E> = dyn Fn(&mut Block, &mut Commands<E>) -> R + Sync + 'k;

impl<E: Send> Pass<'_, E> {
    /// Returns what `kernel` made of each block, in no order that may be relied on.
    pub fn run<R: Send>(self, state: &mut State, kernel: &Kernel<R, E>) -> Result<Vec<R>, Failure> {
        let tables: Vec<TableId> =
            state.store.tables().filter(|(_, it)| self.access.fits(it)).map(|(id, _)| id).collect();
        let checks = self.access.written.iter().map(|it| ColumnCheck::new(self.access, *it));
        let Self { access, system, seed, deferred } = self;
        let runner = Runner {
            access,
            system,
            seed,
            checks: checks.collect(),
            kernel,
            first_panic: AtomicUsize::new(usize::MAX),
        };
        let waiting =
            tables.iter().filter(|_| access.reads_others).map(|id| runner.on_copies(state, *id));
        let mut waiting = Vec::from_iter(waiting).into_iter();

        let (mut results, first_deferred, mut failure) = (Vec::new(), deferred.len(), None);
        let mut first_block = 0;
        for id in tables {
            let mut outcomes = match waiting.next() {
                Some(outcomes) => swap_in(state, id, access, outcomes),
                None => runner.in_place(state, id, first_block),
            };
            let table = state.store.table(id);
            first_block += table.blocks().len();
            let broken = outcomes.par_iter_mut().map(|it| match &it.result {
                Ok(_) => validation::check_block(state, table, &it.changed, it.is_sound).err(),
                Err(failure) => Some(failure.clone()),
            });
            failure = earlier(failure, broken.reduce(|| None, earlier));
            state.store.log_blocks(outcomes.iter_mut().flat_map(|it| it.changed.drain(..)));
            if runner.first_panic.load(Relaxed) != usize::MAX && failure.is_some() {
                break;
            }
            for outcome in outcomes.into_iter().filter(|_| failure.is_none()) {
                results.push(outcome.result?);
                memory::reserve(deferred, outcome.deferred.len()).map_err(|it| (None, it))?;
                deferred.extend(outcome.deferred);
            }
        }
        failure.map_or(Ok(()), Err)?;
        deferred[first_deferred..].sort_by_key(|it| it.entity.map(EntityId::slot));
        Ok(results)
    }
}

struct Runner<'a, R, E> {
    access: &'a AccessSet,
    system: &'static str,
    seed: u64,
    checks: Vec<ColumnCheck>,
    kernel: &'a Kernel<'a, R, E>,
    /// After a panic the later blocks are left alone, or each would print its own.
    first_panic: AtomicUsize,
}

impl<R: Send, E: Send> Runner<'_, R, E> {
    fn in_place(&self, state: &mut State, id: TableId, first_block: usize) -> Vec<Outcome<R, E>> {
        let State { store, texts, block_pool, .. } = state;
        let blocks = blocks(store.table_mut(id), self.access, texts).into_par_iter().enumerate();
        let blocks = blocks.filter(|(index, _)| *index < self.first_panic.load(Relaxed));
        let outcomes = blocks.map(|(index, mut block)| {
            block.number = first_block + index;
            let (_span, mut old) = (crate::spans::work(self.system), Vec::new());
            let mut outcome = self.attempt(index, |commands| {
                old = copies(block.written.iter().map(|it| &**it), block_pool)?;
                Ok((self.kernel)(&mut block, commands))
            });
            for ((new, old), check) in block.written.iter().zip(old).zip(&self.checks) {
                match **new == *old {
                    true => block_pool.give_back(old),
                    false => outcome.note_change(
                        check.admits(new, block.rows),
                        OldBlock { table: id, column: check.column, block: index, packs: old },
                    ),
                }
            }
            outcome
        });
        outcomes.collect()
    }

    /// Until [`swap_in`], what the outcomes have as changed are the new values.
    fn on_copies(&self, state: &State, id: TableId) -> Vec<Outcome<R, E>> {
        let table = state.store.table(id);
        let outcomes = table.blocks().into_par_iter().map(|index| {
            let (_span, mut new) = (crate::spans::work(self.system), Vec::new());
            let old = self.access.written.iter().map(|key| table[*key].block_packs(index));
            let mut outcome = self.attempt(index, |commands| {
                new = copies(old.clone(), &state.block_pool)?;
                let written = new.iter_mut().map(Vec::as_mut_slice).collect();
                Ok((self.kernel)(
                    &mut Block { written, ..Block::to_read(state, table, index, self.access) },
                    commands,
                ))
            });
            for ((new, old), check) in new.into_iter().zip(old).zip(&self.checks) {
                match *new == *old {
                    true => state.block_pool.give_back(new),
                    false => outcome.note_change(
                        check.admits(&new, table.rows_in(index)),
                        OldBlock { table: id, column: check.column, block: index, packs: new },
                    ),
                }
            }
            outcome
        });
        outcomes.collect()
    }

    fn attempt(
        &self,
        index: usize,
        run: impl FnOnce(&mut Commands<E>) -> Result<R>,
    ) -> Outcome<R, E> {
        let (system, seed) = (self.system, self.seed);
        let mut commands =
            Commands { system, seed, deferred: Vec::new(), failure: None, current: None };
        let result = catch_panic(|| {
            let result = run(&mut commands)?;
            commands.current = None;
            // An edit and what it holds take about twice its entry.
            memory::claim(2 * size_of_val(&*commands.deferred)).map(|()| result)
        });
        let result = result.map_err(|error| {
            self.first_panic.fetch_min(index, Relaxed);
            (commands.current, error)
        });
        let result = commands.failure.map_or(result, Err);
        Outcome { result, changed: Vec::new(), is_sound: true, deferred: commands.deferred }
    }
}

impl<R, E> Outcome<R, E> {
    fn note_change(&mut self, is_sound: bool, block: OldBlock) {
        self.is_sound &= is_sound;
        self.changed.push(block);
    }
}

fn copies<'a>(
    columns: impl Iterator<Item = &'a [WordPack]> + Clone,
    spare: &BlockPool,
) -> Result<Vec<Vec<WordPack>>> {
    memory::claim(columns.clone().map(size_of_val).sum())?;
    Ok(columns.map(|packs| spare.copy_of(packs)).collect())
}

fn swap_in<R: Send, E: Send>(
    state: &mut State,
    id: TableId,
    access: &AccessSet,
    mut outcomes: Vec<Outcome<R, E>>,
) -> Vec<Outcome<R, E>> {
    let blocks = blocks(state.store.table_mut(id), access, &state.texts);
    blocks.into_par_iter().zip(&mut outcomes).for_each(|(block, outcome)| {
        for (packs, key) in block.written.into_iter().zip(&access.written) {
            let changed = outcome.changed.iter_mut().find(|it| it.column == *key);
            changed.into_iter().for_each(|it| packs.swap_with_slice(&mut it.packs));
        }
    });
    outcomes
}

fn blocks<'a>(table: &'a mut Table, access: &AccessSet, texts: &'a Texts) -> Vec<Block<'a>> {
    let rows: Vec<usize> = table.blocks().map(|block| table.rows_in(block)).collect();
    let (written, rest) = table.split(&access.written);
    let read: Vec<_> = access.read.iter().filter_map(|key| rest.column(*key)).collect();
    let written = written.into_iter().map(|column| (BLOCK_GROUPS * column.width(), column));
    let mut written: Vec<_> =
        written.map(|(packs, column)| column.packs_mut().chunks_mut(packs)).collect();
    let blocks = rows.into_iter().enumerate().map(|(block, rows)| Block {
        rows,
        ids: rest.ids().block(block),
        read: read.iter().map(|column| column.block_packs(block)).collect(),
        written: written.iter_mut().flat_map(Iterator::next).collect(),
        texts,
        state: None,
        number: 0,
    });
    blocks.collect()
}
