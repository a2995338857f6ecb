//! The grid's cells as pixels.

use super::appearance::GREY;
use super::coloring::{Coloring, Legend};
use crate::components::{Builtin, Cell, Material};
use crate::error::Result;
use crate::lanes::LANES;
use crate::memory;
use crate::state::{Grid, State};
use crate::store::{BLOCK_ROWS, Mask, Rows, Table};
use rayon::prelude::*;
use std::ops::Range;

/// Behind all that is drawn, and in the cells that are not selected.
pub const BACKGROUND: u32 = 0x10141c;

/// Some columns, and some rows.
pub type Window = [Range<usize>; 2];

/// A window of the grid. Where that has more cells than pixels, a pixel is the mean of its cells.
pub struct GridImage {
    /// The part of the one asked for that the grid has.
    pub window: Window,
    /// Its width and height, in pixels.
    pub size: [usize; 2],
    /// Red, green and blue, row by row.
    pub pixels: Vec<[u8; 3]>,
    /// If the cells show a field.
    pub legend: Option<Legend>,
}

/// What to draw of the grid.
pub struct GridView<'a> {
    /// It may reach past the edges.
    pub window: Window,
    /// The most pixels each way, from 1.
    pub side_max: usize,
    /// Cells that lack its field are drawn in their `Material`, or else by their first field.
    pub coloring: Option<&'a Coloring<'a>>,
    /// `None` for every cell.
    pub selected: Option<&'a [(&'a Table, Rows)]>,
}

impl GridImage {
    /// Draws a window.
    pub fn of(state: &State, grid: &Grid, view: GridView) -> Result<Self> {
        let (table, [across, down]) = (state.store.table(grid.table), view.window);
        let held = |range: Range<usize>, len: usize| range.start.min(len)..range.end.min(len);
        let window = [held(across, grid.width), held(down, grid.height)];
        let size @ [width, height] = window.each_ref().map(|it| it.len().min(view.side_max));

        let chosen = view.coloring.filter(|it| it.of_table(table).is_some());
        let usual = if chosen.is_none() { usual_coloring(state, table) } else { None };
        let coloring = chosen.or(usual.as_ref());
        let (column, masks) =
            (coloring.and_then(|it| it.of_table(table)), view.selected.map(|it| masks(table, it)));
        let color = |row: usize| match &masks {
            Some(masks) if masks.as_flattened()[row / LANES] >> (row % LANES) & 1 == 0 => {
                BACKGROUND
            }
            _ => column.map_or(GREY, |it| it.color(row)),
        };

        memory::claim(width * height * size_of::<[u8; 3]>())?;
        let mut pixels = vec![[0; 3]; width * height];
        let columns = Vec::from_iter((0..width).map(|x| share(&window[0], x, width)));
        pixels.par_chunks_mut(width.max(1)).enumerate().for_each(|(y, pixels)| {
            let rows = share(&window[1], y, height);
            for (pixel, columns) in pixels.iter_mut().zip(&columns) {
                let cells =
                    rows.clone().flat_map(|y| columns.clone().map(move |x| y * grid.width + x));
                *pixel = mean(cells.map(color));
            }
        });
        let legend = coloring.filter(|_| chosen.is_some() || !table.has(Material::ID));
        Ok(Self { window, size, pixels, legend: legend.map(|it| it.legend.clone()) })
    }
}

fn usual_coloring<'a>(state: &'a State, table: &Table) -> Option<Coloring<'a>> {
    let own = table.components().without(Cell::ID).iter();
    let mut components = table.has(Material::ID).then_some(Material::ID).into_iter().chain(own);
    components.find_map(|it| Coloring::of_first_field(state, it))
}

/// For each block of the table.
fn masks(table: &Table, selected: &[(&Table, Rows)]) -> Vec<Mask> {
    let mut masks = vec![[0; size_of::<Mask>()]; table.blocks().len()];
    let own = selected.iter().filter(|(it, _)| std::ptr::eq(*it, table));
    own.for_each(|(_, rows)| masks[rows.first / BLOCK_ROWS] = rows.mask);
    masks
}

/// The `nth` of so many `parts` of a range.
fn share(whole: &Range<usize>, nth: usize, parts: usize) -> Range<usize> {
    whole.start + nth * whole.len() / parts..whole.start + (nth + 1) * whole.len() / parts
}

#[inline(always)]
fn mean(colors: impl Iterator<Item = u32>) -> [u8; 3] {
    let [count, sums @ ..] = colors.fold([0u64; 4], |sums, color| {
        let terms = (1 << 24 | color).to_be_bytes();
        std::array::from_fn(|index| sums[index] + u64::from(terms[index]))
    });
    sums.map(|sum| if count == 1 { sum } else { (sum + count / 2) / count } as u8)
}
