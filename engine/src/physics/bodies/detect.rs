//! This tick's manifolds, each started from the last tick's.

use super::body::Body;
use super::budget::Budget;
use super::graph::Edge;
use super::immovables::Immovables;
use super::joints::JointIndex;
use super::manifold::Manifold;
use super::narrow::{Meetings, Pair};
use super::object::CollisionObject;
use super::pairs::Pairs;
use super::seams;
use super::stiffness::contact_doublings;
use crate::error::Fault;
use crate::memory;
use crate::time::DT;
use glam::Vec3;
use rayon::prelude::*;
use std::iter::Peekable;
use std::ops::{ControlFlow, Range};

/// Few enough that a page's scratch stays in the L2 cache.
const BODIES_PER_PAGE: usize = u128::BITS as usize;

/// The manifolds whose first body is one of a run, by [`Manifold::key`].
#[derive(Clone, Default)]
pub struct ManifoldPage {
    /// No manifold of this page or a later one has a lower key.
    pub first_key: u64,
    pub manifolds: Vec<Manifold>,
    /// One for each manifold.
    pub edges: Vec<Edge>,
    /// The pairs with a sensor that do not touch yet, and may before the tick ends.
    pub sensed: Vec<[CollisionObject; 2]>,
    /// The most that any of the edges has.
    pub doublings_max: u8,
    /// A bit for each body that has a static or a fixed body near its path.
    near_fixed: u128,
}

pub struct NarrowPhase<'a> {
    pub bodies: &'a [Body],
    pub objects: &'a [CollisionObject],
    pub pairs: &'a Pairs,
    pub joints: &'a JointIndex,
    pub immovables: Immovables<'a>,
    /// The manifolds of the last tick.
    pub previous: &'a [ManifoldPage],
    /// Those of the islands that have just woken.
    pub woken: &'a ManifoldPage,
    pub substeps: u32,
}

