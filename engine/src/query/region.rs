//! The `within` of a selector.

use crate::components::Transform;
use crate::error::{Error, Result};
use crate::geometry::{Aabb, WrappingBox};
use crate::lanes::{Lanes, Vec3Lanes, splat};
use crate::store::Table;
use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

/// A part of space, its surface included.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Region {
    /// Measured the short way round, between points that are inside wrapping bounds.
    Ball {
        center: Vec3,
        radius: f32,
    },
    Box {
        min: Vec3,
        max: Vec3,
    },
}

/// Either `{center, radius}` or `{min, max}`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Region")]
struct Written {
    center: Option<[f32; 3]>,
    radius: Option<f32>,
    min: Option<[f32; 3]>,
    max: Option<[f32; 3]>,
}

impl TryFrom<Written> for Region {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match (written.center, written.radius, written.min, written.max) {
            (Some(center), Some(radius), None, None) => {
                Ok(Self::Ball { center: center.into(), radius })
            }
            (None, None, Some(min), Some(max)) => {
                Ok(Self::Box { min: min.into(), max: max.into() })
            }
            _ => Err("expected either center and radius, or min and max"),
        }
    }
}

impl Region {
    pub(super) fn check(&self) -> Result<()> {
        let complaint = match *self {
            Self::Ball { center, .. } if !center.is_finite() => "center: expected finite numbers",
            Self::Ball { radius, .. } if !(0.0..=f32::MAX).contains(&radius) => {
                "radius: expected a finite number that is not negative"
            }
            Self::Box { min, .. } if !min.is_finite() => "min: expected finite numbers",
            Self::Box { max, .. } if !max.is_finite() => "max: expected finite numbers",
            Self::Box { min, max } if min.cmpgt(max).any() => "min: above max on some axis",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("within.{complaint}")))
    }

    /// Round all that it contains, but for what it reaches round the edges of the world.
    pub(super) fn bounds(&self) -> Aabb {
        /// Metres. The square of a shorter length may round to zero.
        const UNDERFLOW: f32 = 1e-18;
        let bounds = match *self {
            Self::Ball { center, radius } => Aabb::new(center, Vec3::splat(radius)),
            Self::Box { min, max } => Aabb::new(max * 0.5 + min * 0.5, max * 0.5 - min * 0.5),
        };
        bounds.grown(UNDERFLOW)
    }

    /// Whether one row has a position that it contains.
    pub(super) fn holds(&self, table: &Table, row: usize, space: &WrappingBox) -> bool {
        let position = table.column(Transform::POSITION).map(|column| column.vector(row, 0));
        position.is_some_and(|it| self.contains(Vec3Lanes::splat(it), space).any())
    }

    #[inline(always)]
    pub(super) fn contains(&self, points: Vec3Lanes, space: &WrappingBox) -> Lanes {
        match *self {
            Self::Ball { center, radius } => {
                // A power of two, which is exact, keeps the squares of huge lengths finite.
                let scale = if radius > 1e18 { 0.5f32.powi(70) } else { 1.0 };
                let offset = space.offsets(center, points) * splat(scale);
                offset.length_squared().simd_le(splat((radius * scale) * (radius * scale)))
            }
            Self::Box { min, max } => points.is_within(min, max),
        }
    }
}
