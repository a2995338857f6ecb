//! Two movers of which one is fast, and what their paths do to each other.

use super::revision::Predicted;
use crate::entity::EntityId;
use crate::geometry::{MovingSolid, Separation, Wrap, length};
use crate::physics::contacts::{CONTACT_DISTANCE, Contact, ContactBudget};
use glam::Vec3;

/// How deep two go, as a share of their inner radii together. It is as deep as the fastest slow
/// mover gets in a tick, so a push is as strong on either side of that speed.
const DEPTH_SHARE: f32 = 0.25;
/// Two that start deeper than this share were put there, and may part in any direction.
const START_DEPTH_SHARE_MAX: f32 = 0.75;
/// The place of an impact is found to within this share.
const TOLERANCE_SHARE: f32 = 0.01;

pub struct SweptPair<'a> {
    /// The lower id first.
    pub movers: [&'a Predicted; 2],
    pub wrap: Wrap,
    pub budget: &'a ContactBudget,
}

#[derive(Clone, Copy)]
pub struct Impact {
    pub time: f32,
    pub contact: Contact,
    /// Of the plane that they must end on their own sides of, from the first to the second.
    pub normal: Vec3,
    /// How far they would close along that in the whole tick.
    pub closing: f32,
    /// How far past the plane they would end.
    pub depth: f32,
}

impl SweptPair<'_> {
    /// The first on their paths, if the two are solid and would press into each other.
    pub fn impact(&self) -> Option<Impact> {
        self.pushes().then_some(())?;
        self.earliest(|ways, tests| self.impact_on(ways, tests).map(|it| (it.time, it)))
    }

    /// How much of their approach they must give up for an impact to be no deeper than is allowed.
    pub fn excess(&self, impact: &Impact) -> Option<f32> {
        let excess = (impact.depth - DEPTH_SHARE * self.size()).min(impact.closing);
        Some(excess).filter(|it| *it > self.tolerance())
    }

    /// Whether they are anywhere on their way deeper in each other than is allowed.
    pub fn go_too_deep(&self) -> bool {
        let tolerance = self.tolerance();
        let gap = -(DEPTH_SHARE * self.size() + 2.0 * tolerance);
        self.earliest(|[first, second], tests| first.meeting(second, gap, tolerance, tests))
            .is_some()
    }

    /// Their first touch.
    pub fn passing_contact(&self) -> Option<Contact> {
        self.earliest(|[first, second], tests| {
            Contact::first_on_the_way(self.ids(), self.origin(), first, second, tests)
        })
    }

    /// How two solid movers end, if one follows the other so closely that it would run into it,
    /// were that held back by a pressed crowd.
    pub fn following(&self) -> Option<Separation> {
        let paths = self.movers.map(|it| it.arrival.path);
        (self.pushes() && paths[0].dot(paths[1]) > 0.0).then_some(())?;
        let ways = self.nearest_ways();
        let apart = Separation::of(&ways[0].end, &ways[1].end);
        let [first, second] = ways.map(|it| it.path.dot(apart.normal));
        let is_near = apart.gap < first.min(second).max(-first.max(second));
        let was_apart = apart.gap + first - second > -DEPTH_SHARE * self.size();
        (is_near && was_apart && apart.gap > 0.0).then_some(apart)
    }

    fn impact_on(
        &self,
        ways @ [first, second]: &[MovingSolid; 2],
        tests: &mut usize,
    ) -> Option<Impact> {
        let tolerance = self.tolerance().min(0.5 * CONTACT_DISTANCE);
        let (time, apart) = first.meeting(second, 0.0, tolerance, tests)?;
        // The plane turns with a mover that turns fast.
        let turning = self.movers.iter().zip(ways).find(|(it, way)| it.course.is_fast(way.swing()));
        let normal = turning.map_or(apart.normal, |(_, way)| way.carry(apart.normal, time));
        let depth = -first.end.gap_along(&second.end, normal);
        let is_pressing = depth > (-apart.gap).max(0.0) && depth.is_finite();
        (is_pressing && apart.gap > -START_DEPTH_SHARE_MAX * self.size()).then_some(())?;
        let contact =
            Contact::of(self.ids(), self.origin(), &first.at(time), &second.at(time), apart)?;
        let closing = (first.path - second.path).dot(normal);
        contact.is_finite().then_some(Impact { time, contact, normal, closing, depth })
    }

    /// Of what `find` gives, with its time, for each copy of the second that the first may meet. It
    /// is not asked if the two keep so close a pace that the end of the tick tells all.
    fn earliest<T>(
        &self,
        find: impl Fn(&[MovingSolid; 2], &mut usize) -> Option<(f32, T)>,
    ) -> Option<T> {
        let [first, second] = self.nearest_ways();
        let path = first.path - second.path;
        let travel = length(path) + first.swing() + second.swing();
        // The thinner one decides, since it can cut through an edge of the other however thick.
        let is_swept = self.movers.iter().any(|it| it.course.is_fast(travel));
        (is_swept && !self.budget.is_exceeded()).then_some(())?;
        let middle = first.end.center - second.end.center - path * 0.5;
        let radii = first.end.shape.outer_radius() + second.end.shape.outer_radius();
        let reach = path.abs() * 0.5 + radii + CONTACT_DISTANCE;
        let turns = [0, 1, 2].map(|axis| self.wrap.turns(axis, middle[axis], reach[axis]));
        let (copies, mut tests) = (self.wrap.shifts(turns), 0);
        let found = copies
            .filter_map(|it| find(&[first, second.ending_at(second.end.center + it)], &mut tests));
        let earliest = found.min_by(|a, b| a.0.total_cmp(&b.0));
        self.budget.spend_tests(tests);
        earliest.map(|(_, it)| it)
    }

    /// As offsets from [`Self::origin`].
    fn nearest_ways(&self) -> [MovingSolid; 2] {
        let way = |Predicted { course, arrival, .. }: &Predicted| {
            let offset = self.wrap.shortest(arrival.end.rounded - self.origin());
            course.moving.along(arrival.path).ending_at(offset + arrival.end.remainder)
        };
        [way(self.movers[0]), way(self.movers[1])]
    }

    fn origin(&self) -> Vec3 {
        self.movers[0].arrival.end.rounded
    }

    fn ids(&self) -> [EntityId; 2] {
        self.movers.map(|it| it.course.id)
    }

    fn pushes(&self) -> bool {
        self.movers[0].course.filter.pushes(self.movers[1].course.filter)
    }

    /// Their inner radii together.
    fn size(&self) -> f32 {
        self.movers.iter().map(|it| it.course.moving.end.shape.inner_radius()).sum()
    }

    fn tolerance(&self) -> f32 {
        TOLERANCE_SHARE * self.size()
    }
}
