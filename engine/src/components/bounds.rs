//! The edge of the world.

use crate::Reflect;
use glam::Vec3;

/// Holds movers and boids inside a box. An axis whose two ends are equal is flat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[throng(check = Bounds::check)]
pub struct Bounds {
    /// The lowest corner.
    #[throng(required)]
    pub min: Vec3,
    /// The highest corner.
    #[throng(required)]
    pub max: Vec3,
    /// "wrap" joins opposite faces, and "clamp" stops at them.
    pub mode: BoundsMode,
}

impl Bounds {
    fn check(&self) -> Result<(), String> {
        if self.min.cmpgt(self.max).any() {
            return Err(format!("min {} is above max {} on some axis", self.min, self.max));
        }
        if !(self.max - self.min).is_finite() {
            return Err("the distance from min to max is not finite as a 32-bit float".into());
        }
        Ok(())
    }
}

/// What happens at the edge of the [`Bounds`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum BoundsMode {
    /// What leaves through one face comes back through the opposite one.
    #[default]
    #[throng(name = "wrap")]
    Wrap,
    /// Nothing leaves.
    #[throng(name = "clamp")]
    Clamp,
}
