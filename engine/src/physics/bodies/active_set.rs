//! Who takes part in a tick: the awake bodies, and the immovables. Nothing here is state.

use super::body::{Body, Reader};
use super::immovables::{ImmovableSet, Immovables, KinematicObject};
use super::index::BodyIndex;
use super::joints::{JointIndex, joint_stamp};
use super::kinematic;
use super::object::{CollisionObject, MARGIN};
use super::outcome::{Outcome, not_finite};
use super::sleep::{Island, Sleepers};
use crate::components::Physics;
use crate::error::Fault;
use crate::memory::{self, HighWaterMark};
use crate::physics::movers::KinematicMover;
use crate::physics::obstacles::{Obstacle, ObstacleSet, collider_stamp, has_bodies, is_static};
use crate::space::{Bvh, Proxy};
use crate::store::{Location, Stamp, Store};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::ControlFlow;

/// Metres, or radians, a second. Drag slows a mover for ever, so below this it counts as parked.
const PARKED_SPEED_MAX: f32 = 1e-5;
const BODIES_PER_JOB_MIN: usize = 256;
/// With its entries in the index and among the sleepers.
const BUFFER_BYTES_A_BODY: usize = size_of::<Body>() + size_of::<CollisionObject>() + 64;

/// Finds the colliding movers whose paths overlap an item of a tree, by ascending slot.
pub type FindMovers<'a> = &'a (dyn Fn(&Bvh) -> Vec<KinematicMover> + Sync);

#[derive(Default)]
pub struct ActiveSet {
    pub index: BodyIndex,
    pub joints: JointIndex,
    /// Whether a body, a joint or a static may have changed since the last tick.
    pub is_edited: bool,
    /// For each island, whether it wakes.
    pub wakes: Vec<bool>,
    /// The awake dynamic bodies, by slot. So are the next two.
    pub awake: Vec<Location>,
    pub bodies: Vec<Body>,
    pub objects: Vec<CollisionObject>,
    /// The kinematic bodies that move, and then the movers that do.
    pub driven: Vec<KinematicObject>,
    /// Of those kinematic bodies.
    pub driven_outcomes: Vec<Outcome>,
    moving: ImmovableSet,
    parked: ImmovableSet,
    sleepers: Sleepers,
    /// What the index was made from, and the joints and the gravity that their index was made with.
    listed: Option<Stamp>,
    joints_listed: Option<(Stamp, Vec3)>,
    /// The gravity that `sleepers` was made with, if it still fits the index and the islands.
    sleepers_gravity: Option<Vec3>,
    /// The world as the last tick left it, in which every island was undisturbed.
    last_tick: Option<LastTick>,
    physics: Physics,
    buffers: HighWaterMark,
}

struct LastTick {
    stamps: [Stamp; 3],
    physics: Physics,
    parked: Vec<CollisionObject>,
}

impl ActiveSet {
    pub fn update(
        &mut self,
        store: &Store,
        reader: &Reader,
        islands: &[Island],
        statics: &ObstacleSet,
        movers: Option<FindMovers>,
        physics: Physics,
    ) -> Result<(), Fault> {
        let tables = store.tables().filter(|(_, table)| has_bodies(table));
        let bodies: usize = tables.map(|(_, table)| table.len()).sum();
        memory::or_fail_tick(self.buffers.raise_to(bodies * BUFFER_BYTES_A_BODY));
        self.physics = physics;
        self.refresh(store, reader, islands);
        self.wakes = vec![false; islands.len()];
        self.read_awake(reader);
        self.read_driven(store, reader)?;
        self.add_movers(movers);

        let is_unchanged =
            |last: &LastTick| last.physics == physics && last.parked == self.parked.objects();
        if self.is_edited || !self.last_tick.as_ref().is_some_and(is_unchanged) {
            let immovables = self.immovables(statics);
            let wakes = |it: &Island| {
                !physics.sleep || !it.is_undisturbed(store, reader, immovables, &self.joints)
            };
            self.wakes = islands.par_iter().map(wakes).collect();
            if self.wakes.contains(&true) {
                self.read_awake(reader);
            }
        }
        self.wake_touched(reader);
        Ok(())
    }

    pub fn immovables<'a>(&'a self, statics: &'a ObstacleSet) -> Immovables<'a> {
        Immovables { statics, fixed: &self.index.fixed, parked: &self.parked, moving: &self.moving }
    }

