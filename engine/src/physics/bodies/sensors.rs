//! The sensors that bodies reach, or cross, in the course of a tick.

use super::deflection::Tracks;
use super::object::CollisionObject;
use super::track::Tracked;
use crate::geometry::{Approach, Separation};
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, Contact};
use rayon::prelude::*;

/// Near enough that two boxes are in contact, whose gap may be understated.
const APPROACH: Approach<f32> =
    Approach { gap_aimed: 0.0, gap_enough: 0.5 * CONTACT_DISTANCE, steps_max: 12 };

/// The contacts of those of `pairs` that were not in contact when the tick began, by their ids.
pub fn crossings(pairs: &[&[CollisionObject; 2]], tracks: &Tracks) -> Vec<Contact> {
    memory::or_fail_tick(memory::claim(2 * pairs.len() * size_of::<Contact>()));
    let found = pairs.par_iter().with_min_len(256).filter_map(|[a, b]| {
        let [a, b] = if a.id < b.id { [a, b] } else { [b, a] };
        crossing(tracks.of(a), tracks.of(b))
    });
    let mut contacts: Vec<Contact> = found.collect();
    contacts.par_sort_unstable_by_key(Contact::pair);
    contacts.dedup_by_key(|it| it.pair());
    contacts
}

fn crossing(a: Tracked, b: Tracked) -> Option<Contact> {
    let contact_at = |time| {
        let [first, second] = [a, b].map(|it| it.solid_at(time, a.object));
        let apart = Separation::of(&first, &second);
        Contact::of([a.object.id, b.object.id], a.object.solid.center, &first, &second, apart)
            .filter(Contact::is_finite)
    };
    contact_at(0.0).is_none().then(|| contact_at(a.meeting(&b, APPROACH)?.0))?
}
