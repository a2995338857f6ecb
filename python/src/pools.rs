//! The threads that worlds run on.

use std::collections::BTreeMap;
use std::process;
use std::sync::Mutex;
use std::time::Duration;

use pyo3::prelude::*;
use rayon::ThreadPool;
use throng::in_process::{Refusal, thread_pool};

use crate::errors::raise;

/// How long work goes on before Python may handle a signal.
pub const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// By process and size. A forked process has its parent's pools without their threads, so it makes
/// its own. The lock is only taken with the GIL, and so is never held at a fork.
static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());

/// Does some work on a pool of so many threads, or with 0 of one for each core, without the GIL.
pub fn run<T: Send>(
    python: Python,
    threads: usize,
    work: impl FnOnce() -> Result<T, Refusal> + Send,
) -> PyResult<T> {
    let pool = pool(python, threads)?;
    python.detach(|| pool.install(work)).map_err(|refusal| raise(python, &refusal))
}

pub fn pool(python: Python, threads: usize) -> PyResult<&'static ThreadPool> {
    let (mut pools, key) =
        (POOLS.lock().unwrap_or_else(|it| it.into_inner()), (process::id(), threads));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = thread_pool(threads).map_err(|refusal| raise(python, &refusal))?;
    Ok(pools.entry(key).or_insert(Box::leak(pool.into())))
}
