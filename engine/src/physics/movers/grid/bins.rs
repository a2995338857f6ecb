//! Files each mover under the pencils that it lies in.

use super::plan::{Fold, Plan};
use crate::lanes::{self, LANES, LaneBits, Lanes, WordPack, splat};
use crate::memory::recycle;
use crate::physics::movers::buckets::Buckets;
use crate::physics::movers::entry::{Entry, EntryLanes};
use bytemuck::cast;

/// The flags of a ghost that is one cell on from its home: on the first axis, the second, or both.
const GHOSTS: [u32; 3] = [Entry::GHOST[0], Entry::GHOST[1], Entry::GHOST[0] | Entry::GHOST[1]];

/// One worker's share of every pencil.
#[derive(Default)]
#[repr(align(128))]
pub struct Bins {
    pub pencils: Buckets<Entry>,
    /// Those that fit no pencil.
    pub giants: Vec<Entry>,
    /// For each pencil, where each kind of its [`GHOSTS`] goes.
    neighbours: Vec<[u32; 3]>,
    dividers: [Divider; 2],
}

impl Bins {
    /// For a worker that has about so many `movers`.
    pub fn reset(&mut self, plan: &Plan, movers: usize) {
        self.pencils.reset(plan.pencils(), movers);
        recycle(&mut self.giants);
        self.dividers = plan.across.map(Divider::new);
        let [columns, rows] = plan.across.map(|fold| fold.cells as u32);
        self.neighbours.clear();
        self.neighbours.extend((0..rows * columns).map(|pencil| {
            [(1, 0), (0, 1), (1, 1)].map(|(first, second)| {
                (pencil + first) % columns + (pencil / columns + second) % rows * columns
            })
        }));
    }

    #[inline(always)]
    pub fn add(&mut self, plan: &Plan, predicted: &EntryLanes, live: LaneBits) {
        let ([_, first, second], reach) = plan.place(predicted.position, predicted.radius);
        let fits = lanes::to_bits(reach.simd_le(splat(plan.reach_max)));
        let (first, second) =
            (self.dividers[0].divide(first, reach), self.dividers[1].divide(second, reach));
        let homes: WordPack =
            cast((first.home + second.home * self.dividers[0].cells).fast_trunc_int());
        let (entries, filed) = (predicted.entries(), live & fits);
        for lane in 0..LANES {
            if filed >> lane & 1 == 1 {
                self.pencils.push(homes[lane] as usize, entries[lane]);
            }
        }
        // One loop over all the ghosts has one end to mispredict, where three would have three.
        let (first, second) = (filed & first.straddles, filed & second.straddles);
        let ghosts = u32::from_le_bytes([first, second, first & second, 0]);
        for ghost in lanes::set_bits(ghosts.into()) {
            let (kind, lane) = (ghost / LANES, ghost % LANES);
            let pencil = self.neighbours[homes[lane] as usize][kind];
            self.pencils.push(pencil as usize, entries[lane].flagged(GHOSTS[kind]));
        }
        lanes::set_lanes(live & !fits).for_each(|lane| self.giants.push(entries[lane]));
    }
}

/// Finds cells along one axis across the pencils. The origin is in the middle of cell 0.
#[derive(Clone, Copy, Default)]
struct Divider {
    cells_a_metre: Lanes,
    cells: Lanes,
    inverse_cells: Lanes,
}

/// Where eight movers lie on one axis.
struct Span {
    home: Lanes,
    /// Those that reach into the next cell.
    straddles: LaneBits,
}

impl Divider {
    fn new(fold: Fold) -> Self {
        let (cells, cells_a_metre) =
            (fold.cells as f32, if fold.cells > 1 { fold.width().recip() } else { 0.0 });
        let [cells_a_metre, cells, inverse_cells] =
            [cells_a_metre, cells, cells.recip()].map(splat);
        Self { cells_a_metre, cells, inverse_cells }
    }

    #[inline(always)]
    fn divide(&self, offset: Lanes, reach: Lanes) -> Span {
        let cell = |offset: Lanes| (offset * self.cells_a_metre).round_ties_even();
        let (low, high) = (cell(offset - reach), cell(offset + reach));
        Span {
            home: low - self.cells * ((low + splat(0.5)) * self.inverse_cells).floor(),
            straddles: lanes::to_bits(high.simd_gt(low)),
        }
    }
}
