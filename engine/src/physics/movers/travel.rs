//! Takes one mover along its course, past the obstacles, and says which of them it touched.

use super::boundary::Boundary;
use super::course::{Arrival, Course, SLOW_TRAVEL_MAX};
use super::planes;
use super::slide::SlidingMover;
use crate::geometry::{MovingSolid, Separation, Solid};
use crate::physics::contacts::{CONTACT_DISTANCE, Contact, ContactBudget, keep_deepest};
use crate::physics::obstacles::Obstacles;
use crate::physics::remainders::FinePosition;
use crate::physics::surroundings::{Nearby, Surroundings};
use glam::Vec3;
use smallvec::SmallVec;

/// The parts that a fast turn is cut into. So many follow a quarter turn of a plank that is twenty
/// times as long as it is thick.
const TURN_PARTS_MAX: f32 = 64.0;
/// How often a mover is pushed by a kinematic body and slides on from there, in one tick.
const PUSHES_MAX: usize = 4;

/// All that is in the way of movers, besides each other.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    pub obstacles: &'a Obstacles,
    pub boundary: Boundary,
    pub budget: &'a ContactBudget,
}

impl Terrain<'_> {
    /// For a mover that is near no obstacle.
    pub fn unobstructed(&self, course: &Course) -> Arrival {
        let (start, [from, to]) = (course.start, self.within_walls(course));
        let (end, path) = match course.is_idle {
            true => (start, Vec3::ZERO),
            false => (self.boundary.hold(start.moved(course.moving.path)), to - from),
        };
        Arrival { end, path, velocity: course.velocity, is_embedded: false }
    }

    /// Adds the mover's contacts with obstacles to `contacts`, if they are wanted.
    pub fn travel(&self, course: &Course, contacts: Option<&mut Vec<Contact>>) -> Arrival {
        let (origin, tests) = (course.start.rounded, self.budget.tests_left());
        let surroundings = Surroundings::new(self.obstacles, origin, course.filter, tests);
        let mover = SlidingMover {
            surroundings,
            boundary: &self.boundary,
            solid: course.moving.end,
            velocity: course.velocity,
        };
        let mut journey = Journey { course, mover, legs: SmallVec::new() };
        let mut arrival = self.unobstructed(course);
        if !course.is_idle {
            let [start, aim] = self.within_walls(course);
            journey.go(aim);
            let SlidingMover { solid, velocity, .. } = journey.mover;
            let end = FinePosition::sum(origin, solid.center);
            if solid.center != aim && end.rounded.is_finite() {
                (arrival.end, arrival.path) = (self.boundary.hold(end), solid.center - start);
            }
            arrival.velocity = velocity;
        }
        if let Some(contacts) = contacts {
            let before = contacts.len();
            arrival.is_embedded = journey.report(arrival.end, contacts) && !course.is_idle;
            self.budget.spend_contacts(contacts.len() - before);
        }
        self.budget.spend_tests(tests - journey.mover.surroundings.tests_left);
        arrival
    }

    /// Where a course starts and ends, as far as walls and flat axes allow.
    #[inline]
    fn within_walls(&self, Course { start, moving, .. }: &Course) -> [Vec3; 2] {
        let within = |offset| self.boundary.within_walls(start.rounded, offset);
        [within(start.remainder), within(moving.end.center)]
    }
}

struct Journey<'a> {
    course: &'a Course,
    mover: SlidingMover<'a>,
    /// The way that it took.
    legs: SmallVec<[MovingSolid; 4]>,
}

