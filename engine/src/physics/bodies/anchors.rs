//! What pushes dynamic bodies and is never pushed back: statics, fixed and kinematic bodies, and
//! movers.

use super::crowd::{self, Neighbourhood};
use super::party::{Party, Role};
use crate::physics::colliders::Filter;
use crate::physics::movers::Pusher;
use crate::physics::obstacles::{Obstacle, ObstacleSet};
use crate::space::{Aabb, Tree, Wrap};
use glam::Vec3;
use std::ops::ControlFlow;

#[derive(Clone, Copy)]
pub struct Anchors<'a> {
    pub statics: &'a ObstacleSet,
    /// Fixed bodies, and kinematic ones without a velocity.
    pub fixed: &'a AnchorSet,
    /// Movers at rest.
    pub parked: &'a AnchorSet,
    /// The other kinematic bodies and movers.
    pub moving: &'a AnchorSet,
}

impl Anchors<'_> {
    /// Visits those that only an edit can move. None of them is ever left out.
    #[inline]
    pub fn search_fixed(
        &self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&Party) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.statics.search(region, filter, |obstacle| visit(&Party::still(obstacle)))?;
        self.fixed.search(region, filter, visit)
    }
}

/// An anchor with its velocities, in the world's frame.
#[derive(Clone, Copy)]
pub struct Driven {
    pub party: Party,
    pub linear: Vec3,
    pub angular: Vec3,
}

impl From<Pusher> for Driven {
    fn from(Pusher { id, solid, filter, linear, angular }: Pusher) -> Self {
        Self { party: Party::still(&Obstacle { id, solid, filter }), linear, angular }
    }
}

#[derive(Default)]
pub struct AnchorSet {
    parties: Vec<Party>,
    tree: Tree,
}

impl AnchorSet {
    pub fn of_moving(anchors: &[Driven]) -> Self {
        let party = |(place, it): (u32, &Driven)| {
            it.party.moving(Role::Moving(place), it.linear, it.angular)
        };
        let mut set = Self::default();
        set.replace((0..).zip(anchors).map(party).collect());
        set
    }

    /// `parties` are in an order that rows have no part in.
    pub fn replace(&mut self, parties: Vec<Party>) {
        if parties != self.parties {
            let items = parties.iter().map(|party| (party.reach(), party.filter.layer));
            self.tree = Tree::new(items, Wrap::default());
        }
        // Even when they are equal, a zero may have changed its sign.
        self.parties = parties;
    }

    pub fn parties(&self) -> &[Party] {
        &self.parties
    }

    #[inline]
    pub fn search(
        &self,
        region: &Aabb,
        filter: Filter,
        mut visit: impl FnMut(&Party) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.tree.search(region, filter.mask, |place| match &self.parties[place] {
            party if party.filter.meets(filter) => visit(party),
            _ => ControlFlow::Continue(()),
        })
    }

    /// Adds those that `body` keeps to `kept`, and returns at least how many it left out.
    #[inline]
    pub fn choose(&self, body: &Party, kept: &mut Vec<Party>) -> u64 {
        if self.parties.is_empty() {
            return 0;
        }
        let mut places = Vec::new();
        let dropped = crowd::choose(body, &Around(self, body), &mut places);
        kept.extend(places.iter().map(|&place| self.parties[place as usize]));
        dropped
    }
}

struct Around<'a>(&'a AnchorSet, &'a Party);

impl Neighbourhood for Around<'_> {
    fn parties(&self) -> &[Party] {
        &self.0.parties
    }

    fn search(&self, mut visit: impl FnMut(u32) -> ControlFlow<()>) -> ControlFlow<()> {
        let Self(set, body) = self;
        let mut refused = 0;
        set.tree.search(&body.reach(), body.filter.mask, |place| {
            if set.parties[place].filter.meets(body.filter) {
                return visit(place as u32);
            }
            refused += 1;
            crowd::stop_if(refused == crowd::MEASURED_MAX)
        })
    }
}
