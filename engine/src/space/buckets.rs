//! Entities in the order of a small whole key, and then of their slots.
//!
//! It is a counting sort in two levels, so that each works within the cache. Chunks of the input
//! are first split into bands of keys, and then each band collects its parts and sorts them.

use super::buffers::{Buffer, Buffers};
use crate::entity::EntityId;
use crate::error::Result;
use crate::lanes::LANES;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;

/// The most entries that the input gives at a time.
pub const PIECE_ENTRIES: usize = 2048;
const CHUNK_PIECES: usize = 4;
const BAND_ENTRIES: usize = 4096;
const BANDS_MAX: usize = 1024;

/// One entity in a bucket.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Entry {
    pub key: u32,
    pub slot: u32,
    pub generation: u32,
    /// Its piece of the input times [`PIECE_ENTRIES`], and its place in that.
    pub address: u32,
    /// A position, or whatever else its maker needs.
    pub words: [u32; 4],
}

/// Sorted entries, and where each key's begin.
pub struct Buckets {
    entries: Buffer,
    starts: Buffer,
}

impl Entry {
    /// Whose it is.
    #[inline(always)]
    pub fn id(&self) -> EntityId {
        EntityId::new(self.slot, self.generation)
    }

    /// Its first three words.
    #[inline(always)]
    pub fn position(&self) -> Vec3 {
        std::array::from_fn(|axis| f32::from_bits(self.words[axis])).into()
    }

    #[inline(always)]
    pub(crate) fn at(id: EntityId, position: Vec3) -> Self {
        let words = position.extend(0.0).to_array().map(f32::to_bits);
        Self { slot: id.slot(), generation: id.generation(), words, ..Self::default() }
    }
}

impl Buckets {
    /// `pieces` says how many entries each has, and `fill` makes them, with keys below `keys`.
    pub fn new(
        buffers: &Buffers,
        pieces: &[usize],
        keys: usize,
        fill: &(dyn Fn(usize, &mut [Entry]) + Sync),
    ) -> Result<Self> {
        let count = pieces.iter().sum::<usize>();
        let band_keys =
            keys.div_ceil((count / BAND_ENTRIES).clamp(1, BANDS_MAX)).next_power_of_two();
        let (shift, bands) = (band_keys.ilog2(), keys.div_ceil(band_keys));
        let (mut banded, mut entries) = (buffers.take(count)?, buffers.take(count)?);
        let mut starts = buffers.take((bands * band_keys + 1).div_ceil(LANES))?;

        let lens = pieces.chunks(CHUNK_PIECES).map(|it| it.iter().sum());
        let chunks = split(cast_slice_mut(&mut banded), lens).into_par_iter().enumerate();
        let chunks = chunks.map_init(Vec::new, |made, (chunk, out)| {
            made.resize(out.len(), Entry::default());
            let own = pieces.iter().enumerate().skip(chunk * CHUNK_PIECES).take(CHUNK_PIECES);
            for ((piece, _), entries) in own.clone().zip(split(made, own.map(|it| *it.1))) {
                fill(piece, entries);
                entries
                    .iter_mut()
                    .zip((piece * PIECE_ENTRIES) as u32..)
                    .for_each(|(it, at)| it.address = at);
            }
            let mut starts = vec![0; bands + 1];
            count_and_place(&[made], out, &mut starts[..bands], |it| it.key >> shift);
            starts[bands] = out.len() as u32;
            (&*out, starts)
        });
        let chunks: Vec<(&[Entry], Vec<u32>)> = chunks.collect();

        let parts = |band: usize| {
            chunks
                .iter()
                .map(move |(all, starts)| &all[starts[band] as usize..starts[band + 1] as usize])
        };
        let outs = split(
            cast_slice_mut(&mut entries),
            (0..bands).map(|band| parts(band).map(<[_]>::len).sum()),
        );
        let all_starts = starts.as_flattened_mut();
        all_starts[bands * band_keys] = count as u32;
        let each_band = outs.into_par_iter().zip(all_starts.par_chunks_mut(band_keys)).enumerate();
        each_band.for_each(|(band, (out, starts))| {
            let key_bits = band_keys as u32 - 1;
            count_and_place(&Vec::from_iter(parts(band)), out, starts, |it| it.key & key_bits);
            order_by_slot(out);
            let before: u32 = chunks.iter().map(|(_, starts)| starts[band]).sum();
            starts.iter_mut().for_each(|it| *it += before);
        });
        Ok(Self { entries, starts })
    }

    /// In order.
    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        cast_slice(&self.entries)
    }

    /// Where among them those with some keys are.
    #[inline(always)]
    pub fn places(&self, keys: Range<usize>) -> Range<usize> {
        let starts = self.starts.as_flattened();
        starts[keys.start] as usize..starts[keys.end] as usize
    }
}

fn split(mut all: &mut [Entry], lens: impl Iterator<Item = usize>) -> Vec<&mut [Entry]> {
    lens.filter_map(|len| all.split_off_mut(..len)).collect()
}

/// Keeps the order of equal keys, and leaves in `starts` where each key begins.
#[inline(always)]
fn count_and_place(
    parts: &[&[Entry]],
    out: &mut [Entry],
    starts: &mut [u32],
    key: impl Fn(&Entry) -> u32,
) {
    starts.fill(0);
    parts.iter().copied().flatten().for_each(|it| starts[key(it) as usize] += 1);
    let mut total = 0;
    for end in starts.iter_mut() {
        total += *end;
        *end = total;
    }
    parts.iter().copied().flatten().rev().for_each(|entry| {
        let start = &mut starts[key(entry) as usize];
        *start -= 1;
        out[*start as usize] = *entry;
    });
}

/// Rows are often in the order of their slots already.
fn order_by_slot(entries: &mut [Entry]) {
    if !entries.is_sorted_by_key(|it| u64::from(it.key) << 32 | u64::from(it.slot)) {
        let buckets = entries.chunk_by_mut(|a, b| a.key == b.key).filter(|it| it.len() > 1);
        buckets.for_each(|it| it.sort_by_key(|it| it.slot));
    }
}
