//! The colliders that nothing can push: statics, and fixed and kinematic bodies. They are indexed
//! once, and cost nothing more until one of them changes.

use super::contacts::Contact;
use super::copies::Tiling;
use super::drive::Drives;
use crate::components::{
    BodyKind, Builtin, COLLIDING, Colliders, Force, Impulse, Motion, RigidBody, Transform,
    stored_pose, stored_velocities,
};
use crate::entity::EntityId;
use crate::geometry::{Aabb, AabbLanes, Filter, MovingSolid, Separation, Solid, Wrap};
use crate::lanes::{self, LaneBits, Lanes, Vec3Lanes, WordPack, splat};
use crate::memory;
use crate::space::{Bvh, Proxy};
use crate::store::{ColumnKey, Stamp, Store, Table};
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
    /// Colliders that are neither movers nor bodies.
    pub statics: ObstacleSet,
    /// Fixed and kinematic bodies, where this tick will leave them. They share their tables with
    /// dynamic bodies, so they are looked at far more often than statics.
    fixed: ObstacleSet,
    pub kinematic: ObstacleSet,
    /// How movers see them repeated. Rigid bodies ignore the bounds.
    pub tiling: Tiling,
    /// What makes a collider a mover, and so no obstacle.
    pub drives: Drives,
}

#[derive(PartialEq)]
pub struct UnmovingSource([Stamp; 2], Tiling);

impl Obstacles {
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

    /// The static or the fixed body with this id.
    pub fn unmoving(&self, id: EntityId) -> Option<&Obstacle> {
        [&self.statics, &self.fixed].into_iter().find_map(|ObstacleSet { obstacles, .. }| {
            let place = obstacles.binary_search_by_key(&id.slot(), |it| it.id.slot()).ok()?;
            Some(&obstacles[place]).filter(|it| it.id == id)
        })
    }

    /// It is the same for as long as [`Self::unmoving`] and [`Self::contact`] give the same.
    pub fn unmoving_source(&self) -> UnmovingSource {
        UnmovingSource([self.statics.source.clone(), self.fixed.source.clone()], self.tiling)
    }

    /// The deepest that the smaller of two has with any copy of the larger.
    pub fn contact(&self, a: &Obstacle, b: &Obstacle) -> Option<Contact> {
        a.filter.meets(b.filter).then_some(())?;
        let is_smaller = a.solid.shape.outer_radius() <= b.solid.shape.outer_radius();
        let (small, large) = if is_smaller { (a, b) } else { (b, a) };
        let origin = small.solid.center;
        let copies = self.tiling.copies_beside(large.solid.bounds(), small.solid.bounds());
        let first = Solid { center: Vec3::ZERO, ..small.solid };
        let contacts = copies.filter_map(|shift| {
            let second = Solid { center: (large.solid.center - origin) + shift, ..large.solid };
            Contact::of(
                [small.id, large.id],
                origin,
                &first,
                &second,
                Separation::of(&first, &second),
            )
        });
        contacts.max_by(|a, b| a.depth.total_cmp(&b.depth))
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
    pub fn sets(&self) -> [&ObstacleSet; 3] {
        [&self.statics, &self.fixed, &self.kinematic]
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

    /// It names the obstacles as items.
    #[inline]
    pub fn tree(&self) -> &Bvh {
        &self.tree
    }

    #[inline]
    pub fn obstacle(&self, item: usize) -> &Obstacle {
        &self.obstacles[item]
    }

    #[inline]
    pub fn motion(&self, item: usize) -> Option<&MovingSolid> {
        self.motions.get(item)
    }

    /// Round all that an item passes through.
    #[inline]
    pub fn bounds(&self, item: usize) -> Aabb {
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
        let room = (0.5 * wrap.period_or_infinity() - solid.bounds().half).min_element();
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

/// Whether a table's colliders have neither a `Motion` nor a `RigidBody`. [`Drives`] may yet move
/// them.
pub fn is_static(table: &Table) -> bool {
    table.components().has_any(COLLIDING) && !table.has(Motion::ID) && !has_bodies(table)
}

pub fn has_bodies(table: &Table) -> bool {
    table.has(RigidBody::ID)
}

/// Of all that physics reads of the statics or the bodies in some tables.
pub fn collider_stamp(store: &Store, includes: impl Fn(&Table) -> bool) -> Stamp {
    let dynamics = [RigidBody::ID, Force::ID, Impulse::ID].map(|it| it.column(0));
    let tables = store.tables().filter(|(_, table)| includes(table)).map(|(id, _)| id);
    Stamp::new(store, tables, &Vec::from_iter(collider_columns().chain(dynamics)))
}

/// Those that give a collider its pose, its size and its filter.
pub fn collider_columns() -> impl Iterator<Item = ColumnKey> {
    [Transform::POSITION, Transform::ROTATION].into_iter().chain(Colliders::columns())
}
