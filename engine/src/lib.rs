//! The world and the tick.
