//! Sleeping islands, and what wakes them.
//!
//! Nothing tells physics of an edit. Instead an island keeps a fingerprint of its bodies and of the
//! still immovables round them, which is taken again only when some column has been written.

use super::body::{Body, Reader};
use super::budget::Budget;
use super::crowd::stop_if;
use super::immovables::Immovables;
use super::index::{self, BodyIndex};
use super::joints::JointIndex;
use super::manifold::Manifold;
use super::narrow::{self, Pair};
use super::object::{CollisionObject, MARGIN};
use crate::components::BodyKind;
use crate::entity::EntityId;
use crate::geometry::Aabb;
use crate::random::Random;
use crate::space::{Bvh, Proxy};
use crate::store::{Location, Store};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::ControlFlow;

/// Bodies in one unit of parallel work.
const BODIES_PER_JOB: usize = 256;
/// A body beside more still colliders than this stays awake.
const WATCHED_MAX: usize = 1024;

/// Bodies that fell asleep together.
#[derive(Clone, Default)]
pub struct Island {
    /// The bits of their ids.
    pub members: Vec<u64>,
    /// The sum of their [`fingerprint`]s.
    pub fingerprint: u64,
    /// Still listed as contacts, and what the island starts from when it wakes.
    pub manifolds: Vec<Manifold>,
}

impl Island {
    pub fn is_undisturbed(
        &self,
        store: &Store,
        reader: &Reader,
        immovables: Immovables,
        joints: &JointIndex,
    ) -> bool {
        let of_member = |&bits: &u64| {
            let location = store.locate(EntityId::from_bits(bits)?)?;
            (reader.kind(location)? == BodyKind::Dynamic).then_some(())?;
            fingerprint(&reader.body(location), immovables, joints)
        };
        let members = self.members.par_iter().with_min_len(BODIES_PER_JOB);
        members.map(of_member).try_reduce(|| 0, |a, b| Some(a.wrapping_add(b)))
            == Some(self.fingerprint)
    }
}

/// Of all that could move a body at rest. `None` if too much is near it to keep watch on.
pub fn fingerprint(body: &Body, immovables: Immovables, joints: &JointIndex) -> Option<u64> {
    let (object, region) = (&body.object, watched(&body.object));
    let mut sum = object_fingerprint(object);
    let vectors = [body.linear, body.angular, body.acceleration].map(|it| it.to_array());
    let flags = [body.turns, body.has_impulse].map(f32::from);
    sum = mixed(sum, vectors.as_flattened().iter().chain(&flags).chain([&body.mass]));

    if body.torque != Vec3::ZERO {
        sum = mixed(sum, &body.torque.to_array());
    }

    let mut seen = 0;
    let mut add = |immovable: &CollisionObject| {
        sum = sum.wrapping_add(
            Random::keyed(&[object.id.to_bits(), object_fingerprint(immovable)]).bits(),
        );
        seen += 1;
        stop_if(seen == WATCHED_MAX)
    };
    immovables.search_fixed(&region, object.filter, &mut add).continue_value()?;
    immovables.parked.search(&region, object.filter, &mut add).continue_value()?;
    Some(match joints.fingerprint(object.id) {
        0 => sum,
        // A joint feels a turn that the shape may not show.
        print => mixed(sum.wrapping_add(print), &body.rotation.to_array()),
    })
}

fn watched(object: &CollisionObject) -> Aabb {
    object.solid.bounds().grown(MARGIN)
}

fn object_fingerprint(
    CollisionObject { id, solid, filter, friction, restitution, .. }: &CollisionObject,
) -> u64 {
    // Saves hold fingerprints from when the default mask was 0xffff, and their bodies sleep on.
    let mask = if filter.mask == u32::MAX { 0xffff } else { filter.mask };
    let layers = u64::from(filter.layer) << 32 | u64::from(mask);
    let print = Random::keyed(&[id.to_bits(), layers, filter.is_sensor.into()]).bits();
    let print = mixed(print, solid.center.to_array().iter().chain([friction, restitution]));
    mixed(print, &solid.shape.numbers())
}

/// The two zeros count as one.
fn mixed<'a>(print: u64, numbers: impl IntoIterator<Item = &'a f32>) -> u64 {
    let word = |number: &f32| u64::from((number + 0.0).to_bits());
    numbers.into_iter().fold(print, |print, it| Random::keyed(&[print ^ word(it)]).bits())
}