impl NarrowPhase<'_> {
    /// Returns at least how many contacts were left out.
    pub fn fill(&self, pages: &mut Vec<ManifoldPage>) -> Result<u64, Fault> {
        let (bodies, budget) = (self.objects.len(), Budget::for_bodies(self.objects.len()));
        pages.resize_with(bodies.div_ceil(BODIES_PER_PAGE), ManifoldPage::default);
        let dropped = pages.par_iter_mut().enumerate().map(|(index, page)| {
            let first = index * BODIES_PER_PAGE;
            self.fill_page(page, first..bodies.min(first + BODIES_PER_PAGE), &budget)
        });
        let dropped = dropped.sum();
        budget.check("body contacts")?;
        Ok(dropped)
    }

    fn fill_page(&self, page: &mut ManifoldPage, bodies: Range<usize>, budget: &Budget) -> u64 {
        let _span = crate::spans::work("manifolds");
        let (mut immovables, mut ends, mut dropped) = (Vec::new(), Vec::new(), 0);
        let mut may_have_seams = false;
        page.near_fixed = 0;
        for (bit, object) in self.objects[bodies.clone()].iter().enumerate() {
            if budget.is_exceeded() {
                return 0;
            }
            page.near_fixed |= u128::from(self.add_fixed(object, &mut immovables, budget)) << bit;
            for set in [self.immovables.parked, self.immovables.moving] {
                dropped += set.choose(object, budget, &mut immovables);
            }
            may_have_seams |= immovables.len() > ends.last().unwrap_or(&0) + 1;
            ends.push(immovables.len());
        }
        let mut pairs = self.sorted_pairs(bodies.clone(), &immovables, &ends);
        // As they are found, and again in the page.
        memory::or_fail_tick(memory::claim(2 * pairs.len() * size_of::<(Manifold, Edge)>()));

        page.first_key = u64::from(self.objects[bodies.start].id.slot()) << 32;
        page.manifolds.clear();
        let (meetings, mut places) = (Meetings::of(&pairs), 0..);
        pairs.retain(|pair| {
            let manifold = places.next().and_then(|place| meetings.manifold(place, *pair));
            manifold.map(|it| page.manifolds.push(it)).is_some()
        });
        if may_have_seams {
            seams::hide_covered(&pairs, &mut page.manifolds);
        }
        self.add_edges(page, &pairs);
        dropped
    }

    /// Starts each of the page's manifolds from the last tick's.
    fn add_edges(&self, page: &mut ManifoldPage, pairs: &[Pair]) {
        page.edges.clear();
        page.sensed.clear();
        page.doublings_max = 0;
        let mut previous = starting_at(self.previous, page.first_key);
        let mut woken = starting_at(std::slice::from_ref(self.woken), page.first_key);
        for (manifold, &[first, second]) in page.manifolds.iter_mut().zip(pairs) {
            let key = manifold.key();
            if let Some(old) = seek(&mut previous, key).or_else(|| seek(&mut woken, key)) {
                manifold.inherit(old, second.motion_type, |axis| {
                    self.common_turn([first, second], axis)
                });
            }
            let doublings = match manifold.point_count {
                0 => 0,
                _ => contact_doublings(manifold, [first, second], self.substeps),
            };
            page.doublings_max = page.doublings_max.max(doublings);
            if !manifold.is_touching && !first.filter.pushes(second.filter) {
                memory::push_or_fail_tick(&mut page.sensed, [*first, *second]);
            }
            page.edges.push(Edge {
                first: first.motion_type.place().expect("the first is dynamic") as u32,
                second: second.motion_type,
                class: manifold.point_count,
                doublings,
                colour: manifold.colour,
                ..Edge::UNSOLVED
            });
        }
    }

    /// What two bodies both turn by in a tick, about `axis`.
    #[inline]
    fn common_turn(&self, pair: Pair, axis: Vec3) -> f32 {
        let [a, b] = pair.map(|it| {
            it.motion_type.place().map_or(0.0, |place| self.bodies[place].angular.dot(axis) * DT)
        });
        a.min(b).max(0.0) + a.max(b).min(0.0)
    }

    /// Says whether there were any.
    fn add_fixed(
        &self,
        object: &CollisionObject,
        immovables: &mut Vec<CollisionObject>,
        budget: &Budget,
    ) -> bool {
        let before = immovables.len();
        let _ = self.immovables.search_fixed(&object.wide_reach(), object.filter, |immovable| {
            immovables.push(*immovable);
            ControlFlow::Continue(())
        });
        budget.spend(immovables.len() - before);
        immovables.len() > before
    }

    /// Each body's pairs with later bodies and with its immovables, which stop at its one of
    /// `ends`.
    fn sorted_pairs<'a>(
        &'a self,
        bodies: Range<usize>,
        immovables: &'a [CollisionObject],
        ends: &[usize],
    ) -> Vec<Pair<'a>> {
        let (mut pairs, mut seconds) = (Vec::new(), Vec::new());
        let mut start = 0;
        for (body, &end) in bodies.zip(ends) {
            let partners = self.pairs.partners(body).iter().map(|it| &self.objects[*it as usize]);
            let others = partners.chain(&immovables[start..end]);
            let others = others.filter(|it| self.joints.let_collide(self.objects[body].id, it.id));
            seconds.extend(others.map(|it| (it.id.slot(), it)));
            seconds.sort_unstable_by_key(|(slot, _)| *slot);
            seconds.dedup_by_key(|(slot, _)| *slot);
            pairs.extend(seconds.drain(..).map(|(_, second)| [&self.objects[body], second]));
            start = end;
        }
        pairs
    }
}

fn starting_at(pages: &[ManifoldPage], key: u64) -> Peekable<impl Iterator<Item = &Manifold>> {
    let pages = &pages[pages.partition_point(|page| page.first_key <= key).saturating_sub(1)..];
    let first = pages.first().map_or(&[][..], |page| &page.manifolds);
    let first = &first[first.partition_point(|it| it.key() < key)..];
    first.iter().chain(pages.iter().skip(1).flat_map(|page| &page.manifolds)).peekable()
}

#[inline]
fn seek<'a>(
    manifolds: &mut Peekable<impl Iterator<Item = &'a Manifold>>,
    key: u64,
) -> Option<&'a Manifold> {
    while manifolds.next_if(|it| it.key() < key).is_some() {}
    manifolds.next_if(|it| it.key() == key)
}

impl ManifoldPage {
    /// Manifolds from a save or from sleep, which are only there to be looked up.
    pub fn for_lookup(mut manifolds: Vec<Manifold>) -> Self {
        manifolds.sort_by_cached_key(Manifold::key);
        Self { manifolds, ..Self::default() }
    }

    /// Whether the awake body at `place` has a static or a fixed body near its path.
    #[inline]
    pub fn is_near_fixed(pages: &[Self], place: usize) -> bool {
        pages[place / BODIES_PER_PAGE].near_fixed >> (place % BODIES_PER_PAGE) & 1 == 1
    }

    pub fn with_edges(&self) -> impl Iterator<Item = (&Edge, &Manifold)> {
        self.edges.iter().zip(&self.manifolds)
    }
}
