//! The colliders that nothing can push: statics, and fixed and kinematic bodies. They are indexed
//! once, and cost nothing more until one of them changes.

use super::copies::Tiling;
use super::drive::Drives;
use crate::components::{
    BodyKind, Bounds, Builtin, COLLIDING, Colliders, Force, Impulse, Motion, RigidBody, Transform,
    stored_pose, stored_velocities,
};
use crate::entity::EntityId;
use crate::geometry::{Aabb, AabbLanes, Filter, MovingSolid, Solid, Wrap};
use crate::lanes::{self, LaneBits, Lanes, Vec3Lanes, WordPack, splat};
use crate::memory;
use crate::space::{Bvh, Proxy};
use crate::store::{Stamp, Store, Table};
use crate::time::DT;
use glam::{Quat, Vec3};
use rayon::prelude::*;
use std::ops::ControlFlow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacle {
    pub id: EntityId,
    pub solid: Solid,
    pub filter: Filter,
}

#[derive(Default)]
pub struct Obstacles {
    /// Colliders with neither `Motion` nor `RigidBody`.
    pub statics: ObstacleSet,
    /// Fixed and kinematic bodies, where this tick will leave them. They share their tables with
    /// dynamic bodies, so they are looked at far more often than statics.
    fixed: ObstacleSet,
    kinematic: ObstacleSet,
    /// How movers see them repeated. Rigid bodies ignore the bounds.
    tiling: Tiling,
    /// What makes a collider a mover, and so no obstacle.
    pub drives: Drives,
}

impl Obstacles {
    pub fn set_bounds(&mut self, bounds: Option<Bounds>) {
        self.tiling = Tiling::new(bounds);
    }

    pub fn wrap(&self) -> &Wrap {
        &self.tiling.wrap
    }

    pub fn refresh_statics(&mut self, store: &Store) {
        let includes = |table: &Table| is_static(table) && self.drives.of(table).is_none();
        self.statics.refresh(store, includes, |table, row| Some(stored_pose(table, row)), false);
    }

    pub fn refresh_bodies(&mut self, store: &Store) {
        for (set, kind) in
            [(&mut self.fixed, BodyKind::Fixed), (&mut self.kinematic, BodyKind::Kinematic)]
        {
            let pose = |table: &Table, row| {
                (RigidBody::kind_at(&table[RigidBody::COLUMN], row) == kind).then(|| {
                    let [linear, angular] = stored_velocities(table, row);
                    coasted(stored_pose(table, row), linear, angular)
                })
            };
            set.refresh(store, has_bodies, pose, kind == BodyKind::Kinematic);
        }
    }

    pub fn len(&self) -> usize {
        self.sets().iter().map(|set| set.obstacles.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Visits those that `filter` meets and whose bounds overlap `region`, until `visit` breaks.
    /// Kinematic bodies come last.
    pub fn search<'a>(
        &'a self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&'a Obstacle) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.sets().into_iter().try_for_each(|set| set.search(region, filter, &mut visit))
    }

    /// What one collider has round it. `tests_left` bounds the work that it may do.
    pub fn round(&self, origin: Vec3, filter: Filter, tests_left: usize) -> Surroundings<'_> {
        Surroundings { obstacles: self, origin, filter, tests_left }
    }

    /// Those of the `wanted` lanes that may have an obstacle within `reach` of their point.
    #[inline]
    pub fn lanes_near(
        &self,
        points: Vec3Lanes,
        reach: Lanes,
        masks: &WordPack,
        wanted: LaneBits,
    ) -> LaneBits {
        let regions = AabbLanes::around_spheres(points, reach);
        let wrap = self.wrap().if_any();
        self.sets().into_iter().fold(0, |near, set| {
            let confirm = |item| set.may_reach(item, &regions, wrap);
            near | set.tree.lanes_near(&regions, masks, wrap, wanted & !near, confirm)
        })
    }

    #[inline]
    fn sets(&self) -> [&ObstacleSet; 3] {
        [&self.statics, &self.fixed, &self.kinematic]
    }
}

