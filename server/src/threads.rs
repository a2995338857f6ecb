//! The threads that run ticks.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::refusal::{Code, Refusal, Result, at_most};

const THREADS_MAX: usize = 1_024;
/// As much as a main thread has, since the loop runs on one of the pool's.
const STACK_BYTES: usize = 8 << 20;

/// With a `count` of 0 it has one for each core.
pub fn thread_pool(count: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(at_most("threads", count, THREADS_MAX)?);
    let pool = pool.stack_size(STACK_BYTES).thread_name(|index| format!("worker-{index}")).build();
    pool.map_err(|error| Refusal::new(Code::Io, format!("cannot start the threads: {error}")))
}
