//! What a view sees of a world, in pixels: x to the right, y down, and z away from the camera.

use super::figure::{Figures, Form};
use super::shape::Shape;
use super::view::{FRAME, View, edges};
use crate::World;
use glam::{DMat3, DVec3, Quat, UVec2, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// Pixels from its centre. An entity that reaches no further has no shape to be seen.
pub const SPECK_REACH_MAX: f32 = 1.5;

/// All that is needed to paint one picture.
pub struct Sketch {
    pub(super) size: UVec2,
    pub(super) parts: Vec<Part>,
    /// The edges of the `Bounds`.
    pub(super) lines: Vec<[DVec3; 2]>,
}

/// What there is to see of one block of entities.
#[derive(Default)]
pub struct Part {
    pub shapes: Vec<Shape>,
    pub specks: Vec<Speck>,
}

#[derive(Clone, Copy)]
pub struct Speck {
    pub at: Vec3,
    pub color: u32,
}

struct Projection {
    center: DVec3,
    to_pixels: DMat3,
    turn: Quat,
    zoom: f32,
    size: UVec2,
    /// The depth of the camera itself.
    near: f32,
}

impl World {
    /// Copies out what `view` sees, for a picture `width` pixels wide.
    #[doc(hidden)]
    pub fn sketch(&self, view: &View, width: u32) -> Sketch {
        let projection = Projection::new(view, width);
        let blocks = self.figures().into_par_iter();
        let parts = blocks.map(|(figures, rows)| projection.part(&figures, rows)).collect();
        let lines = self.get_resource().into_iter().flat_map(edges);
        let lines = lines.map(|ends| ends.map(|end| projection.place(end))).collect();
        Sketch { size: projection.size, parts, lines }
    }
}

impl Projection {
    fn new(view: &View, width: u32) -> Self {
        let scale = f64::from(width) / FRAME.x;
        let (zoom, to_view) = (view.zoom * scale, view.axes().transpose());
        Self {
            center: view.center,
            to_pixels: to_view * zoom,
            turn: Quat::from_mat3(&to_view.as_mat3()),
            zoom: zoom as f32,
            size: (FRAME * scale).round().as_uvec2().max(UVec2::ONE),
            near: (-view.position.distance(view.center) * zoom) as f32,
        }
    }

    #[inline]
    fn place(&self, point: Vec3) -> DVec3 {
        self.to_pixels * (point.as_dvec3() - self.center) + self.size.as_dvec2().extend(0.0) / 2.0
    }

    fn part(&self, figures: &Figures, rows: Range<usize>) -> Part {
        let _span = crate::spans::work("sketch");
        let mut part = Part::default();
        let (low, high) = (Vec3::Z * self.near, self.size.as_vec2().extend(f32::MAX));
        for row in rows {
            let (at, half) =
                (self.place(figures.position(row)).as_vec3(), figures.half(row) * self.zoom);
            let reach = half.element_sum();
            if !((at + reach).cmpge(low) & (at - reach).cmple(high)).all() {
                continue;
            }
            let color = figures.color(row);
            if half.max_element() <= SPECK_REACH_MAX {
                part.specks.push(Speck { at, color });
            } else {
                let (form, rotation) = (figures.form(row), self.turn * figures.rotation(row));
                let shape = Shape { center: at, half, rotation, color, form };
                part.shapes.extend((at.z + shape.reach().z >= self.near).then_some(shape));
            }
        }
        part
    }
}

impl Speck {
    pub fn enlarged(self, radius: f32) -> Shape {
        let (half, rotation) = (Vec3::splat(radius), Quat::IDENTITY);
        Shape { center: self.at, half, rotation, color: self.color, form: Form::Ball }
    }
}
