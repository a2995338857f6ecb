//! Kinematic bodies: they follow their velocities, and report what they touch on the way.

use super::body::{Body, Reader};
use super::budget::{Budget, TESTS_A_NEIGHBOUR};
use super::index::{self, BodyIndex};
use super::object::CollisionObject;
use super::outcome::Outcome;

use crate::entity::EntityId;
use crate::error::Fault;
use crate::geometry::{Aabb, MovingSolid, Separation, Solid};
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, Contact};
use crate::physics::obstacles::{Obstacles, coasted};
use crate::store::{Location, Store};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::ControlFlow;

pub fn outcome(store: &Store, location: Location, body: &Body) -> Outcome {
    let [linear, angular] = index::velocities(store, location);
    let (path, rotation) = coasted((Vec3::ZERO, body.rotation), linear, body.angular);
    Outcome { position: body.object.position().moved(path), rotation, linear, angular }
}

/// Their contacts with statics, fixed bodies and each other: where the tick leaves them, or else
/// where they first touched on the way.
pub fn contacts(
    store: &Store,
    reader: &Reader,
    body_index: &BodyIndex,
    obstacles: &mut Obstacles,
) -> Result<Vec<Contact>, Fault> {
    if !body_index.kinematic.is_empty() {
        obstacles.refresh_bodies(store);
    }
    let budget = Budget::for_bodies(body_index.kinematic.len());
    let of_body = |mut found: Vec<Contact>, &(id, location): &(EntityId, Location)| {
        if budget.is_exceeded() {
            return found;
        }
        let body = reader.body(location);
        let (own_way, origin) =
            (way(store, location, &body, &body.object), body.object.solid.center);
        let Aabb { center, half } = own_way.bounds().grown(CONTACT_DISTANCE);
        let (mut neighbours, mut tests) = (0, 0);
        let _ = obstacles.search(&Aabb::new(origin + center, half), body.object.filter, |other| {
            let other_way = match index::find(&body_index.kinematic, other.id) {
                Some(_) if other.id <= id => None,
                Some(place) => {
                    let (_, location) = body_index.kinematic[place];
                    Some(way(store, location, &reader.body(location), &body.object))
                }
                None => Some(MovingSolid::straight(
                    Solid {
                        center: (other.solid.center - origin) - body.object.remainder,
                        ..other.solid
                    },
                    Vec3::ZERO,
                )),
            };
            if let Some(other_way) = other_way {
                neighbours += 1;
                if let Some(contact) =
                    contact([id, other.id], origin, [&own_way, &other_way], &mut tests)
                {
                    memory::push_or_fail_tick(&mut found, contact);
                }
            }
            ControlFlow::Continue(())
        });
        budget.spend(neighbours + tests / TESTS_A_NEIGHBOUR);
        found
    };
    let bodies = body_index.kinematic.par_iter().with_min_len(256);
    let found: Vec<_> = bodies.fold(Vec::new, of_body).collect();
    budget.check("kinematic contacts")?;
    memory::or_fail_tick(memory::claim(found.iter().map(|it| size_of_val(&**it)).sum()));
    Ok(found.concat())
}

/// Through this tick, measured from where `origin` starts.
fn way(store: &Store, location: Location, body: &Body, origin: &CollisionObject) -> MovingSolid {
    let outcome = outcome(store, location, body);
    let end = outcome.applied_to(body).object;
    let way = MovingSolid::straight(
        Solid { center: origin.offset_to(&end), ..end.solid },
        body.object.offset_to(&end),
    );
    if body.turns { way.turning(body.rotation, outcome.rotation) } else { way }
}

fn contact(
    ids: [EntityId; 2],
    origin: Vec3,
    [a, b]: [&MovingSolid; 2],
    tests: &mut usize,
) -> Option<Contact> {
    let standing = Contact::of(ids, origin, &a.end, &b.end, Separation::of(&a.end, &b.end));
    if standing.is_some()
        || a.travel() + b.travel() == 0.0
        || Contact::exists(&a.at(0.0), &b.at(0.0))
    {
        return standing.filter(Contact::is_finite);
    }
    Contact::first_on_the_way(ids, origin, a, b, tests).map(|(_, contact)| contact)
}
