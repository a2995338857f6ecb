//! Asking before taking memory, so that running out is an error and not the end of the process.
//!
//! Code that is about to allocate much *claims* it first. Nothing is ever given back: claims only
//! use up an allowance, and when that is gone the [`Gauge`] measures what is really left. So a
//! loop may claim each piece that it writes, even into a buffer that it already has.

use crate::error::{Error, Result};
use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Others take memory too, so it is measured at least once for this many bytes of claims.
const ALLOWANCE_BYTES_MAX: usize = 256 << 20;

/// Measures how many more bytes the process may take, given how many are wanted now.
pub type Gauge = fn(usize) -> usize;

static GAUGE: OnceLock<Gauge> = OnceLock::new();
static ALLOWANCE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Chooses the process's gauge, once. Until then every claim is granted.
pub fn set_gauge(gauge: Gauge) {
    GAUGE.get_or_init(|| gauge);
    ALLOWANCE_BYTES.store(0, Relaxed);
}

/// Refuses if there is no room for `bytes` more.
#[inline]
pub fn claim(bytes: usize) -> Result<()> {
    match ALLOWANCE_BYTES.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)) {
        Ok(_) => Ok(()),
        Err(_) => claim_measured(bytes),
    }
}

#[cold]
fn claim_measured(bytes: usize) -> Result<()> {
    let spare = GAUGE.get().map_or(usize::MAX, |gauge| gauge(bytes));
    ALLOWANCE_BYTES.store((spare.saturating_sub(bytes) / 2).min(ALLOWANCE_BYTES_MAX), Relaxed);
    if bytes > spare { Err(shortage(bytes)) } else { Ok(()) }
}

/// Claims and makes room for `additional` more items.
#[inline]
pub fn reserve<T>(list: &mut Vec<T>, additional: usize) -> Result<()> {
    if list.capacity() - list.len() >= additional {
        return Ok(());
    }
    let bytes = list.capacity().max(additional).saturating_mul(size_of::<T>());
    claim(bytes)?;
    list.try_reserve(additional).map_err(|_| shortage(bytes))
}

/// For the kernels of a tick, which return no errors: a refusal unwinds to the
/// [`catch_panic`](crate::error::catch_panic) round them, and fails the tick.
#[inline]
pub(crate) fn or_fail_tick<T>(claimed: Result<T>) -> T {
    claimed.unwrap_or_else(|error| resume_unwind(Box::new(error)))
}

/// Appends to a list of a kernel, and fails the tick if the list has no room to grow.
#[inline(always)]
pub(crate) fn push_or_fail_tick<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        std::hint::cold_path();
        or_fail_tick(reserve(list, 1));
    }
    list.push(item);
}

/// The most that some buffers, which are kept from tick to tick, have had to hold.
#[derive(Default)]
pub(crate) struct HighWaterMark(usize);

impl HighWaterMark {
    /// Claims what `bytes` exceeds the mark by.
    pub fn raise_to(&mut self, bytes: usize) -> Result<()> {
        claim(bytes.saturating_sub(self.0))?;
        self.0 = self.0.max(bytes);
        Ok(())
    }
}

fn shortage(bytes: usize) -> Error {
    let mebibytes = bytes.div_ceil(1 << 20);
    Error::limit(format!("out of memory: the process has no room for {mebibytes} MiB more"))
}

/// Empties a buffer for another tick.
pub(crate) fn recycle<T>(buffer: &mut Vec<T>) {
    cut_back(buffer);
    buffer.clear();
}

/// Gives back most of a buffer that a passing crowd has left far too large.
pub(crate) fn cut_back<T>(buffer: &mut Vec<T>) {
    const SPARE_BYTES_MIN: usize = 4096;
    if buffer.capacity() > 8 * buffer.len() + SPARE_BYTES_MIN / size_of::<T>().max(1) {
        buffer.shrink_to(2 * buffer.len());
    }
}

/// Makes a buffer of a kernel at least `len` long, and fails the tick if there is no room.
#[inline(always)]
pub(crate) fn grow<T: Clone>(buffer: &mut Vec<T>, len: usize, filler: T) {
    if buffer.len() < len {
        or_fail_tick(reserve(buffer, len - buffer.len()));
        buffer.resize(len, filler);
    }
}
