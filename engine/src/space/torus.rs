//! A uniform grid that repeats in every direction, so that it covers all of space.

use super::spread::Spread;
use crate::geometry::Wrap;
use glam::Vec3;
use std::ops::Range;

/// Above this many points round each, smaller cells save more tests than they cost.
const DENSE_NEIGHBOURS: f64 = 200.0;

/// Cells that follow each other along the first axis have consecutive indices.
pub struct Torus {
    axes: [Axis; 3],
    /// About the range that it suits.
    edge: f32,
}

/// The runs of cells that cover a ball round any point of one cell, counted from that cell. Among
/// few neighbours, working out each ball's own would take longer than the tests that it saves.
pub struct Stencil {
    runs: Vec<Range<isize>>,
    /// On each axis, how many cells it reaches to either side.
    margins: [usize; 3],
}

#[derive(Clone, Copy)]
struct Axis {
    index: usize,
    origin: f64,
    width: f64,
    cells_a_metre: f64,
    cells: usize,
}

impl Torus {
    /// For searches within `range` among `count` points, of which these are a `sample`. With no
    /// range, it suits one that reaches a dozen or two of them.
    pub fn new(sample: &[Vec3], count: usize, range: Option<f32>, wrap: &Wrap) -> Self {
        let range = range.unwrap_or_else(|| 2.5 * Self::new(sample, count, Some(0.0), wrap).edge);
        let size = range.clamp(1e-6, 1e30);
        let Spread { center, extent } = Spread::of(sample, size);
        let (period, range) = (wrap.fold(extent).as_dvec3(), f64::from(size));
        let mut order = [0, 2, 1];
        order.sort_by(|a, b| extent[*b].total_cmp(&extent[*a]));

        let neighbours = count as f64
            * (2.0 * range / extent.as_dvec3()).min(glam::DVec3::ONE).element_product();
        let mut edge = if neighbours > DENSE_NEIGHBOURS { range / 2.0 } else { range };
        // A finer cut of the first axis only trims runs, and adds none.
        let cells = |edge: f64| {
            [0, 1, 2]
                .map(|rank| (period[order[rank]] / edge * [3.0, 1.0, 1.0][rank]).floor().max(1.0))
        };
        while cells(edge).iter().product::<f64>() > (4 * count + 64) as f64 {
            edge *= 1.25;
        }
        let axes = [0, 1, 2].map(|rank| {
            let (index, cells) = (order[rank], cells(edge)[rank]);
            let width = period[index] / cells;
            Axis {
                index,
                origin: center[index].into(),
                width,
                cells_a_metre: width.recip(),
                cells: cells as usize,
            }
        });
        Self { axes, edge: edge as f32 }
    }

