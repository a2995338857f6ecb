//! Sorts the awake bodies into groups, by how many substeps they take.
//!
//! Bodies that are linked must take the same, so an island takes what its most demanding edge
//! needs. No other island pays for that.

use crate::physics::bodies::graph::{ConnectedSets, Edge};

/// Any island may take this many substeps,
const SUBSTEPS_MAX: u32 = 64;
/// and a small one this many,
const SMALL_SUBSTEPS_MAX: u32 = 512;
/// while its bodies take no more than this between them.
const BODY_SUBSTEPS_MAX: u32 = 1 << 16;
/// To stiffen its joints, any island may take this many.
const WISHED_SUBSTEPS_MAX: u32 = 8;

#[derive(Default)]
pub struct Partition {
    /// For each number of doublings, the places of its bodies.
    pub members: Vec<Vec<u32>>,
    /// For each body, its doublings, and its place among their members.
    pub places: Vec<(u8, u32)>,
}

impl Partition {
    /// Puts all in the first group.
    pub fn assign_one(&mut self, bodies: usize) {
        if self.members.len() != 1 || self.places.len() != bodies {
            self.assign(bodies, &mut [], 1);
        }
    }

    /// Leaves in each edge the doublings of its group.
    pub fn assign(&mut self, bodies: usize, edges: &mut [&mut [Edge]], substeps: u32) {
        self.places.clear();
        self.places.resize(bodies, (0, 0));
        self.spread_over_islands(edges, substeps);
        let most = self.places.iter().map(|(doublings, _)| *doublings).max().unwrap_or(0);
        self.members.resize_with(usize::from(most) + 1, Vec::new);
        self.members.iter_mut().for_each(Vec::clear);
        for (body, (doublings, place)) in (0..).zip(&mut self.places) {
            let members = &mut self.members[usize::from(*doublings)];
            *place = members.len() as u32;
            members.push(body);
        }
    }

    fn spread_over_islands(&mut self, edges: &mut [&mut [Edge]], substeps: u32) {
        let solved = || edges.iter().flat_map(|list| list.iter()).filter(|edge| edge.is_solved());
        let islands = ConnectedSets::new(self.places.len(), solved());
        for edge in solved().filter(|edge| edge.doublings.max(edge.doublings_wished) > 0) {
            let body = edge.first as usize;
            let affordable = (BODY_SUBSTEPS_MAX / islands.size(body)).min(SMALL_SUBSTEPS_MAX);
            let allowed =
                |for_any_size: u32| (affordable.max(for_any_size) / substeps).max(1).ilog2() as u8;
            let (most, _) = &mut self.places[islands.root(body)];
            *most = (*most)
                .max(edge.doublings.min(allowed(SUBSTEPS_MAX)))
                .max(edge.doublings_wished.min(allowed(WISHED_SUBSTEPS_MAX)));
        }
        for body in 0..self.places.len() {
            self.places[body] = self.places[islands.root(body)];
        }
        for edge in edges.iter_mut().flat_map(|list| list.iter_mut()) {
            edge.doublings = self.places[edge.first as usize].0;
        }
    }
}
