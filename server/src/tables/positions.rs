//! Positions in files are map coordinates: the world's, plus its origin.

use throng_engine::internal::{Cells, MapOrigin, axis};

use super::frame::Frame;
use crate::refusal::{Refusal, Result};

/// In metres.
const ROUNDING_MAX: f64 = 0.01;

fn axis_of(column: &str) -> Option<usize> {
    column.strip_prefix("Transform.position.").and_then(|it| axis(it).or(it.parse().ok()))
}

impl Frame {
    /// From the world's coordinates to the map's, if it has an origin.
    pub fn add_origin(&mut self, origin: Option<MapOrigin>) {
        for (name, series) in &mut self.0 {
            if let Some((origin, axis)) = origin.zip(axis_of(name)) {
                let moved =
                    (0..series.rows()).map(|row| series.cells.number(row) + origin.position[axis]);
                series.cells = Vec::from_iter(moved).into();
            }
        }
    }

    /// The reverse. It refuses a position that 32 bits would move.
    pub(super) fn subtract_origin(
        &mut self,
        origin: Option<MapOrigin>,
        row_name: &dyn Fn(usize) -> String,
    ) -> Result<()> {
        for (name, series) in self.0.iter_mut().filter(|it| it.1.labels.is_none()) {
            let Some(axis) = axis_of(name) else { continue };
            let exact = |row| series.cells.number(row) - origin.map_or(0.0, |it| it.position[axis]);
            let rounded = Vec::from_iter((0..series.rows()).map(|row| exact(row) as f32));
            let rounding = |row: usize| (exact(row) - f64::from(rounded[row])).abs();
            if let Some(row) = (0..series.rows()).find(|row| {
                rounding(*row) > ROUNDING_MAX && rounded[*row].is_finite() && series.has(*row)
            }) {
                return Err(Refusal::invalid(format!(
                    "{}, column {name}: 32 bits would round {} by {:.3} m; give --origin X,Y,Z (the resource MapOrigin) a point near the data",
                    row_name(row),
                    series.cells.number(row),
                    rounding(row),
                )));
            }
            series.cells = Cells::F32(rounded);
        }
        Ok(())
    }
}
