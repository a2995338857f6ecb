//! Shares one machine among runs. Small ones go one to a thread, and a large one has them all.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock};
use std::thread;

use rayon::ThreadPool;

use super::plan::Sweep;
use super::rows::Run;
use super::runs::Pending;
use crate::memory;
use crate::refusal::Result;
use crate::threads::thread_pool;

/// From here on a tick has enough work for each thread, in entities.
const LARGE_A_THREAD: usize = 50_000;

struct Machine<'a> {
    all_threads: ThreadPool,
    /// Each small run holds it for reading, and a large one for writing.
    turn: RwLock<()>,
    /// The least `count` that has proved large. Runs without one count as 0.
    large_count: AtomicUsize,
    is_cancelled: &'a AtomicBool,
}

impl Sweep {
    /// Gives each run to `finished` as it ends. With 0 `threads` there is one for each core.
    pub fn run(
        &self,
        numbers: impl Iterator<Item = u64> + Send,
        threads: usize,
        is_cancelled: &AtomicBool,
        finished: impl FnMut(Run) -> Result<()> + Send,
    ) -> Result<()> {
        let (all_threads, turn, large_count) =
            (thread_pool(threads)?, RwLock::default(), usize::MAX.into());
        let machine = Machine { all_threads, turn, large_count, is_cancelled };
        let (numbers, finished) = (Mutex::new(numbers), Mutex::new(finished));
        let next = || numbers.lock().ok()?.next().filter(|_| !is_cancelled.load(Relaxed));
        let work = || {
            let mut runs =
                std::iter::from_fn(next).filter_map(|it| machine.run(&Pending::new(self, it)));
            runs.try_for_each(|run| finished.lock().unwrap_or_else(PoisonError::into_inner)(run))
        };
        thread::scope(|scope| {
            let workers =
                Vec::from_iter((0..machine.all_threads.current_num_threads()).map(|_| {
                    scope.spawn(|| {
                        let outcome = thread_pool(1).and_then(|own| own.install(work));
                        outcome.inspect_err(|_| is_cancelled.store(true, Relaxed))
                    })
                }));
            workers
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
        })
    }
}

impl Machine<'_> {
    fn run(&self, pending: &Pending) -> Option<Run> {
        let (count, threads) =
            (pending.origin.count.unwrap_or(0), self.all_threads.current_num_threads());
        let goes_on = || !self.is_cancelled.load(Relaxed);
        if threads == 1 {
            return pending.run(|_| goes_on());
        }
        if count < self.large_count.load(Relaxed) {
            let (_turn, shortages) = (self.turn.read(), memory::shortages());
            // One that grows large later is left to finish.
            let mut is_small = None;
            let run = pending.run(|world| {
                *is_small.get_or_insert(world.len() < LARGE_A_THREAD * threads) && goes_on()
            });
            // Whether a run fails must not depend on which others took memory beside it.
            match run.filter(|it| it.error().is_none() || memory::shortages() == shortages) {
                Some(run) => return Some(run),
                None => self.large_count.fetch_min(count, Relaxed),
            };
        }
        let _turn = self.turn.write();
        goes_on().then(|| self.all_threads.install(|| pending.run(|_| goes_on())))?
    }
}
