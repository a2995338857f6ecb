//! What the columns of a table say about its entities' solids.

use super::body::RigidBody;
use super::builtin::{Builtin, word_in};
use super::collider::{Collider, ColliderKind};
use super::geometry::{Geometry, GeometryBlock};
use super::transform::Transform;
use crate::geometry::{Filter, Shape, Solid};
use crate::lanes::{self, LANES, Lanes, WordPack};
use crate::reflect::Value;
use crate::store::{Column, ColumnKey, ComponentSet, SharedBlock, Table};
use glam::{Quat, Vec3};

/// With a `Transform`, either of these makes an entity collide.
pub const COLLIDING: ComponentSet = ComponentSet::of(&[Collider::ID, RigidBody::ID]);

const COLLIDER: ColumnKey = Collider::ID.column(0);
const KIND: usize = word_in::<Collider>(COLLIDER, "kind");
const LAYER: usize = word_in::<Collider>(COLLIDER, "layer");
const MASK: usize = word_in::<Collider>(COLLIDER, "mask");
const SENSOR: usize = word_in::<Collider>(COLLIDER, "sensor");

/// Eight of [`Collider::DEFAULT`], as they would be stored.
const DEFAULT_GROUP: [WordPack; Collider::WORDS] = {
    let (Collider { kind, layer, mask, sensor }, mut group) = (Collider::DEFAULT, [[0; LANES]; _]);
    (group[KIND], group[LAYER]) = ([kind as u32; LANES], [layer; LANES]);
    (group[MASK], group[SENSOR]) = ([mask; LANES], [sensor as u32; LANES]);
    group
};

/// The columns that give a table's colliders their size and their filter.
#[derive(Clone, Copy)]
pub struct Colliders<'a> {
    geometry: Geometry<'a>,
    collider: Option<&'a Column>,
}

impl<'a> Colliders<'a> {
    /// Every column that [`Self::new`] may read.
    pub fn columns() -> impl Iterator<Item = ColumnKey> {
        Geometry::columns().chain([COLLIDER])
    }

    /// `None` if the table's entities do not collide.
    pub fn of(table: &'a Table) -> Option<Self> {
        Self::new(|key| table.column(key)).filter(|_| table.components().has_any(COLLIDING))
    }

    /// From whichever columns a table has.
    #[inline]
    pub fn new(column: impl Fn(ColumnKey) -> Option<&'a Column>) -> Option<Self> {
        Some(Self { collider: column(COLLIDER), geometry: Geometry::new(column)? })
    }

    #[inline]
    pub fn filter(&self, row: usize) -> Filter {
        let words = self.collider_words(row);
        Filter { layer: words[LAYER], mask: words[MASK], is_sensor: words[SENSOR] != 0 }
    }

    /// Whether a row's solid turns with its entity.
    #[inline]
    pub fn turns(&self, row: usize) -> bool {
        self.collider_words(row)[KIND] == ColliderKind::Shape as u32
    }

    /// The solid of a row's entity, were it in this pose.
    #[inline]
    pub fn solid(&self, row: usize, center: Vec3, rotation: Quat) -> Solid {
        let half = self.geometry.half(row);
        let shape = match self.turns(row) {
            true => self.geometry.kind().sized(half, rotation),
            false => Shape::OrientedBox { half, rotation: Quat::IDENTITY },
        };
        Solid { center, shape }
    }

    pub fn block(&self, block: usize) -> ColliderBlock<'a> {
        let collider = self.collider.map(|column| column.shared_block(block));
        ColliderBlock { geometry: self.geometry.block(block), collider }
    }

    #[inline]
    fn collider_words(&self, row: usize) -> [u32; Collider::WORDS] {
        self.collider.map_or(lanes::lane_words(&DEFAULT_GROUP, 0), |column| column.words(row))
    }
}

/// The pose that a row is stored with.
#[inline]
pub fn stored_pose(table: &Table, row: usize) -> (Vec3, Quat) {
    let rotation = Quat::from_array(table[Transform::ROTATION].numbers(row, 0));
    (table[Transform::POSITION].vector(row, 0), rotation)
}

/// The linear and the angular velocity that a rigid body is stored with.
pub fn stored_velocities(table: &Table, row: usize) -> [Vec3; 2] {
    [RigidBody::LINEAR_VELOCITY, RigidBody::ANGULAR_VELOCITY]
        .map(|word| table[RigidBody::COLUMN].vector(row, word))
}

/// One block of [`Colliders`], read eight at a time.
pub struct ColliderBlock<'a> {
    geometry: GeometryBlock<'a>,
    collider: Option<SharedBlock<'a, { Collider::WORDS }>>,
}

/// Eight colliders, as far as a broad phase cares.
#[derive(Clone, Copy)]
pub struct BoundingSpheres {
    /// Of a sphere round the solid. For a sphere, exactly its own.
    pub radius: Lanes,
    pub masks: WordPack,
    /// Solid spheres that have the first layer in both `layer` and `mask`, so that any two collide.
    pub is_plain: Lanes,
}

impl ColliderBlock<'_> {
    pub fn has_spheres(&self) -> bool {
        self.geometry.has_spheres()
    }

    /// Whether all its groups are known to be alike.
    pub fn is_uniform(&self) -> bool {
        self.geometry.is_uniform() && self.collider.is_none_or(|it| it.is_uniform())
    }

    #[inline(always)]
    pub fn spheres(&self, group: usize) -> BoundingSpheres {
        let stored = self.collider.map_or(&DEFAULT_GROUP, |it| it.group(group));
        let (kinds, layers, masks, sensors) =
            (&stored[KIND], &stored[LAYER], &stored[MASK], &stored[SENSOR]);
        let (radius, is_sphere) =
            self.geometry.outer_radii(group, lanes::equals(kinds, ColliderKind::Shape as u32));
        let first_layer =
            std::array::from_fn(|lane| layers[lane] & masks[lane] & !sensors[lane] & 1);
        BoundingSpheres {
            radius,
            masks: *masks,
            is_plain: is_sphere & lanes::equals(&first_layer, 1),
        }
    }
}
