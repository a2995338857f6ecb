//! Sweeps, for `throng.sweep`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use pyo3::prelude::*;
use throng::in_process::{self, PackedSweep};

use crate::errors::raise;
use crate::pools::{self, SIGNAL_PERIOD};
use crate::start::Start;

/// Checks a plan. Gives the number of its runs, and all that a worker needs.
#[pyfunction]
pub fn plan_sweep(python: Python, start: Start, plan: &str) -> PyResult<(u64, Vec<u8>)> {
    pools::run(python, 0, || in_process::Start::from(start).sweep(plan))
}

/// Gives the rows of the runs from `first` up to `end`, as Parquet.
#[pyfunction]
pub fn run_sweep(
    python: Python,
    packed: &[u8],
    first: u64,
    end: u64,
    threads: usize,
) -> PyResult<Vec<u8>> {
    let (pool, caller) = (pools::pool(python, threads)?, thread::current());
    let (is_cancelled, has_ended) = (AtomicBool::default(), AtomicBool::default());
    thread::scope(|scope| {
        let runs = scope.spawn(|| {
            let table = pool
                .install(|| PackedSweep::unpack(packed))
                .and_then(|it| it.table(first..end, threads, &is_cancelled));
            has_ended.store(true, Ordering::Release);
            caller.unpark();
            table
        });
        while !has_ended.load(Ordering::Acquire) && !runs.is_finished() {
            python.detach(|| thread::park_timeout(SIGNAL_PERIOD));
            python.check_signals().inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))?;
        }
        let table = runs.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
        table.map_err(|refusal| raise(python, &refusal))
    })
}
