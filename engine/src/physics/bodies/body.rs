//! Rigid bodies, read from their columns.

use super::immovables::KinematicObject;
use super::object::{CollisionObject, MotionType};
use crate::components::{
    BodyKind, Builtin, Colliders, Force, Impulse, RigidBody, Transform, word_in,
};
use crate::physics::obstacles::Obstacle;
use crate::physics::remainders::Remainders;
use crate::reflect::Value;
use crate::store::{Column, ColumnKey, Location, Store, Table};
use crate::time::DT;
use glam::{Mat3, Quat, Vec3};

pub const FORCE: ColumnKey = Force::ID.column(0);
pub const IMPULSE: ColumnKey = Impulse::ID.column(0);

const FORCE_WORDS: [usize; 2] =
    [word_in::<Force>(FORCE, "vector"), word_in::<Force>(FORCE, "torque")];
const IMPULSE_WORDS: [usize; 2] =
    [word_in::<Impulse>(IMPULSE, "vector"), word_in::<Impulse>(IMPULSE, "angular")];
const NUMBERS: [usize; 6] = [
    RigidBody::word("mass"),
    RigidBody::word("friction"),
    RigidBody::word("restitution"),
    RigidBody::word("linear_damping"),
    RigidBody::word("angular_damping"),
    RigidBody::word("gravity_scale"),
];

/// A body at the start of a tick, just after its `Impulse`.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    /// As if it were still. See [`Self::in_motion`].
    pub object: CollisionObject,
    pub rotation: Quat,
    pub linear: Vec3,
    pub angular: Vec3,
    /// By gravity and its `Force`.
    pub acceleration: Vec3,
    pub torque: Vec3,
    pub mass: f32,
    /// Metres. About each of its axes, its inertia is its mass times the square of this.
    pub gyration: Vec3,
    pub linear_damping: f32,
    pub angular_damping: f32,
    /// A collider of kind "aabb" does not.
    pub turns: bool,
    pub has_force: bool,
    pub has_impulse: bool,
}

impl Body {
    /// As a dynamic body with this place among the awake ones.
    #[inline]
    pub fn in_motion(&self, place: usize) -> CollisionObject {
        let linear = self.linear + self.acceleration * DT;
        let object = self.object.moving(MotionType::Dynamic(place as u32), linear, self.angular);
        CollisionObject { inverse_mass: 1.0 / self.mass, ..object }
    }

    /// As a kinematic body.
    pub fn driven(&self) -> KinematicObject {
        KinematicObject { object: self.object, linear: self.linear, angular: self.angular }
    }

    /// From its spin to its angular velocity in the world's frame. *Spin* is the angular velocity in
    /// its own frame, times its radii of gyration.
    #[inline]
    pub fn frame(&self) -> Mat3 {
        let unturned = Mat3::from_diagonal(1.0 / self.gyration);
        match (self.turns, self.is_isotropic()) {
            (false, _) => Mat3::ZERO,
            (true, true) => unturned,
            (true, false) => Mat3::from_quat(self.rotation) * unturned,
        }
    }

    /// The spin that an angular velocity in the world's frame is.
    #[inline]
    pub fn spin_of(&self, angular: Vec3) -> Vec3 {
        let own = if self.is_isotropic() { angular } else { self.rotation.inverse() * angular };
        own * self.gyration
    }

    /// The spin that an angular impulse in the world's frame adds.
    #[inline]
    pub fn spin_by(&self, impulse: Vec3) -> Vec3 {
        self.frame().transpose() * impulse / self.mass
    }

    /// Whether it turns as easily about one axis as another.
    #[inline]
    pub fn is_isotropic(&self) -> bool {
        self.gyration == Vec3::splat(self.gyration.x)
    }
}

/// The tables that have rigid bodies.
pub struct Reader<'a> {
    /// By table id.
    tables: Vec<Option<Columns<'a>>>,
    gravity: Vec3,
    remainders: &'a Remainders,
}

