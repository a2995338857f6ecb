//! Strings, kept once each so that a column holds only a word for them.

use crate::random::hash_text;
use parking_lot::RwLock;
use std::collections::HashMap;
use std::sync::Arc;

/// A world's strings. Handle 0 is the empty string.
///
/// Which handle a string has depends on the order of edits, so only the strings are state.
pub struct Texts(RwLock<Pool>);

#[derive(Clone, Default)]
struct Pool {
    entries: Vec<Option<Entry>>,
    handles: HashMap<Arc<str>, u32>,
    free: Vec<u32>,
    bytes: usize,
    bytes_after_sweep: usize,
}

#[derive(Clone)]
struct Entry {
    text: Arc<str>,
    hash: u64,
}

/// What the pool spends on a string besides its bytes.
const OVERHEAD_BYTES: usize = 80;

impl Texts {
    /// Of one string.
    pub const TEXT_BYTES_MAX: usize = 64 << 10;
    pub(crate) const TOTAL_BYTES_MAX: usize = 1 << 30;

    pub(crate) fn new() -> Self {
        let texts = Self(RwLock::default());
        texts.intern("");
        texts
    }

    /// Its handle. No limit is checked.
    pub fn intern(&self, text: &str) -> u32 {
        self.find(text).unwrap_or_else(|| self.0.write().insert(text))
    }

    pub(crate) fn find(&self, text: &str) -> Option<u32> {
        self.0.read().handles.get(text).copied()
    }

    /// A free handle has the empty string.
    pub fn get(&self, handle: u32) -> Arc<str> {
        self.0.read().entry(handle).map(|entry| entry.text.clone()).unwrap_or_default()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.read().bytes
    }

    /// Each handle's string. A free handle has the empty one.
    pub(crate) fn all(&self) -> Vec<Arc<str>> {
        self.each(|entry| entry.text.clone())
    }

    /// The hash of each handle's string.
    pub(crate) fn hashes(&self) -> Vec<u64> {
        self.each(|entry| entry.hash)
    }

    fn each<T: Default>(&self, part: impl Fn(&Entry) -> T) -> Vec<T> {
        self.0.read().entries.iter().map(|it| it.as_ref().map(&part).unwrap_or_default()).collect()
    }

    pub(crate) fn handle_count(&self) -> usize {
        self.0.read().entries.len()
    }

    /// Whether enough was added since the last sweep to pay for another.
    pub(crate) fn wants_sweep(&mut self) -> bool {
        const GROWTH_BYTES_MIN: usize = 1 << 20;
        let pool = self.0.get_mut();
        let allowance = pool.bytes_after_sweep.clamp(GROWTH_BYTES_MIN, Self::TOTAL_BYTES_MAX / 16);
        pool.bytes > pool.bytes_after_sweep + allowance
    }

    /// Forgets the strings whose handles are not marked.
    pub(crate) fn sweep(&mut self, is_used: &[bool]) {
        let pool = self.0.get_mut();
        for ((entry, is_used), handle) in pool.entries.iter_mut().zip(is_used).zip(0..) {
            if let Some(Entry { text, .. }) = entry.take_if(|_| !is_used) {
                pool.bytes -= text.len() + OVERHEAD_BYTES;
                pool.handles.remove(&text);
                pool.free.push(handle);
            }
        }
        pool.bytes_after_sweep = pool.bytes;
    }
}

impl Clone for Texts {
    fn clone(&self) -> Self {
        Self(RwLock::new(self.0.read().clone()))
    }
}

impl Pool {
    fn entry(&self, handle: u32) -> Option<&Entry> {
        self.entries.get(handle as usize)?.as_ref()
    }

    fn insert(&mut self, text: &str) -> u32 {
        *self.handles.entry(text.into()).or_insert_with_key(|text| {
            let handle = self.free.pop().unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() as u32 - 1
            });
            self.entries[handle as usize] =
                Some(Entry { text: text.clone(), hash: hash_text(text) });
            self.bytes += text.len() + OVERHEAD_BYTES;
            handle
        })
    }
}