/// The obstacles as one collider sees them: from its own position, and round a wrapping world.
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
    pub is_kinematic: bool,
    motion: Option<&'a MovingSolid>,
}

impl Surroundings<'_> {
    pub fn has_moving_bodies(&self) -> bool {
        !self.obstacles.kinematic.motions.is_empty()
    }

    /// Visits those that may come within `margin` of a solid on its `way`.
    #[inline]
    pub fn look(&mut self, way: &MovingSolid, margin: f32, mut visit: impl FnMut(&Nearby)) {
        let Self { obstacles, origin, filter, .. } = *self;
        let Aabb { center, half } = way.bounds().grown(margin);
        let region = Aabb::new(origin + center, half);
        let centers = Aabb { center: region.center, half: way.path.abs() * 0.5 };
        let (wanted, wrap) = (Proxy::new(region, filter), obstacles.wrap().if_any());
        let _ = obstacles.sets().into_iter().try_for_each(|set| {
            set.tree.search_wrapping(&wanted, wrap, |item| {
                let Some(left) = self.tests_left.checked_sub(1) else {
                    return ControlFlow::Break(());
                };
                self.tests_left = left;
                let Obstacle { id, solid, filter: other } = set.obstacles[item];
                let mut visit_copy = |shift: Vec3| {
                    visit(&Nearby {
                        id,
                        solid: Solid { center: (solid.center - origin) + shift, ..solid },
                        pushes: filter.pushes(other),
                        is_kinematic: std::ptr::eq(set, &obstacles.kinematic),
                        motion: set.motions.get(item),
                    })
                };
                match wrap {
                    None => visit_copy(Vec3::ZERO),
                    Some(_) => {
                        let copies = obstacles.tiling.copies(set.bounds(item), &region, &centers);
                        let count = copies.map(visit_copy).count();
                        self.tests_left = left.saturating_sub(count.saturating_sub(1));
                    }
                }
                ControlFlow::Continue(())
            })
        });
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

/// Where one tick at these world-frame velocities takes a kinematic body.
pub fn coasted((position, rotation): (Vec3, Quat), linear: Vec3, angular: Vec3) -> (Vec3, Quat) {
    let turn = glam::DQuat::from_scaled_axis(angular.as_dvec3() * f64::from(DT));
    let turned = if angular == Vec3::ZERO {
        rotation
    } else {
        (turn * rotation.as_dquat()).normalize().as_quat()
    };
    (position + linear * DT, turned)
}

#[derive(Default)]
pub struct ObstacleSet {
    /// By ascending slot, so that searches meet them in an order that rows have no part in.
    obstacles: Vec<Obstacle>,
    /// The way of each through this tick. Empty if none of them moves.
    motions: Vec<MovingSolid>,
    tree: Bvh,
    source: Stamp,
}

impl ObstacleSet {
    /// Visits those that `filter` meets and whose bounds overlap `region`, until `visit` breaks.
    #[inline]
    pub fn search<'a>(
        &'a self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&'a Obstacle) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.tree.search(&Proxy::new(*region, filter), |item| visit(&self.obstacles[item]))
    }

    /// Round all that an item passes through.
    #[inline]
    fn bounds(&self, item: usize) -> Aabb {
        self.motions
            .get(item)
            .map_or_else(|| self.obstacles[item].solid.bounds(), MovingSolid::bounds)
    }

    /// Which of eight spheres, each given by its bounds, an item may touch.
    #[inline]
    fn may_reach(&self, item: usize, spheres: &AabbLanes, wrap: Option<&Wrap>) -> LaneBits {
        let solid = &self.obstacles[item].solid;
        let offsets = spheres.center - Vec3Lanes::splat(solid.center);
        let reach = spheres.half.x + splat(self.motions.get(item).map_or(0.0, MovingSolid::travel));
        let Some(wrap) = wrap else { return solid.shape.may_reach(offsets, reach) };
        // Where it is so long that two copies may be in reach, the nearest does not speak for both.
        let periods = Vec3::select(wrap.period.cmpgt(Vec3::ZERO), wrap.period, Vec3::INFINITY);
        let room = (0.5 * periods - solid.bounds().half).min_element();
        lanes::to_bits(reach.simd_ge(splat(room)))
            | solid.shape.may_reach(wrap.shortest_lanes(offsets), reach)
    }

    /// `pose` gives none for a row that is not an obstacle.
    fn refresh(
        &mut self,
        store: &Store,
        includes: impl Fn(&Table) -> bool,
        pose: impl Fn(&Table, usize) -> Option<(Vec3, Quat)> + Sync,
        may_move: bool,
    ) {
        let source = collider_stamp(store, &includes);
        if source == self.source {
            return;
        }
        self.source = source;
        let mut obstacles = Vec::new();
        for (_, table) in store.tables().filter(|(_, table)| includes(table)) {
            let Some(colliders) = Colliders::of(table) else { continue };
            memory::or_fail_tick(memory::claim(2 * table.len() * size_of::<Obstacle>()));
            obstacles.par_extend((0..table.len()).into_par_iter().with_min_len(4096).filter_map(
                |row| {
                    let (center, rotation) = pose(table, row)?;
                    let solid = colliders.solid(row, center, rotation);
                    Some(Obstacle { id: table.id(row), solid, filter: colliders.filter(row) })
                },
            ));
        }
        obstacles.par_sort_unstable_by_key(|it| it.id.slot());
        let motions = if may_move { motions(store, &obstacles) } else { Vec::new() };
        let is_same = obstacles == self.obstacles && motions == self.motions;
        // Even when they are equal, a zero may have changed its sign.
        (self.obstacles, self.motions) = (obstacles, motions);
        if !is_same {
            memory::or_fail_tick(memory::claim(self.obstacles.len() * Bvh::ITEM_BYTES));
            let items = self.obstacles.iter().enumerate();
            self.tree = Bvh::new(items.map(|(item, it)| Proxy::new(self.bounds(item), it.filter)));
        }
    }
}

