//! The awake bodies as a graph, whose edges are their manifolds and joints.

use super::object::MotionType;
use crate::physics::union_find::UnionFind;

#[derive(Clone, Copy)]
pub struct Edge {
    /// A place among the awake bodies.
    pub first: u32,
    pub second: MotionType,
    /// Edges of one class are the same work for the solver. It leaves out those of class 0.
    pub class: u8,
    /// How often `Physics.substeps` must be doubled for it, and how often if its island is small.
    pub doublings: u8,
    pub doublings_wished: u8,
    pub colour: Option<u8>,
    /// Where the solver has it.
    pub in_chunks: Address,
}

impl Edge {
    pub const UNSOLVED: Self = Self {
        first: 0,
        second: MotionType::Static,
        class: 0,
        doublings: 0,
        doublings_wished: 0,
        colour: None,
        in_chunks: Address { list: 0, index: 0 },
    };
    #[inline]
    pub fn is_solved(&self) -> bool {
        self.class > 0
    }

    /// Its dynamic bodies. With an immovable, that is the same one twice.
    #[inline]
    pub fn ends(&self) -> [usize; 2] {
        let second =
            if let MotionType::Dynamic(second) = self.second { second } else { self.first };
        [self.first as usize, second as usize]
    }
}

/// A place in a list of lists.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub list: u32,
    pub index: u32,
}

impl Address {
    pub fn new(list: usize, index: usize) -> Self {
        Self { list: list as u32, index: index as u32 }
    }
}

/// The bodies that edges link, directly or through others.
pub struct ConnectedSets {
    /// For each body, the lowest of its set.
    roots: Vec<u32>,
    /// For each root.
    sizes: Vec<u32>,
}

impl ConnectedSets {
    pub fn new<'a>(bodies: usize, edges: impl Iterator<Item = &'a Edge>) -> Self {
        let mut sets = UnionFind::new(bodies);
        edges.map(Edge::ends).for_each(|[a, b]| sets.join(a as u32, b as u32));
        let (roots, mut sizes) =
            (Vec::from_iter((0..bodies as u32).map(|it| sets.root(it))), vec![0; bodies]);
        roots.iter().for_each(|root| sizes[*root as usize] += 1);
        Self { roots, sizes }
    }

    #[inline]
    pub fn root(&self, body: usize) -> usize {
        self.roots[body] as usize
    }

    /// Of the set that `body` is in.
    #[inline]
    pub fn size(&self, body: usize) -> u32 {
        self.sizes[self.root(body)]
    }
}