    /// Radii for a search of the `k` nearest. The last is `range`.
    pub fn widening(&self, k: usize, range: f32) -> impl Iterator<Item = f32> {
        let whole = self.axes.iter().map(|it| it.width * it.cells as f64).sum::<f64>() as f32;
        let first = self.edge * (0.3 + k as f32 / 12.0).sqrt();
        let short = std::iter::successors(Some(first), |it| Some(it * 2.0));
        short.take_while(move |it| *it < range.min(whole)).chain([range])
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.cells).product()
    }

    #[inline]
    pub fn cell_of(&self, point: Vec3) -> usize {
        let mut cell = 0;
        for rank in [2, 1, 0] {
            let axis = &self.axes[rank];
            if axis.cells > 1 {
                cell = cell * axis.cells + axis.fold(axis.cell(axis.offset(point)));
            }
        }
        cell
    }

    /// `None` if the cells are much smaller than the radius.
    pub fn stencil(&self, radius: f64) -> Option<Stencil> {
        let reach = |axis: &Axis, radius: f64| {
            if axis.cells == 1 { 0.0 } else { (radius * axis.cells_a_metre + 1e-5).ceil() }
        };
        let ([along, second, _], margins) =
            (&self.axes, self.axes.each_ref().map(|it| reach(it, radius)));
        if margins[0] > 6.0 || margins[1] > 1.0 || margins[2] > 1.0 {
            return None;
        }
        let [half, rows, layers] = margins.map(|it| it as isize);
        let steps = (-layers..=layers)
            .flat_map(|layer| (-rows..=rows).map(move |row| layer * second.cells as isize + row));
        let runs = steps
            .map(|it| it * along.cells as isize)
            .map(|middle| middle - half..middle + half + 1);
        Some(Stencil { runs: runs.collect(), margins: margins.map(|it| it as usize) })
    }

    /// Like [`Self::cover`], in the same order, unless the stencil would cross the torus's edge.
    #[inline(always)]
    pub fn cover_by(
        &self,
        stencil: &Stencil,
        center: Vec3,
        mut visit: impl FnMut(Range<usize>),
    ) -> bool {
        let (mut cell, mut fits) = (0, true);
        for rank in [2, 1, 0] {
            let (axis, margin) = (&self.axes[rank], stencil.margins[rank]);
            if axis.cells > 1 {
                let counted = axis.cell(axis.offset(center));
                let own = axis.fold(counted);
                fits &= (own >= margin) & (own + margin < axis.cells) & (counted.abs() < 1 << 30);
                cell = cell * axis.cells + own;
            }
        }
        if fits {
            stencil.runs.iter().for_each(|run| {
                visit(cell.wrapping_add_signed(run.start)..cell.wrapping_add_signed(run.end))
            });
        }
        fits
    }

    /// Visits runs of cells that between them cover a ball, and no cell twice.
    #[inline(always)]
    pub fn cover(&self, center: Vec3, radius: f64, mut visit: impl FnMut(Range<usize>)) {
        let [along, second, third] = &self.axes;
        for (layer, depth) in third.crossing(center, radius) {
            for (row, height) in second.crossing(center, radius) {
                let chord_squared = radius * radius - depth * depth - height * height;
                if chord_squared < 0.0 {
                    continue;
                }
                let start = (layer * second.cells + row) * along.cells;
                let (first, count) = along.window(along.offset(center), chord_squared.sqrt());
                let (first, mut left) = (along.fold(first), count);
                let mut run = first..(first + count).min(along.cells);
                while left > 0 {
                    left -= run.len();
                    visit(start + run.start..start + run.end);
                    run = 0..left;
                }
            }
        }
    }
}

impl Axis {
    #[inline(always)]
    fn offset(&self, point: Vec3) -> f64 {
        f64::from(point[self.index]) - self.origin
    }

    /// Counted from the origin, before folding. Far beyond where floats are any use, it saturates.
    #[inline(always)]
    fn cell(&self, offset: f64) -> i64 {
        // Added to this, a whole number lies in the low bits. `as` would test for more.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let cell = (offset * self.cells_a_metre).floor().clamp(-1e15, 1e15);
        (cell + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
    }

    #[inline(always)]
    fn fold(&self, cell: i64) -> usize {
        let cells = self.cells as i64;
        // Nearly always so, and it spares a division.
        let is_within_a_turn = (-cells..cells).contains(&cell);
        (if is_within_a_turn { cell + cells * i64::from(cell < 0) } else { cell.rem_euclid(cells) })
            as usize
    }

    /// The first of the cells within `reach`, and how many different ones there are.
    #[inline(always)]
    fn window(&self, offset: f64, reach: f64) -> (i64, usize) {
        let reach = reach + offset.abs() * 1e-14;
        let (first, last) = (self.cell(offset - reach), self.cell(offset + reach));
        (first, ((last - first + 1) as usize).min(self.cells))
    }

    /// Each cell within `reach`, and no more than its distance.
    #[inline(always)]
    fn crossing(&self, center: Vec3, reach: f64) -> impl Iterator<Item = (usize, f64)> {
        let offset = self.offset(center);
        let (first, count) = if self.cells == 1 { (0, 1) } else { self.window(offset, reach) };
        // Where the window meets itself, a cell may also be near the other way round.
        let is_open = count < self.cells && offset.abs() < 1e9 * self.width;
        (first..first + count as i64).map(move |cell| {
            let beyond = (offset - (cell as f64 + 0.5) * self.width).abs() - 0.500_001 * self.width;
            (self.fold(cell), if is_open { beyond.max(0.0) } else { 0.0 })
        })
    }
}