/// From their stored poses to where the tick leaves them. Empty if none of them moves.
fn motions(store: &Store, bodies: &[Obstacle]) -> Vec<MovingSolid> {
    let motion = |body: &Obstacle| {
        let location = store.locate(body.id)?;
        let (table, row) = (store.table(location.table), location.row());
        let (start, [linear, angular]) = (stored_pose(table, row), stored_velocities(table, row));
        let moving = MovingSolid::straight(body.solid, linear * DT);
        let turns = Colliders::of(table)?.turns(row);
        Some(if turns {
            moving.turning(start.1, coasted(start, linear, angular).1)
        } else {
            moving
        })
    };
    memory::or_fail_tick(memory::claim(bodies.len() * size_of::<MovingSolid>()));
    let motions: Option<Vec<_>> = bodies.par_iter().with_min_len(4096).map(motion).collect();
    motions.filter(|all| all.iter().any(|it| it.travel() > 0.0)).unwrap_or_default()
}

pub fn is_static(table: &Table) -> bool {
    table.components().has_any(COLLIDING) && !table.has(Motion::ID) && !has_bodies(table)
}

pub fn has_bodies(table: &Table) -> bool {
    table.has(RigidBody::ID)
}

/// Of all that physics reads of the statics or the bodies in some tables.
pub fn collider_stamp(store: &Store, includes: impl Fn(&Table) -> bool) -> Stamp {
    let dynamics = [RigidBody::ID, Force::ID, Impulse::ID].map(|it| it.column(0));
    let columns = [Transform::POSITION, Transform::ROTATION].into_iter().chain(dynamics);
    let tables = store.tables().filter(|(_, table)| includes(table)).map(|(id, _)| id);
    Stamp::new(store, tables, &Vec::from_iter(columns.chain(Colliders::columns())))
}
