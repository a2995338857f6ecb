//! What a search is asked, once that has been checked.

use super::operands::Operands;
use crate::ir::SearchKind;
use throng_engine::internal::{Grid, State};
use throng_engine::{EntityId, Error, Result, Vec3};

/// The `wanted` nearest within a sphere.
#[derive(Clone, Copy)]
pub struct Ball {
    pub center: Vec3,
    pub radius: f32,
    pub wanted: usize,
}

impl Ball {
    #[inline(always)]
    pub fn of(kind: SearchKind, operands: &impl Operands) -> Result<Self> {
        let (center, [radius]) = (Vec3::from(operands.floats(0)), operands.floats(3));
        let wanted =
            if kind == SearchKind::Nearest { operands.get(4).cast_signed() } else { i32::MAX };
        match center.is_finite() && radius >= 0.0 && wanted >= 0 {
            true => Ok(Self { center, radius: radius.min(f32::MAX), wanted: wanted as usize }),
            false => Err(refusal(center, radius, wanted)),
        }
    }
}

#[cold]
fn refusal(center: Vec3, radius: f32, wanted: i32) -> Error {
    Error::invalid(match wanted {
        0.. => format!(
            "a search needs a finite point and a radius of 0 or more, not {center} and {radius}"
        ),
        _ => format!("a search cannot find {wanted} entities"),
    })
}

/// The grid of a world that should have one.
#[inline]
pub fn needed(grid: &Result<Option<Grid>>) -> Result<&Grid> {
    let missing =
        || Error::invalid("the world has no grid; `grid(width, height, wraps)` makes one");
    grid.as_ref().map_err(Error::clone)?.as_ref().ok_or_else(missing)
}

/// The number of the cell that an entity is, or stands in.
#[inline(always)]
pub fn cell_of(grid: &Grid, state: &State, entity: Option<EntityId>) -> Result<Option<usize>> {
    match entity {
        Some(entity) => grid.number_of(state, entity),
        None => Ok(None),
    }
}

/// The cells round one, each with its place among the `steps`.
#[inline(always)]
pub fn cells_round(
    grid: &Grid,
    cell: usize,
    steps: &[[i32; 2]],
) -> impl Iterator<Item = (usize, usize)> {
    let (cell, width) = (cell as u32, grid.width as u32);
    let (x, y) = (i64::from(cell % width), i64::from(cell / width));
    let each = steps.iter().enumerate();
    each.filter_map(move |(nth, [dx, dy])| {
        Some((grid.number(x + i64::from(*dx), y + i64::from(*dy))?, nth))
    })
}

/// On one axis, as a word.
#[inline]
pub fn step_offset([dx, dy]: [i32; 2], axis: usize) -> u32 {
    ([dx, 0, dy][axis] as f32).to_bits()
}
