//! The movers that pencils cannot take: giants, and those packed too densely. They go in a tree,
//! and the work for each is capped.

use crate::geometry::AabbLanes;
use crate::lanes::{self, LANES, Lanes, Vec3Lanes};
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, TOUCHES_MAX};
use crate::physics::movers::entry::Entry;
use crate::physics::movers::narrow::{Mover, NarrowPhase};
use crate::physics::movers::output::WorkerOutput;
use crate::space::{Bvh, Proxy};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// The contacts that a mover with too many keeps by its own account: enough for a heap to spread.
const TOUCHES_KEPT: usize = 2;
/// The most neighbours that one mover is tested against, whether or not they touch it.
const TESTS_MAX: usize = 1024;
const SEARCHES_PER_JOB: usize = 1024;

pub struct Crowd {
    /// By ascending slot, so that the tree owes nothing to the order of rows.
    members: Vec<Mover>,
    tree: Bvh,
}

impl Crowd {
    pub fn new(narrow: &NarrowPhase, entries: &[Entry]) -> Self {
        memory::or_fail_tick(memory::claim(entries.len() * (size_of::<Mover>() + Bvh::ITEM_BYTES)));
        let mut members: Vec<Mover> =
            entries.par_iter().with_min_len(1024).map(|it| narrow.mover(it)).collect();
        members.par_sort_unstable_by_key(|member| member.id.slot());
        members.dedup_by_key(|member| member.id);
        let tree = Bvh::wrapping(members.iter().map(proxy), narrow.wrap);
        Self { members, tree }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Finds the contacts among its own members. One that either of the two keeps is kept, so a
    /// mover with few contacts has them all, however crowded its neighbours are.
    pub fn meet_within(&self, narrow: &NarrowPhase, output: &mut [WorkerOutput]) {
        let firsts = (0..self.members.len()).into_par_iter().step_by(SEARCHES_PER_JOB);
        let found = firsts.map(|first| {
            let (mut pairs, mut dropped) = (Vec::new(), 0);
            for leaf in first..self.members.len().min(first + SEARCHES_PER_JOB) {
                let (index, _) = self.tree.leaf(leaf);
                let mover = &self.members[index];
                let mut touches = Touches::new(narrow, &self.members, mover);
                // From its own leaf on, or a whole heap would pick the same few.
                let outcome = self.tree.search_from(leaf, &proxy(mover), |it| touches.test(it));
                dropped += touches.keep(outcome, |other| {
                    pairs.push([index.min(other) as u32, index.max(other) as u32])
                });
            }
            memory::or_fail_tick(memory::claim(size_of_val(&*pairs)));
            (pairs, dropped)
        });
        let (pairs, dropped): (Vec<Vec<[u32; 2]>>, Vec<u64>) = found.unzip();
        memory::or_fail_tick(memory::claim(pairs.iter().map(|it| size_of_val(&**it)).sum()));
        let mut pairs = { pairs }.concat();
        pairs.par_sort_unstable();
        pairs.dedup();
        output[0].dropped += dropped.iter().sum::<u64>();
        let shares = pairs.par_chunks(pairs.len().div_ceil(output.len()).max(1));
        shares.zip(output).for_each(|(pairs, output)| {
            for pairs in pairs.chunks(1024) {
                WorkerOutput::claim(pairs.len());
                for &[a, b] in pairs {
                    narrow.meet(&self.members[a as usize], &self.members[b as usize], output);
                }
            }
        });
    }

    /// Finds the contacts between its members and those of `entries` that are `wanted`.
    pub fn meet_outsiders(
        &self,
        narrow: &NarrowPhase,
        entries: &[Entry],
        wanted: impl Fn(&Entry) -> bool,
        output: &mut WorkerOutput,
    ) {
        for group in entries.chunks(LANES) {
            let rows = std::array::from_fn(|lane| bytemuck::cast(group[lane.min(group.len() - 1)]));
            let [x, y, z, radius, ..] = Lanes::transpose(rows);
            let regions = AabbLanes::around_spheres(
                Vec3Lanes { x, y, z },
                radius + lanes::splat(CONTACT_DISTANCE),
            );
            let near = self.tree.lanes_near(
                &regions,
                &[!0; LANES],
                narrow.wrap.if_any(),
                lanes::live_lanes(group.len(), 0),
                |index| {
                    let solid = &self.members[index].solid;
                    solid.shape.may_reach(
                        narrow.wrap.shortest_lanes(regions.center - Vec3Lanes::splat(solid.center)),
                        regions.half.x,
                    )
                },
            );
            for entry in
                lanes::set_lanes(near).map(|lane| &group[lane]).filter(|entry| wanted(entry))
            {
                let mover = narrow.mover(entry);
                let mut touches = Touches::new(narrow, &self.members, &mover);
                let outcome = self.tree.search_bounded(&proxy(&mover), |it| touches.test(it));
                output.dropped += touches
                    .keep(outcome, |other| narrow.meet(&mover, &self.members[other], output));
            }
        }
    }
}

fn proxy(mover: &Mover) -> Proxy {
    Proxy::new(mover.solid.bounds().grown(0.5 * CONTACT_DISTANCE + f32::EPSILON), mover.filter)
}

/// The members that one mover touches, as a search comes upon them.
struct Touches<'a> {
    narrow: &'a NarrowPhase<'a>,
    members: &'a [Mover],
    mover: &'a Mover,
    found: [u32; TOUCHES_MAX + 1],
    len: usize,
    tests: usize,
}

impl<'a> Touches<'a> {
    fn new(narrow: &'a NarrowPhase, members: &'a [Mover], mover: &'a Mover) -> Self {
        Self { narrow, members, mover, found: [0; _], len: 0, tests: 0 }
    }

    fn test(&mut self, index: usize) -> ControlFlow<()> {
        let other = &self.members[index];
        self.tests += 1;
        if other.id != self.mover.id && self.narrow.touch(self.mover, other) {
            self.found[self.len] = index as u32;
            self.len += 1;
        }
        if self.len > TOUCHES_MAX || self.tests > TESTS_MAX {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// Hands over those that are kept, given how the search ended, and counts the others. A search
    /// that was cut short counts for one at least.
    fn keep(self, outcome: ControlFlow<()>, each: impl FnMut(usize)) -> u64 {
        let kept = if self.len > TOUCHES_MAX { TOUCHES_KEPT } else { self.len };
        self.found[..kept].iter().map(|index| *index as usize).for_each(each);
        ((self.len - kept) as u64).max(outcome.is_break().into())
    }
}
