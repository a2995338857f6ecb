//! The velocities that the chunks of one colour change at the same time.

#![allow(unsafe_code)]

use super::chunk::Chunk;
use crate::lanes::{LANES, Lanes};
use crate::physics::bodies::gather;
use rayon::prelude::*;
use std::marker::PhantomData;

/// Fewer chunks than this take less time than handing them to another thread.
const CHUNKS_PER_JOB_MIN: usize = 2;

/// The velocity rows of the dynamic bodies, then those of the anchors, which are only read.
#[derive(Clone, Copy)]
pub struct Velocities<'a> {
    rows: *mut Lanes,
    len: usize,
    dynamic_len: usize,
    borrow: PhantomData<&'a mut [Lanes]>,
}

// SAFETY: the only way to get one is `for_each_chunk`, whose threads touch different dynamic rows.
unsafe impl Sync for Velocities<'_> {}

/// Runs `work`, which must touch only the seats of the chunk that it is given, on each chunk of
/// one colour. A colour's manifolds share no dynamic body: `Colouring` sees to that for any input.
pub fn for_each_chunk(
    colour: &mut [Chunk],
    rows: &mut [Lanes],
    dynamic_len: usize,
    work: impl Fn(&mut Chunk, Velocities) + Sync,
) {
    let (len, rows) = (rows.len(), rows.as_mut_ptr());
    let velocities =
        &Velocities { rows, len, dynamic_len: dynamic_len.min(len), borrow: PhantomData };
    if !is_worth_sharing(colour.len()) {
        return colour.iter_mut().for_each(|chunk| work(chunk, *velocities));
    }
    let chunks = colour.par_iter_mut().with_min_len(CHUNKS_PER_JOB_MIN);
    chunks.for_each(|chunk| work(chunk, *velocities));
}

pub fn is_worth_sharing(chunks: usize) -> bool {
    chunks >= 2 * CHUNKS_PER_JOB_MIN
}

impl Velocities<'_> {
    #[inline(always)]
    pub fn read(self, seats: &[u32; LANES]) -> [Lanes; LANES] {
        gather::each(seats, |&seat| {
            let seat = seat as usize;
            assert!(seat < self.len);
            // SAFETY: in bounds. The row is an anchor's, which nothing writes, or a dynamic
            // body's, which only this thread's chunk names.
            unsafe { self.rows.add(seat).read() }
        })
    }

    /// Passes over the anchors.
    #[inline(always)]
    pub fn write(self, seats: &[u32; LANES], rows: [Lanes; LANES]) {
        for lane in 0..LANES {
            if (seats[lane] as usize) < self.dynamic_len {
                // SAFETY: in bounds, and a dynamic body's row, which only this thread's chunk names.
                unsafe { self.rows.add(seats[lane] as usize).write(rows[lane]) }
            }
        }
    }
}
