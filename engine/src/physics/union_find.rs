//! Sorts numbered things into the groups that links join them in.

use crate::memory;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

/// About as many parallel looks at every pair as take the time of joining them all on one thread.
const LOOKS_MAX: usize = 16;

const PAIRS_PER_JOB_MIN: usize = 16_384;

/// Disjoint sets, as each member's parent. A set's root is its lowest member.
pub struct UnionFind(Vec<u32>);

impl UnionFind {
    /// Each of so many is alone in its set.
    pub fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// Adds every member that a chain of `pairs` joins to one that is `reached` already.
pub fn add_joined(reached: &mut FixedBitSet, pairs: &[[u32; 2]]) {
    // Each look goes one pair further, which soon comes to the end of small groups.
    for _ in 0..LOOKS_MAX {
        let leading_out = (pairs.par_iter().with_min_len(PAIRS_PER_JOB_MIN))
            .filter(|[a, b]| reached[*a as usize] != reached[*b as usize]);
        let leading_out: Vec<[u32; 2]> = leading_out.copied().collect();
        if leading_out.is_empty() {
            return;
        }
        reached.extend(leading_out.into_iter().flatten().map(|it| it as usize));
    }
    memory::or_fail_tick(memory::claim(reached.len() * size_of::<u32>()));
    let mut groups = UnionFind::new(reached.len());
    pairs.iter().for_each(|[a, b]| groups.join(*a, *b));
    for member in reached.clone().ones() {
        reached.insert(groups.root(member as u32) as usize);
    }
    for member in pairs.as_flattened() {
        reached.set(*member as usize, reached[groups.root(*member) as usize]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_any_length_is_reached_and_its_neighbour_is_not() {
        for length in [2, 5, LOOKS_MAX as u32 + 1, 200] {
            // The even numbers are one chain, and the odd ones another.
            let pairs = Vec::from_iter((0..2 * length - 2).map(|it| [it, it + 2]));
            for start in [0, length / 2, length - 1] {
                let mut reached = FixedBitSet::with_capacity(2 * length as usize);
                reached.insert(2 * start as usize);
                add_joined(&mut reached, &pairs);
                assert!(reached.ones().eq((0..2 * length as usize).step_by(2)));
            }
        }
    }
}
