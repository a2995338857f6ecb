//! Soft substeps: contacts are found once a tick, and solved several times as the bodies move.
//!
//! Each substep bounces what is about to strike, accelerates the bodies, *pushes* (one iteration of
//! the joints and the contacts as springs), moves the bodies, and *relaxes* (one iteration without
//! the springs, and with friction). Within a tick a contact's normal and arms stand still, and its
//! gap follows the bodies to first order.

mod bodies;
mod chunk;
mod colouring;
mod frames;
mod friction;
mod group;
mod impact;
mod input;
mod joints;
mod partition;
mod prepare;
mod rounds;
mod schedule;
mod softness;
mod velocities;

pub use bodies::Solved;
pub use group::Participants;

use super::body::Body;
use super::detect::ManifoldPage;
use super::joints::{JointIndex, Links};
use group::{Group, Source};
use partition::Partition;
use rayon::prelude::*;

/// Holds nothing from tick to tick but its memory.
#[derive(Default)]
pub struct Solver {
    partition: Partition,
    /// For each number of doublings that some body has.
    groups: Vec<Option<Group>>,
}

impl Solver {
    pub fn prepare(
        &mut self,
        all: Participants,
        pages: &mut [ManifoldPage],
        links: &mut Links,
        substeps: u32,
    ) {
        let Self { partition, groups } = self;
        let doublings = pages
            .iter()
            .map(|it| it.doublings_max)
            .chain(links.edges.iter().map(|it| it.doublings.max(it.doublings_wished)));
        if doublings.max() > Some(0) {
            let lists = pages.iter_mut().map(|page| &mut page.edges).chain([&mut links.edges]);
            partition.assign(
                all.bodies.len(),
                &mut Vec::from_iter(lists.map(Vec::as_mut_slice)),
                substeps,
            );
        } else {
            partition.assign_one(all.bodies.len());
        }
        groups.resize_with(partition.members.len(), || None);
        let source = Source { all, partition, substeps };
        for (doublings, (group, members)) in (0..).zip(groups.iter_mut().zip(&partition.members)) {
            if members.is_empty() {
                *group = None;
            } else {
                group.get_or_insert_default().prepare(source, doublings, pages, links);
            }
        }
    }

    pub fn solve(&mut self) {
        self.groups.iter_mut().flatten().for_each(Group::solve);
    }

    /// Leaves in each manifold what the next tick starts from. Returns how many are touching.
    pub fn report(&self, pages: &mut [ManifoldPage]) -> usize {
        let touching = pages.par_iter_mut().map(|ManifoldPage { edges, manifolds, .. }| {
            for (edge, manifold) in edges.iter().zip(&mut *manifolds).filter(|it| it.0.is_solved())
            {
                let group = self.group(edge.doublings);
                let chunk = group.contacts.chunk(edge.in_chunks.list as usize);
                chunk.report(edge.in_chunks.index as usize, group.substep(), manifold);
                manifold.colour = edge.colour;
            }
            manifolds.iter().filter(|manifold| manifold.is_touching).count()
        });
        touching.sum()
    }

    /// Leaves in `links` what the next tick starts from.
    pub fn report_joints(&self, links: &mut Links, index: &JointIndex, substeps: u32) {
        let all =
            (&mut links.states, &links.edges, &index.joints).into_par_iter().with_min_len(1024);
        all.filter(|(_, edge, _)| edge.is_solved()).for_each(|(state, edge, joint)| {
            let chunk = self.group(edge.doublings).joints.chunk(edge.in_chunks.list as usize);
            let load = chunk.load(edge.in_chunks.index as usize);
            state.update(&load.forces, load.angle, joint.demand.doublings(&load, substeps));
        });
    }

    #[inline]
    pub fn solved(&self, place: usize, body: &Body) -> Solved {
        let (doublings, index) = self.partition.places[place];
        self.group(doublings).bodies.solved(index as usize, body)
    }

    #[inline]
    fn group(&self, doublings: u8) -> &Group {
        self.groups[usize::from(doublings)].as_ref().expect("a body has this many")
    }
}