/// Which dynamic bodies sleep, and where. A cache of the islands and the index.
#[derive(Default)]
pub struct Sleepers {
    /// For each of the index's dynamic bodies.
    island_of: Vec<Option<u32>>,
    /// Each sleeper's location and island, by slot.
    sleepers: Vec<(Location, u32)>,
    /// What the tree was built from.
    items: Vec<Proxy>,
    pub tree: Bvh,
}

impl Sleepers {
    pub fn refresh(&mut self, islands: &[Island], body_index: &BodyIndex, reader: &Reader) {
        self.island_of.clear();
        self.island_of.resize(body_index.dynamic.len(), None);
        for (index, island) in (0..).zip(islands) {
            let members = island.members.iter().filter_map(|bits| EntityId::from_bits(*bits));
            let places = members.filter_map(|id| index::find(&body_index.dynamic, id));
            places.for_each(|place| self.island_of[place] = Some(index));
        }
        let bodies = body_index.dynamic.iter().zip(&self.island_of);
        self.sleepers = bodies.filter_map(|((_, it), island)| Some((*it, (*island)?))).collect();

        let items = self.sleepers.par_iter().with_min_len(BODIES_PER_JOB).map(|&(location, _)| {
            let object = reader.body(location).in_motion(0);
            Proxy::new(Aabb::enclosing([object.wide_reach(), watched(&object)]), object.filter)
        });
        let items: Vec<_> = items.collect();
        if items != self.items {
            self.tree.rebuild(&items);
            self.items = items;
        }
    }

    /// The dynamic bodies that are in no island, or in one that `wakes`. By slot.
    pub fn list_awake(&self, body_index: &BodyIndex, wakes: &[bool], awake: &mut Vec<Location>) {
        awake.clear();
        if self.sleepers.len() == body_index.dynamic.len() && !wakes.contains(&true) {
            return;
        }
        let bodies = body_index.dynamic.iter().zip(&self.island_of);
        let bodies = bodies.filter(|(_, island)| island.is_none_or(|it| wakes[it as usize]));
        awake.extend(bodies.map(|((_, location), _)| location));
    }

    /// Visits those that meet `wanted`, and whose islands `wakes` does not have.
    pub fn search(
        &self,
        wanted: &Proxy,
        reader: &Reader,
        wakes: &[bool],
        mut visit: impl FnMut(&CollisionObject) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.tree.search_bounded(wanted, |place| match self.sleepers[place] {
            (_, island) if wakes[island as usize] => ControlFlow::Continue(()),
            (location, _) => visit(&reader.body(location).object),
        })
    }

    /// The islands, other than those that `wakes` has, that one of `objects` has a manifold with.
    pub fn touched_by(
        &self,
        objects: &[CollisionObject],
        reader: &Reader,
        wakes: &[bool],
    ) -> Vec<u32> {
        if wakes.iter().all(|wakes| *wakes) {
            return Vec::new();
        }
        let budget = Budget::for_bodies(self.island_of.len() + objects.len());
        let jobs = objects.par_chunks(BODIES_PER_JOB);
        let touched =
            jobs.flat_map_iter(|it| self.touched_by_few(it, reader, wakes, &budget)).collect();
        // Awake, they are a crowd like any other, and its work is bounded.
        if budget.is_exceeded() { (0..wakes.len() as u32).collect() } else { touched }
    }

    fn touched_by_few(
        &self,
        objects: &[CollisionObject],
        reader: &Reader,
        wakes: &[bool],
        budget: &Budget,
    ) -> Vec<u32> {
        let mut near = Vec::new();
        for object in objects.iter().take_while(|_| !budget.is_exceeded()) {
            let mut seen = 0;
            let _ = self.tree.search(&Proxy::new(object.reach(), object.filter), |place| {
                let (location, island) = self.sleepers[place];
                let sleeper = (!wakes[island as usize]).then(|| reader.body(location).object);
                near.extend(sleeper.map(|it| (object, it, island)));
                seen += 1;
                ControlFlow::Continue(())
            });
            budget.spend(seen);
        }
        let pairs: Vec<Pair> = near.iter().map(|(object, sleeper, _)| [sleeper, *object]).collect();
        narrow::Meetings::of(&pairs).places().map(|pair| near[pair].2).collect()
    }
}
