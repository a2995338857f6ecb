//! When an index is built, and for how long it is kept.
//!
//! Building one takes as long as dozens of scans, and in a moving world it lasts for one tick. So the
//! first question after a change is answered by a scan, and the second builds the index. A world that
//! has changed again before that paid off makes do with scans, until they have cost as much as
//! building. One question a tick then costs a scan, and any number of them about twice the best.

use crate::error::Result;
use crate::memory;
use crate::store::Stamp;
use parking_lot::Mutex;
use std::sync::Arc;

/// An index that nobody has used for this many ticks gives its memory back.
const IDLE_TICKS_MAX: u32 = 600;

/// What a [`LazyIndex`] needs to know of its kind of index.
pub trait Index: Default {
    const ITEM_BYTES: usize;
    /// About how many scans take as long as building it.
    const BUILD_SCANS: usize;
}

#[derive(Default)]
pub struct LazyIndex<T>(Mutex<Kept<T>>);

#[derive(Default)]
struct Kept<T> {
    /// Of the world as it was last asked.
    stamp: Stamp,
    /// How many questions it has had with that stamp.
    questions: usize,
    /// Whether the last time that there were several, they were too few to pay for the index.
    were_few: bool,
    /// A stale one is kept for its buffers.
    built: Option<Built<T>>,
}

struct Built<T> {
    index: Arc<T>,
    is_current: bool,
    /// How many items its memory was claimed for.
    items: usize,
    idle_ticks: u32,
}

impl<T: Index> LazyIndex<T> {
    /// The index for some `questions`, or `None` if they should be answered by scans. That is never
    /// so for [`Index::BUILD_SCANS`] of them, which are refused if memory is short.
    pub fn get(
        &self,
        stamp: Stamp,
        questions: usize,
        count_items: impl FnOnce() -> usize,
        rebuild: impl FnOnce(&mut T),
    ) -> Result<Option<Arc<T>>> {
        let mut kept = self.0.lock();
        kept.count(stamp, questions);
        if let Some(built) = kept.built.as_mut().filter(|it| it.is_current) {
            built.idle_ticks = 0;
            return Ok(Some(built.index.clone()));
        }
        if kept.questions < if kept.were_few { T::BUILD_SCANS } else { 2 } {
            return Ok(None);
        }
        // The lock is not held while building, because a thread that waits for the others takes on
        // more work, which may be another question. Those scan meanwhile, as they do for a while
        // if memory is short.
        let (stale, asked) = (kept.built.take(), std::mem::take(&mut kept.questions));
        kept.were_few = true;
        drop(kept);

        let (mut index, items) = match Self::room_for(count_items(), stale) {
            Err(_) if questions < T::BUILD_SCANS => return Ok(None),
            room => room?,
        };
        rebuild(&mut index);
        let (index, mut kept) = (Arc::new(index), self.0.lock());
        kept.questions += asked;
        kept.built = Some(Built { index: index.clone(), is_current: true, items, idle_ticks: 0 });
        Ok(Some(index))
    }

    /// An index to rebuild, and how many items its memory is claimed for.
    fn room_for(items: usize, stale: Option<Built<T>>) -> Result<(T, usize)> {
        let fitting = stale.filter(|it| (it.items / 2..=it.items).contains(&items));
        match fitting.and_then(|it| Some((Arc::into_inner(it.index)?, it.items))) {
            Some(reused) => Ok(reused),
            None => memory::claim(items * T::ITEM_BYTES).map(|()| (T::default(), items)),
        }
    }

    pub fn count_tick(&mut self) {
        self.0.get_mut().built.take_if(|built| {
            built.idle_ticks += 1;
            built.idle_ticks > IDLE_TICKS_MAX
        });
    }
}

impl<T: Index> Kept<T> {
    fn count(&mut self, stamp: Stamp, questions: usize) {
        if stamp != self.stamp {
            if self.questions > 1 {
                self.were_few = self.questions < T::BUILD_SCANS;
            }
            self.built.iter_mut().for_each(|built| built.is_current = false);
            (self.stamp, self.questions) = (stamp, 0);
        }
        self.questions = self.questions.saturating_add(questions);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Layout, Slots, Store};

    /// How often its buffers were built on.
    #[derive(Default)]
    struct Builds(usize);

    impl Index for Builds {
        const ITEM_BYTES: usize = 1;
        const BUILD_SCANS: usize = 10;
    }

    /// Changes the world, asks single questions, and counts those that were left to scans.
    fn scans(index: &LazyIndex<Builds>, store: &mut Store, questions: usize) -> usize {
        *store = store.clone();
        let ask = || index.get(Stamp::new(store, [], &[]), 1, || 5, |it| it.0 += 1).unwrap();
        std::iter::repeat_with(ask).take(questions).filter(Option::is_none).count()
    }

    fn builds(index: &LazyIndex<Builds>) -> Option<usize> {
        index.0.lock().built.as_ref().map(|it| it.index.0)
    }

    #[test]
    fn it_is_built_only_while_that_pays() {
        let mut store = Store::new(Layout::default(), Slots::default());
        let mut index = LazyIndex::default();
        let questions = [1, 1, 3, 3, 9, 50, 50, 1, 50];
        assert_eq!(questions.map(|it| scans(&index, &mut store, it)), [1, 1, 1, 3, 9, 9, 1, 1, 1]);
        (0..IDLE_TICKS_MAX).for_each(|_| index.count_tick());
        assert_eq!(builds(&index), Some(4));
        index.count_tick();
        assert_eq!(builds(&index), None);
    }
}
