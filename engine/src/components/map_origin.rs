//! Where the world lies on a map.

use crate::reflect::Reflect;

/// The map coordinates of the world's (0, 0, 0). Tables are loaded less this, and written with it added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct MapOrigin {
    /// In metres.
    pub position: [f64; 3],
}
