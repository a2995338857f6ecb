//! Sorts numbered things into the groups that links join them in.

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
