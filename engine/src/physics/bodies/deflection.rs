//! Bodies that were struck off the paths that their manifolds were found for.
//!
//! Such a body is swept along the way that it really took. Where it would run into something, both
//! wait there for the next tick, with their velocities, and collide then.

use super::active_set::ActiveSet;
use super::body::{Body, Reader};
use super::crowd::stop_if;
use super::immovables::Immovables;
use super::object::CollisionObject;
use super::pairs::Pairs;
use super::solver::{Solved, Solver};
use super::track::{Track, Tracked};
use crate::geometry::Approach;
use crate::memory;
use crate::space::{Bvh, Proxy};
use rayon::prelude::*;

/// A body that waits may be run into in its turn. This many rounds follow that.
const ROUNDS_MAX: usize = 8;
/// How deep two may get before they wait, as a share of the thinner one's inner radius,
const DEPTH_SHARE: f32 = 0.1;
/// and if either has corners, because their turning is left out.
const TURNING_DEPTH_SHARE: f32 = 0.5;
const CAST_STEPS_MAX: usize = 12;
/// Bounds the work for a body in a heap.
const NEIGHBOURS_MAX: usize = 256;
pub struct Deflections<'a> {
    pub active: &'a ActiveSet,
    pub reader: &'a Reader<'a>,
    pub pairs: &'a Pairs,
    pub immovables: Immovables<'a>,
}

/// The tracks of the awake bodies.
pub struct Tracks<'a> {
    solver: &'a Solver,
    bodies: &'a [Body],
    /// By ascending place, those that differ from the solver's: each has waited.
    stopped: Vec<(usize, Track)>,
    /// The pairs with a sensor that deflected bodies came near.
    pub sensed: Vec<[CollisionObject; 2]>,
}

#[derive(Default)]
struct Found {
    /// The place of a body that must wait, and from when.
    waits: Vec<(usize, f32)>,
    sensed: Vec<[CollisionObject; 2]>,
}

impl<'a> Deflections<'a> {
    /// `due` are the places of the deflected bodies, in ascending order.
    pub fn follow(&self, solver: &'a Solver, mut due: Vec<usize>) -> Tracks<'a> {
        let (objects, bodies) = (&self.active.objects, &self.active.bodies);
        let mut tracks = Tracks { solver, bodies, stopped: Vec::new(), sensed: Vec::new() };
        if due.is_empty() {
            return tracks;
        }
        // The tree of pairs has the others where they went.
        let is_elsewhere =
            |it: &usize| due.binary_search(it).is_ok() || !self.pairs.holds_path(*it);
        let elsewhere = Vec::from_iter((0..objects.len()).filter(is_elsewhere));
        memory::or_fail_tick(memory::claim(elsewhere.len() * Bvh::ITEM_BYTES));
        let tree = Bvh::new(elsewhere.iter().map(|it| proxy(tracks.of(&objects[*it]))));
        for _ in 0..ROUNDS_MAX {
            let sweep =
                |it: &usize| self.sweep(tracks.of(&objects[*it]), &tracks, (&tree, &elsewhere));
            let found: Vec<Found> = due.par_iter().map(sweep).collect();
            due = tracks.stop(found, objects);
        }
        tracks
    }

    fn sweep(&self, body: Tracked, tracks: &Tracks, (tree, places): (&Bvh, &[usize])) -> Found {
        let (mut found, mut seen) = (Found::default(), 0);
        let (objects, wanted, filter) = (&self.active.objects, proxy(body), body.object.filter);
        let mut meet = |other: &CollisionObject| {
            if other.id != body.object.id
                && self.active.joints.let_collide(body.object.id, other.id)
            {
                found.add(body, tracks.of(other));
            }
            seen += 1;
            stop_if(seen >= NEIGHBOURS_MAX)
        };
        let _ = self.immovables.search(&body.reach(), filter, &mut meet);
        let _ = self.active.search_sleepers(&wanted, self.reader, &mut meet);
        let _ = self.pairs.tree().search_bounded(&wanted, |place| meet(&objects[place]));
        let _ = tree.search_bounded(&wanted, |item| meet(&objects[places[item]]));
        memory::or_fail_tick(memory::claim(
            size_of_val(&*found.waits) + 2 * size_of_val(&*found.sensed),
        ));
        found
    }
}

impl Found {
    fn add(&mut self, body: Tracked, other: Tracked) {
        let [a, b] = [body.object, other.object];
        if !a.filter.pushes(b.filter) {
            return self.sensed.push([*a, *b]);
        }
        let shapes = [a.solid.shape, b.solid.shape];
        let is_round =
            shapes.iter().all(|it| it.turning_radius() == 0.0) || a.swing + b.swing == 0.0;
        let depth = shapes[0].inner_radius().min(shapes[1].inner_radius())
            * if is_round { DEPTH_SHARE } else { TURNING_DEPTH_SHARE };
        let approach =
            Approach { gap_aimed: -depth, gap_enough: -0.9 * depth, steps_max: CAST_STEPS_MAX };
        // Two that start so deep have a manifold.
        if let Some((time, _)) = body.meeting(&other, approach).filter(|(time, _)| *time > 0.0) {
            self.waits
                .extend([a, b].into_iter().filter_map(|it| Some((it.motion_type.place()?, time))));
        }
    }
}

impl Tracks<'_> {
    pub fn of<'a>(&self, object: &'a CollisionObject) -> Tracked<'a> {
        let track = match object.motion_type.place() {
            Some(place) => {
                self.stopped(place).unwrap_or_else(|| Track::of(object, &self.solved(place)))
            }
            None => Track::straight(object.path),
        };
        Tracked { object, track }
    }

    /// The places of the bodies that wait, with what is left of their ticks.
    pub fn waiting(&self) -> impl Iterator<Item = (usize, Solved)> {
        self.stopped
            .iter()
            .map(|&(place, track)| (place, Solved { path: track.end, ..self.solved(place) }))
    }

    fn solved(&self, place: usize) -> Solved {
        self.solver.solved(place, &self.bodies[place])
    }

    #[inline]
    fn stopped(&self, place: usize) -> Option<Track> {
        Some(self.stopped[self.stopped.binary_search_by_key(&place, |it| it.0).ok()?].1)
    }

    /// Returns the places of the bodies that now end elsewhere.
    fn stop(&mut self, found: Vec<Found>, objects: &[CollisionObject]) -> Vec<usize> {
        let mut waits = Vec::new();
        for mut found in found {
            waits.append(&mut found.waits);
            self.sensed.append(&mut found.sensed);
        }

        waits.retain(|(place, _)| !self.solved(*place).has_joints());
        waits.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        waits.dedup_by_key(|(place, _)| *place);
        let changed = waits.into_iter().filter_map(|(place, time)| {
            let track = self.of(&objects[place]).track;
            (track.at(time) != track.end).then(|| (place, track.stopped_at(time)))
        });
        let changed: Vec<_> = changed.collect();
        let places = changed.iter().map(|(place, _)| *place).collect();
        self.stopped.splice(..0, changed);
        self.stopped.sort_by_key(|(place, _)| *place);
        self.stopped.dedup_by_key(|(place, _)| *place);
        places
    }
}

fn proxy(body: Tracked) -> Proxy {
    Proxy::new(body.reach(), body.object.filter)
}
