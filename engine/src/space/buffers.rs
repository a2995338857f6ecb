//! Large buffers that are made anew on every tick. Fresh memory would cost more than filling it does.

use crate::error::Result;
use crate::lanes::{LANES, WordPack};
use crate::{huge_pages, memory};
use parking_lot::Mutex;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// The allocator itself keeps smaller ones.
const KEPT_PACKS_MIN: usize = 2048;

/// A clone shares them.
#[derive(Clone, Default)]
pub struct Buffers(Arc<Mutex<Vec<Spare>>>);

struct Spare {
    packs: Vec<WordPack>,
    is_idle: bool,
}

/// It goes back when it is dropped.
pub struct Buffer {
    packs: Vec<WordPack>,
    len: usize,
    home: Buffers,
}

impl Buffers {
    /// It holds anything.
    pub fn take(&self, len: usize) -> Result<Buffer> {
        let mut spares = self.0.lock();
        let fitting = spares.iter().rposition(|it| (len..len + len / 2).contains(&it.packs.len()));
        let spare = fitting.map(|index| spares.remove(index).packs);
        drop(spares);
        let packs = spare.map_or_else(|| fresh(len + len / 16), Ok)?;
        Ok(Buffer { packs, len, home: self.clone() })
    }

    /// Frees those that a whole tick had no use for.
    pub fn count_tick(&self) {
        self.0.lock().retain_mut(|it| !std::mem::replace(&mut it.is_idle, true));
    }
}

fn fresh(len: usize) -> Result<Vec<WordPack>> {
    memory::claim(len * size_of::<WordPack>())?;
    let packs = vec![[0; LANES]; len];
    huge_pages::ask_for(packs.as_ptr(), len);
    Ok(packs)
}

impl Deref for Buffer {
    type Target = [WordPack];

    #[inline(always)]
    fn deref(&self) -> &[WordPack] {
        &self.packs[..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [WordPack] {
        &mut self.packs[..self.len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.len >= KEPT_PACKS_MIN {
            self.home
                .0
                .lock()
                .push(Spare { packs: std::mem::take(&mut self.packs), is_idle: false });
        }
    }
}