    /// Visits the bodies that sleep on and meet `wanted`, until `visit` breaks.
    pub fn search_sleepers(
        &self,
        wanted: &Proxy,
        reader: &Reader,
        visit: impl FnMut(&CollisionObject) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.sleepers.search(wanted, reader, &self.wakes, visit)
    }

    /// After the commit, whose own writes are no edit.
    pub fn close(&mut self, store: &Store, have_islands_changed: bool) {
        let stamps = stamps(store);
        self.listed = Some(stamps[0].clone());
        self.last_tick = Some(LastTick {
            stamps,
            physics: self.physics,
            parked: self.parked.objects().to_vec(),
        });
        self.sleepers_gravity.take_if(|_| have_islands_changed);
    }

    fn refresh(&mut self, store: &Store, reader: &Reader, islands: &[Island]) {
        let stamps = stamps(store);
        self.is_edited = self.last_tick.as_ref().is_none_or(|last| last.stamps != stamps);
        let [bodies, _, joints] = stamps;
        if self.listed.as_ref() != Some(&bodies) {
            self.index.refresh(store, reader);
            (self.listed, self.joints_listed, self.sleepers_gravity) = (Some(bodies), None, None);
        }
        let joints = (joints, self.physics.gravity);
        if self.joints_listed.as_ref() != Some(&joints) {
            self.joints.refresh(store, reader);
            self.joints_listed = Some(joints);
        }
        if self.sleepers_gravity.replace(self.physics.gravity) != Some(self.physics.gravity) {
            self.sleepers.refresh(islands, &self.index, reader);
        }
    }

    fn read_awake(&mut self, reader: &Reader) {
        self.sleepers.list_awake(&self.index, &self.wakes, &mut self.awake);
        let awake = self.awake.par_iter().enumerate().with_min_len(BODIES_PER_JOB_MIN);
        let read = awake.map(|(place, location)| {
            let body = reader.body(*location);
            (body, body.in_motion(place))
        });
        read.unzip_into_vecs(&mut self.bodies, &mut self.objects);
    }

    fn read_driven(&mut self, store: &Store, reader: &Reader) -> Result<(), Fault> {
        let driven = self.index.driven.par_iter().with_min_len(BODIES_PER_JOB_MIN);
        let read = driven.map(|&location| {
            let body = reader.body(location);
            (body.driven(), kinematic::outcome(store, location, &body))
        });
        read.unzip_into_vecs(&mut self.driven, &mut self.driven_outcomes);
        match self.driven_outcomes.iter().position(|outcome| !outcome.is_finite()) {
            Some(place) => Err(not_finite("body waking", self.driven[place].object.id)),
            None => Ok(()),
        }
    }

    fn add_movers(&mut self, find: Option<FindMovers>) {
        let mut movers = Vec::new();
        if let Some(find) = find {
            let reaches =
                self.objects.iter().map(|it| Proxy::new(it.reach().grown(MARGIN), it.filter));
            let trees = [&Bvh::new(reaches), &self.sleepers.tree];
            movers.extend(trees.into_iter().filter(|tree| !tree.is_empty()).flat_map(find).map(
                |KinematicMover { id, solid, remainder, filter, linear, angular }| {
                    KinematicObject {
                        object: CollisionObject {
                            remainder,
                            ..CollisionObject::still(&Obstacle { id, solid, filter })
                        },
                        linear,
                        angular,
                    }
                },
            ));
            movers.sort_by_key(|mover| mover.object.id.slot());
            movers.dedup_by_key(|mover| mover.object.id);
        }
        let is_parked = |it: &KinematicObject| {
            it.linear.abs().max(it.angular.abs()).max_element() < PARKED_SPEED_MAX
        };
        self.parked.replace(movers.iter().filter(|it| is_parked(it)).map(|it| it.object).collect());
        self.driven.extend(movers.iter().filter(|it| !is_parked(it)));
        let has_targets = !self.index.dynamic.is_empty();
        self.moving = ImmovableSet::of_moving(if has_targets { &self.driven } else { &[] });
    }

    fn wake_touched(&mut self, reader: &Reader) {
        let touched = [&self.objects, self.moving.objects()]
            .map(|objects| self.sleepers.touched_by(objects, reader, &self.wakes))
            .concat();
        if !touched.is_empty() {
            touched.into_iter().for_each(|island| self.wakes[island as usize] = true);
            self.read_awake(reader);
        }
    }
}

/// Of the bodies, the statics and the joints.
fn stamps(store: &Store) -> [Stamp; 3] {
    [collider_stamp(store, has_bodies), collider_stamp(store, is_static), joint_stamp(store)]
}
