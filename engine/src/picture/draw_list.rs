//! What a view sees of a world.

use super::appearance::Appearances;
use super::coloring::{Coloring, Legend};
use super::ground::{Ground, Rays};
use super::lens::Lens;
use super::mesh::Mesh;
use super::primitive::Primitive;
use super::view::{FRAME, View, edges};
use crate::components::Transform;
use crate::entity::EntityId;
use crate::error::Result;
use crate::memory;
use crate::state::State;
use glam::{DAffine3, DMat3, DVec3, Quat, UVec2, Vec2, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// Pixels from its centre. An entity that reaches no further has no shape to be seen.
pub const SPECK_REACH_MAX: f32 = 1.5;
/// Radians from the top of a first-person view to its bottom.
const FIELD_OF_VIEW: f64 = std::f64::consts::FRAC_PI_3;
/// Metres. A first-person view shows nothing that is nearer.
const NEAR_DISTANCE: f64 = 0.01;

/// All that is needed to paint one picture.
pub struct DrawList {
    pub(super) size: UVec2,
    pub(super) lens: Lens,
    pub(super) parts: Vec<Part>,
    pub(super) ground: Option<Ground>,
    /// The edges of the `Bounds`.
    pub(super) lines: Vec<[DVec3; 2]>,
}

/// What there is to see of one block of entities.
#[derive(Default)]
pub struct Part {
    pub shapes: Vec<Primitive>,
    pub specks: Vec<Speck>,
}

#[derive(Clone, Copy)]
pub struct Speck {
    /// Its pixel and its depth.
    pub at: Vec3,
    pub color: u32,
}

struct Projection {
    center: DVec3,
    to_pixels: DMat3,
    turn: Quat,
    zoom: f32,
    size: UVec2,
    lens: Lens,
    /// What lies wholly before this depth is left out.
    near: f32,
    /// The entity whose view it is.
    viewer: Option<EntityId>,
}

impl DrawList {
    /// Copies out what `view` sees, for a picture `width` pixels wide.
    pub fn of_view(
        state: &State,
        view: &View,
        width: u32,
        coloring: Option<&Coloring>,
    ) -> Result<DrawList> {
        let projection = Projection::new(view, width);
        let lines = state.get_resource().into_iter().flat_map(edges);
        let lines = lines.map(|ends| ends.map(|end| projection.place(end))).collect();
        Ok(DrawList { lines, ..Self::of_entities(state, &projection, coloring)? })
    }

    /// Copies out what an entity sees, in perspective, along its own +Z and with its +Y up.
    pub fn first_person(state: &State, viewer: EntityId, width: u32) -> Result<DrawList> {
        Self::of_entities(
            state,
            &Projection::first_person(viewer, state.component(viewer)?, width),
            None,
        )
    }

    /// What the colours of the cells stand for, if they show a field.
    pub fn legend_of_cells(&self) -> Option<&Legend> {
        self.ground.as_ref()?.legend()
    }

    fn of_entities(
        state: &State,
        projection: &Projection,
        coloring: Option<&Coloring>,
    ) -> Result<DrawList> {
        let parts =
            Appearances::blocks(state, coloring).into_par_iter().map(|(appearances, rows)| {
                let part = projection.part(&appearances, rows);
                // Lists that have doubled may be half empty.
                memory::claim(2 * part.bytes()).map(|()| part)
            });
        let parts = parts.collect::<Result<_>>()?;
        let Projection { size, lens, .. } = *projection;
        let ground = |grid| Ground::new(state, &grid, projection.rays(), size.as_vec2(), coloring);
        let ground = state.grid()?.map(ground).transpose()?;
        Ok(DrawList { size, lens, parts, ground, lines: Vec::new() })
    }
}

impl Part {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.shapes) + size_of_val(&*self.specks)
    }
}

impl Projection {
    fn new(view: &View, width: u32) -> Self {
        let zoom = view.zoom * (f64::from(width) / FRAME.x);
        let near = (-view.position.distance(view.center) * zoom) as f32;
        Self { near, ..Self::orthographic(view.center, view.axes(), zoom, size_for(width)) }
    }

