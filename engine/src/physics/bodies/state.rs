//! What rigid bodies keep from tick to tick, beside their components. All of it is saved.

use super::detect::ManifoldPage;
use super::joints::JointState;
use super::manifold::Manifold;
use super::sleep::Island;
use crate::physics::contacts::Contact;

#[derive(Clone, Default)]
pub struct BodyState {
    /// The manifolds of the awake bodies.
    pub pages: Vec<ManifoldPage>,
    pub islands: Vec<Island>,
    /// By slot, of joints that sleep too.
    pub joints: Vec<JointState>,
    /// For awake bodies that are at rest: their slots in order, and for how many ticks.
    pub rested: Vec<(u32, u8)>,
    /// Of kinematic bodies with what is not dynamic.
    pub kinematic: Vec<Contact>,
    /// With the sensors that dynamic bodies reached in the course of the last tick.
    pub crossings: Vec<Contact>,
    /// At least how many contacts of dynamic bodies were left out.
    pub dropped: u64,
    /// How many of the manifolds in `pages` are touching, and how many of those in `islands`.
    pub touching: [usize; 2],
}

impl BodyState {
    pub fn contacts(&self) -> impl Iterator<Item = Contact> {
        let manifolds = self.awake().chain(self.asleep());
        let others = self.kinematic.iter().chain(&self.crossings);
        manifolds.filter_map(Manifold::contact).chain(others.copied())
    }

    pub fn count_touching(&mut self) {
        let is_touching = |manifold: &&Manifold| manifold.is_touching;
        self.touching =
            [self.awake().filter(is_touching).count(), self.asleep().filter(is_touching).count()];
    }

    #[inline]
    pub fn ticks_rested(&self, slot: u32) -> u8 {
        self.rested.binary_search_by_key(&slot, |it| it.0).map_or(0, |place| self.rested[place].1)
    }

    pub fn manifold_count(&self) -> usize {
        let awake = self.pages.iter().map(|page| page.manifolds.len());
        awake.chain(self.islands.iter().map(|island| island.manifolds.len())).sum()
    }

    /// Of its manifolds and contacts, which are nearly all of it.
    pub fn bytes(&self) -> usize {
        self.manifold_count() * size_of::<Manifold>()
            + size_of_val(&*self.kinematic)
            + size_of_val(&*self.crossings)
            + size_of_val(&*self.joints)
    }

    /// Of one that was read from a save. `None` if no tick could have left it.
    pub fn checked(mut self, awake: Vec<Manifold>) -> Option<Self> {
        self.pages = vec![ManifoldPage::for_lookup(awake)];
        self.count_touching();
        let is_possible = self.awake().chain(self.asleep()).all(Manifold::is_possible)
            && self.rested.is_sorted_by(|a, b| a.0 < b.0)
            && self.joints.iter().all(JointState::is_possible)
            && self.joints.is_sorted_by(|a, b| a.joint.slot() < b.joint.slot());
        is_possible.then_some(self)
    }

    fn awake(&self) -> impl Iterator<Item = &Manifold> {
        self.pages.iter().flat_map(|page| &page.manifolds)
    }

    fn asleep(&self) -> impl Iterator<Item = &Manifold> {
        self.islands.iter().flat_map(|island| &island.manifolds)
    }
}
