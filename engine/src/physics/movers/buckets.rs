//! Many lists that grow at once, in one buffer.
//!
//! Each list is a chain of equal chunks. So little room is spare however unequal the lists are,
//! and the buffer is large enough for huge pages.

use crate::huge_pages;
use crate::lanes;
use crate::memory::{self, grow};
use bytemuck::Pod;
use std::ops::Range;

/// Every chunk but the last of a list holds a multiple of this.
const CHUNK_STEP: usize = 16;
/// How many chunks a list of the usual length has. With more it is slower to read, and with fewer
/// more room is spare.
const CHUNKS_A_LIST: usize = 4;
/// The next cache line of a list is asked for while this one fills.
const BYTES_AHEAD: usize = 64;

pub struct Buckets<T> {
    items: Vec<T>,
    chunk_len: usize,
    /// For each list, the part of its last chunk that is free.
    tails: Vec<Range<u32>>,
    /// For each chunk in use, the next of its list. A list's first chunk has the list's index.
    next_chunks: Vec<Option<u32>>,
}

impl<T: Pod> Buckets<T> {
    /// Makes so many empty `lists`, for about so many `items` in all.
    pub fn reset(&mut self, lists: usize, items: usize) {
        let used = self.next_chunks.len() * self.chunk_len;
        self.items.truncate(used);
        memory::cut_back(&mut self.items);
        // An odd number of steps keeps the ends of the lists in different sets of the cache.
        self.chunk_len = ((items / (lists.max(1) * CHUNKS_A_LIST * CHUNK_STEP)) | 1) * CHUNK_STEP;
        self.next_chunks.clear();
        self.make_room(lists, items + lists * self.chunk_len);
        self.next_chunks.resize(lists, None);
        let chunk_len = self.chunk_len as u32;
        self.tails.clear();
        self.tails.extend((0..lists as u32).map(|list| list * chunk_len..(list + 1) * chunk_len));
    }

    #[inline(always)]
    pub fn push(&mut self, list: usize, item: T) {
        let tail = &mut self.tails[list];
        let place = tail.start as usize;
        lanes::prefetch(&self.items, place + BYTES_AHEAD / size_of::<T>());
        self.items[place] = item;
        tail.start += 1;
        if tail.start == tail.end {
            self.add_chunk(list);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_chunk(&mut self, list: usize) {
        let chunk = self.next_chunks.len();
        self.make_room(chunk + 1, 0);
        self.next_chunks[self.tails[list].start as usize / self.chunk_len - 1] = Some(chunk as u32);
        self.next_chunks.push(None);
        self.tails[list] = (chunk * self.chunk_len) as u32..((chunk + 1) * self.chunk_len) as u32;
    }

    /// For so many `chunks`, and without writing to it, for the items that are `expected`.
    fn make_room(&mut self, chunks: usize, expected: usize) {
        let len = chunks * self.chunk_len;
        assert!(len < u32::MAX as usize, "no list of a tick has so many items");
        if self.items.capacity() < len.max(expected) {
            // A new buffer gets its huge pages before the copy writes to it.
            let mut items = Vec::new();
            memory::or_fail_tick(memory::reserve(&mut items, len.max(expected) / 2 * 3));
            huge_pages::ask_for(items.as_ptr(), items.capacity());
            items.extend(&self.items[..self.next_chunks.len() * self.chunk_len]);
            self.items = items;
        }
        grow(&mut self.items, len, T::zeroed());
    }

    /// The items of a list, in a few parts.
    pub fn parts(&self, list: usize) -> impl Iterator<Item = &[T]> + Clone {
        let chunks = std::iter::successors(Some(list), |it| Some(self.next_chunks[*it]? as usize));
        chunks.map(move |chunk| {
            let start = chunk * self.chunk_len;
            match self.next_chunks[chunk] {
                Some(_) => &self.items[start..][..self.chunk_len],
                None => &self.items[start..self.tails[list].start as usize],
            }
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        (0..self.tails.len()).flat_map(|list| self.parts(list)).flatten()
    }

    /// About how many items there are. `None` before the first [`Self::reset`].
    pub fn len(&self) -> Option<usize> {
        let free = self.tails.iter().map(ExactSizeIterator::len).sum::<usize>();
        (self.chunk_len > 0).then(|| self.next_chunks.len() * self.chunk_len - free)
    }

    pub fn retain(&mut self, list: usize, keep: impl Fn(&T) -> bool) {
        let kept = Vec::from_iter(self.parts(list).flatten().copied().filter(keep));
        let (mut rest, mut chunk) = (&kept[..], list);
        while let Some(full) = rest.split_off(..self.chunk_len) {
            self.items[chunk * self.chunk_len..][..full.len()].copy_from_slice(full);
            chunk = self.next_chunks[chunk].expect("a full chunk has a next") as usize;
        }
        let start = chunk * self.chunk_len;
        self.items[start..][..rest.len()].copy_from_slice(rest);
        self.next_chunks[chunk] = None;
        self.tails[list] = (start + rest.len()) as u32..(start + self.chunk_len) as u32;
    }
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { items: Vec::new(), chunk_len: 0, tails: Vec::new(), next_chunks: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn they_hold_what_separate_lists_would() {
        let (mut random, mut buckets) = (Random::keyed(&[7]), Buckets::<u32>::default());
        for (lists, expected, items) in
            [(1, 0, 100), (7, 5000, 20_000), (300, 9000, 50), (2, 9, 32)]
        {
            buckets.reset(lists, expected);
            let mut apart = vec![Vec::new(); lists];
            for item in 0..items {
                // The first lists get the most.
                let list = (random.below(lists as _) * random.below(2)) as usize;
                buckets.push(list, item);
                apart[list].push(item);
                if random.below(3000) == 0 || item == 47 {
                    buckets.retain(list, |it| it % 3 != 0);
                    apart[list].retain(|it| it % 3 != 0);
                }
            }
            for (list, items) in apart.iter().enumerate() {
                assert_eq!(&buckets.parts(list).collect::<Vec<_>>().concat(), items);
            }
        }
    }
}