    fn first_person(viewer: EntityId, pose: Transform, width: u32) -> Self {
        let size = size_for(width);
        let focal = f64::from(size.y) / 2.0 / libm::tan(FIELD_OF_VIEW / 2.0);
        // Facing +Z with +Y up, the right is -X.
        let turn = DMat3::from_quat(pose.rotation.as_dquat().normalize());
        let axes = DMat3::from_cols(-turn.x_axis, -turn.y_axis, turn.z_axis);
        let near = (NEAR_DISTANCE * focal) as f32;
        let lens = Lens::Perspective { eye: size.as_vec2() / 2.0, focal: focal as f32, near };
        let flat = Self::orthographic(pose.position.as_dvec3(), axes, focal, size);
        Self { lens, near, viewer: Some(viewer), ..flat }
    }

    fn orthographic(center: DVec3, axes: DMat3, zoom: f64, size: UVec2) -> Self {
        let to_view = axes.transpose();
        Self {
            center,
            to_pixels: to_view * zoom,
            turn: Quat::from_mat3(&to_view.as_mat3()),
            zoom: zoom as f32,
            size,
            lens: Lens::Orthographic,
            near: 0.0,
            viewer: None,
        }
    }

    #[inline]
    fn place(&self, point: Vec3) -> DVec3 {
        self.to_pixels * (point.as_dvec3() - self.center) + self.size.as_dvec2().extend(0.0) / 2.0
    }

    fn rays(&self) -> Rays {
        let matrix = self.to_pixels.inverse();
        let corner = self.center - matrix * self.size.as_dvec2().extend(0.0) / 2.0;
        let to_world = DAffine3::from_mat3_translation(matrix, corner);
        Rays { lens: self.lens, to_world, near: self.near.into() }
    }

    fn part(&self, appearances: &Appearances, rows: Range<usize>) -> Part {
        let _span = crate::spans::work("draw list");
        let mut part = Part::default();
        let (lens, size) = (self.lens, self.size.as_vec2());
        for row in rows {
            let (at, half) = (
                self.place(appearances.position(row)).as_vec3(),
                appearances.half(row) * self.zoom,
            );
            let reach = half.element_sum();
            let [low, high] = lens.cover(at, Vec3::splat(reach));
            let is_in_view = (high.cmpge(Vec2::ZERO) & low.cmple(size)).all()
                && (self.near..=f32::MAX).contains(&(at.z + reach));
            if !is_in_view || self.viewer.is_some_and(|it| it == appearances.table.id(row)) {
                continue;
            }
            let color = appearances.color(row);
            if half.max_element() <= SPECK_REACH_MAX * lens.pixel_size(at.z) {
                part.specks.push(Speck::new(at, color, lens));
            } else {
                let mesh = match appearances.mesh(row) {
                    // Walls are glass only to a camera outside the world.
                    Mesh::Pane if self.viewer.is_some() => Mesh::CUBE,
                    mesh => mesh,
                };
                let rotation = self.turn * appearances.rotation(row);
                let shape = Primitive { center: at, half, rotation, color, mesh };
                part.shapes.extend((at.z + shape.reach().z >= self.near).then_some(shape));
            }
        }
        part
    }
}

fn size_for(width: u32) -> UVec2 {
    (FRAME * (f64::from(width) / FRAME.x)).round().as_uvec2().max(UVec2::ONE)
}

impl Speck {
    #[inline]
    pub fn new(point: Vec3, color: u32, lens: Lens) -> Self {
        Self { at: lens.project(point).extend(point.z), color }
    }

    /// A ball of this radius in pixels.
    pub fn enlarged(self, radius: f32, lens: Lens) -> Primitive {
        let center = lens.unproject(self.at.truncate(), self.at.z);
        let half = Vec3::splat(radius * lens.pixel_size(self.at.z));
        Primitive { center, half, rotation: Quat::IDENTITY, color: self.color, mesh: Mesh::SPHERE }
    }
}
