//! Where a tick leaves a body.

use super::body::{Body, IMPULSE};
use super::continuous::ContinuousCollision;
use super::object::CollisionObject;
use super::solver::Solved;
use super::turning::{tumbled, turned};
use crate::components::{Impulse, RigidBody, Transform};
use crate::entity::EntityId;
use crate::error::Fault;
use crate::geometry::Solid;
use crate::lanes::{LANES, WordPack};
use crate::physics::remainders::FinePosition;
use crate::reflect::Value;
use crate::store::{Location, Store};
use crate::time::DT;
use glam::{Quat, Vec3};

#[derive(Clone, Copy)]
pub struct Outcome {
    pub position: FinePosition,
    pub rotation: Quat,
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Outcome {
    /// `guard` is `None` if there is nothing near for it to pass through.
    #[inline]
    pub fn new(body: &Body, solved: Solved, guard: Option<ContinuousCollision>) -> Self {
        let (rotation, angular) = if let Some(rotation) = solved.rotation {
            (rotation, solved.angular)
        } else if body.is_isotropic() || solved.angular == Vec3::ZERO {
            (turned(body.rotation, solved.turn), solved.angular)
        } else {
            let (free, own) = tumbled(body.rotation, solved.angular, body.gyration, DT);
            // What it turned by before contacts had given it that velocity.
            let rotation = turned(free, solved.turn - solved.angular * DT);
            (rotation, rotation * own)
        };
        let position = match guard {
            Some(guard) => guard.end_of_path(&body.object, solved.path),
            None => body.object.position().moved(solved.path),
        };
        Self { position, rotation, linear: solved.linear, angular }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.position.rounded.is_finite()
            && self.rotation.is_finite()
            && self.linear.is_finite()
            && self.angular.is_finite()
    }

    /// `body` as the next tick will read it.
    pub fn applied_to(&self, body: &Body) -> Body {
        let Self {
            position: FinePosition { rounded: center, remainder },
            rotation,
            linear,
            angular,
        } = *self;
        let shape = body.object.solid.shape;
        let shape = if body.turns { shape.with_rotation(rotation) } else { shape };
        let object = CollisionObject { solid: Solid { center, shape }, remainder, ..body.object };
        Body { object, rotation, linear, angular, has_impulse: false, ..*body }
    }
}

/// Writes each outcome to its location, and spends the `Impulse` there.
pub fn write(store: &mut Store, locations: &[Location], outcomes: &[Outcome]) {
    let mut is_written = Vec::new();
    for location in locations {
        is_written.resize(is_written.len().max(location.table.index() + 1), false);
        is_written[location.table.index()] = true;
    }
    let mut tables = Vec::new();
    for (id, table) in
        store.tables_mut().filter(|(id, _)| is_written.get(id.index()) == Some(&true))
    {
        let keys = [Transform::POSITION, Transform::ROTATION, RigidBody::COLUMN, IMPULSE];
        let keys = &keys[..if table.column(IMPULSE).is_some() { 4 } else { 3 }];
        let columns = table.split(keys).0.into_iter().map(|it| (it.width(), it.packs_mut()));
        tables.resize_with(id.index(), Vec::new);
        tables.push(columns.collect::<Vec<(usize, &mut [WordPack])>>());
    }
    for (location, outcome) in locations.iter().zip(outcomes) {
        let (columns, row) = (&mut tables[location.table.index()], location.row());
        let mut put = |column: usize, first_word: usize, numbers: &[f32]| {
            let Some((width, packs)) = columns.get_mut(column) else { return };
            let packs = &mut packs[row / LANES * *width + first_word..][..numbers.len()];
            packs.iter_mut().zip(numbers).for_each(|(pack, it)| pack[row % LANES] = it.to_bits());
        };
        put(0, 0, &outcome.position.rounded.to_array());
        put(1, 0, &outcome.rotation.to_array());
        put(2, RigidBody::LINEAR_VELOCITY, &outcome.linear.to_array());
        put(2, RigidBody::ANGULAR_VELOCITY, &outcome.angular.to_array());
        put(3, 0, &[0.0; Impulse::WORDS]);
    }
}

pub fn not_finite(stage: &'static str, entity: EntityId) -> Fault {
    Fault::new(stage, Some(entity), "its pose or velocity is no longer finite")
}
