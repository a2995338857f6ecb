//! The movers that pencils cannot take: giants, and those packed too densely. They go in a tree.

use crate::geometry::AabbLanes;
use crate::lanes::{self, LANES, Lanes, Vec3Lanes};
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, ContactBudget};
use crate::physics::movers::entry::Entry;
use crate::physics::movers::narrow::{Mover, NarrowPhase};
use crate::physics::movers::output::{SWEPT_PAIR_TESTS, WorkerOutput};
use crate::space::{Bvh, Proxy};
use rayon::prelude::*;
use std::ops::ControlFlow;

const SEARCHES_PER_JOB: usize = 256;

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
        let tree = Bvh::new(members.iter().map(proxy));
        Self { members, tree }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Finds the contacts among its own members. They are counted first, so that a heap exceeds the
    /// budget before it has taken much memory.
    pub fn meet_within(
        &self,
        narrow: &NarrowPhase,
        budget: &ContactBudget,
        output: &mut [WorkerOutput],
    ) {
        let firsts = (0..self.members.len()).into_par_iter().step_by(SEARCHES_PER_JOB);
        let found = firsts.map(|first| {
            let mut pairs = Vec::new();
            for leaf in first..self.members.len().min(first + SEARCHES_PER_JOB) {
                let (index, outranking) = self.tree.leaf(leaf);
                self.search(narrow, budget, &self.members[index], &outranking, |other| {
                    memory::push_or_fail_tick(&mut pairs, [index as u32, other as u32]);
                });
            }
            pairs
        });
        let found: Vec<Vec<[u32; 2]>> = found.collect();
        if budget.is_exceeded() {
            return;
        }
        let workers = output.len();
        output.par_iter_mut().enumerate().for_each(|(worker, output)| {
            for pairs in found.iter().flat_map(|it| it.chunks(1024)).skip(worker).step_by(workers) {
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
        budget: &ContactBudget,
        entries: &[Entry],
        wanted: impl Fn(&Entry) -> bool,
        output: &mut WorkerOutput,
    ) {
        for group in entries.chunks(LANES) {
            let near = lanes::set_lanes(self.lanes_near(narrow, group));
            for entry in near.map(|lane| &group[lane]).filter(|entry| wanted(entry)) {
                let mover = narrow.mover(entry);
                self.search(narrow, budget, &mover, &proxy(&mover), |other| {
                    narrow.meet(&mover, &self.members[other], output);
                });
            }
        }
    }

    /// Which of up to eight entries may touch a member.
    fn lanes_near(&self, narrow: &NarrowPhase, group: &[Entry]) -> lanes::LaneBits {
        let rows = std::array::from_fn(|lane| bytemuck::cast(group[lane.min(group.len() - 1)]));
        let [x, y, z, radius, ..] = Lanes::transpose(rows);
        let reach = radius + lanes::splat(CONTACT_DISTANCE);
        let regions = AabbLanes::around_spheres(Vec3Lanes { x, y, z }, reach);
        let live = lanes::live_lanes(group.len(), 0);
        self.tree.lanes_near(&regions, &[!0; LANES], narrow.wrap.if_any(), live, |index| {
            let solid = &self.members[index].solid;
            let offsets =
                narrow.wrap.shortest_lanes(regions.center - Vec3Lanes::splat(solid.center));
            solid.shape.may_reach(offsets, regions.half.x)
        })
    }

    /// Visits the members that meet `wanted` and touch `mover`, and pays for them.
    fn search(
        &self,
        narrow: &NarrowPhase,
        budget: &ContactBudget,
        mover: &Mover,
        wanted: &Proxy,
        mut visit: impl FnMut(usize),
    ) {
        if budget.is_exceeded() {
            return;
        }
        let (mut tests, mut contacts) = (0, 0);
        let nodes = self.tree.search_wrapping(wanted, narrow.wrap.if_any(), |index| {
            let other = &self.members[index];
            tests += 1;
            if narrow.touch(mover, other) {
                match mover.is_swept || other.is_swept {
                    true => tests += SWEPT_PAIR_TESTS,
                    false => contacts += 1,
                }
                visit(index);
            }
            ControlFlow::Continue(())
        });
        budget.spend_tests(tests + nodes.continue_value().unwrap_or_default());
        budget.spend_contacts(contacts);
    }
}

fn proxy(mover: &Mover) -> Proxy {
    Proxy::new(mover.solid.bounds().grown(0.5 * CONTACT_DISTANCE + f32::EPSILON), mover.filter)
}
