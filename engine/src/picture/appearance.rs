//! What each entity looks like.

use super::coloring::{ColoredColumn, Coloring, hue};
use super::mesh::Mesh;
use crate::components::{
    BodyKind, Builtin, Collider, Geometry, Material, Motion, RigidBody, Transform,
};
use crate::geometry::ShapeKind;
use crate::reflect::Color;
use crate::state::{Palette, State};
use crate::store::{BLOCK_ROWS, Column, ComponentId, Table, WordAddress};
use glam::{Mat3, Quat, Vec3};
use std::ops::Range;

/// That of a default `Material`.
pub const GREY: u32 = 0xcccccc;
/// Metres. What has a heading and no geometry has no size of its own.
const DART_HALF: Vec3 = Vec3::new(0.4, 0.4, 0.8);

/// The columns that say how a table's entities look.
#[derive(Clone, Copy)]
pub struct Appearances<'a> {
    pub table: &'a Table,
    position: &'a Column,
    geometry: Geometry<'a>,
    outline: Outline,
    colored: Option<ColoredColumn<'a>>,
    material: Option<&'a Column>,
    palette: Option<&'a Palette>,
    heading: Option<WordAddress>,
    body: Option<&'a Column>,
    is_static: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outline {
    Geometry,
    Dart,
    /// Only a position.
    Point,
}

impl<'a> Appearances<'a> {
    /// Each block of the entities that have a position.
    pub fn blocks(state: &'a State, coloring: Option<&'a Coloring>) -> Vec<(Self, Range<usize>)> {
        let tables = state.store.tables().filter_map(|(_, table)| Self::of(state, table, coloring));
        let blocks = tables.flat_map(|it| it.table.blocks().map(move |block| (it, it.rows(block))));
        blocks.collect()
    }

    pub fn of(state: &'a State, table: &'a Table, coloring: Option<&'a Coloring>) -> Option<Self> {
        let styles = &state.registry.styles;
        let column = |component: ComponentId| table.column(component.column(0));
        let heading = styles.heading_for(table);
        let geometry = Geometry::new(|key| table.column(key))?;
        let outline = match heading {
            _ if !geometry.is_implied() || table.has(Collider::ID) => Outline::Geometry,
            Some(_) => Outline::Dart,
            None => Outline::Point,
        };
        Some(Self {
            table,
            position: table.column(Transform::POSITION)?,
            geometry,
            outline,
            colored: coloring.and_then(|it| it.of_table(table)),
            material: column(Material::ID),
            palette: styles.palette_for(table),
            heading,
            body: column(RigidBody::ID),
            is_static: table.has(Collider::ID) && !table.has(Motion::ID),
        })
    }

    fn rows(&self, block: usize) -> Range<usize> {
        block * BLOCK_ROWS..block * BLOCK_ROWS + self.table.rows_in(block)
    }

    #[inline]
    pub fn position(&self, row: usize) -> Vec3 {
        self.position.vector(row, 0)
    }

    /// Half of its size along each of its own axes. Zero for an entity that is only a position.
    #[inline]
    pub fn half(&self, row: usize) -> Vec3 {
        match self.outline {
            Outline::Geometry => self.geometry.half(row),
            Outline::Dart => self.geometry.scale(row) * DART_HALF,
            Outline::Point => Vec3::ZERO,
        }
    }

    pub fn rotation(&self, row: usize) -> Quat {
        match (self.outline, self.heading(row)) {
            (Outline::Dart, Some(heading)) => Quat::from_rotation_arc(Vec3::NEG_Z, heading),
            (Outline::Geometry, _) if self.geometry.is_implied() => Quat::IDENTITY,
            _ => Quat::from_array(self.table[Transform::ROTATION].numbers(row, 0)),
        }
    }

    /// Half of the size of a box round it that lines up with the world's axes. For one that may
    /// turn, it holds whichever way it does, so that a camera which frames it stays still.
    #[inline]
    pub fn reach(&self, row: usize) -> Vec3 {
        let half = self.half(row);
        match self.geometry.kind() {
            ShapeKind::Sphere => Vec3::splat(half.max_element()),
            ShapeKind::OrientedBox | ShapeKind::Capsule if self.is_scenery(row) => {
                Mat3::from_quat(self.rotation(row)).abs() * half
            }
            ShapeKind::OrientedBox | ShapeKind::Capsule => Vec3::splat(half.length()),
        }
    }

    pub fn mesh(&self, row: usize) -> Mesh {
        match (self.outline, self.geometry.kind()) {
            (Outline::Point, _) => Mesh::Shape(ShapeKind::Sphere),
            (Outline::Dart, _) => Mesh::Dart,
            (_, ShapeKind::OrientedBox)
                if self.is_scenery(row) && is_upright_slab(self.reach(row)) =>
            {
                Mesh::Pane
            }
            (_, kind) => Mesh::Shape(kind),
        }
    }

    /// Whether it is a fixed body or a static collider.
    #[inline]
    pub fn is_scenery(&self, row: usize) -> bool {
        self.body.map_or(self.is_static, |it| RigidBody::kind_at(it, row) == BodyKind::Fixed)
    }

    pub fn may_be_scenery(&self) -> bool {
        self.is_static || self.body.is_some()
    }

    /// As `0xRRGGBB`. The field that was asked for comes first, then a colour of its own, then its
    /// palette's, then one for its heading.
    #[inline]
    pub fn color(&self, row: usize) -> u32 {
        if let Some(colored) = self.colored {
            return colored.color(row);
        }
        let own = self.material.map_or(GREY, |it| it.word(row, 0));
        match self.palette {
            // A colour out of the palette is no choice of its own, and may be out of date.
            Some(Palette { field, colors })
                if own == GREY || colors.contains(&Color::from_hex(own)) =>
            {
                colors[self.table[field.column].word(row, field.word) as usize].to_hex()
            }
            None if own == GREY => self.heading(row).map_or(GREY, hue),
            _ => own,
        }
    }

    #[inline]
    fn heading(&self, row: usize) -> Option<Vec3> {
        let WordAddress { column, word } = self.heading?;
        self.table[column].vector(row, word).try_normalize()
    }
}

fn is_upright_slab(half: Vec3) -> bool {
    half.y.min(half.x.max(half.z)) > 2.0 * half.x.min(half.z)
}
