//! What pushes dynamic bodies and is never pushed back: statics, fixed and kinematic bodies, and
//! movers.

use super::budget::Budget;
use super::crowd::Crowd;
use super::object::{CollisionObject, MotionType};
use crate::geometry::{Aabb, Filter};
use crate::physics::obstacles::ObstacleSet;
use crate::space::{Bvh, Proxy};
use glam::Vec3;
use std::ops::ControlFlow;

#[derive(Clone, Copy)]
pub struct Immovables<'a> {
    pub statics: &'a ObstacleSet,
    /// Fixed bodies, and kinematic ones without a velocity.
    pub fixed: &'a ImmovableSet,
    /// Movers at rest.
    pub parked: &'a ImmovableSet,
    /// The other kinematic bodies and movers.
    pub moving: &'a ImmovableSet,
}

impl Immovables<'_> {
    /// Visits all of them, until `visit` breaks.
    pub fn search(
        &self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&CollisionObject) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.search_fixed(region, filter, &mut visit)?;
        [self.parked, self.moving].iter().try_for_each(|set| set.search(region, filter, &mut visit))
    }

    /// Visits those that only an edit can move. None of them is ever left out.
    #[inline]
    pub fn search_fixed(
        &self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&CollisionObject) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.statics.search(region, filter, |obstacle| visit(&CollisionObject::still(obstacle)))?;
        self.fixed.search(region, filter, visit)
    }
}

/// An immovable with its velocities, in the world's frame.
#[derive(Clone, Copy)]
pub struct KinematicObject {
    pub object: CollisionObject,
    pub linear: Vec3,
    pub angular: Vec3,
}

#[derive(Default)]
pub struct ImmovableSet {
    objects: Vec<CollisionObject>,
    tree: Bvh,
}

impl ImmovableSet {
    pub fn of_moving(immovables: &[KinematicObject]) -> Self {
        let object = |(place, it): (u32, &KinematicObject)| {
            it.object.moving(MotionType::Kinematic(place), it.linear, it.angular)
        };
        let mut set = Self::default();
        set.replace((0..).zip(immovables).map(object).collect());
        set
    }

    /// `objects` are in an order that rows have no part in.
    pub fn replace(&mut self, objects: Vec<CollisionObject>) {
        if objects != self.objects {
            self.tree = Bvh::new(objects.iter().map(|it| Proxy::new(it.reach(), it.filter)));
        }
        // Even when they are equal, a zero may have changed its sign.
        self.objects = objects;
    }

    pub fn objects(&self) -> &[CollisionObject] {
        &self.objects
    }

    #[inline]
    pub fn search(
        &self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&CollisionObject) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.tree.search(&Proxy::new(*region, filter), |place| visit(&self.objects[place]))
    }

    /// Adds those that `body` keeps to `kept`, and returns at least how many it left out.
    #[inline]
    pub fn choose(
        &self,
        body: &CollisionObject,
        budget: &Budget,
        kept: &mut Vec<CollisionObject>,
    ) -> u64 {
        if self.objects.is_empty() {
            return 0;
        }
        let mut places = Vec::new();
        let crowd = Crowd { tree: &self.tree, objects: &self.objects, budget };
        let dropped = crowd.choose(body, &Proxy::new(body.reach(), body.filter), &mut places);
        kept.extend(places.iter().map(|&place| self.objects[place as usize]));
        dropped
    }
}
