//! Changes that take effect together or not at all, and the cleaning up that follows them.

use super::State;
use super::unsettled::Unsettled;
use crate::error::{Error, Result};
use crate::memory;
use crate::store::{Savepoint, WordAddress};

/// The most that one transaction may spend on remembering how to undo itself.
const UNDO_BYTES_MAX: usize = 1 << 30;

/// All that rolling a transaction back needs.
pub struct Transaction {
    savepoint: Savepoint,
    resources: Vec<Option<Box<[u32]>>>,
    tick: u64,
    draws: u64,
    unsent_events: usize,
    printed_bytes: usize,
    wants_stop: bool,
}

impl State {
    /// Transactions nest. Each must be committed or rolled back, the innermost first.
    pub(crate) fn begin(&mut self) -> Transaction {
        let (savepoint, resources) = (self.store.savepoint(), self.resources.clone());
        Transaction {
            savepoint,
            resources,
            tick: self.tick,
            draws: self.draws,
            unsent_events: self.feeds.unsent.len(),
            printed_bytes: self.output.printed.len(),
            wants_stop: self.output.wants_stop,
        }
    }

    pub(crate) fn commit(&mut self, transaction: Transaction) {
        self.store
            .keep(transaction.savepoint)
            .into_iter()
            .for_each(|old| self.block_pool.give_back(old.packs));
        self.clean_up();
    }

    pub(crate) fn roll_back(&mut self, transaction: Transaction) {
        // Somebody has put another state in the place of the one that began it.
        if !self.is_in_transaction() {
            return;
        }
        let Transaction {
            savepoint,
            resources,
            tick,
            draws,
            unsent_events,
            printed_bytes,
            wants_stop,
        } = transaction;
        self.store.roll_back(savepoint);
        (self.resources, self.tick, self.draws) = (resources, tick, draws);
        self.feeds.unsent.truncate(unsent_events);
        self.output.printed.truncate(printed_bytes);
        (self.output.wants_stop, self.unsettled) = (wants_stop, Unsettled::default());
        self.clean_up();
    }

    pub(crate) fn is_in_transaction(&self) -> bool {
        self.store.undo_bytes().is_some()
    }

    /// Refuses to log `rows` more rows of `words` each, if that would be too many.
    pub(super) fn check_undo_room(&self, rows: usize, words: usize) -> Result<()> {
        const ENTRY_BYTES: usize = 16;
        let Some(bytes) = self.store.undo_bytes() else { return Ok(()) };
        let bytes = bytes + rows * (words * 4 + ENTRY_BYTES);
        if bytes > UNDO_BYTES_MAX {
            let mebibytes = UNDO_BYTES_MAX >> 20;
            return Err(Error::limit(format!(
                "one transaction may change {mebibytes} MiB at most"
            )));
        }
        // A list that is full doubles.
        memory::claim(bytes)
    }

    /// Once nothing can be rolled back: publishes events, and frees what is no longer used.
    pub(crate) fn clean_up(&mut self) {
        if self.is_in_transaction() {
            return;
        }
        self.feeds.publish();
        self.store.compact_if_sparse();
        if self.texts.wants_sweep() {
            let is_used = self.used_texts();
            self.texts.sweep(&is_used);
        }
    }

    /// Whether each handle is in a component, a resource, a default or the program.
    pub(crate) fn used_texts(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.texts.handle_count()];
        is_used[..self.registry.texts().handle_count()].fill(true);
        self.program.iter().flat_map(|it| it.texts()).for_each(|it| is_used[*it as usize] = true);
        for (description, record) in self.registry.resource_descriptions().zip(&self.resources) {
            let handles =
                record.iter().flat_map(|it| description.text_words().map(|word| it[word]));
            handles.for_each(|handle| is_used[handle as usize] = true);
        }
        for (_, table) in self.store.tables() {
            for component in table.components().iter() {
                for word in self.registry.description(component).text_words() {
                    let WordAddress { column: key, word } =
                        self.store.layout().locate(component, word);
                    let column = &table[key];
                    (0..table.len())
                        .for_each(|row| is_used[column.word(row, word) as usize] = true);
                }
            }
        }
        is_used
    }
}
