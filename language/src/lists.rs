//! Where lists are kept. A register holds only a handle.
//!
//! Registers have no types, so a sweep keeps every list whose handle some word happens to equal.

use crate::limits::LIST_WORDS_MAX;
use crate::types::Type;
use throng_engine::{Error, Result, memory};

/// What a list takes besides its items.
const OVERHEAD_WORDS: usize = 12;
/// So few are not worth a sweep.
const GARBAGE_WORDS_MIN: usize = 1 << 18;

#[derive(Clone, Default)]
pub struct List {
    pub len: usize,
    pub words: Vec<u32>,
}

/// The high bits of a handle, which say whose it is. A handle with neither is an empty list.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Owner {
    /// The code that is running.
    Run = 1 << 30,
    /// A top-level `let`. These never change.
    Global = 1 << 31,
}

#[derive(Clone)]
pub struct Lists {
    owner: Owner,
    lists: Vec<Option<List>>,
    free: Vec<u32>,
    words: usize,
    words_after_sweep: usize,
}

#[derive(Clone, Copy, Default)]
pub struct ListView<'a>(pub [Option<&'a Lists>; 2]);

impl<'a> ListView<'a> {
    #[inline]
    pub fn get(self, handle: u32) -> &'a List {
        static EMPTY: List = List { len: 0, words: Vec::new() };
        self.0.into_iter().flatten().find_map(|it| it.get(handle)).unwrap_or(&EMPTY)
    }
}

impl List {
    /// The words of each item.
    pub fn items(&self) -> impl Iterator<Item = &[u32]> {
        let width = self.width();
        (0..self.len).map(move |index| &self.words[index * width..][..width])
    }

    pub fn width(&self) -> usize {
        self.words.len().checked_div(self.len).unwrap_or(0)
    }

    #[inline]
    pub fn check_index(&self, index: u32) -> Result<usize> {
        match (index as usize) < self.len {
            true => Ok(index as usize),
            false => Err(self.no_item(index)),
        }
    }

    #[cold]
    fn no_item(&self, index: u32) -> Error {
        Error::invalid(format!("there is no item {} among {}", index.cast_signed(), self.len))
    }

    /// An item with no words counts as one, so that the limit bounds the length too.
    fn weight(&self) -> usize {
        OVERHEAD_WORDS + self.words.len().max(self.len)
    }
}

impl Lists {
    /// The handle of an empty list that takes no room.
    pub const EMPTY: u32 = 0;

    pub fn new(owner: Owner) -> Self {
        Self { owner, lists: Vec::new(), free: Vec::new(), words: 0, words_after_sweep: 0 }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// Refuses before a list of so many words is made.
    pub fn claim(&self, words: usize) -> Result<()> {
        self.check_room(words)?;
        memory::claim((OVERHEAD_WORDS + words) * size_of::<u32>())
    }

    /// Its words have been [claimed](Self::claim).
    pub fn add(&mut self, list: List) -> Result<u32> {
        memory::reserve(&mut self.lists, 1)?;
        self.words += list.weight();
        let index = self.free.pop().unwrap_or_else(|| {
            self.lists.push(None);
            self.lists.len() as u32 - 1
        });
        self.lists[index as usize] = Some(list);
        Ok(self.owner as u32 | index)
    }

    /// Copies a list of its own or of `other`'s, and the lists in that.
    pub fn copy(&mut self, other: &Self, handle: u32, item: &Type) -> Result<u32> {
        let original = ListView([Some(self), Some(other)]).get(handle);
        self.claim(original.weight())?;
        let mut list = original.clone();
        self.copy_inner(other, &mut list, item)?;
        self.add(list)
    }

    /// Gives each item of `list` a copy of the list in it, if it has one.
    pub fn copy_inner(&mut self, other: &Self, list: &mut List, item: &Type) -> Result<()> {
        let Some((word, inner)) = item.list_word() else { return Ok(()) };
        for handle in list.words.iter_mut().skip(word).step_by(item.words()) {
            *handle = self.copy(other, *handle, inner)?;
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, handle: u32, item: impl ExactSizeIterator<Item = u32>) -> Result<()> {
        let weight = item.len().max(1);
        self.check_room(weight)?;
        let list = self.get_mut(handle)?;
        memory::reserve(&mut list.words, item.len())?;
        list.words.extend(item);
        list.len += 1;
        self.words += weight;
        Ok(())
    }

    /// `take` is given each word of the last item, with its place.
    pub fn pop(&mut self, handle: u32, mut take: impl FnMut(usize, u32)) -> Result<()> {
        let list = self.get_mut(handle)?;
        let width = list.width();
        list.len = list.len.checked_sub(1).ok_or_else(|| Error::invalid("the list is empty"))?;
        list.words
            .drain(list.len * width..)
            .enumerate()
            .for_each(|(place, word)| take(place, word));
        // Memory that it no longer counts against the limit is given back.
        if list.words.capacity() > 4 * list.words.len() + OVERHEAD_WORDS {
            list.words.shrink_to(2 * list.words.len());
        }
        self.words -= width.max(1);
        Ok(())
    }

    #[inline]
    pub fn get_mut(&mut self, handle: u32) -> Result<&mut List> {
        let index = self.index(handle);
        let list = self.lists.get_mut(index).and_then(Option::as_mut);
        list.ok_or_else(|| Error::invalid("this list cannot be changed"))
    }

    #[inline]
    pub fn wants_sweep(&self) -> bool {
        let garbage_max = self.words_after_sweep.clamp(GARBAGE_WORDS_MIN, LIST_WORDS_MAX / 8);
        self.words > self.words_after_sweep + garbage_max
    }

    /// Frees the lists that none of `roots` leads to.
    pub fn sweep(&mut self, roots: impl Iterator<Item = u32>) {
        let (mut is_used, mut found) = (vec![false; self.lists.len()], Vec::new());
        let mut mark = |word: u32, found: &mut Vec<u32>| {
            if let Some(is_used @ false) = is_used.get_mut(self.index(word)) {
                *is_used = true;
                found.push(word);
            }
        };
        roots.for_each(|word| mark(word, &mut found));
        while let Some(handle) = found.pop() {
            self.get(handle)
                .iter()
                .flat_map(|it| &it.words)
                .for_each(|word| mark(*word, &mut found));
        }
        for ((list, is_used), index) in self.lists.iter_mut().zip(is_used).zip(0..) {
            if let Some(list) = list.take_if(|_| !is_used) {
                self.words -= list.weight();
                self.free.push(index);
            }
        }
        self.words_after_sweep = self.words;
    }

    #[inline]
    pub fn get(&self, handle: u32) -> Option<&List> {
        self.lists.get(self.index(handle))?.as_ref()
    }

    /// It is far past the end for another owner's handle.
    #[inline]
    fn index(&self, handle: u32) -> usize {
        (handle ^ self.owner as u32) as usize
    }

    #[inline]
    fn check_room(&self, words: usize) -> Result<()> {
        match self.words.saturating_add(words) <= LIST_WORDS_MAX {
            true => Ok(()),
            false => Err(Error::limit(format!("lists may hold {LIST_WORDS_MAX} numbers in all"))),
        }
    }
}
