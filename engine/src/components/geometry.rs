//! What the columns of a table say about its entities' shapes and sizes.

use super::builtin::Builtin;
use super::looks::{Capsule, Cuboid, Model, Sphere};
use super::transform::Transform;
use crate::geometry::ShapeKind;
use crate::lanes::{self, Lanes, Vec3Lanes, splat};
use crate::reflect::Value;
use crate::store::{Column, ColumnKey, ComponentId, ComponentSet, SharedBlock};
use glam::Vec3;

/// The components that give an entity a shape. It may have one of them.
pub const GEOMETRY: ComponentSet = {
    let (mut set, mut kinds): (_, &[ShapeKind]) = (ComponentSet::of(&[]), &ShapeKind::ALL);
    while let [kind, rest @ ..] = kinds {
        (set, kinds) = (set.with(component_of(*kind)), rest);
    }
    set
};

const fn component_of(kind: ShapeKind) -> ComponentId {
    match kind {
        ShapeKind::Sphere => Sphere::ID,
        ShapeKind::OrientedBox => Cuboid::ID,
        ShapeKind::Capsule => Capsule::ID,
    }
}

#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    scale: &'a Column,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Shape(ShapeKind, &'a Column),
    /// A cube of edge `Model.scale`.
    Model(&'a Column),
    UnitCube,
}

impl<'a> Geometry<'a> {
    /// Every column that [`Self::new`] may read.
    pub fn columns() -> impl Iterator<Item = ColumnKey> {
        GEOMETRY.with(Model::ID).iter().map(|it| it.column(0)).chain([Transform::SCALE])
    }

    /// From whichever columns a table has. `None` without a `Transform`.
    #[inline]
    pub fn new(column: impl Fn(ColumnKey) -> Option<&'a Column>) -> Option<Self> {
        let shape = |kind| Some(Source::Shape(kind, column(component_of(kind).column(0))?));
        let source = (ShapeKind::ALL.into_iter().find_map(shape))
            .or_else(|| column(Model::ID.column(0)).map(Source::Model));
        Some(Self { scale: column(Transform::SCALE)?, source: source.unwrap_or(Source::UnitCube) })
    }

    /// Whether no component says what the shape is, so that it is a cube of edge 1.
    #[inline]
    pub fn is_implied(&self) -> bool {
        matches!(self.source, Source::UnitCube)
    }

    #[inline]
    pub fn kind(&self) -> ShapeKind {
        match self.source {
            Source::Shape(kind, _) => kind,
            Source::Model(_) | Source::UnitCube => ShapeKind::OrientedBox,
        }
    }

    #[inline]
    pub fn scale(&self, row: usize) -> Vec3 {
        self.scale.vector(row, 0)
    }

    /// Half of a row's size along each of its own axes.
    #[inline]
    pub fn half(&self, row: usize) -> Vec3 {
        let scale = self.scale(row);
        match self.source {
            Source::Shape(ShapeKind::Sphere, radii) => scale * radii.number(row, 0),
            Source::Shape(ShapeKind::OrientedBox, sizes) => scale * sizes.vector(row, 0) * 0.5,
            Source::Shape(ShapeKind::Capsule, capsules) => {
                let radius = capsules.number(row, Capsule::RADIUS_WORD);
                let length = capsules.number(row, Capsule::LENGTH_WORD);
                scale * Vec3::new(radius, radius + 0.5 * length, radius)
            }
            Source::Model(models) => scale * models.number(row, Model::SCALE_WORD) * 0.5,
            Source::UnitCube => scale * 0.5,
        }
    }

    pub fn block(&self, block: usize) -> GeometryBlock<'a> {
        let sizes = match self.source {
            Source::Shape(ShapeKind::Sphere, radii) => Sizes::Sphere(radii.shared_block(block)),
            Source::Shape(ShapeKind::OrientedBox, sizes) => {
                Sizes::Cuboid(sizes.shared_block(block))
            }
            Source::Shape(ShapeKind::Capsule, capsules) => {
                Sizes::Capsule(capsules.shared_block(block))
            }
            Source::Model(models) => Sizes::Model(models.shared_block(block)),
            Source::UnitCube => Sizes::UnitCube,
        };
        GeometryBlock { scale: self.scale.shared_block(block), sizes }
    }
}

/// One block of a [`Geometry`], read eight at a time.
pub struct GeometryBlock<'a> {
    scale: SharedBlock<'a, { Vec3::WORDS }>,
    sizes: Sizes<'a>,
}

enum Sizes<'a> {
    Sphere(SharedBlock<'a, { Sphere::WORDS }>),
    Cuboid(SharedBlock<'a, { Cuboid::WORDS }>),
    Capsule(SharedBlock<'a, { Capsule::WORDS }>),
    Model(SharedBlock<'a, { Model::WORDS }>),
    UnitCube,
}

impl GeometryBlock<'_> {
    pub fn has_spheres(&self) -> bool {
        matches!(self.sizes, Sizes::Sphere(_))
    }

    pub fn is_uniform(&self) -> bool {
        self.scale.is_uniform()
            && match self.sizes {
                Sizes::Sphere(radii) => radii.is_uniform(),
                Sizes::Cuboid(sizes) => sizes.is_uniform(),
                Sizes::Capsule(capsules) => capsules.is_uniform(),
                Sizes::Model(models) => models.is_uniform(),
                Sizes::UnitCube => true,
            }
    }

    /// The radius of a sphere round each of a group's shapes, or where `is_shape` does not hold,
    /// round its box. Also the lanes in which that sphere is the shape itself.
    #[inline(always)]
    pub fn outer_radii(&self, group: usize, is_shape: Lanes) -> (Lanes, Lanes) {
        let scale = Vec3Lanes::load(self.scale.group(group));
        let half = match self.sizes {
            Sizes::Sphere(radii) => {
                let radius = scale.x * lanes::load(&radii.group(group)[0]);
                return (is_shape.select(radius, radius * splat(3f32.sqrt())), is_shape);
            }
            Sizes::Cuboid(sizes) => scale * Vec3Lanes::load(sizes.group(group)) * splat(0.5),
            Sizes::Capsule(capsules) => {
                let number = |word: usize| lanes::load(&capsules.group(group)[word]);
                let radius = number(Capsule::RADIUS_WORD);
                let to_tip = radius + splat(0.5) * number(Capsule::LENGTH_WORD);
                let half = scale * Vec3Lanes { x: radius, y: to_tip, z: radius };
                return (is_shape.select(half.y, half.length_squared().sqrt()), Lanes::ZERO);
            }
            Sizes::Model(models) => {
                scale * (lanes::load(&models.group(group)[Model::SCALE_WORD]) * splat(0.5))
            }
            Sizes::UnitCube => scale * splat(0.5),
        };
        (half.length_squared().sqrt(), Lanes::ZERO)
    }
}
