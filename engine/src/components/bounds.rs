//! The edge of the world.

use crate::geometry::{Wrap, WrappingBox};
use crate::reflect::Reflect;
use glam::Vec3;

/// Holds movers inside a box. An axis whose two ends are equal is flat.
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
    /// Where something that has moved to `position` ends up. When it wraps, that is below `max`.
    #[inline]
    pub fn hold(&self, position: Vec3) -> Vec3 {
        Vec3::from(std::array::from_fn(|axis| {
            let (at, min, max) = (position[axis], self.min[axis], self.max[axis]);
            match self.mode {
                BoundsMode::Wrap if min < max && !(min..max).contains(&at) => wrap(at, min, max),
                _ if at < min => min,
                _ if at > max => max,
                _ => at,
            }
        }))
    }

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

impl From<Option<Bounds>> for WrappingBox {
    fn from(bounds: Option<Bounds>) -> Self {
        let wrapping = bounds.filter(|bounds| bounds.mode == BoundsMode::Wrap);
        wrapping.map_or_else(Self::default, |bounds| Self::new(bounds.min, bounds.max))
    }
}

impl From<Option<Bounds>> for Wrap {
    fn from(bounds: Option<Bounds>) -> Self {
        WrappingBox::from(bounds).wrap
    }
}

#[cold]
fn wrap(at: f32, min: f32, max: f32) -> f32 {
    let (start, period) = (f64::from(min), f64::from(max) - f64::from(min));
    let wrapped = (start + (f64::from(at) - start).rem_euclid(period)) as f32;
    // A hair below `min` rounds to `max`, which is outside.
    if wrapped >= max { max.next_down() } else { wrapped }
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
