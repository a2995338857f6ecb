//! The grid, as the ground that a view's entities are drawn over.

use super::coloring::{Coloring, Legend};
use super::grid_image::{GridImage, GridView};
use super::lens::Lens;
use crate::error::Result;
use crate::state::{Grid, State};
use glam::{DAffine3, DVec2, Vec2, Vec3Swizzles};

/// A finer image of the grid would show nothing more.
const TEXELS_A_PIXEL_MAX: f32 = 2.0;
const SIDE_MAX: usize = 4096;

pub struct Ground {
    rays: Rays,
    image: GridImage,
}

/// From the pixels of a view into the world.
pub struct Rays {
    pub lens: Lens,
    pub to_world: DAffine3,
    /// Nothing is seen before this depth.
    pub near: f64,
}

impl Ground {
    /// What a picture of this size shows of it.
    pub fn new(
        state: &State,
        grid: &Grid,
        rays: Rays,
        size: Vec2,
        coloring: Option<&Coloring>,
    ) -> Result<Self> {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|it| rays.cell_at(it * size));
        // Where a corner misses the ground, any cell may be in sight.
        let [low, high] = corners.iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], corner| {
            corner.map_or([DVec2::MIN, DVec2::MAX], |it| [low.min(it), high.max(it)])
        });
        let window = [0, 1].map(|axis| low[axis] as usize..high[axis].ceil() as usize);
        let side_max = ((size.x * TEXELS_A_PIXEL_MAX) as usize).min(SIDE_MAX);
        let image =
            GridImage::of(state, grid, GridView { window, side_max, coloring, selected: None })?;
        Ok(Self { rays, image })
    }

    pub fn legend(&self) -> Option<&Legend> {
        self.image.legend.as_ref()
    }

    /// `None` beside the grid.
    #[inline]
    pub fn color_at(&self, pixel: Vec2) -> Option<[u8; 3]> {
        let (GridImage { window, size, pixels, .. }, cell) =
            (&self.image, self.rays.cell_at(pixel)?);
        let texel = |axis: usize| {
            let share = (cell[axis] - window[axis].start as f64) / window[axis].len() as f64;
            (0.0..1.0)
                .contains(&share)
                .then(|| ((share * size[axis] as f64) as usize).min(size[axis] - 1))
        };
        Some(pixels[texel(1)? * size[0] + texel(0)?])
    }
}

impl Rays {
    /// Where one meets the ground, counted in cells from the grid's corner.
    #[inline]
    fn cell_at(&self, pixel: Vec2) -> Option<DVec2> {
        let start = self.to_world.transform_point3(self.lens.unproject(pixel, 0.0).as_dvec3());
        let step = self.to_world.transform_vector3(self.lens.direction(pixel).as_dvec3());
        let depth = Some(-start.y / step.y).filter(|it| (self.near..f64::MAX).contains(it))?;
        Some((start + step * depth).xz() + 0.5)
    }
}