#[derive(Clone, Copy)]
struct Columns<'a> {
    ids: &'a Column,
    positions: &'a Column,
    rotations: &'a Column,
    records: &'a Column,
    forces: Option<&'a Column>,
    impulses: Option<&'a Column>,
    colliders: Colliders<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, gravity: Vec3, remainders: &'a Remainders) -> Self {
        let mut tables = Vec::new();
        for (id, columns) in store.tables().filter_map(|(id, it)| Some((id, Columns::of(it)?))) {
            tables.resize(id.index(), None);
            tables.push(Some(columns));
        }
        Self { tables, gravity, remainders }
    }

    /// At rest, with the surface of a default body.
    #[inline]
    fn object(&self, obstacle: &Obstacle) -> CollisionObject {
        let remainder = self.remainders.position(obstacle.id, obstacle.solid.center).remainder;
        CollisionObject { remainder, ..CollisionObject::still(obstacle) }
    }

    /// `None` if the entity there is no rigid body.
    #[inline]
    pub fn kind(&self, location: Location) -> Option<BodyKind> {
        let columns = self.tables.get(location.table.index())?.as_ref()?;
        Some(RigidBody::kind_at(columns.records, location.row()))
    }

    /// The entity there must be a rigid body.
    #[inline]
    pub fn body(&self, location: Location) -> Body {
        let columns = self.tables[location.table.index()].as_ref().expect("the table has bodies");
        let row = location.row();
        let vector = |column: &Column| column.vector(row, 0);
        let vectors = |column: Option<&Column>, words: [usize; 2]| {
            column.map_or([Vec3::ZERO; 2], |it| words.map(|word| it.vector(row, word)))
        };
        let ([force, torque], [impulse, angular_impulse]) =
            (vectors(columns.forces, FORCE_WORDS), vectors(columns.impulses, IMPULSE_WORDS));
        let record: [f32; RigidBody::WORDS] = columns.records.numbers(row, 0);
        let [mass, friction, restitution, linear_damping, angular_damping, gravity_scale] =
            NUMBERS.map(|word| record[word]);
        let velocity = |word: usize| Vec3::from_slice(&record[word..]);
        let rotation = Quat::from_array(columns.rotations.numbers(row, 0));
        let solid = columns.colliders.solid(row, vector(columns.positions), rotation);
        let obstacle =
            Obstacle { id: columns.ids.id(row), solid, filter: columns.colliders.filter(row) };
        let turns = columns.colliders.turns(row);
        let has_force = force != Vec3::ZERO || torque != Vec3::ZERO;
        let has_impulse = impulse != Vec3::ZERO || angular_impulse != Vec3::ZERO;
        let gravity = self.gravity * gravity_scale;
        let mut body = Body {
            object: CollisionObject { friction, restitution, ..self.object(&obstacle) },
            rotation,
            linear: velocity(RigidBody::LINEAR_VELOCITY),
            angular: if turns { velocity(RigidBody::ANGULAR_VELOCITY) } else { Vec3::ZERO },
            acceleration: if has_force { gravity + force / mass } else { gravity },
            torque,
            mass,
            gyration: solid.shape.gyration(),
            linear_damping,
            angular_damping,
            turns,
            has_force,
            has_impulse,
        };
        if has_impulse {
            body.linear += impulse / mass;
            body.angular += body.frame() * body.spin_by(angular_impulse);
        }
        body
    }
}

impl<'a> Columns<'a> {
    fn of(table: &'a Table) -> Option<Self> {
        Some(Self {
            records: table.column(RigidBody::COLUMN)?,
            ids: table.ids(),
            positions: table.column(Transform::POSITION)?,
            rotations: table.column(Transform::ROTATION)?,
            forces: table.column(FORCE),
            impulses: table.column(IMPULSE),
            colliders: Colliders::of(table)?,
        })
    }
}
