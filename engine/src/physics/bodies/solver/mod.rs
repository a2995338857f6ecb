//! Soft substeps: contacts are found once a tick, and solved several times as the bodies move.
//!
//! Each substep accelerates the bodies, *pushes* (one iteration of the contacts as springs), moves
//! the bodies, and *relaxes* (one iteration without the springs, and with friction). Bounces come
//! last. Within a tick a contact's normal and arms stand still, and its gap follows the bodies to
//! first order.

mod chunk;
mod colouring;
mod friction;
mod motion;
mod prepare;
mod seats;
mod shared;
mod softness;

pub use seats::Solved;

use super::anchors::Driven;
use super::body::Body;
use super::detect::Page;
use crate::lanes::Lanes;
use crate::{DT, Physics};
use chunk::Chunk;
use colouring::Colouring;
use rayon::prelude::*;
use seats::Seats;
use shared::Velocities;
use softness::Softness;

/// An impact bounces if it is faster than a fall of this many ticks, so that bouncing ends.
const BOUNCE_TICKS_MIN: f32 = 2.0;
/// Metres a second. The same, where there is little gravity.
const BOUNCE_SPEED_MIN: f32 = 0.01;

/// Holds nothing from tick to tick but its memory.
#[derive(Default)]
pub struct Solver {
    seats: Seats,
    colouring: Colouring,
    chunks: Vec<Chunk>,
}

impl Solver {
    pub fn prepare(
        &mut self,
        bodies: &[Body],
        anchors: &[Driven],
        pages: &mut [Page],
        physics: Physics,
    ) {
        let Self { seats, colouring, chunks } = self;
        let substep = substep(physics);
        rayon::join(
            || colouring.assign(pages, bodies.len()),
            || seats.fill(bodies, anchors, substep),
        );
        chunks.resize_with(colouring.chunks.len(), Chunk::default);
        chunks.par_iter_mut().zip(&colouring.chunks).for_each(|(chunk, span)| {
            let _span = crate::spans::work("batches");
            chunk.prepare(&colouring.order[span.clone()], pages, seats, substep);
        });
    }

    pub fn solve(&mut self, physics: Physics) {
        if self.colouring.colours.iter().any(|colour| shared::is_worth_sharing(colour.len())) {
            // From inside the pool, each of the hundred forks to come costs no sleep and no wake.
            rayon::scope(|_| self.take_substeps(physics));
        } else {
            self.take_substeps(physics);
        }
    }

    fn take_substeps(&mut self, physics: Physics) {
        let substep = substep(physics);
        let softness = Softness::both(substep);
        for index in 0..physics.substeps {
            self.seats.accelerate();
            if index == 0 {
                self.each_colour(|chunk, velocities, _| chunk.warm_start(velocities));
            }
            self.each_colour(|chunk, velocities, _| chunk.push(velocities, substep, &softness));
            self.seats.advance(substep);
            self.each_colour(|chunk, velocities, shifts| chunk.relax(velocities, substep, shifts));
        }
        if self.chunks.iter().any(|chunk| !chunk.bounces.is_empty()) {
            let speed_min =
                (physics.gravity.length() * BOUNCE_TICKS_MIN * DT).max(BOUNCE_SPEED_MIN);
            self.each_colour(|chunk, velocities, _| chunk.bounce(velocities, speed_min));
        }
    }

    /// Leaves in each manifold what the next tick starts from. Returns how many are touching.
    pub fn report(&self, pages: &mut [Page], physics: Physics) -> usize {
        let substep = substep(physics);
        let touching = pages.par_iter_mut().map(|Page { links, manifolds, .. }| {
            for (link, manifold) in
                links.iter().zip(&mut *manifolds).filter(|it| it.0.point_count > 0)
            {
                let chunk = &self.chunks[link.in_chunks.list as usize];
                chunk.report(link.in_chunks.index as usize, substep, manifold);
                manifold.colour = link.colour;
            }
            manifolds.iter().filter(|manifold| manifold.is_touching).count()
        });
        touching.sum()
    }

    #[inline]
    pub fn solved(&self, place: usize, body: &Body) -> Solved {
        self.seats.solved(place, body)
    }

    fn each_colour(&mut self, work: impl Fn(&mut Chunk, Velocities, &[Lanes]) + Sync) {
        let Seats { velocities, shifts, dynamic_len, .. } = &mut self.seats;
        for colour in &self.colouring.colours {
            let chunks = &mut self.chunks[colour.clone()];
            shared::for_each_chunk(chunks, velocities, *dynamic_len, |chunk, velocities| {
                work(chunk, velocities, shifts);
            });
        }
    }
}

fn substep(physics: Physics) -> f32 {
    DT / physics.substeps as f32
}
