//! Lets the chunks of one colour change the bodies' velocities at the same time.
//!
//! That is sound only if no two of them name one dynamic body. This file trusts no other with
//! that: it keeps each chunk's indices itself, checks them, and lets a chunk reach no other rows.

#![allow(unsafe_code)]

use crate::lanes::{LANES, Lanes, gather};
use rayon::prelude::*;
use std::ops::Range;

/// Fewer chunks than this take less time than handing them to another thread.
const CHUNKS_PER_JOB_MIN: usize = 2;

/// The first bodies of eight contacts, and the second.
pub type BodyIndices = [[u32; LANES]; 2];

#[derive(Default)]
pub struct Schedule<C> {
    /// Each with the bodies of each of its batches.
    chunks: Vec<(C, Vec<BodyIndices>)>,
    /// The chunks of each colour. It is empty until they have been checked.
    colours: Vec<Range<usize>>,
    /// The bodies from here on are immovable, and only read.
    dynamic_len: usize,
    /// For each dynamic body, the last chunk that was seen to name it.
    owners: Vec<u32>,
}

/// The velocities, or the shifts, of the bodies that one chunk names. It cannot leave its thread.
#[derive(Clone, Copy)]
pub struct ChunkRows<'a> {
    rows: &'a Rows,
    batches: &'a [BodyIndices],
    on_one_thread: std::marker::PhantomData<*mut ()>,
}

/// A slice that is borrowed exclusively for as long as this exists.
struct Rows {
    start: *mut Lanes,
    len: usize,
    dynamic_len: usize,
}

// SAFETY: only `ChunkRows` reach the rows, and those that exist at once share no row to write.
unsafe impl Sync for Rows {}

impl<C: Default + Send> Schedule<C> {
    /// Calls `prepare`, in parallel, with the place of each chunk and a list to fill with its
    /// batches. Panics if two chunks of one colour name the same dynamic body.
    pub fn rebuild(
        &mut self,
        colours: &[Range<usize>],
        dynamic_len: usize,
        prepare: impl Fn(usize, &mut C, &mut Vec<BodyIndices>) + Sync,
    ) {
        self.colours.clear();
        self.dynamic_len = dynamic_len;
        self.chunks.resize_with(colours.last().map_or(0, |last| last.end), Default::default);
        let chunks = self.chunks.par_iter_mut().enumerate();
        chunks.for_each(|(place, (chunk, batches))| prepare(place, chunk, batches));
        self.owners.clear();
        self.owners.resize(dynamic_len, u32::MAX);
        colours.iter().filter(|it| is_parallel(it)).for_each(|it| self.assert_disjoint(it));
        self.colours.extend(colours.iter().filter(|it| !it.is_empty()).cloned());
    }

    fn assert_disjoint(&mut self, colour: &Range<usize>) {
        for place in colour.clone() {
            for body in self.chunks[place].1.as_flattened().as_flattened() {
                let Some(owner) = self.owners.get_mut(*body as usize) else { continue };
                let other = std::mem::replace(owner, place as u32) as usize;
                assert!(!(colour.start..place).contains(&other), "a colour has a body twice");
            }
        }
    }

    pub fn is_parallel(&self) -> bool {
        self.colours.iter().any(is_parallel)
    }

    pub fn chunks(&self) -> impl Iterator<Item = &C> {
        self.chunks.iter().map(|(chunk, _)| chunk)
    }

    #[inline]
    pub fn chunk(&self, place: usize) -> &C {
        &self.chunks[place].0
    }

    /// Runs `work` on every chunk, one colour after another, with its rows of each of `lists`.
    pub fn run<const N: usize>(
        &mut self,
        lists: [&mut [Lanes]; N],
        work: impl Fn(&mut C, [ChunkRows; N]) + Sync,
    ) {
        let lists = lists.map(|rows| {
            let (len, start) = (rows.len(), rows.as_mut_ptr());
            Rows { start, len, dynamic_len: self.dynamic_len.min(len) }
        });
        let work = |(chunk, batches): &mut (C, Vec<BodyIndices>)| {
            let of_chunk = |rows| ChunkRows { rows, batches, on_one_thread: Default::default() };
            work(chunk, lists.each_ref().map(of_chunk));
        };
        for colour in &self.colours {
            let chunks = &mut self.chunks[colour.clone()];
            match is_parallel(colour) {
                true => chunks.par_iter_mut().with_min_len(CHUNKS_PER_JOB_MIN).for_each(work),
                false => chunks.iter_mut().for_each(work),
            }
        }
    }
}

fn is_parallel(colour: &Range<usize>) -> bool {
    colour.len() >= 2 * CHUNKS_PER_JOB_MIN
}

impl ChunkRows<'_> {
    /// The rows of a batch's first bodies, or of its second.
    #[inline(always)]
    pub fn read(self, batch: usize, side: usize) -> [Lanes; LANES] {
        let Rows { start, len, .. } = *self.rows;
        gather::each(&self.batches[batch][side], |&body| {
            assert!((body as usize) < len);
            // SAFETY: in bounds. Nothing writes the row of an immovable, and `rebuild` has checked
            // that no chunk on another thread names this dynamic body.
            unsafe { start.add(body as usize).read() }
        })
    }

    /// Passes over the immovables.
    #[inline(always)]
    pub fn write(self, batch: usize, side: usize, rows: [Lanes; LANES]) {
        let (&Rows { start, dynamic_len, .. }, bodies) = (self.rows, &self.batches[batch][side]);
        for lane in 0..LANES {
            if (bodies[lane] as usize) < dynamic_len {
                // SAFETY: in bounds, and no chunk on another thread names this dynamic body.
                unsafe { start.add(bodies[lane] as usize).write(rows[lane]) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One colour of four chunks, each of which joins one of `bodies` to the immovable body 4.
    fn add_one_to(bodies: [u32; 4]) -> [f32; 5] {
        let (mut schedule, mut rows) = (Schedule::<()>::default(), [Lanes::ZERO; 5]);
        schedule.rebuild(std::slice::from_ref(&(0..4)), 4, |place, (), batches| {
            *batches = vec![[[bodies[place]; LANES], [4; LANES]]];
        });
        schedule.run([&mut rows], |(), [velocities]| {
            for side in 0..2 {
                velocities.write(0, side, velocities.read(0, side).map(|it| it + Lanes::ONE));
            }
        });
        rows.map(|row| row.as_array()[0])
    }

    #[test]
    fn chunks_share_an_immovable_and_never_write_it() {
        assert_eq!(add_one_to([3, 1, 0, 2]), [1.0, 1.0, 1.0, 1.0, 0.0]);
    }

    #[test]
    #[should_panic(expected = "a colour has a body twice")]
    fn chunks_that_would_race_never_run() {
        add_one_to([0, 1, 2, 0]);
    }
}
