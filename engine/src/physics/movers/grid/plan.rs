//! How space is cut up for one tick.
//!
//! All of space is folded onto a torus about as large as the movers' own spread, so empty space
//! and far outliers cost nothing, and a wrapping world is no special case. Movers that only the
//! folding brings together are told apart by the narrow phase.

use crate::components::Bounds;
use crate::geometry::{ROUNDING, Wrap};
use crate::lanes::{Lanes, Vec3Lanes, splat};
use crate::physics::contacts::CONTACT_DISTANCE;
use crate::space::Spread;
use glam::Vec3;

/// How many others a mover should have to be tested against. Thinner pencils would mean fewer
/// tests, but more movers that straddle two.
const CANDIDATES: f32 = 12.0;
/// Keeps what is sorted at once in the L2 cache.
const PENCIL_MOVERS_MAX: f32 = 2048.0;
/// Filing movers into more pencils than this at once costs more than sweeping fuller ones,
const PENCILS_MAX: f32 = 330.0;
/// until those are this full.
const FULL_PENCIL_MOVERS_MAX: f32 = 12288.0;
const PENCILS_ACROSS_MAX: f32 = 512.0;
/// In diameters. Further round, a float would be too coarse for the movers on it.
const PERIOD_MAX: f32 = 65536.0;

#[derive(Clone, Copy, Default)]
pub struct Plan {
    origin: Vec3,
    /// The axis that pencils run along.
    pub along: Fold,
    pub across: [Fold; 2],
    /// A mover that reaches further than this fits no pencil.
    pub reach_max: f32,
    /// After what distance the 16-bit coordinates of a sweep wrap round, at least.
    pub key_period: f32,
    /// The part of a mover's reach that is the same for all.
    margin: f32,
}

/// One axis of the torus.
#[derive(Clone, Copy, Default)]
pub struct Fold {
    pub axis: usize,
    pub period: f32,
    /// Across, there is one cell or there are at least three. With one, the axis is ignored.
    pub cells: usize,
}

impl Plan {
    /// From a sample of so many `movers`. It must depend on their state alone,
    /// because what the budget is spent on depends on the plan.
    pub fn new(
        (positions, mut radii): (Vec<Vec3>, Vec<f32>),
        movers: usize,
        bounds: Option<Bounds>,
    ) -> Self {
        radii.sort_unstable_by(f32::total_cmp);
        // The largest few in a hundred may be giants, and are better off in a tree.
        let diameter = 2.0 * radii.get(radii.len() * 97 / 100).unwrap_or(&0.0) + CONTACT_DISTANCE;
        let Spread { center: origin, extent } = Spread::of(&positions, diameter);
        let extent = extent.min(Vec3::splat(PERIOD_MAX * diameter));
        let period = Wrap::from(bounds).fold(extent.max(Vec3::splat(4.0 * diameter)));

        let mut axes = [0, 2, 1];
        axes.sort_by(|a, b| extent[*b].total_cmp(&extent[*a]));
        let ([long, wide, narrow], movers) = (axes.map(|axis| extent[axis]), movers as f32);
        let pencils = (movers * diameter / (CANDIDATES * long)).max(movers / PENCIL_MOVERS_MAX);
        let pencils = pencils.min(PENCILS_MAX.max(movers / FULL_PENCIL_MOVERS_MAX));
        // Square pencils, unless the movers lie in a sheet thinner than that.
        let edge = (wide / pencils * narrow).sqrt().max(wide / pencils).max(1.5 * diameter);
        let across = [axes[1], axes[2]].map(|axis| {
            let is_thin = extent[axis].min(period[axis]) < 4.0 * diameter;
            let cells =
                if is_thin { 1.0 } else { (period[axis] / edge).clamp(3.0, PENCILS_ACROSS_MAX) };
            Fold { axis, period: period[axis], cells: cells as usize }
        });
        let along = Fold { axis: axes[0], period: period[axes[0]], cells: 1 };

        // A mover may lie in two cells across, and no two may meet both ways round the length.
        let widths = across.iter().filter(|fold| fold.cells > 1).map(|fold| 0.45 * fold.width());
        let reach_max = widths.fold(0.2 * along.period, f32::min);
        let margin = 0.5 * CONTACT_DISTANCE + period.max_element() * ROUNDING;
        // Shorter, and movers far apart would seem near; longer, and the tests would be coarse.
        let key_period = (edge + 3.0 * diameter).clamp(16.0 * diameter, 64.0 * diameter);
        Self { origin, along, across, reach_max, key_period, margin }
    }

    pub fn pencils(&self) -> usize {
        self.across[0].cells * self.across[1].cells
    }

    /// Offsets from the origin, along and then across; and radii widened so that any two movers in
    /// contact overlap by them, however their offsets are rounded.
    #[inline(always)]
    pub fn place(&self, positions: Vec3Lanes, radii: Lanes) -> ([Lanes; 3], Lanes) {
        let offsets = positions - Vec3Lanes::splat(self.origin);
        let reach = radii + splat(self.margin) + (offsets.max_abs() + radii) * splat(ROUNDING);
        let offsets = offsets.axes();
        (
            [offsets[self.along.axis], offsets[self.across[0].axis], offsets[self.across[1].axis]],
            reach,
        )
    }
}

impl Fold {
    #[inline(always)]
    pub fn width(&self) -> f32 {
        self.period / self.cells as f32
    }
}
