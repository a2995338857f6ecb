//! A square of the world's grid.

use crate::reflect::Reflect;

/// A square metre of the grid that a program has made, centred on (x, 0, y). It has no Transform,
/// and cannot be spawned, changed or despawned, or gain or lose a component.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub struct Cell {
    /// Its column, from 0.
    pub x: i32,
    /// Its row, from 0.
    pub y: i32,
}
