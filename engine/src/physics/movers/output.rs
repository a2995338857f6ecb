//! What one worker finds in a tick.

use super::buckets::Buckets;
use super::entry::Entry;
use super::index::MoverNumber;
use super::links::{Link, LinkedPair};
use super::pushes::Push;
use crate::geometry::{Separation, Shape, Wrap};
use crate::memory::{self, recycle};
use crate::physics::contacts::Contact;
use crate::store::BLOCK_ROWS;
use glam::Vec3;

/// What a swept pair counts for in the budget, beyond the test that found it.
pub const SWEPT_PAIR_TESTS: usize = 4;

/// A guess, for a world whose contacts have yet to be counted.
const MOVERS_A_CONTACT: usize = 3;

/// What one worker has found.
#[derive(Default)]
#[repr(align(128))]
pub struct WorkerOutput {
    pub contacts: Vec<Contact>,
    pub touches: Vec<SphereContact>,
    /// For each block of the index.
    pub pushes: Buckets<Push>,
    /// The contacts that are strained, and the others that push and are not among the touches.
    pub strained_links: Vec<LinkedPair>,
    pub links: Vec<LinkedPair>,
    /// Those with a fast mover, which may meet on their way.
    pub swept_pairs: Vec<[MoverNumber; 2]>,
    /// How many of the contacts are with obstacles. They come first.
    pub obstacle_contacts: usize,
}

impl WorkerOutput {
    /// Forgets all but the contacts with obstacles, for one of so many `workers` on so many `blocks`.
    pub fn reset(&mut self, blocks: usize, workers: usize) {
        self.contacts.truncate(self.obstacle_contacts);
        recycle(&mut self.touches);
        // The allocator keeps much of what a growing buffer leaves behind, so new ones start large.
        let guess = blocks.saturating_sub(1) * BLOCK_ROWS / workers / MOVERS_A_CONTACT;
        if self.touches.capacity() == 0 {
            memory::or_fail_tick(memory::reserve(&mut self.touches, guess));
        }
        self.pushes.reset(blocks, self.pushes.len().unwrap_or(guess));
        recycle(&mut self.links);
        recycle(&mut self.strained_links);
        recycle(&mut self.swept_pairs);
    }

    /// Says how many were stale.
    pub fn remove_obstacle_contacts(&mut self, is_stale: impl Fn(&Contact) -> bool) -> usize {
        let count = self.contacts.extract_if(..self.obstacle_contacts, |it| is_stale(it)).count();
        self.obstacle_contacts -= count;
        count
    }

    /// Puts those that `find` appends before the contacts between movers.
    pub fn add_obstacle_contacts(&mut self, find: impl FnOnce(&mut Vec<Contact>)) {
        let before = self.contacts.len();
        find(&mut self.contacts);
        let count = self.contacts.len() - before;
        self.contacts[self.obstacle_contacts..].rotate_right(count);
        self.obstacle_contacts += count;
    }

    pub fn len(&self) -> usize {
        self.contacts.len() + self.touches.len()
    }

    /// Claims the memory for what so many pairs may give.
    pub fn claim(pairs: usize) {
        memory::or_fail_tick(memory::claim(pairs * (size_of::<Contact>() + 2 * size_of::<Push>())));
    }

    #[inline(always)]
    pub fn push(&mut self, push: Push) {
        self.pushes.push(push.mover().block(), push);
    }
}

/// Two spheres in contact, whose centres differ.
#[derive(Clone, Copy)]
pub struct SphereContact(pub [PlacedSphere; 2]);

#[derive(Clone, Copy)]
pub struct PlacedSphere {
    pub center: Vec3,
    pub radius: f32,
    pub number: MoverNumber,
}

impl SphereContact {
    pub fn numbers(&self) -> [MoverNumber; 2] {
        self.0.map(|it| it.number)
    }

    /// The first must have the lower id.
    pub fn link(&self, wrap: &Wrap) -> Link {
        let [first, second] = self.0;
        let [shape, other] = self.0.map(|it| Shape::Sphere { radius: it.radius });
        let offset = wrap.shortest(second.center - first.center);
        let Separation { gap, normal } = Separation::of_shapes(&shape, &other, offset);
        Link { normal: normal + 0.0, depth: 0.0 - gap, size: 2.0 * first.radius.min(second.radius) }
    }

    #[inline(always)]
    pub fn new(a: &Entry, b: &Entry) -> Self {
        let sphere = |it: &Entry| PlacedSphere {
            center: it.position,
            radius: it.radius,
            number: it.number(),
        };
        Self([sphere(a), sphere(b)])
    }
}
