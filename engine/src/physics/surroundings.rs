//! The obstacles as one collider sees them: from its own position, and round a wrapping world.

use super::obstacles::{Obstacle, ObstacleSet, Obstacles};
use crate::entity::EntityId;
use crate::geometry::{Aabb, Filter, MovingSolid, Solid};
use crate::space::Proxy;
use glam::Vec3;
use std::ops::ControlFlow;

pub struct Surroundings<'a> {
    obstacles: &'a Obstacles,
    /// All positions that are given and taken are offsets from here.
    pub origin: Vec3,
    pub filter: Filter,
    /// Once none are left, it sees nothing more.
    pub tests_left: usize,
}

/// An obstacle, or one of its copies in a wrapping world.
pub struct Nearby<'a> {
    pub id: EntityId,
    /// Where the tick leaves it.
    pub solid: Solid,
    /// Whether it and the collider that sees it are both solid.
    pub pushes: bool,
    motion: Option<&'a MovingSolid>,
}

impl<'a> Surroundings<'a> {
    pub fn new(obstacles: &'a Obstacles, origin: Vec3, filter: Filter, tests_left: usize) -> Self {
        Self { obstacles, origin, filter, tests_left }
    }

    pub fn has_moving_bodies(&self) -> bool {
        self.obstacles.kinematic.motion(0).is_some()
    }

    pub fn spend(&mut self, tests: usize) {
        self.tests_left = self.tests_left.saturating_sub(tests);
    }

    /// Visits those that may come within `margin` of a solid on its `way`. Each takes a test.
    #[inline]
    pub fn look(&mut self, way: &MovingSolid, margin: f32, mut visit: impl FnMut(&Nearby)) {
        let Aabb { center, half } = way.bounds().grown(margin);
        let region = Aabb::new(self.origin + center, half);
        let centers = Aabb { center: region.center, half: way.path.abs() * 0.5 };
        let (wanted, tiling) = (Proxy::new(region, self.filter), &self.obstacles.tiling);
        let wrap = tiling.wrap.if_any();
        for set in self.obstacles.sets() {
            let _ = set.tree().search_wrapping(&wanted, wrap, |item| {
                if self.tests_left == 0 {
                    return ControlFlow::Break(());
                }
                let mut visit_copy = |shift| visit(&self.nearby(set, item, shift));
                let copies = match wrap {
                    Some(_) => {
                        tiling.copies(set.bounds(item), &region, &centers).map(visit_copy).count()
                    }
                    None => {
                        visit_copy(Vec3::ZERO);
                        1
                    }
                };
                self.spend(copies.max(1));
                ControlFlow::Continue(())
            });
        }
    }

    #[inline]
    fn nearby(&self, set: &'a ObstacleSet, item: usize, shift: Vec3) -> Nearby<'a> {
        let &Obstacle { id, solid, filter } = set.obstacle(item);
        Nearby {
            id,
            solid: Solid { center: (solid.center - self.origin) + shift, ..solid },
            pushes: self.filter.pushes(filter),
            motion: set.motion(item),
        }
    }
}

impl Nearby<'_> {
    pub fn moving(&self) -> MovingSolid {
        let still = MovingSolid::straight(self.solid, Vec3::ZERO);
        self.motion.map_or(still, |it| it.ending_at(self.solid.center))
    }

    /// The most that any point of it moves in this tick.
    #[inline]
    pub fn travel(&self) -> f32 {
        self.motion.map_or(0.0, MovingSolid::travel)
    }
}
