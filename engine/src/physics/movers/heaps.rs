//! Scatters movers that were put in one place, in such numbers that their contacts may exceed
//! the budget.
//!
//! They would have spread within a few ticks, by contacts that no world could hold. So they are
//! given at once about the room that those would have made.

use super::entry::Entry;
use super::graph::ITEMS_PER_JOB_MIN;
use super::index::Revision;
use super::revision::{Predicted, Predictions};
use crate::memory;
use crate::random::Random;
use glam::Vec3;
use rayon::prelude::*;

/// The edge of a cell, in radii that are rounded down to a power of two.
const CELL_RADII: f32 = 8.0;
/// A cell has room for 64 at most. So many in one are a heap.
const HEAP_MOVERS_MIN: usize = 256;
/// The share of its new room that a heap fills, which is about as much as spheres can when loose.
const FILL: f32 = 0.5;

/// The bits of its edge, and its place.
type HeapCell = (u32, [i32; 3]);

/// Moves the `entries` of those that start the tick in a heap, and returns them. `room` is 0 on
/// flat axes and 1 on the others.
pub fn scatter(predictions: Predictions, room: Vec3, entries: &mut [Entry]) -> Vec<Revision> {
    let bytes_each = size_of::<(Option<HeapCell>, &Entry)>() + 2 * size_of::<Revision>();
    memory::or_fail_tick(memory::claim(entries.len() * bytes_each));
    let entries = entries.par_iter_mut().with_min_len(ITEMS_PER_JOB_MIN);
    let mut filed: Vec<_> = entries.map(|it| (cell(&predictions.of(it.number())), it)).collect();
    filed.par_sort_unstable_by_key(|(cell, _)| *cell);
    let cells = filed.par_chunk_by_mut(|a, b| a.0 == b.0);
    let heaps = cells.filter(|it| it[0].0.is_some() && it.len() >= HEAP_MOVERS_MIN);
    let scattered = heaps.flat_map(|heap| {
        let radii = libm::powf(heap.len() as f32 / FILL, room.element_sum().max(1.0).recip());
        heap.par_iter_mut().with_min_len(ITEMS_PER_JOB_MIN).map(move |(_, entry)| {
            let mover = predictions.of(entry.number());
            let reach = radii * mover.course.moving.end.shape.outer_radius();
            let path = point_in_ball(Random::keyed(&[mover.course.id.to_bits()]), room) * reach;
            let mut mover = predictions.rerouted(&mover, path, mover.arrival.velocity);
            // It is a jump, and meets no mover on the way.
            (entry.position, mover.arrival.path) = (mover.arrival.end.rounded, Vec3::ZERO);
            mover.revision()
        })
    });
    scattered.collect()
}

/// `None` for a mover that others like it would not push.
fn cell(Predicted { course, .. }: &Predicted) -> Option<HeapCell> {
    const EXPONENT_BITS: u32 = 0x7f80_0000;
    let radius = f32::from_bits(course.moving.end.shape.outer_radius().to_bits() & EXPONENT_BITS);
    let (edge, filter) = (CELL_RADII * radius, course.filter);
    let place = (course.start.rounded / edge).to_array().map(|it| it.round_ties_even() as i32);
    (!course.is_idle && filter.meets(filter) && filter.pushes(filter))
        .then_some((edge.to_bits(), place))
}

fn point_in_ball(mut random: Random, room: Vec3) -> Vec3 {
    loop {
        let point = Vec3::from([(); 3].map(|()| random.uniform(-1.0..1.0))) * room;
        if point.length_squared() <= 1.0 {
            return point;
        }
    }
}