impl Journey<'_> {
    /// Slow obstacles are met where the tick leaves them. A fast one is swept, and keeps the mover
    /// on the side that the two met on.
    fn go(&mut self, mut aim: Vec3) {
        let mut velocity = self.course.velocity;
        for _ in 0..PUSHES_MAX {
            self.mover.velocity = velocity;
            self.slide(aim);
            let Some(Separation { gap, normal }) = self.first_push() else { return };
            aim = self.mover.solid.center + normal * gap;
            velocity = planes::along(self.mover.velocity, normal);
        }
    }

    /// From the start, past the slow obstacles. A fast turn is made a little at a time, and the
    /// mover is pushed out of whatever each part turns it into.
    fn slide(&mut self, aim: Vec3) {
        let Self { course, mover, legs } = self;
        let (start, is_slow) = (course.start.remainder, |it: &Nearby| !course.is_fast(it.travel()));
        legs.clear();
        mover.solid = Solid { center: start, ..course.moving.end };
        let swing = course.moving.swing();
        if !course.is_fast(swing) || course.filter.is_sensor {
            return mover.slide_to(aim, is_slow, |leg| legs.push(leg));
        }
        let swing_max = SLOW_TRAVEL_MAX * mover.solid.shape.inner_radius();
        let parts = (swing / swing_max).ceil().min(TURN_PARTS_MAX);
        for part in 1..=parts as u32 {
            mover.solid.shape = course.moving.at(part as f32 / parts).shape;
            mover.escape(is_slow);
            mover.slide_to(mover.solid.center + (aim - start) / parts, is_slow, |it| legs.push(it));
        }
    }

    /// How the mover lies to the leading face of the first fast body that it has yet to get out of
    /// the way of.
    fn first_push(&mut self) -> Option<Separation> {
        self.mover.surroundings.has_moving_bodies().then_some(())?;
        let (course, way) = (self.course, self.straight_way());
        let (slop, ignored) = (self.mover.slop(), self.mover.depth_ignored());
        let (mut first, mut tests) = (None::<(f32, Separation)>, 0);
        self.mover.surroundings.look(&way, 0.0, |obstacle| {
            if !obstacle.pushes || !course.is_fast(obstacle.travel()) {
                return;
            }
            let body = obstacle.moving();
            let Some((time, apart)) = way.meeting(&body, -slop, 0.25 * slop, &mut tests) else {
                return;
            };
            let normal = body.carry(apart.normal, time);
            let gap = way.end.gap_along(&body.end, normal);
            if gap < -ignored && first.is_none_or(|(earliest, _)| time < earliest) {
                first = Some((time, Separation { gap, normal }));
            }
        });
        self.mover.surroundings.spend(tests);
        first.map(|(_, apart)| apart)
    }

    /// Adds its contacts at `end`, and those that ended on the way. Says whether it has
    /// anything to [escape](SlidingMover::escape).
    fn report(&mut self, end: FinePosition, contacts: &mut Vec<Contact>) -> bool {
        let passed = self.passed();
        let (id, ignored) = (self.course.id, self.mover.depth_ignored());
        let solid = Solid { center: end.remainder, ..self.mover.solid };
        let (mut found, mut is_embedded) = (SmallVec::<[Contact; 8]>::new(), false);
        self.mover.surroundings.origin = end.rounded;
        let standing = MovingSolid::straight(solid, Vec3::ZERO);
        self.mover.surroundings.look(&standing, CONTACT_DISTANCE, |obstacle| {
            let apart = Separation::of(&solid, &obstacle.solid);
            is_embedded |= apart.gap < -ignored && obstacle.pushes;
            found.extend(Contact::of(
                [id, obstacle.id],
                end.rounded,
                &solid,
                &obstacle.solid,
                apart,
            ));
        });
        keep_deepest(&mut found, passed, contacts);
        is_embedded
    }

    /// The first touch of each obstacle that is too fast for the ends of ticks to show it.
    fn passed(&mut self) -> Vec<Contact> {
        let (course, way) = (self.course, self.straight_way());
        let (origin, mut passed, mut tests) = (course.start.rounded, Vec::new(), 0);
        let mut note = |leg: &MovingSolid, obstacle: &Nearby| {
            let (ids, other) = ([course.id, obstacle.id], obstacle.moving());
            let touch = Contact::first_on_the_way(ids, origin, leg, &other, &mut tests);
            passed.extend(touch.map(|(_, contact)| contact));
        };
        let surroundings = &mut self.mover.surroundings;
        if course.is_fast(course.moving.travel().max(way.travel())) {
            let legs = if course.filter.is_sensor { &[way] } else { &self.legs[..] };
            for leg in legs {
                surroundings.look(leg, CONTACT_DISTANCE, |obstacle| {
                    if !course.is_fast(obstacle.travel()) {
                        note(leg, obstacle);
                    }
                });
            }
        }
        if surroundings.has_moving_bodies() {
            surroundings.look(&way, CONTACT_DISTANCE, |obstacle| {
                if course.is_fast(obstacle.travel()) {
                    note(&way, obstacle);
                }
            });
        }
        surroundings.spend(tests);
        passed
    }

    fn straight_way(&self) -> MovingSolid {
        self.course.moving.between(self.course.start.remainder, self.mover.solid.center)
    }
}
